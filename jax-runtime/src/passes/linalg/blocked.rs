//! Halves large factorisations and solves, which leaves most of the work to matrix products.

use crate::ir::Axis::{Columns, Rows};
use crate::ir::{Linalg, Matrix, Op};

/// The largest block that is not halved.
const BLOCK: usize = 64;
/// With fewer right sides than this a solve is bound by memory, and products would gain nothing.
const MANY_COLUMNS: usize = 8;

/// `None` if the operation is best done whole.
pub(super) fn expand<'a>(op: Linalg, x: &[Matrix<'a>]) -> Option<Vec<Matrix<'a>>> {
    let [m, n] = x[0].size();
    // Whole vectors fit in a multiple of 16.
    let half = Some(m.min(n)).filter(|&steps| steps > BLOCK)?.div_ceil(32) * 16;
    match op {
        Linalg::Cholesky => Some(vec![cholesky(x[0], half)]),
        Linalg::Lu => Some(lu(x[0], half)),
        Linalg::TriangularSolve { lower, unit_diagonal } if x[1].size()[1] >= MANY_COLUMNS => {
            let (a, b) = (quarters(x[0], half), x[1].split(Rows, half));
            let (first, second) = if lower { (0, 1) } else { (1, 0) };
            let mut x = b;
            x[first] = a[first][first].solve(lower, unit_diagonal, b[first]);
            let rest = b[second] - a[second][first].dot(x[first]);
            x[second] = a[second][second].solve(lower, unit_diagonal, rest);
            Some(vec![Matrix::join(Rows, &x)])
        }
        _ => None,
    }
}

fn quarters(a: Matrix<'_>, half: usize) -> [[Matrix<'_>; 2]; 2] {
    a.split(Rows, half).map(|rows| rows.split(Columns, half))
}

fn assembled(quarters: [[Matrix<'_>; 2]; 2]) -> Matrix<'_> {
    Matrix::join(Rows, &quarters.map(|row| Matrix::join(Columns, &row)))
}

fn cholesky<'a>(a: Matrix<'a>, half: usize) -> Matrix<'a> {
    let factor = |a: Matrix<'a>| a.apply(Op::Linalg(Linalg::Cholesky), &[])[0];
    let [[a00, a01], [a10, a11]] = quarters(a, half);
    let l00 = factor(a00);
    let l10 = l00.solve(true, false, a10.adjoint()).adjoint();
    assembled([[l00, a.filled(a01.size(), 0.0)], [l10, factor(a11 - l10.dot(l10.adjoint()))]])
}

fn lu(a: Matrix<'_>, half: usize) -> Vec<Matrix<'_>> {
    let [left, right] = a.split(Columns, half);
    let first = left.apply(Op::Linalg(Linalg::Lu), &[]);
    let ([f00, f10], [a01, a11]) =
        (first[0].split(Rows, half), right.rows_from(first[2]).split(Rows, half));
    let f01 = f00.solve(true, true, a01);
    let second = (a11 - f10.dot(f01)).apply(Op::Linalg(Linalg::Lu), &[]);
    let [settled, unsettled] = first[2].split(Columns, half);
    let reordered = unsettled.transposed().rows_from(second[2]).transposed();
    vec![
        assembled([[f00, f01], [f10.rows_from(second[2]), second[0]]]),
        Matrix::join(Columns, &[first[1], second[1] + half as f64]),
        Matrix::join(Columns, &[settled, reordered]),
    ]
}

/// What pivots are chosen by, as in LAPACK.
pub(super) fn pivot_size(x: Matrix<'_>) -> Matrix<'_> {
    if x.dtype().is_complex() { x.real().abs() + x.imag().abs() } else { x.abs() }
}

/// Factorises a block with a loop of plain operations. Masks keep every step's shapes the same.
pub(super) fn cholesky_by_columns(a: Matrix<'_>) -> Matrix<'_> {
    let [factor] = Matrix::iterate(a.size()[0], [a], |k, [a]| {
        let (i, j) = (a.slice(Columns, 0..1).index(Rows), a.slice(Rows, 0..1).index(Columns));
        let column = a.only(j.eq(k)).sum(Columns);
        let root = column.only(i.eq(k)).sum(Rows).real().sqrt().convert(a.dtype());
        let column = (column / root).unless(i.eq(k), root);
        [a.unless(j.gt(k), a - column * column.adjoint()).unless(j.eq(k), column)]
    });
    factor.triangle(true, false)
}

/// LU with partial pivoting, in the manner of [`cholesky_by_columns`].
pub(super) fn lu_by_columns(a: Matrix<'_>) -> Vec<Matrix<'_>> {
    let [m, n] = a.size();
    let (pivots, order) =
        (a.filled([1, m.min(n)], 0.0).index(Columns), a.filled([m, 1], 0.0).index(Rows));
    let [factors, pivots, order] =
        Matrix::iterate(m.min(n), [a, pivots, order], |k, [a, pivots, order]| {
            let (i, j) = (order.index(Rows), a.slice(Rows, 0..1).index(Columns));
            let column = a.only(j.eq(k)).sum(Columns);
            let pivot = pivot_size(column).unless(i.lt(k), -1.0).argmax(Rows);
            let [(a, row), (column, divisor), (order, _)] = [a, column, order].map(|x| {
                let [old, new] = [k, pivot].map(|row| x.only(i.eq(row)).sum(Rows));
                (x.unless(i.eq(pivot), old).unless(i.eq(k), new), new)
            });
            let multipliers = column / divisor.unless(divisor.eq(0.0), 1.0);
            let eliminated = (a - multipliers * row).unless(j.eq(k), multipliers);
            [
                a.unless(i.gt(k) & j.ge(k), eliminated),
                pivots.unless(pivots.index(Columns).eq(k), pivot),
                order,
            ]
        });
    vec![factors, pivots, order.transposed()]
}
