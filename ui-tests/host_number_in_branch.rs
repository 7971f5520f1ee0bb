use jax::prelude::*;

#[jit]
fn padded(x: &Array) -> Array {
    let mut size: usize = 4;
    if x > 0 {
        size += 1;
    }
    jnp::zeros([size])
}

fn main() {}
