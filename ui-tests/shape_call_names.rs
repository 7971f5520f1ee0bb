use jax::prelude::*;

#[traced]
fn distance(a: &Array![f32; n], b: &Array![f32; n]) -> Array![f32] {
    (a - b).abs().sum(..)
}

#[jit]
fn compare(x: &Array![f32; 2, 3]) -> Array {
    distance(&x.sum(0), &x.sum(1))
}

fn main() {}
