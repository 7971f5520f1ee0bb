use jax::prelude::*;

#[derive(Clone, Debug, PartialEq)]
struct Gain(f32);

#[jit]
fn amplified(x: &Array, setting: (&str, Gain)) -> Array {
    x * setting.1.0
}

fn main() {}
