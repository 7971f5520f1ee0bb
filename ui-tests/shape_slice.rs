use jax::prelude::*;

#[jit]
fn differences(x: &Array![f32; 10]) -> Array {
    x[1..] - x[..-2]
}

fn main() {}
