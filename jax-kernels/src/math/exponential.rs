//! The exponential and the functions that are built on it.

use std::f32::consts::{LN_2, LOG2_E};

use fearless_simd::prelude::*;

use super::{ROUNDER, at_least, at_most, polynomial, power_of_two, splat};
use crate::vector::Target;

/// The leading bits of ln 2: few enough that a product with an exponent is exact.
pub(super) const LN_2_HIGH: f32 = 355.0 / 512.0;
pub(super) const LN_2_LOW: f32 = (std::f64::consts::LN_2 - LN_2_HIGH as f64) as f32;

/// `(e^r - 1 - r) / r^2` for `|r| <= ln 2 / 2`.
const SERIES: [f32; 5] = [0.49999997, 0.16666546, 0.041667435, 0.008366273, 0.0013870707];

/// Splits `x` into `n ln 2 + r`, and returns `n + ROUNDER` and `r`.
#[inline(always)]
fn split<S: Simd>(x: S::f32s) -> (S::f32s, S::f32s) {
    let rounded = x.mul_add(LOG2_E, ROUNDER);
    let n = rounded - ROUNDER;
    (rounded, n.mul_add(-LN_2_LOW, n.mul_add(-LN_2_HIGH, x)))
}

#[inline(always)]
pub(crate) fn exp<S: Target>(x: S::f32s) -> S::f32s {
    let (rounded, r) = split::<S>(at_least::<S>(at_most::<S>(x, 89.0), -104.0));
    S::scale(polynomial::<S, _>(r, SERIES).mul_add(r, 1.0).mul_add(r, 1.0), rounded - ROUNDER)
}

#[inline(always)]
pub(crate) fn expm1<S: Target>(x: S::f32s) -> S::f32s {
    let (rounded, r) = split::<S>(at_least::<S>(at_most::<S>(x, 89.0), -20.0));
    let fraction = polynomial::<S, _>(r, SERIES).mul_add(r * r, r);
    // Half the power, because 2^128 would overflow where the result does not.
    let half = power_of_two::<S>(rounded - 1.0);
    let result = half.mul_add(fraction, half - 0.5) * 2.0;
    x.abs().simd_lt(1e-8).select(x, result)
}

#[inline(always)]
pub(crate) fn logistic<S: Target>(x: S::f32s) -> S::f32s {
    let small = exp::<S>(-x.abs());
    x.simd_lt(0.0).select(small, splat(x.token(), 1.0)) / (small + 1.0)
}

/// `t / (t + 1)` with `t = (e^(2|x|) - 1) / 2`, which does not cancel near zero.
#[inline(always)]
pub(crate) fn tanh<S: Target>(x: S::f32s) -> S::f32s {
    // ((e^(2r) - 1) / 2 - r) / r^2 for |r| <= ln 2 / 4
    const HALVED_SERIES: [f32; 5] = [0.99999994, 0.66666186, 0.33333948, 0.13386036, 0.044386264];
    let magnitude = at_most::<S>(x.abs(), 10.0);
    let rounded = magnitude.mul_add(2.0 * LOG2_E, ROUNDER);
    // One word of ln 2 is enough: tanh flattens faster than the error grows.
    let r = (rounded - ROUNDER).mul_add(-0.5 * LN_2, magnitude);
    let fraction = polynomial::<S, _>(r, HALVED_SERIES).mul_add(r * r, r);
    let power = power_of_two::<S>(rounded);
    let t = power.mul_add(fraction, power.mul_add(0.5, -0.5));
    (t / (t + 1.0)).copysign(x)
}
