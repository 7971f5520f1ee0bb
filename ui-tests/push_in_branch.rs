use jax::prelude::*;

#[jit]
fn positives(x: &Array) -> Vec<Array> {
    let mut all = Vec::new();
    if x > 0 {
        all.push(x.clone());
    }
    all
}

fn main() {}
