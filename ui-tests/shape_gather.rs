use jax::prelude::*;

#[jit]
fn embed(table: &Array![f32; 64, 100], tokens: &Array![i32; n]) -> Array![f32; n, 64] {
    table[tokens]
}

fn main() {}
