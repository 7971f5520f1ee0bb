use jax::prelude::*;

#[jit]
fn checked(x: &Array) -> Array {
    let mut failures = 0;
    assert!(x > 0, "failure {}", { failures += 1; failures });
    x + failures
}

fn main() {}
