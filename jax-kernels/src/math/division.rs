//! The remainder of floats, and the quotient of 32-bit integers. All are exact.

use fearless_simd::prelude::*;

use super::Floats;

/// The remainder with the sign of `x`. A quotient with more digits than a float goes to `libm`.
#[inline(always)]
pub(crate) fn remainder<S: Simd, V: Floats<S>>(x: V, y: V) -> V {
    let (dividend, divisor, zero) = (x.abs(), y.abs(), V::of(0.0));
    // Rounding can make this one too large, but never too small.
    let quotient = (dividend / divisor).trunc();
    let (product, error) = quotient.exact_product(divisor);
    let rest = dividend - product - error;
    let is_exact = quotient.simd_lt(V::of(V::WHOLE)) & rest.abs().simd_lt(divisor);
    let is_defined = dividend.simd_lt(V::of(f64::INFINITY)) & divisor.simd_gt(zero);
    let result = rest.simd_lt(zero).select(rest + divisor, rest).copysign(x);
    result.redo(is_defined & !is_exact, [x, y], libm::fmod)
}

/// The quotient of numbers below 2^32, in the low half of each lane.
#[inline(always)]
fn quotient_in_doubles<S: Simd>(a: S::u64s, b: S::u64s) -> S::u64s {
    let whole = <S::f64s as Floats<S>>::WHOLE;
    let a = (a | whole.to_bits()).bitcast::<S::f64s>() - (whole - 0.5);
    let b = (b | whole.to_bits()).bitcast::<S::f64s>() - whole;
    // `(a + 1/2) / b` is further from an integer than its error, so this rounds it down.
    (a / b - 0.5 + 1.5 * whole).to_bits()
}

/// Division by zero sets every bit.
#[inline(always)]
pub(crate) fn unsigned_quotient<S: Simd>(a: S::u32s, b: S::u32s) -> S::u32s {
    let ((a_low, a_high), (b_low, b_high)) = (a.widen(), b.widen());
    let low = quotient_in_doubles::<S>(a_low, b_low);
    b.simd_eq(0).select(!b, low.narrow(quotient_in_doubles::<S>(a_high, b_high)))
}

/// Rounds towards zero, and wraps. Division by zero gives -1.
#[inline(always)]
pub(crate) fn signed_quotient<S: Simd>(a: S::i32s, b: S::i32s) -> S::i32s {
    let magnitude = unsigned_quotient::<S>(a.unsigned_abs(), b.unsigned_abs()).cast_signed();
    ((a ^ b).simd_lt(0) & !b.simd_eq(0)).select(-magnitude, magnitude)
}

/// The least magnitude of a dividend that [`small_quotient`] cannot take.
pub(crate) const SMALL_DIVIDENDS: u32 = 1 << f32::MANTISSA_DIGITS;

/// As [`signed_quotient`]. Unless `a / b` is an integer, it is further from one than its error.
#[inline(always)]
pub(crate) fn small_quotient<S: Simd>(a: S::i32s, b: S::i32s) -> S::i32s {
    let quotient = a.to_float::<S::f32s>() / b.to_float::<S::f32s>();
    b.simd_eq(0).select(!b, quotient.to_int::<S::i32s>())
}
