//! The eigenvalues and eigenvectors of a real symmetric matrix of up to three rows, without iteration.
//!
//! Two rows take one rotation. Of three eigenvalues, one is always far from the other two, so the
//! characteristic cubic gives its vector accurately. That leaves two rows, in the plane normal to it.
//! All of it runs in `f64`.

use std::array::from_fn;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use num_traits::AsPrimitive;

use super::{Field, Kernel, Stack};

type Vector<const N: usize> = [f64; N];
type Matrix<const N: usize> = [Vector<N>; N];
/// An eigenvalue and its vector.
type Pair<const N: usize> = (f64, Vector<N>);

/// Beside a matrix of size 1, a smaller spread of the eigenvalues is nothing.
const TINY: f64 = 1e-50;

pub(super) fn plan(stack: Stack) -> Kernel {
    match (stack.field, stack.rows) {
        (Field::F32, rows) => plan_for::<f32>(rows),
        (Field::F64, rows) => plan_for::<f64>(rows),
        _ => panic!("there is no closed form for {stack:?}"),
    }
}

fn plan_for<T: Pod + Into<f64>>(rows: usize) -> Kernel
where
    f64: AsPrimitive<T>,
{
    match rows {
        1 => Box::new(|x, results| decompose::<T, 1>(x[0], results, |[[a]]| [(a, [1.0])])),
        2 => Box::new(|x, results| decompose::<T, 2>(x[0], results, of_two_rows)),
        3 => Box::new(|x, results| decompose::<T, 3>(x[0], results, of_three_rows)),
        _ => panic!("there is no closed form for {rows} rows"),
    }
}

/// `pairs` gets a matrix whose largest element is about 1, so that its squares stay in range.
#[inline(always)]
fn decompose<T: Pod + Into<f64>, const N: usize>(
    a: &[u8],
    results: &mut [&mut [u8]],
    pairs: impl Fn(Matrix<N>) -> [Pair<N>; N],
) where
    f64: AsPrimitive<T>,
{
    let elements: &[T] = &cast_slice(a)[..N * N];
    let a: Matrix<N> = from_fn(|i| from_fn(|j| elements[i.max(j) * N + i.min(j)].into()));
    // The largest exponent as a power of two, which is infinite if an element is not finite.
    let exponents = a.as_flattened().iter().map(|x| x.to_bits() & f64::INFINITY.to_bits());
    let scale = f64::from_bits(exponents.fold(f64::MIN_POSITIVE.to_bits(), u64::max));
    let mut pairs = match scale.is_finite() {
        true => pairs(a.map(|row| times(row, scale.recip()))),
        false => [(f64::NAN, [f64::NAN; N]); N],
    };
    pairs.sort_by(|x, y| x.0.total_cmp(&y.0));
    for (j, (value, vector)) in pairs.into_iter().enumerate() {
        cast_slice_mut::<_, T>(results[0])[j] = (value * scale).as_();
        if let Some(vectors) = results.get_mut(1) {
            (0..N).for_each(|i| cast_slice_mut::<_, T>(vectors)[i * N + j] = vector[i].as_());
        }
    }
}

#[inline(always)]
fn of_two_rows([[first, _], [coupling, second]]: Matrix<2>) -> [Pair<2>; 2] {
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
    let spread = (a.map(|row| dot(row, row)).iter().sum::<f64>() * (1.0 / 6.0)).sqrt();
    if spread < TINY {
        return (0, [1.0, 0.0, 0.0]);
    }
    // The eigenvalues are now the roots of `x^3 - 3 x - determinant`.
    let mut a = a.map(|row| times(row, spread.recip()));
    let determinant = dot(a[0], cross(a[1], a[2]));
    let value = largest_root(determinant.abs()).copysign(determinant);
    (0..3).for_each(|i| a[i][i] -= value);
    // Each row of the adjugate is the vector, times its own element of it and a factor of 6 to 9.
    let adjugate: Matrix<3> = from_fn(|i| cross(a[(i + 1) % 3], a[(i + 2) % 3]));
    let axis = (1..3).fold(0, |k, i| if adjugate[i][i] > adjugate[k][k] { i } else { k });
    let length = dot(adjugate[axis], adjugate[axis]).sqrt();
    (axis, adjugate[axis].map(|x| x / length))
}

/// Of `x^3 - 3 x - d`, for `d` from 0 to 2. Newton's method starts from the parabola through the
/// roots at 0, 1 and 2, which has three digits, and doubles the digits with each step.
#[inline(always)]
fn largest_root(d: f64) -> f64 {
    let start = 1.732_051 + d * (0.160_694 - d * 0.013_360);
    (0..3).fold(start, |x, _| x - (x * (x * x - 3.0) - d) / (3.0 * x * x - 3.0))
}

#[inline(always)]
fn times<const N: usize>(x: Vector<N>, factor: f64) -> Vector<N> {
    x.map(|x| x * factor)
}

#[inline(always)]
fn dot(x: Vector<3>, y: Vector<3>) -> f64 {
    x[0] * y[0] + x[1] * y[1] + x[2] * y[2]
}

#[inline(always)]
fn cross(x: Vector<3>, y: Vector<3>) -> Vector<3> {
    from_fn(|i| x[(i + 1) % 3] * y[(i + 2) % 3] - x[(i + 2) % 3] * y[(i + 1) % 3])
}
