use jax::prelude::*;

#[derive(Tree)]
struct Layer {
    weights: Array,
    size: usize,
}

fn main() {}
