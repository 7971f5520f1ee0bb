use jax::prelude::*;

#[jit]
async fn double(x: &Array) -> Array {
    2 * x
}

fn main() {}
