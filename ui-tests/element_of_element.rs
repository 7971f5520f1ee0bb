use jax::prelude::*;

#[jit]
fn set_corner(mut m: Array) -> Array {
    m[0][1] = 5;
    m
}

fn main() {}
