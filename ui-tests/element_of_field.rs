use jax::prelude::*;

#[derive(Tree)]
struct Layer {
    bias: Array,
}

#[jit]
fn reset(mut layer: Layer) -> Layer {
    layer.bias[0] = 0.0;
    layer
}

fn main() {}
