//! Sine and cosine.

use std::f64::consts::{FRAC_1_PI, PI};

use fearless_simd::prelude::*;

use super::polynomial;

/// From here on, two words of pi are too few to reduce an argument.
const LIMIT: f32 = (1 << 20) as f32;
/// The leading 31 bits of pi, whose product with a count of half turns is exact.
const PI_HIGH: f64 = f64::from_bits(PI.to_bits() >> 22 << 22);
/// The rest of pi, including what `PI` itself lacks.
const PI_LOW: f64 = PI - PI_HIGH + 1.224_646_799_147_353_2e-16;

/// An angle within a quarter turn of zero whose sine is that of `x + phase * pi`.
#[inline(always)]
fn reduce<S: Simd>(x: S::f64s, phase: f64) -> S::f64s {
    const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;
    let rounded = x.mul_add(FRAC_1_PI, phase) + ROUNDER;
    let half_turns = rounded - ROUNDER - phase;
    let angle = half_turns.mul_add(-PI_LOW, half_turns.mul_add(-PI_HIGH, x));
    (angle.to_bits() ^ (rounded.to_bits() << 63)).bitcast()
}

#[inline(always)]
fn shifted_sine<S: Simd>(x: S::f32s, phase: f64, exact: fn(f32) -> f32) -> S::f32s {
    // (sin(r) / r - 1) / r^2 in powers of r^2, for |r| <= pi / 2
    const SERIES: [f32; 4] = [-0.1666666, 0.008333069, -0.00019809778, 2.606103e-6];
    let (low, high) = x.widen();
    let r = reduce::<S>(low, phase).narrow(reduce::<S>(high, phase));
    let square = r * r;
    let result = (polynomial::<S, _>(square, SERIES) * square).mul_add(r, r);
    if x.abs().simd_ge(LIMIT).any_true() {
        let (arguments, mut results) = (x, result);
        redo_large(arguments.as_slice(), results.as_mut_slice(), exact);
        return results;
    }
    result
}

#[cold]
#[inline(never)]
fn redo_large(arguments: &[f32], results: &mut [f32], exact: fn(f32) -> f32) {
    for (&x, result) in arguments.iter().zip(results) {
        if x.abs() >= LIMIT {
            *result = exact(x);
        }
    }
}

#[inline(always)]
pub(crate) fn sin<S: Simd>(x: S::f32s) -> S::f32s {
    x.simd_eq(0.0).select(x, shifted_sine::<S>(x, 0.0, libm::sinf))
}

#[inline(always)]
pub(crate) fn cos<S: Simd>(x: S::f32s) -> S::f32s {
    shifted_sine::<S>(x, 0.5, libm::cosf)
}
