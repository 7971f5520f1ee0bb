use jax::prelude::*;

#[jit]
fn normalised(x: &Array) -> Array {
    let total = x.sum(..).item::<f32>().unwrap();
    x / total
}

fn main() {}
