//! Natural logarithms.

use std::f64::consts::FRAC_1_SQRT_2;

use fearless_simd::prelude::*;

use super::Floats;
use super::coefficients::{ATANH, LOG};
use super::exponential::ln_2;

/// Splits a positive, normal `x` into `2^n (1 + f)`, with `1 + f` within a factor of `sqrt 2` of 1.
/// Returns `n` and `f`.
#[inline(always)]
fn split_normal<S: Simd, V: Floats<S>>(x: V) -> (V, V) {
    let shifted = x.to_bits() - x.constant(FRAC_1_SQRT_2).to_bits();
    let n = shifted.cast_signed() >> V::FRACTION_BITS;
    let mantissa = V::from_bits(x.to_bits() - (n.cast_unsigned() << V::FRACTION_BITS));
    // Few processors convert 64-bit integers.
    let n = match V::IS_DOUBLE {
        true => {
            let rounder = x.constant(V::ROUNDER);
            V::from_bits(n.cast_unsigned() + rounder.to_bits()) - rounder
        }
        false => n.cast_unsigned().to_bytes().bitcast::<S::i32s>().to_float::<S::f32s>().bitcast(),
    };
    (n, mantissa - V::of(1.0))
}

#[inline(always)]
fn least_normal<S: Simd, V: Floats<S>>() -> V::Element {
    V::of(V::by_width(f32::MIN_POSITIVE.into(), f64::MIN_POSITIVE))
}

/// [`split_normal`] for any positive, finite `x`.
#[inline(always)]
pub(super) fn split<S: Simd, V: Floats<S>>(x: V) -> (V, V) {
    let subnormal = x.simd_lt(least_normal::<S, V>());
    let (n, f) = split_normal(subnormal.select(x * V::of(V::WHOLE), x));
    (subnormal.select(n - V::of(V::FRACTION_BITS.into()), n), f)
}

/// `ln(2^n (1 + f))`.
#[inline(always)]
fn log_of_parts<S: Simd, V: Floats<S>>((n, f): (V, V)) -> V {
    let (high, low) = ln_2::<S, V>();
    n.mul_add(high, f.polynomial(&LOG).mul_add(f * f, n * low) + f)
}

#[inline(always)]
pub(super) fn log_of_normal<S: Simd, V: Floats<S>>(x: V) -> V {
    log_of_parts(split_normal(x))
}

/// The logarithm of a positive, finite `x` as the sum of two floats, good to 11 more bits than one.
///
/// It is `n ln 2 + 2 atanh(s)` with `s = f / (f + 2)`. The first two terms of that series keep
/// their rounding errors.
#[inline(always)]
pub(super) fn extended_log<S: Simd, V: Floats<S>>(x: V) -> (V, V) {
    // What a third loses to rounding.
    let third_error = V::of(V::by_width(-1.0, 1.0) / (12.0 * V::WHOLE));
    let ((n, f), (high, low)) = (split(x), ln_2::<S, V>());
    let (divisor, divisor_error) = x.constant(2.0).exact_sum(f);
    let reciprocal = divisor.recip();
    let s = f * reciprocal;
    let (product, product_error) = s.exact_product(divisor);
    let s_error = (f - product - s.mul_add(divisor_error, product_error)) * reciprocal;

    let (square, square_error) = s.exact_product(s);
    let (cube, cube_error) = square.exact_product(s);
    let (term, term_error) = cube.exact_product(x.constant(1.0 / 3.0));
    let term_error = square_error.mul_add(s, cube_error).mul_add(V::of(1.0 / 3.0), term_error);
    let slope = square.mul_add(square, square) + V::of(1.0);
    let higher_terms = square.polynomial(&ATANH).mul_add(square, third_error);
    let rest = higher_terms.mul_add(cube, s_error.mul_add(slope, term_error));

    let (sum, first_error) = (n * high).exact_sum(s + s);
    let (sum, second_error) = sum.exact_sum(term + term);
    sum.exact_sum(rest.mul_add(V::of(2.0), n.mul_add(low, first_error + second_error)))
}

/// `result` where `x` is positive and finite, and the logarithm of `x` elsewhere.
#[inline(always)]
fn with_special_cases<S: Simd, V: Floats<S>>(x: V, result: V) -> V {
    let outside = x.simd_eq(V::of(0.0)).select(x.constant(f64::NEG_INFINITY), x.constant(f64::NAN));
    let inside = x.simd_lt(V::of(f64::INFINITY)).select(result, x);
    x.simd_gt(V::of(0.0)).select(inside, outside)
}

/// Within 1.5 ULP.
#[inline(always)]
pub(crate) fn log<S: Simd, V: Floats<S>>(x: V) -> V {
    if (x.simd_ge(least_normal::<S, V>()) & x.simd_lt(V::of(f64::INFINITY))).all_true() {
        return log_of_normal(x);
    }
    with_special_cases(x, log_of_parts(split(x)))
}

/// Within 2 ULP.
#[inline(always)]
pub(crate) fn log1p<S: Simd, V: Floats<S>>(x: V) -> V {
    let (sum, error) = x.constant(1.0).exact_sum(x);
    let result = log_of_normal(sum) + error / sum;
    x.simd_eq(V::of(0.0)).select(x, with_special_cases(sum, result))
}
