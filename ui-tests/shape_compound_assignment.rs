use jax::prelude::*;

#[jit]
fn scale(mut x: Array![f32; n, 3]) -> Array {
    x *= array![1.0, 2.0];
    x
}

fn main() {}
