use jax::prelude::*;

#[jit]
const fn double(x: &Array) -> Array {
    2 * x
}

fn main() {}
