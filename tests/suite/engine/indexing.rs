//! Gathers and scatters that fuse, fill in place or work on copies, against plain Rust.

use jax::prelude::*;
use jax_workspace::assert_close;

use super::{WIDTHS, matrix, on_engine};

/// Indices on both sides of `-length..length`.
fn positions(count: usize, length: usize) -> Vec<i32> {
    (0..count).map(|i| (i * 7919 % (2 * length + 5)) as i32 - length as i32 - 2).collect()
}

fn resolved(index: i32, length: usize) -> Option<usize> {
    let index = if index < 0 { index + length as i32 } else { index };
    usize::try_from(index).ok().filter(|&index| index < length)
}

fn value(row: usize, column: usize) -> f32 {
    ((row * 31 + column * 7) % 100) as f32
}

#[jit]
fn looked_up(x: &Array, rows: &Array, columns: &Array) -> Array {
    let mirrored = jnp::flip(x.t(), 0);
    mirrored.at((columns, rows)).fill_value(101).get() + 1
}

#[test]
fn single_elements_are_found_in_any_dtype_and_layout() {
    let (height, width) = (23, 41);
    on_engine(|| {
        for dtype in [DType::I8, DType::U8, DType::F16, DType::BF16, DType::F32, DType::I64] {
            for (count, index) in [(2, DType::I8), (131, DType::I64), (70_001, DType::I32)] {
                let (rows, columns) = (positions(count, height), positions(count, width));
                let expected = rows.iter().zip(&columns).map(|(&row, &column)| {
                    let place = resolved(row, height).zip(resolved(column, width));
                    1.0 + place.map_or(101.0, |(i, j)| f64::from(value(i, width - 1 - j)))
                });
                let expected: Vec<_> = expected.collect();
                let [rows, columns] = [rows, columns].map(|i| Array::from(i).astype(index));
                let x = matrix(height, width, value).astype(dtype);
                assert_close(&looked_up(&x, &rows, &columns), &expected, 0.0);
            }
        }
    });
}

#[jit]
fn follow(mut links: Array, steps: usize) -> Array {
    for _ in 0..steps {
        let next = (links + 1) % links.size();
        links = next[&links] + next - next;
    }
    links
}

#[test]
fn an_array_is_complete_before_it_is_looked_up_and_not_overwritten_meanwhile() {
    for length in [2usize, 100, 300_007] {
        let start: Vec<_> = (0..length).map(|i| ((i * 7919 + 1) % length) as i32).collect();
        let step = |links: Vec<i32>, _| -> Vec<i32> {
            links.iter().map(|&link| (links[link as usize] + 1) % length as i32).collect()
        };
        let expected = (0..3).fold(start.clone(), step);
        on_engine(|| assert_eq!(follow(Array::from(start), 3).to_vec::<i32>().unwrap(), expected));
    }
}

#[test]
fn slices_that_are_out_of_range_are_filled() {
    on_engine(|| {
        for width in WIDTHS {
            let (x, count) = (matrix(width, width, value), 3 * width + 20);
            let indices = positions(count, width);
            let taken = |position: usize| resolved(indices[position], width);
            let or_nan = |element: Option<f32>| element.map_or(f64::NAN, f64::from);
            let rows = (0..count * width).map(|n| taken(n / width).map(|i| value(i, n % width)));
            let columns = (0..count * width).map(|n| taken(n % count).map(|j| value(n / count, j)));
            let expected: [Vec<_>; 2] = [rows.map(or_nan).collect(), columns.map(or_nan).collect()];
            for (axis, expected) in expected.iter().enumerate() {
                assert_close(&jnp::take(&x, Array::from(indices.clone()), axis), expected, 0.0);
            }
        }
    });
}

#[test]
fn each_matrix_of_a_batch_gives_its_own_rows() {
    on_engine(|| {
        for (height, width, count) in [(2, 3, 1), (7, 19, 40), (131, 300, 200)] {
            let indices = positions(3 * count, height);
            let expected = (0..3 * count * width).map(|n| {
                let (first, row) =
                    (n / width / count * height, resolved(indices[n / width], height));
                row.map_or(f64::NAN, |i| value(first + i, n % width).into())
            });
            let expected: Vec<_> = expected.collect();
            let x = matrix(3 * height, width, value).reshape([3, height, width]);
            let arguments = (x, Array::from(indices).reshape([3, count]));
            let taken = vmap_at(arguments, |(x, rows)| jnp::take(x, rows, 0));
            assert_close(&taken, &expected, 0.0);
        }
    });
}

#[test]
fn each_matrix_of_a_batch_gives_its_own_columns() {
    on_engine(|| {
        for (height, width, count) in [(2, 3, 1), (7, 19, 40), (300, 131, 200)] {
            let indices = positions(3 * count, width);
            let expected = (0..3 * height * count).map(|n| {
                let (row, position) = (n / count, n / count / height * count + n % count);
                resolved(indices[position], width).map_or(f64::NAN, |j| value(row, j).into())
            });
            let expected: Vec<_> = expected.collect();
            let x = matrix(3 * height, width, value).reshape([3, height, width]);
            let arguments = (x, Array::from(indices).reshape([3, count]));
            let taken = vmap_at(arguments, |(x, columns)| jnp::take(x, columns, 1));
            assert_close(&taken, &expected, 0.0);
        }
    });
}

#[test]
fn many_updates_of_a_small_array_all_arrive() {
    let (count, length) = (100_003, 6);
    // The last row is never named, and must keep the sign of its zeros.
    let labels: Vec<_> = (0..count).map(|i| (i * 7919 % 13 % (length - 1)) as i32).collect();
    on_engine(|| {
        for width in [1, 3] {
            let updates = matrix(count, width, |i, j| value(i, j) - (i % 9973) as f32 / 128.0);
            let updates = updates.floor();
            let (x, values) =
                (matrix(length, width, |_, _| -0.0), updates.to_vec::<f32>().unwrap());
            let at = || x.at(Array::from(labels.clone()));
            let combiners = [|a, b| a + b, f32::max, f32::min];
            let results = [at().add(&updates), at().max(&updates), at().min(&updates)];
            for (actual, combine) in results.into_iter().zip(combiners) {
                let mut expected = vec![-0.0f32; length * width];
                for (n, &update) in values.iter().enumerate() {
                    let place = &mut expected[labels[n / width] as usize * width + n % width];
                    *place = combine(*place, update);
                }
                let actual = actual.to_vec::<f32>().unwrap();
                assert_eq!(format!("{actual:?}"), format!("{expected:?}"));
            }
        }
    });
}

#[jit]
fn first_of_pairs(x: &Array, y: &Array) -> Array {
    (jnp::stack([x, y], -1) * 2 + 1)[(.., .., 0)]
}

#[test]
fn thin_patches_pass_through_arithmetic() {
    let (rows, columns) = (50, 70);
    let expected: Vec<_> = (0..rows * columns)
        .map(|n| 2.0 * f64::from(value(n / columns, n % columns)) + 1.0)
        .collect();
    on_engine(|| {
        let [x, y] = [matrix(rows, columns, value), matrix(rows, columns, |_, _| -1.0)];
        assert_close(&first_of_pairs(&x, &y), &expected, 0.0);
    });
}
