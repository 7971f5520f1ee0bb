//! Trains a convolutional network to read handwritten digits.
//!
//! ```text
//! cargo run --release --example cnn
//! ```

#[path = "digits/data.rs"]
mod data;

use jax::lax::{Conv, Padding, Pooling, Window};
use jax::prelude::*;

use data::Digits;

const CLASSES: usize = 10;
const EPOCHS: u32 = 20;
const LEARNING_RATE: f32 = 0.05;
const MOMENTUM: f32 = 0.9;

#[derive(Tree)]
struct Layer {
    weights: Array,
    bias: Array,
}

impl Layer {
    /// The last axis of `shape` is that of the outputs.
    fn new(key: Key, shape: &[usize]) -> Self {
        let (&outputs, inputs) = shape.split_last().expect("the weights have an axis");
        let scale = (2.0 / inputs.iter().product::<usize>() as f32).sqrt();
        Self { weights: random::normal(key, shape) * scale, bias: jnp::zeros(outputs) }
    }
}

#[derive(Tree)]
struct Network {
    filters: Vec<Layer>,
    head: Layer,
}

impl Network {
    fn new(key: Key) -> Self {
        let [first, second, head] = random::split_into(key);
        Self {
            filters: vec![Layer::new(first, &[3, 3, 1, 16]), Layer::new(second, &[3, 3, 16, 32])],
            // Each pooling halves the 8 × 8 image.
            head: Layer::new(head, &[2 * 2 * 32, CLASSES]),
        }
    }
}

#[traced]
fn logits(network: &Network, images: &Array) -> Array {
    let conv = Conv::new().layout(("NHWC", "HWIO", "NHWC")).padding(Padding::Same);
    let mut x = images.reshape([-1, 8, 8, 1]);
    for layer in &network.filters {
        let features = nn::relu(lax::conv_general_dilated(x, layer.weights, &conv) + layer.bias);
        x = lax::reduce_window(features, Pooling::Max, &Window::tiles([1, 2, 2, 1]));
    }
    x.reshape((x.shape()[0], -1)).matmul(network.head.weights) + network.head.bias
}

/// One step of gradient descent with momentum: the next network and velocity.
#[jit]
fn step(network: Network, velocity: Network, batch: &Digits) -> (Network, Network) {
    let grads = grad_at(&network, |network| {
        let log_probabilities = nn::log_softmax(logits(network, &batch.images), -1);
        -(log_probabilities * nn::one_hot(batch.labels, CLASSES)).sum(-1).mean(..)
    });
    let velocity = tree::map2(&velocity, &grads, |v, g| MOMENTUM * v + g);
    (tree::map2(&network, &velocity, |w, v| w - LEARNING_RATE * v), velocity)
}

#[jit]
fn accuracy(network: &Network, digits: &Digits) -> Array {
    (logits(network, &digits.images).argmax(-1) == digits.labels).mean(..)
}

fn main() -> jax::Result<()> {
    let [split_key, weights_key, order_key] = random::split_into(random::key(0));
    let (train, test) = Digits::load()?.hold_out_a_fifth(split_key);

    let mut network = Network::new(weights_key);
    let mut velocity = tree::map(&network, |weights| jnp::zeros_like(weights));
    for epoch in 0..EPOCHS {
        for batch in train.batches(random::fold_in(&order_key, epoch)) {
            (network, velocity) = step(network, velocity, &batch);
        }
    }

    let accuracy: f32 = accuracy(&network, &test).item()?;
    println!("test accuracy {accuracy:.3}");
    assert!(accuracy > 0.97, "the network reads only {accuracy} of the test digits");
    Ok(())
}
