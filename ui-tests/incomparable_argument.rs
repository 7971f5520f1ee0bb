use jax::prelude::*;

struct Settings {
    gain: f32,
}

#[jit]
fn amplified(x: &Array, settings: &Settings) -> Array {
    x * settings.gain
}

fn main() {}
