use jax::prelude::*;

#[jit]
fn jitter(x: &Array) -> Array {
    x + rand::random::<f32>()
}

fn main() {}
