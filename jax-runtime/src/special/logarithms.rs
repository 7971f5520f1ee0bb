//! Logarithms of probabilities, with the limits that statistics needs at zero.

use super::formula::{functions, with_slopes};
use super::gamma::log_quotient;
use crate::error::require;
use crate::jnp::{self, reduction, to_inexact, where_};
use crate::{Array, Axes, DType, Keep, Operand, lax};

functions! {
    /// `log(p / (1 - p))`, the inverse of [`expit`]. Within 4 ULP.
    logit(0.75) ~ "1.0986", |p| {
        let value = |[p]: [&Array; 1]| {
            where_(p.lt(0.3), (p / (1.0 - p)).ln(), ((p * 2 - 1) / (1.0 - p)).ln_1p())
        };
        with_slopes([p], value, [|[p]| (p * (1.0 - p)).recip()])
    };

    /// `1 / (1 + exp(-x))`. Within 4 ULP.
    expit(1.0) ~ "0.7311", |x| lax::logistic(x);

    /// `x log(y)`, or 0 where `x` is 0. Within 3 ULP.
    xlogy(0.0, 0.0) ~ "0.0000", |x, y| with_slopes(
        [x, y],
        |[x, y]| (x * y.ln()).unless(x.eq(0) & !y.is_nan(), 0),
        [|[_, y]| y.ln(), |[x, y]| quotient(x, y)],
    );

    /// `x log(1 + y)`, or 0 where `x` is 0. Within 4 ULP.
    xlog1py(2.0, 1.0) ~ "1.3863", |x, y| with_slopes(
        [x, y],
        |[x, y]| (x * y.ln_1p()).unless(x.eq(0) & !y.is_nan(), 0),
        [|[_, y]| y.ln_1p(), |[x, y]| quotient(x, &(y + 1))],
    );

    /// A term of an entropy: `-x log(x)`, 0 at zero and `-inf` below. Within 3 ULP.
    entr(0.5) ~ "0.3466", |x| (-xlogy(x, x)).unless(x.lt(0), f64::NEG_INFINITY);

    /// A term of a relative entropy: `x log(x / y)`, 0 where `x` is 0, and `inf` if either is
    /// negative. Within 4 ULP.
    rel_entr(0.5, 0.25) ~ "0.3466", |x, y| {
        let value = |[x, y]: [&Array; 2]| {
            let inside = (x * log_quotient(x, y)).unless(x.eq(0), 0);
            inside.unless(x.lt(0) | y.lt(0), f64::INFINITY).unless(x.is_nan() | y.is_nan(), f64::NAN)
        };
        let in_x = |[x, y]: [&Array; 2]| {
            let is_outside = &(x.le(0) | y.le(0));
            (x.unless(is_outside, 1).ln() - y.unless(is_outside, 1).ln() + 1).unless(is_outside, 0)
        };
        with_slopes([x, y], value, [in_x, |[x, y]| -quotient(x, y)])
    };
}

/// `x / y`, where `0 / 0` is 0.
fn quotient(x: &Array, y: &Array) -> Array {
    x / y.unless(x.eq(0) & y.eq(0), 1)
}

/// `log(sum(exp(x)))` over `axes`, without overflow. Its error is that of the sum.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(format!("{:.2}", special::logsumexp(array![1000.0, 1000.0], 0)), "1000.69");
/// ```
#[track_caller]
pub fn logsumexp(x: impl Operand, axes: impl Axes) -> Array {
    reduction("logsumexp", x.to_array(), axes.selection(), |x, axes| {
        let x = to_inexact(&x);
        if x.size() == 0 {
            return x.sum(axes).ln();
        }
        let real = if x.dtype().is_complex() { lax::real(&x) } else { x.clone() };
        let peak = lax::stop_gradient(&real.max(Keep(axes)));
        let peak = peak.unless(!peak.is_finite(), 0);
        (x - &peak).exp().sum(axes).ln() + jnp::squeeze(peak, axes)
    })
}

/// [`logsumexp`] of the elements where `mask` is true.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(special::logsumexp_with(array![3.0, 9.0], 0, array![true, false]).to_string(), "3.0");
/// ```
#[track_caller]
pub fn logsumexp_with(x: impl Operand, axes: impl Axes, mask: impl Operand) -> Array {
    let (x, mask) = (x.to_array(), mask.to_array());
    crate::jit::fused(axes.selection(), [x, mask], |axes, [x, mask]| {
        logsumexp(masked("logsumexp", &x, &mask), axes)
    })
}

/// Logarithms `x`, with that of zero where `mask` is false.
pub(crate) fn masked(name: &str, x: &Array, mask: &Array) -> Array {
    require!(mask.dtype() == DType::Bool, "{name}: the mask must be boolean, got {}", mask.ty());
    where_(mask, to_inexact(x), f64::NEG_INFINITY)
}
