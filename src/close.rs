//! Compares arrays with expected values, on the host and without any array operation.

use jax::{Array, Complex, DType, Element, bf16, f16};

/// Checks the elements, in row-major order, against `expected`. Booleans count as 0 and 1.
///
/// Each may be off by `tolerance`, or by that fraction of an expected value above 1. NaN equals
/// NaN, and an infinity only itself.
#[track_caller]
pub fn assert_close(actual: &Array, expected: &[f64], tolerance: f64) {
    assert_eq!(actual.size(), expected.len(), "expected {expected:?}, got {actual:?}");
    let expected: Vec<_> = expected.iter().map(Complex::from).collect();
    assert_elements_close(actual, &expected, tolerance);
}

/// Checks that the dtypes and shapes are equal, and the elements close as for [`assert_close`].
/// Integers must be equal.
#[track_caller]
pub fn assert_arrays_close(actual: &Array, expected: &Array, tolerance: f64) {
    assert_eq!(actual.ty(), expected.ty(), "expected {expected:?}, got {actual:?}");
    match actual.dtype() {
        // An `f64` cannot tell all of these apart.
        DType::I64 => assert_eq!(read::<i64>(actual), read::<i64>(expected)),
        DType::U64 => assert_eq!(read::<u64>(actual), read::<u64>(expected)),
        dtype => {
            let tolerance = if dtype.is_inexact() { tolerance } else { 0.0 };
            assert_elements_close(actual, &widened(expected), tolerance);
        }
    }
}

#[track_caller]
fn assert_elements_close(array: &Array, expected: &[Complex<f64>], tolerance: f64) {
    for (index, (got, wanted)) in widened(array).iter().zip(expected).enumerate() {
        let finite = |part: f64| if part.is_finite() { part } else { 0.0 };
        let allowed = tolerance * finite(wanted.re).hypot(finite(wanted.im)).max(1.0);
        let close =
            |a: f64, b: f64| a == b || (a.is_nan() && b.is_nan()) || (a - b).abs() <= allowed;
        let show =
            |z: &Complex<f64>| if z.im == 0.0 { format!("{:?}", z.re) } else { z.to_string() };
        assert!(
            close(got.re, wanted.re) && close(got.im, wanted.im),
            "element {index} is {}, not {} within {tolerance:e}, in {array:?}",
            show(got),
            show(wanted),
        );
    }
}

#[track_caller]
fn read<T: Element>(array: &Array) -> Vec<T> {
    array.to_vec().expect("the array can be read")
}

#[track_caller]
fn widened(array: &Array) -> Vec<Complex<f64>> {
    macro_rules! real {
        ($element:ty, $widen:expr) => {
            read::<$element>(array).into_iter().map($widen).map(Complex::from).collect()
        };
    }
    match array.dtype() {
        DType::Bool => real!(bool, f64::from),
        DType::I8 => real!(i8, f64::from),
        DType::I16 => real!(i16, f64::from),
        DType::I32 => real!(i32, f64::from),
        DType::I64 => real!(i64, |x| x as f64),
        DType::U8 => real!(u8, f64::from),
        DType::U16 => real!(u16, f64::from),
        DType::U32 => real!(u32, f64::from),
        DType::U64 => real!(u64, |x| x as f64),
        DType::F16 => real!(f16, f64::from),
        DType::BF16 => real!(bf16, f64::from),
        DType::F32 => real!(f32, f64::from),
        DType::F64 => real!(f64, f64::from),
        DType::C64 => {
            let widen = |z: Complex<f32>| Complex::new(z.re.into(), z.im.into());
            read(array).into_iter().map(widen).collect()
        }
        DType::C128 => read(array),
    }
}
