use jax::prelude::*;

#[jit]
fn square(x: &Array![f32; 784]) -> Array {
    x.reshape([28, 27])
}

fn main() {}
