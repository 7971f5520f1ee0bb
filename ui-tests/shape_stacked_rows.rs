use jax::prelude::*;

#[jit]
fn powers(x: &Array![f32; 3]) -> Array![f32; 3, 5] {
    for i in 0..5 {
        x.pow(i)
    }
}

fn main() {}
