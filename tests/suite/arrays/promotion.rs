//! The dtype in which two operands meet.

use jax::config::X64;
use jax::prelude::*;
use jax::{Complex, DType::*};
use jax_workspace::{assert_close, on_each_backend};

const DTYPES: [DType; 15] =
    [Bool, I8, I16, I32, I64, U8, U16, U32, U64, F16, BF16, F32, F64, C64, C128];

/// For each dtype, that of its sum in 64-bit JAX with each dtype, and then with 1, 1.0 and 1j.
fn table() -> Vec<Vec<DType>> {
    let named = |name: &str| DTYPES.into_iter().find(|dtype| dtype.to_string() == name).unwrap();
    let lines = include_str!("../../data/arrays/promotion.txt").lines();
    lines.map(|line| line.split_whitespace().skip(1).map(named).collect()).collect()
}

#[test]
fn arrays_follow_the_64_bit_lattice() {
    let sums = |one: &Array| {
        let ones = DTYPES.map(|dtype| one.astype(dtype));
        ones.each_ref().map(|x| ones.each_ref().map(|y| x + y))
    };
    on_each_backend(|| {
        for (sums, expected) in jit(sums)(&array![1]).iter().zip(table()) {
            assert_eq!(sums.each_ref().map(Array::dtype), expected[..15]);
            for sum in sums {
                assert_close(sum, &[if sum.dtype() == Bool { 1.0 } else { 2.0 }], 0.0);
            }
        }
    });
}

#[test]
fn a_number_takes_the_dtype_of_the_array_that_it_meets() {
    let with_numbers = |x: &Array| [x + 1, 1.0 + x, x + Complex::new(0.0, 1.0)].map(|y| y.dtype());
    for (dtype, row) in DTYPES.into_iter().zip(table()) {
        let x = array![1].astype(dtype);
        assert_eq!(X64.with(true, || with_numbers(&x)), row[15..], "{dtype}");

        // Without the setting, a width that the array does not supply is 32 bits.
        let narrowed = row[15..].iter().map(|&wide| match wide {
            I64 if dtype == Bool => I32,
            F64 if !dtype.is_inexact() => F32,
            C128 if !dtype.is_inexact() => C64,
            wide => wide,
        });
        assert_eq!(with_numbers(&x)[..], narrowed.collect::<Vec<_>>(), "{dtype}");
    }
}

#[test]
fn the_width_of_a_number_does_not_widen_an_array() {
    assert_eq!((array![1u8] + 1usize).dtype(), U8);
    assert_eq!((array![1.0] * 0.1f64).dtype(), F32);
    assert_eq!((array![1.0].astype(BF16) * Array::from(2f32)).dtype(), BF16);
}

#[test]
fn a_number_keeps_its_digits_until_it_meets_an_array() {
    #[jit]
    fn clock(steps: &Array) -> Array {
        let mut time = 0.0;
        for _ in steps {
            time += 0.1;
        }
        time
    }
    on_each_backend(|| {
        assert_close(&(array![1f64] * 0.1), &[0.1], 0.0);
        assert_close(&(Array::from(0.1) + 0.2), &[0.1 + 0.2], 0.0);
        assert_close(&clock(&jnp::zeros(10)), &[(0..10).fold(0.0, |time, _| time + 0.1)], 0.0);
        assert_eq!((array![1i64] + (1i64 << 60)).item::<i64>().unwrap(), (1 << 60) + 1);
    });
}
