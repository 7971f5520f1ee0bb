use jax::prelude::*;

#[jit]
fn add(x: &Array![f32; n], y: &Array![f16; n]) -> Array {
    lax::add(x, y)
}

fn main() {}
