use jax::prelude::*;

#[jit]
fn twice(f: impl Fn(&Array) -> Array, x: &Array) -> Array {
    f(&f(x))
}

fn main() {}
