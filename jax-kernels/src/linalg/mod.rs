//! Factorisations, solves and Fourier transforms of each matrix in a stack.
//!
//! Operands and results are contiguous, row-major and aligned, and a kernel writes all of its
//! results. The threads share the stack, and one thread does all of one matrix, except in a large QR
//! or Hermitian eigenproblem and in Fourier transforms.

mod conquer;
mod direct;
#[cfg(feature = "fft")]
mod fft;
#[cfg(feature = "fft")]
mod fft_in_lanes;
mod hermitian;
mod householder;
mod scalar;
mod scratch;
mod secular;
#[cfg(feature = "linalg")]
mod spectral;
#[cfg(feature = "fft")]
mod stockham;
mod tiny;
mod tridiagonal;

use std::hash::{Hash, Hasher};

use smallvec::SmallVec;

use crate::pool;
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

#[cfg(feature = "fft")]
impl Field {
    /// The bytes in a real number, or in each part of a complex one.
    fn part_size(self) -> usize {
        if matches!(self, Self::F32 | Self::C64) { 4 } else { 8 }
    }
}

/// The type of a routine's first operand, which is not empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

impl Stack {
    /// Whether the matrices are real and have at most three rows and columns.
    pub fn is_tiny(self) -> bool {
        matches!(self.field, Field::F32 | Field::F64) && self.rows.max(self.columns) <= 3
    }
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
    /// `transposed a -> transposed r, weights`. Above its diagonal the first holds the reflectors,
    /// each of which has a weight.
    Qr,
    /// `the results of Qr -> transposed q`.
    Q,
    /// `a -> ascending values` and optionally the transposed vectors. The largest element of `a` is
    /// about 1, or it is zero.
    Eigh {
        /// Whether the vectors are wanted.
        vectors: bool,
    },
    /// All of one factorisation, for a [tiny](Stack::is_tiny) matrix, which need not be scaled.
    Tiny(Tiny),
    /// `a -> complex values` and optionally the vectors, for finite `F64` or `C128`.
    Eig,
    /// `a -> descending values` and optionally `u, v`, for finite `F64` or `C128`.
    Svd,
    /// `columns -> columns`. There is one, unless the transform [takes](Fourier::takes_columns) more.
    Fft(Fourier),
}

/// A factorisation of a tiny matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tiny {
    /// `a -> q, r`.
    Qr,
    /// `a -> ascending values` and optionally the vectors. They are NaN unless `a` is finite.
    Eigh,
    /// `a -> descending values` and optionally `u, transposed v`. They are NaN unless `a` is finite.
    Svd,
}

/// A discrete Fourier transform. An inverse is divided by the length.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fourier {
    /// The number of points in the signal.
    pub length: usize,
    /// Whether the signal is real, so that the spectrum has `length / 2 + 1` points.
    pub is_real: bool,
    /// Whether the operand is the spectrum.
    pub is_inverse: bool,
}

impl Fourier {
    /// Whether the columns of these matrices are best transformed where they are.
    pub fn takes_columns(self, stack: Stack) -> bool {
        cfg_select! {
            feature = "fft" => fft::suits_lanes(self, stack),
            _ => stack.columns == 1,
        }
    }
}

/// The rows of one matrix that keep a thread busy.
const SHARED_ROWS: usize = 256;

/// Fills the results from the operands.
pub type Kernel = Box<dyn Fn(&[&[u8]], &mut [&mut [u8]]) + Send + Sync>;

/// The code of a family of routines. A program links only the libraries that it names, and two of
/// them have over a megabyte each.
///
/// A routine has at most one library, so all of them compare equal.
#[derive(Clone, Copy, Debug)]
pub struct Library(Option<Planner>);

/// Gives the kernel for a stack, and its words of scratch memory.
type Planner = fn(Routine, Stack) -> (Kernel, usize);

impl Library {
    /// Cholesky, LU and QR factorisations, and triangular solves.
    pub const DIRECT: Self =
        Self(Some(|routine, stack| routine.for_stack(stack, || (direct::plan(routine, stack), 0))));
    /// The eigenvalue decomposition of a Hermitian matrix.
    pub const HERMITIAN: Self = Self(Some(|routine, stack| {
        let vectors = routine == Routine::Eigh { vectors: true };
        routine.for_stack(stack, || hermitian::plan(stack, vectors))
    }));
    /// Other eigenvalue decompositions, and singular value ones, with the `linalg` feature.
    pub const SPECTRAL: Self = Self(cfg_select! {
        feature = "linalg" => Some(|routine, stack| routine.for_stack(stack, || (spectral::plan(routine, stack), 0))),
        _ => None,
    });
    /// Fourier transforms, with the `fft` feature.
    pub const FOURIER: Self = Self(cfg_select! {
        feature = "fft" => Some(fft::plan),
        _ => None,
    });
}

impl PartialEq for Library {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Library {}

impl Hash for Library {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

impl Routine {
    /// The cargo feature that the routine needs, if it is off.
    pub fn missing_feature(self) -> Option<&'static str> {
        match self {
            Self::Eig | Self::Svd => Some("linalg").filter(|_| !cfg!(feature = "linalg")),
            Self::Fft(_) => Some("fft").filter(|_| !cfg!(feature = "fft")),
            _ => None,
        }
    }

    /// Whether the kernel allocates as it runs.
    pub fn allocates(self) -> bool {
        matches!(self, Self::Eig | Self::Svd)
    }

    /// The kernel for a whole stack, and the 64-bit words of scratch memory that it needs. If there
    /// are any, they are one more result.
    ///
    /// # Panics
    /// If a [feature is missing](Self::missing_feature), or the routine is not of this `library`.
    pub fn plan(self, library: Library, stack: Stack) -> (Kernel, usize) {
        match self {
            Self::Tiny(routine) => self.for_stack(stack, || (tiny::plan(routine, stack), 0)),
            _ => library.0.expect("the feature is on")(self, stack),
        }
    }

    /// The plan for a stack, from that for one matrix.
    fn for_stack(self, stack: Stack, plan: impl FnOnce() -> (Kernel, usize)) -> (Kernel, usize) {
        let Stack { count, rows, columns, .. } = stack;
        let cubic = (rows * columns).saturating_mul(rows.min(columns));
        let cycles = match self {
            Self::Fft(Fourier { length, .. }) => length * (1 + length.ilog2() as usize / 2),
            Self::Eigh { .. } | Self::Tiny(_) | Self::Eig | Self::Svd => cubic.saturating_mul(16),
            _ => cubic / 4 + 2 * rows * columns,
        };
        if count == 1 {
            return plan();
        }
        // Threads that share one large matrix each keep their part in cache, and none is left idle.
        let is_shared = matches!(self, Self::Qr | Self::Q | Self::Eigh { .. })
            && rows.min(columns) >= SHARED_ROWS * pool::threads();
        let split = Split::new(count, if is_shared { 0 } else { cycles.saturating_mul(count) });
        let (kernel, words) = if split.threads > 1 { pool::planning_for_one(plan) } else { plan() };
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
