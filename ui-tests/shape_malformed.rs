use jax::prelude::*;

#[jit]
fn grow(x: &Array![f32; n]) -> Array![f32; n + 1] {
    x
}

fn main() {}
