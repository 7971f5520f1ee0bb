use jax::prelude::*;

#[jit]
fn magnitude(x: &Array![f32; 3]) -> Array {
    if x > 0.0 { x.clone() } else { -x }
}

fn main() {}
