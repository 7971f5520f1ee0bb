use jax::prelude::*;

#[derive(Tree)]
struct Layer {
    w: Array![f32; 784, 128],
    b: Array![f32; 128],
}

#[jit]
fn apply(layer: &Layer, x: &Array![f32; batch, 768]) -> Array![f32; batch, 128] {
    x.matmul(layer.w) + layer.b
}

fn main() {}
