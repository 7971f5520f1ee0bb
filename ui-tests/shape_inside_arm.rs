use jax::prelude::*;

#[jit]
fn square(x: &Array![f32; 2, 3]) -> Array {
    if x.max(..) > 1.0 { x.clone() } else { x.matmul(x) }
}

fn main() {}
