use jax::prelude::*;

#[jit]
fn loss(errors: &Array![f32; batch, 10]) -> jax::Result<Array![f32]> {
    Ok(errors.square().mean(-1))
}

fn main() {}
