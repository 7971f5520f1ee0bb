//! The Hurwitz zeta function, by Euler-Maclaurin summation, and the polygamma functions from it.

use super::formula::functions;
use super::gamma::{ASYMPTOTIC, bernoulli_numbers, is_pole};
use super::{digamma, gamma};
use crate::jnp::where_;
use crate::{Array, lax};

functions! {
    /// The Hurwitz zeta function: the sum of `(q + k)^-s` over `k >= 0`, for `s > 1`. A negative
    /// `q` needs a whole `s`. For positive `q` and `s` up to 20, within 12 ULP.
    zeta(2.0, 1.0) ~ "1.6449", |s, q| {
        let is_negative = &q.lt(0);
        let direct = sum_from(s, &q.unless(is_negative, q - q.floor()));
        let with_negative_terms = || {
            let q = &q.unless(!is_negative, -0.5);
            let mirrored = sum_from(s, &(q.ceil() - q)) - sum_from(s, &(1.0 - q));
            direct.unless(is_negative, &direct + mirrored * alternating(s))
        };
        let value = lax::cond(is_negative.any(..), with_negative_terms, || direct.clone());
        let value = value.unless(is_negative & s.ne(s.floor()), f64::NAN);
        value.unless(is_pole(q) | s.eq(1), f64::INFINITY).unless(!s.ge(1) | q.is_nan(), f64::NAN)
    };

    /// The `n`th derivative of [`digamma`], for a whole `n >= 0`. For positive `x` and `n` from 1
    /// to 10, within 12 ULP.
    polygamma(1, 1.0) ~ "1.6449", |n, x| {
        let s = &lax::stop_gradient(&(n.maximum(1) + 1));
        let value = where_(n.eq(0), digamma(x), alternating(s) * gamma(s) * zeta(s, x));
        value.unless(n.lt(0) | n.ne(n.floor()), f64::NAN)
    };
}

/// `(-1)^n`.
fn alternating(n: &Array) -> Array {
    lax::full_like(n, 1).unless((n % 2).ne(0), -1)
}

/// `zeta` for positive `q`.
fn sum_from(s: &Array, q: &Array) -> Array {
    let start = &(q + ASYMPTOTIC);
    let power = start.pow(1.0 - s);
    // Where the remainder underflows, its series might overflow.
    let order = &s.unless(power.eq(0), 2);
    let mut factor = order / start.square() * 0.5;
    let mut series = (order - 1).recip() + 0.5 / start;
    for (number, k) in bernoulli_numbers(q) {
        series += &factor * number;
        factor *= (order + (k - 1.0)) / start * ((order + k) / start) / ((k + 1.0) * (k + 2.0));
    }
    (0..ASYMPTOTIC).rev().fold(power * series, |sum, k| sum + (q + k).pow(-s))
}
