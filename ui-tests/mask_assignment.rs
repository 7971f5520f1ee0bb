use jax::prelude::*;

#[jit]
fn clip(mut x: Array) -> Array {
    x[x < 0.0] = 0.0;
    x
}

fn main() {}
