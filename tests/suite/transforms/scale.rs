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
fn deeply_nested_branches_are_differentiated_batched_and_run() {
    jax_workspace::on_each_backend(|| {
        assert_close(
            &vmap(grad(|x: &Array| nested(x, 100)))(&array![3.0, -1.0]),
            &[106.0, -1.0],
            0.0,
        );
        assert_close(&grad(|x: &Array| nested(x, 100))(&Array::from(3.0)), &[106.0], 0.0);
    });
}

#[test]
fn nesting_past_the_limit_is_an_error() {
    let error = jax::catch(|| nested(&Array::from(1.0), 100_000)).unwrap_err();
    assert!(error.message().contains("nested"), "{error}");
}
