use jax::prelude::*;

#[jit]
fn total(xs: &Array) -> Array {
    let mut total = 0.0;
    for x in xs {
        total += wobble(x);
    }
    total
}

fn main() {}
