//! The modified Bessel functions of orders 0 and 1: a power series, then a polynomial in `1 / x`.

use super::coefficients::BESSEL;
use super::formula::{by_precision, functions, horner};
use crate::Array;
use crate::jnp::where_;

const LARGE: i32 = 8;

functions! {
    /// The modified Bessel function of the first kind and order 0. Within 8 ULP.
    i0(1.0) ~ "1.2661", |x| unscaled(0, x);

    /// The modified Bessel function of the first kind and order 1. Within 8 ULP.
    i1(1.0) ~ "0.5652", |x| unscaled(1, x);

    /// `i0(x) exp(-abs(x))`, without overflow. Within 5 ULP.
    i0e(1000.0) ~ "0.0126", |x| scaled(0, x);

    /// `i1(x) exp(-abs(x))`, without overflow. Within 5 ULP.
    i1e(1.0) ~ "0.2079", |x| scaled(1, x);
}

/// The function itself, where `x` is small.
fn series(order: usize, x: &Array) -> Array {
    let half = x.unless(x.abs().ge(LARGE), 0) * 0.5;
    let factorial = |n: usize| (1..=n).map(|k| k as f64).product::<f64>();
    let terms = (0..by_precision(x, 15, 23)).map(|k| 1.0 / (factorial(k) * factorial(k + order)));
    let even = horner(&half.square(), terms);
    if order == 0 { even } else { even * half }
}

/// The scaled function, where `x` is large.
fn asymptote(order: usize, x: &Array) -> Array {
    let magnitude = x.abs().unless(x.abs().lt(LARGE), LARGE);
    let even = BESSEL[order].at(&magnitude.recip()) / magnitude.sqrt();
    if order == 0 { even } else { even * x.sign() }
}

fn scaled(order: usize, x: &Array) -> Array {
    // Unlike `abs`, this has no slope at zero.
    let magnitude = x.clip(-LARGE, LARGE) * x.sign();
    where_(x.abs().lt(LARGE), series(order, x) * (-magnitude).exp(), asymptote(order, x))
}

fn unscaled(order: usize, x: &Array) -> Array {
    let x = &x.clip(-1000, 1000);
    // `exp(x)` overflows before the result does.
    let root = (x.abs() * 0.5).exp();
    where_(x.abs().lt(LARGE), series(order, x), asymptote(order, x) * &root * root)
}
