//! Powers and cube roots. Both give a result that is a float exactly, such as `10^2` or `cbrt(27)`.

use fearless_simd::prelude::*;

use super::Floats;
use super::coefficients::CBRT;
use super::exponential::exp_of_sum;
use super::logarithm::{extended_log, split};

/// `e^(y ln |x|)`, with the exponent in two floats. Within 1.5 ULP.
#[inline(always)]
pub(crate) fn pow<S: Simd, V: Floats<S>>(x: V, y: V) -> V {
    let (zero, one, infinity) = (x.constant(0.0), x.constant(1.0), x.constant(f64::INFINITY));
    // Beyond these limits every power is 0, 1 or infinite, and every exponent is even.
    let (base, y) = (x.abs(), y.within(-1e20, 1e20));
    let (log, log_error) = extended_log(base);
    let (exponent, error) = y.exact_product(log);
    let mut power = exp_of_sum(exponent, y.mul_add(log_error, error));
    if (x.simd_gt(zero) & x.simd_lt(infinity) & y.simd_eq(y)).all_true() {
        return power;
    }
    let is_ordinary = base.simd_gt(zero) & base.simd_lt(infinity);
    let limit = (base.simd_eq(zero) ^ y.simd_lt(zero)).select(zero, infinity);
    power = is_ordinary.select(power, limit);
    let (is_whole, half) = (y.trunc().simd_eq(y), y * V::of(0.5));
    power = (is_whole & !half.trunc().simd_eq(half)).select(power.copysign(x), power);
    let is_undefined = x.is_nan() | y.is_nan() | (x.simd_lt(zero) & is_ordinary & !is_whole);
    (x.simd_eq(one) | y.simd_eq(zero)).select(one, is_undefined.select(x.constant(f64::NAN), power))
}

/// A polynomial and one step of Newton's method on an exact residual. Within 1 ULP.
#[inline(always)]
pub(crate) fn cbrt<S: Simd, V: Floats<S>>(x: V) -> V {
    // The parabola through 2^(k/3) at -1, 0 and 1.
    const SLOPE: f64 = 0.233_110_261_955_386_73;
    const BEND: f64 = 0.026_810_787_939_486_45;
    let (magnitude, rounder) = (x.abs(), V::of(V::ROUNDER));
    let (n, f) = split(magnitude);
    let thirds = n.mul_add(V::of(1.0 / 3.0), rounder);
    let k = (thirds - rounder).mul_add(V::of(-3.0), n);
    let reduced = (f + V::of(1.0)) * (k + rounder).power_of_two();
    let guess = f.polynomial(&CBRT) * k.mul_add(V::of(BEND), V::of(SLOPE)).mul_add(k, V::of(1.0));
    let (square, square_error) = guess.exact_product(guess);
    let (cube, cube_error) = square.exact_product(guess);
    let residual = cube - reduced + square_error.mul_add(guess, cube_error);
    let root = (guess - residual / (square * V::of(3.0))) * thirds.power_of_two();
    let is_ordinary = magnitude.simd_gt(V::of(0.0)) & magnitude.simd_lt(V::of(f64::INFINITY));
    is_ordinary.select(root.copysign(x), x)
}
