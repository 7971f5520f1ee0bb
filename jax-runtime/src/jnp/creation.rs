//! Functions that make arrays from numbers.

use super::{default_float, default_integer};
use crate::array::Spec;
use crate::axes::resolve_shape;
use crate::error::{OrRaise, require};
use crate::jit::fused;
use crate::lax::{self, broadcast_trailing, splat};
use crate::{Array, ArrayType, DType, Operand, Shape};

/// An array filled with `value`, which may itself be an array that broadcasts to `shape`.
///
/// ```
/// assert_eq!(jax::jnp::full([3], 0.5).to_string(), "[0.5 0.5 0.5]");
/// ```
#[track_caller]
pub fn full(shape: impl Shape, value: impl Operand) -> Array {
    broadcast_trailing(&value.to_array(), &resolve_shape(&shape.integers()).or_raise())
}

#[track_caller]
fn filled(shape: impl Shape, value: f64) -> Array {
    let shape = resolve_shape(&shape.integers()).or_raise();
    splat(&Spec::new(ArrayType::new(default_float(), &shape), false), value)
}

/// Floating-point zeros. Use `astype` for another dtype.
///
/// ```
/// assert_eq!(jax::jnp::zeros([2, 3]).ty().to_string(), "float32[2,3]");
/// ```
#[track_caller]
pub fn zeros(shape: impl Shape) -> Array {
    filled(shape, 0.0)
}

/// Floating-point ones. Use `astype` for another dtype.
///
/// ```
/// assert_eq!(jax::jnp::ones(2).to_string(), "[1. 1.]");
/// ```
#[track_caller]
pub fn ones(shape: impl Shape) -> Array {
    filled(shape, 1.0)
}

pub use crate::lax::full_like;

/// Zeros of the type of `x`.
///
/// ```
/// assert_eq!(jax::jnp::zeros_like(jax::array![4, 5]).to_string(), "[0 0]");
/// ```
#[track_caller]
pub fn zeros_like(x: impl Operand) -> Array {
    full_like(x, 0)
}

/// Ones of the type of `x`.
///
/// ```
/// assert_eq!(jax::jnp::ones_like(jax::array![4, 5]).to_string(), "[1 1]");
/// ```
#[track_caller]
pub fn ones_like(x: impl Operand) -> Array {
    full_like(x, 1)
}

/// `0, 1, ..` up to `stop`, a Rust number: integers for an integer, and otherwise floats.
///
/// ```
/// assert_eq!(jax::jnp::arange(3).to_string(), "[0 1 2]");
/// assert_eq!(jax::jnp::arange(2.5).to_string(), "[0. 1. 2.]");
/// ```
#[track_caller]
pub fn arange(stop: impl Operand) -> Array {
    let stop = stop.unsettled();
    require!(
        !stop.is_tracer(),
        "arange: the length must be known while tracing, got a traced {}",
        stop.ty()
    );
    require!(stop.ndim() == 0, "arange: the end must be a scalar, got {}", stop.ty());
    let end = crate::dtype::Scalar::from_bytes(stop.dtype(), stop.to_host().or_raise().bytes())
        .number()
        .parts()
        .re;
    require!(end.is_finite(), "arange: the end must be finite, got {end}");
    let length = end.ceil() as usize;
    let dtype = match stop.dtype() {
        dtype if !stop.is_weak() => dtype,
        dtype if dtype.is_inexact() => default_float(),
        _ if i32::try_from(length.saturating_sub(1)).is_err() => DType::I64,
        _ => default_integer(),
    };
    lax::iota(dtype, length)
}

/// `count` evenly spaced floats from `start` to `stop`, both included.
///
/// ```
/// assert_eq!(jax::jnp::linspace(0, 1, 3).to_string(), "[0.  0.5 1. ]");
/// ```
#[track_caller]
pub fn linspace(start: impl Operand, stop: impl Operand, count: usize) -> Array {
    fused(count, [start.unsettled(), stop.unsettled()], |count, ends| {
        let common = super::elementwise::inexact(lax::promoted(&ends));
        let [start, stop] = lax::align("linspace", ends, common);
        let steps = lax::broadcasted_iota(common.dtype.real(), &start.ty().stacked(count).shape, 0);
        let fraction = &steps / count.saturating_sub(1).max(1);
        // The ends are chosen, not computed, so that they are exact.
        let inner = &start * (1 - &fraction) + &stop * &fraction;
        super::where_(
            steps.eq(0),
            start,
            super::where_(steps.eq(count.saturating_sub(1)), stop, inner),
        )
    })
}

/// The identity matrix.
///
/// ```
/// assert_eq!(jax::jnp::eye(2).to_string(), "[[1. 0.]\n [0. 1.]]");
/// ```
#[track_caller]
pub fn eye(size: usize) -> Array {
    fused(size, [], |size, []| {
        let [rows, columns] =
            [0, 1].map(|axis| lax::broadcasted_iota(DType::I32, &[size, size], axis));
        rows.eq(columns).astype(default_float())
    })
}

/// `x` as an [`Array`].
///
/// ```
/// assert_eq!(jax::jnp::asarray(ndarray::array![1, 2]).to_string(), "[1 2]");
/// ```
#[track_caller]
pub fn asarray(x: impl Operand) -> Array {
    x.to_array()
}
