use jax::prelude::*;

#[jit]
fn walk(key: Key) -> Array {
    let mut position = 0.0;
    for _ in 0..100 {
        position += random::normal(key, [2]);
    }
    position
}

fn main() {}
