use jax::prelude::*;

#[jit]
fn flipped(x: &Array) -> Array {
    if x.ndim() { x } else { -x }
}

fn main() {}
