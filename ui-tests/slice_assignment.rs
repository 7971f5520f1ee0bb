use jax::prelude::*;

#[jit]
fn clear_row(mut m: Array) -> Array {
    m[(1, ..2)] = 0.0;
    m
}

fn main() {}
