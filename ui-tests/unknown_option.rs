use jax::prelude::*;

#[jit(static_argnums = 1)]
fn shifted(x: &Array, eps: f32) -> Array {
    x + eps
}

fn main() {}
