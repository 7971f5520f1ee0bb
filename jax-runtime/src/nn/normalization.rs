//! Functions over an axis of classes or features.

use crate::error::{OrRaise, require};
use crate::jit::fused;
use crate::jnp::{self, default_float, reduction, to_full_precision, to_inexact};
use crate::shape::picked;
use crate::special::{logsumexp, masked};
use crate::{Array, Axes, Keep, Operand, lax};

/// `x` less its maximum, which changes no softmax and keeps `exp` from overflowing.
fn shifted(x: &Array, axes: &[usize]) -> Array {
    let x = to_inexact(x);
    if x.size() == 0 { x } else { &x - lax::stop_gradient(&x.max(Keep(axes))) }
}

#[track_caller]
fn along(x: Array, axes: impl Axes, body: fn(Array, &[usize]) -> Array) -> Array {
    fused((axes.selection().resolve(x.ty()).or_raise(), body), [x], |(axes, body), [x]| {
        body(shifted(&x, &axes), &axes)
    })
}

/// `exp(x)`, scaled to sum to 1 over `axes`.
///
/// ```
/// assert_eq!(jax::nn::softmax(jax::array![[5.0, 5.0]], -1).to_string(), "[[0.5 0.5]]");
/// ```
#[track_caller]
pub fn softmax(x: impl Operand, axes: impl Axes) -> Array {
    along(x.to_array(), axes, |x, axes| {
        let weights = x.exp();
        &weights / weights.sum(Keep(axes))
    })
}

/// The [`softmax`] of the elements where `mask` is true, and 0 elsewhere.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(nn::softmax_with(array![1.0, 9.0, 1.0], 0, array![true, false, true]).to_string(), "[0.5 0.  0.5]");
/// ```
#[track_caller]
pub fn softmax_with(x: impl Operand, axes: impl Axes, mask: impl Operand) -> Array {
    fused(axes.selection(), [x.to_array(), mask.to_array()], |axes, [x, mask]| {
        softmax(masked("softmax", &x, &mask), axes).unless(!mask, 0)
    })
}

/// The logarithm of [`softmax`].
///
/// ```
/// assert_eq!(jax::nn::log_softmax(jax::array![0.0, -200.0], 0).to_string(), "[   0. -200.]");
/// ```
#[track_caller]
pub fn log_softmax(x: impl Operand, axes: impl Axes) -> Array {
    along(x.to_array(), axes, |x, axes| &x - x.exp().sum(Keep(axes)).ln())
}

/// The logarithm of [`softmax_with`].
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(nn::log_softmax_with(array![1.0, 9.0], 0, array![true, false]).to_string(), "[  0. -inf]");
/// ```
#[track_caller]
pub fn log_softmax_with(x: impl Operand, axes: impl Axes, mask: impl Operand) -> Array {
    fused(axes.selection(), [x.to_array(), mask.to_array()], |axes, [x, mask]| {
        log_softmax(masked("log_softmax", &x, &mask), axes).unless(!mask, f64::NEG_INFINITY)
    })
}

/// `log(mean(exp(x)))` over `axes`, without overflow.
///
/// ```
/// assert_eq!(format!("{:.2}", jax::nn::logmeanexp(jax::array![500.0, 500.0], 0)), "500.00");
/// ```
#[track_caller]
pub fn logmeanexp(x: impl Operand, axes: impl Axes) -> Array {
    reduction("logmeanexp", x.to_array(), axes.selection(), |x, axes| {
        logsumexp(&x, axes) - (picked(x.shape(), axes).iter().product::<usize>() as f64).ln()
    })
}

/// [`standardize_with`] an `epsilon` of 1e-5.
///
/// ```
/// assert_eq!(format!("{:.3}", jax::nn::standardize(jax::array![2.0, 6.0], -1)), "[-1.000  1.000]");
/// ```
#[track_caller]
pub fn standardize(x: impl Operand, axes: impl Axes) -> Array {
    standardize_with(x, axes, 1e-5)
}

/// `(x - mean) / sqrt(variance + epsilon)`, with the mean and variance over `axes`.
///
/// ```
/// assert_eq!(format!("{:.1}", jax::nn::standardize_with(jax::array![2.0, 4.0], -1, 3.0)), "[-0.5  0.5]");
/// ```
#[track_caller]
pub fn standardize_with(x: impl Operand, axes: impl Axes, epsilon: impl Operand) -> Array {
    fused(axes.selection(), [x.to_array(), epsilon.unsettled()], |axes, [x, epsilon]| {
        // The squares of 16-bit floats overflow early.
        let (x, wide) = (to_inexact(&x), to_full_precision(&x));
        let centred = &wide - wide.mean(Keep(axes.clone()));
        let scale = lax::rsqrt(centred.square().mean(Keep(axes)) + epsilon);
        lax::cast(&(centred * scale), x.dtype(), x.is_weak())
    })
}

/// Floats with a new last axis of `classes`: 1 at each label, and 0 elsewhere.
///
/// ```
/// assert_eq!(jax::nn::one_hot(jax::array![2], 3).to_string(), "[[0. 0. 1.]]");
/// ```
#[track_caller]
pub fn one_hot(labels: impl Operand, classes: usize) -> Array {
    fused(classes, [labels.to_array()], |classes, [labels]| {
        let is_whole = !labels.dtype().is_inexact();
        require!(is_whole, "one_hot: the labels must be integers, got {}", labels.ty());
        let positions = jnp::arange(classes).with_weakness(false);
        labels.expand_dims(-1).eq(positions).astype(default_float())
    })
}
