use jax::prelude::*;

#[jit]
fn sized(x: &Array) -> Array {
    let size = if x.sum(..) > 0 { x.ndim() } else { x.size() };
    jnp::zeros([size])
}

fn main() {}
