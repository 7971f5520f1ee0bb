use jax::prelude::*;

#[jit]
fn flagged(x: &Array) -> Array {
    let seen = std::cell::Cell::new(0);
    if x > 0 {
        seen.set(1);
    }
    x + seen.get()
}

fn main() {}
