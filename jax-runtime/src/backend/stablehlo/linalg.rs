//! Factorisations, solves and Fourier transforms, with XLA's own operations where it has them.

use super::Hardware;
use super::syntax::array;
use super::writer::{Operand, Operands, Writer, array_types};
use crate::ArrayType;
use crate::error::Result;
use crate::ir::Axis::{Columns, Rows};
use crate::ir::{Builder, Fft, Linalg};
use crate::passes::linalg::{Means, column_scales, expand, is_trivial};

const MAX_QUICK_CHOLESKY_ROWS: usize = 16;

impl Writer<'_> {
    pub(super) fn linalg(
        &mut self,
        op: Linalg,
        x: &[Operand],
        results: &[ArrayType],
    ) -> Result<Operands> {
        let types = array_types(x);
        let is_native = !is_trivial(op, &types);
        match op {
            Linalg::Cholesky if is_native && !self.is_slow_to_factorise(&types[0]) => {
                let factor = self.emit("stablehlo.cholesky", x, "lower = true", results);
                // StableHLO leaves the other triangle open.
                self.compose(&factor, |b, l| b.matrices(l, |l| vec![l[0].triangle(true, false)]))
            }
            Linalg::TriangularSolve { lower, unit_diagonal } if is_native => {
                let attributes = format!(
                    "left_side = true, lower = {lower}, unit_diagonal = {unit_diagonal}, \
                     transpose_a = #stablehlo<transpose NO_TRANSPOSE>"
                );
                Ok(self.emit("stablehlo.triangular_solve", x, &attributes, results))
            }
            Linalg::Qr { .. } if is_native => self.qr(x, results),
            _ => {
                let expansion = Builder::new(self.location)
                    .subgraph(&types, |b, x| expand(b, op, x, Means::Portable))?;
                self.graph(&expansion, x)
            }
        }
    }

    /// Without a library, XLA's Cholesky factorisation multiplies whole blocks for each column.
    fn is_slow_to_factorise(&self, a: &ArrayType) -> bool {
        self.target.hardware() == Hardware::Cpu && a.shape[a.ndim() - 1] > MAX_QUICK_CHOLESKY_ROWS
    }

    /// XLA's compiler expands both of these calls, on every platform.
    fn qr(&mut self, a: &[Operand], results: &[ArrayType]) -> Result<Operands> {
        let target = |name| format!("call_target_name = \"{name}\"");
        let (ty, rank) = (a[0].ty(), a[0].ty().ndim());
        let ([m, n], width) =
            ([2, 1].map(|back| ty.shape[rank - back]), results[0].shape[rank - 1]);
        let scalars = ty.with_shape(&[&ty.shape[..rank - 2], &[m.min(n)]].concat());
        // XLA squares the elements as they are.
        let scaled = self.compose(a, |b, a| {
            b.matrices(a, |a| {
                let scales = column_scales(a[0]);
                vec![a[0] / scales, scales]
            })
        })?;
        let mut packed =
            self.emit("stablehlo.custom_call", &scaled[..1], &target("Qr"), &[ty.clone(), scalars]);
        let [reflectors, r] = [0, 1].map(|which| {
            self.compose(&[packed[0].clone(), scaled[1].clone()], |b, x| {
                b.matrices(x, |x| match which {
                    0 => vec![x[0].slice(Columns, 0..m.min(n)).padded([m, width])],
                    _ => vec![x[0].slice(Rows, 0..width).triangle(false, false) * x[1]],
                })
            })
        });
        packed[0] = reflectors?.remove(0);
        let product = target("ProductOfElementaryHouseholderReflectors");
        Ok([self.emit("stablehlo.custom_call", &packed, &product, &results[..1]), r?].concat())
    }

    pub(super) fn fft(&mut self, op: Fft, x: &[Operand], results: &[ArrayType]) -> Operands {
        let length = x[0].ty().shape[results[0].ndim() - 1];
        let (name, length) = match op {
            Fft::Forward => ("FFT", length),
            Fft::Inverse => ("IFFT", length),
            Fft::Real => ("RFFT", length),
            Fft::InverseReal(length) => ("IRFFT", length),
        };
        let attributes =
            format!("fft_type = #stablehlo<fft_type {name}>, fft_length = {}", array([length]));
        let x = self.row_major(&x[0]);
        let spectrum = self.emit("stablehlo.fft", &[x], &attributes, results);
        vec![self.row_major(&spectrum[0])]
    }
}
