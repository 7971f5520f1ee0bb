//! The process stops growing under many calls and many shapes. Only the long form fills the caches.

use std::fs;

use jax::prelude::*;
use jax_workspace::{in_child, on_each_backend, printed_by};

/// Resident megabytes, and the number of mappings, which machine code would use up.
fn footprint() -> (f64, usize) {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap();
    let kilobytes: f64 = line.trim_end_matches("kB").trim().parse().unwrap();
    (kilobytes / 1024.0, fs::read_to_string("/proc/self/maps").unwrap().lines().count())
}

/// Checks that the second half of the calls adds nothing to what the first half took.
fn levels_off(name: &str, calls: usize, mut call: impl FnMut(usize)) {
    let start = footprint();
    let [half, end] = [0..calls / 2, calls / 2..calls].map(|calls| {
        calls.for_each(&mut call);
        footprint()
    });
    let device = jax::default_device().unwrap();
    println!("{calls} {name} on {device}: (MB, mappings) {start:.1?}, {half:.1?}, {end:.1?}");
    assert!(end.0 < half.0 + 1.0 + (half.0 - start.0).max(0.0) / 4.0, "{name} take memory");
    assert!(end.1 < half.1 + 100, "{name} take mappings");
}

/// The loop is small enough to become machine code.
#[jit]
fn count_up(x: &Array) -> Array {
    let mut total = 0.0f32;
    while total < 20.0 {
        total += x[total as i32];
    }
    total
}

#[test]
fn calls_and_shapes_take_bounded_memory() {
    let mut child = in_child(|| {
        on_each_backend(|| {
            let is_engine = jax::default_device().unwrap() == jax_workspace::engine();
            let read = |x: Array| x.item::<f32>().unwrap();
            let (x, calls) = (jnp::ones(8), if super::is_long() { 1_000_000 } else { 4_000 });
            levels_off("compiled calls", calls, |_| assert_eq!(read(count_up(&x)), 20.0));
            levels_off("eager calls", calls, |i| assert_eq!(read(x.max(..) * i), i as f32));
            if super::is_long() {
                let ones = |i: usize| Array::from(vec![1.0f32; i + 1]);
                let shapes = if is_engine { 10_000 } else { 1_000 };
                levels_off("compiled shapes", shapes, |i| {
                    assert_eq!(read(count_up(&ones(i))), 20.0)
                });
                if is_engine {
                    levels_off("eager shapes", shapes, |i| {
                        let x = ones(i);
                        let looped = lax::fori_loop(0, 20, x.sum(..), |i, sum| sum + x.get(i));
                        assert_eq!(read(looped), i as f32 + 21.0);
                    });
                }
            }
        })
    });
    print!("{}", printed_by(&mut child).0);
}
