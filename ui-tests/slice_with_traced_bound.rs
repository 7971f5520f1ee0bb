use jax::prelude::*;

#[jit]
fn window(x: &Array, start: &Array) -> Array {
    x[start..]
}

fn main() {}
