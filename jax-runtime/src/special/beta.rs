//! The beta function. Reflection takes any two arguments to positive ones, where the large terms of
//! the three gamma functions cancel on paper.

use std::f64::consts::PI;

use super::formula::{exact_sum, functions, slope_of, with_slopes};
use super::gamma::{
    ASYMPTOTIC, alternating, digamma_increase, fraction, is_pole, log_gamma, log_quotient,
    reflection, stirling_error,
};
use super::normal::FRAC_1_SQRT_TAU;
use super::{digamma, gammasgn};
use crate::{Array, custom_jvp, lax};

functions! {
    /// `gamma(a) gamma(b) / gamma(a + b)`. Within 16 ULP, or 64 if an argument is negative, times
    /// `1 + abs(log(result))`.
    beta(2.0, 3.0) ~ "0.0833", |a, b| betaln(a, b).exp() * sign(a, b);

    /// `log(abs(beta(a, b)))`. Within 8 ULP of the result, or of 8 if that is larger.
    betaln(2.0, 1e6) ~ "-27.6310", |a, b| with_slopes(
        [a, b],
        log_beta,
        [|[a, b]| slope(a, b), |[a, b]| slope(b, a)],
    );
}

/// Whether the beta function is finite although `low` is at a pole, since the sum is too.
fn poles_cancel(low: &Array, high: &Array) -> Array {
    is_pole(low) & is_pole(&-high) & high.gt(0) & high.le(-low) & low.is_finite()
}

/// The [`fraction`] of `a + b`, which a rounded sum would not tell.
fn fraction_of_sum(a: &Array, b: &Array) -> Array {
    let (sum, lost) = exact_sum(a, b);
    fraction(&sum) + lost
}

fn sign(a: &Array, b: &Array) -> Array {
    let [low, high] = &[a.minimum(b), a.maximum(b)].map(|x| lax::stop_gradient(&x));
    let (sum, lost) = &exact_sum(low, high);
    let beside_pole = (alternating(sum) * lost.sign()).unless(lost.eq(0), 1);
    let sign = gammasgn(low) * gammasgn(high) * gammasgn(sum).unless(is_pole(sum), beside_pole);
    sign.unless(poles_cancel(low, high), alternating(high))
}

fn log_beta([a, b]: [&Array; 2]) -> Array {
    let (low, high) = (&a.minimum(b), &a.maximum(b));
    let low = &low.unless(poles_cancel(low, high), 1 - (low + high));
    let (sum, is_reflected) = (&(low + high), &low.le(0));
    // Of the three magnitudes, the largest is the sum of the other two.
    let is_inverted = &(high.lt(0) | sum.ge(0));
    let first = low.unless(is_reflected, (-low).unless(!is_inverted, high));
    let second = high.unless(is_reflected, sum.abs().unless(high.lt(0), -high));
    let positive = positive_log_beta(&first.minimum(&second), &first.maximum(&second));

    // What `gammaln(x)` lacks of `-gammaln(-x)`, if `x` is negative.
    let lack = |x: &Array, offset: &Array| ((-x).ln() + reflection(offset).ln()).unless(x.ge(0), 0);
    let lacks = lack(sum, &fraction_of_sum(low, high)) - lack(low, low) - lack(high, high);
    let reflected = lacks + positive.unless(is_inverted, -&positive);
    let is_infinite = is_pole(low) | is_pole(high);
    positive.unless(is_reflected, reflected.unless(is_infinite, f64::INFINITY))
}

/// For `0 <= a <= b`.
fn positive_log_beta(a: &Array, b: &Array) -> Array {
    let ((sum, lost), log_gamma_a, log_ratio) = (&exact_sum(a, b), log_gamma([a]), (a / b).ln_1p());
    let errors = stirling_error(b) - stirling_error(sum);
    let small = &log_gamma_a + (log_gamma([b]) - log_gamma([sum]) - lost * sum.ln());
    // `b log(1 + a / b)`, where the ratio may underflow.
    let growth = (b * &log_ratio).unless(log_ratio.abs().lt(1e-20), a);
    let mixed = log_gamma_a - a * sum.ln() + (a - &growth + &log_ratio * 0.5 + &errors);
    let spread = (a - 0.5) * (log_ratio + log_quotient(b, a)) + growth + b.ln() * 0.5;
    let large = errors + stirling_error(a) - FRAC_1_SQRT_TAU.ln() - spread;
    let value = mixed.unless(a.ge(ASYMPTOTIC), large).unless(b.lt(ASYMPTOTIC), small);
    value.unless(b.eq(f64::INFINITY), -a * b)
}

/// The derivative of [`betaln`] in `a`.
fn slope(a: &Array, b: &Array) -> Array {
    // The terms that are subtracted on paper have derivatives in `b` that cancel.
    custom_jvp(|b| digamma_fall(a, b), |b, _, db| db * -slope_of(|sum| digamma(sum), &(a + b)))(b)
}

/// `digamma(a) - digamma(a + b)`.
fn digamma_fall(a: &Array, b: &Array) -> Array {
    let sum = &(a + b);
    let reflected = |x: &Array| x.unless(x.le(0), 1 - x);
    let (from, to) = (&reflected(a), &reflected(sum));
    // On one side of zero the two are `b` apart, and that has not been rounded.
    let change = &(to - from).unless(a.gt(0).eq(sum.gt(0)), b.unless(a.le(0), -b));
    let is_falling = &change.lt(0);
    let increase =
        digamma_increase(&from.unless(is_falling, to), &change.unless(is_falling, -change));
    let smooth = (-&increase).unless(is_falling, increase);
    (smooth + cotangent_change(a, b) * PI).unless(b.eq(f64::INFINITY), f64::NEG_INFINITY)
}

/// `cot(pi (a + b)) - cot(pi a)`, where only an argument that is not positive counts.
fn cotangent_change(a: &Array, b: &Array) -> Array {
    let (starts, ends, turn) = (&a.le(0), &(a + b).le(0), &fraction(b));
    let is_cancelled = &(is_pole(a) & ends & turn.eq(0));
    let cotangent = |counts: &Array, offset: Array| {
        let is_left_out = &(!counts | is_cancelled);
        (offset.unless(is_left_out, 0.25) * PI).tan().recip().unless(is_left_out, 0)
    };
    let (start, end) = (&cotangent(starts, fraction(a)), &cotangent(ends, fraction_of_sum(a, b)));
    let is_close = &(starts & ends & turn.abs().lt(0.25));
    let tangent = (turn.unless(!is_close, 0) * PI).tan();
    (end - start).unless(is_close, -(&tangent * start * end + tangent))
}
