//! Eigenvalues and singular values: a kernel where there is one, and otherwise Jacobi's method.
//!
//! A round of that method rotates each column of the left half against its partner in the right
//! half, all at once. Then the columns move on as players do in a tournament, so that in a sweep
//! every two meet once and all return to their places. An odd count gets a column of zeros, which
//! no rotation touches.

use jax_kernels::linalg::Routine;

use super::{Means, kernels};
use crate::ir::Axis::{Columns, Rows};
use crate::ir::{Linalg, Matrix, Op, Reducer};

/// Convergence is quadratic, and takes about ten sweeps.
const MAX_SWEEPS: usize = 60;
/// The rotations of a larger matrix gather more rounding error than LAPACK's method leaves.
const LARGEST_UNREFINED: usize = 48;

pub(super) fn expand(op: Linalg, a: Matrix<'_>, means: Means) -> Vec<Matrix<'_>> {
    // Scaling keeps squares in range. A matrix that is not finite has NaN in every result.
    let largest =
        super::blocked::pivot_size(a).reduce(Reducer::Max, Rows).reduce(Reducer::Max, Columns);
    let (scale, is_invalid) = (power_of_two(largest), !largest.lt(f64::INFINITY));
    let a = (a / scale).unless(is_invalid, 0.0);
    let has_faer = means == Means::Kernels && Routine::Svd.missing_feature().is_none();
    let mut results = match op {
        Linalg::Eigh { .. } if means == Means::Portable => eigh(a),
        Linalg::Eigh { .. } => kernels::eigh(op, a),
        Linalg::Svd { full, .. } if !has_faer => svd(a, full),
        _ => kernels::spectral(op, a),
    };
    results[0] = results[0] * scale;
    results.truncate(if op.gives_only_values() { 1 } else { 3 });
    let poison = scale.filled([1, 1], 1.0).unless(is_invalid, f64::NAN);
    results.into_iter().map(|x| x * poison).collect()
}

/// For each column, a power of two near its largest element.
pub(crate) fn column_scales(a: Matrix<'_>) -> Matrix<'_> {
    power_of_two(a.abs().reduce(Reducer::Max, Rows))
}

/// Rounds down to a normal power of two, by which division is exact. Zero becomes 1.
fn power_of_two(x: Matrix<'_>) -> Matrix<'_> {
    let [bits, exponent] =
        [x, x.filled([1, 1], f64::INFINITY)].map(|x| x.bitcast(x.dtype().unsigned()));
    let power = (bits & exponent).bitcast(x.dtype());
    let least = if x.dtype().size() == 8 { f64::MIN_POSITIVE } else { f32::MIN_POSITIVE.into() };
    power.unless(power.eq(0.0), least).unless(x.eq(0.0), 1.0)
}

fn squared_lengths(x: Matrix<'_>) -> Matrix<'_> {
    (x.conj() * x).real().sum(Rows)
}

/// Removes the drift in length that many rotations leave.
fn normalized(v: Matrix<'_>) -> Matrix<'_> {
    v / squared_lengths(v).sqrt()
}

fn columns_from<'a>(x: Matrix<'a>, order: Matrix<'a>) -> Matrix<'a> {
    x.transposed().rows_from(order).transposed()
}

fn halves(x: Matrix<'_>) -> [Matrix<'_>; 2] {
    x.split(Columns, x.size()[1] / 2)
}

/// One plane rotation for each pair of columns.
#[derive(Clone, Copy)]
struct Rotations<'a> {
    cosine: Matrix<'a>,
    sine: Matrix<'a>,
    is_needed: Matrix<'a>,
}

impl<'a> Rotations<'a> {
    /// Those that make each `[[first, coupling], [conj(coupling), second]]` diagonal.
    fn new([first, second]: [Matrix<'a>; 2], coupling: Matrix<'a>, is_needed: Matrix<'a>) -> Self {
        let (gap, size) = ((second - first) * 0.5, coupling.abs());
        let [x, y] = [gap.abs(), size].map(|length| length / size.max(gap.abs()));
        let tangent = y / (x + (x * x + y * y).sqrt());
        let tangent = tangent.unless(gap.lt(0.0), -tangent);
        let secant = (tangent * tangent + 1.0).sqrt();
        Self {
            cosine: secant.filled([1, 1], 1.0) / secant.unless(!is_needed, 1.0),
            sine: (coupling / size * (tangent / secant)).only(is_needed),
            is_needed,
        }
    }

    /// Rotates the columns, and moves them to their places for the next round.
    fn apply(self, x: Matrix<'a>) -> Matrix<'a> {
        let [p, q] = halves(x);
        let (p, q) = (p * self.cosine - q * self.sine.conj(), p * self.sine + q * self.cosine);
        let half = p.size()[1];
        if half == 1 {
            return Matrix::join(Columns, &[p, q]);
        }
        let part = |x: Matrix<'a>, range| x.slice(Columns, range);
        Matrix::join(
            Columns,
            &[
                part(p, 0..1),
                part(q, 0..1),
                part(p, 1..half - 1),
                part(q, 1..half),
                part(p, half - 1..half),
            ],
        )
    }
}

/// Transforms a matrix, and says by which rotations.
type Round = for<'a> fn(Matrix<'a>) -> (Matrix<'a>, Rotations<'a>);

/// Sweeps a square matrix until nothing rotates. Returns it, and the product of the rotations.
fn sweep(a: Matrix<'_>, round: Round) -> [Matrix<'_>; 2] {
    let n = a.size()[0];
    let even = [n.next_multiple_of(2); 2];
    let is_moving = a.filled([1, even[0] / 2], 0.0).eq(0.0);
    let start = [is_moving, a.padded(even), a.identity(even)];
    let [_, a, v] = Matrix::iterate(MAX_SWEEPS, start, |_, [is_moving, a, v]| {
        let start = [a, v, is_moving.filled(is_moving.size(), 0.0)];
        let [a, v, has_moved] = Matrix::iterate(even[0] - 1, start, |_, [a, v, has_moved]| {
            let (a, rotations) = round(a);
            [a, rotations.apply(v), has_moved | rotations.is_needed]
        });
        [has_moved, a, v]
    });
    [a, v].map(|x| x.slice(Rows, 0..n).slice(Columns, 0..n))
}

fn eigenvectors(a: Matrix<'_>) -> Matrix<'_> {
    let [_, v] = sweep(a, |a| {
        let [[a00, a01], [a10, a11]] = a.split(Rows, a.size()[0] / 2).map(halves);
        let [first, second] = [a00, a11].map(|x| x.real().diagonal());
        // Rounding leaves a part that is not Hermitian, which no rotation would ever remove.
        let coupling = ((a01 + a10.conj()) * 0.5).diagonal();
        let negligible = (first * second).abs().sqrt().max(0.125) * a.dtype().epsilon();
        let rotations = Rotations::new([first, second], coupling, coupling.abs().gt(negligible));
        (rotations.apply(rotations.apply(a).adjoint()), rotations)
    });
    normalized(v)
}

fn eigh(a: Matrix<'_>) -> Vec<Matrix<'_>> {
    let mut v = eigenvectors(a);
    if a.size()[0] > LARGEST_UNREFINED {
        // A step of Newton's method makes the vectors orthogonal, and about two more sweeps aim them.
        v = v * 1.5 - v.dot(v.adjoint().dot(v)) * 0.5;
        v = v.dot(eigenvectors(v.adjoint().dot(a.dot(v))));
    }
    // Rayleigh quotients carry none of the rounding that the rotated diagonal has gathered.
    let (values, order) = (v.conj() * a.dot(v)).real().sum(Rows).sorted();
    vec![values, columns_from(v, order)]
}

/// Rotates the columns of a triangular factor until they are orthogonal.
fn svd<'a>(a: Matrix<'a>, full: bool) -> Vec<Matrix<'a>> {
    let [m, n] = a.size();
    if m < n {
        let results = svd(a.adjoint(), full);
        return vec![results[0], results[2], results[1]];
    }
    let qr = |a: Matrix<'a>, full| a.apply(Op::Linalg(Linalg::Qr { full }), &[]);
    let outer = qr(a, full);
    let r = outer[1].slice(Rows, 0..n);
    let [w, v] = sweep(r, |w| {
        let ([p, q], epsilon) = (halves(w), w.dtype().epsilon());
        let ([first, second], coupling) = ([p, q].map(squared_lengths), (p.conj() * q).sum(Rows));
        let is_oblique = coupling.abs().gt(first.sqrt() * second.sqrt() * (2.0 * epsilon));
        // Shorter columns are rounding noise, which may shrink without ever becoming orthogonal.
        let are_long = first.gt(epsilon.powi(4)) & second.gt(epsilon.powi(4));
        let rotations = Rotations::new([first, second], coupling, is_oblique & are_long);
        (rotations.apply(w), rotations)
    });
    let (negated, order) = (-(squared_lengths(w) / squared_lengths(v)).sqrt()).sorted();
    // Unlike a division by the lengths, this gives directions for columns of zeros too.
    let inner = qr(columns_from(w, order), false);
    let directions = inner[0].unless(inner[1].diagonal().real().lt(0.0), -inner[0]);
    let [spanning, beyond] = outer[0].split(Columns, n);
    let u = Matrix::join(Columns, &[spanning.dot(directions), beyond]);
    vec![-negated, u, columns_from(normalized(v), order)]
}
