use jax::prelude::*;
use jax_workspace::annotated;

#[jit]
fn covariance(x: &Array![f32; 100, 3]) -> Array![f32; 3, 3] {
    annotated::gram(x)
}

fn main() {}
