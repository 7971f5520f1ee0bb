//! The QR factorisation by at most two reflections, with LAPACK's signs.

use super::{Matrix, Real, Vector, identity, load, store};
use crate::linalg::householder::{make_reflector, reflect};

pub(super) fn run<T: Real>(a: &[T], [m, n]: [usize; 2], results: &mut [&mut [u8]]) {
    let mut r = load::<T, 3>(a, [m, n], |i, j| i * n + j);
    let q = triangulate(&mut r, n.min(m - 1));
    let width = results[0].len() / size_of::<T>() / m;
    store::<T>(results[0], [m, width], |i, j| q[j][i]);
    store::<T>(results[1], [width, n], |i, j| if i <= j { r[j][i] } else { 0.0 });
}

/// Returns the columns of `q`, and leaves those of `r` on and above the diagonal. Only the first
/// `steps` columns have anything below it to remove.
#[inline(always)]
pub(super) fn triangulate<const N: usize>(columns: &mut [Vector<3>; N], steps: usize) -> Matrix<3> {
    let (mut weights, mut q) = ([0.0; 2], identity());
    for k in 0..N.min(2) {
        if k < steps {
            let (own, later) = columns.split_at_mut(k + 1);
            weights[k] = make_reflector(&mut own[k][k..]);
            reflect(weights[k], &own[k][k + 1..], later.iter_mut().map(|column| &mut column[k..]));
        }
    }
    for k in (0..N.min(2)).rev() {
        reflect(weights[k], &columns[k][k + 1..], q[k..].iter_mut().map(|column| &mut column[k..]));
    }
    q
}
