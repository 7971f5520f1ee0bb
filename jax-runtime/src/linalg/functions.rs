//! Diagonals, powers, exponentials and chains of products.

use super::{MatrixNorm, check_square, identity_like, inv, matrix_norm, solve, square};
use crate::error::require;
use crate::jit::{fused, fused_list};
use crate::jnp::DiagonalOptions;
use crate::{Array, DType, Integer, Operand, jnp, lax};

/// The diagonal of each matrix that is `offset` above the main one.
///
/// ```
/// assert_eq!(jax::linalg::diagonal(jax::array![[[1, 2], [3, 4]]], 0).to_string(), "[[1 4]]");
/// ```
#[track_caller]
pub fn diagonal(a: impl Operand, offset: isize) -> Array {
    jnp::diagonal_with(a, DiagonalOptions { offset, axes: [-2, -1] })
}

/// The sum of the [`diagonal`].
///
/// ```
/// assert_eq!(jax::linalg::trace(jax::array![[[1, 2], [3, 4]]], 0).to_string(), "[5]");
/// ```
#[track_caller]
pub fn trace(a: impl Operand, offset: isize) -> Array {
    jnp::trace_with(a, DiagonalOptions { offset, axes: [-2, -1] })
}

/// A matrix to an integer power, by repeated squaring. A negative power is one of the inverse.
///
/// ```
/// let power = jax::linalg::matrix_power(jax::array![[1, 1], [1, 0]], 10);
/// assert_eq!(power.to_string(), "[[89 55]\n [55 34]]");
/// ```
#[track_caller]
pub fn matrix_power(a: impl Operand, exponent: impl Integer) -> Array {
    fused(exponent.widened(), [a.to_array()], |exponent, [a]| {
        check_square("matrix_power", &a);
        let (base, exponent) = (if exponent < 0 { inv(a) } else { a }, exponent.unsigned_abs());
        let Some(top) = exponent.checked_ilog2() else { return identity_like(&base) };
        (0..top).rev().fold(base.clone(), |power, bit| {
            let square = power.matmul(&power);
            if exponent >> bit & 1 == 1 { square.matmul(&base) } else { square }
        })
    })
}

/// The matrix exponential, by scaling and squaring a Padé approximant.
///
/// ```
/// let exponential = jax::linalg::expm(jax::array![[0.0, 3.0], [0.0, 0.0]]);
/// assert_eq!(format!("{exponential:.1}"), "[[1.0 3.0]\n [0.0 1.0]]");
/// ```
#[track_caller]
pub fn expm(a: impl Operand) -> Array {
    fused((), [a.to_array()], |(), [a]| {
        let a = square("expm", &a);
        // Up to this norm the approximant of this degree is exact to rounding (Higham, 2005).
        let (degree, reach) = if a.dtype().real() == DType::F32 { (7, 3.92) } else { (13, 5.37) };
        let norm = matrix_norm(lax::stop_gradient(&a), MatrixNorm::One).expand_dims([-2, -1]);
        let halvings = ((&norm / reach).ln() / std::f64::consts::LN_2).ceil().maximum(0);
        let halvings = jnp::where_(norm.is_finite(), halvings, 0);
        // The logarithm may be off by a rounding, but this factor must be a power of two exactly.
        let has_more = |(left, _): &(Array, Array)| left.gt(0).any(..);
        let repeated = |start: Array, step: fn(&Array) -> Array| {
            let step =
                |(left, x): (Array, Array)| (&left - 1, jnp::where_(left.gt(0), step(&x), &x));
            lax::while_loop((halvings.clone(), start), has_more, step).1
        };
        let scale = repeated(jnp::ones_like(&halvings), |scale| scale * 0.5);
        repeated(pade(&(a * scale), degree), |x| x.matmul(x))
    })
}

/// The diagonal Padé approximant of an odd degree to the exponential.
fn pade(a: &Array, degree: usize) -> Array {
    let mut coefficients = vec![1.0];
    for j in 0..degree {
        coefficients
            .push(coefficients[j] * (degree - j) as f64 / ((2 * degree - j) * (j + 1)) as f64);
    }
    let mut powers = vec![identity_like(a), a.matmul(a)];
    while 2 * powers.len() < degree {
        powers.push(powers[powers.len() - 1].matmul(&powers[1]));
    }
    let [even, odd] = [0, 1].map(|parity| {
        let terms = powers.iter().zip(coefficients[parity..].iter().step_by(2));
        terms
            .map(|(power, &coefficient)| power * coefficient)
            .reduce(|sum, term| sum + term)
            .expect("there are terms")
    });
    let odd = a.matmul(odd);
    solve(&even - &odd, even + odd)
}

/// The product of two or more matrices, in the order that takes the fewest multiplications. The
/// first and the last may be vectors.
///
/// ```
/// use jax::prelude::*;
///
/// let v = array![1, 2];
/// assert_eq!(linalg::multi_dot([&v, &array![[1, 0], [0, 3]], &v]).to_string(), "13");
/// ```
#[track_caller]
pub fn multi_dot(arrays: impl IntoIterator<Item: Operand>) -> Array {
    let arrays: Vec<_> = arrays.into_iter().map(|x| x.to_array()).collect();
    fused_list((), &arrays, |(), arrays| chain(arrays))
}

fn chain(factors: &[Array]) -> Array {
    let n = factors.len();
    let fits = |(i, x): (usize, &Array)| x.ndim() == 2 || (x.ndim() == 1 && (i == 0 || i == n - 1));
    require!(
        n >= 2 && factors.iter().enumerate().all(fits),
        "multi_dot: needs two or more matrices, or vectors at the ends, got {:?}",
        Vec::from_iter(factors.iter().map(Array::ty))
    );
    let outer = |x: &Array, axis: usize| if x.ndim() == 2 { x.shape()[axis] } else { 1 };
    // Factor `i` is `sides[i]` by `sides[i + 1]`.
    let inner = factors[1..].iter().map(|x| x.shape()[0]);
    let sides = [outer(&factors[0], 0)].into_iter().chain(inner).chain([outer(&factors[n - 1], 1)]);
    let sides: Vec<_> = sides.map(|length| length as f64).collect();
    // For the factors `i..=j`, the least cost and the last factor of the left part.
    let mut best = vec![vec![(0.0, 0); n]; n];
    for i in (0..n).rev() {
        for j in i + 1..n {
            let cost = |k: usize| {
                (best[i][k].0 + best[k + 1][j].0 + sides[i] * sides[k + 1] * sides[j + 1], k)
            };
            best[i][j] =
                (i..j).map(cost).min_by(|x, y| x.0.total_cmp(&y.0)).expect("there is a split");
        }
    }
    product(factors, &best, 0, n - 1)
}

fn product(factors: &[Array], best: &[Vec<(f64, usize)>], i: usize, j: usize) -> Array {
    if i == j {
        return factors[i].clone();
    }
    let split = best[i][j].1;
    product(factors, best, i, split).matmul(product(factors, best, split + 1, j))
}
