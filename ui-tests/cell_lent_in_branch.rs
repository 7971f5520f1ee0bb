use std::cell::Cell;

use jax::prelude::*;

fn mark(seen: &Cell<i32>) {
    seen.set(1);
}

#[jit]
fn flagged(x: &Array) -> Array {
    let seen = Cell::new(0);
    if x > 0 {
        mark(&seen);
    }
    x + seen.get()
}

fn main() {}
