use jax::prelude::*;

#[jit]
fn double_tail(mut x: Array) -> Array {
    x[1..] *= 2.0;
    x
}

fn main() {}
