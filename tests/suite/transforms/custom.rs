//! Custom derivatives and checkpoints.

use jax::prelude::*;
use jax::{Modes, catch, check_grads};
use jax_workspace::{assert_close, on_each_backend};

/// The identity, whose gradient is limited to `limit`.
fn clip_gradient(x: &Array, limit: &Array) -> Array {
    custom_vjp(Array::clone, |x| (x.clone(), ()), |(), dy| dy.clip(-limit, limit))(x)
}

fn sine(x: &Array) -> Array {
    custom_jvp(Array::sin, |x, _, dx| dx * cosine(x))(x)
}

fn cosine(x: &Array) -> Array {
    custom_jvp(Array::cos, |x, _, dx| -dx * sine(x))(x)
}

#[test]
fn a_custom_rule_survives_vmap_and_loops_in_either_order() {
    on_each_backend(|| {
        let straight_through = custom_jvp(Array::floor, |_, _, dx| dx * 3.0);
        let twice = |x: &Array| lax::fori_loop(0, 2, x.clone(), |_, x| straight_through(&x));
        let xs = array![0.5, 1.5];
        assert_close(&vmap(grad(twice))(&xs), &[9.0, 9.0], 0.0);
        assert_close(&grad(|xs: &Array| vmap(twice)(xs).sum(..))(&xs), &[9.0, 9.0], 0.0);
    });
}

#[test]
fn a_backward_rule_may_be_nonlinear_and_capture_a_batched_value() {
    on_each_backend(|| {
        let f = |x: &Array, limit: &Array| clip_gradient(x, limit) * 5.0;
        let (x, limits) = (Array::from(1.0f32), array![2.0, 7.0]);
        assert_close(&vmap_at(&limits, |limit| grad_at(&x, |x| f(x, &limit))), &[2.0, 5.0], 0.0);
        let xs = array![1.0, 1.0];
        assert_close(
            &grad_at(&xs, |xs| vmap_at((xs, &limits), |(x, limit)| f(&x, &limit)).sum(..)),
            &[2.0, 5.0],
            0.0,
        );
    });
}

#[test]
fn captured_values_are_differentiated_as_usual() {
    on_each_backend(|| {
        let f = |(x, w): &(Array, Array)| {
            custom_vjp(|x: &Array| x * w * w, |x| (x * w * w, w * w), |slope, dy| dy * slope)(x)
        };
        let point = (array![2.0f64, -1.0], array![3.0f64, 0.5]);
        let (dx, dw) = grad_at(&point, |point| f(point).sum(..));
        assert_close(&dx, &[9.0, 0.25], 1e-12);
        assert_close(&dw, &[12.0, -1.0], 1e-12);
        check_grads(f, &point, 2, Modes::Reverse).unwrap();
    });
}

#[test]
fn rules_may_call_each_other() {
    on_each_backend(|| {
        assert_close(&grad(grad(grad(sine)))(&Array::from(0.5)), &[-0.5f64.cos()], 1e-12)
    });
}

#[test]
fn integer_leaves_pass_through_custom_rules() {
    on_each_backend(|| {
        let pick = custom_vjp(
            |(x, i): &(Array, Array)| (x.get(i), i + 1),
            |(x, i)| ((x.get(i), i + 1), i.clone()),
            |i, (dy, _)| (jnp::zeros([3]).at(i).set(dy * 2.0), jnp::zeros_like(i)),
        );
        assert_close(
            &grad_at(&jnp::ones([3]), |x| pick(&(x.clone(), jnp::asarray(1))).0),
            &[0.0, 2.0, 0.0],
            0.0,
        );
    });
}

#[test]
fn misused_rules_are_errors() {
    let x = array![1.0, 2.0];
    let message = |outcome: jax::Result<Array>| outcome.unwrap_err().to_string();
    let forward = catch(|| jvp(|x: &Array| clip_gradient(x, &1.0.into()))(&x, &x).1);
    assert!(message(forward).contains("no forward derivative"));
    let nonlinear = custom_jvp(Array::sin, |_, _, dx| dx * dx);
    assert!(
        message(catch(|| grad_at(&x, |x| nonlinear(x).sum(..)))).contains("linear in its tangents")
    );
    let misshapen = custom_jvp(Array::sin, |_, _, dx| dx.sum(..));
    assert!(message(catch(|| misshapen(&x))).contains("float32[2], got float32[]"));
}

#[test]
fn a_checkpoint_recomputes_instead_of_storing() {
    let deep = |x: &Array| x.sin().sin().sin();
    let sines = |f: &dyn Fn(&Array) -> Array| {
        let gradient = make_jaxpr(value_and_grad(|x: &Array| f(x).sum(..)))(&jnp::ones([2]));
        gradient.primitives().iter().filter(|name| *name == "sin").count()
    };
    assert_eq!((sines(&deep), sines(&checkpoint(deep))), (3, 5));
}

#[test]
fn higher_derivatives_of_a_backward_rule_go_through_its_forward_function() {
    on_each_backend(|| {
        let sine = custom_vjp(Array::sin, |x| (x.sin(), x.cos()), |slope, dy| slope * dy);
        let curvatures = hessian(|x: &Array| vmap(&sine)(x).square().sum(..))(&array![0.5f64, 1.0]);
        assert_close(&curvatures, &[2.0 * 1f64.cos(), 0.0, 0.0, 2.0 * 2f64.cos()], 1e-12);
        // The slope is `clip(2 x)`, in which `x` comes from `forward` and so is not clipped again.
        let square = |x: &Array| clip_gradient(x, &1.0.into()).square();
        assert_close(&grad(grad(square))(&Array::from(0.25)), &[2.0], 0.0);
    });
}

#[test]
fn a_backward_rule_does_not_hang_or_fail_for_a_lane_that_skips_it() {
    #[traced]
    fn steps_down(x: &Array, dy: &Array) -> Array {
        assert!(x > 0.0);
        lax::while_loop(
            (x.clone(), jnp::zeros_like(dy)),
            |(x, _)| x.ne(0),
            |(x, sum)| (x - 1, sum + dy),
        )
        .1
    }
    on_each_backend(|| {
        let counted = custom_vjp(Array::clone, |x| (x.clone(), x.clone()), steps_down);
        let f = |x: &Array| lax::cond(x.gt(0), || counted(x), || -x);
        assert_close(&grad_at(&array![3.0, -0.5], |xs| vmap(f)(xs).sum(..)), &[3.0, -1.0], 0.0);
    });
}
