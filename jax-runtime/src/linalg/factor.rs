//! The Cholesky, LU and QR factorisations, and determinants.

use super::{Extent, bind, formula, fused_into, matrices, size, square, vector};
use crate::ir::Axis::{Columns, Rows};
use crate::ir::{Linalg, Matrix, Op, Reducer};
use crate::jit::fused;
use crate::jnp::Ellipsis;
use crate::{Array, Operand, custom_jvp, jnp, lax};

/// The lower triangular `l` whose product with its conjugate transpose is the Hermitian part of
/// `a`. Where that is not positive definite, the triangle is NaN.
///
/// ```
/// let l = jax::linalg::cholesky(jax::array![[4.0, 2.0], [2.0, 10.0]]);
/// assert_eq!(l.to_string(), "[[2. 0.]\n [1. 3.]]");
/// ```
#[track_caller]
pub fn cholesky(a: impl Operand) -> Array {
    fused((), [a.to_array()], |(), [a]| {
        formula([&square("cholesky", &a)], |[a]| {
            let l = ((a + a.adjoint()) * 0.5).apply(Op::Linalg(Linalg::Cholesky), &[])[0];
            let has_failed = (l.on_diagonal() & !l.real().gt(0.0))
                .reduce(Reducer::Or, Rows)
                .reduce(Reducer::Or, Columns);
            // A product, unlike a selection, shows the failure in the derivative too.
            (l * l.real().filled([1, 1], 1.0).unless(has_failed, f64::NAN)).triangle(true, false)
        })
    })
}

/// `(p, l, u)` whose product is `a`: a permutation, a lower triangle with ones on its diagonal, and
/// an upper triangle.
///
/// ```
/// let (p, l, u) = jax::linalg::lu(jax::array![[1.0, 3.0], [2.0, 4.0]]);
/// assert_eq!(p.to_string(), "[[0. 1.]\n [1. 0.]]");
/// assert_eq!(l.to_string(), "[[1.  0. ]\n [0.5 1. ]]");
/// assert_eq!(u.to_string(), "[[2. 4.]\n [0. 1.]]");
/// ```
#[track_caller]
pub fn lu(a: impl Operand) -> (Array, Array, Array) {
    let factors = fused_into((), &[a.to_array()], |(), a| {
        let results = bind(Linalg::Lu, &[&matrices("lu", &a[0])]);
        let (factors, [m, n]) = (&results[0], size(&a[0]));
        let k = m.min(n);
        [
            formula([&results[2]], |[order]| {
                order.eq(order.index(Columns).transposed()).convert(factors.dtype())
            }),
            formula([factors], |[x]| {
                x.slice(Columns, 0..k).triangle(true, true) + x.identity([m, k])
            }),
            formula([factors], |[x]| x.slice(Rows, 0..k).triangle(false, false)),
        ]
    });
    factors.into()
}

/// The two triangles of [`lu`] in one matrix, and for each of its rows the row of `a` that it
/// stands for. The pair is what [`lu_solve`](super::lu_solve) takes.
///
/// ```
/// let (factors, order) = jax::linalg::lu_factor(jax::array![[1.0, 3.0], [2.0, 4.0]]);
/// assert_eq!(format!("{factors} {order}"), "[[2.  4. ]\n [0.5 1. ]] [1 0]");
/// ```
#[track_caller]
pub fn lu_factor(a: impl Operand) -> (Array, Array) {
    let factors = fused_into((), &[a.to_array()], |(), a| {
        let results = bind(Linalg::Lu, &[&matrices("lu_factor", &a[0])]);
        [results[0].clone(), vector(&results[2])]
    });
    factors.into()
}

/// `(q, r)` whose product is `a`, with orthonormal columns in `q` and `r` upper triangular. It is
/// [reduced](Extent::Reduced).
///
/// ```
/// let (q, r) = jax::linalg::qr(jax::array![[3.0], [4.0]]);
/// assert_eq!(format!("{q:.1} {r:.1}"), "[[-0.6]\n [-0.8]] [[-5.0]]");
/// ```
#[track_caller]
pub fn qr(a: impl Operand) -> (Array, Array) {
    qr_with(a, Extent::Reduced)
}

/// [`qr`], with a choice of extent.
///
/// ```
/// use jax::linalg::{Extent, qr_with};
///
/// let (q, _) = qr_with(jax::array![[3.0], [4.0]], Extent::Full);
/// assert_eq!(format!("{q:.1}"), "[[-0.6 -0.8]\n [-0.8  0.6]]");
/// ```
#[track_caller]
pub fn qr_with(a: impl Operand, extent: Extent) -> (Array, Array) {
    let factors = fused_into(extent, &[a.to_array()], |extent, a| {
        let results = bind(Linalg::Qr { full: extent == Extent::Full }, &[&matrices("qr", &a[0])]);
        [0, 1].map(|i| results[i].clone())
    });
    factors.into()
}

/// The determinant. It has a derivative at a singular matrix too.
///
/// ```
/// assert_eq!(jax::linalg::det(jax::array![[1.0, 2.0], [3.0, 4.0]]).to_string(), "-2.0");
/// ```
#[track_caller]
pub fn det(a: impl Operand) -> Array {
    fused((), [a.to_array()], |(), [a]| {
        super::check_square("det", &a);
        let a = jnp::to_inexact(&a);
        let entry = |i: usize, j: usize| a.get((Ellipsis, i, j));
        let minor = |row, [j, k]: [usize; 2]| {
            entry(row, j) * entry(row + 1, k) - entry(row, k) * entry(row + 1, j)
        };
        match size(&a)[0] {
            1 => entry(0, 0),
            2 => minor(0, [0, 1]),
            3 => {
                entry(0, 0) * minor(1, [1, 2]) - entry(0, 1) * minor(1, [0, 2])
                    + entry(0, 2) * minor(1, [0, 1])
            }
            _ => {
                let rule = |a: &Array, _: &Array, da: &Array| (cofactors(a) * da).sum([-2, -1]);
                custom_jvp(det_by_factors, rule)(&square("det", &a))
            }
        }
    })
}

/// The diagonal of `u` as a row, and the sign of the permutation as a 1 by 1 matrix.
fn diagonal_and_sign<'a>(lu: &[Matrix<'a>]) -> (Matrix<'a>, Matrix<'a>) {
    let is_odd = lu[1].ne(lu[1].index(Columns)).reduce(Reducer::Xor, Columns);
    (lu[0].diagonal(), lu[0].real().filled([1, 1], 1.0).unless(is_odd, -1.0))
}

/// The product of a row, by way of logarithms if a partial product leaves the range of floats.
fn product(x: Matrix<'_>) -> Matrix<'_> {
    let plain = x.reduce(Reducer::Product, Columns);
    let (sign, logarithm) = sign_and_logarithm(x);
    let is_in_range = x.abs().log().abs().sum(Columns).lt(80.0);
    (sign * logarithm.exp()).unless(is_in_range, plain)
}

fn sign_and_logarithm(x: Matrix<'_>) -> (Matrix<'_>, Matrix<'_>) {
    let has_zero = x.eq(0.0).reduce(Reducer::Or, Columns);
    // The sign of a complex number would have no derivative.
    let signs = if x.dtype().is_complex() { x / x.abs() } else { x.sign() };
    let sign = signs.reduce(Reducer::Product, Columns).unless(has_zero, 0.0);
    (sign, x.abs().log().sum(Columns).unless(has_zero, f64::NEG_INFINITY))
}

fn scalar(x: &Array) -> Array {
    lax::reshape(x, &x.shape()[..x.ndim() - 2])
}

fn det_by_factors(a: &Array) -> Array {
    scalar(&formula([a], |[a]| {
        let (diagonal, sign) = diagonal_and_sign(&a.apply(Op::Linalg(Linalg::Lu), &[]));
        product(diagonal) * sign
    }))
}

/// The determinant times the transposed inverse. That product stays accurate as a pivot nears zero
/// (G. W. Stewart, "On the adjugate matrix"), so a tiny pivot can stand in for one that is zero.
fn cofactors(a: &Array) -> Array {
    if a.size() == 0 {
        return a.clone();
    }
    let epsilon = a.dtype().epsilon();
    formula([a], |[a]| {
        let mut lu = a.apply(Op::Linalg(Linalg::Lu), &[]);
        let largest = a.abs().reduce(Reducer::Max, Rows).reduce(Reducer::Max, Columns);
        let is_zero = largest.eq(0.0);
        lu[0] = lu[0]
            + (largest.unless(is_zero, 1.0) * epsilon).only(lu[0].on_diagonal() & lu[0].eq(0.0));
        let (diagonal, sign) = diagonal_and_sign(&lu);
        let factors = lu[0].transposed();
        let inverse = factors.solve(false, true, factors.solve(true, false, a.identity(a.size())));
        (inverse.rows_to(lu[2]) * (product(diagonal) * sign)).only(!is_zero)
    })
}

/// The sign of the determinant, and the logarithm of its magnitude. For a singular matrix they are
/// 0 and minus infinity.
///
/// ```
/// let (sign, logarithm) = jax::linalg::slogdet(jax::array![[0.0, 1.0], [1.0, 0.0]]);
/// assert_eq!(format!("{sign} {logarithm}"), "-1.0 0.0");
/// ```
#[track_caller]
pub fn slogdet(a: impl Operand) -> (Array, Array) {
    let results = fused_into((), &[a.to_array()], |(), a| {
        let lu = bind(Linalg::Lu, &[&square("slogdet", &a[0])]);
        let sign = formula([&lu[0], &lu[1]], |lu| {
            let (diagonal, sign) = diagonal_and_sign(&lu);
            let sign = sign_and_logarithm(diagonal).0 * sign;
            sign.unless(sign.eq(0.0), 0.0)
        });
        let logarithm = formula([&lu[0]], |[factors]| sign_and_logarithm(factors.diagonal()).1);
        [scalar(&sign), scalar(&logarithm)]
    });
    results.into()
}
