use jax::prelude::*;

#[jit]
fn halve(mut n: Array![i32], half: &Array![f32]) -> Array {
    while n > 1 {
        n = n * half;
    }
    n
}

fn main() {}
