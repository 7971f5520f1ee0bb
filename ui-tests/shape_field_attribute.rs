use jax::prelude::*;

#[derive(Tree, Clone)]
struct Layer<const INPUTS: usize> {
    #[shape(f32; INPUTS, 10)]
    w: Array,
}

#[jit]
fn apply(layer: &Layer<64>, x: &Array![f32; batch, 64]) -> Array {
    x.matmul(layer.w.t())
}

fn main() {}
