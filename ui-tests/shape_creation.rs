use jax::prelude::*;

const WIDTH: usize = 4;

#[jit]
fn pad(x: &Array![f32; n, 2 * WIDTH]) -> Array {
    x + jnp::zeros([n, WIDTH])
}

fn main() {}
