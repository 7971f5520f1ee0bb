//! A network with one hidden layer, and one step of training it with Adam.

use jax::prelude::*;

const PIXELS: usize = 64;
const HIDDEN: usize = 128;
const CLASSES: usize = 10;

const LEARNING_RATE: f32 = 3e-3;
const BETA_1: f32 = 0.9;
const BETA_2: f32 = 0.999;

#[derive(Tree)]
struct Layer {
    weights: Array,
    bias: Array,
}

impl Layer {
    fn new(key: Key, inputs: usize, outputs: usize) -> Self {
        let scale = (2.0 / inputs as f32).sqrt();
        Self { weights: random::normal(key, [inputs, outputs]) * scale, bias: jnp::zeros(outputs) }
    }

    fn apply(&self, x: &Array) -> Array {
        x.matmul(&self.weights) + &self.bias
    }
}

#[derive(Tree)]
pub struct Network {
    hidden: Layer,
    output: Layer,
}

impl Network {
    fn logits(&self, images: &Array) -> Array {
        self.output.apply(&nn::relu(self.hidden.apply(images)))
    }
}

/// The network, and Adam's running averages of its gradient and of that gradient's square.
#[derive(Tree)]
pub struct State {
    pub network: Network,
    mean: Network,
    square: Network,
    steps: Array,
}

impl State {
    pub fn new(key: Key) -> Self {
        let (hidden_key, output_key) = random::split(key);
        let network = Network {
            hidden: Layer::new(hidden_key, PIXELS, HIDDEN),
            output: Layer::new(output_key, HIDDEN, CLASSES),
        };
        let zeros = || tree::map(&network, |weights| jnp::zeros_like(weights));
        Self { mean: zeros(), square: zeros(), network, steps: jnp::zeros(()) }
    }
}

fn cross_entropy(logits: Array, labels: &Array) -> Array {
    -(nn::log_softmax(logits, -1) * nn::one_hot(labels, CLASSES)).sum(-1).mean(..)
}

/// The next state and the batch's loss. The state is taken by value, so its memory is reused.
#[jit]
pub fn step(state: State, images: &Array, labels: &Array) -> (State, Array) {
    let (loss, grads) =
        value_and_grad_at(&state.network, |network| cross_entropy(network.logits(images), labels));

    let steps = state.steps + 1;
    let mean = tree::map2(&state.mean, &grads, |m, g| BETA_1 * m + (1.0 - BETA_1) * g);
    let square = tree::map2(&state.square, &grads, |s, g| BETA_2 * s + (1.0 - BETA_2) * g * g);
    // The averages start at zero, and this rate makes up for it.
    let rate = LEARNING_RATE * (1.0 - jnp::power(BETA_2, steps)).sqrt()
        / (1.0 - jnp::power(BETA_1, steps));
    let network =
        tree::map3(&state.network, &mean, &square, |w, m, s| w - rate * m / (s.sqrt() + 1e-8));
    (State { network, mean, square, steps }, loss)
}

/// The share of the images that the network reads correctly.
#[jit]
pub fn accuracy(network: &Network, images: &Array, labels: &Array) -> Array {
    (network.logits(images).argmax(-1) == labels).mean(..)
}
