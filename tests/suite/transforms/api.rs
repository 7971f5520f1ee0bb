//! The public functions of the transformations, their argument forms and their errors.

use std::cell::Cell;

use jax::prelude::*;
use jax::{catch, config, linearize};
use jax_workspace::{assert_close, on_each_backend};

#[test]
fn the_gradient_for_a_borrowed_tree_is_its_owned_counterpart() {
    on_each_backend(|| {
        let layers = [(array![1.0, 2.0], array![3.0])];
        let f = |layers: &[(Array, Array)]| (&layers[0].0 * &layers[0].1).sum(..);
        let of_slice: Vec<(Array, Array)> = grad(f)(&layers[..]);
        assert_close(&jax::ravel_tree(&of_slice), &[3.0, 3.0, 3.0], 0.0);
        let (w, b) = &layers[0];
        let of_references: (Array, Array) =
            grad(|(w, b): &(Array, Array)| (w * b * w).sum(..))(&(w, b));
        assert_close(&jax::ravel_tree(&of_references), &[6.0, 12.0, 5.0], 0.0);
    });
}

#[test]
fn a_captured_copy_of_the_argument_is_a_constant() {
    on_each_backend(|| {
        let x = Array::from(3.0);
        assert_close(&grad_at(&x, |y| y * &x), &[3.0], 0.0);
        // The classic confusion of perturbations gives 2.
        assert_close(&grad_at(&x, |x| x * grad_at(x, |y| x + y)), &[1.0], 0.0);
    });
}

#[test]
fn a_key_is_consumed_under_grad_at_and_vmap_at() {
    on_each_backend(|| {
        let key = random::key(0);
        let noise = grad_at(&jnp::ones([2]), |w| (w * random::normal(key, [2])).sum(..));
        assert_close(&noise, &[1.6226422, 2.0252647], 1e-6);
        let draws = vmap_at(random::split_many(random::key(0), 2), |key| random::uniform(key, ()));
        assert_close(&draws, &[0.8423141, 0.007293820], 1e-6);
    });
}

#[test]
fn jacobians_have_the_result_axes_and_then_those_of_each_leaf() {
    on_each_backend(|| {
        let f = |(w, x): &(Array, Array)| w.matmul(x);
        let point = (array![[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]], array![7.0, 8.0, 9.0]);
        for (dw, dx) in [jacfwd(f)(&point), jacrev(f)(&point)] {
            assert_eq!((dw.shape(), dx.shape()), (&[2, 2, 3][..], &[2, 3][..]));
            assert_close(&dw, &[7.0, 8.0, 9.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 7.0, 8.0, 9.0], 0.0);
            assert_close(&dx, &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0], 0.0);
        }
        let cubic = |x: &Array| x.get(0) * x.get(0) * x.get(1);
        assert_close(&hessian(cubic)(&array![3.0, 5.0]), &[10.0, 6.0, 6.0, 0.0], 0.0);
    });
}

#[test]
fn linear_maps_can_be_called_again_and_transformed() {
    on_each_backend(|| {
        let (_, derivative) = linearize(|x: &Array| x * x * x)(&array![1.0, 2.0]);
        assert_close(&derivative(&array![1.0, 1.0]), &[3.0, 12.0], 0.0);
        assert_close(&vmap(derivative)(&jnp::eye(2)), &[3.0, 0.0, 0.0, 12.0], 0.0);
    });
}

#[test]
fn a_compiled_closure_sees_changes_in_what_it_captured() {
    on_each_backend(|| {
        let factor = Cell::new(2.0);
        let f = jit(|x: &Array| x * factor.get());
        assert_close(&f(&array![1.0]), &[2.0], 0.0);
        factor.set(7.0);
        assert_close(&f(&array![1.0]), &[7.0], 0.0);
    });
}

#[test]
fn mistakes_name_the_transformation_the_types_and_the_line() {
    let x = array![1.0, 2.0];
    for (outcome, expected) in [
        (
            catch(|| grad_at(&x, |x| x * x)),
            "grad_at: the function must give a floating-point scalar, got float32[2]",
        ),
        (catch(|| grad_at(&(&x, array![1]), |(x, _)| x.sum(..)).0), "got int32[1] at `1`"),
        (
            catch(|| vmap_at((&x, jnp::ones([3])), |(x, _)| x)),
            "one length, got float32[2] and float32[3]",
        ),
        (catch(|| vmap_at(x.sum(..), |x| x)), "needs an axis to map over, got float32[]"),
        (catch(|| jvp(Array::sin)(&x, &jnp::ones([3])).1), "float32[2], got float32[3]"),
        (
            catch(|| {
                grad_at(&x, |x| {
                    x.to_vec::<f32>().map_or_else(|_| x.matmul(jnp::ones([3])), Array::from)
                })
            }),
            "float32[2] and float32[3]",
        ),
    ] {
        let error = outcome.unwrap_err();
        assert!(error.message().contains(expected), "{error}");
        assert_eq!(error.location().unwrap().file(), file!());
    }
}

#[test]
fn a_tracer_that_leaks_is_an_error_where_it_is_used() {
    let leaked = Cell::new(None);
    let _ = grad_at(&array![1.0], |x| {
        leaked.set(Some(x.clone()));
        x.sum(..)
    });
    let (error, line) = (catch(|| leaked.take().unwrap() + 1.0).unwrap_err(), line!());
    assert_eq!((error.kind(), error.location().unwrap().line()), (jax::ErrorKind::Trace, line));
}

#[test]
fn debug_nans_names_the_line_that_made_the_first_nan() {
    let f = |x: &Array| {
        let shifted = x - 2.0;
        let root = shifted.sqrt();
        (root * 3.0).sum(..)
    };
    let line_of_sqrt = line!() - 3;
    on_each_backend(|| {
        config::DEBUG_NANS.with(true, || {
            let x = array![3.0, 1.0];
            let in_a_loop = |x: &Array| lax::map(x, |x| f(&x));
            for outcome in [
                catch(|| f(&x)),
                catch(|| jit(f)(&x)),
                catch(|| vmap(value_and_grad(f))(&x).0),
                catch(|| in_a_loop(&x)),
            ] {
                let error = outcome.unwrap_err();
                assert!(error.message().contains("`sqrt` made a NaN"), "{error}");
                assert_eq!(error.location().unwrap().line(), line_of_sqrt);
            }
            let guarded = |x: &Array| lax::cond(x.gt(2.0), || f(x), || x.clone());
            assert_close(&vmap(guarded)(&x), &[3.0, 1.0], 0.0);
        });
    });
}

#[test]
fn an_error_in_running_a_transformed_function_names_the_users_file() {
    let x = array![1.0];
    let huge = |x: &Array| jnp::broadcast_to(x, [1usize << 44]).cumsum(0).sin().sum(..);
    let clipped = custom_vjp(Array::clone, |x| (x.clone(), ()), |(), dy| dy.clone());
    let calls: [&dyn Fn() -> Array; 9] = [
        &|| grad(huge)(&x),
        &|| jacfwd(huge)(&x),
        &|| vmap(huge)(&x),
        &|| vjp(huge)(&x).0,
        &|| checkpoint(huge)(&x),
        &|| custom_jvp(huge, |_, y, _| y.clone())(&x),
        &|| jit(huge)(&x),
        &|| jit(|y: &Array| huge(&(y + &x)))(&x),
        &|| jvp(&clipped)(&x, &x).1,
    ];
    for call in calls {
        let error = jax::with_default_device(&jax_workspace::engine(), || catch(call)).unwrap_err();
        assert_eq!(error.location().unwrap().file(), file!(), "{error}");
    }
}

#[test]
fn the_derivative_of_a_complex_sign_leaves_a_loop() {
    on_each_backend(|| {
        let z = lax::complex(array![0.4f64, 0.0], array![1.2f64, 0.0]);
        let slopes = grad_at(&z, |z| lax::real(lax::map(z, lax::sign)).sum(..));
        // `d(x / r) = (y y dx - x y dy) / r^3`, and a gradient is the conjugate.
        let cube = 1.6f64.powf(1.5);
        assert_close(&lax::real(&slopes), &[1.44 / cube, 0.0], 1e-12);
        assert_close(&lax::imag(&slopes), &[0.48 / cube, 0.0], 1e-12);
    });
}
