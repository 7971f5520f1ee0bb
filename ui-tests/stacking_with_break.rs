use jax::prelude::*;

#[jit]
fn prefix(xs: &Array) -> Array {
    for x in xs {
        if x < 0 {
            break;
        }
        x
    }
}

fn main() {}
