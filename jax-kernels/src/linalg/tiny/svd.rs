//! The singular value decomposition, by turning the columns until they are orthogonal.
//!
//! The eigenvectors of their products with each other do nearly all of that at once. Those products
//! lose the small singular values, so Jacobi's rotations finish the work where there are any.

use std::array::from_fn;

use bytemuck::cast_slice_mut;

use super::eigh::{eigenpairs, of_two_rows};
use super::qr::triangulate;
use super::{Matrix, Real, Vector, dot, load, scale_of, store, times};

/// Convergence is quadratic, and takes at most three sweeps from this start.
const MAX_SWEEPS: usize = 12;

/// `N` is the lesser of the rows and the columns. A wide matrix goes as its transpose.
pub(super) fn run<T: Real, const N: usize>(a: &[T], size: [usize; 2], results: &mut [&mut [u8]]) {
    // Lengths that the compiler can see unroll the loops.
    let [m, n] = size.map(|length| length.clamp(N, 3));
    let (length, is_wide) = (m.max(n), m < n);
    let a = load::<T, N>(a, [length, N], |i, j| if is_wide { j * n + i } else { i * n + j });
    let scale = scale_of(a.as_flattened());
    if !scale.is_finite() {
        return results.iter_mut().for_each(|result| cast_slice_mut(result).fill(T::nan()));
    }
    let tolerance = T::epsilon().into().powi(2).max(2.0 * f64::EPSILON);
    let (w, v) = orthogonalized(a.map(|column| times(column, scale.recip())), tolerance);
    let mut order: [_; N] = from_fn(|j| (norm(w[j]), j));
    order.sort_by(|x, y| y.0.total_cmp(&x.0));
    store::<T>(results[0], [1, N], |_, j| order[j].0 * scale);

    let [_, left, right] = results else { return };
    // Unlike a division by the lengths, this gives directions for columns of zeros too.
    let mut r = order.map(|(_, j)| w[j]);
    let q = triangulate(&mut r, length - 1);
    let u = |i: usize, j: usize| if j < N && r[j][j] < 0.0 { 0.0 - q[j][i] } else { q[j][i] };
    let v = |i: usize, j: usize| v[order[j].1][i];
    let is_full = left.len().max(right.len()) == length * length * size_of::<T>();
    let width = if is_full { length } else { N };
    if is_wide {
        store::<T>(left, [N, N], v);
        store::<T>(right, [width, n], |j, i| u(i, j));
    } else {
        store::<T>(left, [m, width], u);
        store::<T>(right, [N, N], |j, i| v(i, j));
    }
}

/// The columns of `a v`, and those of `v`. None has a part along a longer one of more than
/// `tolerance` times the longest.
#[inline(always)]
fn orthogonalized<const N: usize>(
    a: [Vector<3>; N],
    tolerance: f64,
) -> ([Vector<3>; N], Matrix<N>) {
    let pairs = eigenpairs(a.map(|x| a.map(|y| dot(x, y))));
    let bound = tolerance * tolerance * pairs.iter().map(|pair| pair.0).sum::<f64>();
    let mut v = pairs.map(|pair| pair.1);
    let mut w = v.map(|v| from_fn(|i| dot(a.map(|column| column[i]), v)));
    for _ in 0..MAX_SWEEPS {
        let mut has_turned = false;
        for (i, j) in [(0, 1), (0, 2), (1, 2)].into_iter().filter(|&(_, j)| j < N) {
            let [first, coupling, second] = [dot(w[i], w[i]), dot(w[i], w[j]), dot(w[j], w[j])];
            if coupling * coupling > bound * first.max(second) {
                let turn = of_two_rows([[first, coupling], [coupling, second]]).map(|pair| pair.1);
                [w[i], w[j]] = turned([w[i], w[j]], turn);
                [v[i], v[j]] = turned([v[i], v[j]], turn);
                has_turned = true;
            }
        }
        if !has_turned {
            break;
        }
    }
    (w, v)
}

#[inline(always)]
fn turned<const N: usize>([x, y]: [Vector<N>; 2], turn: Matrix<2>) -> [Vector<N>; 2] {
    turn.map(|weights| from_fn(|i| dot([x[i], y[i]], weights)))
}

/// The length of a vector whose squares may underflow.
#[inline(always)]
fn norm(x: Vector<3>) -> f64 {
    let squares = dot(x, x);
    if squares > 1e-280 { squares.sqrt() } else { x[0].hypot(x[1]).hypot(x[2]) }
}
