use jax::prelude::*;

#[traced]
fn length(v: &Array![f32; 3]) -> Array![f32] {
    v.dot(v).sqrt()
}

#[jit]
fn lengths(points: &Array![f32; 3, 2]) -> Array {
    length(&points[0])
}

fn main() {}
