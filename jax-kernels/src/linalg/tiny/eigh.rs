//! The eigenvalues and eigenvectors of a symmetric matrix, without iteration.
//!
//! Two rows take one rotation. Of three eigenvalues, one is always far from the other two, so the
//! characteristic cubic gives its vector accurately. That leaves two rows, in the plane normal to it.

use std::array::from_fn;

use super::{Matrix, Real, Vector, dot, scale_of, store, times};

/// An eigenvalue and its vector.
type Pair<const N: usize> = (f64, Vector<N>);

/// Beside a matrix of size 1, a smaller spread of the eigenvalues is nothing.
const TINY: f64 = 1e-50;

pub(super) fn run<T: Real, const N: usize>(a: &[T], _: [usize; 2], results: &mut [&mut [u8]]) {
    let elements = &a[..N * N];
    let a: Matrix<N> = from_fn(|i| from_fn(|j| elements[i.max(j) * N + i.min(j)].into()));
    let scale = scale_of(a.as_flattened());
    let mut pairs = match scale.is_finite() {
        true => eigenpairs(a.map(|row| times(row, scale.recip()))),
        false => [(f64::NAN, [f64::NAN; N]); N],
    };
    pairs.sort_by(|x, y| x.0.total_cmp(&y.0));
    store::<T>(results[0], [1, N], |_, j| pairs[j].0 * scale);
    if let Some(vectors) = results.get_mut(1) {
        store::<T>(vectors, [N, N], |i, j| pairs[j].1[i]);
    }
}

/// In no order, for a matrix whose largest element is about 1.
#[inline(always)]
pub(super) fn eigenpairs<const N: usize>(a: Matrix<N>) -> [Pair<N>; N] {
    match N {
        1 => via(a, |[[a]]| [(a, [1.0])]),
        2 => via(a, of_two_rows),
        _ => via(a, of_three_rows),
    }
}

/// Calls a function for one size, which the compiler does not know to be `N`.
#[inline(always)]
fn via<const N: usize, const M: usize>(
    a: Matrix<N>,
    pairs: fn(Matrix<M>) -> [Pair<M>; M],
) -> [Pair<N>; N] {
    let pairs = pairs(from_fn(|i| from_fn(|j| a[i][j])));
    from_fn(|j| (pairs[j].0, from_fn(|i| pairs[j].1[i])))
}

#[inline(always)]
pub(super) fn of_two_rows([[first, _], [coupling, second]]: Matrix<2>) -> [Pair<2>; 2] {
    let slope = (second - first) / (2.0 * coupling);
    let tangent = match coupling == 0.0 {
        true => 0.0,
        false => (slope + (slope * slope + 1.0).sqrt().copysign(slope)).recip(),
    };
    let cosine = (tangent * tangent + 1.0).sqrt().recip();
    let (sine, moved) = (tangent * cosine, tangent * coupling);
    [(first - moved, [cosine, 0.0 - sine]), (second + moved, [sine, cosine])]
}

#[inline(always)]
fn of_three_rows(a: Matrix<3>) -> [Pair<3>; 3] {
    let (axis, v) = isolated_vector(a);
    // The other columns of the reflection that takes that axis to `-v`.
    let mirror: Vector<3> = from_fn(|i| v[i] + f64::from(i == axis));
    let [u, w] = [(axis + 1) % 3, (axis + 2) % 3].map(|j| {
        let share = v[j] / mirror[axis];
        from_fn(|i| f64::from(i == j) - share * mirror[i])
    });
    let form = |x: Vector<3>, y: Vector<3>| dot(x, a.map(|row| dot(row, y)));
    let coupling = form(u, w);
    let [second, third] = of_two_rows([[form(u, u), coupling], [coupling, form(w, w)]])
        .map(|(value, [x, y])| (value, from_fn(|i| x * u[i] + y * w[i])));
    [(form(v, v), v), second, third]
}

/// The unit vector of the eigenvalue that is furthest from their mean, and the axis of its largest
/// element, which is positive.
#[inline(always)]
fn isolated_vector(mut a: Matrix<3>) -> (usize, Vector<3>) {
    // Differences leave no trace even where the diagonal is nearly constant.
    let diagonal: Vector<3> = from_fn(|i| a[i][i]);
    for i in 0..3 {
        let [next, last] = [1, 2].map(|step| diagonal[i] - diagonal[(i + step) % 3]);
        a[i][i] = (next + last) * (1.0 / 3.0);
    }
    let variance = a.map(|row| dot(row, row)).iter().sum::<f64>() * (1.0 / 6.0);
    let spread = variance.sqrt();
    if spread < TINY {
        return (0, [1.0, 0.0, 0.0]);
    }
    // In units of the spread, the eigenvalues are the roots of `x^3 - 3 x - determinant`.
    let determinant = dot(a[0], cross(a[1], a[2])) / (variance * spread);
    let value = largest_root(determinant.abs()) * spread.copysign(determinant);
    (0..3).for_each(|i| a[i][i] -= value);
    // Each row of the adjugate is the vector, times its own element of it and 6 to 9 variances.
    let adjugate: Matrix<3> = from_fn(|i| cross(a[(i + 1) % 3], a[(i + 2) % 3]));
    let axis = (1..3).fold(0, |k, i| if adjugate[i][i] > adjugate[k][k] { i } else { k });
    let length = dot(adjugate[axis], adjugate[axis]).sqrt();
    (axis, adjugate[axis].map(|x| x / length))
}

/// Of `x^3 - 3 x - d`, for `d` from 0 to 2. A polynomial fitted at Chebyshev's points has six
/// digits, and a step of Halley's method triples them.
#[inline(always)]
fn largest_root(d: f64) -> f64 {
    const FIT: [[f64; 2]; 3] =
        [[1.732_052, 0.166_622_56], [-0.023_776_81, 0.005_494_45], [-0.001_131_77, 0.000_123_87]];
    let ([a, b, c], square) = (FIT.map(|[even, odd]| even + odd * d), d * d);
    let x = a + (b + c * square) * square;
    let (value, slope) = (x * (x * x - 3.0) - d, 3.0 * x * x - 3.0);
    x - value * slope / (slope * slope - 3.0 * x * value)
}

#[inline(always)]
fn cross(x: Vector<3>, y: Vector<3>) -> Vector<3> {
    from_fn(|i| x[(i + 1) % 3] * y[(i + 2) % 3] - x[(i + 2) % 3] * y[(i + 1) % 3])
}
