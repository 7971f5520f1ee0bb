use jax::prelude::*;

#[jit]
fn double(x: &Array) -> Array {
    let later = async { 2 * x };
    x
}

fn main() {}
