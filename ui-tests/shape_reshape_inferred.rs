use jax::prelude::*;

#[jit]
fn classify(images: &Array![f32; batch, 28, 28], w: &Array![f32; 768, 10]) -> Array {
    images.reshape((batch as i64, -1)).matmul(w)
}

fn main() {}
