use jax::prelude::*;

#[jit]
fn twice(x: &Array![f32; batch, width], w: &Array![f32; 8, 3]) -> Array {
    let y = x.matmul(w);
    y + x
}

fn main() {}
