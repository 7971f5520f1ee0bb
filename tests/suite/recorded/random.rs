//! The samplers, on JAX's streams. `tests/suite/sampling.rs` tests their distributions.

use jax::DType::*;
use jax::prelude::*;
use jax::random::{ChoiceOptions, key};

family! {
    let weights = "farray([0.1, 0.0, 2.0, 0.5, 1.0, 0.3, 0.7])";

    (seed) "random.split(random.key(seed), (2, 3))[..., 1]" => random::split_many(key(seed), [2, 3]).get((Ellipsis, 1));
    (seed, indices) "random.split(random.key(seed), 3)[indices]" => random::split_many(key(seed), 3).get(indices);
    (seed) "[*random.split(random.key(seed))]" => random::split(key(seed));
    (seed) "[*random.split(random.key(seed), 3)]" => random::split_into::<3>(key(seed));
    (seed, n) "random.key_data(random.fold_in(random.key(seed), n))" => random::key_data(&random::fold_in(&key(seed), n));
    (indices) "random.wrap_key_data(indices[:2].astype('uint32'))" => random::wrap_key_data(indices.get(..2).astype(DType::U32));
    (seed) "random.bits(random.key(seed), (3,))" => random::bits(key(seed), 3);
    (seed, a) "random.uniform(random.key(seed), (2, 3), minval=a, maxval=4)" => random::uniform_between(key(seed), (), a, 4);
    (seed, i, j) "random.randint(random.key(seed), (4, 2, 3), j, i)" => random::randint(key(seed), [4, 2, 3], j, i);
    (seed) "random.randint(random.key(seed), (9,), -2**31, 2**31 - 1)" => random::randint(key(seed), 9, i32::MIN, i32::MAX);
    (seed) "random.randint(random.key(seed), (9,), 0, 2**32, 'uint32')" => random::randint(key(seed), (9, U32), 0, 1i64 << 32), wide;
    (seed) "random.randint(random.key(seed), (9,), -300, 300, 'int8')" => random::randint(key(seed), (9, I8), -300, 300);
    (seed) "random.randint(random.key(seed), (9,), -5, 10**15)" => random::randint(key(seed), 9, -5, 10i64.pow(15)), x64;
    (seed, unit) "random.bernoulli(random.key(seed), unit, (3, 2, 3))" => random::bernoulli(key(seed), unit, [3, 2, 3]);
    (seed) "random.rademacher(random.key(seed), (9,))" => random::rademacher(key(seed), 9);
    (seed, a) "random.categorical(random.key(seed), a, shape=(5, 2))" => random::categorical(key(seed), a, [5, 2]);
    (seed, w) "random.permutation(random.key(seed), w)" => random::permutation(key(seed), w);
    (seed, a) "random.choice(random.key(seed), a, (2, 2))" => random::choice(key(seed), a, [2, 2]);
    (seed) "random.choice(random.key(seed), 10**9, (3,))" => random::choice(key(seed), 1_000_000_000, 3);
    (seed) "random.choice(random.key(seed), 9, (4,), False)" =>
        random::choice_with(key(seed), 9, 4, ChoiceOptions { replace: false, p: None });
    (seed, w, weights) "random.choice(random.key(seed), w, (9,), p=weights)" =>
        random::choice_with(key(seed), w, 9, ChoiceOptions { replace: true, p: Some(weights.clone()) }), no_gradient;
    (seed, weights) "random.choice(random.key(seed), 7, (2, 2), False, weights)" =>
        random::choice_with(key(seed), 7, [2, 2], ChoiceOptions { replace: false, p: Some(weights.clone()) });

    (seed) "random.normal(random.key(seed), (3,), 'complex64')" => random::normal(key(seed), (3, C64));
    (seed, unit) "random.truncated_normal(random.key(seed), -unit, 2.0)" => random::truncated_normal(key(seed), -unit, 2.0, ());
    (seed) "random.exponential(random.key(seed), (5,), 'float64')" => random::exponential(key(seed), (5, F64)), wide;
    (seed) "random.cauchy(random.key(seed), (5,))" => random::cauchy(key(seed), 5);
    (seed) "random.gumbel(random.key(seed), (5,))" => random::gumbel(key(seed), 5);
    (seed) "random.laplace(random.key(seed), (5,))" => random::laplace(key(seed), 5);
    (seed) "random.logistic(random.key(seed), (5,))" => random::logistic(key(seed), 5);
    (seed, unit) "random.lognormal(random.key(seed), unit)" => random::lognormal(key(seed), unit, ());
    (seed, positive) "random.pareto(random.key(seed), positive)" => random::pareto(key(seed), positive, ());
    (seed, s) "random.rayleigh(random.key(seed), s, (5,))" => random::rayleigh(key(seed), s, 5);
    (seed, s, positive) "random.weibull_min(random.key(seed), s, positive, (2, 3))" => random::weibull_min(key(seed), s, positive, ());
    (seed) "random.maxwell(random.key(seed), (5,))" => random::maxwell(key(seed), 5);
    (seed, s) "random.double_sided_maxwell(random.key(seed), 1.0, s, (5,))" => random::double_sided_maxwell(key(seed), 1.0, s, 5);
    (seed, a) "random.triangular(random.key(seed), -4.0, a, 3.0)" => random::triangular(key(seed), -4.0, a, 3.0, ());
    (seed, unit) "random.wald(random.key(seed), unit)" => random::wald(key(seed), unit, ());
    (seed, unit) "random.geometric(random.key(seed), unit / 9)" => random::geometric(key(seed), unit / 9, ());

    (seed, positive) "random.gamma(random.key(seed), positive)" => random::gamma(key(seed), positive, ()), tolerance(1e-5);
    (seed, double) "random.loggamma(random.key(seed), double**4)" => random::loggamma(key(seed), double.pow(4), ()), tolerance(1e-12);
    (seed, positive) "random.beta(random.key(seed), positive, 2.0)" => random::beta(key(seed), positive, 2.0, ()), tolerance(1e-5);
    (seed) "random.chisquare(random.key(seed), 3, (4,))" => random::chisquare(key(seed), 3, 4);
    (seed) "random.t(random.key(seed), 3, (4,))" => random::t(key(seed), 3, 4);
    (seed) "random.f(random.key(seed), 3, 7, (4,))" => random::f(key(seed), 3, 7, 4);
    (seed) "random.generalized_normal(random.key(seed), 1.5, (4,))" => random::generalized_normal(key(seed), 1.5, 4);
    (seed) "random.gamma(random.key(seed), 2.0, (0, 3))" => random::gamma(key(seed), 2.0, [0, 3]);
    (seed, positive) "random.poisson(random.key(seed), positive**2, (3, 2, 3))" => random::poisson(key(seed), positive.square(), [3, 2, 3]);
    (seed, unit) "random.binomial(random.key(seed), 12, unit)" => random::binomial(key(seed), 12, unit, ()), no_gradient;

    (seed, v, square) "random.multivariate_normal(random.key(seed), v, square @ square.T, (2,))" =>
        random::multivariate_normal(key(seed), v, square.matmul(jnp::transpose(square)), 2);
    (seed) "random.dirichlet(random.key(seed), jnp.arange(1.0, 4.0), (2,))" => random::dirichlet(key(seed), jnp::arange(3.0) + 1, 2);
    (seed, unit) "random.multinomial(random.key(seed), 12, unit)" => random::multinomial(key(seed), 12, unit, ()), no_gradient;
    (seed) "random.ball(random.key(seed), 3, 2, (2,))" => random::ball(key(seed), 3, 2, 2);
    (seed) "random.orthogonal(random.key(seed), 2, (2,), m=3)" => random::orthogonal(key(seed), 2, 3, 2);
}
