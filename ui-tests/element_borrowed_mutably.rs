use jax::prelude::*;

#[jit]
fn clear(mut x: Array) -> Array {
    let first = &mut x[0];
    *first = 0.0;
    x
}

fn main() {}
