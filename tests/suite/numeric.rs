//! What a recorded row cannot show of the numerical functions: accuracy over the whole range,
//! higher derivatives, and errors.

use std::f64::consts::PI;

use jax::jnp::{Fold, Overlap};
use jax::prelude::*;
use jax::{Modes, check_grads};
use jax_workspace::{assert_close, on_each_backend};

use crate::lax::assert_refused;
use crate::lax::elementwise::{Row, assert_within_four_ulps};

macro_rules! rows {
    ($($name:ident $exact:expr),*) => {
        [$((stringify!($name), |x| jnp::$name(x), $exact)),*]
    };
}

/// The hyperbolic and inverse functions are those of `lax`, and are tested with it.
#[test]
fn elementary_functions_are_within_four_ulps() {
    let rows: [Row; 15] = rows!(
        sqrt f64::sqrt, cbrt f64::cbrt, exp f64::exp, expm1 f64::exp_m1, log f64::ln,
        log1p f64::ln_1p, log2 f64::log2, log10 f64::log10, sin f64::sin, cos f64::cos,
        tan f64::tan, tanh f64::tanh, reciprocal f64::recip, deg2rad f64::to_radians,
        rad2deg f64::to_degrees
    );
    let of_two: [Row; 6] = [
        ("hypot", |x| x.hypot(x * 0.75), |x| x.hypot(f64::from(x as f32 * 0.75))),
        ("arctan2", |x| x.atan2(-3.0), |x| x.atan2(-3.0)),
        ("power of", |x| x.abs().pow(0.75), |x| x.abs().powf(0.75)),
        ("power to", |x| jnp::power(1.5, x), |x| 1.5f64.powf(x)),
        (
            "logaddexp",
            |x| jnp::logaddexp(x, 1.0),
            |x| x.max(1.0) + (-(x - 1.0).abs()).exp().ln_1p(),
        ),
        (
            "sinc",
            |x| jnp::sinc(x).abs(),
            |x| match x.abs() {
                0.0 => 1.0,
                f64::INFINITY => 0.0,
                _ => ((PI * (x - x.round())).sin() / (PI * x)).abs(),
            },
        ),
    ];
    assert_within_four_ulps(&[&rows[..], &of_two].concat());
}

#[test]
fn log1p_is_accurate_for_negative_doubles() {
    let xs = Vec::from_iter((1..100).map(|i| f64::from(i) / -100.0));
    let expected = Vec::from_iter(xs.iter().map(|x| x.ln_1p()));
    on_each_backend(|| assert_close(&Array::from(&xs[..]).ln_1p(), &expected, 1e-15));
}

#[test]
fn an_infinite_weight_reaches_only_the_sums_that_it_is_in() {
    on_each_backend(|| {
        let sums = jnp::convolve(array![1.0, -2.0, 3.0], array![f32::INFINITY, 2.0], Overlap::Full);
        assert_close(&sums, &[f64::INFINITY, f64::NEG_INFINITY, f64::INFINITY, 6.0], 0.0);
    });
}

#[test]
fn log2_is_exact_for_every_power_of_two() {
    on_each_backend(|| {
        let powers = Vec::from_iter((-126..128).map(|n| 2f64.powi(n) as f32));
        assert_close(&Array::from(powers).log2(), &Vec::from_iter((-126..128).map(f64::from)), 0.0);
    });
}

#[test]
fn functions_with_branches_have_second_derivatives() {
    let functions: [fn(&Array) -> Array; 3] =
        [|x| jnp::sinc(x), |x| jnp::logaddexp(x, 0.0), |x| (x + 1.0).log2()];
    for function in functions {
        check_grads(function, &array![0f64, 0.25, 3.0], 2, Modes::Both).unwrap();
    }
}

#[test]
fn counts_and_indices_outgrow_narrow_dtypes() {
    on_each_backend(|| {
        let sums = jax::ops::segment_sum(array![1, 2, 4], array![127_i8, -1, 127], 300);
        assert_close(&jnp::stack([sums.get(127), sums.sum(..)], 0), &[5.0, 5.0], 0.0);
        assert_close(&jnp::bincount(array![255_u8, 255]).get(254..), &[0.0, 2.0], 0.0);
        assert_close(&jnp::gcd(array![i32::MIN, 0], array![6, 0]), &[2.0, 0.0], 0.0);
    });
}

#[test]
fn empty_arrays_work() {
    on_each_backend(|| {
        let results = jit(|x: &Array| {
            let nans =
                [jnp::median(x, ..), jnp::nanquantile(x, 0.5, ..), jnp::nanvar(x, ..), jnp::cov(x)];
            let (counts, _) = jnp::histogram(x, 1);
            let zeros = [jnp::trapezoid(x, 1, 0), jnp::polyval(x, 2), counts.get(0)];
            assert_eq!(jnp::quantile(x.reshape([0, 3]), array![0.1, 0.2], 1).shape(), [2, 0]);
            assert_eq!(jnp::interp(x, array![0, 1], array![2, 3]).shape(), [0]);
            (jnp::stack(nans, 0), jnp::stack(zeros, 0), jnp::poly(x))
        })(&jnp::zeros(0));
        assert_close(&results.0, &[f64::NAN; 4], 0.0);
        assert_close(&results.1, &[0.0; 3], 0.0);
        assert_close(&results.2, &[1.0], 0.0);
    });
}

#[test]
fn bad_operands_are_refused_by_name() {
    let (x, ids) = (array![1.0, 2.0], array![0, 1]);
    let masked = Fold { mask: Some(x.gt(1)), initial: None };
    let refusals: [(&str, &dyn Fn() -> Array); 13] = [
        ("gcd: needs an integer dtype, got float32[2]", &|| jnp::gcd(&x, 2)),
        ("ldexp: the exponent must be an integer", &|| jnp::ldexp(&x, 0.5)),
        ("select: needs a choice for each of 1 conditions", &|| jnp::select([true], [1, 2], 0)),
        ("max: a mask needs an initial value", &|| jnp::max_with(&x, 0, masked.clone())),
        ("sum: the mask must be boolean and broadcast", &|| jnp::sum_with(1, .., masked.clone())),
        ("average: the weights must have the shape", &|| jnp::average(&x, array![1], 0)),
        ("cumsum: axis 1 is out of range for float32[2]", &|| x.cumsum(1)),
        ("gradient: needs two samples", &|| jnp::gradient(array![1], 1, 0)),
        ("interp: the samples must be two nonempty vectors", &|| jnp::interp(1, &x, array![1])),
        ("convolve: needs two nonempty vectors", &|| jnp::convolve(&x, 1, Overlap::Full)),
        ("histogram: the bins must be a positive Rust integer", &|| jnp::histogram(&x, 0).0),
        ("give `bincount_with` a length", &|| jit(|ids: &Array| jnp::bincount(ids))(&ids)),
        ("segment_sum: the ids must be integers", &|| jax::ops::segment_sum(&x, &x, 2)),
    ];
    for (message, call) in refusals {
        assert_refused(message, call);
    }
    assert!(jax::catch(|| jnp::bincount(array![i64::MAX])).is_err());
}
