use jax::prelude::*;

#[jit]
fn centre(x: &Array![f32; 5, 3]) -> Array {
    x - x.mean(1)
}

fn main() {}
