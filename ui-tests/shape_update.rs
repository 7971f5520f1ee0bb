use jax::prelude::*;

#[jit]
fn put(x: &Array![f32; n, 3], row: &Array![f32; 4]) -> Array {
    x.at[0].set(row)
}

fn main() {}
