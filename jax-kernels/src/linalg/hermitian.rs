//! The eigenvalues and eigenvectors of one Hermitian matrix.
//!
//! Reflections make it real and [`tridiagonal`], and the rotations that diagonalise that are applied
//! to their product. Threads share columns in the first stage and rows in the second, so no sum is
//! split. Columns are padded with zeros to whole cache lines.

use std::slice::from_raw_parts_mut;

use bytemuck::{cast_slice, cast_slice_mut};
use num_complex::Complex;
use num_traits::Float;

use super::householder::{fill_q, make_reflector};
use super::scalar::{Scalar, converted, subtract_multiple, sum_pairs};
use super::tridiagonal::{self, Row};
use super::{Field, Kernel, Stack};
use crate::lanes::{Isa, for_isa, vectorized};
use crate::strided::{Shared, Split};

/// The bytes in a cache line.
const LINE: usize = 64;

/// The kernel, and the words of scratch memory that are its last result.
pub(super) fn plan(stack: Stack) -> (Kernel, usize) {
    match stack.field {
        Field::F32 => plan_for::<f32, 16>(stack.rows),
        Field::F64 => plan_for::<f64, 8>(stack.rows),
        Field::C64 => plan_for::<Complex<f32>, 8>(stack.rows),
        Field::C128 => plan_for::<Complex<f64>, 4>(stack.rows),
    }
}

/// `N` elements fill a line.
fn plan_for<T: Scalar, const N: usize>(n: usize) -> (Kernel, usize) {
    // With an odd number of lines in each column, a row is spread over all sets of the cache.
    let m = (n.div_ceil(N) | 1) * N;
    let lengths = [n + 1, n, 5].map(|columns| (columns * m).saturating_mul(size_of::<T>()));
    let matrix_bytes = lengths.into_iter().fold(0, usize::saturating_add);
    let other_bytes = (n * size_of::<Row>() + tridiagonal::scratch_bytes(n)).next_multiple_of(LINE);
    let kernel: Kernel = Box::new(move |operands, results| {
        let (scratch, results) = results.split_last_mut().expect("there is scratch memory");
        let (matrices, rest) = scratch.split_at_mut(matrix_bytes);
        let (rows, rest) = rest.split_at_mut(n * size_of::<Row>());
        let (a, rows) = (cast_slice(operands[0]), cast_slice_mut(rows));
        eigh::<T, N>(a, m, cast_slice_mut(matrices), rows, rest, results);
    });
    (kernel, matrix_bytes.saturating_add(other_bytes) / size_of::<u64>())
}

fn eigh<T: Scalar, const N: usize>(
    a: &[T],
    m: usize,
    matrices: &mut [T],
    rows: &mut [Row],
    scratch: &mut [u8],
    results: &mut [&mut [u8]],
) {
    let n = rows.len();
    matrices[..(n + 6) * m].fill(T::zero());
    let (reflectors, rest) = matrices.split_at_mut((n + 1) * m);
    let (weights, rest) = rest.split_at_mut(m);
    let (vectors, q) = rest.split_at_mut(4 * m);
    // A reflector starts one row below the diagonal, so an empty first one gives the layout of QR.
    for (column, row) in reflectors[m..].chunks_exact_mut(m).zip(a.chunks_exact(n)) {
        column.iter_mut().zip(row).for_each(|(entry, x)| *entry = x.conj());
    }
    reduce::<T, N>(&mut reflectors[m..], &mut weights[1..n], vectors, rows);

    let q = if results.len() == 1 { &mut [] } else { q };
    // SAFETY: `for_isa!` chose the instruction set.
    for_isa!(S => fill_q(unsafe { S::token() }, reflectors, [n, m], &weights[..n], q));
    if tridiagonal::diagonalize::<T::Real>(rows, cast_slice_mut(q), scratch).is_none() {
        // An iteration that does not converge gives NaN, as it does in JAX.
        return results
            .iter_mut()
            .for_each(|all| cast_slice_mut(all).fill(<T::Real as Float>::nan()));
    }
    rows.iter_mut().enumerate().for_each(|(column, [_, source])| *source = column as f64);
    rows.sort_unstable_by(|x, y| x[0].total_cmp(&y[0]).then(x[1].total_cmp(&y[1])));
    for (i, &[value, source]) in rows.iter().enumerate() {
        cast_slice_mut::<_, T::Real>(results[0])[i] = converted(value);
        if let Some(vectors) = results.get_mut(1) {
            cast_slice_mut(vectors)[i * n..][..n].copy_from_slice(&q[source as usize * m..][..n]);
        }
    }
}

/// Fills the `rows` of a similar tridiagonal matrix, and leaves the reflectors in the `columns`.
///
/// Step `k` subtracts `v adjoint(w) + w adjoint(v)` from the later columns. That is put off, so that
/// the same pass can multiply them by the next reflector, `u`.
fn reduce<T: Scalar, const N: usize>(
    columns: &mut [T],
    weights: &mut [T],
    vectors: &mut [T],
    rows: &mut [Row],
) {
    let (n, m) = (rows.len(), vectors.len() / 4);
    let mut vectors = vectors.chunks_exact_mut(m);
    let [mut v, mut w, mut u, mut product] =
        [(); 4].map(|()| vectors.next().expect("there are four"));
    let pass = for_isa!(S => update_and_multiply::<S, T, N> as unsafe fn(&mut [T], usize, usize, [&[T]; 3], &mut [T]));
    for k in 0..n {
        let (column, later) = columns[k * m..].split_at_mut(m);
        // SAFETY: `for_isa!` chose the instruction set.
        unsafe { pass(column, k, k, [v, w, u], &mut product[k..=k]) };
        rows[k] = [converted(column[k].re()), 0.0];
        let Some(weight) = weights.get_mut(k) else { break };
        let first = k + 1;
        *weight = make_reflector(&mut column[first..n]);
        rows[k][1] = converted(column[first].re());
        u[..first].fill(T::zero());
        u[first] = T::one();
        u[first + 1..].copy_from_slice(&column[first + 1..]);

        let (count, known) = (n - first, [&*v, &*w, &*u]);
        let starts = Shared::new((later.as_mut_ptr(), product[first..].as_mut_ptr()));
        Split::new(count, 3 * count * count / N).run(|own, _| {
            let (later, product) = starts.get();
            // SAFETY: as above, and each task has its own columns and elements of the product.
            unsafe {
                let columns = from_raw_parts_mut(later.add(own.start * m), own.len() * m);
                let product = from_raw_parts_mut(product.add(own.start), own.len());
                pass(columns, first, first + own.start, known, product);
            }
        });
        product[..first].fill(T::zero());
        let (x, reflector) = (&mut product[first..n], &u[first..n]);
        x.iter_mut().for_each(|x| *x = *weight * *x);
        let overlap = *weight * sum_pairs(x, reflector, |x, u| x.conj() * u);
        subtract_multiple(x, overlap * converted::<T::Real>(0.5), reflector);
        (v, w, u, product) = (u, product, v, w);
    }
}

/// Updates the `columns` from number `first` on, and fills `product` with their adjoints times `u`.
/// The rows above `top`, where `u` is zero, may be left out.
///
/// # Safety
/// The processor has the instruction set `S`.
unsafe fn update_and_multiply<S: Isa, T: Scalar, const N: usize>(
    columns: &mut [T],
    top: usize,
    first: usize,
    vectors: [&[T]; 3],
    product: &mut [T],
) {
    let (m, top) = (vectors[0].len(), top / N * N);
    let [v, w, u] = vectors.map(|vector| vector[top..].as_chunks::<N>().0);
    // SAFETY: the caller's promise.
    unsafe {
        vectorized!(_ = S => for (j, result) in product.iter_mut().enumerate() {
            let (v_j, w_j) = (vectors[0][first + j].conj(), vectors[1][first + j].conj());
            let lines = columns[j * m..][top..m].as_chunks_mut::<N>().0;
            let mut sums = [T::zero(); N];
            for (((line, v), w), u) in lines.iter_mut().zip(v).zip(w).zip(u) {
                let (mut new, v, w, u) = (*line, *v, *w, *u);
                for lane in 0..N {
                    // In this order the matrix stays exactly Hermitian.
                    new[lane] = new[lane] - (v[lane] * w_j + w[lane] * v_j);
                    sums[lane] = sums[lane] + new[lane].conj() * u[lane];
                }
                *line = new;
            }
            *result = total(sums);
        })
    }
}

/// Adds by halves. The barrier keeps the compiler from narrowing the vectors that made the sums.
#[inline(always)]
fn total<T: Scalar, const N: usize>(sums: [T; N]) -> T {
    const { assert!(N.is_power_of_two() && N <= 16) };
    let mut sums = std::hint::black_box(sums);
    // Written out, so that each round is one addition of vectors.
    let mut fold = |half: usize| {
        for lane in 0..half {
            sums[lane] = sums[lane] + sums[lane + half];
        }
    };
    fold(N / 2);
    fold(N / 4);
    fold(N / 8);
    fold(N / 16);
    sums[0]
}
