use jax::prelude::*;

#[jit]
fn mask(x: &Array![f32; n]) -> Array {
    let positive: Array![i32; n] = x > 0.0;
    positive
}

fn main() {}
