use jax::prelude::*;

#[traced]
fn noisy(x: &Array) -> Array {
    dbg!(x + 1)
}

fn main() {}
