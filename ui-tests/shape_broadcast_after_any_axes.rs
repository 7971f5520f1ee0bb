use jax::prelude::*;

#[traced]
fn shift(x: &Array![f32; .., 3], offset: &Array![f32; 4]) -> Array {
    nn::relu(x).sqrt() + offset
}

fn main() {}
