//! Natural logarithms.

use std::f32::consts::FRAC_1_SQRT_2;

use fearless_simd::prelude::*;

use super::exponential::{LN_2_HIGH, LN_2_LOW};
use super::{polynomial, splat};

/// `ln(x 2^bias)` for a positive, normal `x`.
#[inline(always)]
pub(super) fn log_of_normal<S: Simd>(x: S::f32s, bias: S::f32s) -> S::f32s {
    // (ln(1 + f) - f) / f^2 for 1 + f from sqrt(1/2) to sqrt(2)
    const SERIES: [f32; 8] = [
        -0.4999999,
        0.33333948,
        -0.25001782,
        0.19962151,
        -0.16570109,
        0.14916925,
        -0.1430936,
        0.087394305,
    ];
    let lowest = FRAC_1_SQRT_2.to_bits() as i32;
    let shifted = x.bitcast::<S::i32s>() - lowest;
    let exponent = (shifted >> 23).to_float::<S::f32s>() + bias;
    let f = ((shifted & 0x7f_ffff) + lowest).bitcast::<S::f32s>() - 1.0;
    let small_terms = polynomial::<S, _>(f, SERIES).mul_add(f * f, exponent * LN_2_LOW);
    exponent.mul_add(LN_2_HIGH, small_terms + f)
}

/// `result` where `x` is positive and finite, and the logarithm of `x` elsewhere.
#[inline(always)]
fn with_special_cases<S: Simd>(x: S::f32s, result: S::f32s) -> S::f32s {
    let simd = x.token();
    let at_zero = splat(simd, f32::NEG_INFINITY);
    let outside = x.simd_eq(0.0).select(at_zero, splat(simd, f32::NAN));
    let inside = x.simd_lt(f32::INFINITY).select(result, x);
    x.simd_gt(0.0).select(inside, outside)
}

#[inline(always)]
pub(crate) fn log<S: Simd>(x: S::f32s) -> S::f32s {
    let simd = x.token();
    let subnormal = x.simd_lt(f32::MIN_POSITIVE);
    let normal = subnormal.select(x * (1 << 23) as f32, x);
    let bias = subnormal.select(splat(simd, -23.0), splat(simd, 0.0));
    with_special_cases::<S>(x, log_of_normal::<S>(normal, bias))
}

#[inline(always)]
pub(crate) fn log1p<S: Simd>(x: S::f32s) -> S::f32s {
    let sum = x + 1.0;
    let rounding_error = x - (sum - 1.0);
    let result = log_of_normal::<S>(sum, splat(x.token(), 0.0)) + rounding_error / sum;
    x.simd_eq(0.0).select(x, with_special_cases::<S>(sum, result))
}
