use jax::prelude::*;

#[jit]
fn shifted(x: &Array) -> Array {
    x + vec![1.0, 2.0]
}

fn main() {}
