//! Workloads from machine learning.

use jax::lax::{Conv, Padding, Pooling, Window};
use jax::prelude::*;

use crate::inputs::{Layer, data, dense_layers, labels, scaled};
use crate::kernels::layer_norm;
use crate::{Measurement, Variant, measure};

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

#[jit]
fn mlp_loss(layers: &[Layer], x: &Array, y: &Array) -> Array {
    cross_entropy(mlp(layers, x), y)
}

pub fn mlp_train(Variant { scale, gradient }: Variant) -> jax::Result<Measurement> {
    #[jit]
    fn step(layers: &[Layer], x: &Array, y: &Array) -> (Vec<Layer>, Array) {
        let (value, grads) = value_and_grad_at(layers, |layers| mlp_loss(layers, x, y));
        (tree::map2(layers, &grads, |p, g| p - 0.01 * g), value)
    }
    let (layers, rows) = (dense_layers(10, &[784, 512, 512, 10]), scale * 128);
    let inputs = (layers, data(1, &[rows, 784]), labels(2, rows, 10));
    if !gradient {
        return measure(inputs, |(layers, x, y)| mlp_loss(layers, x, y));
    }
    measure(inputs, |(layers, x, y)| step(layers, x, y))
}

pub fn per_example_grads(Variant { scale, gradient }: Variant) -> jax::Result<Measurement> {
    #[traced]
    fn clipped(layers: &[Layer], x: &Array, y: &Array) -> Vec<Layer> {
        let grads = grad_at(layers, |layers| mlp_loss(layers, x, y));
        let norm = tree::leaves(&grads).into_iter().map(|g| (g * g).sum(..)).sum::<Array>().sqrt();
        tree::map(&grads, |g| g / norm.maximum(1.0))
    }

    #[jit]
    fn mean_clipped(layers: &[Layer], xs: &Array, ys: &Array) -> Vec<Layer> {
        tree::map(&vmap_at((xs, ys), |(x, y)| clipped(layers, &x, &y)), |g| g.mean(0))
    }
    let rows = scale * 256;
    let inputs = (dense_layers(10, &[64, 128, 10]), data(1, &[rows, 64]), labels(2, rows, 10));
    if !gradient {
        return measure(inputs, |(layers, x, y)| mlp_loss(layers, x, y));
    }
    measure(inputs, |(layers, xs, ys)| mean_clipped(layers, xs, ys))
}

pub fn cnn_train(Variant { scale, gradient }: Variant) -> jax::Result<Measurement> {
    #[derive(Tree)]
    struct Network {
        filters: Vec<Array>,
        head: Vec<Layer>,
    }

    #[jit]
    fn loss(network: &Network, x: &Array, y: &Array) -> Array {
        let conv = Conv::new().layout(("NHWC", "HWIO", "NHWC")).padding(Padding::Same);
        let mut x = x.clone();
        for w in &network.filters {
            x = lax::conv_general_dilated(x, w, &conv);
            x = lax::reduce_window(nn::relu(x), Pooling::Max, &Window::tiles([1, 2, 2, 1]));
        }
        cross_entropy(mlp(&network.head, &x.reshape((x.shape()[0], -1))), y)
    }

    #[jit]
    fn step(network: &Network, x: &Array, y: &Array) -> (Network, Array) {
        let (value, grads) = value_and_grad_at(network, |network| loss(network, x, y));
        (tree::map2(network, &grads, |p, g| p - 0.01 * g), value)
    }
    let filters = vec![scaled(3, &[3, 3, 1, 32], 0.3), scaled(4, &[3, 3, 32, 64], 0.06)];
    let network = Network { filters, head: dense_layers(10, &[3136, 10]) };
    let inputs = (network, data(1, &[scale * 32, 28, 28, 1]), labels(2, scale * 32, 10));
    if !gradient {
        return measure(inputs, |(network, x, y)| loss(network, x, y));
    }
    measure(inputs, |(network, x, y)| step(network, x, y))
}

pub fn transformer_block(_: Variant) -> jax::Result<Measurement> {
    const TOKENS: usize = 256;
    const WIDTH: usize = 768;
    const HEADS: usize = 12;

    #[derive(Tree)]
    struct Block {
        norms: [(Array, Array); 2],
        qkv: Layer,
        out: Layer,
        up: Layer,
        down: Layer,
    }

    #[jit]
    fn run(x: &Array, block: &Block) -> Array {
        let Block { norms: [first, second], qkv, out, up, down } = block;
        let h = layer_norm(x, &first.0, &first.1).matmul(qkv.w) + qkv.b;
        let [q, k, v] = jnp::split(h, -1).map(|part| part.reshape((TOKENS, HEADS, -1)));
        let scores = jnp::einsum("qhd,khd->hqk", [q, k]) * 0.125;
        let scores = jnp::where_(jnp::tril(jnp::full([TOKENS, TOKENS], true), 0), scores, -1e9);
        let mixed = jnp::einsum("hqk,khd->qhd", [nn::softmax(scores, -1), v]);
        let x = x + mixed.reshape([TOKENS, WIDTH]).matmul(out.w) + out.b;
        let h = nn::gelu(layer_norm(&x, &second.0, &second.1).matmul(up.w) + up.b);
        x + h.matmul(down.w) + down.b
    }
    let block = Block {
        norms: [2, 4].map(|seed| (data(seed, &[WIDTH]), data(seed + 1, &[WIDTH]))),
        qkv: Layer::new(10, WIDTH, 3 * WIDTH),
        out: Layer::new(20, WIDTH, WIDTH),
        up: Layer::new(30, WIDTH, 4 * WIDTH),
        down: Layer::new(32, 4 * WIDTH, WIDTH),
    };
    measure((data(1, &[TOKENS, WIDTH]), block), |(x, block)| run(x, block))
}

pub fn lstm_grad(Variant { scale, gradient }: Variant) -> jax::Result<Measurement> {
    #[jit]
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
    let inputs = (Layer::new(10, 96, 256), data(1, &[scale * 200, 8, 32]));
    if !gradient {
        return measure(inputs, |(layer, xs)| loss(layer, xs));
    }
    measure(inputs, |(layer, xs)| run(layer, xs))
}

pub fn kmeans_step(Variant { scale, .. }: Variant) -> jax::Result<Measurement> {
    #[jit]
    fn step(points: &Array, centres: &Array) -> Array {
        let nearest = (points[(.., NewAxis)] - centres[NewAxis]).powi(2).sum(-1).argmin(-1);
        let counts = jnp::zeros(centres.shape()[0]).at[nearest].add(1.0);
        jnp::zeros_like(centres).at[nearest].add(points) / counts.maximum(1.0)[(.., NewAxis)]
    }
    let inputs = (data(1, &[scale * 50_000, 16]), data(2, &[64, 16]));
    measure(inputs, |(points, centres)| step(points, centres))
}
