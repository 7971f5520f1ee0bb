use jax::prelude::*;

#[jit]
fn add(x: &Array![f32; n, 3], y: &Array![f32; 3]) -> Array {
    lax::add(x, y)
}

fn main() {}
