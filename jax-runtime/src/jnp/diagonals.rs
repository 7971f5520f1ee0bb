//! Diagonals and triangles of matrices.
//!
//! An `offset` counts diagonals upwards from the main one, and downwards if it is negative.

use super::shapes::require_axes;
use super::{methods, where_, zeros_like};
use crate::axes::resolve_axes;
use crate::error::OrRaise;
use crate::ir::{Op, Span};
use crate::jit::{bind, fused};
use crate::shape::{concatenated, other_axes, picked};
use crate::{Array, DType, Integer, Operand, lax};

/// Which diagonal [`diagonal_with`] and [`trace_with`] take.
#[derive(Clone, Copy, Debug, Hash)]
pub struct DiagonalOptions {
    /// How far above the main diagonal it is. The default is 0.
    pub offset: isize,
    /// The axes of the rows and of the columns. The default is the first two.
    pub axes: [isize; 2],
}

impl Default for DiagonalOptions {
    fn default() -> Self {
        Self { offset: 0, axes: [0, 1] }
    }
}

/// The row and the column at which a diagonal starts, and its length.
pub(super) fn extent([rows, columns]: [usize; 2], offset: i128) -> (usize, usize, usize) {
    let row = (-offset).clamp(0, rows as i128) as usize;
    let column = offset.clamp(0, columns as i128) as usize;
    (row, column, (rows - row).min(columns - column))
}

/// `x` without `axes`, and with their diagonal as its last axis.
pub(super) fn diagonal_between(x: &Array, axes: [usize; 2], offset: i128) -> Array {
    let others = other_axes(x.ndim(), &axes);
    let (batch, [rows, columns]) = (picked(x.shape(), &others), axes.map(|axis| x.shape()[axis]));
    let matrices = lax::transpose(x, &concatenated(&[&others, &axes]));
    let flat = lax::reshape(matrices, &concatenated(&[&batch, &[rows * columns]]));
    let diagonal = match extent([rows, columns], offset) {
        (.., 0) => Span::contiguous(0, 0),
        (row, column, length) => {
            Span { start: row * columns + column, length, stride: columns + 1 }
        }
    };
    let spans = batch.iter().map(|&length| Span::contiguous(0, length)).chain([diagonal]);
    bind(Op::Slice(spans.collect()), &[&flat])
}

fn chosen_diagonal(name: &str, x: &Array, options: DiagonalOptions) -> Array {
    require_axes(name, x, 2);
    let axes = resolve_axes(&options.axes.map(Integer::widened), x.ndim(), x.ty());
    let axes = axes.map_err(|error| error.context(name)).or_raise();
    diagonal_between(x, [axes[0], axes[1]], options.offset.widened())
}

/// The main diagonal of the first two axes, as the last axis of the result.
///
/// ```
/// assert_eq!(jax::jnp::diagonal(jax::array![[1, 2], [3, 4]]).to_string(), "[1 4]");
/// ```
#[track_caller]
pub fn diagonal(x: impl Operand) -> Array {
    diagonal_with(x, DiagonalOptions::default())
}

/// [`diagonal`] with an offset, or of other axes.
///
/// ```
/// use jax::jnp::{DiagonalOptions, diagonal_with};
///
/// let above = DiagonalOptions { offset: 1, ..Default::default() };
/// assert_eq!(diagonal_with(jax::array![[1, 2], [3, 4]], above).to_string(), "[2]");
/// ```
#[track_caller]
pub fn diagonal_with(x: impl Operand, options: DiagonalOptions) -> Array {
    fused(options, [x.to_array()], |options, [x]| chosen_diagonal("diagonal", &x, options))
}

/// The sum of the [`diagonal`].
///
/// ```
/// assert_eq!(jax::jnp::trace(jax::array![[1, 2], [3, 4]]).to_string(), "5");
/// ```
#[track_caller]
pub fn trace(x: impl Operand) -> Array {
    trace_with(x, DiagonalOptions::default())
}

/// [`trace`] with an offset, or of other axes.
///
/// ```
/// use jax::jnp::{DiagonalOptions, ones, trace_with};
///
/// let last = DiagonalOptions { axes: [-2, -1], ..Default::default() };
/// assert_eq!(trace_with(ones([2, 3, 3]), last).to_string(), "[3. 3.]");
/// ```
#[track_caller]
pub fn trace_with(x: impl Operand, options: DiagonalOptions) -> Array {
    fused(options, [x.to_array()], |options, [x]| chosen_diagonal("trace", &x, options).sum(-1))
}

/// How far each element of the last two axes of `shape` lies above the diagonal at `offset`.
pub(super) fn height_above(shape: &[usize], offset: i128) -> Array {
    let (rows, columns) = (shape[shape.len() - 2] as i128, shape[shape.len() - 1] as i128);
    let dtype = if i32::try_from(rows + columns).is_ok() { DType::I32 } else { DType::I64 };
    let [row, column] = [2, 1].map(|back| lax::broadcasted_iota(dtype, shape, shape.len() - back));
    column - row - offset.clamp(-rows, columns) as i64
}

/// `x` with zeros above the diagonal at `offset` of its last two axes.
///
/// ```
/// assert_eq!(jax::jnp::tril(jax::array![[1, 2], [3, 4]], 0).to_string(), "[[1 0]\n [3 4]]");
/// ```
#[track_caller]
pub fn tril(x: impl Operand, offset: impl Integer) -> Array {
    fused(offset.widened(), [x.to_array()], |offset, [x]| {
        require_axes("tril", &x, 2);
        where_(height_above(x.shape(), offset).le(0), &x, zeros_like(&x))
    })
}

/// `x` with zeros below the diagonal at `offset` of its last two axes.
///
/// ```
/// assert_eq!(jax::jnp::triu(jax::array![[1, 2], [3, 4]], 1).to_string(), "[[0 2]\n [0 0]]");
/// ```
#[track_caller]
pub fn triu(x: impl Operand, offset: impl Integer) -> Array {
    fused(offset.widened(), [x.to_array()], |offset, [x]| {
        require_axes("triu", &x, 2);
        where_(height_above(x.shape(), offset).ge(0), &x, zeros_like(&x))
    })
}

methods! {
    diagonal() => diagonal;
    trace() => trace;
}
