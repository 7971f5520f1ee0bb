//! Workloads from machine learning.

use jax::prelude::*;

use crate::inputs::{Layer, data, dense_layers, labels};
use crate::{Measurement, measure};

#[traced]
fn mlp(layers: &[Layer], x: &Array) -> Array {
    let (last, hidden) = layers.split_last().expect("there is a layer");
    let mut x = x.clone();
    for layer in hidden {
        x = nn::relu(x.matmul(layer.w) + layer.b);
    }
    x.matmul(last.w) + last.b
}

#[traced]
fn cross_entropy(logits: Array, y: &Array) -> Array {
    let classes = logits.shape()[logits.ndim() - 1];
    -(nn::log_softmax(logits, -1) * nn::one_hot(y, classes)).sum(-1).mean(..)
}

pub fn mlp_train() -> jax::Result<Measurement> {
    #[jit]
    fn step(layers: &[Layer], x: &Array, y: &Array) -> (Vec<Layer>, Array) {
        let (value, grads) = value_and_grad_at(layers, |layers| cross_entropy(mlp(layers, x), y));
        (tree::map2(layers, &grads, |p, g| p - 0.01 * g), value)
    }
    let inputs = (dense_layers(10, &[784, 512, 512, 10]), data(1, &[128, 784]), labels(2, 128, 10));
    measure(inputs, |(layers, x, y)| step(layers, x, y))
}

pub fn per_example_grads() -> jax::Result<Measurement> {
    #[traced]
    fn clipped(layers: &[Layer], x: &Array, y: &Array) -> Vec<Layer> {
        let grads = grad_at(layers, |layers| cross_entropy(mlp(layers, x), y));
        let norm = tree::leaves(&grads).into_iter().map(|g| (g * g).sum(..)).sum::<Array>().sqrt();
        tree::map(&grads, |g| g / norm.maximum(1.0))
    }

    #[jit]
    fn mean_clipped(layers: &[Layer], xs: &Array, ys: &Array) -> Vec<Layer> {
        tree::map(&vmap_at((xs, ys), |(x, y)| clipped(layers, &x, &y)), |g| g.mean(0))
    }
    let inputs = (dense_layers(10, &[64, 128, 10]), data(1, &[256, 64]), labels(2, 256, 10));
    measure(inputs, |(layers, xs, ys)| mean_clipped(layers, xs, ys))
}

pub fn lstm_grad() -> jax::Result<Measurement> {
    #[traced]
    fn loss(layer: &Layer, xs: &Array) -> Array {
        let mut h = jnp::zeros([8, 64]);
        let mut c = jnp::zeros([8, 64]);
        let hs = for x in xs {
            let gates = jnp::concatenate([x, h], -1).matmul(layer.w) + layer.b;
            let [i, f, g, o] = jnp::split(gates, -1);
            c = nn::sigmoid(f) * c + nn::sigmoid(i) * g.tanh();
            h = nn::sigmoid(o) * c.tanh();
            h
        };
        (hs * hs).mean(..)
    }

    #[jit]
    fn run(layer: &Layer, xs: &Array) -> Layer {
        grad_at(layer, |layer| loss(layer, xs))
    }
    let layer = dense_layers(10, &[96, 256]).remove(0);
    measure((layer, data(1, &[200, 8, 32])), |(layer, xs)| run(layer, xs))
}

pub fn kmeans_step() -> jax::Result<Measurement> {
    #[jit]
    fn step(points: &Array, centres: &Array) -> Array {
        let nearest = (points[(.., NewAxis)] - centres[NewAxis]).powi(2).sum(-1).argmin(-1);
        let counts = jnp::zeros(centres.shape()[0]).at[nearest].add(1.0);
        jnp::zeros_like(centres).at[nearest].add(points) / counts.maximum(1.0)[(.., NewAxis)]
    }
    let inputs = (data(1, &[50_000, 16]), data(2, &[64, 16]));
    measure(inputs, |(points, centres)| step(points, centres))
}
