use jax::prelude::*;

#[jit]
fn flagged(x: &Array) -> Array {
    let seen = std::cell::Cell::new(0);
    let mark = || seen.set(1);
    if x > 0 {
        mark();
    }
    x + seen.get()
}

fn main() {}
