use jax::prelude::*;

#[jit]
fn predict(logits: &Array![f32; batch, 10]) -> Array![f32; batch] {
    logits.argmax(-1)
}

fn main() {}
