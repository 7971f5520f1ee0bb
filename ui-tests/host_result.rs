use jax::prelude::*;

#[jit]
fn rank(x: &Array) -> usize {
    x.ndim()
}

fn main() {}
