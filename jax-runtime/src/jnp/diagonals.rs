//! Diagonals and triangles of matrices.
//!
//! An `offset` counts diagonals upwards from the main one, and downwards if it is negative.

use super::arguments::{index_dtype_for, require_axes};
use super::{
    CreationOptions, default_float, methods, nonzero, nonzero_with, ones, pad, resize, where_,
    zeros_like,
};
use crate::axes::resolve_axes;
use crate::error::{OrRaise, require};
use crate::ir::{Op, Span};
use crate::jit::{bind, fused, fused_many};
use crate::shape::{MAX_RANK, concatenated, other_axes, picked};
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
fn extent([rows, columns]: [usize; 2], offset: i128) -> (usize, usize, usize) {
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
fn height_above(shape: &[usize], offset: i128) -> Array {
    let (rows, columns) = (shape[shape.len() - 2] as i128, shape[shape.len() - 1] as i128);
    let dtype = DType::counting_to(usize::try_from(rows + columns).unwrap_or(usize::MAX));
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

/// The identity matrix.
///
/// ```
/// assert_eq!(jax::jnp::eye(2).to_string(), "[[1. 0.]\n [0. 1.]]");
/// ```
#[track_caller]
pub fn eye(size: usize) -> Array {
    eye_with([size, size], 0, None)
}

pub use eye as identity;

#[track_caller]
fn pattern(
    shape: [usize; 2],
    offset: i128,
    options: CreationOptions,
    test: fn(Array) -> Array,
) -> Array {
    options.create(|dtype| {
        fused((shape, offset, dtype, test), [], |(shape, offset, dtype, test), []| {
            test(height_above(&shape, offset)).astype(dtype.unwrap_or_else(default_float))
        })
    })
}

/// A matrix with ones on the diagonal at `offset`, and zeros elsewhere.
///
/// ```
/// assert_eq!(jax::jnp::eye_with([2, 3], 1, jax::DType::I32).to_string(), "[[0 1 0]\n [0 0 1]]");
/// ```
#[track_caller]
pub fn eye_with(
    shape: [usize; 2],
    offset: impl Integer,
    options: impl Into<CreationOptions>,
) -> Array {
    pattern(shape, offset.widened(), options.into(), |height| height.eq(0))
}

/// A square matrix with ones on and below the diagonal, and zeros above it.
///
/// ```
/// assert_eq!(jax::jnp::tri(2).to_string(), "[[1. 0.]\n [1. 1.]]");
/// ```
#[track_caller]
pub fn tri(size: usize) -> Array {
    tri_with([size, size], 0, None)
}

/// A matrix with ones on and below the diagonal at `offset`, and zeros above it.
///
/// ```
/// assert_eq!(jax::jnp::tri_with([2, 3], 1, jax::DType::I32).to_string(), "[[1 1 0]\n [1 1 1]]");
/// ```
#[track_caller]
pub fn tri_with(
    shape: [usize; 2],
    offset: impl Integer,
    options: impl Into<CreationOptions>,
) -> Array {
    pattern(shape, offset.widened(), options.into(), |height| height.le(0))
}

/// The diagonal at `offset` of a matrix, or the square matrix that has a vector there.
///
/// ```
/// use jax::prelude::*;
///
/// assert_eq!(jnp::diag(array![1, 2], 0).to_string(), "[[1 0]\n [0 2]]");
/// assert_eq!(jnp::diag(array![[1, 2], [3, 4]], -1).to_string(), "[3]");
/// ```
#[track_caller]
pub fn diag(x: impl Operand, offset: impl Integer) -> Array {
    let x = x.to_array();
    require!((1..=2).contains(&x.ndim()), "diag: needs a vector or a matrix, got {}", x.ty());
    if x.ndim() == 1 {
        return diagflat(x, offset);
    }
    fused(offset.widened(), [x], |offset, [x]| diagonal_between(&x, [0, 1], offset))
}

/// The square matrix that has the elements of `x` on its diagonal at `offset`.
///
/// ```
/// assert_eq!(jax::jnp::diagflat(jax::array![[7]], 1).to_string(), "[[0 7]\n [0 0]]");
/// ```
#[track_caller]
pub fn diagflat(x: impl Operand, offset: impl Integer) -> Array {
    fused(offset.widened(), [x.to_array()], |offset, [x]| {
        let widths = [offset, -offset].map(|width| width.max(0) as u64);
        let row = pad(x.flatten(), (widths[0], widths[1]));
        where_(height_above(&[row.size(); 2], offset).eq(0), &row, zeros_like(&row))
    })
}

/// `x` with `values`, repeated as needed, on its main diagonal. With more than two axes, they must
/// all have one length.
///
/// ```
/// let x = jax::jnp::fill_diagonal(jax::array![[1, 2], [3, 4]], 0);
/// assert_eq!(x.to_string(), "[[0 2]\n [3 0]]");
/// ```
#[must_use = "arrays are immutable: this returns the updated one"]
#[track_caller]
pub fn fill_diagonal(x: impl Operand, values: impl Operand) -> Array {
    fused((), [x.to_array(), values.unsettled()], |(), [x, values]| {
        require_axes("fill_diagonal", &x, 2);
        let length =
            if x.ndim() == 2 { x.shape()[0].min(x.shape()[1]) } else { side("fill_diagonal", &x) };
        if values.size() == 0 {
            return x;
        }
        let values = resize(lax::adopt(&values, x.dtype(), x.is_weak()), length);
        x.at(diag_indices(length, x.ndim())).unique_indices().set(values)
    })
}

/// The one length of all the axes of `x`.
#[track_caller]
fn side(name: &str, x: &Array) -> usize {
    require_axes(name, x, 2);
    let is_cube = x.shape().iter().all(|&length| length == x.shape()[0]);
    require!(is_cube, "{name}: all axes must have one length, got {}", x.ty());
    x.shape()[0]
}

/// The index of the main diagonal of an array with `rank` axes of this `length`.
///
/// ```
/// assert_eq!(jax::array![[1, 2], [3, 4]].get(jax::jnp::diag_indices(2, 2)).to_string(), "[1 4]");
/// ```
#[track_caller]
pub fn diag_indices(length: usize, rank: usize) -> Vec<Array> {
    require!(rank <= MAX_RANK, "diag_indices: an array has at most {MAX_RANK} axes, got {rank}");
    vec![lax::iota(index_dtype_for(length), length); rank]
}

/// [`diag_indices`] for the shape of `x`.
///
/// ```
/// assert_eq!(jax::jnp::diag_indices_from(jax::jnp::eye(3))[1].to_string(), "[0 1 2]");
/// ```
#[track_caller]
pub fn diag_indices_from(x: impl Operand) -> Vec<Array> {
    let x = x.to_array();
    diag_indices(side("diag_indices_from", &x), x.ndim())
}

/// How many elements lie on or below the diagonal at `offset`.
fn count_below(shape: [usize; 2], offset: i128) -> usize {
    let [rows, columns] = shape.map(|length| length as i128);
    // The rows before `first` have none of them, and those from `full` on have only them.
    let [first, full] = [-offset, columns - offset].map(|row| row.clamp(0, rows));
    ((full - first) * (first + full + 2 * offset + 1) / 2 + (rows - full) * columns) as usize
}

#[track_caller]
fn triangle_indices(shape: [usize; 2], offset: i128, is_lower: bool) -> Vec<Array> {
    let indices = fused_many((shape, offset, is_lower), &[], |(shape, offset, is_lower), _| {
        let height = height_above(&shape, offset);
        let (mask, size) = match is_lower {
            true => (height.le(0), count_below(shape, offset)),
            false => (height.ge(0), height.size() - count_below(shape, offset - 1)),
        };
        nonzero_with(mask, size).into()
    });
    indices.into_vec()
}

#[track_caller]
fn matrix_shape(name: &str, x: &Array) -> [usize; 2] {
    require!(x.ndim() == 2, "{name}: needs a matrix, got {}", x.ty());
    [x.shape()[0], x.shape()[1]]
}

/// The rows and the columns of the elements that [`tril`] keeps in a matrix of this shape.
///
/// ```
/// let lower = jax::jnp::tril_indices([2, 2], 0);
/// assert_eq!(jax::array![[1, 2], [3, 4]].get(lower).to_string(), "[1 3 4]");
/// ```
#[track_caller]
pub fn tril_indices(shape: [usize; 2], offset: impl Integer) -> Vec<Array> {
    triangle_indices(shape, offset.widened(), true)
}

/// The rows and the columns of the elements that [`triu`] keeps in a matrix of this shape.
///
/// ```
/// let upper = jax::jnp::triu_indices([2, 2], 0);
/// assert_eq!(jax::array![[1, 2], [3, 4]].get(upper).to_string(), "[1 2 4]");
/// ```
#[track_caller]
pub fn triu_indices(shape: [usize; 2], offset: impl Integer) -> Vec<Array> {
    triangle_indices(shape, offset.widened(), false)
}

/// [`tril_indices`] for the shape of `x`.
///
/// ```
/// let x = jax::array![[1, 2], [3, 4]];
/// assert_eq!(x.get(jax::jnp::tril_indices_from(&x, -1)).to_string(), "[3]");
/// ```
#[track_caller]
pub fn tril_indices_from(x: impl Operand, offset: impl Integer) -> Vec<Array> {
    tril_indices(matrix_shape("tril_indices_from", &x.to_array()), offset)
}

/// [`triu_indices`] for the shape of `x`.
///
/// ```
/// let x = jax::array![[1, 2], [3, 4]];
/// assert_eq!(x.get(jax::jnp::triu_indices_from(&x, 1)).to_string(), "[2]");
/// ```
#[track_caller]
pub fn triu_indices_from(x: impl Operand, offset: impl Integer) -> Vec<Array> {
    triu_indices(matrix_shape("triu_indices_from", &x.to_array()), offset)
}

/// The rows and the columns of the elements that `mask` leaves nonzero in a square matrix of ones.
/// During a trace, use [`nonzero_with`].
///
/// ```
/// use jax::jnp::{mask_indices, triu};
/// assert_eq!(mask_indices(3, |ones| triu(ones, 1))[1].to_string(), "[1 2 2]");
/// ```
#[track_caller]
pub fn mask_indices(size: usize, mask: impl FnOnce(Array) -> Array) -> Vec<Array> {
    nonzero(mask(ones([size, size])))
}

methods! {
    diagonal() => diagonal;
    trace() => trace;
}
