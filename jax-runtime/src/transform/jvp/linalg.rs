//! Derivatives of factorisations and solves. Each reuses the primal results.

use super::{Dual, Duals, primals};
use crate::error::{Result, error};
use crate::ir::Axis::{Columns, Rows};
use crate::ir::{Builder, Linalg, Matrix, Op, Value};

pub(super) fn rule(b: &mut Builder, op: Linalg, inputs: &[Dual]) -> Result<Duals> {
    let operands = primals(inputs);
    if let Linalg::TriangularSolve { .. } | Linalg::Solve { .. } = op {
        let primal = b.emit(Op::Linalg(op), &operands);
        return Ok(smallvec::smallvec![Dual { primal, tangent: solve(b, op, inputs, primal) }]);
    }
    let (a, da) = (operands[0], inputs[0].tangent_or_zeros(b));
    let [m, n] = *b.shape(a).last_chunk().expect("a matrix has two axes");
    // The derivatives of values need the vectors too.
    let complete = match op {
        Linalg::Qr { full: true } if m > n => return Err(not_unique("qr")),
        Linalg::Svd { vectors: true, full: true, .. } if m != n => return Err(not_unique("svd")),
        Linalg::Svd { library, .. } => Linalg::Svd { vectors: true, full: false, library },
        Linalg::Eigh { library, .. } => Linalg::Eigh { vectors: true, library },
        Linalg::Eig { library, .. } => Linalg::Eig { vectors: true, library },
        _ => op,
    };
    let results = b.emit_many(Op::Linalg(complete), &[a]);
    let tangents = match b.ty(a).size() {
        0 => Vec::new(),
        _ => b.matrices(&[&[a, da], &results[..]].concat(), |x| match op {
            Linalg::Cholesky => vec![cholesky(x[1], x[2])],
            Linalg::Lu => vec![lu(x[1].rows_from(x[4]), x[2])],
            Linalg::Qr { .. } => qr(x[0], x[1], x[2], x[3]),
            Linalg::Eigh { .. } => eigh(x[1], x[2], x[3]),
            Linalg::Eig { .. } => eig(x[1].convert(x[2].dtype()), x[2], x[3]),
            _ => svd(x[1], x[2], x[3], x[4]),
        }),
    };
    let count = if op.gives_only_values() { 1 } else { results.len() };
    Ok((0..count).map(|i| Dual { primal: results[i], tangent: tangents.get(i).copied() }).collect())
}

fn not_unique(name: &str) -> crate::Error {
    error!(
        Unsupported,
        "{name}: the extra columns of a full factor have no derivative; use `Extent::Reduced`"
    )
}

/// The same solve, of `db - da x`.
fn solve(b: &mut Builder, op: Linalg, inputs: &[Dual], x: Value) -> Option<Value> {
    let (right_side, known) = inputs.split_last()?;
    let change = known[0].tangent.map(|da| {
        b.matrices(&[da, x], |x| {
            let da = match op {
                Linalg::TriangularSolve { lower, unit_diagonal } => {
                    x[0].triangle(lower, unit_diagonal)
                }
                Linalg::Solve { transposed: true } => x[0].transposed(),
                _ => x[0],
            };
            vec![-da.dot(x[1])]
        })[0]
    });
    let residual = super::sum(b, right_side.tangent, change)?;
    Some(b.emit(Op::Linalg(op), &[&primals(known)[..], &[residual]].concat()))
}

fn cholesky<'a>(da: Matrix<'a>, l: Matrix<'a>) -> Matrix<'a> {
    let inner = l.solve(true, false, da.over_upper(l.adjoint()));
    l.dot(inner.triangle(true, false).unless(inner.on_diagonal(), inner * 0.5))
}

/// `da` has its rows permuted. Both factors are extended to squares by an identity.
fn lu<'a>(da: Matrix<'a>, factors: Matrix<'a>) -> Matrix<'a> {
    let ([m, n], identity) = (da.size(), |size| da.identity([size; 2]));
    let k = m.min(n);
    let l = factors.slice(Columns, 0..k).triangle(true, true).padded([m, m]) + identity(m);
    let u = factors.slice(Rows, 0..k).triangle(false, false).padded([n, n]);
    let u = u.unless(u.index(Rows).ge(k as f64), identity(n));
    let inner = l.solve(true, true, da).over_upper(u);
    l.dot(inner.triangle(true, true)) + inner.triangle(false, false).dot(u)
}

fn qr<'a>(a: Matrix<'a>, da: Matrix<'a>, q: Matrix<'a>, r: Matrix<'a>) -> Vec<Matrix<'a>> {
    // The first `k` columns determine `q`.
    let k = r.size()[0];
    let scaled = da.slice(Columns, 0..k).over_upper(r.slice(Columns, 0..k));
    let inner = q.adjoint().dot(scaled);
    let below = inner.triangle(true, true);
    let mut rotation = below - below.adjoint();
    if a.dtype().is_complex() {
        // The diagonal of `r` stays real.
        rotation = rotation.unless(inner.on_diagonal(), inner - inner.real());
    }
    let dq = q.dot(rotation - inner) + scaled;
    let dr = q.adjoint().dot(da) - rotation.dot(r);
    vec![dq, dr.triangle(false, false)]
}

/// `x[i, j] / gaps[i, j]` off the diagonal, and zero on it.
fn over_gaps<'a>(x: Matrix<'a>, gaps: Matrix<'a>) -> Matrix<'a> {
    let on_diagonal = x.on_diagonal();
    x.only(!on_diagonal) / gaps.unless(on_diagonal, 1.0)
}

fn eigh<'a>(da: Matrix<'a>, w: Matrix<'a>, v: Matrix<'a>) -> Vec<Matrix<'a>> {
    let inner = v.adjoint().dot(da).dot(v);
    vec![inner.diagonal().real(), v.dot(over_gaps(inner, w - w.transposed()))]
}

fn eig<'a>(da: Matrix<'a>, w: Matrix<'a>, v: Matrix<'a>) -> Vec<Matrix<'a>> {
    let held = v.apply(Op::StopGradient, &[])[0];
    let lu = held.apply(Op::Linalg(Linalg::Lu), &[]);
    let inner =
        v.apply(Op::Linalg(Linalg::Solve { transposed: false }), &[lu[0], lu[2], da.dot(v)])[0];
    let dv = v.dot(over_gaps(inner, w - w.transposed()));
    // Each vector keeps its length, and its largest element stays real.
    let is_largest = v.index(Rows).eq(v.real().abs().only(v.imag().eq(0.0)).argmax(Rows));
    let stretch = (v.conj() * dv).real().sum(Rows);
    let turn = (dv - dv.real()).only(is_largest).sum(Rows) / v.real().only(is_largest).sum(Rows);
    vec![inner.diagonal(), dv - v * (stretch + turn)]
}

fn svd<'a>(da: Matrix<'a>, s: Matrix<'a>, u: Matrix<'a>, v: Matrix<'a>) -> Vec<Matrix<'a>> {
    let inner = u.adjoint().dot(da).dot(v);
    let gaps = (s + s.transposed()) * (s - s.transposed());
    let mixing = |x: Matrix<'a>| over_gaps(x + x.adjoint(), gaps);
    let (mut left, right) = (mixing(inner * s), mixing(inner * s.transposed()));
    let inverse = s.eq(0.0);
    let inverse = (!inverse).convert(s.dtype()) / s.unless(inverse, 1.0);
    if da.dtype().is_complex() {
        left = left.unless(inner.on_diagonal(), (inner - inner.real()) * inverse);
    }
    // A factor that is not square also moves out of its own span.
    let tangent = |factor: Matrix<'a>, within, da: Matrix<'a>, other| {
        let [rows, columns] = factor.size();
        if rows == columns {
            return factor.dot(within);
        }
        let moved = da.dot(other) * inverse;
        factor.dot(within - factor.adjoint().dot(moved)) + moved
    };
    vec![inner.diagonal().real(), tangent(u, left, da, v), tangent(v, right, da.adjoint(), u)]
}
