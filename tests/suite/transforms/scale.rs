//! Long and deeply nested graphs, on a test thread's small stack.

use jax::prelude::*;
use jax_workspace::{assert_close, engine};

#[test]
fn a_chain_of_twenty_thousand_operations_is_differentiated_and_run() {
    jax::with_default_device(&engine(), || {
        let chain = |x: &Array| (0..10_000).fold(x.clone(), |x, _| x.sin() * 1.001).sum(..);
        let (_, slope) = (0..10_000)
            .fold((0.5f64, 1.0), |(x, slope), _| (x.sin() * 1.001, slope * x.cos() * 1.001));
        assert_close(&(grad(chain)(&array![0.5f64]) / slope), &[1.0], 1e-9);
    });
}

fn nested(x: &Array, depth: usize) -> Array {
    if depth == 0 { x * x } else { lax::cond(x.gt(0.0), || nested(x, depth - 1) + x, || -x) }
}

#[test]
fn branches_nested_nearly_to_the_limit_are_differentiated_batched_and_run() {
    jax_workspace::on_each_backend(|| {
        let x = Array::from(3.0);
        assert_close(&jvp(|x: &Array| nested(x, 125))(&x, &x).1, &[3.0 * 131.0], 0.0);
        assert_close(&vmap(|x: &Array| nested(x, 125))(&array![3.0, -1.0]), &[384.0, 1.0], 0.0);
    });
    let slope =
        jax::with_default_device(&engine(), || grad(|x: &Array| nested(x, 125))(&Array::from(3.0)));
    assert_close(&slope, &[131.0], 0.0);
}

#[test]
fn nesting_past_the_limit_is_an_error() {
    let error = jax::catch(|| nested(&Array::from(1.0), 100_000)).unwrap_err();
    assert!(error.message().contains("nested"), "{error}");
}

#[test]
fn nested_loops_do_not_take_exponential_time() {
    // What each carry depends on, and what depends on it, shows only in a second step.
    fn loops(x: &Array, depth: usize) -> Array {
        if depth == 0 {
            return x * 3.0;
        }
        let zeros = (jnp::zeros_like(x), jnp::zeros_like(x));
        lax::fori_loop(0, 1, zeros, |_, (a, b)| (b, loops(&(a + x), depth - 1))).1
    }
    jax::with_default_device(&engine(), || {
        let x = array![2.0];
        assert_close(&jvp(|x: &Array| loops(x, 40))(&x, &x).1, &[6.0], 0.0);
    });
}
