//! The distributions of the samplers that loop, and what they do with bad parameters.

use jax::prelude::*;
use jax::random::key;
use jax_workspace::{assert_close, on_each_backend};

const DRAWS: usize = 4000;

fn host(x: &Array) -> Vec<f64> {
    x.astype(DType::F64).to_vec().unwrap()
}

/// Kolmogorov's test, at the level of 0.001, that `levels` are uniform from 0 to 1.
#[track_caller]
fn assert_uniform(mut levels: Vec<f64>, what: impl std::fmt::Debug) {
    levels.sort_by(f64::total_cmp);
    let count = levels.len() as f64;
    for (rank, level) in levels.iter().enumerate() {
        let distance = (level - (rank as f64 + 0.5) / count).abs();
        assert!(distance < 1.95 / count.sqrt(), "{what:?}: {distance} from uniform at {level}");
    }
}

/// Tests each row of samples by its exact distribution function, which `special` is tested to be.
#[track_caller]
fn assert_rows_uniform(levels: &Array, what: &str) {
    for (row, levels) in host(levels).chunks(DRAWS).enumerate() {
        assert_uniform(levels.to_vec(), (what, row));
    }
}

/// Spreads each count evenly over its step of the distribution function `up_to`.
fn spread(counts: &Array, up_to: impl Fn(&Array) -> Array) -> Array {
    let counts = counts.astype(DType::F64);
    let below = jnp::where_(counts.eq(0), 0, up_to(&(&counts - 1)));
    random::uniform_between(key(99), (), below, up_to(&counts))
}

fn column(values: &[f32]) -> Array {
    Array::from(values.to_vec()).expand_dims(1)
}

#[test]
fn gamma_and_beta_follow_their_distributions() {
    on_each_backend(|| {
        let a = column(&[0.2, 1.0, 3.5, 100.0, 1e8]);
        let x = random::gamma(key(1), &a, [5, DRAWS]);
        assert_rows_uniform(&special::gammainc(&a, x), "gamma");
        // For a tiny shape, `x^a` is uniform.
        let log = random::loggamma(key(2), 1e-6, DRAWS);
        assert_rows_uniform(&(log * 1e-6).exp(), "loggamma");
        let x = random::beta(key(3), &a, &a + 0.5, [5, DRAWS]);
        assert_rows_uniform(&special::betainc(&a, &a + 0.5, x), "beta");
    });
}

#[test]
fn a_gamma_sample_moves_with_its_shape_as_the_mean_does() {
    on_each_backend(|| {
        // The mean is `a`, and that of the logarithm is `digamma(a)`, whose slope nears `1 / a^2`.
        let a = column(&[0.5, 4.0, 1e4]);
        let mean = |a: &Array| random::gamma(key(4), a, [3, DRAWS]).mean(1).sum(..);
        assert_close(&grad(mean)(&a), &[1.0; 3], 0.05);
        let mean = |a: &Array| random::loggamma(key(5), a, DRAWS).mean(..);
        assert_close(&grad(mean)(&array![1e-3]), &[1e6], 0.05);
    });
}

#[test]
fn counts_follow_their_distributions() {
    on_each_backend(|| {
        let mean = column(&[0.3, 9.9, 10.0, 250.0, 5e6]);
        let counts = random::poisson(key(6), &mean, [5, DRAWS]);
        assert_rows_uniform(&spread(&counts, |k| special::gammaincc(k + 1, &mean)), "poisson");

        let (n, p) = (column(&[5.0, 30.0, 21.0, 1e3, 4e6]), column(&[0.3, 0.9, 0.5, 0.8, 0.01]));
        let counts = random::binomial(key(7), &n, &p, [5, DRAWS]);
        let up_to = |k: &Array| special::betainc(&n - k, k + 1, 1.0 - p.astype(DType::F64));
        assert_rows_uniform(&spread(&counts, up_to), "binomial");
    });
}

#[test]
fn a_truncated_normal_keeps_its_shape_far_out() {
    on_each_backend(|| {
        let (lower, upper) =
            (column(&[-1.0, 3.5, 20.0, -9.0]), column(&[2.0, 4.0, f32::INFINITY, -8.0]));
        let x = random::truncated_normal(key(8), &lower, &upper, [4, DRAWS]);
        let beyond = |x: &Array| special::ndtr(-x.astype(DType::F64) * lower.sign());
        let levels = (beyond(&x) - beyond(&lower)) / (beyond(&upper) - beyond(&lower));
        assert_rows_uniform(&levels, "truncated_normal");
    });
}

#[test]
fn loops_end_on_any_parameter() {
    let (nan, inf) = (f64::NAN, f64::INFINITY);
    on_each_backend(|| {
        let x = Array::from([nan, inf, -inf, -0.5, 0.0, 3e38].to_vec()).astype(DType::F32);
        assert_close(&random::gamma(key(0), &x, ()), &[nan, inf, nan, nan, 0.0, 3e38], 1e-6);
        let counts = [-1.0, -1.0, -1.0, -1.0, 0.0, i32::MAX.into()];
        assert_close(&random::poisson(key(0), &x, ()), &counts, 0.0);
        let n = jnp::concatenate([&x, &jnp::full(6, 50.0), &array![3e38]], 0);
        let p = jnp::concatenate([&jnp::full(6, 0.25), &x, &array![1.0]], 0);
        let counts = [nan, inf, nan, nan, 0.0, 7.5e37, nan, nan, nan, nan, 0.0, nan, 3e38];
        assert_close(&random::binomial(key(0), n, p, ()), &counts, 1e-6);
    });
}

#[test]
fn narrow_integers_have_no_bias() {
    on_each_backend(|| {
        let x = random::randint(key(1), (60_000, DType::U8), 0, 192);
        assert_close(&nn::one_hot(x / 64, 3).sum(0), &[19735.0, 20140.0, 20125.0], 0.0);
    });
}

#[test]
fn mistakes_name_the_sampler_and_the_cause() {
    let without_replacement = || random::ChoiceOptions { replace: false, p: None };
    let mistakes: [(&dyn Fn() -> Array, &str); 6] = [
        (&|| random::gamma(key(0), jnp::ones([3]), [2]), "gamma: the parameters must broadcast"),
        (&|| random::normal(key(0), (2, DType::I32)), "normal: needs a floating-point dtype"),
        (&|| random::poisson(key(0), 1, (2, DType::F32)), "poisson: needs an integer dtype"),
        (&|| random::randint(key(0), 2, 0.5, 3), "randint: the bounds must be integers"),
        (&|| random::choice_with(key(0), 3, 4, without_replacement()), "cannot draw 4 of 3 rows"),
        (&|| random::dirichlet(key(0), 1.0, ()), "dirichlet: needs a last axis"),
    ];
    for (mistake, cause) in mistakes {
        let error = jax::catch(mistake).unwrap_err();
        assert!(error.message().contains(cause), "{error}");
    }
}
