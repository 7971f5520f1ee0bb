//! The random streams are JAX's.

use jax::DType::*;
use jax::prelude::*;
use jax::random::{key, key_data};
use jax_workspace::{assert_arrays_close, on_each_backend};

use super::recorded;

/// Compares what `draw` makes of the key of 42, eagerly and compiled, with the array `name`.
#[track_caller]
fn check(name: &str, tolerance: f64, draw: impl Fn(Key) -> Array + Copy + 'static) {
    println!("{name}");
    on_each_backend(|| {
        let (seed, draw) = (Array::from(42), move |seed: &Array| draw(key(seed)));
        for drawn in [draw(&seed), jit(draw)(&seed)] {
            assert_arrays_close(&drawn, &recorded("random")[name], tolerance);
        }
    });
}

#[test]
fn keys() {
    check("keys", 0.0, |_| {
        let keys = [key(-7), key(u32::MAX), key(-7i64), key((1u64 << 63) + 5)];
        jnp::stack(keys.iter().map(key_data), 0)
    });
    check("split", 0.0, |key| {
        let (first, second) = random::split(key);
        jnp::stack([key_data(&first), key_data(&second)], 0)
    });
    check("split_many", 0.0, |key| key_data(&random::split_many(key, [2, 3])));
    check("fold_in", 0.0, |key| key_data(&random::fold_in(&key, u32::MAX - 2)));
}

#[test]
fn bits() {
    for dtype in [U8, U16, U32, U64] {
        check(&format!("bits {dtype}"), 0.0, move |key| random::bits(key, ([3, 11], dtype)));
    }
}

#[test]
fn floats() {
    check("uniform float32", 0.0, |key| random::uniform(key, [3, 33]));
    // Uniform numbers are exact. The others may round differently.
    for (dtype, rounding) in [(F16, 2e-3), (BF16, 2e-2), (F32, 1e-6), (F64, 1e-14)] {
        let stored = move |sample: Array| {
            assert_eq!(sample.dtype(), dtype);
            sample.astype(dtype.promote(F32))
        };
        let between = move |key, low: i32, high: i32| {
            stored(random::uniform_between(key, [3, 33], jnp::astype(low, dtype), high))
        };
        check(&format!("uniform {dtype}"), 0.0, move |key| between(key, 0, 1));
        check(&format!("between {dtype}"), rounding, move |key| between(key, -2, 5));
        let normal = move |key| stored(random::normal(key, ([3, 33], dtype)));
        check(&format!("normal {dtype}"), rounding, normal);
    }
}

#[test]
fn permutations() {
    for count in [0, 1, 10, 2000] {
        check(&format!("permutation {count}"), 0.0, move |key| random::permutation(key, count));
    }
    check("rows", 0.0, |key| random::permutation(key, jnp::arange(12).reshape([6, 2])));
}
