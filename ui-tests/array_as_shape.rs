use jax::prelude::*;

#[jit]
fn ones(count: &Array) -> Array {
    jnp::ones([count])
}

fn main() {}
