use jax::prelude::*;

#[jit]
fn noisy(x: &Array) -> Array {
    use std::io::Write;
    writeln!(std::io::stdout(), "x is {x}").unwrap();
    x + 1
}

fn main() {}
