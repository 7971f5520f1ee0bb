use jax::prelude::*;

#[jit]
fn noisy(x: &Array) -> Array {
    println!("x is {x}");
    x + 1
}

fn main() {}
