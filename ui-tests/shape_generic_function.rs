use jax::prelude::*;

#[traced]
fn twice<F: Fn(Array) -> Array>(f: F, x: &Array![f32; 2, 3]) -> Array {
    f(f(x + x.t()))
}

fn main() {}
