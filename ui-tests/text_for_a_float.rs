use jax::prelude::*;

#[jit]
fn scaled(x: &Array, factor: f32) -> Array {
    x * factor
}

fn main() {
    scaled(&array![1.0], "2");
}
