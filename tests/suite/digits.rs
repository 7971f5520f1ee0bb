//! The digits example, with its own data and model.

#[path = "../../examples/digits/data.rs"]
mod data;
#[path = "../../examples/digits/model.rs"]
mod model;

use jax::prelude::*;
use jax_workspace::{assert_arrays_close, on_each_backend};

use data::Digits;
use model::{State, accuracy, step};

/// The loss of each step, and the accuracy on the held-out images.
fn train(epochs: u32) -> (Vec<Array>, f32) {
    let [split_key, weights_key, order_key] = random::split_into(random::key(0));
    let (train, test) = Digits::load().unwrap().hold_out_a_fifth(split_key);
    assert_eq!((train.labels.size(), test.labels.size()), (1438, 359));
    let (mut state, mut losses) = (State::new(weights_key), Vec::new());
    for batch in (0..epochs).flat_map(|epoch| train.batches(random::fold_in(&order_key, epoch))) {
        let loss;
        (state, loss) = step(state, &batch.images, &batch.labels);
        losses.push(loss);
    }
    (losses, accuracy(&state.network, &test.images, &test.labels).item().unwrap())
}

#[test]
fn the_first_twenty_losses_agree_between_back_ends() {
    let mut first_run = None;
    on_each_backend(|| {
        let losses = jnp::stack(&train(1).0[..20], 0);
        assert_eq!(losses.device(), jax::default_device().ok());
        assert_arrays_close(&losses, first_run.get_or_insert(losses.clone()), 1e-3);
    });
}

#[test]
fn the_network_learns_to_read_unseen_digits() {
    on_each_backend(|| {
        let (_, accuracy) = train(30);
        assert!(accuracy >= 0.96, "the accuracy is {accuracy}");
    });
}
