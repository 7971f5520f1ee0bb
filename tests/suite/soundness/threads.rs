//! Threads that trace, compile and call at once.

use std::sync::Barrier;
use std::thread;

use jax::prelude::*;
use jax_workspace::{assert_close, engine, on_each_backend};

const THREADS: usize = 16;

/// The sum of `x`, times `steps`. The loop is small enough to become machine code.
#[jit]
fn repeated_sum(x: &Array, steps: &Array) -> Array {
    let mut total = jnp::zeros_like(x);
    for _ in 0..steps {
        total += x;
    }
    total.sum(..)
}

#[test]
fn sixteen_threads_get_their_own_results() {
    on_each_backend(|| {
        let device = jax::default_device().unwrap();
        let (short, long) = if device == engine() { (4, 600) } else { (1, 10) };
        let rounds = if super::is_long() { long } else { short };
        let (start, shared) = (Barrier::new(THREADS), jnp::ones([128, 128]));
        let work = |thread: usize| {
            start.wait();
            for round in 0..rounds {
                // Some threads share each shape, and the long form outgrows the function's cache.
                let (length, value) = (1 + (round + thread % 2) % 300, thread as f64);
                let (x, steps) = (Array::from(vec![value as f32; length]), Array::from(20));
                assert_close(&repeated_sum(&x, &steps), &[20.0 * value * length as f64], 0.0);
                let slopes = grad_at(&x, |x| repeated_sum(x, &steps) * x.get(0));
                assert_close(&slopes.get(0), &[20.0 * value * (length + 1) as f64], 0.0);
                let product = (&shared * value).matmul(&shared);
                assert_close(&product.max(..), &[128.0 * value], 0.0);
            }
        };
        thread::scope(|scope| {
            for thread in 0..THREADS {
                scope.spawn(move || jax::with_default_device(&device, || work(thread)));
            }
        });
    });
}
