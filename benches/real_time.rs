//! The cost of a tiny call by each route, and of an idle library.
//!
//! ```text
//! cargo bench --bench real_time
//! ```

use std::hint::black_box;
use std::time::{Duration, Instant};

use cpu_time::ProcessTime;
use jax::prelude::*;

const CALLS: u32 = 100_000;

#[jit]
fn axpy(x: &Array, y: &Array) -> Array {
    2.0 * x + y
}

/// Prints the time of one call, in the median of eleven batches.
fn report<T>(name: &str, mut call: impl FnMut() -> T) {
    let mut batches = [(); 11].map(|()| {
        let start = Instant::now();
        (0..CALLS).for_each(|_| drop(black_box(call())));
        start.elapsed()
    });
    batches.sort_unstable();
    println!("{name:<16}{:>8.1} ns", batches[5].as_secs_f64() * 1e9 / f64::from(CALLS));
}

fn main() -> jax::Result<()> {
    let (x, y, mut z) = ([1.0f32; 8], [2.0f32; 8], [0.0f32; 8]);
    let arrays = (Array::from(&x[..]), Array::from(&y[..]));
    let compiled = jax::compile_at(&arrays, |(x, y)| axpy(&x, &y))?;
    let mut real_time = compiled.real_time()?;
    report("#[jit]", || axpy(&arrays.0, &arrays.1));
    report("compiled", || compiled.call(&arrays));
    report("real time", || {
        real_time.call().argument(black_box(&x)).argument(&y).result(&mut z).run()
    });
    assert_eq!(z, [4.0; 8]);

    // This product wakes every thread.
    let matrix = jnp::ones([512, 512]);
    matrix.matmul(&matrix).block_until_ready()?;
    for second in ["first", "second"] {
        let start = ProcessTime::now();
        std::thread::sleep(Duration::from_secs(1));
        println!("processor time in the {second} idle second: {:.0?}", start.elapsed());
    }
    Ok(())
}
