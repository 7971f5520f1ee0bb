//! Making arrays: constants, ranges, grids, diagonals and triangles.

use jax::jnp::{DiagonalOptions, GridOptions, Order, SpacingOptions};
use jax::prelude::*;

fn open(axis: isize) -> SpacingOptions {
    SpacingOptions { endpoint: false, axis, ..SpacingOptions::default() }
}

fn of_dtype(dtype: DType) -> SpacingOptions {
    SpacingOptions { creation: dtype.into(), ..SpacingOptions::default() }
}

const SPARSE: GridOptions = GridOptions { matrix_indexing: true, sparse: true };
const BACKWARDS: DiagonalOptions = DiagonalOptions { offset: -1, axes: [-1, 1] };

family! {
    () "jnp.zeros((2, 0)), jnp.ones(2), jnp.empty(1) * 0" => (jnp::zeros([2, 0]), jnp::ones(2), jnp::empty(1));
    () "jnp.zeros(2, 'int8'), jnp.ones((), bool)" => (jnp::zeros_with(2, DType::I8), jnp::ones_with((), DType::Bool));
    (v) "jnp.ones(2, v.dtype, device=None)" => jnp::ones_with(2, (v.dtype(), v.device()));
    (v) "jnp.full((2, 3), v), jnp.full(2, 7.5, 'int32')" => (jnp::full([2, 3], v), jnp::full_with(2, 7.5, DType::I32));
    (i, s) "jnp.zeros_like(i), jnp.ones_like(s)" => (jnp::zeros_like(i), jnp::ones_like(s));
    (half, s) "jnp.full_like(half, s)" => jnp::full_like(half, s);
    (i) "jnp.asarray(i), jnp.copy(i), jnp.asarray(i, 'float16')" => (jnp::asarray(i), jnp::copy(i), jnp::asarray_with(i, DType::F16));

    () "jnp.arange(4), jnp.arange(2.5), jnp.arange(-1)" => (jnp::arange(4), jnp::arange(2.5), jnp::arange(-1));
    () "jnp.arange(7, -3, -4), jnp.arange(3, 1, 1)" => (jnp::arange_by(7, -3, -4), jnp::arange_by(3, 1, 1));
    () "jnp.arange(1, 2, 0.3)" => jnp::arange_by(1, 2, 0.3);
    () "jnp.arange(250, 0, -100, 'uint8')" => jnp::arange_with(250, 0, -100, DType::U8);
    () "jnp.arange(2**40, 2**40 + 3)" => jnp::arange_by(1i64 << 40, (1i64 << 40) + 3, 1), wide;
    (s, v) "jnp.linspace(s, v, 4)" => jnp::linspace(s, v, 4);
    () "[jnp.linspace(2, 3, n) for n in (0, 1, 2)]" => [0, 1, 2].map(|n| jnp::linspace(2, 3, n));
    (a, v) "jnp.linspace(a, v, 2, endpoint=False, axis=-1)" => jnp::linspace_with(a, v, 2, open(-1));
    () "jnp.linspace(-3, 4, 5, dtype='int32')" => jnp::linspace_with(-3, 4, 5, of_dtype(DType::I32));
    () "jnp.linspace(0.1, 0.7, 4, dtype='float64')" => jnp::linspace_with(0.1, 0.7, 4, of_dtype(DType::F64)), wide;
    (z) "jnp.linspace(z, 1, 3)" => jnp::linspace(z, 1, 3);
    (s) "jnp.logspace(-1, s, 4)" => jnp::logspace(-1, s, 4);
    (v) "jnp.logspace(v, 3, 2, False, 2, axis=1)" => jnp::logspace_with(v, 3, 2, 2, open(1));
    (s, positive) "jnp.geomspace(-s, -positive, 3)" => jnp::geomspace(-s, -positive, 3), tolerance(1e-5);
    () "jnp.geomspace(1, 81, 4, endpoint=False)" => jnp::geomspace_with(1, 81, 4, open(0));

    (v, indices) "jnp.meshgrid(v, indices, v[:2])" => jnp::meshgrid([v, indices, &v.get(..2)]);
    (v, w) "jnp.meshgrid(v, w, indexing='ij', sparse=True)" => jnp::meshgrid_with([v, w], SPARSE);
    (indices) "jnp.ix_(indices, indices[:2])" => jnp::ix_([indices, &indices.get(..2)]);
    () "jnp.indices((2, 3)), jnp.indices(())" => (jnp::indices([2, 3]), jnp::indices(()));
    (v) "jnp.fromfunction(lambda r, c: r * v + c, (2, 2))" => jnp::fromfunction([2, 2], |[r, c]| r * v + c);
    (v) "jnp.vander(v, 4), jnp.vander(v, 0)" => [4, 0].map(|n| jnp::vander(v, n, Order::Descending));
    (indices) "jnp.vander(indices, 3, increasing=True)" => jnp::vander(indices, 3, Order::Ascending);

    () "jnp.eye(3), jnp.identity(0), jnp.tri(2)" => (jnp::eye(3), jnp::identity(0), jnp::tri(2));
    () "[jnp.eye(2, 3, k, bool) for k in (-1, 2, 9)]" => [-1, 2, 9].map(|k| jnp::eye_with([2, 3], k, DType::Bool));
    () "[jnp.tri(3, 2, k) for k in (-9, -1, 9)]" => [-9, -1, 9].map(|k| jnp::tri_with([3, 2], k, None));
    (cube) "jnp.tril(cube, 1), jnp.triu(cube, -1)" => (jnp::tril(cube, 1), jnp::triu(cube, -1));
    (mask, gaps) "jnp.tril(mask), jnp.triu(gaps, 2)" => (jnp::tril(mask, 0), jnp::triu(gaps, 2));
    (cube, empty) "jnp.diagonal(cube), jnp.diagonal(empty)" => (jnp::diagonal(cube), jnp::diagonal(empty));
    (cube) "jnp.diagonal(cube, -1, -1, 1)" => jnp::diagonal_with(cube, BACKWARDS);
    (square, bytes) "jnp.trace(square), jnp.trace(bytes)" => (jnp::trace(square), jnp::trace(bytes));
    (cube) "jnp.trace(cube, -1, -1, 1)" => jnp::trace_with(cube, BACKWARDS);
    (a) "[jnp.diag(a, k) for k in (-2, -1, 1, 2, 5)]" => [-2, -1, 1, 2, 5].map(|k| jnp::diag(a, k));
    (v) "[jnp.diag(v, k) for k in (-2, 0, 1)]" => [-2, 0, 1].map(|k| jnp::diag(v, k));
    (i) "jnp.diagflat(i[:, :1], -1)" => jnp::diagflat(i.get((.., ..1)), -1);
    (a, s) "jnp.fill_diagonal(a.T, s, inplace=False)" => jnp::fill_diagonal(a.t(), s);
    (v) "jnp.fill_diagonal(jnp.ones((3, 3, 3)), v[:2], inplace=False)" => jnp::fill_diagonal(jnp::ones([3, 3, 3]), v.get(..2));
    (square) "jnp.diag_indices(2, 3), jnp.diag_indices_from(square)" => (jnp::diag_indices(2, 3), jnp::diag_indices_from(square));
    () "[jnp.tril_indices(4, k, 3) for k in (-5, -2, 0, 1, 7)]" => [-5, -2, 0, 1, 7].map(|k| jnp::tril_indices([4, 3], k));
    () "[jnp.triu_indices(2, k, 4) for k in (-5, 0, 3, 7)]" => [-5, 0, 3, 7].map(|k| jnp::triu_indices([2, 4], k));
    (a) "jnp.tril_indices_from(a), jnp.triu_indices_from(a, 1)" => (jnp::tril_indices_from(a, 0), jnp::triu_indices_from(a, 1));
    () "jnp.mask_indices(3, jnp.triu, 1)" => jnp::mask_indices(3, |ones| jnp::triu(ones, 1)), eager;
}
