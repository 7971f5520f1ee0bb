//! A network with one hidden layer, and one step of training it with Adam.

use jax::prelude::*;

const PIXELS: usize = 64;
const HIDDEN: usize = 128;
const CLASSES: usize = 10;

const LEARNING_RATE: f32 = 3e-3;
const BETA_1: f32 = 0.9;
const BETA_2: f32 = 0.999;

#[derive(Tree)]
pub struct Network {
    hidden_weights: Array![_; PIXELS, HIDDEN],
    hidden_bias: Array![_; HIDDEN],
    output_weights: Array![_; HIDDEN, CLASSES],
    output_bias: Array![_; CLASSES],
}

#[traced]
impl Network {
    fn logits(&self, images: &Array![_; batch, PIXELS]) -> Array![_; batch, CLASSES] {
        let hidden = nn::relu(images.matmul(self.hidden_weights) + self.hidden_bias);
        hidden.matmul(self.output_weights) + self.output_bias
    }
}

/// He's initialisation.
fn random_weights(key: Key, inputs: usize, outputs: usize) -> Array {
    random::normal(key, [inputs, outputs]) * (2.0 / inputs as f32).sqrt()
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
            hidden_weights: random_weights(hidden_key, PIXELS, HIDDEN),
            hidden_bias: jnp::zeros(HIDDEN),
            output_weights: random_weights(output_key, HIDDEN, CLASSES),
            output_bias: jnp::zeros(CLASSES),
        };
        let zeros = || tree::map(&network, |weights| jnp::zeros_like(weights));
        Self { mean: zeros(), square: zeros(), network, steps: jnp::zeros(()) }
    }
}

#[traced]
fn cross_entropy(logits: Array![_; batch, CLASSES], labels: &Array![_; batch]) -> Array![_] {
    -(nn::log_softmax(logits, -1) * nn::one_hot(labels, CLASSES)).sum(-1).mean(..)
}

/// The next state and the batch's loss. The state is taken by value, so its memory is reused.
#[jit]
pub fn step(
    state: State,
    images: &Array![_; batch, PIXELS],
    labels: &Array![_; batch],
) -> (State, Array![_]) {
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
pub fn accuracy(
    network: &Network,
    images: &Array![_; batch, PIXELS],
    labels: &Array![_; batch],
) -> Array![_] {
    (network.logits(images).argmax(-1) == labels).mean(..)
}
