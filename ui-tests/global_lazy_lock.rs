use std::sync::{LazyLock, Mutex};

use jax::prelude::*;

static RATE: LazyLock<Mutex<f32>> = LazyLock::new(Mutex::default);

#[jit]
fn scaled(x: &Array) -> Array {
    x * *RATE.lock().unwrap()
}

fn main() {}
