use jax::prelude::*;

#[jit]
fn round_trip(x: &Array) -> Array {
    Array::from(x.to_ndarray::<f32>().unwrap())
}

fn main() {}
