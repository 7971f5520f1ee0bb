use jax::prelude::*;

#[jit]
fn positives(x: &Array) -> Array {
    x[x > 0]
}

fn main() {}
