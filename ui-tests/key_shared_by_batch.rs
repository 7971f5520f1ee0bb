use jax::prelude::*;

#[jit]
fn noisy(xs: &Array, key: Key) -> Array {
    vmap(|x: &Array| x + random::normal(key, [2]))(xs)
}

fn main() {}
