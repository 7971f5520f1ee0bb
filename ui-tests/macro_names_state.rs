use jax::prelude::*;

#[jit]
fn count(x: &Array) -> Array {
    let mut total = 0;
    macro_rules! bump {
        () => {
            total += 1
        };
    }
    if x > 0 {
        bump!();
    }
    x + total
}

fn main() {}
