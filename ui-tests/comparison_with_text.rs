use jax::prelude::*;

#[jit]
fn is_large(x: &Array) -> Array {
    x > "1"
}

fn main() {}
