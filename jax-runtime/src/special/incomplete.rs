//! The regularised incomplete gamma and beta functions.
//!
//! Series and continued fractions are evaluated from their far end, at a depth that is chosen
//! beforehand. That is stable, always ends, and lets the derivative converge with the value.

use super::coefficients::{LOG_REMAINDER, TEMME};
use super::formula::{by_precision, functions, horner, slope_of, with_slopes};
use super::gamma::{deviance, log_gamma_1p, log_poisson};
use super::normal::FRAC_1_SQRT_TAU;
use super::{betaln, digamma, erfc, gammaln, xlog1py, xlogy};
use crate::jnp::where_;
use crate::{Array, DType, lax};

/// Above this shape, the series and the fraction converge too slowly near the mean.
const LARGE_SHAPE: f64 = 50.0;
/// The limit on the smaller shape of `betainc`, whose depth grows with it.
const MAX_BETA_SHAPE: f64 = 1e12;

functions! {
    /// The regularised lower incomplete gamma function: the distribution function of a gamma
    /// variable of shape `a`. Within 12 ULP times `1 + abs(log(result))`.
    gammainc(2.0, 1.0) ~ "0.2642", |a, x| with_slopes(
        [a, x],
        |[a, x]| gamma_tails(a, x).0,
        [|[a, x]| shape_slope(a, x), gamma_density],
    );

    /// `1 - gammainc(a, x)`, without cancellation. Within 12 ULP times
    /// `1 + abs(log(result))`.
    gammaincc(2.0, 1.0) ~ "0.7358", |a, x| with_slopes(
        [a, x],
        |[a, x]| gamma_tails(a, x).1,
        [|[a, x]| slope_of(|a| gamma_tails(a, x).1, a), |point| -gamma_density(point)],
    );

    /// The regularised incomplete beta function: the distribution function of a beta variable. For
    /// `a` and `b` from 0.1 to 1000, within 48 ULP times `1 + abs(log(result))`; further out
    /// the error grows slowly. It is NaN if both exceed 10^12.
    betainc(2.0, 3.0, 0.5) ~ "0.6875", |a, b, x| with_slopes(
        [a, b, x],
        |[a, b, x]| beta_distribution(a, b, x),
        [
            |[a, b, x]| slope_of(|a| beta_distribution(a, b, x), a),
            |[a, b, x]| slope_of(|b| beta_distribution(a, b, x), b),
            |[a, b, x]| (xlogy(a - 1, x) + xlog1py(b - 1, -x) - betaln(a, b)).exp(),
        ],
    );
}

/// How the logarithm of a gamma variable moves with its shape `a` while its quantile stays fixed.
pub(crate) fn log_gamma_variable_slope(a: &Array, log_x: &Array) -> Array {
    let x = &log_x.exp();
    let implicit = -shape_slope(a, x) / log_poisson(a, x).exp();
    // Here `gammainc` is the first term of its series, and `x` may have underflowed.
    implicit.unless(x.lt(1e-17), digamma(a + 1) - log_x) / a
}

fn shape_slope(a: &Array, x: &Array) -> Array {
    slope_of(|a| gamma_tails(a, x).0, a)
}

fn gamma_density([a, x]: [&Array; 2]) -> Array {
    let small = xlogy(a - 1, x) - x - gammaln(a);
    small.unless(a.gt(2), log_poisson(&(a.maximum(2) - 1), x)).exp().unless(x.eq(f64::INFINITY), 0)
}

/// Applies `step` for each `n` from `depth` down to 1.
fn descend(depth: Array, initial: Array, step: impl Fn(&Array, Array) -> Array) -> Array {
    let dtype = initial.dtype();
    lax::fori_loop(0, &depth, initial, |done, rest| step(&(&depth - done).astype(dtype), rest))
}

/// `gammainc` and `gammaincc`. The smaller one is computed, and the other is its complement.
fn gamma_tails(a: &Array, x: &Array) -> (Array, Array) {
    let is_lower = &x.lt(a.maximum(1));
    let depth = Array::from(by_precision(x, 56, 112));
    // The power series of the lower tail, or Legendre's fraction for the upper one.
    let rest = descend(depth, x.unless(is_lower, 1), |n, rest| {
        let numerator = where_(is_lower, x * &rest, n * (a - n));
        numerator / rest.unless(is_lower, a + n) + (x - a + (n * 2 - 1)).unless(is_lower, 1)
    });
    let tail = log_poisson(a, x).exp() * rest.unless(!is_lower, a / &rest);
    let tail = tail.unless(a.gt(LARGE_SHAPE) & (x - a).abs().lt(a * 0.3), uniform_tail(a, x));

    let (is_empty, is_full) = (x.eq(0) | a.eq(f64::INFINITY), a.eq(0) | x.eq(f64::INFINITY));
    let is_undefined = !(a.ge(0) & x.ge(0)) | (a.eq(x) & &is_empty);
    let is_empty = is_empty & !&is_full;
    let finish = |value: Array, empty: i32| {
        value.unless(&is_empty, empty).unless(&is_full, 1 - empty).unless(&is_undefined, f64::NAN)
    };
    let upper =
        tail.unless(is_lower, 1.0 - &tail).unless(a.lt(1) & x.lt(1), small_upper_tail(a, x));
    (finish(tail.unless(!is_lower, 1.0 - &tail), 0), finish(upper, 1))
}

/// The tail beyond `x`, by N. Temme's expansion for large `a`.
fn uniform_tail(a: &Array, x: &Array) -> Array {
    let excess = ((x - a) / a).clip(-0.3, 0.3);
    let eta = &excess * (LOG_REMAINDER.at(&excess) * 2).sqrt();
    let terms = TEMME[..by_precision(x, 4, TEMME.len())].iter().map(|term| term.at(&eta));
    let series = horner(&(LARGE_SHAPE / a), terms);
    let correction = (-deviance(a, x)).exp() * lax::rsqrt(a) * FRAC_1_SQRT_TAU * series;
    let side = lax::full_like(x, 1).unless(x.lt(a), -1);
    erfc(eta * &side * (a * 0.5).sqrt()) * 0.5 + correction * side
}

/// `gammaincc` for `a` and `x` below 1, where `gammainc` may be close to 1.
fn small_upper_tail(a: &Array, x: &Array) -> Array {
    let (a, x) = (&a.minimum(1), &x.minimum(1));
    let log_leading = a * x.ln() - log_gamma_1p(a);
    let terms = (1..by_precision(x, 12, 20)).rev();
    let series = terms.fold(lax::full_like(x, 0), |rest, n| ((a + n).recip() - rest) * x / n);
    log_leading.exp() * a * series - log_leading.exp_m1()
}

/// The continued fraction of A. DiDonato and A. Morris, on the side where it converges quickly.
fn beta_distribution(a: &Array, b: &Array, x: &Array) -> Array {
    let (total, y) = (&(a + b), &(-x + 1));
    let is_defined = a.ge(0) & b.ge(0) & total.gt(0) & x.ge(0) & x.le(1);
    let is_defined = is_defined & a.minimum(b).le(MAX_BETA_SHAPE);
    let is_empty = x.eq(0) | ((b.eq(0) | a.eq(f64::INFINITY)) & x.lt(1));
    let is_full = x.eq(1) | a.eq(0) | b.eq(f64::INFINITY);
    let log_binomial =
        log_poisson(a, &(total * x)) + log_poisson(b, &(total * y)) - log_poisson(total, total);
    let leading = log_binomial.exp() * (a / total * b);

    let is_swapped = &x.gt((a + 1) / (total + 2));
    let (a, b) = (&a.unless(is_swapped, b), &b.unless(is_swapped, a));
    let (x, y) = (&x.unless(is_swapped, y), &y.unless(is_swapped, x));
    let gap = &(a * y - b * x + 1);
    let shapes = lax::stop_gradient(&a.minimum(b).unless(!&is_defined, 0));
    let largest = if x.size() == 0 { shapes.sum(..) } else { shapes.max(..) };
    let depth = (largest.cbrt() * 8).astype(DType::I32) + by_precision(x, 32, 112);
    let rest = descend(depth, lax::full_like(x, 0), |n, rest| {
        let (width, before) = (&(a + (n * 2 - 1)), &(n - 1));
        let common = n * ((b - n) * x) / width;
        let denominator = n + &common + (a + n) / (width + 2) * (gap + n * (y + 1));
        (a + before) / width * ((total + before) * x) * common / (denominator + rest)
    });
    let tail = leading / (a / (a + 1) * gap + rest);
    let value = tail.unless(is_swapped, 1.0 - &tail);
    value.unless(is_full, 1).unless(is_empty, 0).unless(!is_defined, f64::NAN)
}
