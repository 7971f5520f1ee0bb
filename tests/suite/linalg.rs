//! Factorisations by their defining identities, at sizes and on inputs too large or too odd to
//! record, and their higher derivatives against finite differences.

use std::f64::consts::PI;

use jax::linalg::{Extent, Triangle};
use jax::prelude::*;
use jax::{Modes, check_grads, with_default_device};
use jax_workspace::{assert_close, engine, on_each_backend};

/// Seeded numbers between -1 and 1.
fn noise(dtype: DType, shape: &[usize]) -> Array {
    let mut state = shape.iter().sum::<usize>() as u64;
    let mut next = || {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 11) as f64 / (1u64 << 52) as f64 - 1.0
    };
    let [re, im] =
        [(); 2].map(|()| Array::from(Vec::from_iter((0..shape.iter().product()).map(|_| next()))));
    if dtype.is_complex() { lax::complex(re, im) } else { re }.reshape(shape).astype(dtype)
}

fn adjoint(x: &Array) -> Array {
    let x = jnp::swapaxes(x, -1, -2);
    if x.dtype().is_complex() { lax::complex(lax::real(&x), -lax::imag(&x)) } else { x }
}

/// The largest difference, as a fraction of the largest expected element.
fn error(actual: Array, expected: &Array) -> Array {
    (actual - expected).abs().max(..) / expected.abs().max(..).maximum(1e-37)
}

fn departure_from_orthonormal(q: &Array) -> Array {
    error(adjoint(q).matmul(q), &jnp::eye(q.shape()[q.ndim() - 1]))
}

/// Checks that each of the `errors` is within `roundings` of its dtype.
#[track_caller]
fn assert_small(errors: impl Fn(&Array) -> Vec<Array>, a: &Array, roundings: f64) {
    let errors = jit(|a: &Array| jnp::stack(errors(a), 0))(a);
    let epsilon = if a.dtype().real() == DType::F32 { f32::EPSILON.into() } else { f64::EPSILON };
    println!("checking {}", a.ty());
    assert_close(&errors, &vec![0.0; errors.size()], roundings * epsilon);
}

fn lu_and_qr_errors(a: &Array) -> Vec<Array> {
    let ((p, l, u), (q, r)) = (linalg::lu(a), linalg::qr_with(a, Extent::Full));
    let growth = l.abs().max(..).maximum(2f64.sqrt()) - 2f64.sqrt();
    vec![
        error(p.matmul(l).matmul(u), a),
        growth,
        error(q.matmul(r), a),
        departure_from_orthonormal(&q),
    ]
}

fn svd_errors(a: &Array) -> Vec<Array> {
    let (u, s, vh) = linalg::svd(a);
    let k = s.shape()[s.ndim() - 1];
    let product = (u.get((Ellipsis, ..k)) * s.expand_dims(-2)).matmul(vh.get((Ellipsis, ..k, ..)));
    let disorder = error(-jnp::sort(-&s, -1), &s);
    vec![
        error(product, a),
        departure_from_orthonormal(&u),
        departure_from_orthonormal(&vh),
        disorder,
    ]
}

fn eigh_errors(a: &Array) -> Vec<Array> {
    let (a, (w, v)) = ((a + adjoint(a)) / 2, linalg::eigh(a));
    let product = (&v * w.expand_dims(-2)).matmul(adjoint(&v));
    vec![error(product, &a), departure_from_orthonormal(&v), error(jnp::sort(&w, -1), &w)]
}

#[test]
fn blocked_factorisations_and_solves_satisfy_their_equations() {
    let square_errors = |a: &Array| {
        let n = a.shape()[a.ndim() - 1];
        let definite = a.matmul(adjoint(a)) / n + jnp::eye(n);
        let l = linalg::cholesky(&definite);
        let shuffled = jnp::flip(&definite, -2);
        let (x, pull_back) = vjp(|b: &Array| linalg::solve(&shuffled, b))(a);
        let one_side = linalg::solve(&shuffled, a.get((Ellipsis, ..1)));
        vec![
            error(l.matmul(adjoint(&l)), &definite),
            error(definite.matmul(linalg::cho_solve(&l, a)), a),
            error(shuffled.matmul(&x), a),
            error(one_side, &x.get((Ellipsis, ..1))),
            error(jnp::swapaxes(&shuffled, -1, -2).matmul(pull_back(a)), a),
        ]
    };
    on_each_backend(|| {
        assert_small(square_errors, &noise(DType::F32, &[150, 150]), 100.0);
        assert_small(lu_and_qr_errors, &noise(DType::F64, &[2, 140, 75]), 100.0);
    });
    assert_small(square_errors, &noise(DType::C128, &[2, 70, 70]), 100.0);
    assert_small(lu_and_qr_errors, &noise(DType::C64, &[67, 90]), 100.0);
    assert_small(lu_and_qr_errors, &noise(DType::F32, &[83, 101]), 100.0);
}

#[test]
fn spectral_decompositions_rebuild_their_matrices() {
    on_each_backend(|| {
        assert_small(eigh_errors, &noise(DType::F32, &[2, 41, 41]), 100.0);
        assert_small(eigh_errors, &noise(DType::F32, &[330, 330]), 100.0);
        assert_small(eigh_errors, &noise(DType::C128, &[16, 16]), 100.0);
        assert_small(svd_errors, &noise(DType::F64, &[2, 50, 33]), 100.0);
        assert_small(svd_errors, &noise(DType::C64, &[10, 19]), 100.0);
    });
}

#[test]
fn large_hermitian_matrices_are_diagonalised() {
    for (dtype, n) in [(DType::F64, 128), (DType::C64, 75), (DType::C128, 49), (DType::C64, 131)] {
        assert_small(eigh_errors, &noise(dtype, &[n, n]), 100.0);
    }
    // On each side of the first division.
    for (dtype, n) in [(DType::F64, 32), (DType::F64, 33), (DType::F32, 63), (DType::F32, 64)] {
        assert_small(eigh_errors, &noise(dtype, &[n, n]), 100.0);
    }
    // The second differences of `n` points have the eigenvalues `2 - 2 cos(k pi / (n + 1))`.
    for n in [1, 2, 3, 200] {
        let index = jnp::arange(n).astype(DType::F64);
        let distance = (&index - index.expand_dims(1)).abs();
        let a = distance.eq(0).astype(DType::F64) * 2 - distance.eq(1).astype(DType::F64);
        let angles = (1..=n).map(|k| k as f64 * PI / (n + 1) as f64);
        let expected = Vec::from_iter(angles.map(|angle| 2.0 - 2.0 * angle.cos()));
        assert_close(&linalg::eigvalsh(&a), &expected, 1e-14);
    }
}

#[test]
fn graded_and_clustered_eigenvalues_converge() {
    let (single, double) = (DType::F32, DType::F64);
    let whole = [(single, 0.3, 61), (double, 0.003, 31)];
    let divided = [(double, 0.003, 61), (single, 0.8, 211), (double, 0.1, 150)];
    for (dtype, ratio, n) in whole.into_iter().chain(divided) {
        let (index, random) = (jnp::arange(n).astype(dtype), noise(dtype, &[n, n]));
        let (grades, distance) = (jnp::power(ratio, &index), (&index - index.expand_dims(1)).abs());
        let graded = &random * &grades * grades.expand_dims(1);
        let banded = &graded * distance.le(1);
        let wilkinson = distance.eq(0) * (&index - n / 2).abs() + distance.eq(1);
        let later = jnp::maximum(&index, index.expand_dims(1));
        let glue = jnp::where_((&later % 21).eq(0), 1e-6, 1.0);
        let glued = distance.eq(0) * (&index % 21 - 10).abs() + distance.eq(1) * glue;
        let cases = [
            jnp::flip(&graded, ..),
            graded,
            jnp::flip(&banded, ..),
            &banded * distance.eq(1),
            banded,
            wilkinson,
            glued,
            distance.eq(1).astype(dtype),
            (&index % 3) * distance.eq(0) + 1e-4,
            jnp::zeros_like(&distance),
            random * 1e-7 + distance.eq(0),
            // Errors go with the norm, here 61 times the largest element.
            later.lt(61).astype(dtype),
        ];
        let each = |a: &Array| vec![vmap_at(a, |a| jnp::stack(eigh_errors(&a), 0))];
        assert_small(each, &jnp::stack(cases, 0), 100.0);
    }
}

#[test]
fn a_large_matrix_of_ones_has_one_eigenvalue() {
    let (values, vectors) = linalg::eigh(jnp::ones([211, 211]));
    let rounding = f64::from(f32::EPSILON);
    assert_close(&(values / 211), &[&[0.0; 210][..], &[1.0]].concat(), 10.0 * rounding);
    assert_close(&departure_from_orthonormal(&vectors), &[0.0], 100.0 * rounding);
}

#[test]
fn an_independent_block_of_small_eigenvalues_keeps_its_digits() {
    let (index, small) = (jnp::arange(300).astype(DType::F64), 1e-30);
    let (distance, is_small) = ((&index - index.expand_dims(1)).abs(), index.lt(200));
    let differences = distance.eq(0).astype(DType::F64) * 2 - distance.eq(1).astype(DType::F64);
    let scales = jnp::where_(&is_small, jnp::full_like(&index, small), 1.0);
    let (values, _) = linalg::eigh(differences * scales * is_small.eq(is_small.expand_dims(1)));
    let expected = (1..=200).map(|k| 2.0 - 2.0 * (f64::from(k) * PI / 201.0).cos());
    assert_close(&(values.get(..200) / small), &Vec::from_iter(expected), 1e-13);

    // The coupling of the halves exceeds the small values, yet moves them by only 1e-16.
    let index = jnp::arange(256);
    let (diagonal, other) = (jnp::where_(index.lt(128), 1.0, 1e-10), index.expand_dims(1));
    let is_middle = (&index + &other).eq(255) & (&index - &other).abs().eq(1);
    let (values, _) = linalg::eigh(jnp::eye(256) * diagonal + is_middle * 1e-8);
    assert_close(&(values.get(..128) * 1e10), &[1.0; 128], 1e-5);
}

#[test]
fn a_graded_definite_matrix_has_positive_eigenvalues() {
    let index = jnp::arange(64.0);
    let (grades, distance) = (jnp::power(0.3, &index / 2), (&index - index.expand_dims(1)).abs());
    let dominant = distance.eq(0) + distance.eq(1) * 0.45;
    let (values, _) = linalg::eigh(dominant * &grades * grades.expand_dims(1));
    assert!(values.min(..).item::<f32>().unwrap() > 0.0, "{values}");
}

#[test]
fn closed_forms_hold_for_close_graded_and_extreme_eigenvalues() {
    let each = |a: &Array| vec![vmap_at(a, |a| jnp::stack(eigh_errors(&a), 0)).max(0)];
    with_default_device(&engine(), || {
        for ((dtype, extreme), n) in [(DType::F32, 1e30), (DType::F64, 1e300)]
            .into_iter()
            .flat_map(|dtype| [2, 3].map(|n| (dtype, n)))
        {
            let (random, index) = (noise(DType::F64, &[400, n, n]), jnp::arange(n));
            let (q, _) = linalg::qr(&random);
            let with_values = |values: Array| (&q * values).matmul(adjoint(&q));
            let small = jnp::power(0.9, jnp::arange(400).astype(DType::F64)).reshape((-1, 1, 1));
            let grades = jnp::power(&small, &index);
            let cases = [
                with_values(&small * &index + index.eq(0)),
                with_values(&small * &index + index.ne(0)),
                with_values(&small * &index + 0.1),
                with_values(&index - 1 + &small * index.eq(1)),
                &random * &grades * adjoint(&grades),
                jnp::flip(&random * &grades * adjoint(&grades), [1, 2]),
                &random * jnp::power(&small, 15) + jnp::eye(n).astype(DType::F64) * 0.1,
                jnp::round(&random * 1.2),
                &random * extreme,
                &random / extreme,
                random,
            ];
            assert_small(each, &jnp::concatenate(cases, 0).astype(dtype), 16.0);
        }
        let (values, vectors) =
            linalg::eigh(jnp::diag(array![3.0, 1e-20, -2.0], 0).astype(DType::F64));
        assert_close(&values, &[-2.0, 1e-20f32.into(), 3.0], 0.0);
        assert_close(&vectors, &[0., 0., 1., 0., 1., 0., 1., 0., 0.], 0.0);
        for fault in [f32::NAN, f32::INFINITY] {
            let (values, vectors) = linalg::eigh(jnp::eye(3).at((2, 1)).set(fault));
            assert_close(&jnp::vstack([values, vectors]), &[f64::NAN; 12], 0.0);
        }
    });
}

#[test]
fn tiny_matrices_of_any_shape_rank_and_scale_are_factorised() {
    let all = |a: &Array| [lu_and_qr_errors(a), svd_errors(a)].concat();
    let each = |a: &Array| vec![vmap_at(a, |a| jnp::stack(all(&a), 0)).max(0)];
    with_default_device(&engine(), || {
        for (m, n) in (1..=3).flat_map(|m| (1..=3).map(move |n| (m, n))) {
            let (random, index) = (noise(DType::F64, &[400, m, n]), jnp::arange(m.min(n)));
            let (left, right) = (noise(DType::F64, &[400, m, 5]), noise(DType::F64, &[400, n, 6]));
            let [u, v] = [left, right].map(|x| linalg::qr(x).0.get((Ellipsis, ..m.min(n))));
            let with_values = |values: Array| (&u * values).matmul(adjoint(&v));
            let small = jnp::power(0.9, jnp::arange(400).astype(DType::F64)).reshape((-1, 1, 1));
            let cases = [
                with_values(&small * &index + index.eq(0)),
                with_values(&small * &index + 1),
                with_values(&small * (&index * 1e-9 + 1) + index.eq(0)),
                with_values(jnp::power(&small, &index)),
                &random * jnp::power(&small, jnp::arange(n)),
                &random * jnp::power(&small, jnp::arange(m).expand_dims(1)),
                jnp::round(&random * 1.2),
                random.clone(),
            ];
            for (dtype, extreme) in [(DType::F32, 1e30), (DType::F64, 1e290)] {
                let cases = [&cases[..], &[&random * extreme, &random / extreme]].concat();
                assert_small(each, &jnp::concatenate(cases, 0).astype(dtype), 16.0);
            }
        }
        let graded = jnp::diag(Array::from(vec![1e-200, -2.0, 1e-30]), 0);
        assert_eq!(linalg::svdvals(graded).to_vec::<f64>().unwrap(), [2.0, 1e-30, 1e-200]);
        for fault in [f32::NAN, f32::INFINITY] {
            let (u, values, vh) = linalg::svd(jnp::eye(3).at((2, 1)).set(fault));
            assert_close(&jnp::vstack([u, values, vh]), &[f64::NAN; 21], 0.0);
        }
    });
}

#[test]
fn solves_take_any_number_of_right_sides() {
    for (dtype, sides) in [(DType::F32, 3), (DType::F32, 17), (DType::F64, 7), (DType::F64, 130)] {
        let errors = |a: &Array| {
            let (a, b) = (a + 9 * jnp::flip(jnp::eye(71), 0), noise(dtype, &[71, sides]));
            vec![error(a.matmul(linalg::solve(&a, &b)), &b)]
        };
        assert_small(errors, &noise(dtype, &[71, 71]), 100.0);
    }
}

#[test]
fn many_short_signals_have_the_spectra_of_the_definition() {
    let cases = [
        (DType::C64, 1),
        (DType::C64, 13),
        (DType::C64, 120),
        (DType::C128, 56),
        (DType::C128, 207),
    ];
    for (dtype, n) in cases {
        let errors = |z: &Array| {
            let index = jnp::arange(n);
            let angles =
                (&index * index.expand_dims(1) % n).astype(DType::F64) * (2.0 * PI / n as f64);
            let waves = lax::complex(angles.cos(), -angles.sin());
            let (x, half) = (jnp::real(z), (.., ..n / 2 + 1));
            let (spectrum, of_real) = (z.matmul(&waves), x.matmul(&waves));
            // A real signal has no imaginary part at frequency zero, so that is not read.
            let unread =
                lax::complex(jnp::real(&of_real), jnp::imag(&of_real).at((.., 0)).set(f64::NAN));
            let options = fft::Options { lengths: &[n], ..Default::default() };
            // The same signals as the columns of two matrices.
            let columns = |z: &Array| jnp::swapaxes(z.reshape((2, -1, n)), 1, 2) * 2;
            let down = fft::Options { axes: &[1], ..options };
            vec![
                error(fft::fft_with(columns(z), down), &columns(&spectrum)),
                error(fft::ifft_with(columns(&spectrum).astype(dtype), down), &columns(z)),
                error(fft::fft(z), &spectrum),
                error(fft::ifft(spectrum.astype(dtype)), z),
                error(fft::fft(&x), &of_real),
                error(fft::rfft(&x), &of_real.get(half)),
                error(fft::irfft_with(unread.get(half).astype(dtype), options), &x),
            ]
        };
        assert_small(errors, &noise(dtype, &[90, n]), 20.0);
    }
}

#[test]
fn the_highest_frequency_of_a_real_signal_is_real() {
    with_default_device(&engine(), || {
        for length in [6, 12, 100] {
            let spectra = jax::fft::rfft(noise(DType::F32, &[40, length]));
            assert_close(&lax::imag(spectra.get((.., -1))), &[0.0; 40], 0.0);
        }
    });
}

#[test]
fn a_subnormal_matrix_has_its_eigenvalues_on_the_engine() {
    with_default_device(&engine(), || {
        let a = Array::from(vec![0.0, 1e-310, 1e-310, 0.0]).reshape([2, 2]);
        assert_close(&(linalg::eigvalsh(a) / 1e-310), &[-1.0, 1.0], 1e-12);
    });
}

#[test]
fn degenerate_and_badly_scaled_matrices_are_factorised() {
    let (n, random) = (13, noise(DType::F32, &[13, 13]));
    let graded = jnp::power(0.01, jnp::arange(n as f64));
    let cases = [
        jnp::zeros([n, n]),
        jnp::ones([n, n]),
        jnp::eye(n),
        jnp::flip(jnp::eye(n), 0),
        jnp::ones([n, n]) + jnp::eye(n),
        random.get((.., ..3)).matmul(random.get(..3)),
        &random * jnp::arange(n).lt(4).expand_dims(1),
        &random * &graded * graded.expand_dims(1).sqrt(),
        &random * 1e30,
        &random * 1e-28,
    ];
    let all = |a: &Array| [lu_and_qr_errors(a), svd_errors(a), eigh_errors(a)].concat();
    let each = |a: &Array| vec![vmap_at(a, |a| jnp::stack(all(&a), 0))];
    let stack = jnp::stack(cases, 0).to_vec::<f32>().unwrap();
    on_each_backend(|| assert_small(each, &Array::from(stack.clone()).reshape((-1, n, n)), 100.0));
}

#[test]
fn a_matrix_that_is_not_finite_spoils_only_its_own_results() {
    let results = jit(|a: &Array| {
        let ((w, v), (u, s, _), (_, r)) = (linalg::eigh(a), linalg::svd(a), linalg::qr(a));
        let solved =
            [linalg::inv(a), linalg::cholesky(a), linalg::expm(a), linalg::pinv(a), linalg::det(a)];
        let is_finite = |x: &Array| x.is_finite().reshape((3, -1)).all(1);
        jnp::stack([w, v, u, s, r].iter().chain(&solved).map(is_finite), 0)
    });
    on_each_backend(|| {
        let a = jnp::full([3, 5, 5], 0.1) + jnp::eye(5);
        let a = a.at((0, 2, 1)).set(f32::NAN).at((1, 0, 3)).set(f32::INFINITY);
        assert_close(&results(&a), &[0.0, 0.0, 1.0].repeat(10), 0.0);
    });
}

#[test]
fn second_derivatives_agree_with_finite_differences() {
    type Function<'a> = &'a dyn Fn(&Array) -> Vec<Array>;
    let magnitudes = |x: &Array| x.abs();
    for (dtype, n) in [(DType::F64, 3), (DType::F64, 5), (DType::C128, 5)] {
        let a = noise(dtype, &[n, n]) * 0.3 + jnp::eye(n) * (jnp::arange(n) + 1);
        let narrow = |a: &Array| a.get((.., 1..));
        let functions: &[(&str, Function)] = &[
            ("solve", &|a| vec![linalg::solve(jnp::flip(a, 0), a.sin())]),
            ("solve_triangular", &|a| vec![linalg::solve_triangular(a, a.get(0), Triangle::Lower)]),
            ("cholesky", &|a| vec![linalg::cholesky(a)]),
            ("lu", &|a| vec![linalg::lu_factor(narrow(a)).0]),
            ("qr", &|a| <[_; 2]>::from(linalg::qr(a.get(..n - 1))).into()),
            ("det", &|a| vec![linalg::det(a), linalg::slogdet(a).1]),
            ("eigh", &|a| <[_; 2]>::from(linalg::eigh(a)).iter().map(magnitudes).collect()),
            ("svd", &|a| {
                <[_; 3]>::from(linalg::svd_with(narrow(a), Extent::Reduced))
                    .iter()
                    .map(magnitudes)
                    .collect()
            }),
            ("lstsq", &|a| vec![linalg::lstsq(narrow(a), a.get(0)).0]),
            ("expm", &|a| vec![linalg::expm(-2 * a)]),
            ("eig", &|a| {
                let (w, v) = linalg::eig(a);
                vec![(v * w.sin()).sum(-1)]
            }),
        ];
        for (name, function) in functions {
            let outcome = check_grads(jit(function), &a, 2, Modes::Reverse);
            outcome.unwrap_or_else(|error| panic!("{name} of {}: {error}", a.ty()));
        }
    }
}

#[test]
fn repeated_eigenvalues_give_no_finite_gradient_that_is_wrong() {
    let slopes = jit(grad(|a: &Array| {
        let (w, v) = linalg::eigh(a);
        (&v * w.ln()).matmul(v.t()).get((0, 1))
    }));
    on_each_backend(|| {
        // Near the identity, the logarithm of a matrix changes as the matrix does.
        let slope = slopes(&jnp::eye(3)).get((0, 1)).item::<f32>().unwrap();
        assert!(slope.is_nan() || slope == 0.5, "{slope}");
    });
}

#[test]
fn derivatives_of_a_solve_factorise_once() {
    let loss = |a: &Array| linalg::solve(a, a.get(0)).square().sum(..);
    let graph = make_jaxpr(hessian(loss))(&noise(DType::F32, &[6, 6])).to_string();
    assert_eq!(graph.matches("= lu ").count(), 1, "{graph}");
}

#[test]
fn lanes_share_a_matrix() {
    on_each_backend(|| {
        let (a, sides) = (noise(DType::F64, &[2, 6, 6]), noise(DType::F64, &[3, 2, 6, 4]));
        let solutions = vmap(|b: &Array| linalg::solve(&a, b))(&sides);
        assert_close(&error(a.matmul(solutions), &sides), &[0.0], 1e-13);
    });
}

#[test]
fn a_determinant_survives_large_pivots_and_has_cofactors_at_any_singular_matrix() {
    on_each_backend(|| {
        let diagonal = |pivots: Array| jnp::eye(4) * pivots;
        assert_close(&linalg::det(diagonal(array![1e30, -1e30, 1e-30, 1e-30])), &[-1.0], 1e-4);
        let cofactors = grad(|a: &Array| linalg::det(a));
        let mut expected = [0.0; 16];
        assert_close(&cofactors(&jnp::zeros([4, 4])), &expected, 0.0);
        expected[0] = 24.0;
        assert_close(&cofactors(&diagonal(array![0.0, 2.0, 3.0, 4.0])), &expected, 1e-5);
    });
}

#[test]
fn eigenvectors_satisfy_their_equation() {
    let errors = |a: &Array| {
        let (w, v) = linalg::eig(a);
        vec![error(&v * w.expand_dims(-2), &a.matmul(&v)), (linalg::norm(v, -2) - 1).abs().max(..)]
    };
    on_each_backend(|| {
        assert_small(errors, &noise(DType::F64, &[2, 90, 90]), 300.0);
        assert_small(errors, &noise(DType::C64, &[7, 7]), 10.0);
        let shift = |offset: usize| jnp::eye(8 + offset).get((offset.., ..8));
        let cycle = shift(1) + jnp::transpose(shift(7));
        assert_small(
            errors,
            &jnp::stack([jnp::zeros([8, 8]), jnp::ones([8, 8]), jnp::eye(8), shift(1), cycle], 0),
            10.0,
        );
    });
}

#[test]
fn mistakes_name_the_function_and_the_types() {
    let (wide, square) = (jnp::ones([2, 3]), jnp::eye(3));
    let mistakes: &[(&dyn Fn() -> Array, &str)] = &[
        (&|| linalg::inv(&wide), "inv: the last two axes must have one length, got float32[2,3]"),
        (
            &|| linalg::solve(&square, &wide),
            "as many rows as the matrix, got float32[3,3] and float32[2,3]",
        ),
        (&|| linalg::svdvals(array![1.0]), "svdvals: a matrix must have at least two axes"),
        (
            &|| linalg::cholesky(square.astype(DType::F16)),
            "cholesky: needs floats of at least 32 bits",
        ),
        (&|| grad(|a: &Array| linalg::svd(a).2.sum(..))(&wide), "use `Extent::Reduced`"),
        (&|| fft::rfft(square.astype(DType::C64)), "rfft: the operand must be real"),
        (&|| fft::fft2(array![1.0]), "fft2: needs an array of at least 2 axes"),
        (&|| fft::irfft(array![1.0]), "irfft: each length must be from 1"),
    ];
    for (mistake, expected) in mistakes {
        let error = jax::catch(mistake).expect_err(expected);
        assert!(error.message().contains(expected), "{error}");
    }
}
