use jax::prelude::*;

fn halve(x: &mut Array) {
    *x /= 2.0;
}

#[jit]
fn shrink(mut x: Array) -> Array {
    while x > 1.0 {
        halve(&mut x);
    }
    x
}

fn main() {}
