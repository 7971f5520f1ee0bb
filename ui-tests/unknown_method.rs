use jax::prelude::*;

#[jit]
fn folded(x: &Array) -> Array {
    let y = x.wobble();
    if y > 0 { y } else { x }
}

fn main() {}
