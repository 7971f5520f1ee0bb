//! Norms of vectors and matrices, and condition numbers.

use super::{inv, matrices, size, square, svdvals};
use crate::error::{OrRaise, require};
use crate::jit::fused;
use crate::jnp::{self, to_inexact};
use crate::shape::picked;
use crate::{Array, Axes, Operand};

/// A norm of a matrix. Each variant gives NumPy's `ord` for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MatrixNorm {
    /// `"fro"`: the Euclidean norm of all the elements.
    Frobenius,
    /// `"nuc"`: the sum of the singular values.
    Nuclear,
    /// `1`: the largest sum of a column's magnitudes.
    One,
    /// `-1`: the smallest such sum.
    MinusOne,
    /// `2`: the largest singular value.
    Two,
    /// `-2`: the smallest singular value.
    MinusTwo,
    /// `inf`: the largest sum of a row's magnitudes.
    Infinity,
    /// `-inf`: the smallest such sum.
    MinusInfinity,
}

/// The Euclidean norm over `axes`. Over a matrix's two that is the Frobenius norm.
///
/// ```
/// use jax::prelude::*;
///
/// assert_eq!(linalg::norm(array![3.0, 4.0], ..).to_string(), "5.0");
/// assert_eq!(linalg::norm(array![[3.0, 4.0], [0.0, 1.0]], Keep(1)).to_string(), "[[5.]\n [1.]]");
/// ```
#[track_caller]
pub fn norm(x: impl Operand, axes: impl Axes) -> Array {
    vector_norm(x, 2.0, axes)
}

/// The norm of any `order` over `axes`. An infinite order gives the largest or smallest magnitude,
/// and 0 counts the elements that are not zero.
///
/// ```
/// use jax::prelude::*;
///
/// assert_eq!(linalg::vector_norm(array![3.0, -4.0], 1.0, ..).to_string(), "7.0");
/// assert_eq!(linalg::vector_norm(array![3.0, -4.0], f64::INFINITY, ..).to_string(), "4.0");
/// ```
#[track_caller]
pub fn vector_norm(x: impl Operand, order: f64, axes: impl Axes) -> Array {
    fused((order.to_bits(), axes.selection()), [x.to_array()], |(order, selection), [x]| {
        let axes = selection.resolve(x.ty()).map_err(|error| error.context("norm")).or_raise();
        let (x, axes) = (to_inexact(&x), &axes[..]);
        let norm = match f64::from_bits(order) {
            0.0 => x.ne(0).astype(x.dtype().real()).sum(axes),
            1.0 => x.abs().sum(axes),
            2.0 => jnp::squared_size(x).sum(axes).sqrt(),
            f64::INFINITY => largest(&x.abs(), axes),
            f64::NEG_INFINITY => x.abs().min(axes),
            order => x.abs().pow(order).sum(axes).pow(order.recip()),
        };
        if selection.keep { norm.expand_dims(axes) } else { norm }
    })
}

/// The largest of some magnitudes, or zero if there are none.
fn largest(x: &Array, axes: &[usize]) -> Array {
    if picked(x.shape(), axes).contains(&0) { x.sum(axes) } else { x.max(axes) }
}

/// A norm of each matrix.
///
/// ```
/// use jax::linalg::{MatrixNorm, matrix_norm};
/// assert_eq!(matrix_norm(jax::array![[1.0, -2.0], [3.0, 4.0]], MatrixNorm::One).to_string(), "6.0");
/// ```
#[track_caller]
pub fn matrix_norm(a: impl Operand, kind: MatrixNorm) -> Array {
    fused(kind, [a.to_array()], |kind, [a]| {
        require!(
            a.ndim() >= 2,
            "matrix_norm: a matrix must have at least two axes, got {}",
            a.ty()
        );
        let (a, last) = (to_inexact(&a), [a.ndim() - 2]);
        match kind {
            MatrixNorm::Frobenius => norm(a, [-2, -1]),
            MatrixNorm::Nuclear => svdvals(a).sum(-1),
            MatrixNorm::One => largest(&a.abs().sum(-2), &last),
            MatrixNorm::MinusOne => a.abs().sum(-2).min(-1),
            MatrixNorm::Two => largest(&svdvals(a), &last),
            MatrixNorm::MinusTwo => svdvals(a).min(-1),
            MatrixNorm::Infinity => largest(&a.abs().sum(-1), &last),
            MatrixNorm::MinusInfinity => a.abs().sum(-1).min(-1),
        }
    })
}

/// The condition number: the largest singular value over the smallest.
///
/// ```
/// assert_eq!(format!("{:.1}", jax::linalg::cond(jax::array![[8.0, 0.0], [0.0, 2.0]])), "4.0");
/// ```
#[track_caller]
pub fn cond(a: impl Operand) -> Array {
    cond_with(a, MatrixNorm::Two)
}

/// The norm of a matrix times that of its inverse, which for a singular matrix is infinite.
///
/// ```
/// use jax::linalg::{MatrixNorm, cond_with};
/// assert_eq!(cond_with(jax::array![[2.0, 1.0], [1.0, 1.0]], MatrixNorm::One).to_string(), "9.0");
/// ```
#[track_caller]
pub fn cond_with(a: impl Operand, kind: MatrixNorm) -> Array {
    fused(kind, [a.to_array()], |kind, [a]| {
        let a = matrices("cond", &a);
        require!(!size(&a).contains(&0), "cond: the matrix must not be empty, got {}", a.ty());
        let value = |index: isize| svdvals(&a).get((jnp::Ellipsis, index));
        let ratio = match kind {
            MatrixNorm::Two => value(0) / value(-1),
            MatrixNorm::MinusTwo => value(-1) / value(0),
            _ => matrix_norm(inv(square("cond", &a)), kind) * matrix_norm(&a, kind),
        };
        jnp::where_(ratio.is_nan() & !a.is_nan().any([-2, -1]), f64::INFINITY, ratio)
    })
}
