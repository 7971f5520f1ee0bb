//! Numbers that a narrower type or a rough formula would spoil.

use jax::prelude::*;
use jax_workspace::{assert_close, engine, on_each_backend};

#[test]
fn a_weak_integer_must_fit_the_array_that_it_meets() {
    let (bytes, large) = (array![150u8], Array::from(300));
    let meetings: [fn(&Array, &Array) -> Array; _] =
        [|x, n| x + n, |x, n| lax::max(x, n), |x, n| x.at(0).set(n)];
    for meet in meetings {
        let error = jax::catch(|| meet(&bytes, &large)).unwrap_err();
        assert!(error.message().starts_with("300 is out of range for uint8"), "{error}");
    }
    assert_close(&(&bytes % &large), &[150.0], 0.0);
    let (ratio, is_less) =
        jit(|(x, n): &(Array, Array)| (jnp::divide(x, n), x.lt(n)))(&(bytes, large));
    assert_close(&ratio, &[0.5], 0.0);
    assert_close(&is_less, &[1.0], 0.0);
}

/// The literal is negated, so it cannot take the unsigned type of the value that it meets.
#[jit]
fn last_positive(x: &Array) -> (Array, Array) {
    let mut found = -1;
    for i in 0..x.size() {
        if x[i] > 0 {
            found = i as i32;
        }
    }
    (found, found == x.size() - 1)
}

#[test]
fn a_negative_literal_stays_signed() {
    let (found, is_last) = last_positive(&array![-1, -2]);
    assert_close(&found, &[-1.0], 0.0);
    assert_close(&is_last, &[0.0], 0.0);
}

#[test]
fn a_gradient_counts_its_steps_in_64_bits() {
    let steps: u64 = if super::is_long() { (1 << 31) + 5 } else { 5 };
    let sum = |x: &Array| {
        let start = (Array::from(0u64), Array::from(0.0));
        lax::while_loop(start, |(i, _)| i.lt(steps), |(i, sum)| (i + 1, sum + x)).1
    };
    let graph = make_jaxpr(grad(sum))(&Array::from(1.0)).to_string();
    assert!(graph.contains(":int64[]") && !graph.contains("int32"), "{graph}");
    let slope = jax::with_default_device(&engine(), || grad_at(&Array::from(1.0), sum));
    assert_close(&slope, &[steps as f64], 0.0);
}

/// The expected values are mpmath's.
#[test]
fn the_inverse_error_function_keeps_its_digits() {
    let (x, expected): (Vec<f64>, Vec<f64>) = [
        (0.0, 0.0),
        (0.01, 0.008862501280950598),
        (0.6413, 0.649014449775294),
        (0.6429, 0.6511782081304066),
        (-0.6435, -0.6519911910064123),
        (0.84, 0.9935356283473041),
        (0.9, 1.1630871536766743),
        (0.999, 2.3267537655135246),
        (-0.99999999, -4.052237243268763),
        (0.9999999999999, 5.261483331372676),
        (1.0, f64::INFINITY),
        (-1.5, f64::NAN),
    ]
    .into_iter()
    .unzip();
    on_each_backend(|| assert_close(&lax::erf_inv(Array::from(x.clone())), &expected, 5e-16));
}

#[test]
fn booleans_divide_as_integers() {
    let (x, y) = (array![true, false], array![true, true]);
    let (quotient, rest) = jnp::divmod(&x, &y);
    assert_close(&quotient, &[1.0, 0.0], 0.0);
    assert_close(&rest, &[0.0, 0.0], 0.0);
    assert_close(&jnp::remainder(&x, -3), &[-2.0, 0.0], 0.0);
}
