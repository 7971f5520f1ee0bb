use jax::prelude::*;

#[jit]
fn update(weights: &mut Array, step: &Array) {
    *weights -= step;
}

fn main() {}
