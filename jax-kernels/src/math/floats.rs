//! Vectors of either float width, and the arithmetic that the functions are built from.

use fearless_simd::prelude::*;

/// Coefficients for each width, with the constant term first.
pub(crate) struct Polynomial {
    pub single: &'static [f32],
    pub double: &'static [f64],
}

/// `f32` or `f64`.
pub(crate) trait Width: SimdFloatElement + Into<f64> {
    /// The number of stored bits in the mantissa.
    const FRACTION_BITS: u32;

    fn nearest(value: f64) -> Self;
    fn coefficients(polynomial: &Polynomial) -> &'static [Self];
}

macro_rules! widths {
    ($($float:ident $field:ident),*) => {$(
        impl Width for $float {
            const FRACTION_BITS: u32 = $float::MANTISSA_DIGITS - 1;

            #[inline(always)]
            fn nearest(value: f64) -> Self {
                value as _
            }

            #[inline(always)]
            fn coefficients(polynomial: &Polynomial) -> &'static [Self] {
                polynomial.$field
            }
        }
    )*};
}

widths!(f32 single, f64 double);

/// Whether the processor's own minimum and maximum give a NaN for a second operand that is one.
/// Those of x86 give the second of equal or unordered operands, and those of ARM are IEEE's.
const HAS_EXTREMA: bool = cfg!(any(target_arch = "x86_64", target_arch = "aarch64"));

/// A native vector of floats. Constants are written as `f64` and rounded to its width.
pub(crate) trait Floats<S: Simd>: SimdFloat<S, Element: Width, ByteVector = S::u8s> {
    const IS_DOUBLE: bool = size_of::<Self::Element>() == 8;
    const FRACTION_BITS: u32 = <Self::Element as Width>::FRACTION_BITS;
    /// The least number whose last place is 1.
    const WHOLE: f64 = (1u64 << Self::FRACTION_BITS) as f64;
    /// Adding this rounds a small number to an integer, which is left in the low bits of the sum.
    const ROUNDER: f64 = 1.5 * Self::WHOLE;
    /// Whether `mul_add` rounds once.
    const FUSES: bool = size_of::<Self>() >= 32 || cfg!(target_arch = "aarch64");

    #[inline(always)]
    fn of(value: f64) -> Self::Element {
        Width::nearest(value)
    }

    #[inline(always)]
    fn by_width(single: f64, double: f64) -> f64 {
        if Self::IS_DOUBLE { double } else { single }
    }

    /// A vector of this type with `value` in each lane.
    #[inline(always)]
    fn constant(self, value: f64) -> Self {
        Self::splat(self.token(), Self::of(value))
    }

    /// The smaller value. It is NaN if `other` is; if they are equal or this is NaN, it may be
    /// `other`.
    #[inline(always)]
    fn lesser(self, other: Self) -> Self {
        if HAS_EXTREMA { self.min(other) } else { self.simd_lt(other).select(self, other) }
    }

    /// The larger value, with the special cases of [`lesser`](Self::lesser).
    #[inline(always)]
    fn greater(self, other: Self) -> Self {
        if HAS_EXTREMA { self.max(other) } else { self.simd_gt(other).select(self, other) }
    }

    #[inline(always)]
    fn at_most(self, limit: f64) -> Self {
        self.constant(limit).lesser(self)
    }

    #[inline(always)]
    fn within(self, lowest: f64, highest: f64) -> Self {
        self.constant(lowest).greater(self.at_most(highest))
    }

    /// Horner's rule. The high terms of a long polynomial run as two chains, which halves the wait.
    #[inline(always)]
    fn polynomial(self, polynomial: &Polynomial) -> Self {
        let coefficients = <Self::Element as Width>::coefficients(polynomial);
        let mut degree = coefficients.len() - 1;
        let mut sum = Self::splat(self.token(), coefficients[degree]);
        if degree > 8 {
            degree -= 1;
            let (square, mut lower) =
                (self * self, Self::splat(self.token(), coefficients[degree]));
            while degree > 3 {
                degree -= 2;
                sum = sum.mul_add(square, coefficients[degree + 1]);
                lower = lower.mul_add(square, coefficients[degree]);
            }
            sum = sum.mul_add(self, lower);
        }
        while degree > 0 {
            degree -= 1;
            sum = sum.mul_add(self, coefficients[degree]);
        }
        sum
    }

    /// `2^n`, if this is `n + ROUNDER` for the exponent `n` of a normal number.
    #[inline(always)]
    fn power_of_two(self) -> Self {
        Self::from_bits((self.to_bits() << Self::FRACTION_BITS) + self.constant(1.0).to_bits())
    }

    /// This number, which is near 1, times `2^n` with one rounding, given `n + ROUNDER`. The whole
    /// number `n` may be nearly twice as far from zero as an exponent.
    #[inline(always)]
    fn scale(self, rounded: Self) -> Self {
        #[cfg(target_arch = "x86_64")]
        if size_of::<Self>() == 64 {
            use std::arch::x86_64::{_mm512_scalef_pd, _mm512_scalef_ps};
            use std::mem::transmute_copy as cast;
            let n = rounded - Self::of(Self::ROUNDER);
            // SAFETY: a native vector of this size proves that the processor has AVX-512.
            return unsafe {
                match Self::IS_DOUBLE {
                    true => cast(&_mm512_scalef_pd(cast(&self), cast(&n))),
                    false => cast(&_mm512_scalef_ps(cast(&self), cast(&n))),
                }
            };
        }
        // The low bits hold `n` plus twice the bias, which is halved into two exponents.
        let sum = rounded.to_bits() + (self.constant(1.0).to_bits() >> (Self::FRACTION_BITS - 1));
        let half = sum >> 1 << Self::FRACTION_BITS;
        self * Self::from_bits(half) * Self::from_bits((sum << Self::FRACTION_BITS) - half)
    }

    /// The rounded sum and its error, which is exact if this term is the larger or the sum is exact.
    #[inline(always)]
    fn exact_sum(self, smaller: Self) -> (Self, Self) {
        let sum = self + smaller;
        (sum, smaller - (sum - self))
    }

    /// The rounded product and its error. Without fused multiply-add it is Dekker's, which gives
    /// NaN for a factor near the top of the range.
    #[inline(always)]
    fn exact_product(self, other: Self) -> (Self, Self) {
        let product = self * other;
        if Self::FUSES {
            return (product, self.mul_sub(other, product));
        }
        let ((a, a_low), (b, b_low)) = (self.halves(), other.halves());
        (product, a * b - product + a * b_low + a_low * b + a_low * b_low)
    }

    /// Two numbers of half the digits whose sum is this one.
    #[inline(always)]
    fn halves(self) -> (Self, Self) {
        let spread = self * Self::of(((1u64 << (Self::FRACTION_BITS / 2 + 1)) + 1) as f64);
        let high = spread - (spread - self);
        (high, self - high)
    }

    /// Replaces the `hard` lanes of this result by `exact` of the arguments, one at a time.
    #[inline(always)]
    fn redo(self, hard: Self::Mask, arguments: [Self; 2], exact: fn(f64, f64) -> f64) -> Self {
        if hard.all_false() {
            return self;
        }
        let (mut results, [a, b]) = (self, arguments);
        redo_lanes(results.as_mut_slice(), hard.to_bitmask(), a.as_slice(), b.as_slice(), exact);
        results
    }
}

impl<S: Simd, V: SimdFloat<S, Element: Width, ByteVector = S::u8s>> Floats<S> for V {}

#[cold]
#[inline(never)]
fn redo_lanes<T: Width>(
    results: &mut [T],
    lanes: u64,
    a: &[T],
    b: &[T],
    exact: fn(f64, f64) -> f64,
) {
    for lane in (0..results.len()).filter(|lane| lanes >> lane & 1 == 1) {
        results[lane] = T::nearest(exact(a[lane].into(), b[lane].into()));
    }
}
