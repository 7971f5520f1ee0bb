//! Rounding, and the signs, exponents and special values of floating-point numbers.

use super::{
    binary, in_full_precision, on_each_part, require_real, to_full_precision, to_inexact, unary,
    where_,
};
use crate::error::require;
use crate::jit::fused;
use crate::jnp::{example, finfo, fused_pair, methods};
use crate::lax::{self, bitcast_convert_type, cast};
use crate::{Array, DType, Operand};

unary! {
    /// Rounds down.
    #[doc = example!(floor(array![1.7, -1.2]) => "[ 1. -2.]")]
    floor |x| if x.dtype().is_inexact() { lax::floor(x) } else { x };
    /// Rounds up.
    #[doc = example!(ceil(array![1.2, -1.7]) => "[ 2. -1.]")]
    ceil |x| if x.dtype().is_inexact() { lax::ceil(x) } else { x };
    /// Rounds towards zero.
    #[doc = example!(trunc(array![1.7, -1.7]) => "[ 1. -1.]")]
    trunc |x| if x.dtype().is_inexact() { where_(x.lt(0), x.ceil(), x.floor()) } else { x };
    /// Rounds to the nearest integer, ties to even.
    #[doc = example!(round(array![1.5, 2.5]) => "[2. 2.]")]
    round |x| if x.dtype().is_inexact() { rint(x) } else { x };
    /// As [`round`], in floating point.
    #[doc = example!(rint(array![1, 2]) => "[1. 2.]")]
    rint |x| on_each_part(&to_inexact(&x), |x| lax::round_even(x));
    /// Whether `x` is NaN.
    #[doc = example!(isnan(array![1.0, f32::NAN]) => "[False  True]")]
    isnan |x| x.ne(&x);
    /// Whether `x` is neither infinite nor NaN.
    #[doc = example!(isfinite(array![1.0, f32::NAN]) => "[ True False]")]
    isfinite |x| !in_either_part(&x, |x| !lax::is_finite(x));
    /// Whether `x` is infinite.
    #[doc = example!(isinf(array![1.0, f32::INFINITY]) => "[False  True]")]
    isinf |x| in_either_part(&x, |x| x.abs().eq(f64::INFINITY));
    /// Whether `x` is positive infinity.
    #[doc = example!(isposinf(f32::NEG_INFINITY) => "False")]
    isposinf |x| real_float("isposinf", &x).eq(f64::INFINITY);
    /// Whether `x` is negative infinity.
    #[doc = example!(isneginf(f32::NEG_INFINITY) => "True")]
    isneginf |x| real_float("isneginf", &x).eq(f64::NEG_INFINITY);
    /// Whether the sign bit is set.
    #[doc = example!(signbit(array![0.0, -0.0]) => "[False  True]")]
    signbit |x| {
        let x = real_float("signbit", &x);
        (bits(&x) >> (8 * x.dtype().size() - 1)).ne(0)
    };
    /// The step from `x` to the next float away from zero.
    #[doc = example!(spacing(16_777_216.0) => "2.0")]
    spacing |x| {
        let x = real_float("spacing", &x);
        let step = nextafter(&x, copysign(f64::INFINITY, &x)) - &x;
        // A device may flush a subnormal difference to zero.
        let smallest = finfo(x.dtype()).smallest_subnormal;
        where_(step.eq(0), where_(signbit(&x), lax::full_like(&x, -smallest), smallest), step)
    };
}

binary! {
    /// The magnitude of `x` with the sign of `y`.
    #[doc = example!(copysign(array![1, -2], -0.0) => "[-1. -2.]")]
    copysign(inexact) |x, y| {
        let magnitude = real_float("copysign", &x).abs();
        where_(signbit(y), -&magnitude, &magnitude)
    };
    /// The float next to `x` in the direction of `y`.
    #[doc = example!(nextafter(1.0, 2.0) => "1.0000001")]
    nextafter(inexact) |x, y| lax::nextafter(real_float("nextafter", &x), to_inexact(&y));
}

fn real_float(name: &str, x: &Array) -> Array {
    require_real(name, x);
    to_inexact(x)
}

fn bits(x: &Array) -> Array {
    bitcast_convert_type(x, x.dtype().unsigned())
}

fn in_either_part(x: &Array, test: fn(&Array) -> Array) -> Array {
    if x.dtype().is_complex() { test(&x.real()) | test(&x.imag()) } else { test(&to_inexact(x)) }
}

/// Rounds to `decimals` places after the point, or before it if that is negative. Ties go to even.
#[doc = example!(round_to(array![1.256, 0.125], 2) => "[1.26 0.12]")]
#[track_caller]
pub fn round_to(x: impl Operand, decimals: i32) -> Array {
    fused(decimals, [x.to_array()], |decimals, [x]| {
        if !x.dtype().is_inexact() {
            require!(decimals >= 0, "round_to: {decimals} decimals need a float, got {}", x.ty());
            return x;
        }
        let scale = 10f64.powf(f64::from(decimals).abs());
        let rounded = |x: &Array| {
            let scale = scale.min(finfo(x.dtype()).max);
            if decimals < 0 {
                return rint(x / scale) * scale;
            }
            // What overflows has no digits that far down.
            let scaled = x * scale;
            where_(scaled.is_finite(), rint(&scaled) / scale, x)
        };
        in_full_precision(&x, |x| on_each_part(&x, rounded))
    })
}

/// The fractional and the whole part, each with the sign of `x`.
#[doc = example!(modf(-2.25).0 => "-0.25")]
#[track_caller]
pub fn modf(x: impl Operand) -> (Array, Array) {
    fused_pair((), [x.to_array()], |(), [x]| {
        let x = real_float("modf", &x);
        let whole = x.trunc();
        (where_(isinf(&x), copysign(0, &x), &x - &whole), whole)
    })
}

/// A mantissa of magnitude in `[0.5, 1)` and an `int32` exponent, which [`ldexp`] puts together
/// again. Zero, an infinity or NaN is its own mantissa, with an exponent of 0.
#[doc = example!(frexp(12.0).1 => "4")]
#[track_caller]
pub fn frexp(x: impl Operand) -> (Array, Array) {
    fused_pair((), [x.to_array()], |(), [x]| {
        let x = real_float("frexp", &x);
        let size = to_full_precision(&x).abs();
        let info = finfo(size.dtype());
        let is_subnormal = size.lt(info.smallest_normal);
        let normal = where_(&is_subnormal, &size * info.eps.recip(), &size);
        let stored = (bits(&normal) >> info.nmant).astype(DType::I32);
        let exponent = stored + info.minexp - is_subnormal * info.nmant.cast_signed();
        let exponent = where_(size.is_finite() & size.ne(0), exponent, 0);
        (ldexp(x, -&exponent), exponent)
    })
}

/// `x` times 2 to the power `exponent`, an integer.
#[doc = example!(ldexp(0.75, 4) => "12.0")]
#[track_caller]
pub fn ldexp(x: impl Operand, exponent: impl Operand) -> Array {
    fused((), [x.to_array(), exponent.to_array()], |(), [x, exponent]| {
        require!(
            !exponent.dtype().is_inexact(),
            "ldexp: the exponent must be an integer, got {}",
            exponent.ty()
        );
        in_full_precision(&real_float("ldexp", &x), |x| {
            let info = finfo(x.dtype());
            // Depending on `x` keeps XLA from merging constant factors into one that overflows.
            let mut rest = where_(x.is_nan(), 0, exponent.astype(DType::F32));
            // Three normal factors span every exponent that matters. The largest goes last, so
            // that a subnormal result is rounded once.
            let factors = [(); 3].map(|()| {
                let part = rest.clip(info.minexp, info.maxexp - 1);
                rest -= &part;
                let stored = (part + (1 - info.minexp)).astype(x.dtype().unsigned());
                cast(&bitcast_convert_type(stored << info.nmant, x.dtype()), x.dtype(), true)
            });
            factors.iter().rev().fold(x, |product, factor| product * factor)
        })
    })
}

/// What [`nan_to_num_with`] puts in place of each special value.
#[derive(Clone, Copy, Debug, Default)]
pub struct Replacements {
    /// For NaN.
    pub nan: f64,
    /// For positive infinity. `None` is the largest finite number.
    pub posinf: Option<f64>,
    /// For negative infinity. `None` is the lowest finite number.
    pub neginf: Option<f64>,
}

/// `x` with zero for NaN, and the nearest finite number for each infinity.
#[doc = example!(nan_to_num(array![f32::NAN, 2.0]) => "[0. 2.]")]
#[track_caller]
pub fn nan_to_num(x: impl Operand) -> Array {
    nan_to_num_with(x, Replacements::default())
}

/// As [`nan_to_num`], with other replacements.
#[doc = example!(nan_to_num_with(f32::NAN, jnp::Replacements { nan: -1.0, ..Default::default() }) => "-1.0")]
#[track_caller]
pub fn nan_to_num_with(x: impl Operand, replacements: Replacements) -> Array {
    let (x, Replacements { nan, posinf, neginf }) = (x.to_array(), replacements);
    if !x.dtype().is_inexact() {
        return x;
    }
    let info = finfo(x.dtype());
    let [nan, high, low] = [nan, posinf.unwrap_or(info.max), neginf.unwrap_or(info.min)]
        .map(|value| cast(&Array::from(value), info.dtype, true));
    fused((), [x, nan, high, low], |(), [x, nan, high, low]| {
        on_each_part(&x, |x| {
            where_(x.is_finite(), x, where_(x.is_nan(), &nan, where_(x.gt(0), &high, &low)))
        })
    })
}

pub use {round_to as around, trunc as fix};

methods! {
    floor() => floor;
    ceil() => ceil;
    trunc() => trunc;
    is_nan() => isnan;
    is_finite() => isfinite;
    is_infinite() => isinf;
    copysign(sign: impl Operand) => copysign;
}

impl Array {
    /// Rounds to the nearest integer with ties away from zero, as `f32::round` does.
    /// [`jnp::round`](round) sends ties to even.
    ///
    /// ```
    /// assert_eq!(jax::array![1.5, 2.5].round().to_string(), "[2. 3.]");
    /// ```
    #[track_caller]
    pub fn round(&self) -> Self {
        if self.dtype().is_inexact() { lax::round(self) } else { self.clone() }
    }
}
