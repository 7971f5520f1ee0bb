use jax::prelude::*;

#[traced]
fn first(x: Box<Array![f32; n]>) -> Array {
    x.get(0)
}

fn main() {}
