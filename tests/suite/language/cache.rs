//! What a `#[jit]` function is compiled for, how much it keeps, and when it warns.

use std::cell::Cell;
use std::sync::Barrier;

use jax::config::X64;
use jax::prelude::*;
use jax_workspace::{assert_close, in_child, on_each_backend, printed_by};

thread_local!(static TRACES: Cell<usize> = const { Cell::new(0) });

fn note_trace() {
    TRACES.set(TRACES.get() + 1);
}

/// How many bodies `calls` traces.
fn traces<T>(calls: impl FnOnce() -> T) -> usize {
    let before = TRACES.get();
    calls();
    TRACES.get() - before
}

#[test]
fn the_key_is_structure_types_settings_and_device() {
    #[jit]
    fn total(parts: &[Array]) -> Array {
        note_trace();
        parts.iter().sum::<Array>()
    }
    on_each_backend(|| {
        let different = [
            vec![array![1.0]],
            vec![array![1]],
            vec![array![1.0, 2.0]],
            vec![array![1.0], array![2.0]],
            vec![array![1.0].sum(..)],
            vec![Array::from(1f32)],
        ];
        for expected in [1, 0] {
            different.iter().for_each(|parts| assert_eq!(traces(|| total(parts)), expected));
            assert_eq!(traces(|| X64.with(true, || total(&different[0]))), expected);
        }
        assert_eq!(traces(|| assert_close(&total(&[array![5.0]]), &[5.0], 0.0)), 0);
    });
}

#[test]
fn instances_of_a_generic_function_are_told_apart() {
    #[jit]
    fn times<const N: usize>(x: &Array) -> Array {
        x * N
    }
    let x = array![1];
    assert_close(&jnp::stack([times::<2>(&x), times::<3>(&x)], 0), &[2.0, 3.0], 0.0);
}

#[test]
fn static_arguments_that_borrow_are_compared_by_value() {
    #[jit]
    fn sized(name: Option<&str>, words: &[&str], (axes, extra): (&[usize], usize)) -> Array {
        note_trace();
        let length = name.map_or(0, str::len) + words.concat().len() + axes.len() + extra;
        jnp::zeros([length])
    }
    let (ab, abc) = (String::from("ab"), String::from("abc"));
    let calls: [(_, &[&str], (&[usize], _), _); 5] = [
        (None, &[], (&[], 0), 0),
        (Some(&*ab), &[], (&[], 0), 2),
        (Some(&*abc), &[], (&[], 0), 3),
        (None, &[&ab, "c"], (&[], 0), 3),
        (None, &[], (&[7], 4), 5),
    ];
    for expected in [1, 0] {
        for (name, words, pair, length) in calls {
            assert_eq!(traces(|| assert_eq!(sized(name, words, pair).size(), length)), expected);
        }
    }
    assert_eq!(traces(|| sized(Some("ab"), &[], (&[], 0))), 0);
}

#[test]
fn a_full_cache_drops_idle_versions_and_keeps_busy_ones() {
    #[jit]
    fn constant(n: i32) -> Array {
        note_trace();
        Array::from(n)
    }
    let fill = || {
        for n in 1..=300 {
            assert_eq!(constant(0).item::<i32>().unwrap(), 0);
            assert_eq!(constant(n).item::<i32>().unwrap(), n);
        }
    };
    assert_eq!(traces(fill), 301);
    assert_eq!([300, 0, 1].map(|n| traces(|| constant(n))), [0, 0, 1]);
}

#[test]
fn threads_share_what_they_compile() {
    #[jit]
    fn total(x: &Array, factor: i32) -> Array {
        note_trace();
        x.sum(..) * factor
    }
    let call_all = || {
        for (length, factor) in (1..=12).zip([2, 3].into_iter().cycle()) {
            let sum = total(&Array::from(vec![1; length as usize]), factor);
            assert_eq!(sum.item::<i32>().unwrap(), length * factor);
        }
    };
    let start = Barrier::new(4);
    std::thread::scope(|threads| {
        for _ in 0..4 {
            threads.spawn(|| {
                start.wait();
                call_all();
            });
        }
    });
    assert_eq!(traces(call_all), 0);
}

#[test]
fn recompiling_is_logged_on_request_and_warned_of_once() {
    #[jit]
    fn ragged(scale: &Array, batch: &Array) -> Array {
        scale * batch.size()
    }
    let call = |n| drop(ragged(&array![1f32], &Array::from(vec![0f32; n])));
    let mut child = in_child(|| {
        (1..=40).for_each(call);
        jax::config::X64.with(true, || call(40));
    });
    let mut log = |logs_compiles| {
        let (_, text) = printed_by(child.env("JAX_LOG_COMPILES", logs_compiles));
        text.lines().filter(|line| line.contains("`ragged`")).map(String::from).collect::<Vec<_>>()
    };
    let (warnings, all) = (log("0"), log("1"));
    let warning = "compiled 32 times; this time `batch` changed from float32[31] to float32[32]";
    assert!(warnings.len() == 1 && warnings[0].contains(warning), "{warnings:?}");
    assert_eq!(all.len(), 41);
    assert!(all[40].ends_with("from JAX_ENABLE_X64=0 to JAX_ENABLE_X64=1"), "{all:?}");
    assert!(all[1].ends_with("again: `batch` changed from float32[1] to float32[2]"), "{all:?}");
}
