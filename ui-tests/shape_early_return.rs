use jax::prelude::*;

#[jit]
fn clip(x: &Array![f32; 3]) -> Array![f32; 3] {
    if x.sum(..) > 1.0 {
        return x[..2];
    }
    x
}

fn main() {}
