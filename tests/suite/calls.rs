//! Calls of `#[jit]` functions: what is compiled when, and what donation may overwrite.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc;
use std::thread;

use jax::config;
use jax::prelude::*;
use jax_workspace::{assert_close, engine, on_each_backend};

/// Defines `$name(x) = x + 1` and `$traces`, which counts how often it is traced.
macro_rules! counted {
    ($name:ident, $traces:ident) => {
        static $traces: AtomicUsize = AtomicUsize::new(0);
        let $name = jit(|x: &Array| {
            $traces.fetch_add(1, Relaxed);
            x + 1
        });
    };
}

#[test]
fn a_function_is_traced_once_for_each_type_setting_and_device() {
    counted!(next, TRACES);
    on_each_backend(|| {
        for expected in [5, 0] {
            for x in [array![1], array![1, 2], array![1].get(0), Array::from(1)] {
                next(&x);
            }
            config::X64.with(true, || next(&array![1i32]));
            assert_eq!(TRACES.swap(0, Relaxed), expected);
        }
    });
}

#[test]
fn a_full_cache_forgets_idle_versions_and_keeps_a_busy_one() {
    counted!(next, TRACES);
    jax::with_default_device(&engine(), || {
        let traces = |length: usize| {
            next(&Array::from(vec![0; length]));
            TRACES.swap(0, Relaxed)
        };
        assert_eq!(traces(0), 1);
        for length in 1..300 {
            assert_eq!((traces(0), traces(length)), (0, 1));
        }
        assert_eq!((traces(299), traces(1)), (0, 1));
    });
}

#[test]
fn threads_that_evict_each_others_versions_get_their_own_results() {
    #[jit]
    fn scaled(x: Array, factor: i32) -> Array {
        x * factor
    }
    let work = |first: i32| {
        for factor in (first..first + 200).chain(first..first + 20) {
            assert_eq!(scaled(array![2], factor).item::<i32>().unwrap(), 2 * factor);
        }
    };
    thread::scope(|scope| {
        for first in [0, 50, 100] {
            scope.spawn(move || jax::with_default_device(&engine(), || work(first)));
        }
    });
}

#[test]
fn donation_changes_no_array_that_can_still_be_read() {
    #[jit]
    fn mark(a: Array, b: Array) -> (Array, Array) {
        (b.at[0].set(7), a.at[1].set(8))
    }
    #[jit]
    fn repeat(a: Array) -> (Array, Array) {
        let next = a + 1;
        (next.clone(), next)
    }
    let assert_marked = |(a, b): (Array, Array)| {
        assert_close(&jnp::concatenate([a.flatten(), b], 0), &[7.0, 1.0, 0.0, 8.0], 0.0)
    };
    on_each_backend(|| {
        let x = array![0, 1];
        assert_marked(mark(x.clone(), x.reshape([2, 1])));
        assert_close(&x, &[0.0, 1.0], 0.0);
        assert_marked(mark(x.clone(), x));
        let (a, b) = repeat(array![-1, 0]);
        assert_marked(mark(a, b));
    });
}

#[test]
fn the_destructor_of_a_thread_local_may_compute() {
    struct Report(mpsc::Sender<String>);

    impl Drop for Report {
        fn drop(&mut self) {
            self.0.send(compute()).unwrap();
        }
    }
    fn compute() -> String {
        let double = custom_jvp(|x: &Array| x * 2, |_, _, dx| dx * 2);
        let slope = || grad_at(&(array![1.0] + 1), |x| double(x).sum(..)).to_string();
        jax::with_default_device(&engine(), slope)
    }
    thread_local!(static REPORT: Cell<Option<Report>> = const { Cell::new(None) });
    let (sender, receiver) = mpsc::channel();
    // Set first, it is dropped after the library's own thread-locals.
    thread::spawn(|| (REPORT.set(Some(Report(sender))), compute()));
    assert_eq!(receiver.recv().unwrap(), "[2.]");
}

#[test]
fn padding_to_buckets_keeps_the_data_and_marks_it() {
    use jax::Buckets::{Lengths, MultiplesOf, PowersOfTwo};
    on_each_backend(|| {
        let x = array![[1, 2, 3], [4, 5, 6]];
        let (wide, mask) = jax::pad_to_bucket(&x, -1, Lengths(&[8, 2, 5])).unwrap();
        assert_eq!(wide.to_string(), "[[1 2 3 0 0]\n [4 5 6 0 0]]");
        assert_eq!(mask.to_vec::<bool>().unwrap(), [true, true, true, false, false]);
        let (tall, _) = jax::pad_to_bucket(&x, 0, MultiplesOf(3)).unwrap();
        assert_eq!(tall.to_string(), "[[1 2 3]\n [4 5 6]\n [0 0 0]]");
        let (one, mask) = jax::pad_to_bucket(&jnp::zeros([0]), 0, PowersOfTwo).unwrap();
        assert_eq!((one.shape(), mask.to_vec::<bool>().unwrap()), (&[1][..], vec![false]));
        for buckets in [Lengths(&[2]), Lengths(&[]), MultiplesOf(0), MultiplesOf(usize::MAX)] {
            assert_eq!(
                jax::pad_to_bucket(&x, 1, buckets).unwrap_err().kind(),
                jax::ErrorKind::Type
            );
        }
    });
}

#[test]
fn a_small_eager_call_allocates_only_its_result() {
    jax::with_default_device(&engine(), || {
        let x = array![1.0, -2.0, 3.0];
        let clipped = || jnp::clip(&x, -1.0, 2.0);
        drop(clipped());
        let (allocations, y) = crate::allocations::count(clipped);
        assert_eq!(allocations, 1);
        assert_close(&y, &[1.0, -1.0, 2.0], 0.0);
    });
}
