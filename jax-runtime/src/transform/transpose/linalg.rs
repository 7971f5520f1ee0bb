//! The transposes of solves and Fourier transforms.

use super::Argument;
use crate::ArrayType;
use crate::ir::{BinaryOp, Builder, CompareOp, Fft, Library, Linalg, Op, Padding, UnaryOp, Value};

/// `None` unless the operation is a solve, and only its right side is linear.
pub(super) fn solve(
    b: &mut Builder,
    op: Linalg,
    operands: &mut [Argument],
    ct: Value,
) -> Option<()> {
    let (right_side, known) = operands.split_last_mut()?;
    let mut known: Vec<_> = known.iter().map(|x| x.known()).collect::<Option<_>>()?;
    let op = match op {
        Linalg::Solve { transposed } => Linalg::Solve { transposed: !transposed },
        Linalg::TriangularSolve { lower, unit_diagonal } => {
            known = b.matrices(&known, |a| vec![a[0].transposed()]);
            Linalg::TriangularSolve { lower: !lower, unit_diagonal }
        }
        _ => return None,
    };
    known.push(ct);
    right_side.accumulate(b, |b| b.emit(Op::Linalg(op), &known));
    Some(())
}

/// The cotangent of an operand of type `ty`.
pub(super) fn fft(b: &mut Builder, op: Fft, library: Library, ty: &ArrayType, ct: Value) -> Value {
    let axis = ty.ndim() - 1;
    match op {
        // These matrices are symmetric.
        Fft::Forward | Fft::Inverse => b.emit(Op::Fft(op, library), &[ct]),
        Fft::Real => {
            let high = (ty.shape[axis] - b.shape(ct)[axis]) as isize;
            let padded = b.pad_axis(ct, axis, Padding { high, ..Padding::default() }, 0.0);
            let spectrum = b.emit(Op::Fft(Fft::Forward, library), &[padded]);
            b.unary(UnaryOp::Real, spectrum)
        }
        Fft::InverseReal(length) => {
            // A coefficient also stands for its mirror image, unless it is its own.
            let index = b.iota(crate::DType::I64, &ty.shape, axis);
            let ends = [0.0, length.div_ceil(2) as f64]
                .map(|end| b.compare_with(CompareOp::Eq, index, end));
            let is_single = b.or(ends[0], ends[1]);
            let real = ty.with_dtype(ty.dtype.real());
            let [once, twice] = [1.0, 2.0].map(|count| b.full(&real, count / length as f64));
            let weights = b.select(is_single, once, twice);
            let spectrum = b.emit(Op::Fft(Fft::Real, library), &[ct]);
            let [re, im] = [UnaryOp::Real, UnaryOp::Imag].map(|part| {
                let part = b.unary(part, spectrum);
                b.mul(part, weights)
            });
            let im = b.unary(UnaryOp::Neg, im);
            b.binary(BinaryOp::Complex, re, im)
        }
    }
}
