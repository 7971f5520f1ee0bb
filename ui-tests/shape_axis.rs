use jax::prelude::*;

#[jit]
fn total(x: &Array![f32; rows, columns]) -> Array {
    x.sum(0).sum(1)
}

fn main() {}
