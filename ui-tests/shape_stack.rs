use jax::prelude::*;

#[jit]
fn pair(a: &Array![f32; n], b: &Array![f32; n, 1]) -> Array {
    jnp::stack([a, b], 0)
}

fn main() {}
