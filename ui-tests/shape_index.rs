use jax::prelude::*;

#[jit]
fn corner(x: &Array![f32; 4, 4]) -> Array {
    x[(0, 0, 0)]
}

fn main() {}
