//! Factorisations, solves and Fourier transforms of each matrix or row in a stack.
//!
//! Operands and results are contiguous, row-major and aligned, and results start as zeros. The
//! threads share the stack, and one thread does all of one matrix, except in a large QR.

mod direct;
#[cfg(feature = "fft")]
mod fft;
mod householder;
mod scalar;
#[cfg(feature = "linalg")]
mod spectral;

use smallvec::SmallVec;

use crate::strided::{Shared, Split};

/// The type of a matrix's elements. A complex number is its real part and then its imaginary one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the variants give the width in bits")]
pub enum Field {
    F32,
    F64,
    C64,
    C128,
}

/// The type of a routine's first operand, which is not empty.
#[derive(Clone, Copy, Debug)]
pub struct Stack {
    /// The type of the elements.
    pub field: Field,
    /// The number of matrices.
    pub count: usize,
    /// The rows of each.
    pub rows: usize,
    /// The columns of each.
    pub columns: usize,
}

/// What to do with each matrix: `operands -> results`. Indices are `i32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Routine {
    /// `a -> l`, from the lower triangle of `a`.
    Cholesky,
    /// `a, b -> x`.
    TriangularSolve {
        /// Whether the lower triangle of `a` is read, or the upper one.
        lower: bool,
        /// Whether the diagonal counts as ones.
        unit_diagonal: bool,
    },
    /// `transposed a -> transposed factors, pivots, permutation`.
    Lu,
    /// `transposed a -> transposed q, transposed r, scratch`. Above its diagonal the second holds
    /// the reflectors, and the scratch has an element for each.
    Qr,
    /// `a -> ascending values` and optionally the vectors, for finite `F64` or `C128`.
    Eigh,
    /// `a -> complex values` and optionally the vectors, for finite `F64` or `C128`.
    Eig,
    /// `a -> descending values` and optionally `u, v`, for finite `F64` or `C128`.
    Svd,
    /// `row -> row`. An inverse is divided by the length.
    Fft {
        /// The number of points in the signal.
        length: usize,
        /// Whether the signal is real, so that the spectrum has `length / 2 + 1` points.
        is_real: bool,
        /// Whether the operand is the spectrum.
        is_inverse: bool,
    },
}

/// Fills the results from the operands.
pub type Kernel = Box<dyn Fn(&[&[u8]], &mut [&mut [u8]]) + Send + Sync>;

impl Routine {
    /// The cargo feature that the routine needs, if it is off.
    pub fn missing_feature(self) -> Option<&'static str> {
        match self {
            Self::Eigh | Self::Eig | Self::Svd => {
                Some("linalg").filter(|_| !cfg!(feature = "linalg"))
            }
            Self::Fft { .. } => Some("fft").filter(|_| !cfg!(feature = "fft")),
            _ => None,
        }
    }

    /// Whether the kernel allocates as it runs.
    pub fn allocates(self) -> bool {
        matches!(self, Self::Eigh | Self::Eig | Self::Svd)
    }

    /// The kernel for a whole stack, and the 64-bit words of scratch memory that it needs. If there
    /// are any, they are one more result.
    ///
    /// # Panics
    /// If a [feature is missing](Self::missing_feature).
    pub fn plan(self, stack: Stack) -> (Kernel, usize) {
        let Stack { count, rows, columns, .. } = stack;
        let cubic = (rows * columns).saturating_mul(rows.min(columns));
        let (cycles, (kernel, words)) = match self {
            #[cfg(feature = "fft")]
            Self::Fft { length, is_real, is_inverse } => (
                length * (1 + length.ilog2() as usize / 2),
                fft::plan(stack.field, length, is_real, is_inverse),
            ),
            #[cfg(feature = "linalg")]
            Self::Eigh | Self::Eig | Self::Svd => {
                (cubic.saturating_mul(16), (spectral::plan(self, stack), 0))
            }
            _ => (cubic / 4 + 2 * rows * columns, (direct::plan(self, stack), 0)),
        };
        let split = Split::new(count, cycles.saturating_mul(count));
        let for_stack: Kernel = Box::new(move |operands, results| {
            for_each_matrix(&split, count, operands, results, words > 0, &kernel)
        });
        (for_stack, words * split.threads)
    }
}

/// Scratch memory has a part for each thread, and every other result one for each matrix.
fn for_each_matrix(
    split: &Split,
    count: usize,
    operands: &[&[u8]],
    results: &mut [&mut [u8]],
    has_scratch: bool,
    kernel: &Kernel,
) {
    let (results, scratch) = results.split_at_mut(results.len() - usize::from(has_scratch));
    let cut = |all: &mut &mut [u8], parts: usize| (all.as_mut_ptr(), all.len() / parts);
    let results: SmallVec<[_; 4]> = results.iter_mut().map(|all| cut(all, count)).collect();
    let scratch = Shared::new(scratch.first_mut().map(|all| cut(all, split.threads)));
    let operands: SmallVec<[_; 2]> = operands.iter().map(|all| (all, all.len() / count)).collect();
    let results = Shared::new(&results[..]);
    split.run(|indices, thread| {
        for index in indices {
            let operands: SmallVec<[_; 2]> =
                operands.iter().map(|&(all, size)| &all[index * size..][..size]).collect();
            // SAFETY: the part exists, and no other task has this matrix or this thread's number.
            let own = |(start, size): (*mut u8, usize), part: usize| unsafe {
                std::slice::from_raw_parts_mut(start.add(part * size), size)
            };
            let mut results: SmallVec<[_; 4]> =
                results.get().iter().map(|&all| own(all, index)).collect();
            results.extend(scratch.get().map(|all| own(all, thread)));
            kernel(&operands, &mut results);
        }
    });
}
