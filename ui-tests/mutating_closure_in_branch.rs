use jax::prelude::*;

#[jit]
fn counted(x: &Array) -> Array {
    let mut calls = 0usize;
    let mut note = || calls += 1;
    if x > 0 {
        note();
    }
    x + calls
}

fn main() {}
