use jax::prelude::*;

#[jit]
fn either(x: &Array![f32; 2, 3]) -> Array {
    if x.sum(..) > 0.0 { x.sum(0) } else { x.sum(1) }
}

fn main() {}
