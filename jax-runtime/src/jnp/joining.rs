//! Joining arrays, and splitting them.

use super::arguments::{axis_of, listed, one_axis, part, require_axes, with_rank};
use super::{atleast_1d, atleast_2d, atleast_3d};
use crate::axes::resolve_axis;
use crate::error::{OrRaise, on_behalf_of_caller, require};
use crate::jit::{fused_list, fused_many};
use crate::lax::{self, cast};
use crate::shape::{Dims, inserted, without};
use crate::{Array, Axes, Integer, Operand, Shape, rules};

/// The most parts that an array can be split into, since each is a result of one program.
const MOST_PARTS: usize = 1 << 20;

/// Promotes only after the shapes are checked, so that a message has the types that the caller gave.
fn end_to_end(arrays: impl IntoIterator<Item = Array>, axis: i128) -> Array {
    let arrays = Vec::from_iter(arrays);
    let first = arrays[0].ty();
    let axis = resolve_axis(axis, first.ndim(), first).or_raise();
    for x in &arrays {
        require!(
            rules::apply(x.ndim(), |solver| solver.join(first.shape(), x.shape(), Some(axis)))
                .is_ok(),
            "concatenate: the shapes may differ only on axis {axis}, got {first} and {}",
            x.ty()
        );
    }
    let common = lax::promoted(&arrays);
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
    fused_list(axis.widened(), &listed("concatenate", arrays), |axis, arrays| {
        end_to_end(arrays.to_vec(), axis)
    })
}

pub use concatenate as concat;

/// Joins arrays of one shape along a new axis.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(jnp::stack([array![1, 2], array![3, 4]], 1).to_string(), "[[1 3]\n [2 4]]");
/// ```
#[track_caller]
pub fn stack(arrays: impl IntoIterator<Item: Operand>, axis: impl Integer) -> Array {
    fused_list(axis.widened(), &listed("stack", arrays), |axis, arrays| {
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
        end_to_end(lifted, axis as i128)
    })
}

macro_rules! stacks {
    ($($(#[$doc:meta])* $name:ident |$arrays:ident| $lift:expr, $axis:expr;)*) => {$(
        $(#[$doc])*
        #[track_caller]
        pub fn $name(arrays: impl IntoIterator<Item: Operand>) -> Array {
            fused_list((), &listed(stringify!($name), arrays), |(), $arrays| {
                end_to_end($arrays.iter().map($lift), $axis)
            })
        }
    )*};
}

stacks! {
    /// Joins arrays side by side: along their second axis, or the only one of vectors.
    ///
    /// ```
    /// use jax::prelude::*;
    /// assert_eq!(jnp::hstack([array![[1], [2]], array![[3], [4]]]).to_string(), "[[1 3]\n [2 4]]");
    /// ```
    hstack |arrays| atleast_1d, i128::from(arrays[0].ndim() > 1);
    /// Joins arrays along their first axis. A vector is a row.
    ///
    /// ```
    /// use jax::prelude::*;
    /// assert_eq!(jnp::vstack([array![1, 2], array![3, 4]]).to_string(), "[[1 2]\n [3 4]]");
    /// ```
    vstack |arrays| atleast_2d, 0;
    /// Joins arrays along their third axis, after [`atleast_3d`].
    ///
    /// ```
    /// use jax::prelude::*;
    /// assert_eq!(jnp::dstack([array![1], array![2]]).to_string(), "[[[1 2]]]");
    /// ```
    dstack |arrays| atleast_3d, 2;
    /// Joins arrays along their second axis. A vector is a column.
    ///
    /// ```
    /// use jax::prelude::*;
    /// assert_eq!(jnp::column_stack([array![1, 2], array![3, 4]]).to_string(), "[[1 3]\n [2 4]]");
    /// ```
    column_stack |arrays| |x| if x.ndim() < 2 { x.reshape((x.size(), 1)) } else { x.clone() }, 1;
}

/// Joins rows of blocks into one matrix, or into a batch of them.
///
/// ```
/// use jax::prelude::*;
///
/// let (one, two) = (array![[1]], array![[2]]);
/// assert_eq!(jnp::block([[&one, &two], [&two, &one]]).to_string(), "[[1 2]\n [2 1]]");
/// ```
#[track_caller]
pub fn block(rows: impl IntoIterator<Item: IntoIterator<Item: Operand>>) -> Array {
    let (mut blocks, mut counts) = (Vec::new(), Dims::new());
    for row in rows {
        let before = blocks.len();
        blocks.extend(row.into_iter().map(|x| x.unsettled()));
        require!(blocks.len() > before, "block: each row must have an array");
        counts.push(blocks.len() - before);
    }
    fused_list(counts, &listed("block", blocks), |counts, blocks| {
        let rank = blocks.iter().map(Array::ndim).fold(2, usize::max);
        let mut blocks = blocks.iter().map(|x| with_rank(x, rank));
        end_to_end(counts.iter().map(|&count| end_to_end(blocks.by_ref().take(count), -1)), -2)
    })
}

/// `x` and then `values` along `axis`, or with `..` both flattened.
///
/// ```
/// assert_eq!(jax::jnp::append(jax::array![1, 2], 3, ..).to_string(), "[1 2 3]");
/// ```
#[track_caller]
pub fn append(x: impl Operand, values: impl Operand, axis: impl Axes) -> Array {
    let operands = listed("append", [x.unsettled(), values.unsettled()]);
    fused_list(axis.selection(), &operands, |axes, operands| {
        let (x, axis) = one_axis("append", operands[0].clone(), &axes);
        let values = if axes.axes.is_none() { operands[1].flatten() } else { operands[1].clone() };
        concatenate([x, values], axis)
    })
}

/// The parts of `x` that end at `ends` along `axis`. Each starts where the one before ends.
#[track_caller]
fn cut(x: Array, axis: usize, ends: Dims) -> Vec<Array> {
    let parts = fused_many((axis, ends), &[x], |(axis, ends), operands| {
        let starts = std::iter::once(&0).chain(&ends);
        let piece = |(&start, &end): (_, &usize)| part(&operands[0], axis, start..end.max(start));
        starts.zip(&ends).map(piece).collect()
    });
    parts.into_vec()
}

/// Cuts `x` into `count` parts along `axis`. The first ones are one longer if need be.
///
/// ```
/// let parts = jax::jnp::array_split(jax::jnp::arange(5), 2, 0);
/// assert_eq!(format!("{} {}", parts[0], parts[1]), "[0 1 2] [3 4]");
/// ```
#[track_caller]
pub fn array_split(x: impl Operand, count: usize, axis: impl Integer) -> Vec<Array> {
    let x = x.to_array();
    let axis = axis_of("array_split", &x, axis);
    require!(
        (1..=MOST_PARTS).contains(&count),
        "array_split: needs from 1 to {MOST_PARTS} parts, got {count}"
    );
    let (length, longer) = (x.shape()[axis] / count, x.shape()[axis] % count);
    cut(x, axis, (1..=count).map(|parts| parts * length + parts.min(longer)).collect())
}

/// Cuts `x` before each of `positions` along `axis`, as NumPy's `split` does with a list.
///
/// ```
/// let parts = jax::jnp::split_at(jax::jnp::arange(5), [1, -1], 0);
/// assert_eq!(format!("{} {} {}", parts[0], parts[1], parts[2]), "[0] [1 2 3] [4]");
/// ```
#[track_caller]
pub fn split_at(x: impl Operand, positions: impl Shape, axis: impl Integer) -> Vec<Array> {
    let x = x.to_array();
    let axis = axis_of("split_at", &x, axis);
    let length = x.shape()[axis] as i128;
    let end = |at: i128| (if at < 0 { at + length } else { at }).clamp(0, length) as usize;
    cut(x, axis, positions.integers().into_iter().chain([length]).map(end).collect())
}

/// Cuts `x` into `N` equal parts along `axis`.
///
/// ```
/// let [low, high] = jax::jnp::split(jax::jnp::arange(4), 0);
/// assert_eq!(format!("{low} {high}"), "[0 1] [2 3]");
/// ```
#[track_caller]
pub fn split<const N: usize>(x: impl Operand, axis: impl Integer) -> [Array; N] {
    let x = x.to_array();
    let axis = axis_of("split", &x, axis);
    require!(
        N > 0 && x.shape()[axis].is_multiple_of(N),
        "split: {N} must divide axis {axis} of {}",
        x.ty()
    );
    array_split(x, N, axis).try_into().expect("there are N parts")
}

/// [`split`] along the second axis, or the only one of a vector.
///
/// ```
/// let [left, _] = jax::jnp::hsplit(jax::array![[1, 2], [3, 4]]);
/// assert_eq!(left.to_string(), "[[1]\n [3]]");
/// ```
#[track_caller]
pub fn hsplit<const N: usize>(x: impl Operand) -> [Array; N] {
    let x = x.to_array();
    split(&x, usize::from(x.ndim() > 1))
}

/// [`split`] along the first axis.
///
/// ```
/// let [top, _] = jax::jnp::vsplit(jax::array![[1, 2], [3, 4]]);
/// assert_eq!(top.to_string(), "[[1 2]]");
/// ```
#[track_caller]
pub fn vsplit<const N: usize>(x: impl Operand) -> [Array; N] {
    split(x, 0)
}

/// [`split`] along the third axis.
///
/// ```
/// let [front, _] = jax::jnp::dsplit(jax::array![[[1, 2]]]);
/// assert_eq!(front.to_string(), "[[[1]]]");
/// ```
#[track_caller]
pub fn dsplit<const N: usize>(x: impl Operand) -> [Array; N] {
    split(x, 2)
}

/// The arrays that [`stack`] joins into `x`.
///
/// ```
/// assert_eq!(jax::jnp::unstack(jax::array![[1, 2], [3, 4]], 1)[0].to_string(), "[1 3]");
/// ```
#[track_caller]
pub fn unstack(x: impl Operand, axis: impl Integer) -> Vec<Array> {
    let x = x.to_array();
    require_axes("unstack", &x, 1);
    let axis = axis_of("unstack", &x, axis);
    let (count, shape) = (x.shape()[axis], without(x.shape(), &[axis]));
    require!(count <= MOST_PARTS, "unstack: makes at most {MOST_PARTS} parts, got {}", x.ty());
    let parts = cut(x, axis, (1..=count).collect());
    on_behalf_of_caller(|| parts.into_iter().map(|part| lax::reshape(part, &shape)).collect())
}
