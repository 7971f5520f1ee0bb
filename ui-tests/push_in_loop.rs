use jax::prelude::*;

#[jit]
fn doubled(xs: &Array) -> Vec<Array> {
    let mut all = Vec::new();
    for x in xs {
        all.push(2 * x);
    }
    all
}

fn main() {}
