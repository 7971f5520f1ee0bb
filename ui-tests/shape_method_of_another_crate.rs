use jax::prelude::*;
use jax_workspace::annotated::Dense;

#[jit]
fn twice(layer: &Dense, x: &Array![f32; batch, 4]) -> Array {
    layer.apply(&layer.apply(x))
}

fn main() {}
