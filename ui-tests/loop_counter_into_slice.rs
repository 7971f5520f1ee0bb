use jax::prelude::*;

#[jit]
fn total(parts: &[Array]) -> Array {
    let mut total = 0.0;
    for i in 0..parts.len() {
        total += parts[i];
    }
    total
}

fn main() {}
