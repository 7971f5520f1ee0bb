use jax::prelude::*;
use jax_workspace::annotated::gram as similarities;

#[jit]
fn covariance(x: &Array![f32; 100, 3]) -> Array![f32; 3, 3] {
    similarities(x)
}

fn main() {}
