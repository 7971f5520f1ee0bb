//! Derivatives and batches of branches and loops.

use jax::prelude::*;
use jax_workspace::{assert_close, on_each_backend};

#[test]
fn reverse_mode_goes_through_a_while_loop_of_any_length() {
    // `x <- sin(x) + w`, whose slope in `w` is a recurrence that plain Rust can follow.
    let expected = |steps: i32| {
        (0..steps).fold((0.3f64, 0.0), |(x, slope), _| (x.sin() + 0.01, x.cos() * slope + 1.0)).1
    };
    on_each_backend(|| {
        let slope = jit(|steps: &Array| {
            grad_at(&Array::from(0.01), |w| {
                lax::fori_loop(0, steps, Array::from(0.3), |_, x| x.sin() + w)
            })
        });
        for steps in [0, 1, 2, 3, 4, 7, 8, 9, 31, 32, 33, 1000] {
            assert_close(&slope(&Array::from(steps)), &[expected(steps)], 1e-12);
        }
    });
}

#[test]
fn an_untaken_branch_puts_no_nan_in_any_gradient() {
    on_each_backend(|| {
        let (xs, weights) = (array![-1.0, 16.0], array![1.0, 2.0]);
        let f = |x: &Array, w: &Array| lax::cond(x.gt(0), || (x.sqrt() * w).sum(..), || x * 3.0);
        for w in [weights, array![3.0]] {
            let (dx, dw) = grad_at(&(&xs, &w), |(xs, w)| vmap_at(xs, |x| f(&x, w)).sum(..));
            assert_close(&dx, &[3.0, 0.375], 1e-6);
            assert_close(&dw, &vec![4.0; w.size()], 1e-6);
        }
    });
}

#[test]
fn a_finished_lane_puts_no_nan_in_the_gradient_of_a_loop() {
    on_each_backend(|| {
        let descend = |x: &Array| lax::while_loop(x.clone(), |x| x.gt(0), |x| x.sqrt() - 2.0);
        assert_close(
            &grad_at(&array![-1.0, 1.0, 9.0], |xs| vmap(descend)(xs).sum(..)),
            &[1.0, 0.5, 0.5 / 6.0],
            1e-6,
        );
    });
}

#[test]
fn an_untaken_branch_cannot_hang() {
    on_each_backend(|| {
        let count_down = |x: &Array| lax::while_loop(x.clone(), |x| x.ne(0), |x| x - 1);
        let f = |x: &Array| lax::cond(x.gt(0), || count_down(x), || x.clone());
        assert_close(&vmap(f)(&array![3.0, -0.5]), &[0.0, -0.5], 0.0);
        assert_close(
            &vmap(vmap(f))(&array![[-1.5, -0.5], [-2.5, 2.0]]),
            &[-1.5, -0.5, -2.5, 0.0],
            0.0,
        );
        assert_eq!(vmap(f)(&jnp::zeros([0])).shape(), [0]);
    });
}

#[test]
fn a_weak_carry_settles_on_the_type_that_it_meets() {
    on_each_backend(|| {
        let rows = jnp::ones([4, 2]).astype(DType::F16);
        let (total, ()) = lax::scan(Array::from(0), &rows, |total, row| (total + row, ()));
        assert_eq!(format!("{total:?}"), "float16[2] [4. 4.]");
        let time = lax::fori_loop(0, 10, Array::from(0.0), |_, time| time + 0.1);
        assert_eq!(time.item::<f64>().unwrap(), (0..10).fold(0.0, |time, _| time + 0.1));
    });
}

#[test]
fn a_scan_stores_only_what_changes_between_steps() {
    let f = |(w, xs): &(Array, Array)| {
        lax::scan(jnp::ones([7]), xs, |h, x| (w.exp().matmul(h * x), ())).0.sum(..)
    };
    let gradient = make_jaxpr(grad(f))(&(jnp::ones([7, 7]), jnp::ones([100, 7]))).to_string();
    assert!(
        gradient.contains("float32[100,7]") && !gradient.contains("float32[100,7,7]"),
        "{gradient}"
    );
}

#[test]
fn a_derivative_of_zero_makes_no_nan_after_a_branch() {
    on_each_backend(|| {
        let f = |x: &Array| lax::cond(x.gt(0), || x.floor(), || x.ceil()).sqrt();
        assert_close(&jvp(f)(&Array::from(0.5), &Array::from(1.0)).1, &[0.0], 0.0);
    });
}

#[test]
fn a_bound_a_carry_or_a_branch_that_does_not_fit_its_dtype_is_an_error() {
    let (byte, zero) = (array![3u8].get(0), || Array::from(0));
    for outcome in [
        jax::catch(|| lax::fori_loop(-1, 3usize, zero(), |i, _| i.clone())),
        jax::catch(|| lax::fori_loop(&byte, 300, zero(), |_, steps| steps + 1)),
        jax::catch(|| lax::fori_loop(0, 1, Array::from(300), |_, total| total + &byte)),
        jax::catch(|| lax::cond(true, || Array::from(-1), || byte.clone())),
    ] {
        let error = outcome.unwrap_err();
        assert!(error.message().contains("out of range for uint"), "{error}");
        assert_eq!(error.location().unwrap().file(), file!());
    }
}
