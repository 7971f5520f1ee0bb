//! Linear algebra: `jax.numpy.linalg`, and the factorisations of `jax.scipy.linalg`.
//!
//! A matrix is an array's last two axes, and the axes before them are a stack of matrices. Integers
//! are converted to floats; `float16` and `bfloat16` are refused, as in JAX. A singular, indefinite
//! or non-finite matrix gives infinities or NaN, and never a panic. The cargo feature `linalg` adds
//! [`eig`], and makes [`svd`] faster.
//!
//! ```
//! use jax::prelude::*;
//!
//! let x = linalg::solve(array![[2.0, 1.0], [1.0, 3.0]], array![4.0, 7.0]);
//! assert_eq!(x.to_string(), "[1. 2.]");
//! ```

mod factor;
mod functions;
mod norms;
pub(crate) mod polynomials;
mod solves;
mod spectral;

pub use factor::*;
pub use functions::*;
pub use norms::*;
pub use solves::*;
pub use spectral::*;

use crate::array::Arrays;
use crate::error::{OrRaise, require};
use crate::ir::{Linalg, Matrix, Op};
use crate::jit::{bind_many, fused_into};
pub use crate::jnp::{cross, matmul, matrix_transpose, outer, tensordot, vecdot};
use crate::lax::{self, cast};
use crate::{Array, jnp, trace};

#[doc(hidden)]
pub const __JAX_LIBRARY: crate::rules::Library = crate::rules::Library::Linalg;

/// Whether an orthogonal factor is square.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Extent {
    /// It has only as many vectors as the shorter side of the matrix.
    Reduced,
    /// It is completed to a basis. The vectors that complete it have no derivative.
    Full,
}

/// `x` as a stack of matrices of a dtype that can be factorised.
fn matrices(name: &str, x: &Array) -> Array {
    require!(x.ndim() >= 2, "{name}: a matrix must have at least two axes, got {}", x.ty());
    let dtype = jnp::to_inexact(x).dtype();
    require!(
        dtype.size() >= 4,
        "{name}: needs floats of at least 32 bits, got {}; convert it with `astype`",
        x.ty()
    );
    cast(x, dtype, false)
}

fn square(name: &str, x: &Array) -> Array {
    check_square(name, x);
    matrices(name, x)
}

fn check_square(name: &str, x: &Array) {
    let is_square = matches!(x.shape(), [.., m, n] if m == n);
    require!(is_square, "{name}: the last two axes must have one length, got {}", x.ty());
}

/// The numbers of rows and columns.
fn size(x: &Array) -> [usize; 2] {
    *x.shape().last_chunk().expect("a matrix has two axes")
}

fn bind(op: Linalg, operands: &[&Array]) -> Arrays {
    bind_many(Op::Linalg(op), operands)
}

/// Records a formula over stacks of one rank, inside a fused function.
fn formula<const N: usize>(
    operands: [&Array; N],
    body: impl for<'a> FnOnce([Matrix<'a>; N]) -> Matrix<'a>,
) -> Array {
    let results = trace::record(operands, |b, operands| {
        Ok(b.matrices(operands, |x| vec![body(std::array::from_fn(|i| x[i]))]).into())
    });
    results.or_raise().remove(0)
}

fn adjoint(x: &Array) -> Array {
    formula([x], |[x]| x.adjoint())
}

fn identity_like(x: &Array) -> Array {
    formula([x], |[x]| x.identity(x.size()))
}

/// A stack of rows as one of vectors.
fn vector(row: &Array) -> Array {
    lax::reshape(row, &crate::shape::without(row.shape(), &[row.ndim() - 2]))
}
