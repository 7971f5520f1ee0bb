use jax::prelude::*;

#[jit]
fn squares(mut x: Array) -> Array {
    for i in 0..10 {
        x[i] = i * i;
    }
    x
}

fn main() {}
