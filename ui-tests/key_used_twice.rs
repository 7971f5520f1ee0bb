use jax::prelude::*;

#[jit]
fn noise(key: Key) -> Array {
    let x = random::normal(key, [3]);
    let y = random::normal(key, [3]);
    x + y
}

fn main() {}
