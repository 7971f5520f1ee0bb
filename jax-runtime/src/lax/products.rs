//! Sums of products.

use super::{cast, promoted};
use crate::error::require;
use crate::ir::{Dot, Op};
use crate::jit::{bind, fused};
use crate::shape::other_axes;
use crate::{Array, DType, Operand};

/// Multiplies, and sums over the `contracting` axes of `x` and of `y`, separately for each index
/// of their `batch` axes. The result has the batch axes, the other axes of `x`, then those of `y`.
///
/// ```
/// use jax::prelude::*;
///
/// let rows = array![[1, 2], [3, 4]];
/// assert_eq!(lax::dot_general(&rows, &rows, (&[1], &[1]), (&[0], &[0])).to_string(), "[ 5 25]");
/// ```
#[track_caller]
pub fn dot_general(
    x: impl Operand,
    y: impl Operand,
    contracting: (&[usize], &[usize]),
    batch: (&[usize], &[usize]),
) -> Array {
    let dot = Dot {
        contracting: [contracting.0.into(), contracting.1.into()],
        batch: [batch.0.into(), batch.1.into()],
    };
    bind(Op::Dot(Box::new(dot)), &[&x.to_array(), &y.to_array()])
}

/// As [`dot_general`], with a result of `dtype`: JAX's `preferred_element_type`. The sums are at
/// least that wide, and the operands may differ in dtype.
///
/// ```
/// use jax::prelude::*;
///
/// let x = array![100i8, 100];
/// assert_eq!(lax::dot_general_as(&x, &x, (&[0], &[0]), (&[], &[]), DType::I32).to_string(), "20000");
/// ```
#[track_caller]
pub fn dot_general_as(
    x: impl Operand,
    y: impl Operand,
    contracting: (&[usize], &[usize]),
    batch: (&[usize], &[usize]),
    dtype: DType,
) -> Array {
    let parameters = (contracting, batch, dtype.granted());
    fused(parameters, [x.to_array(), y.to_array()], |(contracting, batch, dtype), operands| {
        let wide = promoted(&operands).dtype.promote(dtype);
        let [x, y] = operands.map(|x| cast(&x, wide, false));
        cast(&dot_general(x, y, contracting, batch), dtype, false)
    })
}

/// The product of vectors or matrices.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(lax::dot(array![[1, 2], [3, 4]], array![1, 1]).to_string(), "[3 7]");
/// ```
#[track_caller]
pub fn dot(x: impl Operand, y: impl Operand) -> Array {
    let (x, y) = (x.to_array(), y.to_array());
    require!(
        matches!((x.ndim(), y.ndim()), (1 | 2, 1 | 2)),
        "lax::dot: needs vectors or matrices, got {} and {}",
        x.ty(),
        y.ty()
    );
    dot_general(&x, y, (&[x.ndim() - 1], &[0]), (&[], &[]))
}

/// The products of matrices in the last two axes. The other axes must be equal.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(lax::batch_matmul(jnp::ones([5, 2, 3]), jnp::ones([5, 3, 4])).shape(), [5, 2, 4]);
/// ```
#[track_caller]
pub fn batch_matmul(x: impl Operand, y: impl Operand) -> Array {
    let (x, y) = (x.to_array(), y.to_array());
    require!(
        x.ndim() >= 2 && x.ndim() == y.ndim(),
        "batch_matmul: the operands must have one rank, at least 2, got {} and {}",
        x.ty(),
        y.ty()
    );
    let batch = other_axes(x.ndim() - 2, &[]);
    dot_general(x, y, (&[batch.len() + 1], &[batch.len()]), (&batch, &batch))
}
