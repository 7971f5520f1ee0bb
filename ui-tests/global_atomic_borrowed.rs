use std::sync::atomic::{AtomicU32, Ordering};

use jax::prelude::*;

static STEP: AtomicU32 = AtomicU32::new(1);

#[jit]
fn scaled(x: &Array) -> Array {
    let step = &STEP;
    x * step.load(Ordering::Relaxed)
}

fn main() {}
