use jax::prelude::*;
use jax_workspace::annotated::Dense;

#[jit]
fn backwards(layer: &Dense, y: &Array![f32; batch, 3]) -> Array {
    y.matmul(layer.weights)
}

fn main() {}
