//! Tiny systems, entry by entry. The result is only slices and elementwise operations, so it fuses
//! with its neighbours, and its vector lanes run along the stack of matrices.

use crate::ir::Axis::{Columns, Rows};
use crate::ir::{Axis, Linalg, Matrix};
use crate::{ArrayType, DType};

/// The most rows and columns of a tiny matrix. The number of operations grows with its cube.
const LIMIT: usize = 4;

pub(super) fn applies(op: Linalg, a: &ArrayType) -> bool {
    use Linalg::*;
    matches!(op, Cholesky | TriangularSolve { .. } | Lu | Solve { .. })
        && a.shape.iter().rev().take(2).all(|&length| length <= LIMIT)
}

/// Rows of 1 by 1 matrices.
type Entries<'a> = Vec<Vec<Matrix<'a>>>;

pub(super) fn expand<'a>(op: Linalg, operands: &[Matrix<'a>]) -> Vec<Matrix<'a>> {
    let a: Entries = lines(operands[0], Rows).into_iter().map(|row| lines(row, Columns)).collect();
    let mut b = lines(operands[operands.len() - 1], Rows);
    match op {
        Linalg::Cholesky => return vec![assembled(&cholesky(a))],
        Linalg::Lu => return Elimination::of(a).results(),
        Linalg::TriangularSolve { lower, unit_diagonal } => {
            substitute(|i, j| a[i][j], lower, unit_diagonal, &mut b);
        }
        // The given factors would have to be stored. These merge with those of any other solve.
        _ => Elimination::of(a).solve(op == Linalg::Solve { transposed: true }, &mut b),
    }
    vec![Matrix::join(Rows, &b)]
}

fn lines(x: Matrix<'_>, axis: Axis) -> Vec<Matrix<'_>> {
    (0..x.size()[axis as usize]).map(|i| x.slice(axis, i..i + 1)).collect()
}

fn assembled<'a>(entries: &Entries<'a>) -> Matrix<'a> {
    Matrix::join(Columns, &entries.concat()).reshaped([entries.len(), entries[0].len()])
}

fn cholesky(mut a: Entries<'_>) -> Entries<'_> {
    for i in 0..a.len() {
        for j in 0..=i {
            let rest = (0..j).fold(a[i][j], |rest, k| rest - a[i][k] * a[j][k].conj());
            a[i][j] =
                if i == j { rest.real().sqrt().convert(rest.dtype()) } else { rest / a[j][j] };
        }
        let zero = a[i][i].filled([1, 1], 0.0);
        a[i][i + 1..].fill(zero);
    }
    a
}

/// Replaces the rows of the right side by those of the solution.
fn substitute<'a>(
    a: impl Fn(usize, usize) -> Matrix<'a>,
    lower: bool,
    unit_diagonal: bool,
    rows: &mut [Matrix<'a>],
) {
    let order: Vec<_> =
        (0..rows.len()).map(|i| if lower { i } else { rows.len() - 1 - i }).collect();
    for (done, &i) in order.iter().enumerate() {
        let rest = order[..done].iter().fold(rows[i], |rest, &j| rest - a(i, j) * rows[j]);
        rows[i] = if unit_diagonal { rest } else { rest / a(i, i) };
    }
}

/// Exchanges two rows where a condition holds.
#[derive(Clone, Copy)]
struct Exchange<'a> {
    rows: [usize; 2],
    condition: Matrix<'a>,
}

impl<'a> Exchange<'a> {
    fn of_pair(self, x: Matrix<'a>, y: Matrix<'a>) -> (Matrix<'a>, Matrix<'a>) {
        (x.unless(self.condition, y), y.unless(self.condition, x))
    }

    fn apply(self, rows: &mut [Matrix<'a>]) {
        let [i, j] = self.rows;
        (rows[i], rows[j]) = self.of_pair(rows[i], rows[j]);
    }
}

/// Gaussian elimination with partial pivoting.
struct Elimination<'a> {
    factors: Entries<'a>,
    exchanges: Vec<Exchange<'a>>,
}

impl<'a> Elimination<'a> {
    fn of(mut a: Entries<'a>) -> Self {
        let (m, n, mut exchanges) = (a.len(), a[0].len(), Vec::new());
        for k in 0..m.min(n) {
            for exchange in Self::pivoting(&a, k) {
                let (above, below) = a.split_at_mut(exchange.rows[1]);
                for (x, y) in above[k].iter_mut().zip(&mut below[0]) {
                    (*x, *y) = exchange.of_pair(*x, *y);
                }
                exchanges.push(exchange);
            }
            let divisor = a[k][k].unless(a[k][k].eq(0.0), 1.0);
            for i in k + 1..m {
                a[i][k] = a[i][k] / divisor;
                for j in k + 1..n {
                    a[i][j] = a[i][j] - a[i][k] * a[k][j];
                }
            }
        }
        Self { factors: a, exchanges }
    }

    /// Exchanges of row `k` with each later one. Only that with the first largest entry happens.
    fn pivoting(a: &Entries<'a>, k: usize) -> Vec<Exchange<'a>> {
        let mut largest = super::blocked::pivot_size(a[k][k]);
        let mut exchanges: Vec<Exchange> = Vec::new();
        for (i, row) in a.iter().enumerate().skip(k + 1) {
            let size = super::blocked::pivot_size(row[k]);
            let condition = size.gt(largest);
            largest = largest.unless(condition, size);
            exchanges
                .iter_mut()
                .for_each(|earlier| earlier.condition = earlier.condition & !condition);
            exchanges.push(Exchange { rows: [k, i], condition });
        }
        exchanges
    }

    fn results(self) -> Vec<Matrix<'a>> {
        let zero = self.factors[0][0].filled([1, 1], 0.0).real().convert(DType::I32);
        let mut permutation: Vec<_> = (0..self.factors.len()).map(|i| zero + i as f64).collect();
        let mut pivots = permutation[..permutation.len().min(self.factors[0].len())].to_vec();
        for exchange @ Exchange { rows: [k, i], condition } in self.exchanges {
            exchange.apply(&mut permutation);
            pivots[k] = pivots[k].unless(condition, i as f64);
        }
        let [pivots, permutation] = [pivots, permutation].map(|row| Matrix::join(Columns, &row));
        vec![assembled(&self.factors), pivots, permutation]
    }

    fn solve(&self, transposed: bool, rows: &mut [Matrix<'a>]) {
        if transposed {
            substitute(|i, j| self.factors[j][i], true, false, rows);
            substitute(|i, j| self.factors[j][i], false, true, rows);
            self.exchanges.iter().rev().for_each(|exchange| exchange.apply(rows));
        } else {
            self.exchanges.iter().for_each(|exchange| exchange.apply(rows));
            substitute(|i, j| self.factors[i][j], true, true, rows);
            substitute(|i, j| self.factors[i][j], false, false, rows);
        }
    }
}
