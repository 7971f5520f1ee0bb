//! Products of vectors and matrices.

use super::arguments::{axis_of, lengthened, require_axes};
use super::{conj, methods, moveaxis, stack, to_common};
use crate::axes::resolve_axes;
use crate::error::{OrRaise, ensure, error, raise, require};
use crate::jit::fused;
use crate::rules::{Conflict, Solver};
use crate::shape::{Dims, broadcast_shapes, concatenated, picked};
use crate::{Array, ArrayType, Integer, Operand, Shape, lax};

/// The last axis of `x` and the one of `y` that it is summed against.
fn inner_axes(name: &str, x: &Array, y: &Array) -> (usize, usize) {
    let mut solver = Solver::new(&mut [], &mut []);
    let (left, right) = solver.inner_axes(x.shape(), y.shape());
    if let Some(Conflict::Other(requirement)) = solver.conflict {
        raise(error!(Type, "{name}: {requirement}, got {} and {}", x.ty(), y.ty()));
    }
    require_inner_lengths(name, [x, y], [x.shape()[left], y.shape()[right]]);
    (left, right)
}

fn require_inner_lengths(name: &str, [x, y]: [&Array; 2], [columns, rows]: [usize; 2]) {
    require!(
        columns == rows,
        "{name}: the inner lengths must be equal, got {} and {}: {columns} != {rows}",
        x.ty(),
        y.ty()
    );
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
        let [x, y] = to_common(operands);
        if x.ndim() == 1 || y.ndim() <= 2 {
            return lax::dot_general(x, y, (&[left], &[right]), (&[], &[]));
        }
        batched("matmul", [x, y], [2, 2], [1, 0])
    })
}

/// Sums over one of the last `ranks` axes of each operand. The axes before those broadcast.
fn batched(name: &str, operands: [Array; 2], ranks: [usize; 2], summed: [usize; 2]) -> Array {
    let [x, y] = to_common(operands);
    require_axes(name, &x, ranks[0]);
    require_axes(name, &y, ranks[1]);
    let (x_batch, x_core) = x.shape().split_at(x.ndim() - ranks[0]);
    let (y_batch, y_core) = y.shape().split_at(y.ndim() - ranks[1]);
    require_inner_lengths(name, [&x, &y], [x_core[summed[0]], y_core[summed[1]]]);
    let Some(batch) = broadcast_shapes(x_batch, y_batch) else {
        raise(error!(
            Type,
            "{name}: the leading axes must broadcast together, got {} and {}",
            x.ty(),
            y.ty()
        ));
    };
    let [x, y] = [(&x, x_core), (&y, y_core)]
        .map(|(operand, core)| lax::broadcast_trailing(operand, &concatenated(&[&batch, core])));
    let (axes, [left, right]) = (Dims::from_iter(0..batch.len()), summed.map(|i| batch.len() + i));
    lax::dot_general(x, y, (&[left], &[right]), (&axes, &axes))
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
        let [x, y] = to_common([x, y]);
        lax::dot_general(x, y, (&[left], &[right]), (&[], &[]))
    })
}

/// The matrix of products of each element of `x` with each of `y`.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(jnp::outer(array![1, 2], array![3, 4]).to_string(), "[[3 4]\n [6 8]]");
/// ```
#[track_caller]
pub fn outer(x: impl Operand, y: impl Operand) -> Array {
    fused((), [x.to_array(), y.to_array()], |(), [x, y]| x.flatten().expand_dims(1) * y.flatten())
}

/// Sums over the last axis of each operand. A scalar multiplies.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(jnp::inner(array![1, 2], array![[1, 0], [1, 1]]).to_string(), "[1 3]");
/// ```
#[track_caller]
pub fn inner(x: impl Operand, y: impl Operand) -> Array {
    fused((), [x.unsettled(), y.unsettled()], |(), [x, y]| {
        if x.ndim() == 0 || y.ndim() == 0 {
            return x * y;
        }
        let (left, right) = (x.ndim() - 1, y.ndim() - 1);
        require_inner_lengths("inner", [&x, &y], [x.shape()[left], y.shape()[right]]);
        tensordot(x, y, (left, right))
    })
}

/// The dot product of the conjugate of `x` with `y`, both flattened.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(jnp::vdot(array![[1, 2], [3, 4]], array![1, 0, 0, 1]).to_string(), "5");
/// ```
#[track_caller]
pub fn vdot(x: impl Operand, y: impl Operand) -> Array {
    fused((), [x.to_array(), y.to_array()], |(), [x, y]| {
        batched("vdot", [conj(x.flatten()), y.flatten()], [1, 1], [0, 0])
    })
}

/// The dot products of the conjugate of `x` with `y` along `axis` of each. Other axes broadcast.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(jnp::vecdot(array![[1, 2], [3, 4]], array![1, 1], -1).to_string(), "[3 7]");
/// ```
#[track_caller]
pub fn vecdot(x: impl Operand, y: impl Operand, axis: impl Integer) -> Array {
    let (x, y) = (x.to_array(), y.to_array());
    fused(
        [axis_of("vecdot", &x, axis), axis_of("vecdot", &y, axis)],
        [x, y],
        |[left, right], [x, y]| {
            batched("vecdot", [conj(moveaxis(x, left, -1)), moveaxis(y, right, -1)], [1, 1], [0, 0])
        },
    )
}

/// Matrices times vectors. The axes before theirs broadcast.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(jnp::matvec(array![[1, 2], [3, 4]], array![[1, 0]]).to_string(), "[[1 3]]");
/// ```
#[track_caller]
pub fn matvec(matrices: impl Operand, vectors: impl Operand) -> Array {
    fused((), [matrices.to_array(), vectors.to_array()], |(), [x, y]| match x.ndim() {
        // One matrix for all vectors is one matrix product.
        2 if y.ndim() > 0 && y.shape().last() == x.shape().last() => inner(y, x),
        _ => batched("matvec", [x, y], [2, 1], [1, 0]),
    })
}

/// Conjugated vectors times matrices. The axes before theirs broadcast.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(jnp::vecmat(array![[1, 0]], array![[1, 2], [3, 4]]).to_string(), "[[1 2]]");
/// ```
#[track_caller]
pub fn vecmat(vectors: impl Operand, matrices: impl Operand) -> Array {
    fused((), [vectors.to_array(), matrices.to_array()], |(), [x, y]| match y.ndim() {
        2 if x.shape().last() == y.shape().first() => matmul(conj(x), y),
        _ => batched("vecmat", [conj(x), y], [1, 2], [0, 0]),
    })
}

/// The axes that [`tensordot`] sums over: a number `n` for the last `n` of one operand and the
/// first `n` of the other, or a pair that has an axis or a list of axes for each operand.
pub trait SummedAxes {
    #[doc(hidden)]
    fn of(&self, x: &ArrayType, y: &ArrayType) -> crate::Result<[Dims; 2]>;
}

impl<I: Integer> SummedAxes for I {
    fn of(&self, x: &ArrayType, y: &ArrayType) -> crate::Result<[Dims; 2]> {
        let count = self.widened();
        let fits = (0..=x.ndim().min(y.ndim()) as i128).contains(&count);
        ensure!(fits, "cannot sum over {count} axes of {x} and {y}");
        Ok([(x.ndim() - count as usize..x.ndim()).collect(), (0..count as usize).collect()])
    }
}

impl<A: Shape, B: Shape> SummedAxes for (A, B) {
    fn of(&self, x: &ArrayType, y: &ArrayType) -> crate::Result<[Dims; 2]> {
        let left = resolve_axes(&self.0.integers(), x.ndim(), x)?;
        Ok([left, resolve_axes(&self.1.integers(), y.ndim(), y)?])
    }
}

/// Multiplies, and sums over pairs of axes. The result has the other axes of `x`, then those of `y`.
///
/// ```
/// use jax::prelude::*;
///
/// let m = array![[1, 2], [3, 4]];
/// assert_eq!(jnp::tensordot(&m, &m, 2).to_string(), "30");
/// assert_eq!(jnp::tensordot(&m, &m, ([0, 1], [1, 0])).to_string(), "29");
/// ```
#[track_caller]
pub fn tensordot(x: impl Operand, y: impl Operand, axes: impl SummedAxes) -> Array {
    let (x, y) = (x.to_array(), y.to_array());
    let axes = axes.of(x.ty(), y.ty()).map_err(|error| error.context("tensordot")).or_raise();
    fused(axes, [x, y], |[left, right], [x, y]| {
        require!(
            picked(x.shape(), &left) == picked(y.shape(), &right),
            "tensordot: axes {left:?} of {} and {right:?} of {} must have equal lengths",
            x.ty(),
            y.ty()
        );
        let [x, y] = to_common([x, y]);
        lax::dot_general(x, y, (&left, &right), (&[], &[]))
    })
}

/// The Kronecker product: a copy of `y` for each element of `x`, scaled by that element.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(jnp::kron(array![1, 10], array![1, 2]).to_string(), "[ 1  2 10 20]");
/// ```
#[track_caller]
pub fn kron(x: impl Operand, y: impl Operand) -> Array {
    fused((), [x.to_array(), y.to_array()], |(), [x, y]| {
        let rank = x.ndim().max(y.ndim());
        let [outer, inner] = [&x, &y].map(|x| lengthened(x.shape(), rank));
        let x = lax::reshape(x, &Dims::from_iter(outer.iter().flat_map(|&length| [length, 1])));
        let y = lax::reshape(y, &Dims::from_iter(inner.iter().flat_map(|&length| [1, length])));
        let product = x * y;
        lax::reshape(product, &Dims::from_iter(outer.iter().zip(&inner).map(|(a, b)| a * b)))
    })
}

/// The cross products of the vectors along `axis`, which has length 3. Other axes broadcast.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(jnp::cross(array![1, 0, 0], array![0, 1, 0], -1).to_string(), "[0 0 1]");
/// ```
#[track_caller]
pub fn cross(x: impl Operand, y: impl Operand, axis: impl Integer) -> Array {
    let axis = axis.widened().min(i64::MAX.into()) as i64;
    fused(axis, [x.to_array(), y.to_array()], |axis, operands| {
        let [x, y] = operands.each_ref().map(|v| moveaxis(v, axis, 0));
        require!(
            [x.shape()[0], y.shape()[0]] == [3, 3],
            "cross: axis {axis} must have length 3, got {} and {}",
            operands[0].ty(),
            operands[1].ty()
        );
        let minor = |i: usize, j: usize| x.get(i) * y.get(j) - x.get(j) * y.get(i);
        stack([minor(1, 2), minor(2, 0), minor(0, 1)], axis)
    })
}

methods! {
    matmul(other: impl Operand) => matmul;
    dot(other: impl Operand) => dot;
}
