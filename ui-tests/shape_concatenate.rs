use jax::prelude::*;

#[jit]
fn join(a: &Array![f32; 2, 3], b: &Array![f32; 2, 4]) -> Array {
    jnp::concatenate([a, b], 0)
}

fn main() {}
