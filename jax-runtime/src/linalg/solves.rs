//! Square systems of equations, and inverses.

use super::{bind, formula, identity_like, size, square};
use crate::error::{error, raise, require};
use crate::ir::Linalg;
use crate::jit::fused;
use crate::lax::{self, broadcast_trailing, cast};
use crate::shape::{Dims, broadcast_shapes, concatenated};
use crate::{Array, DType, Operand, jnp};

/// The part of a matrix that [`solve_triangular`] reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Triangle {
    /// The diagonal and what is below it.
    Lower,
    /// The diagonal and what is above it.
    Upper,
    /// What is below the diagonal, which counts as ones.
    UnitLower,
    /// What is above the diagonal, which counts as ones.
    UnitUpper,
}

/// Checks a system, and gives `solver` its matrix, its right sides as columns, and a function that
/// broadcasts a stack of matrices to the leading axes of those.
fn system(
    name: &str,
    [a, b]: [Array; 2],
    solver: impl FnOnce(Array, Array, &dyn Fn(&Array) -> Array) -> Array,
) -> Array {
    super::check_square(name, &a);
    let a = square(name, &cast(&a, lax::promoted(&[a.clone(), b.clone()]).dtype, false));
    let columns = if b.ndim() == 1 { b.expand_dims(1) } else { b.clone() };
    let fits = b.ndim() > 0 && size(&columns)[0] == size(&a)[0];
    require!(
        fits,
        "{name}: the right side must be a vector or matrices with as many rows as the matrix, got {} and {}",
        a.ty(),
        b.ty()
    );
    let Some(stack) =
        broadcast_shapes(&a.shape()[..a.ndim() - 2], &columns.shape()[..columns.ndim() - 2])
    else {
        raise(error!(
            Type,
            "{name}: the leading axes must broadcast together, got {} and {}",
            a.ty(),
            b.ty()
        ));
    };
    let stacked = |x: &Array| broadcast_trailing(x, &concatenated(&[&stack, &size(x)]));
    let columns = stacked(&cast(&columns, a.dtype(), false));
    let x = solver(a, columns, &stacked);
    if b.ndim() == 1 { lax::reshape(&x, &x.shape()[..x.ndim() - 1]) } else { x }
}

/// The `x` for which `a.matmul(x)` is `b`. With one axis `b` is a vector, and otherwise a stack of
/// matrices that broadcasts with `a`. Every derivative reuses the one factorisation.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(linalg::solve(array![[0.0, 2.0], [4.0, 0.0]], array![2.0, 8.0]).to_string(), "[2. 1.]");
/// ```
#[track_caller]
pub fn solve(a: impl Operand, b: impl Operand) -> Array {
    fused((), [a.to_array(), b.to_array()], |(), operands| {
        system("solve", operands, |a, b, stacked| {
            let lu = bind(Linalg::Lu, &[&lax::stop_gradient(&a)]);
            let [a, factors, order] = [&a, &lu[0], &lu[2]].map(stacked);
            bind(Linalg::Solve { transposed: false }, &[&a, &factors, &order, &b]).remove(0)
        })
    })
}

/// As [`solve`], with one triangle of `a`.
///
/// ```
/// use jax::linalg::{Triangle, solve_triangular};
///
/// let x = solve_triangular(jax::array![[2.0, 9.0], [1.0, 1.0]], jax::array![4.0, 5.0], Triangle::Lower);
/// assert_eq!(x.to_string(), "[2. 3.]");
/// ```
#[track_caller]
pub fn solve_triangular(a: impl Operand, b: impl Operand, triangle: Triangle) -> Array {
    fused(triangle, [a.to_array(), b.to_array()], |triangle, operands| {
        let lower = matches!(triangle, Triangle::Lower | Triangle::UnitLower);
        let unit_diagonal = matches!(triangle, Triangle::UnitLower | Triangle::UnitUpper);
        system("solve_triangular", operands, |a, b, stacked| {
            formula([&stacked(&a), &b], |[a, b]| a.solve(lower, unit_diagonal, b))
        })
    })
}

/// As [`solve`], given the matrix's [`cholesky`](super::cholesky) factor.
///
/// ```
/// use jax::prelude::*;
///
/// let l = linalg::cholesky(array![[4.0, 2.0], [2.0, 2.0]]);
/// assert_eq!(linalg::cho_solve(l, array![8.0, 6.0]).to_string(), "[1. 2.]");
/// ```
#[track_caller]
pub fn cho_solve(l: impl Operand, b: impl Operand) -> Array {
    fused((), [l.to_array(), b.to_array()], |(), operands| {
        system("cho_solve", operands, |l, b, stacked| {
            formula([&stacked(&l), &b], |[l, b]| {
                l.adjoint().solve(false, false, l.solve(true, false, b))
            })
        })
    })
}

/// As [`solve`], given the matrix's [`lu_factor`](super::lu_factor).
///
/// ```
/// use jax::prelude::*;
///
/// let factors = linalg::lu_factor(array![[1.0, 3.0], [2.0, 4.0]]);
/// assert_eq!(linalg::lu_solve(&factors, array![7.0, 10.0]).to_string(), "[1. 2.]");
/// ```
#[track_caller]
pub fn lu_solve((factors, order): &(Array, Array), b: impl Operand) -> Array {
    fused((), [factors.clone(), order.clone(), b.to_array()], |(), [factors, order, b]| {
        system("lu_solve", [factors, b], |factors, b, stacked| {
            let fits = order.dtype() == DType::I32
                && order.shape() == &factors.shape()[..factors.ndim() - 1];
            require!(
                fits,
                "lu_solve: needs an int32 index for each row, got {} and {}",
                factors.ty(),
                order.ty()
            );
            formula(
                [&stacked(&factors), &stacked(&order.expand_dims(-2)), &b],
                |[factors, order, b]| {
                    let b = if b.ty().size() == 0 { b } else { b.rows_from(order) };
                    factors.solve(false, false, factors.solve(true, true, b))
                },
            )
        })
    })
}

/// The inverse. To apply it to something, [`solve`] is faster and more accurate.
///
/// ```
/// let inverse = jax::linalg::inv(jax::array![[2.0, 1.0], [1.0, 1.0]]);
/// assert_eq!(inverse.to_string(), "[[ 1. -1.]\n [-1.  2.]]");
/// ```
#[track_caller]
pub fn inv(a: impl Operand) -> Array {
    fused((), [a.to_array()], |(), [a]| {
        let a = square("inv", &a);
        solve(&a, identity_like(&a))
    })
}

/// The inverse of `a` as a map from its other axes to its first `count`.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(linalg::tensorinv(jnp::eye(6).reshape([2, 3, 6]), 2).shape(), [6, 2, 3]);
/// ```
#[track_caller]
pub fn tensorinv(a: impl Operand, count: usize) -> Array {
    fused(count, [a.to_array()], |count, [a]| {
        let (matrix, columns) = flattened("tensorinv", &a, count);
        lax::reshape(inv(matrix), &concatenated(&[&columns, &a.shape()[..count]]))
    })
}

/// The `x` whose product with `a`, summed over all the axes of `x`, is `b`.
///
/// ```
/// use jax::prelude::*;
///
/// let x = linalg::tensorsolve(2.0 * jnp::eye(4).reshape([4, 2, 2]), jnp::arange(4.0));
/// assert_eq!(x.to_string(), "[[0.  0.5]\n [1.  1.5]]");
/// ```
#[track_caller]
pub fn tensorsolve(a: impl Operand, b: impl Operand) -> Array {
    fused((), [a.to_array(), b.to_array()], |(), [a, b]| {
        require!(
            a.shape().starts_with(b.shape()),
            "tensorsolve: the first shape must begin with the second, got {} and {}",
            a.ty(),
            b.ty()
        );
        let (matrix, columns) = flattened("tensorsolve", &a, b.ndim());
        lax::reshape(solve(matrix, jnp::ravel(b)), &columns)
    })
}

/// The square matrix whose rows are the first `count` axes, and the shape of the others.
fn flattened(name: &str, a: &Array, count: usize) -> (Array, Dims) {
    let (rows, columns) = a.shape().split_at(count.min(a.ndim()));
    let [m, n] = [rows, columns].map(|lengths| lengths.iter().product());
    require!(
        count <= a.ndim() && m == n,
        "{name}: the first {count} axes must have as many elements as the others, got {}",
        a.ty()
    );
    (lax::reshape(a, &[m, n]), columns.into())
}
