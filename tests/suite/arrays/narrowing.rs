//! A weak integer that the array's dtype may not hold. The expected values are those of `i128`.

use jax::prelude::*;
use jax::{DType::*, ErrorKind};
use jax_workspace::{engine, on_each_backend};

fn numbers(x: &Array) -> Vec<i128> {
    match x.dtype() {
        U64 => x.to_vec::<u64>().unwrap().into_iter().map(i128::from).collect(),
        _ => x.astype(I64).to_vec::<i64>().unwrap().into_iter().map(i128::from).collect(),
    }
}

/// The lowest and the highest value of an integer dtype.
fn limits(dtype: DType) -> [i128; 2] {
    let count = 1i128 << (8 * dtype.size());
    if dtype.is_unsigned() { [0, count - 1] } else { [-count / 2, count / 2 - 1] }
}

fn wrapped(value: i128, dtype: DType) -> i128 {
    let [low, high] = limits(dtype);
    (value - low).rem_euclid(high - low + 1) + low
}

fn array_of(values: &[i128], dtype: DType) -> Array {
    Array::from(Vec::from_iter(values.iter().map(|&value| value as i64))).astype(dtype)
}

fn weak(value: i128, dtype: DType) -> Array {
    match dtype {
        I32 => Array::from(value as i32),
        I64 => Array::from(value as i64),
        _ => Array::from(value as u64),
    }
}

type Row = (fn(&Array, &Array) -> Array, fn(i128, i128) -> i128);

fn floor_quotient(x: i128, y: i128) -> i128 {
    x / y - i128::from(x % y != 0 && (x < 0) != (y < 0))
}

const ROWS: [Row; 11] = [
    (|x, y| x.lt(y), |x, y| (x < y).into()),
    (|x, y| x.le(y), |x, y| (x <= y).into()),
    (|x, y| lax::gt(x, y), |x, y| (x > y).into()),
    (|x, y| x.ge(y), |x, y| (x >= y).into()),
    (|x, y| x.eq(y), |x, y| (x == y).into()),
    (|x, y| x.ne(y), |x, y| (x != y).into()),
    (|x, y| jnp::logical_and(x, y), |x, y| (x != 0 && y != 0).into()),
    (|x, y| x / y, |x, y| x.checked_div(y).unwrap_or(-1)),
    (|x, y| x % y, |x, y| x.checked_rem(y).unwrap_or(x)),
    (|x, y| jnp::remainder(x, y), |x, y| if y == 0 { 0 } else { x - floor_quotient(x, y) * y }),
    (|x, y| x * y, i128::wrapping_mul),
];

#[jit]
fn both_orders(x: &Array, n: &Array) -> Vec<[Array; 2]> {
    ROWS.iter().map(|(apply, _)| [apply(x, n), apply(n, x)]).collect()
}

fn check(own: DType, other: DType) {
    let ([low, high], [lowest, highest]) = (limits(own), limits(other));
    let values = [low, low + 1, 0, 7, high];
    let x = array_of(&values, own);
    let near = [lowest, low - 1, low, -7, 0, 3, high, high + 1, 2 * high + 5, highest];
    for n in near.into_iter().filter(|n| (lowest..=highest).contains(n)) {
        let results = both_orders(&x, &weak(n, other));
        for (row, ([left, right], (_, exact))) in results.iter().zip(ROWS).enumerate() {
            let expected = [values.map(|x| exact(x, n)), values.map(|x| exact(n, x))];
            let expected = expected.map(|side| side.map(|value| wrapped(value, own)).to_vec());
            assert!([own, Bool].contains(&left.dtype()));
            assert_eq!([left, right].map(numbers), expected, "row {row}, {own} and {other} {n}");
        }
    }
}

#[test]
fn comparisons_and_quotients_are_exact() {
    on_each_backend(|| check(I32, U64));
    let pairs = [(U8, I32), (I8, I32), (I32, I64), (U32, I32), (I64, U64), (U64, I32)];
    jax::with_default_device(&engine(), || pairs.map(|(own, other)| check(own, other)));
}

#[test]
fn a_result_that_must_hold_the_integer_checks_it() {
    type Function = fn(&Array, &Array) -> Array;
    let holding: [Function; _] = [
        |x, n| x.maximum(n),
        |x, n| jnp::where_(x.gt(9), x, n),
        |x, n| x.at(1).set(n),
        |x, n| jnp::full_like(x, n),
        |x, n| lax::full_like(x, n),
        |x, n| jnp::piecewise(x, [x.lt(9)], &[&|_| n.clone()]),
        |x, n| lax::cond(x.get(0).gt(9), || n.clone(), || x.clone()),
        |x, n| jnp::append(x.get(..1), n, ..),
        |x, n| lax::pad(x.get(..1), n, &[(0, 1, 0)]),
    ];
    let bytes = array![150u8, 7];
    let run = |function: Function, n: i32| {
        let arguments = (bytes.clone(), Array::from(n));
        jax::catch(|| jit(|(x, n): &(Array, Array)| function(x, n))(&arguments))
    };
    for function in holding {
        assert_eq!(numbers(&run(function, 200).unwrap())[1], 200);
        let error = run(function, 300).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Assertion);
        assert!(error.message().starts_with("300 is out of range for uint8"), "{error}");
    }
    on_each_backend(|| {
        assert_eq!(numbers(&run(|x, n| x.minimum(n), 300).unwrap()), [150, 7]);
        assert_eq!(numbers(&run(|x, n| x.maximum(n), -300).unwrap()), [150, 7]);
        assert_eq!(numbers(&run(|x, n| x.clip(9, n), 300).unwrap()), [150, 9]);
        let error = run(|x, n| lax::min(n, x), -1).unwrap_err();
        assert!(error.message().starts_with("-1 is out of range for uint8"), "{error}");
    });

    // These are on the device, and were never traced.
    let large = jnp::where_(array![true, false], 5, 300);
    assert_eq!(numbers(&bytes.minimum(&large)), [5, 7]);
    let error = jax::catch(|| bytes.maximum(&large)).unwrap_err();
    assert!(error.message().starts_with("300 is out of range for uint8"), "{error}");
}

#[test]
fn only_a_counter_that_may_not_fit_is_checked() {
    #[jit]
    fn numbered(x: &Array, steps: usize) -> jax::Result<Array> {
        let mut x = x.clone();
        for i in 0..steps {
            let sign = if x[0] > 9 { 1 } else { 0 };
            x = x.at[i % 2].set(2 * i + sign);
        }
        Ok(x)
    }
    let bytes = array![0u8, 0];
    let has_check = |steps| {
        let graph = make_jaxpr(|x: &Array| numbered(x, steps).unwrap())(&bytes);
        graph.primitives().iter().any(|name| name == "assert")
    };
    assert_eq!([128, 129].map(has_check), [false, true]);
    assert_eq!(numbers(&numbered(&bytes, 128).unwrap()), [253, 255]);
    let error = numbered(&bytes, 129).unwrap_err();
    assert!(error.message().starts_with("257 is out of range for uint8"), "{error}");
}

#[test]
fn a_filling_that_the_host_knows_is_checked_at_once() {
    let fillings: [fn(&Array, i32) -> Array; _] = [
        |x, n| jnp::full_like(x, n),
        |x, n| lax::full_like(x, n),
        |x, n| jnp::piecewise(x, [true], &[&|_| n.into()]),
    ];
    for fill in fillings {
        let trace = |n| jax::catch(|| make_jaxpr(|x: &Array| fill(x, n))(&array![1u8]));
        assert!(trace(200).unwrap().primitives().iter().all(|name| name != "assert"));
        assert_eq!(numbers(&fill(&array![1u8], 200)), [200]);
        for error in [trace(300).err(), jax::catch(|| fill(&array![1u8], 300)).err()] {
            assert!(error.unwrap().message().starts_with("300 is out of range for uint8"));
        }
    }
}

#[test]
fn masks_shifts_and_negation_keep_a_counters_bounds() {
    #[jit]
    fn last(x: &Array, formula: usize, steps: i32) -> Array {
        let mut x = x.clone();
        for i in 0..steps {
            let values = [&i & 127, &i >> 1, -&i, -&i >> 1, -&i & 127, -&i & -2];
            x = x.at[0].set(&values[formula]);
        }
        x
    }
    let has_check = |formula, steps| {
        let graph = make_jaxpr(|x: &Array| last(x, formula, steps))(&array![0i8]);
        graph.primitives().iter().any(|name| name == "assert")
    };
    for (formula, steps, value) in
        [(0, 999, 998 & 127), (1, 256, 127), (2, 129, -128), (3, 257, -128), (4, 999, -998 & 127)]
    {
        assert!(!has_check(formula, steps), "formula {formula}");
        assert_eq!(numbers(&last(&array![0i8], formula, steps)), [value]);
    }
    for (formula, steps) in [(1, 257), (2, 130), (3, 258), (5, 130)] {
        assert!(has_check(formula, steps), "formula {formula}");
    }
}
