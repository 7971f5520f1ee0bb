use jax::prelude::*;

#[jit]
fn heads(x: &Array![f32; n, 12, 64]) -> Array![f32; 12, n, 64] {
    x.transpose([2, 0, 1])
}

fn main() {}
