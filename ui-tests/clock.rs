use jax::prelude::*;

#[jit]
fn timed(x: &Array) -> Array {
    let start = std::time::Instant::now();
    x * start.elapsed().as_secs_f32()
}

fn main() {}
