//! `linalg`. Matrices of up to 4 rows and larger ones take different paths, so both are here.
//! Eigenvectors and singular vectors appear only in forms that do not depend on their signs.

use jax::linalg::{Extent, MatrixNorm, Triangle};
use jax::prelude::*;

family! {
    let six = "farray((np.sin(np.arange(36.0) ** 2).reshape(6, 6) + 3 * np.eye(6)[[2, 0, 5, 1, 3, 4]]).round(2))";
    let sides = "farray(np.cos(np.arange(12.0) ** 2).reshape(6, 2).round(2))";
    let tall = "farray(six[:, :4] * [1, 2, 0.5, 1.5])";
    let five_z = "np.complex64(six[1:, 1:] + 0.5j * six[:5, :5].T + 3 * np.eye(5))";
    let square_z = "np.complex64(square[::-1] + 0.5j * square.T)";
    let pair = "farray([square, square[::-1] * 0.5])";
    let definite = "farray(six @ six.T / 8 + 0.1 * np.triu(six))";
    let definite_z = "np.complex64(five_z @ five_z.conj().T / 8)";
    let spread = "farray(0.2 * six + np.diag([1, -2, 3, 5, -4, 0]))";
    let wide_double = "darray(tall.T)";
    let six_double = "darray(six)";
    let singular = "farray([[1, 2], [2, 4]])";
    let rank_four = "farray(six[:5, :5] * [1, 1, 1, 1, 0])";
    let rank_one = "farray([[1, 2, 2], [2, 4, 4], [-1, -2, -2], [0, 0, 0]])";
    let invalid = "farray(np.where(np.eye(6) * np.arange(6) == 2, nan, six))";
    let nothing = "np.zeros((0, 0), 'float32')";

    (square, v) "jnp.linalg.solve(square, v)" => linalg::solve(square, v);
    (pair, v) "jnp.linalg.solve(pair, v)" => linalg::solve(pair, v), tolerance(1e-5);
    (square_z, cube) "jnp.linalg.solve(square_z, cube)" => linalg::solve(square_z, cube), tolerance(2e-5);
    (six, sides) "jnp.linalg.solve(six, sides)" => linalg::solve(six, sides);
    (i) "jnp.linalg.solve(i[:, :2], i)" => linalg::solve(i.get((.., ..2)), i);
    (five_z) "jnp.linalg.inv(five_z)" => linalg::inv(five_z), tolerance(1e-5);
    (six_double) "jnp.linalg.inv(six_double)" => linalg::inv(six_double);
    (singular) "jnp.linalg.inv(singular)" => linalg::inv(singular), no_gradient;
    (nothing, empty) "jnp.linalg.solve(nothing, empty)" => linalg::solve(nothing, empty);
    (square, v) "jsp.linalg.solve_triangular(square, v)" => linalg::solve_triangular(square, v, Triangle::Upper);
    (square_z, v) "jsp.linalg.solve_triangular(square_z, v, lower=True, unit_diagonal=True)" => linalg::solve_triangular(square_z, v, Triangle::UnitLower);
    (definite, sides) "jsp.linalg.solve_triangular(definite, sides, lower=True)" => linalg::solve_triangular(definite, sides, Triangle::Lower), tolerance(1e-5);
    (definite, sides) "jsp.linalg.solve_triangular(definite, sides[:, 0], unit_diagonal=True)" => linalg::solve_triangular(definite, sides.get((.., 0)), Triangle::UnitUpper), tolerance(1e-5);
    (square_z, v) "jsp.linalg.cho_solve((square_z[::-1], True), v)" => linalg::cho_solve(jnp::flip(square_z, 0), v);
    (six, sides) "jsp.linalg.lu_solve(jsp.linalg.lu_factor(six), sides)" => linalg::lu_solve(&linalg::lu_factor(six), sides);
    (six) "jnp.linalg.tensorinv(six.reshape(2, 3, 6))" => linalg::tensorinv(six.reshape([2, 3, 6]), 2);
    (six, a) "jnp.linalg.tensorsolve(six.reshape(2, 3, 3, 2), a)" => linalg::tensorsolve(six.reshape([2, 3, 3, 2]), a), tolerance(1e-5);

    (square) "jnp.linalg.cholesky(square)" => linalg::cholesky(square);
    (definite) "jnp.linalg.cholesky(definite)" => linalg::cholesky(definite), tolerance(1e-5);
    (definite_z) "jnp.linalg.cholesky(definite_z), jnp.linalg.cholesky(definite_z[:3, :3])" => (linalg::cholesky(definite_z), linalg::cholesky(definite_z.get((..3, ..3)))), tolerance(1e-5);
    (pair, six, singular, invalid) "[jnp.linalg.cholesky(x) for x in (pair, six, singular, invalid)]" => [pair, six, singular, invalid].map(linalg::cholesky), no_gradient;
    (pair) "jsp.linalg.lu(pair)" => linalg::lu(pair), tolerance(1e-5);
    (tall, a) "jsp.linalg.lu(tall), jsp.linalg.lu(a)" => (linalg::lu(tall), linalg::lu(a)), tolerance(1e-5);
    (five_z) "lax.linalg.lu(five_z[:4])[::2]" => linalg::lu_factor(five_z.get(..4)), tolerance(1e-5);
    (singular, rank_four) "lax.linalg.lu(singular)[::2], lax.linalg.lu(rank_four[:, ::-1])[::2]" => (linalg::lu_factor(singular), linalg::lu_factor(jnp::flip(rank_four, 1))), no_gradient;
    (tall) "jnp.linalg.qr(tall)" => linalg::qr(tall), tolerance(1e-5);
    (five_z, pair) "jnp.linalg.qr(five_z[:, :3]), jnp.linalg.qr(pair)" => (linalg::qr(five_z.get((.., ..3))), linalg::qr(pair)), tolerance(1e-5);
    (a) "jnp.linalg.qr(a, 'complete')" => linalg::qr_with(a, Extent::Full), tolerance(1e-5);
    (sides) "jnp.linalg.qr(sides, 'complete')" => linalg::qr_with(sides, Extent::Full), no_gradient;
    (empty) "jnp.linalg.qr(empty.T, 'complete')" => linalg::qr_with(jnp::transpose(empty), Extent::Full), no_gradient;

    (pair, singular) "jnp.linalg.det(pair), jnp.linalg.det(singular)" => (linalg::det(pair), linalg::det(singular));
    (six, five_z) "jnp.linalg.det(six / 3), jnp.linalg.det(five_z / 3)" => (linalg::det(six / 3), linalg::det(five_z / 3)), tolerance(1e-5);
    (rank_four) "jnp.linalg.det(rank_four)" => linalg::det(rank_four), tolerance(2e-5);
    (nothing) "jnp.linalg.det(nothing), jnp.linalg.slogdet(nothing)" => (linalg::det(nothing), linalg::slogdet(nothing)), no_gradient;
    (pair, five_z) "jnp.linalg.slogdet(pair), jnp.linalg.slogdet(five_z)" => (linalg::slogdet(pair), linalg::slogdet(five_z)), tolerance(1e-5);
    (singular, rank_four) "jnp.linalg.slogdet(singular), jnp.linalg.slogdet(rank_four)" => (linalg::slogdet(singular), linalg::slogdet(rank_four)), no_gradient;

    (spread) "[abs(x) for x in jnp.linalg.eigh(spread)]" => tree::map(&linalg::eigh(spread), Array::abs), tolerance(2e-5);
    (square_z) "[abs(x) for x in jnp.linalg.eigh(square_z)]" => tree::map(&linalg::eigh(square_z), Array::abs), tolerance(2e-5);
    (pair) "jnp.linalg.eigvalsh(pair)" => linalg::eigvalsh(pair), tolerance(1e-5);
    (square_z) "[abs(x) for x in jnp.linalg.svd(square_z)]" => tree::map(&linalg::svd(square_z), Array::abs), tolerance(2e-5);
    (wide_double) "[abs(x) for x in jnp.linalg.svd(wide_double, False)]" => tree::map(&linalg::svd_with(wide_double, Extent::Reduced), Array::abs), tolerance(1e-13);
    (cube) "jnp.linalg.svdvals(cube)" => linalg::svdvals(cube), no_gradient, tolerance(1e-5);
    (invalid) "jnp.linalg.svdvals(invalid), jnp.linalg.eigvalsh(invalid)" => (linalg::svdvals(invalid), linalg::eigvalsh(invalid)), no_gradient;
    (rank_one, v, edges) "[jnp.linalg.matrix_rank(x) for x in (rank_one, v, edges[:2])]" => [rank_one, v, &edges.get(..2)].map(linalg::matrix_rank);
    (tall) "(jnp.linalg.svdvals(tall) > 0.5 * jnp.linalg.norm(tall, 2)).sum()" => linalg::matrix_rank_with(tall, 0.5), no_gradient;
    (z) "jnp.linalg.pinv(z)" => linalg::pinv(z), tolerance(1e-5);
    (rank_one) "jnp.linalg.pinv(rank_one, 1e-3)" => linalg::pinv_with(rank_one, 1e-3), tolerance(1e-5);
    (empty) "jnp.linalg.pinv(empty)" => linalg::pinv(empty);
    (tall, sides) "jnp.linalg.lstsq(tall, sides)" => linalg::lstsq(tall, sides), tolerance(2e-5);
    (rank_one, w) "jnp.linalg.lstsq(rank_one, w[:4], 1e-3)[:3]" => { let (x, r, rank, _) = linalg::lstsq_with(rank_one, w.get(..4), 1e-3); (x, r, rank) }, no_gradient, tolerance(1e-5);

    (z, i) "jnp.linalg.norm(z), jnp.linalg.norm(i, axis=1, keepdims=True)" => (linalg::norm(z, ..), linalg::norm(i, Keep(1)));
    (a) "[jnp.linalg.vector_norm(a, ord=p, axis=0) for p in (0, 1, 3, -1.5, inf, -inf)]" => [0.0, 1.0, 3.0, -1.5, f64::INFINITY, f64::NEG_INFINITY].map(|p| linalg::vector_norm(a, p, 0));
    (empty) "jnp.linalg.vector_norm(empty, ord=inf, axis=0)" => linalg::vector_norm(empty, f64::INFINITY, 0), no_gradient;
    (a) "[jnp.linalg.matrix_norm(a, ord=p) for p in ('fro', 'nuc', 1, -1, 2, -2, inf, -inf)]" => NORMS.map(|kind| linalg::matrix_norm(a, kind)), tolerance(1e-5);
    (square) "jnp.linalg.cond(square)" => linalg::cond(square), tolerance(1e-5);
    (square) "[jnp.linalg.cond(square, p) for p in ('fro', 'nuc', 1, -1, 2, -2, inf, -inf)]" => NORMS.map(|kind| linalg::cond_with(square, kind)), tolerance(2e-5);
    (singular) "jnp.linalg.cond(singular, 1)" => linalg::cond_with(singular, MatrixNorm::One), no_gradient;

    (cube) "jnp.linalg.diagonal(cube, offset=1), jnp.linalg.trace(cube, offset=-1)" => (linalg::diagonal(cube, 1), linalg::trace(cube, -1));
    (a, b) "jnp.linalg.cross(a, b), jnp.linalg.vecdot(a, b)" => (linalg::cross(a, b, -1), linalg::vecdot(a, b, -1));
    (a, b) "jnp.linalg.matmul(a, jnp.linalg.matrix_transpose(b))" => linalg::matmul(a, linalg::matrix_transpose(b));
    (a, v) "jnp.linalg.outer(v, v), jnp.linalg.tensordot(a, v, axes=1)" => (linalg::outer(v, v), linalg::tensordot(a, v, 1));
    (pair) "[jnp.linalg.matrix_power(pair, p) for p in (0, 1, 3, -2)]" => [0, 1, 3, -2].map(|p| linalg::matrix_power(pair, p)), tolerance(1e-5);
    (i) "jnp.linalg.matrix_power(i[:, :2], 6)" => linalg::matrix_power(i.get((.., ..2)), 6);
    (pair, square_z) "jsp.linalg.expm(-2 * pair), jsp.linalg.expm(square_z)" => (linalg::expm(-2 * pair), linalg::expm(square_z)), tolerance(2e-5);
    (six_double) "jsp.linalg.expm(six_double - six_double.T)" => linalg::expm(six_double - jnp::transpose(six_double)), tolerance(1e-13);
    (v, square, a) "jnp.linalg.multi_dot([v, square, a.T, a, v])" => linalg::multi_dot([v, square, &jnp::transpose(a), a, v]), tolerance(1e-5);
}

const NORMS: [MatrixNorm; 8] = {
    use MatrixNorm::*;
    [Frobenius, Nuclear, One, MinusOne, Two, MinusTwo, Infinity, MinusInfinity]
};
