//! The factorisations, solves and Fourier transforms, with their type rules.
//!
//! An operation with large kernels carries their [`Library`], so that an application that never
//! makes one does not link them. Passes and transformations therefore hand on the library that they
//! find, and never call the constructors here.

pub(crate) use jax_kernels::linalg::Library;
use smallvec::{SmallVec, smallvec};

use super::Op;
use crate::error::{Result, ensure};
use crate::shape::{concatenated, replaced};
use crate::{ArrayType, DType};

/// An operation on stacks of matrices. All operands and results have the same leading axes and two
/// more, so a vector is a matrix of one row. Indices are `i32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Linalg {
    /// `a -> l`, from the lower triangle of `a`. Unless `a` is positive definite, some element of
    /// the result's diagonal is not positive. The derivative is for Hermitian tangents.
    Cholesky,
    /// `a, b -> x`, where that triangle of `a` times `x` is `b`.
    TriangularSolve { lower: bool, unit_diagonal: bool },
    /// `a -> factors, pivots, permutation`: row `i` of `l u` is row `permutation[i]` of `a`, and
    /// step `i` exchanged row `i` with row `pivots[i]`. A zero pivot divides nothing.
    Lu,
    /// `a, factors, permutation, b -> x`, where `a` or its transpose times `x` is `b`. The middle
    /// operands are the [`Self::Lu`] of `a`, and every derivative reuses them.
    Solve { transposed: bool },
    /// `a -> q, r`, by Householder reflections, with LAPACK's signs.
    Qr { full: bool },
    /// `a -> ascending values, vectors` of a Hermitian matrix.
    Eigh { vectors: bool, library: Library },
    /// `a -> values, vectors`, both complex. A vector has length 1 and a real largest element.
    Eig { vectors: bool, library: Library },
    /// `a -> descending values, u, v`, where `a` is `u diag(values) adjoint(v)`.
    Svd { vectors: bool, full: bool, library: Library },
}

impl Linalg {
    pub fn eigh(vectors: bool) -> Self {
        Self::Eigh { vectors, library: Library::HERMITIAN }
    }

    pub fn eig(vectors: bool) -> Self {
        Self::Eig { vectors, library: Library::SPECTRAL }
    }

    pub fn svd(vectors: bool, full: bool) -> Self {
        Self::Svd { vectors, full, library: Library::SPECTRAL }
    }

    pub fn infer(self, operands: &[&ArrayType]) -> Result<SmallVec<[ArrayType; 1]>> {
        let count = match self {
            Self::Solve { .. } => 4,
            Self::TriangularSolve { .. } => 2,
            _ => 1,
        };
        ensure!(operands.len() == count, "there must be {count} operands");
        let (a, b) = (operands[0], operands[count - 1]);
        ensure!(is_supported(a.dtype), "{SUPPORTED}");
        let [batch @ .., m, n] = a.shape() else {
            return Err(crate::error::error!(Type, "a matrix must have at least two axes"));
        };
        let (m, n, k) = (*m, *n, *m.min(n));
        let is_any_shape = matches!(self, Self::Lu | Self::Qr { .. } | Self::Svd { .. });
        ensure!(is_any_shape || m == n, "the matrix must be square");
        let fits = b.dtype == a.dtype
            && b.shape.split_last().map(|b| b.1) == a.shape.split_last().map(|a| a.1);
        ensure!(fits, "the right side must have the matrix's dtype, leading axes and rows");

        let ty =
            |dtype, rows, columns| ArrayType::new(dtype, &concatenated(&[batch, &[rows, columns]]));
        let spanning = |length, full| ty(a.dtype, length, if full { length } else { k });
        let (real, complex) = (a.dtype.real(), a.dtype.complex());
        let mut results: SmallVec<_> = match self {
            Self::Cholesky | Self::TriangularSolve { .. } => smallvec![b.clone()],
            Self::Lu => {
                ensure!(i32::try_from(m).is_ok(), "there must be fewer than 2^31 rows");
                smallvec![a.clone(), ty(DType::I32, 1, k), ty(DType::I32, 1, m)]
            }
            Self::Solve { .. } => {
                let fits = operands[1] == a && *operands[2] == ty(DType::I32, 1, m);
                ensure!(fits, "the factors and permutation must be those of the matrix");
                smallvec![b.clone()]
            }
            Self::Qr { full } => {
                smallvec![spanning(m, full), ty(a.dtype, if full { m } else { k }, n)]
            }
            Self::Eigh { .. } => smallvec![ty(real, 1, n), a.clone()],
            Self::Eig { .. } => smallvec![ty(complex, 1, n), a.with_dtype(complex)],
            Self::Svd { full, .. } => {
                smallvec![ty(real, 1, k), spanning(m, full), spanning(n, full)]
            }
        };
        if self.gives_only_values() {
            results.truncate(1);
        }
        Ok(results)
    }

    pub fn gives_only_values(self) -> bool {
        use Linalg::*;
        matches!(
            self,
            Eigh { vectors: false, .. } | Eig { vectors: false, .. } | Svd { vectors: false, .. }
        )
    }
}

/// A discrete Fourier transform along the last axis. The inverses divide by the signal's length.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Fft {
    Forward,
    Inverse,
    /// From `n` real numbers to the first `n / 2 + 1` coefficients.
    Real,
    /// The inverse of [`Self::Real`], to a signal of this length.
    InverseReal(usize),
}

impl Fft {
    pub fn op(self) -> Op {
        Op::Fft(self, Library::FOURIER)
    }

    pub fn infer(self, x: &ArrayType) -> Result<ArrayType> {
        ensure!(is_supported(x.dtype), "{SUPPORTED}");
        let is_real = self == Self::Real;
        let kind = if is_real { "real" } else { "complex" };
        ensure!(x.dtype.is_float() == is_real, "the operand must be {kind}");
        let length = x.shape.last().copied().unwrap_or(0);
        ensure!(length > 0, "there must be a last axis that is not empty");
        let resized =
            |dtype, length| ArrayType::new(dtype, &replaced(&x.shape, x.ndim() - 1, length));
        Ok(match self {
            Self::Forward | Self::Inverse => x.clone(),
            Self::Real => resized(x.dtype.complex(), length / 2 + 1),
            Self::InverseReal(signal) => {
                ensure!(
                    signal > 0 && signal / 2 + 1 == length,
                    "the coefficients must be those of {signal} points"
                );
                resized(x.dtype.real(), signal)
            }
        })
    }
}

const SUPPORTED: &str = "the dtype must be float32, float64, complex64 or complex128";

fn is_supported(dtype: DType) -> bool {
    dtype.is_inexact() && dtype.size() >= 4
}
