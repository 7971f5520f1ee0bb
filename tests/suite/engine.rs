//! The embedded engine: random programs against XLA, and values that fusion could spoil.

mod indexing;
#[cfg(target_os = "linux")]
mod programs;

use jax::prelude::*;
use jax::{ErrorKind, with_default_device};
use jax_workspace::{assert_arrays_close, assert_close, engine, in_child, printed_by};

use crate::allocations::peak_bytes;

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

#[test]
fn many_short_rows_are_each_reduced_once() {
    let value = |i: usize| (i * 7919 % 1009) as i32 - 500 + (i / 50_000) as i32;
    for shape in [[1, 128 * 1024, 2], [1, 128 * 700 + 1, 3], [7, 3001, 15]] {
        let values = Vec::from_iter((0..shape.iter().product()).map(value));
        let column = |j| values[j..].iter().step_by(shape[2]);
        let sums = Vec::from_iter((0..shape[2]).map(|j| column(j).map(|x| 3 * x).sum::<i32>()));
        let maxima = Vec::from_iter((0..shape[2]).map(|j| *column(j).max().unwrap()));
        on_engine(|| {
            let x = Array::from(values.clone()).reshape(shape);
            let (sum, max) = jit(|x: &Array| ((x * 3).sum([0, 1]), x.max([0, 1])))(&x);
            assert_eq!(
                (sum.to_vec().unwrap(), max.to_vec().unwrap()),
                (sums.clone(), maxima.clone())
            );
        });
    }
}

#[test]
fn a_product_of_16_bit_floats_is_rounded_once() {
    let (lhs, rhs) = (|i, j| ((i * 7 + j * 3) % 11) as f32, |i, j| ((i * 5 + j) % 9) as f32 - 3.0);
    let shapes = [[1, 300, 1], [70, 131, 1], [1, 131, 70], [5, 33, 7], [33, 65, 70], [70, 128, 9]];
    for (dtype, [m, k, n]) in
        [DType::BF16, DType::F16].into_iter().flat_map(|d| shapes.map(|s| (d, s)))
    {
        on_engine(|| {
            let exact = matrix(m, n, |i, j| (0..k).map(|step| lhs(i, step) * rhs(step, j)).sum());
            let (a, b) = (matrix(m, k, lhs).astype(dtype), matrix(k, n, rhs).astype(dtype));
            let of_transposes = jnp::einsum("km,nk->mn", [jnp::transpose(&a), jnp::transpose(&b)]);
            for product in [a.matmul(&b), of_transposes] {
                assert_close(&(product - exact.astype(dtype)).abs().max(..), &[0.0], 0.0);
            }
        });
    }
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
        let (asked, result) = peak_bytes(|| sorted_corner(&jnp::arange(200_000.0), 200_000));
        let error = result.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::OutOfMemory, "{error}");
        // An allocator that overcommits would have granted it.
        assert!(asked < 1 << 30 || cfg!(not(target_os = "linux")), "asked for {asked} bytes");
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

/// The Collatz steps of all numbers from `start` up to `end`, or to the first that has many.
#[jit]
fn steps_of_a_range(start: &Array, end: &Array) -> (Array, Array) {
    let (mut first, mut total) = (start.clone(), 0);
    while first < end {
        let (mut n, mut steps) = (first.clone(), 0);
        while n > 1 {
            while n % 2 == 0 {
                (n, steps) = (n / 2, steps + 1);
            }
            if n > 1 {
                (n, steps) = (3 * n + 1, steps + 1);
            }
        }
        total += steps;
        if steps > 100 {
            break;
        }
        first += 1;
    }
    (first, total)
}

/// Few lanes run one at a time, and many together.
#[test]
fn nested_batched_loops_give_each_lane_its_own_result() {
    let steps = |n: i32| {
        let next = |&n: &i32| (n > 1).then(|| if n % 2 == 0 { n / 2 } else { 3 * n + 1 });
        std::iter::successors(Some(n), next).count() as f64 - 1.0
    };
    let on_host = |start: i32| {
        let last = (start..40).find(|&n| steps(n) > 100.0).unwrap_or(39);
        (start..=last).map(steps).sum::<f64>()
    };
    on_engine(|| {
        let end = array![40].get(0);
        for lanes in [1, 3, 12, 50, 10_000] {
            let totals = vmap(|start: &Array| steps_of_a_range(start, &end).1)(&jnp::arange(lanes));
            assert_close(&totals, &Vec::from_iter((0..lanes).map(on_host)), 0.0);
        }
    });
}

/// Squares `x` until it is at least 100, and does so twice with a division between.
#[jit]
fn squared_twice(mut x: Array) -> Array {
    let mut rounds = 0;
    while rounds < 2 && x > 1.0 {
        while x < 100.0 {
            x = x * x;
        }
        (x, rounds) = (x / 64.0, rounds + 1);
    }
    x
}

#[test]
fn loops_that_run_by_lanes_can_be_batched_again_and_differentiated() {
    on_engine(|| {
        let (x, each) = (array![[2.0, 16.0], [0.5, 128.0]], |x: &Array| squared_twice(x.clone()));
        // These are x^32 / 64^5, x^8 / 64^5, x and x^8 / 64^9.
        assert_close(&vmap(vmap(each))(&x), &[4.0, 4.0, 0.5, 4.0], 0.0);
        let slopes = [64.0, 2.0, 1.0, 0.25];
        assert_close(&vmap(grad(each))(&x.flatten()), &slopes, 0.0);
        assert_close(&grad(|x: &Array| vmap(each)(x).sum(..))(&x.flatten()), &slopes, 0.0);
    });
}

#[jit]
fn advanced(mut key: Key, steps: &Array) -> Key {
    for _ in 0..steps.clone() {
        key = random::split(key).1;
    }
    key
}

#[test]
fn a_small_loop_draws_the_keys_that_single_calls_do() {
    on_engine(|| {
        let expected = (0..5).fold(random::key(7), |key, _| random::split(key).1);
        let actual = advanced(random::key(7), &array![5].get(0));
        assert_arrays_close(&random::key_data(&actual), &random::key_data(&expected), 0.0);
    });
}

#[jit]
fn add_products(mut total: Array, rows: &Array, is_indexed: bool) -> Array {
    if is_indexed {
        for i in 0..rows.shape()[0] {
            total = total + lax::dot_general(rows[i], rows[i], (&[0], &[0]), (&[], &[]));
        }
        return total;
    }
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
        for is_indexed in [false, true] {
            assert_arrays_close(&add_products(kept.clone(), &rows, is_indexed), &expected, 0.0);
            assert_arrays_close(&add_products(start(), &rows, is_indexed), &expected, 0.0);
        }
        assert_arrays_close(&kept, &start(), 0.0);
    });
}

#[jit]
fn powers(start: &Array, weights: &Array, is_transposed: bool, is_left: bool) -> Array {
    let mut x = start.clone();
    for _ in 0..40 {
        let factor = if is_transposed { jnp::transpose(-weights) } else { -weights };
        x = if is_left { factor.matmul(x) } else { x.matmul(factor) };
    }
    x
}

/// The shapes make the invariant matrix stay as it is, be transposed, or be cut into panels.
#[test]
fn an_invariant_matrix_gives_the_same_products_in_any_layout() {
    on_engine(|| {
        for (side, rows, dtype) in
            [(25, 1, DType::F32), (50, 8, DType::BF16), (256, 30, DType::F32)]
        {
            // Multiplying by it moves each element one place along.
            let shift = matrix(side, side, |i, j| f32::from((i + 1) % side == j)).astype(dtype);
            for (is_transposed, is_left) in
                [(false, false), (false, true), (true, false), (true, true)]
            {
                let moved = |distance| {
                    let x =
                        matrix(rows, side, |i, j| ((j + distance) % side * 7 + i) as f32 % 99.0);
                    if is_left { jnp::transpose(x) } else { x }.astype(dtype)
                };
                let distance = if is_transposed == is_left { 40 * side - 40 } else { 40 };
                let result = powers(&moved(0), &shift, is_transposed, is_left);
                assert_arrays_close(&result, &moved(distance), 0.0);
            }
        }
    });
}

/// The gradient of a linear recurrence, whose products with `xs` and whose sums leave the loops.
#[test]
fn a_recurrence_has_the_gradient_of_its_steps_written_out() {
    let step = |(w, u): &(Array, Array), h: Array, x: Array| {
        let projected = x.matmul(u) + jnp::transpose(u.matmul(jnp::transpose(&x)));
        lax::rev(h.matmul(w) + projected, &[0])
    };
    let small =
        |rows, columns| matrix(rows, columns, |i, j| ((i * 5 + j * 3) % 7) as f32 / 32.0 - 0.1);
    on_engine(|| {
        let weights = (small(20, 20), small(20, 20) + 0.05);
        for row in [&[20][..], &[3, 20]] {
            let xs = small(5, row.iter().product()).reshape(&[&[5], row].concat()[..]);
            let looped = grad_at(&weights, |weights| {
                lax::scan(xs.get(0), &xs, |h, x| (step(weights, h, x), ())).0.sin().sum(..)
            });
            let written_out = grad_at(&weights, |weights| {
                (0..5).fold(xs.get(0), |h, i| step(weights, h, xs.get(i))).sin().sum(..)
            });
            assert_arrays_close(&looped.0, &written_out.0, 1e-5);
            assert_arrays_close(&looped.1, &written_out.1, 1e-5);
        }
    });
}

#[jit]
fn endless_if_entered(steps: &Array, limit: &Array) -> Array {
    lax::fori_loop(0, steps, Array::from(0), |_, total| {
        total + lax::while_loop(Array::from(0), |n| lax::lt(n % 2, limit), |n| n + 1)
    })
}

#[test]
fn a_loop_that_runs_no_steps_starts_no_inner_loop() {
    on_engine(|| {
        assert_close(&endless_if_entered(&array![0].get(0), &array![2].get(0)), &[0.0], 0.0);
        assert_close(&endless_if_entered(&array![3].get(0), &array![1].get(0)), &[3.0], 0.0);
    });
}

/// JAX 0.12 gives these values.
#[test]
fn the_padding_of_a_convolution_is_multiplied_by_an_infinite_weight() {
    on_engine(|| {
        let kernel = array![[[f32::INFINITY, 1.0, 1.0]]];
        let same = lax::Conv::new().padding(lax::Padding::Same);
        let result = lax::conv_general_dilated(jnp::ones([1, 1, 3]), kernel, &same);
        assert_close(&result, &[f64::NAN, f64::INFINITY, f64::INFINITY], 0.0);
    });
}

#[jit]
fn accelerations(position: &Array, mass: &Array) -> Array {
    let offset = position[NewAxis] - position[(.., NewAxis)];
    let inverse = lax::rsqrt((offset * offset).sum(-1) + 0.01);
    (offset * (mass * inverse * inverse * inverse)[(.., .., NewAxis)]).sum(1)
}

#[jit]
fn kmeans_step(points: &Array, centres: &Array) -> Array {
    let nearest = (points[(.., NewAxis)] - centres[NewAxis]).powi(2).sum(-1).argmin(-1);
    let counts = jnp::zeros(centres.shape()[0]).at[nearest].add(1.0);
    jnp::zeros_like(centres).at[nearest].add(points) / counts.maximum(1.0)[(.., NewAxis)]
}

/// Their pairs would take 50 and 200 MB. A new process has no freed buffers to hide the workspace.
#[test]
fn work_on_all_pairs_needs_under_two_megabytes() {
    let mut child = in_child(|| {
        on_engine(|| {
            let data = |rows, columns| matrix(rows, columns, |i, j| (i * 31 + j) as f32 % 17.0);
            let (position, mass) = (data(2048, 3), data(2048, 1).reshape(-1));
            let (points, centres) = (data(50_000, 16), data(64, 16));
            let (bodies, _kept) = peak_bytes(|| accelerations(&position, &mass));
            let (clusters, _) = peak_bytes(|| kmeans_step(&points, &centres));
            assert!(bodies.max(clusters) < 2_000_000, "{bodies} and {clusters} bytes");
        });
    });
    printed_by(child.env("JAX_NUM_THREADS", "2"));
}

/// Many columns are gathered in the operand's order, which the lowering has to undo.
#[test]
fn taking_many_columns_keeps_each_element_in_its_place() {
    let columns: Vec<i32> = (0..21).map(|n| n * 5 % 7).collect();
    let x = Array::from((0..3 * 4 * 7 * 2).collect::<Vec<i32>>()).reshape([3, 4, 7, 2]);
    let taken = jnp::take(&x, Array::from(columns.clone()), 2);
    let pairs = |row: i32| columns.iter().flat_map(move |c| [0, 1].map(|k| (row * 7 + c) * 2 + k));
    assert_eq!(taken.shape(), [3, 4, 21, 2]);
    assert_eq!(taken.to_vec::<i32>().unwrap(), (0..12).flat_map(pairs).collect::<Vec<_>>());
}

#[jit]
fn on_pairs(x: &Array) -> [Array; 3] {
    let (even, odd) = (x[(.., .., 0)], x[(.., .., 1)]);
    [jnp::stack([even * odd, odd - even], -1), even.maximum(odd), (even - 2 * odd).sum(-1)]
}

/// The elements of a pair are loaded and stored together.
#[test]
fn neighbouring_elements_keep_their_places() {
    let pair = |n: usize| [(n % 23) as f64 - 11.0, (n % 7) as f64 - 5.0];
    on_engine(|| {
        for (rows, columns) in [(1, 129), (50, 3), (9, 70), (301, 1001)] {
            let pairs = || (0..rows * columns).map(pair);
            let stacked: Vec<_> = pairs().flat_map(|[a, b]| [a * b, b - a]).collect();
            let larger: Vec<_> = pairs().map(|[a, b]| a.max(b)).collect();
            let terms: Vec<_> = pairs().map(|[a, b]| a - 2.0 * b).collect();
            let sums: Vec<f64> = terms.chunks(columns).map(|row| row.iter().sum()).collect();
            let x = Array::from_slice(&Vec::from_iter(pairs().flatten()), &[rows, columns, 2]);
            let x = x.unwrap();
            for dtype in [DType::F32, DType::I32] {
                let results = on_pairs(&x.astype(dtype));
                for (result, expected) in results.iter().zip([&stacked, &larger, &sums]) {
                    assert_close(result, expected, 0.0);
                }
            }
        }
    });
}
