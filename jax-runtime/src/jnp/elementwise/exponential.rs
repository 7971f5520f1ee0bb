//! Roots, exponentials and logarithms. Each of one operand is within 4 ULP in `float32`.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E, LOG10_E};

use super::{binary, frexp, in_full_precision, require_real, to_inexact, unary, where_};
use crate::jnp::{example, methods};
use crate::{Array, Operand, custom_jvp, lax};

unary! {
    /// The square root.
    #[doc = example!(sqrt(array![4, 9]) => "[2. 3.]")]
    sqrt |x| lax::sqrt(to_inexact(&x));
    /// The cube root.
    #[doc = example!(cbrt(-27) ~ "-3.000")]
    cbrt |x| lax::cbrt(to_inexact(&x));
    /// `e` to the power `x`.
    #[doc = example!(exp(1) ~ "2.718")]
    exp |x| lax::exp(to_inexact(&x));
    /// 2 to the power `x`.
    #[doc = example!(exp2(array![3, 0]) => "[8. 1.]")]
    exp2 |x| lax::exp2(to_inexact(&x));
    /// `exp(x) - 1`, accurate near zero.
    #[doc = example!(expm1(1e-20) => "1e-20")]
    expm1 |x| lax::expm1(to_inexact(&x));
    /// The natural logarithm.
    #[doc = example!(log(2) ~ "0.693")]
    log |x| lax::log(to_inexact(&x));
    /// `log(1 + x)`, accurate near zero.
    #[doc = example!(log1p(1e-20) => "1e-20")]
    log1p |x| lax::log1p(to_inexact(&x));
    /// The logarithm to base 2, exact for a power of 2.
    #[doc = example!(log2(8192) => "13.0")]
    log2 |x| in_full_precision(&x, |x| {
        if x.dtype().is_complex() {
            return x.ln() * LOG2_E;
        }
        custom_jvp(binary_logarithm, |x, _, dx| dx / x * LOG2_E)(&x)
    });
    /// The logarithm to base 10.
    #[doc = example!(log10(1000) ~ "3.000")]
    log10 |x| in_full_precision(&x, |x| x.ln() * LOG10_E);
}

binary! {
    /// `sqrt(x * x + y * y)`, without overflow or underflow.
    #[doc = example!(hypot(3, 4) ~ "5.000")]
    hypot(inexact) |x, y| {
        require_real("hypot", &x);
        in_full_precision(&x, |x| lax::abs(lax::complex(&x, lax::cast(&y, x.dtype(), y.is_weak()))))
    };
    /// `log(exp(x) + exp(y))`, without overflow.
    #[doc = example!(logaddexp(1000, 1000) ~ "1000.693")]
    logaddexp(inexact) |x, y| add_logarithms("logaddexp", &x, &y, 1.0);
    /// `log2(exp2(x) + exp2(y))`, without overflow.
    #[doc = example!(logaddexp2(1000, 1000) ~ "1001.000")]
    logaddexp2(inexact) |x, y| add_logarithms("logaddexp2", &x, &y, LN_2);
}

fn binary_logarithm(x: &Array) -> Array {
    let (mantissa, exponent) = frexp(x);
    // Around 1, the mantissa's logarithm cannot cancel against the exponent.
    let is_low = mantissa.lt(FRAC_1_SQRT_2);
    where_(&is_low, &mantissa * 2, &mantissa).ln() * LOG2_E + (exponent - is_low)
}

fn add_logarithms(name: &str, x: &Array, y: &Array, log_of_base: f64) -> Array {
    require_real(name, x);
    // Equal infinities differ by zero.
    let gap = |(x, y): &(Array, Array)| where_(x.eq(y) & !x.is_finite(), 0, x - y) * log_of_base;
    let sum = custom_jvp(
        |pair: &(Array, Array)| {
            pair.0.maximum(&pair.1) + (-gap(pair).abs()).exp().ln_1p() * log_of_base.recip()
        },
        |pair, _, (dx, dy)| dx * lax::logistic(gap(pair)) + dy * lax::logistic(-gap(pair)),
    );
    sum(&(to_inexact(x), to_inexact(y)))
}

methods! {
    sqrt() => sqrt;
    cbrt() => cbrt;
    exp() => exp;
    exp2() => exp2;
    exp_m1() => expm1;
    ln() => log;
    log() => log;
    ln_1p() => log1p;
    log2() => log2;
    log10() => log10;
    hypot(other: impl Operand) => hypot;
}
