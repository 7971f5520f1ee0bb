//! Primitives that make arrays or move their elements.

use crate::array::Spec;
use crate::dtype::Scalar;
use crate::error::{OrRaise, require};
use crate::ir::{Op, Padding, Span};
use crate::jit::bind;
use crate::shape::Dims;
use crate::{Array, ArrayType, DType, Operand};

/// Broadcasts as NumPy does, aligning the last axes.
#[track_caller]
pub(crate) fn broadcast_trailing(x: &Array, shape: &[usize]) -> Array {
    let fits = x.ndim() <= shape.len()
        && x.shape().iter().rev().zip(shape.iter().rev()).all(|(&own, &to)| own == 1 || own == to);
    require!(fits, "cannot broadcast {} to {}", x.ty(), x.ty().with_shape(shape));
    broadcast_in_dim(x, shape, &(shape.len() - x.ndim()..shape.len()).collect::<Dims>())
}

/// An array of the given type, filled with `value`.
#[track_caller]
pub(crate) fn splat(spec: &Spec, value: f64) -> Array {
    let scalar = Array::from_scalar(Scalar::from_f64(spec.ty.dtype, value), spec.is_weak());
    broadcast_trailing(&scalar, spec.ty.shape())
}

/// `0, 1, .., length - 1`.
#[track_caller]
pub fn iota(dtype: DType, length: usize) -> Array {
    broadcasted_iota(dtype, &[length], 0)
}

/// Each element's index along `axis`.
#[track_caller]
pub fn broadcasted_iota(dtype: DType, shape: &[usize], axis: usize) -> Array {
    bind(Op::Iota { ty: ArrayType::new(dtype, shape), axis }, &[])
}

/// Makes axis `i` of `x` axis `axes[i]` of `shape`, and repeats `x` along the others.
#[track_caller]
pub fn broadcast_in_dim(x: impl Operand, shape: &[usize], axes: &[usize]) -> Array {
    let x = x.to_array();
    if x.shape() == shape && axes.iter().copied().eq(0..x.ndim()) {
        return x;
    }
    bind(Op::Broadcast { shape: shape.into(), axes: axes.into() }, &[&x])
}

/// The same elements, in row-major order, with another shape.
#[track_caller]
pub fn reshape(x: impl Operand, shape: &[usize]) -> Array {
    let mut x = x.to_array();
    if x.shape() == shape {
        return x;
    }
    let op = Op::Reshape(shape.into());
    // Host data has no layout but row-major, so it needs only a new type.
    if x.is_in_host_buffer() && !crate::trace::is_active() {
        x.spec.ty = op.infer(&[x.ty()]).or_raise().remove(0);
        return x;
    }
    bind(op, &[&x])
}

/// Makes axis `permutation[i]` of `x` axis `i`.
#[track_caller]
pub fn transpose(x: impl Operand, permutation: &[usize]) -> Array {
    let x = x.to_array();
    if permutation.iter().copied().eq(0..x.ndim()) {
        return x;
    }
    bind(Op::Transpose(permutation.into()), &[&x])
}

/// The elements from `start` up to `limit` on each axis, `strides` apart.
#[track_caller]
pub fn slice(x: impl Operand, start: &[usize], limit: &[usize], strides: &[usize]) -> Array {
    let x = x.to_array();
    let ranks = [start.len(), limit.len(), strides.len()];
    require!(
        ranks == [x.ndim(); 3],
        "slice: needs a start, a limit and a stride for each axis of {}",
        x.ty()
    );
    let valid =
        (0..x.ndim()).all(|i| start[i] <= limit[i] && limit[i] <= x.shape()[i] && strides[i] > 0);
    require!(valid, "slice: {start:?} to {limit:?} by {strides:?} must lie within {}", x.ty());
    let span = |i: usize| Span {
        start: start[i],
        length: (limit[i] - start[i]).div_ceil(strides[i]),
        stride: strides[i],
    };
    bind(Op::Slice((0..x.ndim()).map(span).collect()), &[&x])
}

/// Pads each axis with `value`: `(before, after, between elements)`. A negative count removes.
#[track_caller]
pub fn pad(x: impl Operand, value: impl Operand, padding: &[(isize, isize, usize)]) -> Array {
    let (x, mut value) = (x.to_array(), value.unsettled());
    if value.is_weak() && value.dtype().kind() <= x.dtype().kind() {
        value = super::cast(&value, x.dtype(), true);
    }
    let padding = padding.iter().map(|&(low, high, interior)| Padding { low, high, interior });
    bind(Op::Pad(padding.collect()), &[&x, &value.settled()])
}

/// Reverses the order of the elements along `axes`.
#[track_caller]
pub fn rev(x: impl Operand, axes: &[usize]) -> Array {
    if axes.is_empty() { x.to_array() } else { bind(Op::Reverse(axes.into()), &[&x.to_array()]) }
}

/// Joins arrays along an existing axis.
#[track_caller]
pub fn concatenate(operands: &[Array], axis: usize) -> Array {
    bind(Op::Concatenate { axis }, &Vec::from_iter(operands))
}
