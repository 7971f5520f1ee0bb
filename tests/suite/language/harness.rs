//! Compiles a program as plain Rust on `i32` and under `#[jit]`, and compares the two.
//!
//! `scripts/random_programs.py` uses this file too.

use jax::config::DISABLE_JIT;
use jax::prelude::*;
use jax_workspace::{engine, on_each_backend};

/// Runs both forms on every pair of small numbers: one at a time, batched, and without jit.
pub fn agree(plain: fn(i32, i32) -> i32, traced: fn(Array, Array) -> Array) {
    let values = [-3, 0, 1, 2, 5, 9];
    let pairs: Vec<_> = values.iter().flat_map(|&a| values.map(|b| (a, b))).collect();
    let expected: Vec<_> = pairs.iter().map(|&(a, b)| plain(a, b)).collect();
    let one_at_a_time = || {
        let scalar = |x: i32| Array::from(vec![x]).reshape([0usize; 0]);
        let call = |&(a, b): &(i32, i32)| traced(scalar(a), scalar(b)).item::<i32>().unwrap();
        pairs.iter().map(call).collect::<Vec<_>>()
    };
    let batched = || {
        let (a, b): (Vec<_>, Vec<_>) = pairs.iter().copied().unzip();
        let batched = vmap_at((Array::from(a), Array::from(b)), |(a, b)| traced(a, b));
        assert_eq!(batched.to_vec::<i32>().unwrap(), expected, "under vmap");
    };
    on_each_backend(|| assert_eq!(one_at_a_time(), expected));
    match super::BATCHES_ON_EVERY_BACKEND {
        true => on_each_backend(batched),
        false => jax::with_default_device(&engine(), batched),
    }
    assert_eq!(DISABLE_JIT.with(true, one_at_a_time), expected, "without jit");
}

macro_rules! programs {
    ($(fn $name:ident($a:ident, $b:ident) $body:block)*) => {$(
        #[test]
        fn $name() {
            fn plain($a: i32, $b: i32) -> i32 $body
            #[jit]
            fn traced($a: Array, $b: Array) -> Array $body
            harness::agree(plain, traced);
        }
    )*};
}
