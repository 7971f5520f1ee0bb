//! Primitives that make arrays or move their elements.

use crate::array::Spec;
use crate::dtype::Scalar;
use crate::error::{OrRaise, error, raise, require};
use crate::ir::{Op, Padding, Span};
use crate::jit::bind;
use crate::shape::{Dims, concatenated, other_axes, without};
use crate::{Array, ArrayType, DType, Integer, Operand};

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

/// The length of `axis`, which `x` must have.
#[track_caller]
pub(super) fn check_axis(name: &str, x: &Array, axis: usize) -> usize {
    require!(axis < x.ndim(), "{name}: axis {axis} must be below the rank of {}", x.ty());
    x.shape()[axis]
}

#[track_caller]
pub(super) fn slice_axis(x: &Array, axis: usize, span: Span) -> Array {
    let mut spans: Box<[_]> = x.shape().iter().map(|&length| Span::contiguous(0, length)).collect();
    spans[axis] = span;
    bind(Op::Slice(spans), &[x])
}

/// A position on an axis of `length`, with a negative one counted from the end.
fn from_start(position: impl Integer, length: usize) -> Option<usize> {
    let position = position.widened();
    usize::try_from(if position < 0 { position + length as i128 } else { position }).ok()
}

/// `0, 1, .., length - 1`.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(lax::iota(DType::I32, 3).to_string(), "[0 1 2]");
/// ```
#[track_caller]
pub fn iota(dtype: DType, length: usize) -> Array {
    broadcasted_iota(dtype, &[length], 0)
}

/// Each element's index along `axis`.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(lax::broadcasted_iota(DType::I32, &[2, 2], 0).to_string(), "[[0 0]\n [1 1]]");
/// ```
#[track_caller]
pub fn broadcasted_iota(dtype: DType, shape: &[usize], axis: usize) -> Array {
    bind(Op::Iota { ty: ArrayType::new(dtype, shape), axis }, &[])
}

/// Makes axis `i` of `x` axis `axes[i]` of `shape`, and repeats `x` along the others.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(lax::broadcast_in_dim(array![1, 2], &[2, 2], &[0]).to_string(), "[[1 1]\n [2 2]]");
/// ```
#[track_caller]
pub fn broadcast_in_dim(x: impl Operand, shape: &[usize], axes: &[usize]) -> Array {
    let x = x.to_array();
    if x.shape() == shape && axes.iter().copied().eq(0..x.ndim()) {
        return x;
    }
    bind(Op::Broadcast { shape: shape.into(), axes: axes.into() }, &[&x])
}

/// The same elements, in row-major order, with another shape.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(lax::reshape(array![1, 2, 3, 4], &[2, 2]).to_string(), "[[1 2]\n [3 4]]");
/// ```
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
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(lax::transpose(array![[1, 2], [3, 4]], &[1, 0]).to_string(), "[[1 3]\n [2 4]]");
/// ```
#[track_caller]
pub fn transpose(x: impl Operand, permutation: &[usize]) -> Array {
    let x = x.to_array();
    if permutation.iter().copied().eq(0..x.ndim()) {
        return x;
    }
    bind(Op::Transpose(permutation.into()), &[&x])
}

/// The elements from `start` up to `limit` on each axis, `strides` apart.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(lax::slice(jnp::arange(9), &[1], &[6], &[2]).to_string(), "[1 3 5]");
/// ```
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
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(lax::pad(array![1, 2], 0, &[(2, 0, 1)]).to_string(), "[0 0 1 0 2]");
/// ```
#[track_caller]
pub fn pad(x: impl Operand, value: impl Operand, padding: &[(isize, isize, usize)]) -> Array {
    let (x, mut value) = (x.to_array(), value.unsettled());
    if value.adapts_to(x.dtype()) {
        value = super::adopt(&value, x.dtype(), true);
    }
    let padding = padding.iter().map(|&(low, high, interior)| Padding { low, high, interior });
    bind(Op::Pad(padding.collect()), &[&x, &value.settled()])
}

/// Reverses the order of the elements along `axes`.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(lax::rev(array![1, 2, 3], &[0]).to_string(), "[3 2 1]");
/// ```
#[track_caller]
pub fn rev(x: impl Operand, axes: &[usize]) -> Array {
    if axes.is_empty() { x.to_array() } else { bind(Op::Reverse(axes.into()), &[&x.to_array()]) }
}

/// Joins arrays along an existing axis.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(lax::concatenate(&[array![1], array![2, 3]], 0).to_string(), "[1 2 3]");
/// ```
#[track_caller]
pub fn concatenate(operands: &[Array], axis: usize) -> Array {
    bind(Op::Concatenate { axis }, &Vec::from_iter(operands))
}

/// Cuts `x` along `axis` into parts of the given lengths.
///
/// ```
/// use jax::prelude::*;
///
/// let parts = lax::split(jnp::arange(5), &[2, 3], 0);
/// assert_eq!(parts[1].to_string(), "[2 3 4]");
/// ```
#[track_caller]
pub fn split(x: impl Operand, sizes: &[usize], axis: usize) -> Vec<Array> {
    let x = x.to_array();
    let total = sizes.iter().try_fold(0usize, |total, &size| total.checked_add(size));
    let fits = total == Some(check_axis("split", &x, axis));
    require!(fits, "split: {sizes:?} must add up to the length of axis {axis} of {}", x.ty());
    let (mut parts, mut start) = (Vec::new(), 0);
    for &size in sizes {
        parts.push(slice_axis(&x, axis, Span::contiguous(start, size)));
        start += size;
    }
    parts
}

/// Repeats `x` along new leading axes of the given lengths.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(lax::broadcast(array![1, 2], &[2]).to_string(), "[[1 2]\n [1 2]]");
/// ```
#[track_caller]
pub fn broadcast(x: impl Operand, sizes: &[usize]) -> Array {
    let x = x.to_array();
    broadcast_trailing(&x, &concatenated(&[sizes, x.shape()]))
}

/// Removes `axes`, which have length 1.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(lax::squeeze(array![[1, 2]], &[0]).to_string(), "[1 2]");
/// ```
#[track_caller]
pub fn squeeze(x: impl Operand, axes: &[usize]) -> Array {
    let x = x.to_array();
    let shape = without(x.shape(), axes);
    let fits =
        shape.len() + axes.len() == x.ndim() && axes.iter().all(|&axis| x.shape()[axis] == 1);
    require!(fits, "squeeze: {axes:?} must be distinct axes of length 1, got {}", x.ty());
    reshape(x, &shape)
}

/// Inserts axes of length 1, which are `axes` of the result.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(lax::expand_dims(array![1, 2], &[0]).to_string(), "[[1 2]]");
/// ```
#[track_caller]
pub fn expand_dims(x: impl Operand, axes: &[usize]) -> Array {
    let x = x.to_array();
    let mut shape = Dims::from_elem(1, x.ndim() + axes.len());
    let own = other_axes(shape.len(), axes);
    require!(
        own.len() == x.ndim(),
        "expand_dims: {axes:?} must be distinct axes below {}",
        shape.len()
    );
    own.into_iter().zip(x.shape()).for_each(|(axis, &length)| shape[axis] = length);
    reshape(x, &shape)
}

/// [`slice()`] on one axis. A negative bound counts from the end.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(lax::slice_in_dim(jnp::arange(7), 1, -1, 2, 0).to_string(), "[1 3 5]");
/// ```
#[track_caller]
pub fn slice_in_dim(
    x: impl Operand,
    start: impl Integer,
    limit: impl Integer,
    stride: usize,
    axis: usize,
) -> Array {
    let x = x.to_array();
    let length = check_axis("slice_in_dim", &x, axis);
    match (from_start(start, length), from_start(limit, length)) {
        (Some(start), Some(limit)) if start <= limit && limit <= length && stride > 0 => {
            slice_axis(&x, axis, Span { start, length: (limit - start).div_ceil(stride), stride })
        }
        _ => raise(error!(
            Type,
            "slice_in_dim: {} to {} by {stride} must lie within axis {axis} of {}",
            start.widened(),
            limit.widened(),
            x.ty()
        )),
    }
}

/// The slice at `index` on `axis`, which stays if `keep_axis`. A negative index counts from the end.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(lax::index_in_dim(array![[1, 2], [3, 4]], -1, 1, false).to_string(), "[2 4]");
/// ```
#[track_caller]
pub fn index_in_dim(x: impl Operand, index: impl Integer, axis: usize, keep_axis: bool) -> Array {
    let x = x.to_array();
    let length = check_axis("index_in_dim", &x, axis);
    let Some(start) = from_start(index, length).filter(|&start| start < length) else {
        raise(error!(
            Type,
            "index_in_dim: {} must lie within axis {axis} of {}",
            index.widened(),
            x.ty()
        ));
    };
    let slice = slice_axis(&x, axis, Span::contiguous(start, 1));
    if keep_axis { slice } else { squeeze(slice, &[axis]) }
}
