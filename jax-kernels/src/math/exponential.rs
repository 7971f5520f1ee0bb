//! The exponential and the functions that are built on it.

use std::f64::consts::{LN_2, LOG2_E};

use fearless_simd::prelude::*;

use super::Floats;
use super::coefficients::{EXP, HALVED_EXP};

/// ln 2 in two words. The first has few enough bits that its product with an exponent is exact.
#[inline(always)]
pub(super) fn ln_2<S: Simd, V: Floats<S>>() -> (V::Element, V::Element) {
    let high = V::by_width(355.0 / 512.0, 2_977_044_472.0 / (1u64 << 32) as f64);
    (V::of(high), V::of(LN_2 - high + 2.319_046_813_846_299_6e-17))
}

/// Limits `x` to where its exponential has just overflowed or vanished.
#[inline(always)]
fn limited<S: Simd, V: Floats<S>>(x: V) -> V {
    x.within(V::by_width(-104.0, -746.0), V::by_width(89.0, 710.0))
}

/// `n + ROUNDER` for the multiple `n ln 2` that is nearest to `x`.
#[inline(always)]
fn doublings<S: Simd, V: Floats<S>>(x: V) -> V {
    x.mul_add(V::of(LOG2_E), V::of(V::ROUNDER))
}

/// Splits `x` into `n ln 2 + r`, and returns `n + ROUNDER` and `r`.
#[inline(always)]
fn split<S: Simd, V: Floats<S>>(x: V) -> (V, V) {
    let (rounded, (high, low)) = (doublings(x), ln_2::<S, V>());
    let n = rounded - V::of(V::ROUNDER);
    (rounded, n.mul_add(-low, n.mul_add(-high, x)))
}

/// `e^r`, for the remainder of a [`split`].
#[inline(always)]
fn exp_of_remainder<S: Simd, V: Floats<S>>(r: V) -> V {
    r.polynomial(&EXP).mul_add(r, V::of(1.0)).mul_add(r, V::of(1.0))
}

/// Within 1.5 ULP.
#[inline(always)]
pub(crate) fn exp<S: Simd, V: Floats<S>>(x: V) -> V {
    let (rounded, r) = split(limited(x));
    exp_of_remainder(r).scale(rounded)
}

/// `e^(x + tail)` for a `tail` in the last places of `x`. Only the final sum loses as much as half
/// an ULP, so a result that is a float comes out exactly.
#[inline(always)]
pub(super) fn exp_of_sum<S: Simd, V: Floats<S>>(x: V, tail: V) -> V {
    let (x, tail, (high, low)) = (limited(x), tail.within(-1e-3, 1e-3), ln_2::<S, V>());
    let rounded = doublings(x);
    let n = rounded - V::of(V::ROUNDER);
    let (r, r_error) = n.mul_add(-high, x).exact_sum(n.mul_add(-low, tail));
    let (linear, linear_error) = x.constant(1.0).exact_sum(r);
    (linear + r.polynomial(&EXP).mul_add(r * r, r_error.mul_add(linear, linear_error)))
        .scale(rounded)
}

/// Within 2.5 ULP.
#[inline(always)]
pub(crate) fn expm1<S: Simd, V: Floats<S>>(x: V) -> V {
    let (rounded, r) = split(x.within(-40.0, V::by_width(89.0, 710.0)));
    let fraction = r.polynomial(&EXP).mul_add(r * r, r);
    // Half the power, because the whole may overflow where the result does not.
    let half = (rounded - V::of(1.0)).power_of_two();
    let result = half.mul_add(fraction, half - V::of(0.5)) * V::of(2.0);
    x.abs().simd_lt(V::of(0.125 / V::WHOLE)).select(x, result)
}

/// Within 3 ULP.
#[inline(always)]
pub(crate) fn logistic<S: Simd, V: Floats<S>>(x: V) -> V {
    // Both sides of the ratio are doubled so often that only the division can give a subnormal.
    const DOUBLINGS: u32 = 63;
    let (rounded, r) = split(limited(-x.abs()));
    let small = exp_of_remainder(r) * (rounded + V::of(DOUBLINGS.into())).power_of_two();
    let one = x.constant((1u64 << DOUBLINGS) as f64);
    x.simd_lt(V::of(0.0)).select(small, one) / (small + one)
}

/// `t / (t + 1)` with `t = (e^(2|x|) - 1) / 2`, which does not cancel near zero. Within 3 ULP.
#[inline(always)]
pub(crate) fn tanh<S: Simd, V: Floats<S>>(x: V) -> V {
    let magnitude = x.abs().at_most(V::by_width(10.0, 20.0));
    let rounded = magnitude.mul_add(V::of(2.0 * LOG2_E), V::of(V::ROUNDER));
    // One word of ln 2 is enough: tanh flattens faster than the error grows.
    let r = (rounded - V::of(V::ROUNDER)).mul_add(V::of(-0.5 * LN_2), magnitude);
    let fraction = r.polynomial(&HALVED_EXP).mul_add(r * r, r);
    let power = rounded.power_of_two();
    let t = power.mul_add(fraction, power.mul_add(V::of(0.5), V::of(-0.5)));
    (t / (t + V::of(1.0))).copysign(x)
}
