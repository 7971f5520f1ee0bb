use jax::prelude::*;

#[jit(static(epsilon))]
fn shifted(x: &Array, eps: f32) -> Array {
    x + eps
}

fn main() {}
