//! Elementary functions of `f32` vectors, written once for every instruction set.
//!
//! Each is within 4 ULP over the whole range, with or without fused multiply-add, keeps
//! subnormals, and treats zeros, infinities and NaN as C does. Unless a function says otherwise,
//! its coefficients are a weighted minimax fit on the interval that it names.

mod error_function;
mod exponential;
mod logarithm;
mod single;
mod trigonometric;

#[cfg(test)]
mod tests;

pub(crate) use error_function::{erf, erf_inv, erf_inv_f64};
pub(crate) use exponential::{exp, expm1, logistic, tanh};
pub(crate) use logarithm::{log, log1p};
pub use single::scalar_function;
pub(crate) use trigonometric::{cos, sin};

use fearless_simd::prelude::*;

/// Adding this rounds a small number to an integer, which is left in the low bits of the sum.
const ROUNDER: f32 = 1.5 * (1 << 23) as f32;

#[inline(always)]
fn splat<S: Simd>(simd: S, value: f32) -> S::f32s {
    S::f32s::splat(simd, value)
}

/// Horner's rule. The constant term comes first.
#[inline(always)]
fn polynomial<S: Simd, const N: usize>(x: S::f32s, coefficients: [f32; N]) -> S::f32s {
    let mut sum = splat(x.token(), coefficients[N - 1]);
    let mut degree = N - 1;
    while degree > 0 {
        degree -= 1;
        sum = sum.mul_add(x, coefficients[degree]);
    }
    sum
}

/// Whether the processor's own minimum and maximum give a NaN for a second operand that is one.
/// Those of x86 give the second of equal or unordered operands, and those of ARM are IEEE's.
const HAS_EXTREMA: bool = cfg!(any(target_arch = "x86_64", target_arch = "aarch64"));

/// The smaller value. It is NaN if `b` is; if the two are equal or `a` is NaN, it may be `b`.
#[inline(always)]
pub(crate) fn lesser<S: Simd, V: SimdFloat<S>>(a: V, b: V) -> V {
    if HAS_EXTREMA { a.min(b) } else { a.simd_lt(b).select(a, b) }
}

/// The larger value, with the special cases of [`lesser`].
#[inline(always)]
pub(crate) fn greater<S: Simd, V: SimdFloat<S>>(a: V, b: V) -> V {
    if HAS_EXTREMA { a.max(b) } else { a.simd_gt(b).select(a, b) }
}

#[inline(always)]
fn at_most<S: Simd>(x: S::f32s, limit: f32) -> S::f32s {
    lesser(splat(x.token(), limit), x)
}

#[inline(always)]
fn at_least<S: Simd>(x: S::f32s, limit: f32) -> S::f32s {
    greater(splat(x.token(), limit), x)
}

/// `2^n`, given `n + ROUNDER` for an integer `n` from -126 to 127.
#[inline(always)]
fn power_of_two<S: Simd>(rounded: S::f32s) -> S::f32s {
    ((rounded.to_bits() << 23) + 1f32.to_bits()).bitcast()
}
