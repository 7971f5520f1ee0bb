//! The hyperbolic and inverse trigonometric functions, and `exp2`, as formulas in the primitives.
//!
//! Each is within 4 ULP in `float32`. A formula has branches for accuracy, so its derivative is
//! given beside it. The complex inverses follow W. Kahan, "Branch cuts for complex elementary
//! functions", on the first quadrant.

use std::f64::consts::{E, FRAC_PI_2, LN_2};

use super::formula::{Formula, with_slope};
use super::{cast, example};
use crate::error::require;
use crate::ir::Term;
use crate::jit::fused;
use crate::{Array, DType, Operand};

/// Beyond this, 1 vanishes beside the square even in `float64`.
const LARGE: f64 = 1e9;

macro_rules! functions {
    ($($(#[$doc:meta])* $name:ident $arguments:tt ~ $shown:literal,
        $real:expr, $complex:expr, $slope:expr;)*) => {$(
        $(#[$doc])*
        #[doc = example!($name $arguments ~ $shown)]
        #[track_caller]
        pub fn $name(x: impl Operand) -> Array {
            fused((), [x.to_array()], |(), [x]| evaluate(stringify!($name), x, [$real, $complex, $slope]))
        }
    )*};
}

functions! {
    /// 2 to the power `x`; exact for an integer.
    exp2(0.5) ~ "1.414", real_exp2, complex_exp2,
        |x| LN_2 * either(x, real_exp2, complex_exp2);
    /// The hyperbolic sine.
    sinh(1.0) ~ "1.175", real_sinh, complex_sinh, |x| either(x, real_cosh, complex_cosh);
    /// The hyperbolic cosine.
    cosh(1.0) ~ "1.543", real_cosh, complex_cosh, |x| either(x, real_sinh, complex_sinh);
    /// The inverse sine.
    asin(1.0) ~ "1.571", |x| x.atan2(cos_of_asin(x)), complex_asin,
        |x| 1.0 / cos_of_asin(x);
    /// The inverse cosine.
    acos(-1.0) ~ "3.142", |x| cos_of_asin(x).atan2(x), complex_acos,
        |x| -1.0 / cos_of_asin(x);
    /// The inverse tangent.
    atan(1.0) ~ "0.785", |x| x.atan2(1.0), |z| swapped(complex_atanh(swapped(z))),
        |x| 1.0 / (x * x + 1.0);
    /// The inverse hyperbolic sine.
    asinh(1.0) ~ "0.881", real_asinh, |z| swapped(complex_asin(swapped(z))),
        |x| 1.0 / cosh_of_asinh(x);
    /// The inverse hyperbolic cosine.
    acosh(2.0) ~ "1.317", real_acosh, complex_acosh,
        |x| 1.0 / ((x - 1.0).sqrt() * (x + 1.0).sqrt());
    /// The inverse hyperbolic tangent.
    atanh(0.5) ~ "0.549", real_atanh, complex_atanh, |x| 1.0 / one_minus_square(x);
}

fn evaluate(name: &str, x: Array, [real, complex, slope]: [Formula; 3]) -> Array {
    let (dtype, weak) = (x.dtype(), x.is_weak());
    require!(dtype.is_inexact(), "{name}: needs a floating-point or complex dtype, got {}", x.ty());
    let wide = cast(&x, dtype.promote(DType::F32), weak);
    cast(&with_slope([wide], |[x]| either(x, real, complex), slope), dtype, weak)
}

fn either(x: Term, real: Formula, complex: Formula) -> Term {
    if x.dtype().is_complex() { complex(x) } else { real(x) }
}

fn one_minus_square(x: Term) -> Term {
    (1.0 - x) * (1.0 + x)
}

/// `sqrt(1 - x^2)`, also where the square of a complex `x` overflows.
fn cos_of_asin(x: Term) -> Term {
    let root = one_minus_square(x).sqrt();
    if !x.dtype().is_complex() {
        return root;
    }
    // Of the roots of `-x^2`, the one that `sqrt` would choose.
    let (re, im) = (x.real(), x.imag());
    let (turned, is_principal) = (times_i(x), im.lt(0.0) | (im.eq(0.0) & re.gt(0.0)));
    root.unless(has_large_part(x), (-turned).unless(is_principal, turned))
}

/// `sqrt(1 + x^2)`, also where the square overflows.
fn cosh_of_asinh(x: Term) -> Term {
    if x.dtype().is_complex() {
        return cos_of_asin(times_i(x));
    }
    (x * x + 1.0).sqrt().unless(x.abs().gt(LARGE), x.abs())
}

fn has_large_part(z: Term) -> Term {
    z.real().abs().gt(LARGE) | z.imag().abs().gt(LARGE)
}

fn times_i(z: Term) -> Term {
    (-z.imag()).complex(z.real())
}

/// `x`, negated where `sign` is below zero. Unlike `copysign`, it has the right slope at zero.
fn odd<'a>(x: Term<'a>, sign: Term<'a>) -> Term<'a> {
    x.unless(sign.lt(0.0), -x)
}

fn real_exp2(x: Term) -> Term {
    let [first, second] = exp2_factors(x);
    first * second
}

/// Two factors of `2^x`, which stay in range twice as far as it does.
fn exp2_factors(x: Term) -> [Term; 2] {
    let (exponent_bits, mantissa_bits) = x.dtype().float_bits();
    let bias = 2f64.powi(exponent_bits as i32 - 1) - 1.0;
    let (lowest, highest) = (2.0 * (1.0 - bias), 2.0 * (1.0 + bias));
    let x = x.unless(x.lt(lowest), lowest).unless(x.gt(highest), highest);
    // Each half of the exponent is that of a normal number or of infinity.
    let (whole, half) = (x.round(), (x * 0.5).round());
    let [first, second] = [half, whole - half].map(|n| {
        ((n + bias).convert(x.dtype().unsigned()) << u64::from(mantissa_bits)).bitcast(x.dtype())
    });
    [((x - whole) * LN_2).exp() * first, second]
}

fn complex_exp2(z: Term) -> Term {
    let ([first, second], angle) = (exp2_factors(z.real()), z.imag() * LN_2);
    // A small cosine or sine may bring the product back into range.
    let [re, im] = [angle.cos(), angle.sin()].map(|part| part * first * second);
    re.complex(im.unless(angle.eq(0.0), angle))
}

/// `(exp(a) + sign * exp(-a)) / 2` for `a >= 0`, which is finite a little further than `exp(a)`.
fn half_sum(a: Term, sign: f64) -> Term {
    let is_large = a.gt(20.0);
    let growth = a.unless(is_large, a - 1.0).exp();
    (0.5 * growth + 0.5 * sign / growth).unless(is_large, growth * (0.5 * E))
}

fn real_cosh(x: Term) -> Term {
    half_sum(x.abs(), 1.0)
}

fn real_sinh(x: Term) -> Term {
    let is_small = x.abs().lt(1.0);
    let small = x.unless(!is_small, 0.0);
    let (square, terms) = (small * small, if x.dtype() == DType::F32 { 5 } else { 9 });
    let coefficient = |n: u32| 1.0 / (1..=2 * n + 1).map(f64::from).product::<f64>();
    let last = x.constant(coefficient(terms));
    let series = (1..terms).rev().fold(last, |rest, n| rest * square + coefficient(n));
    odd(half_sum(x.abs(), -1.0), x).unless(is_small, small + small * (square * series))
}

fn real_asinh(x: Term) -> Term {
    let (a, is_large) = (x.abs(), x.abs().gt(LARGE));
    let log = (a + a * a / (1.0 + (a * a + 1.0).sqrt())).unless(is_large, a).log1p();
    log.unless(is_large, log + LN_2).times_sign_of(x)
}

fn real_acosh(x: Term) -> Term {
    let (excess, is_large) = (x - 1.0, x.gt(LARGE));
    let log = (excess + (excess * (x + 1.0)).sqrt()).unless(is_large, x).log1p();
    log.unless(is_large, log + LN_2).unless(x.lt(1.0), f64::NAN)
}

fn real_atanh(x: Term) -> Term {
    let a = x.abs();
    (0.5 * (2.0 * a / (1.0 - a)).log1p()).times_sign_of(x)
}

/// Exchanges the parts, which turns an odd circular function into its hyperbolic one and back.
fn swapped(z: Term) -> Term {
    z.imag().complex(z.real())
}

fn complex_sinh(z: Term) -> Term {
    swapped(swapped(z).sin())
}

fn complex_cosh(z: Term) -> Term {
    times_i(z).cos()
}

/// A length such that the real part of `asin(z)` is `atan2(re z, length)`, and the size of the
/// imaginary part.
fn arcsine_parts(z: Term) -> (Term, Term) {
    let (x, y) = (z.real().abs(), z.imag().abs());
    let [below, above] = [1.0 - x, 1.0 + x].map(|re| re.complex(y).sqrt());
    let length = below.real() * above.real() + below.imag() * above.imag();
    let height = real_asinh(below.real() * above.imag() + below.imag() * above.real());
    let is_large = has_large_part(z);
    let far = (z.log().real() + LN_2).unless(x.infinite() | y.infinite(), f64::INFINITY);
    (length.unless(is_large, y), height.unless(is_large, far))
}

fn complex_asin(z: Term) -> Term {
    let (x, (length, height)) = (z.real(), arcsine_parts(z));
    x.atan2(length).complex(odd(height, z.imag()))
}

fn complex_acos(z: Term) -> Term {
    let (length, height) = arcsine_parts(z);
    length.atan2(z.real()).complex(-odd(height, z.imag()))
}

fn complex_acosh(z: Term) -> Term {
    let (length, height) = arcsine_parts(z);
    height.complex(odd(length.atan2(z.real()), z.imag()))
}

fn complex_atanh(z: Term) -> Term {
    let (x, y) = (z.real().abs(), z.imag());
    let distance = (1.0 - x).complex(y).abs();
    let is_near_pole = distance.lt(1.0 / LARGE);
    let re = (0.25 * (x / distance / distance * 4.0).log1p())
        .unless(is_near_pole, 0.5 * ((1.0 + x).log() - distance.log()))
        .unless(distance.infinite(), 0.0);
    let is_large = (x.gt(LARGE * LARGE) | y.abs().gt(LARGE * LARGE)) & !y.nan();
    let im = (0.5 * (2.0 * y).atan2(one_minus_square(x) - y * y))
        .unless(is_large, y.constant(FRAC_PI_2).times_sign_of(y));
    re.times_sign_of(z.real()).complex(im)
}
