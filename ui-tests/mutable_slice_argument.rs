use jax::prelude::*;

#[jit]
fn decay(weights: &mut [Array]) {
    weights[0] *= 0.9;
}

fn main() {}
