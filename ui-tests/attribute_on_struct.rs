use jax::prelude::*;

#[jit]
struct Layer {
    weights: Array,
}

fn main() {}
