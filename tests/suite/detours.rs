//! What is written differently to avoid a slow path of XLA's CPU compiler, against plain Rust.

use jax::prelude::*;
use jax::{Complex, bf16, compile_at, placeholder, with_default_device};
use jax_workspace::{XLA_IS_PUBLISHED, assert_arrays_close, assert_close, on_each_backend, xla};

const NAN: f64 = f64::NAN;

#[jit]
fn accumulate_even_rows(mut x: Array) -> Array {
    for i in 1..x.shape()[0] {
        if i % 2 == 0 {
            x = x.at[i].add(x[i - 2]);
        }
        x = x.at[jnp::stack([i, i], 0)].add(0.25);
    }
    x
}

#[test]
fn loops_and_branches_update_bfloat16() {
    let start: Vec<_> = (0..6 * 20).map(|i| bf16::from_f32(i as f32 / 7.0 - 3.0)).collect();
    let (mut expected, quarter) = (start.clone(), bf16::from_f32(0.25));
    for i in 20..start.len() {
        let earlier = if i / 20 % 2 == 0 { expected[i - 40] } else { bf16::ZERO };
        expected[i] = expected[i] + earlier + quarter + quarter;
    }
    expected.chunks_mut(20).for_each(|row| row.rotate_right(3));
    let rolled = jit(|x: &Array| jnp::roll(accumulate_even_rows(x.clone()), 3, 1));
    on_each_backend(|| {
        let x = Array::from(start.clone()).reshape([6, 20]);
        assert_eq!(rolled(&x).to_vec::<bf16>().unwrap(), expected);
    });
}

#[test]
fn a_large_bfloat16_array_is_never_stored_widened() {
    if !XLA_IS_PUBLISHED {
        return;
    }
    with_default_device(&xla(), || {
        let x = placeholder(DType::BF16, [4001, 4001]);
        let functions: [fn(Array) -> Array; 3] =
            [accumulate_even_rows, |x| x.sum(0), |x| jnp::einsum("ij,ij->i", [&x, &x])];
        for function in functions {
            let memory = compile_at(&x, function).unwrap().memory().unwrap();
            assert!(memory.workspace < 2 * memory.arguments, "{memory:?}");
        }
    });
}

#[test]
fn a_large_reduction_takes_each_element_once() {
    let (rows, columns) = (1003, 1201);
    let value = |i: usize| (i * 7919 % 1009) as i32 - 500;
    let values = Vec::from_iter((0..rows * columns).map(value));
    let by_row = |f: fn(&[i32]) -> i32| Vec::from_iter(values.chunks(columns).map(f));
    let column_sum = |j| values[j..].iter().step_by(columns).sum::<i32>();
    let expected = [
        vec![values.iter().sum()],
        (0..columns).map(column_sum).collect(),
        by_row(|row| *row.iter().min().unwrap()),
        by_row(|row| row.iter().map(|x| x * x).sum()),
    ];
    let reductions = jit(|x: &Array| {
        let squares = jnp::einsum("ji,ij->i", [&x.t(), x]);
        jnp::concatenate([x.sum(..).reshape([1]), x.sum(0), x.min(1), squares], 0)
    });
    on_each_backend(|| {
        let x = Array::from(values.clone()).reshape([rows, columns]);
        assert_eq!(reductions(&x).to_vec::<i32>().unwrap(), expected.concat());
    });
}

#[test]
fn a_large_extremum_keeps_nan_and_orders_zeros() {
    const LENGTH: usize = 300_007;
    let mut values = vec![-0.0f32; 5 * LENGTH];
    let exceptions = [(0, f32::NAN), (LENGTH / 2, -f32::NAN), (LENGTH - 1, f32::NAN), (9, 0.0)];
    for (row, (column, exception)) in exceptions.into_iter().enumerate() {
        values[row * LENGTH + column] = exception;
    }
    let inverses = jit(|x: &Array| 1.0 / jnp::stack([x.max(1), -(-x).min(1)], 0));
    on_each_backend(|| {
        let x = Array::from(values.clone()).reshape([5, LENGTH]);
        assert_close(&inverses(&x), &[NAN, NAN, NAN, f64::INFINITY, -f64::INFINITY].repeat(2), 0.0);
    });
}

#[test]
fn a_large_product_of_booleans_is_a_disjunction() {
    let mut values = vec![false; 5_000_000];
    values[2_500_001] = true;
    on_each_backend(|| {
        let x = Array::from(values.clone()).reshape([2, 2_500_000]);
        assert_close(&lax::dot_general(&x, &x, (&[1], &[1]), (&[0], &[0])), &[0.0, 1.0], 0.0);
    });
}

#[test]
fn a_cholesky_factor_is_found_column_by_column() {
    const N: usize = 23;
    let entry = |i: usize, j: usize| match i.cmp(&j) {
        std::cmp::Ordering::Less => Complex::ZERO,
        std::cmp::Ordering::Equal => Complex::from(2.0 + i as f64),
        _ => Complex::cis((i * j) as f64),
    };
    let matrix = |f: &dyn Fn(usize, usize) -> Complex<f64>| {
        Array::from(Vec::from_iter((0..N * N).map(|k| f(k / N, k % N)))).reshape([N, N])
    };
    on_each_backend(|| {
        let a = matrix(&|i, j| (0..N).map(|k| entry(i, k) * entry(j, k).conj()).sum());
        let factors = linalg::cholesky(jnp::stack([&a, &-&a], 0));
        assert_arrays_close(&factors.get(0), &matrix(&entry), 1e-12);
        assert!(factors.get((1, -1)).is_nan().all(..).item::<bool>().unwrap());
    });
}
