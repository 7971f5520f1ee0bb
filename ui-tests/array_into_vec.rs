use jax::prelude::*;

#[jit]
fn rate(epoch: &Array) -> Array {
    let rates = vec![0.1, 0.01];
    epoch * rates[epoch]
}

fn main() {}
