//! The regularised incomplete gamma functions.

use super::coefficients::{LOG_REMAINDER, TEMME};
use super::formula::{by_precision, descend, functions, horner, slope_of, with_slopes};
use super::gamma::{deviance, log_gamma_1p, log_poisson, log_quotient};
use super::normal::FRAC_1_SQRT_TAU;
use super::{digamma, erfc, gammaln, xlogy};
use crate::jnp::where_;
use crate::{Array, lax};

/// Above this shape, the series and the fraction converge too slowly near the mean.
const LARGE_SHAPE: f64 = 50.0;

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
    let is_large = &(a.gt(2) & x.gt(0));
    let [shape, point] = &[a, x].map(|operand| operand.unless(!is_large, 2));
    let large = log_poisson(shape, point) + log_quotient(shape, point);
    small.unless(is_large, large).exp().unless(x.eq(f64::INFINITY), 0)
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
    let bell = (-deviance(a, &(x - a), &log_quotient(x, a))).exp();
    let correction = bell * lax::rsqrt(a) * FRAC_1_SQRT_TAU * series;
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
