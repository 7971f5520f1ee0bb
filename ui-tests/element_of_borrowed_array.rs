use jax::prelude::*;

#[jit]
fn first_is_ten(x: &Array) -> Array {
    x[0] = 10;
    x
}

fn main() {}
