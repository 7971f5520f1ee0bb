use jax::prelude::*;

#[jit]
fn middle(x: &Array) -> Array {
    x[x.size() as f32 / 2.0]
}

fn main() {}
