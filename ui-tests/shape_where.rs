use jax::prelude::*;

#[jit]
fn choose(x: &Array![f32; 3], y: &Array![f32; 4]) -> Array {
    jnp::where_(x > 0.0, y, 0.0)
}

fn main() {}
