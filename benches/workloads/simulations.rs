//! Workloads from science, most of them loops.

use jax::prelude::*;

use crate::inputs::{data, labels, scaled, seed};
use crate::{Measurement, Variant, measure};

pub fn ode_grad(Variant { scale, gradient }: Variant) -> jax::Result<Measurement> {
    #[traced]
    fn field(rates: &Array, s: &Array) -> Array {
        jnp::stack([s[0] * (rates[0] - rates[1] * s[1]), s[1] * (rates[2] * s[0] - rates[3])], 0)
    }

    #[jit]
    fn loss(rates: &Array, start: &Array, steps: usize) -> Array {
        let mut s = start.clone();
        let path = for _ in 0..steps {
            let k1 = field(rates, &s);
            let k2 = field(rates, &(s + 0.0005 * k1));
            let k3 = field(rates, &(s + 0.0005 * k2));
            let k4 = field(rates, &(s + 0.001 * k3));
            s += (k1 + 2.0 * k2 + 2.0 * k3 + k4) * (0.001 / 6.0);
            s
        };
        (path * path).mean(..)
    }

    #[jit]
    fn run(rates: &Array, start: &Array, steps: usize) -> Array {
        grad_at(rates, |rates| loss(rates, start, steps))
    }
    let inputs = (array![1.5, 1.0, 1.0, 3.0], array![1.0, 1.0]);
    let program = if gradient { run } else { loss };
    measure(inputs, |(rates, start)| program(rates, start, scale * 10_000))
}

pub fn kalman_filter(Variant { scale, .. }: Variant) -> jax::Result<Measurement> {
    #[jit]
    fn run(motion: &Array, sensor: &Array, readings: &Array) -> Array {
        let mut mean = jnp::zeros(4);
        let mut cov = jnp::eye(4);
        for z in readings {
            mean = motion.matmul(mean);
            cov = motion.matmul(cov).matmul(jnp::transpose(motion)) + 0.01 * jnp::eye(4);
            let spread = sensor.matmul(cov).matmul(jnp::transpose(sensor)) + 0.25 * jnp::eye(2);
            let gain = jnp::transpose(linalg::solve(spread, sensor.matmul(cov)));
            mean += gain.matmul(z - sensor.matmul(mean));
            cov -= gain.matmul(sensor).matmul(cov);
            mean
        }
    }
    let motion = jnp::eye(4) + 0.1 * jnp::eye(6).get((2.., ..4));
    let inputs = (motion, jnp::eye(4).get(..2), data(1, &[scale * 5000, 2]));
    measure(inputs, |(motion, sensor, readings)| run(motion, sensor, readings))
}

pub fn hmc(Variant { scale, gradient }: Variant) -> jax::Result<Measurement> {
    #[jit]
    fn chain(seed: &Array, x: &Array, y: &Array, draws: usize, gradient: bool) -> Array {
        let energy = |w: &Array| {
            let logits = x.matmul(w);
            (nn::softplus(logits) - y * logits).sum(..) + 0.5 * (w * w).sum(..)
        };
        // The energy stands in for its gradient at a scale that keeps the chain finite.
        let force = |w: &Array| if gradient { grad(energy)(w) } else { 1e-6 * energy(w) };
        let mut w = jnp::zeros(25);
        for key in random::split_many(random::key(seed), draws) {
            let (momentum_key, accept_key) = random::split(key);
            let p = random::normal(momentum_key, w.shape());
            let mut w2 = w;
            let mut p2 = p;
            for _ in 0..10 {
                w2 += 0.01 * p2;
                p2 -= 0.02 * force(&w2);
                w2 += 0.01 * p2;
            }
            let gain = energy(&w) + 0.5 * (p * p).sum(..) - energy(&w2) - 0.5 * (p2 * p2).sum(..);
            if random::uniform(accept_key, ()).ln() < gain {
                w = w2;
            }
            w
        }
    }
    let inputs = (seed(), data(1, &[1000, 25]), labels(2, 1000, 2).astype(DType::F32));
    measure(inputs, |(seed, x, y)| chain(seed, x, y, scale * 100, gradient))
}

pub fn nbody(_: Variant) -> jax::Result<Measurement> {
    #[jit]
    fn accelerations(position: &Array, mass: &Array) -> Array {
        let offset = position[NewAxis] - position[(.., NewAxis)];
        let inverse = lax::rsqrt((offset * offset).sum(-1) + 0.01);
        (offset * (mass * inverse * inverse * inverse)[(.., .., NewAxis)]).sum(1)
    }
    let inputs = (data(1, &[2048, 3]), data(2, &[2048]) + 1.5);
    measure(inputs, |(position, mass)| accelerations(position, mass))
}

pub fn heat_stencil(Variant { scale, .. }: Variant) -> jax::Result<Measurement> {
    #[jit]
    fn run(start: &Array, steps: usize) -> Array {
        let mut u = start.clone();
        for _ in 0..steps {
            let around = u[(..-2, 1..-1)] + u[(2.., 1..-1)] + u[(1..-1, ..-2)] + u[(1..-1, 2..)];
            u = u.at[(1..-1, 1..-1)].set(0.2 * (around + u[(1..-1, 1..-1)]));
        }
        u
    }
    measure(data(1, &[512, 512]), |start| run(start, scale * 100))
}

pub fn mandelbrot(Variant { scale, .. }: Variant) -> jax::Result<Measurement> {
    #[traced]
    fn escape_time(re: Array, im: Array) -> Array {
        let mut x = jnp::zeros(());
        let mut y = jnp::zeros(());
        let mut steps = 0;
        while x * x + y * y <= 4.0 && steps < 200 {
            (x, y) = (x * x - y * y + re, 2.0 * x * y + im);
            steps += 1;
        }
        steps
    }

    #[jit]
    fn run(re: &Array, im: &Array) -> Array {
        vmap_at((re, im), |(re, im)| escape_time(re, im))
    }
    let shape = &[scale << 16];
    measure((scaled(1, shape, 1.5) - 0.5, scaled(2, shape, 1.2)), |(re, im)| run(re, im))
}
