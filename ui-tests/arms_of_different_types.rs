use jax::prelude::*;

#[jit]
fn total(x: &Array) -> Array {
    if x[0] > 0 { x.sum(..) } else { String::new() }
}

fn main() {}
