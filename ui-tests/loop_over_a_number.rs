use jax::prelude::*;

#[jit]
fn repeated(mut x: Array, times: usize) -> Array {
    for _ in times {
        x *= 2;
    }
    x
}

fn main() {}
