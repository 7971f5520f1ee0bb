//! How the cost of tracing, differentiating and looping grows with the size of the job.
//!
//! ```text
//! cargo bench --bench scaling
//! ```

use std::time::Instant;

use jax::prelude::*;

/// Prints the best of three times of `job` at each size.
fn report<T>(name: &str, sizes: [usize; 2], job: impl Fn(usize) -> T) {
    let [small, large] = sizes.map(|size| {
        let timed = |_| {
            let start = Instant::now();
            std::hint::black_box(job(size));
            start.elapsed().as_secs_f64() * 1e3
        };
        (0..3).map(timed).fold(f64::INFINITY, f64::min)
    });
    println!("{name:<32}{:>8}: {small:>8.3} ms{:>10}: {large:>8.3} ms", sizes[0], sizes[1]);
}

fn chain(x: &Array, operations: usize) -> Array {
    (0..operations / 2).fold(x.clone(), |y, _| y.sin() + x).sum(..)
}

#[traced]
fn fixed_loop(mut x: Array, steps: usize) -> Array {
    for _ in 0..steps {
        x = x.sin();
    }
    x
}

#[jit]
fn slope_through_while(rate: &Array, steps: &Array) -> Array {
    grad_at(rate, |rate| {
        let mut x = rate.clone();
        for _ in 0..steps {
            x = rate * (1.0 - x * x);
        }
        x
    })
}

fn main() {
    let (x, operations) = (array![0.5, 1.5], [10_000, 100_000]);
    report("trace operations", operations, |n| make_jaxpr(|x: &Array| chain(x, n))(&x));
    report("trace and differentiate", operations, |n| {
        make_jaxpr(grad(|x: &Array| chain(x, n)))(&x)
    });
    report("trace a loop's steps", [10, 1_000_000], |n| {
        make_jaxpr(|x: &Array| fixed_loop(x.clone(), n))(&x)
    });
    report("run reverse mode through while", [100_000, 1_000_000], |n| {
        slope_through_while(&Array::from(0.5), &Array::from(n)).item::<f64>()
    });
}
