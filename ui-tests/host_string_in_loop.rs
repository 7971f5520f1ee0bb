use jax::prelude::*;

#[jit]
fn halved(mut x: Array) -> Array {
    let mut name = String::from("x");
    while x > 1 {
        x /= 2;
        name = format!("half of {name}");
    }
    x + name.len()
}

fn main() {}
