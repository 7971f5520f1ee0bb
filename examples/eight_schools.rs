//! Hamiltonian Monte Carlo on the eight-schools model, with many chains batched by `vmap`.
//!
//! The data are the effects of coaching at eight schools (D. B. Rubin, 1981). The model is
//!
//! ```text
//! mu ~ Normal(0, 5)    tau ~ HalfCauchy(5)    theta ~ Normal(mu, tau)    effect ~ Normal(theta, error)
//! ```
//!
//! Everything but `tau` can be integrated out, which gives an exact answer to check against.

#[path = "support/plot.rs"]
mod plot;

use jax::prelude::*;

const EFFECTS: [f32; 8] = [28.0, 8.0, -3.0, 7.0, -1.0, 1.0, 18.0, 12.0];
const ERRORS: [f32; 8] = [15.0, 10.0, 16.0, 11.0, 9.0, 11.0, 10.0, 18.0];

const CHAINS: usize = 64;
const WARM_UP: usize = 100;
const DRAWS: usize = 1000;

/// The negative log posterior of `mu / 5`, `ln(tau)` and each `(theta - mu) / tau`. In these
/// coordinates it has no funnel.
#[traced]
fn energy(position: &Array) -> Array {
    let (mu, tau, offsets) = (5.0 * position[0], position[1].exp(), position[2..]);
    let residuals = (Array::from(&EFFECTS[..]) - mu - tau * offsets) / Array::from(&ERRORS[..]);
    let normal_terms = residuals.dot(residuals) + offsets.dot(offsets) + position[0].square();
    0.5 * normal_terms + (tau / 5.0).square().ln_1p() - position[1]
}

/// One proposal by leapfrog integration, accepted or not.
#[traced]
fn transition(key: Key, start: Array) -> Array {
    let [momentum_key, size_key, accept_key] = random::split_into(key);
    let kick = random::normal(momentum_key, start.shape());
    let size = random::uniform_between(size_key, (), 0.05, 0.35);
    let mut position = start;
    let mut momentum = kick;
    for _ in 0..12 {
        position += 0.5 * size * momentum;
        momentum -= size * grad(energy)(&position);
        position += 0.5 * size * momentum;
    }
    let gain = energy(&start) - energy(&position) + 0.5 * (kick.dot(kick) - momentum.dot(momentum));
    if random::uniform(accept_key, ()).ln() < gain { position } else { start }
}

/// Draws of `mu` and `tau`, one row for each chain.
#[jit]
fn sample(key: Key) -> (Array, Array) {
    vmap_at(random::split_many(key, CHAINS), |key| {
        let mut position = jnp::zeros(10);
        let path = for key in random::split_many(key, WARM_UP + DRAWS) {
            position = transition(key, position);
            position
        };
        (5.0 * path[(WARM_UP.., 0)], path[(WARM_UP.., 1)].exp())
    })
}

/// The posterior density of `tau`, up to a constant, and the mean of `mu` given it.
fn exact(tau: f64) -> (f64, f64) {
    let (mut precision, mut weighted, mut log_density) = (1.0 / 25.0, 0.0, 0.0);
    for (effect, error) in EFFECTS.map(f64::from).into_iter().zip(ERRORS.map(f64::from)) {
        let variance = error * error + tau * tau;
        precision += 1.0 / variance;
        weighted += effect / variance;
        log_density -= 0.5 * (variance.ln() + effect * effect / variance);
    }
    log_density += 0.5 * (weighted * weighted / precision - precision.ln());
    (log_density.exp() / (1.0 + tau * tau / 25.0), weighted / precision)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (mu, tau) = sample(random::key(0));

    let grid = (0..20_000).map(|i| (f64::from(i) + 0.5) * 0.01);
    let integral =
        |f: &dyn Fn(f64) -> f64| grid.clone().map(|tau| f(tau) * exact(tau).0 * 0.01).sum::<f64>();
    let total = integral(&|_| 1.0);
    for (name, draws, expected) in
        [("mu", &mu, integral(&|tau| exact(tau).1)), ("tau", &tau, integral(&|tau| tau))]
    {
        let (mean, expected) = (f64::from(draws.mean(..).item::<f32>()?), expected / total);
        println!("mean of {name} {mean:.2}, exactly {expected:.2}");
        assert!((mean - expected).abs() < 0.1, "the chains have not found the posterior");
    }

    let shares =
        nn::one_hot((tau * 2.0).astype(DType::I32).flatten(), 40).mean(0).to_vec::<f32>()?;
    let sampled =
        (0..).zip(shares).map(|(bin, share)| (f64::from(bin) / 2.0 + 0.25, 2.0 * f64::from(share)));
    let density = grid.take(2000).step_by(10).map(|tau| (tau, exact(tau).0 / total));
    plot::save(
        "eight_schools",
        "tau",
        ("exact density", density.collect()),
        ("sampled", sampled.collect()),
    )
}
