//! Workloads of one operation or one formula.

use std::f32::consts::FRAC_1_SQRT_2;

use jax::prelude::*;

use crate::inputs::{data, labels, scaled, seed};
use crate::{Measurement, Variant, measure};

pub fn tiny_call(_: Variant) -> jax::Result<Measurement> {
    #[jit]
    fn run(x: &Array, y: &Array) -> Array {
        x * y + 1.0
    }
    measure((data(1, &[8]), data(2, &[8])), |(x, y)| run(x, y))
}

pub fn gelu(Variant { scale, .. }: Variant) -> jax::Result<Measurement> {
    #[jit]
    fn run(x: &Array) -> Array {
        nn::gelu(x)
    }
    measure(scaled(1, &[scale << 20], 4.0), run)
}

pub fn black_scholes(Variant { scale, .. }: Variant) -> jax::Result<Measurement> {
    #[jit]
    fn call(spot: &Array, strike: &Array, years: &Array) -> Array {
        let (spot, strike, years) = (spot + 100.0, strike + 100.0, years + 1.5);
        let spread = 0.3 * years.sqrt();
        let d1 = ((spot / strike).ln() + 0.065 * years) / spread;
        let cdf = |d: Array| 0.5 + 0.5 * lax::erf(d * FRAC_1_SQRT_2);
        spot * cdf(d1) - strike * (-0.02 * years).exp() * cdf(d1 - spread)
    }
    let shape = &[scale << 20];
    let inputs = (scaled(1, shape, 50.0), scaled(2, shape, 50.0), data(3, shape));
    measure(inputs, |(spot, strike, years)| call(spot, strike, years))
}

pub fn softmax(Variant { scale, .. }: Variant) -> jax::Result<Measurement> {
    #[jit]
    fn run(x: &Array) -> Array {
        nn::softmax(x, -1)
    }
    measure(scaled(1, &[scale * 2048, 1000], 8.0), run)
}

#[traced]
pub fn layer_norm(x: &Array, gain: &Array, bias: &Array) -> Array {
    let centred = x - x.mean(Keep(-1));
    centred * lax::rsqrt((centred * centred).mean(Keep(-1)) + 1e-5) * gain + bias
}

pub fn layer_norm_grad(Variant { scale, gradient }: Variant) -> jax::Result<Measurement> {
    #[jit]
    fn loss(x: &Array, gain: &Array, bias: &Array, weight: &Array) -> Array {
        (layer_norm(x, gain, bias) * weight).sum(..)
    }

    #[jit]
    fn run(x: &Array, gain: &Array, bias: &Array, weight: &Array) -> (Array, Array, Array) {
        grad_at(&(x, gain, bias), |(x, gain, bias)| loss(x, gain, bias, weight))
    }
    let shape = &[scale * 2048, 768];
    let inputs = (data(1, shape), data(2, &[768]), data(3, &[768]), data(4, shape));
    if !gradient {
        return measure(inputs, |(x, gain, bias, weight)| loss(x, gain, bias, weight));
    }
    measure(inputs, |(x, gain, bias, weight)| run(x, gain, bias, weight))
}

pub fn matmul(Variant { scale, .. }: Variant) -> jax::Result<Measurement> {
    #[jit]
    fn run(x: &Array, y: &Array) -> Array {
        x.matmul(y)
    }
    measure((data(1, &[scale * 1024, 1024]), data(2, &[1024, 1024])), |(x, y)| run(x, y))
}

pub fn small_matmuls(Variant { scale, .. }: Variant) -> jax::Result<Measurement> {
    #[jit]
    fn run(xs: &Array, ys: &Array) -> Array {
        vmap_at((xs, ys), |(x, y)| x.matmul(y))
    }
    let shape = &[scale * 8192, 6, 6];
    measure((data(1, shape), data(2, shape)), |(xs, ys)| run(xs, ys))
}

pub fn sort(_: Variant) -> jax::Result<Measurement> {
    #[jit]
    fn run(x: &Array) -> Array {
        x.sort(-1)
    }
    measure(data(1, &[1 << 18]), run)
}

pub fn cumsum(Variant { scale, .. }: Variant) -> jax::Result<Measurement> {
    #[jit]
    fn run(x: &Array) -> Array {
        x.cumsum(0)
    }
    measure(data(1, &[scale << 20]), run)
}

pub fn segment_sum(Variant { scale, .. }: Variant) -> jax::Result<Measurement> {
    #[jit]
    fn run(rows: &Array, ids: &Array) -> Array {
        jnp::zeros([4096, 16]).at[ids].add(rows)
    }
    measure((data(1, &[scale << 17, 16]), labels(2, scale << 17, 4096)), |(rows, ids)| {
        run(rows, ids)
    })
}

pub fn random_normal(Variant { scale, .. }: Variant) -> jax::Result<Measurement> {
    #[jit]
    fn run(seed: &Array, count: usize) -> Array {
        random::normal(random::key(seed), [count])
    }
    measure(seed(), |seed| run(seed, scale << 20))
}
