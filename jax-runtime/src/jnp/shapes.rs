//! Changing the shape of an array, and the order of its axes.

use super::arguments::{axis_of, require_axes, with_rank};
use super::methods;
use crate::axes::{resolve_axes, resolve_shape};
use crate::error::{OrRaise, error, on_behalf_of_caller, raise, require};
use crate::shape::{Dims, concatenated, inverse, other_axes, picked, without};
use crate::{Array, Axes, Integer, Operand, Shape, lax, rules};

/// The same elements, in row-major order, with another shape. One length may be `-1`.
///
/// ```
/// assert_eq!(jax::jnp::arange(6).reshape((2, -1)).shape(), [2, 3]);
/// ```
#[track_caller]
pub fn reshape(x: impl Operand, shape: impl Shape) -> Array {
    let (x, asked) = (x.to_array(), shape.integers());
    let Some(inferred) = asked.iter().position(|&length| length == -1) else {
        return lax::reshape(x, &resolve_shape(&asked).or_raise());
    };
    let mut lengths = asked.clone();
    lengths[inferred] = 1;
    let shape = resolve_shape(&lengths).ok().and_then(|lengths| {
        rules::apply(lengths.len(), |solver| solver.reshape(x.shape(), &lengths, Some(inferred)))
            .ok()
    });
    let misfit = || error!(Type, "reshape: no length for the one -1 in {asked:?} fits {}", x.ty());
    lax::reshape(&x, &shape.ok_or_else(misfit).or_raise())
}

/// The elements along one axis, in row-major order.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(jnp::ravel(array![[1, 2], [3, 4]]).to_string(), "[1 2 3 4]");
/// ```
#[track_caller]
pub fn ravel(x: impl Operand) -> Array {
    let x = x.to_array();
    lax::reshape(&x, &[x.size()])
}

/// `x` repeated to fill `shape`.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(jnp::broadcast_to(array![1, 2], [2, 2]).to_string(), "[[1 2]\n [1 2]]");
/// ```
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
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(jnp::permute_dims(jnp::zeros([2, 3, 4]), [1, 2, 0]).shape(), [3, 4, 2]);
/// ```
#[track_caller]
pub fn permute_dims(x: impl Operand, axes: impl Shape) -> Array {
    let x = x.to_array();
    lax::transpose(&x, &resolve_axes(&axes.integers(), x.ndim(), x.ty()).or_raise())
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
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(jnp::swapaxes(jnp::zeros([2, 3, 4]), 0, -1).shape(), [4, 3, 2]);
/// ```
#[track_caller]
pub fn swapaxes(x: impl Operand, first: impl Integer, second: impl Integer) -> Array {
    let x = x.to_array();
    let mut permutation: Dims = (0..x.ndim()).collect();
    permutation.swap(axis_of("swapaxes", &x, first), axis_of("swapaxes", &x, second));
    lax::transpose(x, &permutation)
}

/// Moves the axes `from` to the positions `to`, keeping the order of the others.
///
/// ```
/// use jax::jnp::{moveaxis, zeros};
///
/// assert_eq!(moveaxis(zeros([2, 3, 4]), 0, -1).shape(), [3, 4, 2]);
/// assert_eq!(moveaxis(zeros([2, 3, 4]), [0, 1], [-1, -2]).shape(), [4, 3, 2]);
/// ```
#[track_caller]
pub fn moveaxis(x: impl Operand, from: impl Shape, to: impl Shape) -> Array {
    let x = x.to_array();
    let from = resolve_axes(&from.integers(), x.ndim(), x.ty()).or_raise();
    let to = resolve_axes(&to.integers(), x.ndim(), x.ty()).or_raise();
    require!(
        from.len() == to.len(),
        "moveaxis: needs a position for each axis, got {to:?} for {from:?}"
    );
    let [from, to] = [from, to].map(|moved| concatenated(&[&moved, &other_axes(x.ndim(), &moved)]));
    lax::transpose(&x, &picked(&from, &inverse(&to)))
}

/// Moves `axis` to just before what is now axis `start`.
///
/// ```
/// assert_eq!(jax::jnp::rollaxis(jax::jnp::zeros([2, 3, 4]), 0, 2).shape(), [3, 2, 4]);
/// ```
#[track_caller]
pub fn rollaxis(x: impl Operand, axis: impl Integer, start: impl Integer) -> Array {
    let x = x.to_array();
    let start =
        if start.widened() == x.ndim() as i128 { x.ndim() } else { axis_of("rollaxis", &x, start) };
    let axis = axis_of("rollaxis", &x, axis);
    moveaxis(x, axis, start - usize::from(axis < start))
}

/// Adds axes of length 1, at these positions of the result.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(jnp::expand_dims(array![1, 2], [0, -1]).shape(), [1, 2, 1]);
/// ```
#[track_caller]
pub fn expand_dims(x: impl Operand, axes: impl Shape) -> Array {
    let (x, axes) = (x.to_array(), axes.integers());
    let rank = x.ndim() + axes.len();
    let axes = resolve_axes(&axes, rank, x.ty()).or_raise();
    lax::reshape(&x, &rules::shape(rank, |solver| solver.expand(x.shape(), &axes)))
}

/// Removes `axes`, which have length 1, or with `..` all that have.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(jnp::squeeze(array![[1, 2]], 0).to_string(), "[1 2]");
/// ```
#[track_caller]
pub fn squeeze(x: impl Operand, axes: impl Axes) -> Array {
    let x = x.to_array();
    let axes = match axes.selection().axes {
        Some(axes) => resolve_axes(&axes, x.ndim(), x.ty()).or_raise(),
        None => (0..x.ndim()).filter(|&axis| x.shape()[axis] == 1).collect(),
    };
    require!(
        picked(x.shape(), &axes).iter().all(|&length| length == 1),
        "squeeze: axes {axes:?} of {} must have length 1",
        x.ty()
    );
    lax::reshape(&x, &without(x.shape(), &axes))
}

/// The shape to which arrays of all these shapes broadcast.
///
/// ```
/// assert_eq!(jax::jnp::broadcast_shapes([[3, 1], [1, 2]]), [3, 2]);
/// ```
#[track_caller]
pub fn broadcast_shapes(shapes: impl IntoIterator<Item: Shape>) -> Vec<usize> {
    let mut common = Dims::new();
    for shape in shapes {
        let shape = resolve_shape(&shape.integers()).or_raise();
        let Some(wider) = crate::shape::broadcast_shapes(&common, &shape) else {
            raise(error!(
                Type,
                "broadcast_shapes: {common:?} and {shape:?} must broadcast together"
            ));
        };
        common = wider;
    }
    common.into_vec()
}

/// The arrays, each broadcast to their common shape.
///
/// ```
/// use jax::prelude::*;
///
/// let [x, _] = jnp::broadcast_arrays([array![7], array![1, 2]]);
/// assert_eq!(x.to_string(), "[7 7]");
/// ```
#[track_caller]
pub fn broadcast_arrays<const N: usize>(arrays: [impl Operand; N]) -> [Array; N] {
    on_behalf_of_caller(|| {
        let arrays = arrays.map(|x| x.to_array());
        let shape = lax::common_shape("broadcast_arrays", &arrays).or_raise();
        arrays.map(|x| lax::broadcast_trailing(&x, &shape))
    })
}

/// `x`, with a scalar made a vector.
///
/// ```
/// assert_eq!(jax::jnp::atleast_1d(7).to_string(), "[7]");
/// ```
#[track_caller]
pub fn atleast_1d(x: impl Operand) -> Array {
    with_rank(&x.to_array(), 1)
}

/// `x`, with a scalar or a vector made a row.
///
/// ```
/// assert_eq!(jax::jnp::atleast_2d(jax::array![1, 2]).to_string(), "[[1 2]]");
/// ```
#[track_caller]
pub fn atleast_2d(x: impl Operand) -> Array {
    with_rank(&x.to_array(), 2)
}

/// [`atleast_2d`], with a last axis added to a matrix.
///
/// ```
/// assert_eq!(jax::jnp::atleast_3d(jax::array![1, 2]).shape(), [1, 2, 1]);
/// ```
#[track_caller]
pub fn atleast_3d(x: impl Operand) -> Array {
    let x = atleast_2d(x);
    if x.ndim() == 2 { expand_dims(x, 2) } else { x }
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
    squeeze(axes: impl Axes) => squeeze;
}
