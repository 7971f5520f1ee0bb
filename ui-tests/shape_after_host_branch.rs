use jax::prelude::*;

#[jit]
fn activate(x: &Array![f32; n, 3], smooth: bool) -> Array {
    let y = if smooth { x.tanh() } else { nn::relu(x) };
    y + jnp::ones(4)
}

fn main() {}
