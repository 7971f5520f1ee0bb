use jax::prelude::*;

#[jit]
fn lower(mut x: Array, y: &Array) -> Array {
    x[0] -= y + 1;
    x
}

fn main() {}
