//! Changing shapes, and joining and splitting arrays.

use super::methods;
use crate::array::Arrays;
use crate::axes::{resolve_axes, resolve_axis, resolve_shape};
use crate::error::{OrRaise, require};
use crate::jit::fused_many;
use crate::lax::{self, cast};
use crate::shape::{Dims, inserted, moving_axis, other_axes, picked, replaced, without};
use crate::{Array, Axes, Integer, Operand, Shape};

/// The same elements, in row-major order, with another shape. One length may be `-1`.
///
/// ```
/// assert_eq!(jax::jnp::arange(6).reshape((2, -1)).shape(), [2, 3]);
/// ```
#[track_caller]
pub fn reshape(x: impl Operand, shape: impl Shape) -> Array {
    let (x, asked) = (x.to_array(), shape.integers());
    let mut lengths = asked.clone();
    if let Some(inferred) = lengths.iter().position(|&length| length == -1) {
        lengths[inferred] = 1;
        let known = lengths.iter().fold(1i128, |size, &length| size.saturating_mul(length));
        let divides = known > 0 && !lengths.contains(&-1) && x.size() as i128 % known == 0;
        require!(divides, "reshape: no length for the one -1 in {asked:?} fits {}", x.ty());
        lengths[inferred] = x.size() as i128 / known;
    }
    lax::reshape(x, &resolve_shape(&lengths).or_raise())
}

/// The elements along one axis, in row-major order.
#[track_caller]
pub fn ravel(x: impl Operand) -> Array {
    let x = x.to_array();
    lax::reshape(&x, &[x.size()])
}

/// `x` repeated to fill `shape`.
#[track_caller]
pub fn broadcast_to(x: impl Operand, shape: impl Shape) -> Array {
    super::full(shape, x)
}

/// `x` with its axes in reverse order.
///
/// ```
/// assert_eq!(jax::jnp::zeros([2, 3]).t().shape(), [3, 2]);
/// ```
#[track_caller]
pub fn transpose(x: impl Operand) -> Array {
    let x = x.to_array();
    lax::transpose(&x, &(0..x.ndim()).rev().collect::<Dims>())
}

/// Makes axis `axes[i]` of `x` axis `i`.
#[track_caller]
pub fn permute_dims(x: impl Operand, axes: impl Shape) -> Array {
    let x = x.to_array();
    lax::transpose(&x, &resolve_axes(&axes.integers(), x.ndim(), x.ty()).or_raise())
}

#[track_caller]
pub(crate) fn axis_of(x: &Array, axis: impl Integer) -> usize {
    resolve_axis(axis.widened(), x.ndim(), x.ty()).or_raise()
}

#[track_caller]
pub(super) fn require_axes(name: &str, x: &Array, least: usize) {
    require!(x.ndim() >= least, "{name}: needs an array of rank {least} or more, got {}", x.ty());
}

/// Exchanges the last two axes.
///
/// ```
/// assert_eq!(jax::jnp::matrix_transpose(jax::jnp::zeros([5, 2, 3])).shape(), [5, 3, 2]);
/// ```
#[track_caller]
pub fn matrix_transpose(x: impl Operand) -> Array {
    let x = x.to_array();
    require_axes("matrix_transpose", &x, 2);
    swapaxes(x, -2, -1)
}

/// Exchanges two axes.
#[track_caller]
pub fn swapaxes(x: impl Operand, first: impl Integer, second: impl Integer) -> Array {
    let x = x.to_array();
    let mut permutation: Dims = (0..x.ndim()).collect();
    permutation.swap(axis_of(&x, first), axis_of(&x, second));
    lax::transpose(x, &permutation)
}

/// Moves one axis, keeping the order of the others.
#[track_caller]
pub fn moveaxis(x: impl Operand, from: impl Integer, to: impl Integer) -> Array {
    let x = x.to_array();
    lax::transpose(&x, &moving_axis(x.ndim(), axis_of(&x, from), axis_of(&x, to)))
}

/// Adds axes of length 1, at these positions of the result.
#[track_caller]
pub fn expand_dims(x: impl Operand, axes: impl Shape) -> Array {
    let (x, axes) = (x.to_array(), axes.integers());
    let rank = x.ndim() + axes.len();
    let mut shape = Dims::from_elem(1, rank);
    let kept = other_axes(rank, &resolve_axes(&axes, rank, x.ty()).or_raise());
    kept.iter().zip(x.shape()).for_each(|(&axis, &length)| shape[axis] = length);
    lax::reshape(x, &shape)
}

/// Removes axes of length 1.
#[track_caller]
pub fn squeeze(x: impl Operand, axes: impl Shape) -> Array {
    let x = x.to_array();
    let axes = resolve_axes(&axes.integers(), x.ndim(), x.ty()).or_raise();
    require!(
        picked(x.shape(), &axes).iter().all(|&length| length == 1),
        "squeeze: axes {axes:?} of {} must have length 1",
        x.ty()
    );
    lax::reshape(&x, &without(x.shape(), &axes))
}

/// Reverses the order of the elements along `axes`.
#[track_caller]
pub fn flip(x: impl Operand, axes: impl Axes) -> Array {
    let x = x.to_array();
    lax::rev(&x, &axes.selection().resolve(x.ty()).or_raise())
}

/// Runs `join` on the operands, of which there must be one.
#[track_caller]
fn joining(
    name: &'static str,
    arrays: impl IntoIterator<Item: Operand>,
    axis: i128,
    join: fn(&[Array], i128) -> Array,
) -> Array {
    let mut arrays: Vec<_> = arrays.into_iter().map(|x| x.unsettled()).collect();
    require!(!arrays.is_empty(), "{name}: there must be an array to join");
    lax::adopt_numbers(&mut arrays).or_raise();
    let mut joined = fused_many((axis, join), &arrays, |(axis, join), arrays| {
        Arrays::from_iter([join(arrays, axis)])
    });
    joined.remove(0)
}

fn concatenate_promoted(arrays: &[Array], axis: usize) -> Array {
    let common = lax::promoted(arrays);
    let arrays: Vec<_> = arrays.iter().map(|x| cast(x, common.dtype, common.is_weak())).collect();
    lax::concatenate(&arrays, axis)
}

/// Joins arrays along an existing axis.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(jnp::concatenate([array![1], array![2, 3]], 0).to_string(), "[1 2 3]");
/// ```
#[track_caller]
pub fn concatenate(arrays: impl IntoIterator<Item: Operand>, axis: impl Integer) -> Array {
    joining("concatenate", arrays, axis.widened(), |arrays, axis| {
        let first = arrays[0].ty();
        let axis = resolve_axis(axis, first.ndim(), first).or_raise();
        // Checked before promotion, so that the message has the types that the caller gave.
        for x in arrays {
            require!(
                x.ndim() == first.ndim()
                    && without(x.shape(), &[axis]) == without(first.shape(), &[axis]),
                "concatenate: the shapes may differ only on axis {axis}, got {first} and {}",
                x.ty()
            );
        }
        concatenate_promoted(arrays, axis)
    })
}

/// Joins arrays of one shape along a new axis.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(jnp::stack([array![1, 2], array![3, 4]], 1).to_string(), "[[1 3]\n [2 4]]");
/// ```
#[track_caller]
pub fn stack(arrays: impl IntoIterator<Item: Operand>, axis: impl Integer) -> Array {
    joining("stack", arrays, axis.widened(), |arrays, axis| {
        let first = arrays[0].ty();
        let axis = resolve_axis(axis, first.ndim() + 1, first).or_raise();
        let lifted = arrays.iter().map(|x| {
            require!(
                x.shape() == first.shape(),
                "stack: the arrays must have one shape, got {first} and {}",
                x.ty()
            );
            lax::reshape(x, &inserted(first.shape(), axis, 1))
        });
        concatenate_promoted(&lifted.collect::<Vec<_>>(), axis)
    })
}

/// Cuts `x` into `N` equal parts along `axis`.
///
/// ```
/// let [low, high] = jax::jnp::split(jax::jnp::arange(4), 0);
/// assert_eq!((low.to_string(), high.to_string()), ("[0 1]".into(), "[2 3]".into()));
/// ```
#[track_caller]
pub fn split<const N: usize>(x: impl Operand, axis: impl Integer) -> [Array; N] {
    let x = x.to_array();
    let mut parts = fused_many((N, axis_of(&x, axis)), &[x], |(count, axis), operands| {
        let (x, rank) = (&operands[0], operands[0].ndim());
        let length = x.shape()[axis];
        require!(
            count > 0 && length % count == 0,
            "split: {count} must divide axis {axis} of {}",
            x.ty()
        );
        let part = |i: usize| {
            let start = replaced(&Dims::from_elem(0, rank), axis, i * length / count);
            lax::slice(
                x,
                &start,
                &replaced(x.shape(), axis, (i + 1) * length / count),
                &Dims::from_elem(1, rank),
            )
        };
        (0..count).map(part).collect()
    })
    .into_iter();
    std::array::from_fn(|_| parts.next().expect("there are N parts"))
}

methods! {
    reshape(shape: impl Shape) => reshape;
    flatten() => ravel;
    broadcast_to(shape: impl Shape) => broadcast_to;
    t() => transpose;
    mt() => matrix_transpose;
    transpose(axes: impl Shape) => permute_dims;
    swapaxes(first: impl Integer, second: impl Integer) => swapaxes;
    expand_dims(axes: impl Shape) => expand_dims;
    squeeze(axes: impl Shape) => squeeze;
}
