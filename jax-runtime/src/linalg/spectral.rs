//! Eigenvalues, singular values, and what follows from them.

use super::{Extent, adjoint, bind, formula, fused_into, matrices, size, square, vector};
use crate::error::require;
use crate::ir::Linalg;
use crate::jit::fused;
use crate::jnp::{self, Ellipsis};
use crate::lax::{self, cast};
use crate::{Array, Operand, custom_jvp};

fn hermitian_part(name: &str, a: &Array) -> Array {
    formula([&square(name, a)], |[a]| (a + a.adjoint()) * 0.5)
}

/// The ascending eigenvalues of the Hermitian part of `a`, and orthonormal eigenvectors as columns.
/// The sign of each vector depends on the device.
///
/// ```
/// let (values, vectors) = jax::linalg::eigh(jax::array![[2.0, 1.0], [1.0, 2.0]]);
/// assert_eq!(format!("{values:.2} {:.2}", vectors.abs()), "[1.00 3.00] [[0.71 0.71]\n [0.71 0.71]]");
/// ```
#[track_caller]
pub fn eigh(a: impl Operand) -> (Array, Array) {
    let results = fused_into((), &[a.to_array()], |(), a| {
        let results = bind(Linalg::eigh(true), &[&hermitian_part("eigh", &a[0])]);
        [vector(&results[0]), results[1].clone()]
    });
    results.into()
}

/// The eigenvalues of [`eigh`].
///
/// ```
/// let values = jax::linalg::eigvalsh(jax::array![[2.0, 1.0], [1.0, 2.0]]);
/// assert_eq!(format!("{values:.2}"), "[1.00 3.00]");
/// ```
#[track_caller]
pub fn eigvalsh(a: impl Operand) -> Array {
    fused((), [a.to_array()], |(), [a]| {
        vector(&bind(Linalg::eigh(false), &[&hermitian_part("eigvalsh", &a)])[0])
    })
}

/// The complex eigenvalues, in no particular order, and their eigenvectors as columns. Each vector
/// has length 1, and its largest element is real and positive.
///
/// It needs the cargo feature `linalg`, and runs on `cpu`, `xla-cpu` and `cuda` only.
///
/// ```
/// # #[cfg(feature = "linalg")] {
/// let (values, vectors) = jax::linalg::eig(jax::array![[1.0, 1.0], [0.0, 2.0]]);
/// assert_eq!(format!("{:.1} {:.1}", values.abs(), vectors.abs()), "[1.0 2.0] [[1.0 0.7]\n [0.0 0.7]]");
/// # }
/// ```
#[track_caller]
pub fn eig(a: impl Operand) -> (Array, Array) {
    let results = fused_into((), &[a.to_array()], |(), a| {
        let results = bind(Linalg::eig(true), &[&square("eig", &a[0])]);
        [vector(&results[0]), results[1].clone()]
    });
    results.into()
}

/// The eigenvalues of [`eig`], with its limits.
///
/// ```
/// # #[cfg(feature = "linalg")] {
/// let values = jax::linalg::eigvals(jax::array![[0.0, -2.0], [2.0, 0.0]]);
/// assert_eq!(format!("{:.1}", values.abs()), "[2.0 2.0]");
/// # }
/// ```
#[track_caller]
pub fn eigvals(a: impl Operand) -> Array {
    fused((), [a.to_array()], |(), [a]| {
        vector(&bind(Linalg::eig(false), &[&square("eigvals", &a)])[0])
    })
}

/// `(u, s, vh)`: the descending singular values `s`, with the left vectors as columns of `u` and the
/// right ones as rows of `vh`. It is [full](Extent::Full). The signs depend on the device.
///
/// ```
/// let (u, s, vh) = jax::linalg::svd(jax::array![[3.0, 4.0]]);
/// assert_eq!((u.shape(), format!("{s:.1}"), vh.shape()), (&[1, 1][..], "[5.0]".into(), &[2, 2][..]));
/// ```
#[track_caller]
pub fn svd(a: impl Operand) -> (Array, Array, Array) {
    svd_with(a, Extent::Full)
}

/// [`svd`], with a choice of extent.
///
/// ```
/// use jax::linalg::{Extent, svd_with};
///
/// let (u, s, vh) = svd_with(jax::array![[3.0, 4.0]], Extent::Reduced);
/// assert_eq!(format!("{:.1}", (u * s).matmul(vh)), "[[3.0 4.0]]");
/// ```
#[track_caller]
pub fn svd_with(a: impl Operand, extent: Extent) -> (Array, Array, Array) {
    let results = fused_into(extent, &[a.to_array()], |extent, a| {
        let op = Linalg::svd(true, extent == Extent::Full);
        let results = bind(op, &[&matrices("svd", &a[0])]);
        [results[1].clone(), vector(&results[0]), adjoint(&results[2])]
    });
    results.into()
}

/// The descending singular values.
///
/// ```
/// assert_eq!(format!("{:.1}", jax::linalg::svdvals(jax::array![[0.0, 2.0], [-3.0, 0.0]])), "[3.0 2.0]");
/// ```
#[track_caller]
pub fn svdvals(a: impl Operand) -> Array {
    fused((), [a.to_array()], |(), [a]| {
        vector(&bind(Linalg::svd(false, false), &[&matrices("svdvals", &a)])[0])
    })
}

/// Which singular values are above `rtol` times the largest.
fn are_significant(s: &Array, rtol: &Array) -> Array {
    let largest = s.get((Ellipsis, ..s.shape()[s.ndim() - 1].min(1)));
    s.gt(largest * cast(rtol, s.dtype(), false).expand_dims(-1))
}

/// The usual relative tolerance: the rounding of a sum along the longer side.
fn default_rtol(a: &Array) -> f64 {
    a.dtype().epsilon() * size(a)[0].max(size(a)[1]) as f64
}

/// The number of singular values above the largest times the longer side times the dtype's epsilon.
/// A vector has rank 1 unless it is all zeros.
///
/// ```
/// assert_eq!(jax::linalg::matrix_rank(jax::array![[1.0, 2.0], [2.0, 4.0]]).to_string(), "1");
/// ```
#[track_caller]
pub fn matrix_rank(a: impl Operand) -> Array {
    fused((), [a.to_array()], |(), [a]| {
        if a.ndim() < 2 {
            return a.any(..).astype(crate::DType::I32);
        }
        let a = matrices("matrix_rank", &a);
        matrix_rank_with(&a, default_rtol(&a))
    })
}

/// The number of singular values above `rtol` times the largest.
///
/// ```
/// assert_eq!(jax::linalg::matrix_rank_with(jax::array![[9.0, 0.0], [0.0, 0.5]], 0.1).to_string(), "1");
/// ```
#[track_caller]
pub fn matrix_rank_with(a: impl Operand, rtol: impl Operand) -> Array {
    fused((), [a.to_array(), rtol.unsettled()], |(), [a, rtol]| {
        are_significant(&svdvals(matrices("matrix_rank", &a)), &rtol).sum(-1)
    })
}

/// The pseudo-inverse, without the singular values that are below ten times the tolerance of
/// [`matrix_rank`].
///
/// ```
/// assert_eq!(format!("{:.2}", jax::linalg::pinv(jax::array![[3.0], [4.0]])), "[[0.12 0.16]]");
/// ```
#[track_caller]
pub fn pinv(a: impl Operand) -> Array {
    fused((), [a.to_array()], |(), [a]| {
        let a = matrices("pinv", &a);
        pinv_with(&a, 10.0 * default_rtol(&a))
    })
}

/// The pseudo-inverse, from the singular values above `rtol` times the largest.
///
/// ```
/// let inverse = jax::linalg::pinv_with(jax::array![[2.0, 0.0], [0.0, 0.1]], 0.1);
/// assert_eq!(format!("{:.1}", inverse.abs()), "[[0.5 0.0]\n [0.0 0.0]]");
/// ```
#[track_caller]
pub fn pinv_with(a: impl Operand, rtol: impl Operand) -> Array {
    fused((), [a.to_array(), rtol.unsettled()], |(), [a, rtol]| {
        let rtol = lax::stop_gradient(&rtol);
        let inverse = |a: &Array| {
            let (left, right) = inverse_factors(a, &rtol);
            left.matmul(right)
        };
        custom_jvp(inverse, pinv_tangent)(&matrices("pinv", &a))
    })
}

/// Two matrices whose product is the pseudo-inverse.
fn inverse_factors(a: &Array, rtol: &Array) -> (Array, Array) {
    let (u, s, vh) = svd_with(a, Extent::Reduced);
    let reciprocals = jnp::where_(are_significant(&s, rtol), s.recip(), 0);
    (adjoint(&vh) * reciprocals.expand_dims(-2), adjoint(&u))
}

/// Golub and Pereyra's derivative of the pseudo-inverse `p`. Unlike that of the singular vectors,
/// it exists where singular values are equal. No product here is larger than `a`.
fn pinv_tangent(a: &Array, p: &Array, da: &Array) -> Array {
    let [m, n] = size(a);
    if m < n {
        return adjoint(&pinv_tangent(&adjoint(a), &adjoint(p), &adjoint(da)));
    }
    formula([a, p, da], |[a, p, da]| {
        let change = p.dot(da);
        let (rows, columns) = (p.dot(p.adjoint()).dot(da.adjoint()), change.adjoint());
        rows + (columns - p.dot(a).dot(columns) - rows.dot(a) - change).dot(p)
    })
}

/// The least-squares solution of smallest norm to `a.matmul(x) = b`, for one matrix and a vector or
/// matrix `b`. Gives `(x, squared residuals, rank, singular values)`, with the tolerance of
/// [`matrix_rank`].
///
/// ```
/// let (x, residuals, rank, _) = jax::linalg::lstsq(jax::array![[1.0], [1.0]], jax::array![1.0, 3.0]);
/// assert_eq!(format!("{x:.1} {residuals:.1} {rank}"), "[2.0] [2.0] 1");
/// ```
#[track_caller]
pub fn lstsq(a: impl Operand, b: impl Operand) -> (Array, Array, Array, Array) {
    fused_into((), &[a.to_array(), b.to_array()], |(), operands| least_squares(operands, None))
        .into()
}

/// [`lstsq`], from the singular values above `rtol` times the largest.
///
/// ```
/// let (x, _, rank, _) = jax::linalg::lstsq_with(jax::array![[2.0, 0.0], [0.0, 0.1]], jax::array![4.0, 1.0], 0.1);
/// assert_eq!(format!("{:.1} {rank}", x.abs()), "[2.0 0.0] 1");
/// ```
#[track_caller]
pub fn lstsq_with(
    a: impl Operand,
    b: impl Operand,
    rtol: impl Operand,
) -> (Array, Array, Array, Array) {
    let operands = [a.to_array(), b.to_array(), rtol.unsettled()];
    fused_into((), &operands, |(), operands| least_squares(&operands[..2], Some(&operands[2])))
        .into()
}

fn least_squares(operands: &[Array], rtol: Option<&Array>) -> [Array; 4] {
    let (a, b) = (&operands[0], &operands[1]);
    let fits = a.ndim() == 2 && matches!(b.ndim(), 1 | 2) && a.shape()[0] == b.shape()[0];
    require!(
        fits,
        "lstsq: needs a matrix, and a vector or matrix with as many rows, got {} and {}",
        a.ty(),
        b.ty()
    );
    let a = matrices("lstsq", &cast(a, lax::promoted(operands).dtype, false));
    let rtol = rtol.map_or_else(|| default_rtol(&a).unsettled(), lax::stop_gradient);
    require!(rtol.ndim() == 0, "lstsq: the tolerance must be a scalar, got {}", rtol.ty());
    let columns = cast(&if b.ndim() == 1 { b.expand_dims(1) } else { b.clone() }, a.dtype(), false);
    // Applying the factors in turn keeps the residual small, as the whole inverse would not.
    let solution = |(a, b): &(Array, Array)| {
        let (left, right) = inverse_factors(a, &rtol);
        left.matmul(right.matmul(b))
    };
    let x = custom_jvp(solution, |(a, b), _, (da, db)| {
        let p = pinv_with(a, &rtol);
        pinv_tangent(a, &p, da).matmul(b) + p.matmul(db)
    })(&(a.clone(), columns.clone()));
    let residuals = jnp::squared_size(columns - a.matmul(&x)).sum(0);
    let s = svd_with(&a, Extent::Reduced).1;
    [if b.ndim() == 1 { x.flatten() } else { x }, residuals, are_significant(&s, &rtol).sum(..), s]
}
