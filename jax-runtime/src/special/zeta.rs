//! The Hurwitz zeta function, by Euler-Maclaurin summation, and the polygamma functions from it.

use super::formula::{by_precision, functions};
use super::gamma::{ASYMPTOTIC, alternating, bernoulli_numbers, is_pole};
use super::{digamma, gamma, gammaln};
use crate::{Array, lax};

functions! {
    /// The Hurwitz zeta function: the sum of `(q + k)^-s` over `k >= 0`, for `s > 1`. A negative
    /// `q` needs a whole `s`. Within 12 ULP, or `s` ULP from 20 on, of the sum of the terms'
    /// magnitudes.
    zeta(2.0, 1.0) ~ "1.6449", |s, q| hurwitz(s, q, &lax::full_like(s, 1));

    /// The `n`th derivative of [`digamma`], for a whole `n >= 0`. It is a multiple of [`zeta`], and
    /// has its error, or `16 n` ULP from `n` = 30 on.
    polygamma(1, 1.0) ~ "1.6449", |n, x| {
        let s = &lax::stop_gradient(&(n.maximum(1) + 1));
        // Where the factorial is too large or the terms too small, it goes into them as a unit of
        // distance: whole, or as far as a power of two can take it without rounding.
        let (is_whole, root) = (&s.gt(by_precision(x, 30, 150)), &(gammaln(s) / s).exp());
        let is_far = x.gt(1) & x.pow(-s).lt(by_precision(x, 1e-28, 1e-280));
        let unit = &lax::full_like(x, 2).pow(root.log2().ceil()).unless(!is_far, 1);
        let rest = (gamma(s) * unit.pow(-s)).unless(is_whole, 1);
        let value = alternating(s) * rest * hurwitz(s, x, &unit.unless(is_whole, root));
        value.unless(n.eq(0), digamma(x)).unless(n.lt(0) | n.ne(n.floor()), f64::NAN)
    };
}

/// The sum of `((q + k) / unit)^-s` over `k >= 0`.
fn hurwitz(s: &Array, q: &Array, unit: &Array) -> Array {
    let is_negative = &q.lt(0);
    let direct = sum_from(s, &q.unless(is_negative, q - q.floor()), unit);
    let with_negative_terms = || {
        let q = &q.unless(!is_negative, -0.5);
        let mirrored = sum_from(s, &(q.ceil() - q), unit) - sum_from(s, &(1.0 - q), unit);
        direct.unless(is_negative, &direct + mirrored * alternating(s))
    };
    let value = lax::cond(is_negative.any(..), with_negative_terms, || direct.clone());
    let value = value.unless(is_negative & s.ne(s.floor()), f64::NAN);
    value.unless(is_pole(q) | s.eq(1), f64::INFINITY).unless(!s.ge(1) | q.is_nan(), f64::NAN)
}

/// [`hurwitz`] for positive `q`.
fn sum_from(s: &Array, q: &Array, unit: &Array) -> Array {
    let start = &(q + ASYMPTOTIC);
    let power = (start / unit).pow(1.0 - s) * unit;
    // Where the remainder is lost in rounding, its series might overflow.
    let order = &s.minimum(start * 4).unless(power.eq(0), 2);
    let mut factor = order / start.square() * 0.5;
    let mut series = (order - 1).recip() + 0.5 / start;
    for (number, k) in bernoulli_numbers(q) {
        series += &factor * number;
        factor *= (order + (k - 1.0)) / start * ((order + k) / start) / ((k + 1.0) * (k + 2.0));
    }
    (0..ASYMPTOTIC).rev().fold(power * series, |sum, k| sum + ((q + k) / unit).pow(-s))
}
