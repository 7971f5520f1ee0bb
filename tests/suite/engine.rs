//! The embedded engine: random programs against XLA, and values that fusion could spoil.

#[cfg(target_os = "linux")]
mod programs;

use jax::prelude::*;
use jax::{ErrorKind, with_default_device};
use jax_workspace::{assert_arrays_close, assert_close, engine};

/// Lengths on each side of every vector and block width.
const WIDTHS: [usize; 19] = [1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 65, 127, 128, 129];

fn on_engine(test: impl FnOnce()) {
    with_default_device(&engine(), test);
}

fn matrix(rows: usize, columns: usize, element: impl Fn(usize, usize) -> f32) -> Array {
    let elements: Vec<_> = (0..rows * columns).map(|i| element(i / columns, i % columns)).collect();
    Array::from_slice(&elements, &[rows, columns]).unwrap()
}

#[jit]
fn softmax(x: &Array) -> Array {
    let weights = (x - x.max(Keep(-1))).exp();
    weights / weights.sum(Keep(-1))
}

#[test]
fn softmax_keeps_its_rows_apart() {
    // Row `i` has `i % 3` finite elements, so one row in three is all NaN.
    let is_finite = |row: usize, column: usize| column < row % 3;
    on_engine(|| {
        for (rows, columns) in
            WIDTHS.into_iter().flat_map(|columns| [(11, columns), (2999, columns)])
        {
            let x =
                matrix(
                    rows,
                    columns,
                    |i, j| if is_finite(i, j) { i as f32 } else { f32::NEG_INFINITY },
                );
            let share = |i, j| f64::from(is_finite(i, j)) / (i % 3).min(columns) as f64;
            let expected: Vec<_> =
                (0..rows * columns).map(|n| share(n / columns, n % columns)).collect();
            assert_close(&softmax(&x), &expected, 0.0);
        }
    });
}

#[test]
fn extrema_find_a_nan_anywhere() {
    on_engine(|| {
        for width in WIDTHS {
            let x = matrix(width, width, |i, j| if i == j { f32::NAN } else { j as f32 });
            let diagonal: Vec<_> = (0..width).map(|i| i as f64).collect();
            for axis in [0, 1] {
                assert_close(&lax::reduce_max(&x, &[axis]), &vec![f64::NAN; width], 0.0);
                assert_close(&lax::reduce_min(&x, &[axis]), &vec![f64::NAN; width], 0.0);
                assert_close(&lax::argmax(&x, axis, DType::I32), &diagonal, 0.0);
                assert_close(&lax::argmin(&x, axis, DType::I32), &diagonal, 0.0);
            }
        }
    });
}

#[test]
fn subnormal_numbers_are_kept() {
    on_engine(|| assert_close(&lax::argmax(array![0.0, 3e-40, -2.0], 0, DType::I32), &[1.0], 0.0));
}

#[test]
fn long_sums_do_not_drift() {
    let total = f64::from(0.3f32) * 1e6;
    on_engine(|| {
        assert_close(&matrix(1, 1_000_000, |_, _| 0.3).sum(..), &[total], 1e-6);
        assert_close(&matrix(1_000_000, 3, |_, _| 0.3).sum(0), &[total; 3], 1e-6);
        assert_close(&matrix(3, 1_000_000, |_, _| 0.3).sum(1), &[total; 3], 1e-6);
        let halves = matrix(1, 3000, |_, _| 0.5).astype(DType::BF16);
        assert_close(&lax::reduce_sum(&halves, &[1]), &[1504.0], 0.0);
    });
}

#[jit]
fn moments(x: &Array) -> (Array, Array) {
    let centred = x - x.mean(Keep(-1));
    ((centred * centred).sum(0), centred.tanh().sum(..))
}

/// While one caller has the pool, the others compute alone.
#[test]
fn concurrent_calls_give_the_same_bits() {
    let run = || {
        with_default_device(&engine(), || {
            let (columns, total) =
                moments(&matrix(1000, 300, |i, j| (i as f32 * 0.37 + j as f32).sin()));
            (columns.to_vec::<f32>().unwrap(), total.item::<f32>().unwrap())
        })
    };
    let first = run();
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (0..5).for_each(|_| assert_eq!(run(), first)));
        }
    });
}

#[jit]
fn sorted_corner(x: &Array, side: usize) -> jax::Result<Array> {
    let cube = lax::broadcast_in_dim(x, &[side, side, side], &[2]);
    Ok(lax::sort(&[cube], 2, 1)[0].get((0, 0, 0)))
}

#[test]
fn running_out_of_memory_is_an_error() {
    on_engine(|| {
        let error = sorted_corner(&jnp::arange(200_000.0), 200_000).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::OutOfMemory, "{error}");
        assert_close(&sorted_corner(&array![5.0, 4.0], 2).unwrap(), &[4.0], 0.0);
    });
}

/// The lanes end at different times, so tiles finish early and their active lanes are compacted.
#[test]
fn a_batched_loop_gives_each_lane_its_own_result() {
    let on_host = |start: i32| {
        let (mut n, mut steps, mut total) = (start, 0, 0);
        while n > 1 {
            (n, steps, total) =
                (if n % 2 == 0 { n / 2 } else { 3 * n + 1 }, steps + 1, total + start);
        }
        [steps, total].map(f64::from)
    };
    let traced = |start: &Array| {
        let step = |(n, tallies): (Array, Array)| {
            let next = lax::select(lax::eq(&n % 2, 0), &n / 2, 3 * &n + 1);
            (next, tallies + jnp::stack(&[array![1].get(0), start.clone()], 0))
        };
        lax::while_loop((start.clone(), array![0, 0]), |(n, _)| lax::gt(n, 1), step).1
    };
    on_engine(|| {
        for lanes in [100, 1025, 2048, 5000] {
            let expected: Vec<_> = (0..lanes).flat_map(on_host).collect();
            assert_close(&vmap(traced)(&jnp::arange(lanes)), &expected, 0.0);
        }
    });
}

#[jit]
fn add_products(mut total: Array, rows: &Array) -> Array {
    for row in rows {
        total = total + lax::dot_general(row, row, (&[0], &[0]), (&[], &[]));
    }
    total
}

#[test]
fn products_accumulate_in_a_loop_without_changing_its_argument() {
    let element = |row: usize, column: usize| (row * column % 5) as f32;
    let expected = matrix(20, 20, |i, j| {
        (0..12).map(|k| element(k, i) * element(k, j)).sum::<f32>() + i as f32
    });
    on_engine(|| {
        let start = || matrix(20, 20, |i, _| i as f32);
        let (kept, rows) = (start(), matrix(12, 20, element).reshape([4, 3, 20]));
        assert_arrays_close(&add_products(kept.clone(), &rows), &expected, 0.0);
        assert_arrays_close(&add_products(start(), &rows), &expected, 0.0);
        assert_arrays_close(&kept, &start(), 0.0);
    });
}
