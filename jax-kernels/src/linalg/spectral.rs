//! General eigenvalue and singular value decompositions of one matrix, by `faer`.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use faer::diag::Diag;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::evd::{self, ComputeEigenvectors};
use faer::linalg::svd::{self, ComputeSvdVectors};
use faer::traits::ComplexField;
use faer::{Mat, MatMut, MatRef, Par, c64};

use super::{Field, Kernel, Routine, Stack};

pub(super) fn plan(routine: Routine, Stack { field, rows, columns, .. }: Stack) -> Kernel {
    let decompose = match (routine, field) {
        (Routine::Svd, Field::F64) => singular::<f64>,
        (Routine::Svd, Field::C128) => singular::<c64>,
        (Routine::Eig, Field::F64) => real_eig,
        (Routine::Eig, Field::C128) => complex_eig,
        _ => panic!("there is no {routine:?} for {field:?}"),
    };
    Box::new(move |operands, results| {
        // An iteration that does not converge gives NaN, as it does in JAX.
        if decompose(operands[0], rows, columns, results).is_none() {
            results.iter_mut().for_each(|result| cast_slice_mut(result).fill(f64::NAN));
        }
    })
}

fn matrix<T: Pod>(bytes: &[u8], rows: usize, columns: usize) -> MatRef<'_, T> {
    MatRef::from_row_major_slice(cast_slice(bytes), rows, columns)
}

/// Copies out a matrix that is stored by columns, as `faer` prefers.
fn store<T: Pod + ComplexField>(source: &Mat<T>, bytes: &mut [u8]) {
    MatMut::from_row_major_slice_mut(cast_slice_mut::<_, T>(bytes), source.nrows(), source.ncols())
        .copy_from(source);
}

fn store_real<T: ComplexField<Real = f64>>(values: &Diag<T>, bytes: &mut [u8]) {
    cast_slice_mut(bytes)
        .iter_mut()
        .enumerate()
        .for_each(|(i, value)| *value = T::real_part_impl(&values[i]));
}

/// Room for eigenvectors, if there is a result for them.
fn eigenvectors<T: ComplexField>(
    n: usize,
    results: &[&mut [u8]],
) -> (ComputeEigenvectors, Option<Mat<T>>) {
    match results.len() {
        1 => (ComputeEigenvectors::No, None),
        _ => (ComputeEigenvectors::Yes, Some(Mat::zeros(n, n))),
    }
}

fn singular<T: Pod + ComplexField<Real = f64>>(
    a: &[u8],
    m: usize,
    n: usize,
    results: &mut [&mut [u8]],
) -> Option<()> {
    let mut values = Diag::<T>::zeros(m.min(n));
    let [(left, mut u), (right, mut v)] = [(1, m), (2, n)].map(|(result, rows)| {
        let Some(bytes) = results.get(result) else { return (ComputeSvdVectors::No, None) };
        let columns = bytes.len() / size_of::<T>() / rows;
        let extent =
            if columns == m.min(n) { ComputeSvdVectors::Thin } else { ComputeSvdVectors::Full };
        (extent, Some(Mat::<T>::zeros(rows, columns)))
    });
    let mut scratch =
        MemBuffer::new(svd::svd_scratch::<T>(m, n, left, right, Par::Seq, Default::default()));
    let ([left, right], scratch) =
        ([&mut u, &mut v].map(|x| x.as_mut().map(Mat::as_mut)), MemStack::new(&mut scratch));
    svd::svd(matrix(a, m, n), values.as_mut(), left, right, Par::Seq, scratch, Default::default())
        .ok()?;
    store_real(&values, results[0]);
    u.iter().chain(&v).zip(&mut results[1..]).for_each(|(vectors, bytes)| store(vectors, bytes));
    Some(())
}

fn eig_scratch<T: ComplexField>(n: usize, wanted: ComputeEigenvectors) -> MemBuffer {
    MemBuffer::new(evd::evd_scratch::<T>(
        n,
        ComputeEigenvectors::No,
        wanted,
        Par::Seq,
        Default::default(),
    ))
}

fn real_eig(a: &[u8], n: usize, _: usize, results: &mut [&mut [u8]]) -> Option<()> {
    let (mut re, mut im, (wanted, mut vectors)) =
        (Diag::zeros(n), Diag::zeros(n), eigenvectors::<f64>(n, results));
    let mut scratch = eig_scratch::<f64>(n, wanted);
    let (v, scratch) = (vectors.as_mut().map(Mat::as_mut), MemStack::new(&mut scratch));
    evd::evd_real(
        matrix(a, n, n),
        re.as_mut(),
        im.as_mut(),
        None,
        v,
        Par::Seq,
        scratch,
        Default::default(),
    )
    .ok()?;
    // The two columns of a conjugate pair are the parts of its first vector.
    let mut is_second = false;
    for j in 0..n {
        let is_first = im[j] != 0.0 && !is_second;
        let value =
            if is_second { c64::new(re[j - 1], -im[j - 1]) } else { c64::new(re[j], im[j]) };
        let element = |v: &Mat<f64>, i| match (is_first, is_second) {
            (true, _) => c64::new(v[(i, j)], v[(i, j + 1)]),
            (_, true) => c64::new(v[(i, j - 1)], -v[(i, j)]),
            _ => v[(i, j)].into(),
        };
        store_pair(
            j,
            value,
            vectors.as_ref().map(|v| (0..n).map(|i| element(v, i)).collect()),
            results,
        );
        is_second = is_first;
    }
    Some(())
}

fn complex_eig(a: &[u8], n: usize, _: usize, results: &mut [&mut [u8]]) -> Option<()> {
    let (mut values, (wanted, mut vectors)) = (Diag::zeros(n), eigenvectors::<c64>(n, results));
    let mut scratch = eig_scratch::<c64>(n, wanted);
    let (v, scratch) = (vectors.as_mut().map(Mat::as_mut), MemStack::new(&mut scratch));
    evd::evd_cplx(matrix(a, n, n), values.as_mut(), None, v, Par::Seq, scratch, Default::default())
        .ok()?;
    for j in 0..n {
        store_pair(j, values[j], vectors.as_ref().map(|v| v.col_as_slice(j).to_vec()), results);
    }
    Some(())
}

/// Stores eigenvalue `j`, and its vector with length 1 and a positive largest element.
fn store_pair(j: usize, value: c64, vector: Option<Vec<c64>>, results: &mut [&mut [u8]]) {
    cast_slice_mut(results[0])[j] = value;
    let Some(vector) = vector else { return };
    let n = vector.len();
    let largest =
        (1..n).fold(0, |best, i| if vector[i].norm() > vector[best].norm() { i } else { best });
    let length = vector.iter().fold(0.0, |length, x| x.norm().hypot(length));
    let turn = vector[largest].conj() / vector[largest].norm() / length;
    let matrix: &mut [c64] = cast_slice_mut(results[1]);
    vector.iter().enumerate().for_each(|(i, x)| matrix[i * n + j] = x * turn);
    matrix[largest * n + j].im = 0.0;
}
