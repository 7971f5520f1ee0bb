use jax::prelude::*;

#[jit]
fn bump(mut x: Array, i: &Array, y: &Array) -> Array {
    x[i] += y;
    x
}

fn main() {}
