//! Translates factorisations and solves: StableHLO's two, and JAX's calls to LAPACK.
//!
//! LAPACK's options are letters. Its status is 0 unless a Cholesky factorisation fails, since every
//! other failure shows as NaN in the results. What it leaves undefined is zero.

use super::{Step, emit, emit_many, reshape, unsupported, zeros};
use crate::error::{Result, ensure};
use crate::ir::Axis::{Columns, Rows};
use crate::ir::{Linalg, Matrix, Op, Reducer};
use crate::lax::{self, cast};
use crate::shape::{Dims, inserted};
use crate::{Array, DType, trace};

/// Records a formula over stacks of matrices.
fn formula<const N: usize>(
    operands: [&Array; N],
    body: impl for<'a> FnOnce([Matrix<'a>; N]) -> Vec<Matrix<'a>>,
) -> Result<Vec<Array>> {
    let rank = operands[0].ndim();
    let fits = operands.iter().all(|x| x.ndim() == rank && x.dtype().is_inexact());
    ensure!(rank >= 2 && fits, "the operands must be stacks of floating-point or complex matrices");
    let results = trace::record(operands, |b, x| {
        Ok(b.matrices(x, |x| body(std::array::from_fn(|i| x[i]))).into())
    });
    Ok(results?.into_vec())
}

fn widened(x: &Array) -> Array {
    if x.dtype().is_float() { cast(x, x.dtype().promote(DType::F32), false) } else { x.clone() }
}

/// The Hermitian matrix that has one triangle of `a`.
fn hermitian(a: &Array, lower: bool) -> Result<Array> {
    Linalg::Cholesky.infer(&[a.ty()]).map_err(|error| error.context(a.ty()))?;
    let mirrored = formula([a], |[a]| {
        let (row, column) = (a.index(Rows), a.index(Columns));
        vec![a.unless(if lower { row.lt(column) } else { row.gt(column) }, a.adjoint())]
    });
    Ok(mirrored?.remove(0))
}

/// The factor in the given triangle, and whether the matrix is not positive definite.
fn factor(a: &Array, lower: bool) -> Result<Vec<Array>> {
    let l = emit(Op::Linalg(Linalg::Cholesky), &[&hermitian(a, lower)?])?;
    formula([&l], |[l]| {
        let failed =
            (!l.diagonal().real().gt(0.0)).reduce(Reducer::Or, Rows).reduce(Reducer::Or, Columns);
        vec![if lower { l } else { l.adjoint() }, failed]
    })
}

pub(super) fn cholesky(step: &Step) -> Result<Array> {
    let [a] = step.operands()?;
    let results = factor(&widened(a), step.op.flag("lower")?)?;
    let failed = lax::broadcast_trailing(&results[1], a.shape());
    Ok(cast(
        &lax::select(failed, lax::full_like(&results[0], f64::NAN), &results[0]),
        a.dtype(),
        false,
    ))
}

struct System {
    on_left: bool,
    lower: bool,
    unit_diagonal: bool,
    /// LAPACK's letter for the matrix itself, its transpose or its adjoint.
    form: u8,
}

impl System {
    fn solve(self, step: &Step) -> Result<Array> {
        let ([a, b], Self { on_left, lower, unit_diagonal, form }) = (step.operands()?, self);
        let (matrix, sides) = (widened(a), widened(b));
        let mut shape = Dims::from_slice(b.shape());
        if let (false, [.., rows, columns]) = (on_left, &mut shape[..]) {
            std::mem::swap(rows, columns);
        }
        Linalg::TriangularSolve { lower, unit_diagonal }
            .infer(&[matrix.ty(), &sides.ty().with_shape(&shape)])?;
        let solution = formula([&matrix, &sides], |[a, b]| {
            // A system on the right is the transpose of one on the left.
            let is_transposed = (form != b'N') == on_left;
            let a = if form == b'C' { a.conj() } else { a };
            let a = if is_transposed { a.transposed() } else { a };
            let solve = |b| a.solve(lower != is_transposed, unit_diagonal, b);
            vec![if on_left { solve(b) } else { solve(b.transposed()).transposed() }]
        })?;
        Ok(cast(&solution[0], b.dtype(), false))
    }
}

pub(super) fn triangular_solve(step: &Step) -> Result<Array> {
    let form = match step.op.word("transpose_a")? {
        "NO_TRANSPOSE" => b'N',
        "TRANSPOSE" => b'T',
        "ADJOINT" => b'C',
        _ => return Err(unsupported("this value of `transpose_a`")),
    };
    let flag = |name| step.op.flag(name);
    let (on_left, lower, unit_diagonal) =
        (flag("left_side")?, flag("lower")?, flag("unit_diagonal")?);
    System { on_left, lower, unit_diagonal, form }.solve(step)
}

pub(super) fn rule(target: &str, step: &Step) -> Result<Option<Vec<Array>>> {
    let typed = target.strip_prefix("lapack_").and_then(|name| name.strip_suffix("_ffi"));
    let routine = typed.and_then(|name| name.strip_prefix(['s', 'd', 'c', 'z'])).unwrap_or(target);
    let letter = |name| step.op.natural(name).map(|code| code as u8);
    let operand = || step.operands().map(|[a]| a);
    let primitive = |op, a: &Array| emit_many(Op::Linalg(op), std::slice::from_ref(a));
    let results = match routine {
        "potrf" => {
            let mut results = factor(operand()?, letter("uplo")? == b'L')?;
            results[1] = cast(&results[1], DType::I32, false);
            results
        }
        "trsm" => {
            let (on_left, lower) = (letter("side")? == b'L', letter("uplo")? == b'L');
            let (unit_diagonal, form) = (letter("diag")? == b'U', letter("trans_x")?);
            vec![System { on_left, lower, unit_diagonal, form }.solve(step)?]
        }
        "getrf" => {
            let factors = primitive(Linalg::Lu, operand()?)?;
            vec![factors[0].clone(), lax::add(&factors[1], 1)]
        }
        "geqrf" | "Qr" => {
            Linalg::Lu.infer(&[operand()?.ty()])?;
            formula([operand()?], |[a]| reflectors(a))?
        }
        "orgqr" | "ungqr" | "ProductOfElementaryHouseholderReflectors" => {
            let [a, scales] = step.operands()?;
            Linalg::Lu.infer(&[a.ty()])?;
            let fits = scales.dtype() == a.dtype()
                && scales.shape().split_last().map(|own| own.1) == Some(&a.shape()[..a.ndim() - 2]);
            ensure!(fits, "there must be a vector of scales for each matrix, of its dtype");
            let row =
                lax::reshape(scales, &inserted(scales.shape(), scales.ndim().saturating_sub(1), 1));
            formula([a, &row], |[a, scales]| vec![product_of_reflectors(a, scales)])?
        }
        "syevd" | "heevd" => {
            let (a, vectors) =
                (hermitian(operand()?, letter("uplo")? == b'L')?, letter("mode")? == b'V');
            let results = primitive(Linalg::eigh(vectors), &a)?;
            vec![results.get(1).unwrap_or(&a).clone(), results[0].clone()]
        }
        "gesdd" | "gesvd" => {
            let (a, mode) = (operand()?, letter("mode")?);
            ensure!(b"ASN".contains(&mode), "the mode must be A, S or N");
            let mut results = primitive(Linalg::svd(mode != b'N', mode == b'A'), a)?;
            if let [_, _, v] = &mut results[..] {
                *v = formula([v], |[v]| vec![v.adjoint()])?.remove(0);
            }
            [vec![a.clone()], results].concat()
        }
        "geev" if letter("compute_left")? == b'V' => {
            return Err(unsupported("finding left eigenvectors"));
        }
        "geev" => {
            let (a, vectors) = (operand()?, letter("compute_right")? == b'V');
            let results = primitive(Linalg::eig(vectors), a)?;
            let values = match a.dtype().is_complex() {
                true => vec![results[0].clone()],
                false => vec![lax::real(&results[0]), lax::imag(&results[0])],
            };
            let left = zeros(&a.ty().with_dtype(results[0].dtype()));
            [&values[..], &[left], &results[1..]].concat()
        }
        _ => return Ok(None),
    };
    // Here a vector or a number is a matrix of one row.
    let declared = step.results.iter().enumerate().map(|(position, ty)| {
        results.get(position).map_or_else(|| Ok(zeros(ty)), |x| reshape(x, &ty.shape))
    });
    declared.collect::<Result<_>>().map(Some)
}

/// Column `index` of `a`.
fn column<'a>(a: Matrix<'a>, index: Matrix<'a>) -> Matrix<'a> {
    a.only(a.index(Columns).eq(index)).sum(Columns)
}

/// A QR factorisation in LAPACK's packed form, which the primitive does not give: `r` with the
/// Householder vectors below it, and a row of their scales.
fn reflectors(a: Matrix<'_>) -> Vec<Matrix<'_>> {
    let count = a.size()[0].min(a.size()[1]);
    let steps = Matrix::iterate(count, [a, a.filled([1, count], 0.0)], |j, [a, scales]| {
        let own = column(a, j);
        let row = own.index(Rows);
        let (head, tail) = (own.only(row.eq(j)).sum(Rows), own.only(row.gt(j)));
        // Dividing by the largest element keeps the squares in range.
        let (largest_of_tail, rest) = (tail.abs().reduce(Reducer::Max, Rows), own.only(row.ge(j)));
        let largest = largest_of_tail.max(head.abs());
        let length = ((rest / largest) * (rest / largest).conj()).real().sum(Rows).sqrt() * largest;
        let is_done = largest_of_tail.eq(0.0) & head.eq(head.real());
        let pivot =
            (-length).unless(head.real().lt(0.0), length).convert(a.dtype()).unless(is_done, head);
        let scale = ((pivot - head) / pivot).unless(is_done, 0.0);
        let vector = (tail / (head - pivot).unless(is_done, 1.0)).unless(row.eq(j), 1.0);

        let reflected = a - vector * (scale.conj() * (vector.conj() * a).sum(Rows));
        let packed = own.unless(row.eq(j), pivot).unless(row.gt(j), vector);
        let a = a.unless(a.index(Columns).gt(j), reflected).unless(a.index(Columns).eq(j), packed);
        [a, scales.unless(scales.index(Columns).eq(j), scale)]
    });
    steps.into()
}

fn product_of_reflectors<'a>(a: Matrix<'a>, scales: Matrix<'a>) -> Matrix<'a> {
    let count = scales.size()[1];
    Matrix::iterate(count, [a.identity(a.size()), a, scales], |turn, [q, a, scales]| {
        let j = -turn + (count as f64 - 1.0);
        let own = column(a, j);
        let vector = own.only(own.index(Rows).gt(j)).unless(own.index(Rows).eq(j), 1.0);
        [q - vector * (column(scales, j) * (vector.conj() * q).sum(Rows)), a, scales]
    })[0]
}
