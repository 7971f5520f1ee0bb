//! Products of vectors and matrices.

use super::methods;
use crate::error::{error, raise, require};
use crate::jit::fused;
use crate::lax::{self, cast};
use crate::shape::{Dims, broadcast_shapes, concatenated};
use crate::{Array, Operand};

fn with_one_dtype(operands: [Array; 2]) -> [Array; 2] {
    let common = lax::promoted(&operands);
    operands.map(|x| cast(&x, common.dtype, common.is_weak()))
}

/// The last axis of `x` and the one of `y` that it is summed against.
fn inner_axes(name: &str, x: &Array, y: &Array) -> (usize, usize) {
    require!(
        x.ndim() > 0 && y.ndim() > 0,
        "{name}: the operands must have an axis, got {} and {}",
        x.ty(),
        y.ty()
    );
    let (left, right) = (x.ndim() - 1, y.ndim().saturating_sub(2));
    let (columns, rows) = (x.shape()[left], y.shape()[right]);
    require!(
        columns == rows,
        "{name}: the inner lengths must be equal, got {} and {}: {columns} != {rows}",
        x.ty(),
        y.ty()
    );
    (left, right)
}

/// The matrix product. A vector counts as a row on the left and a column on the right, and axes
/// before the last two broadcast.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(jnp::matmul(array![[1, 2], [3, 4]], array![1, 1]).to_string(), "[3 7]");
/// ```
#[track_caller]
pub fn matmul(x: impl Operand, y: impl Operand) -> Array {
    fused((), [x.to_array(), y.to_array()], |(), operands| {
        let (left, right) = inner_axes("matmul", &operands[0], &operands[1]);
        let [x, y] = with_one_dtype(operands);
        if x.ndim() == 1 || y.ndim() <= 2 {
            return lax::dot_general(x, y, (&[left], &[right]), (&[], &[]));
        }
        let Some(batch) = broadcast_shapes(&x.shape()[..left - 1], &y.shape()[..right]) else {
            raise(error!(
                Type,
                "matmul: the leading axes must broadcast together, got {} and {}",
                x.ty(),
                y.ty()
            ));
        };
        let [x, y] = [x, y].map(|m| {
            lax::broadcast_trailing(&m, &concatenated(&[&batch, &m.shape()[m.ndim() - 2..]]))
        });
        let axes: Dims = (0..batch.len()).collect();
        lax::dot_general(x, y, (&[batch.len() + 1], &[batch.len()]), (&axes, &axes))
    })
}

/// Sums over the last axis of `x` and the second to last, or only, axis of `y`. A scalar multiplies.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(jnp::dot(array![1, 2], array![3, 4]).to_string(), "11");
/// ```
#[track_caller]
pub fn dot(x: impl Operand, y: impl Operand) -> Array {
    fused((), [x.unsettled(), y.unsettled()], |(), [x, y]| {
        if x.ndim() == 0 || y.ndim() == 0 {
            return x * y;
        }
        let (left, right) = inner_axes("dot", &x, &y);
        let [x, y] = with_one_dtype([x, y]);
        lax::dot_general(x, y, (&[left], &[right]), (&[], &[]))
    })
}

/// The matrix of products of each element of `x` with each of `y`.
#[track_caller]
pub fn outer(x: impl Operand, y: impl Operand) -> Array {
    fused((), [x.to_array(), y.to_array()], |(), [x, y]| x.flatten().expand_dims(1) * y.flatten())
}

methods! {
    matmul(other: impl Operand) => matmul;
    dot(other: impl Operand) => dot;
}
