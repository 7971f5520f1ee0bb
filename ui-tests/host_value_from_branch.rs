use jax::prelude::*;

#[jit]
fn signed(x: &Array) -> Array {
    let sign = if x > 0 { "plus" } else { "minus" };
    x + sign.len()
}

fn main() {}
