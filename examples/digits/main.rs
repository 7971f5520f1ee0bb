//! Trains a small network to read handwritten digits.
//!
//! ```text
//! cargo run --release --example digits
//! cargo run --release --example digits -- --losses    # also prints the first 20 losses
//! ```

mod data;
mod model;

use indicatif::ProgressIterator;
use jax::prelude::*;

use data::Digits;
use model::{State, accuracy, step};

const EPOCHS: u32 = 30;

fn main() -> jax::Result<()> {
    let show_losses = std::env::args().any(|argument| argument == "--losses");
    println!("device {}", jax::default_device()?);

    let [split_key, weights_key, order_key] = random::split_into(random::key(0));
    let (train, test) = Digits::load()?.hold_out_a_fifth(split_key);

    let mut state = State::new(weights_key);
    let mut losses = Vec::new();
    for epoch in (0..EPOCHS).progress() {
        for batch in train.batches(random::fold_in(&order_key, epoch)) {
            let loss;
            (state, loss) = step(state, &batch.images, &batch.labels);
            losses.push(loss);
        }
    }

    if show_losses {
        for loss in &losses[..20] {
            println!("loss {loss:.6}");
        }
    }
    println!("test accuracy {:.3}", accuracy(&state.network, &test.images, &test.labels));
    Ok(())
}
