use jax::prelude::*;

#[jit]
fn inside(x: &Array) -> Array {
    let keep = x.abs() < 1.0;
    x[keep].sum(..)
}

fn main() {}
