//! The functions of neural networks.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

use crate::error::OrRaise;
use crate::jit::fused;
use crate::jnp::{self, default_float, to_inexact};
use crate::{Array, Axes, Keep, Operand, lax};

/// `max(x, 0)`. Its derivative at zero is zero.
///
/// ```
/// assert_eq!(jax::nn::relu(jax::array![-1.0, 2.0]).to_string(), "[0. 2.]");
/// ```
#[track_caller]
pub fn relu(x: impl Operand) -> Array {
    fused((), [x.to_array()], |(), [x]| jnp::where_(x.le(0), 0, x))
}

/// `1 / (1 + exp(-x))`.
///
/// ```
/// assert_eq!(jax::nn::sigmoid(jax::array![0.0]).to_string(), "[0.5]");
/// ```
#[track_caller]
pub fn sigmoid(x: impl Operand) -> Array {
    fused((), [x.to_array()], |(), [x]| lax::logistic(to_inexact(&x)))
}

/// `log(1 + exp(x))`, without overflow.
///
/// ```
/// assert_eq!(format!("{:.4}", jax::nn::softplus(jax::array![0.0, 100.0])), "[  0.6931 100.0000]");
/// ```
#[track_caller]
pub fn softplus(x: impl Operand) -> Array {
    fused((), [x.to_array()], |(), [x]| {
        let softplus = |x: &Array| x.maximum(0) + (-x.abs()).exp().ln_1p();
        crate::custom_jvp(softplus, |x, _, dx| dx * sigmoid(x))(&to_inexact(&x))
    })
}

/// The Gaussian error linear unit, in its tanh approximation, which is JAX's default.
///
/// ```
/// assert_eq!(format!("{:.4}", jax::nn::gelu(jax::array![1.0])), "[0.8412]");
/// ```
#[track_caller]
pub fn gelu(x: impl Operand) -> Array {
    fused((), [x.to_array()], |(), [x]| {
        // `(1 + tanh(u)) / 2` is `sigmoid(2u)`, which is cheaper and does not cancel for `x < 0`.
        let (x, scale) = (to_inexact(&x), 2.0 * FRAC_2_SQRT_PI * FRAC_1_SQRT_2);
        lax::logistic((x.square() * (scale * 0.044715) + scale) * &x) * x
    })
}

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

/// The logarithm of [`softmax`].
///
/// ```
/// assert_eq!(jax::nn::log_softmax(jax::array![0.0, -200.0], 0).to_string(), "[   0. -200.]");
/// ```
#[track_caller]
pub fn log_softmax(x: impl Operand, axes: impl Axes) -> Array {
    along(x.to_array(), axes, |x, axes| &x - x.exp().sum(Keep(axes)).ln())
}

/// Floats with a new last axis of `classes`: 1 at each label, and 0 elsewhere.
///
/// ```
/// assert_eq!(jax::nn::one_hot(jax::array![2], 3).to_string(), "[[0. 0. 1.]]");
/// ```
#[track_caller]
pub fn one_hot(labels: impl Operand, classes: usize) -> Array {
    fused(classes, [labels.to_array()], |classes, [labels]| {
        labels.expand_dims(-1).eq(jnp::arange(classes)).astype(default_float())
    })
}
