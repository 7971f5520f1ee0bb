//! Composed elementwise functions, against Rust's own.

use jax::prelude::*;
use jax::{Complex, Modes, bf16, check_grads, f16};
use jax_workspace::{assert_close, on_each_backend};

use super::{assert_refused, read};

pub type Row = (&'static str, fn(&Array) -> Array, fn(f64) -> f64);

macro_rules! rows {
    ($($name:ident $exact:expr),*) => {
        &[$((stringify!($name), |x| lax::$name(x), $exact)),*]
    };
}

// The standard library's `atanh` is accurate only for a positive number.
const ELEMENTARY: &[Row] = rows!(
    exp2 f64::exp2, sinh f64::sinh, cosh f64::cosh, asin f64::asin, acos f64::acos, atan f64::atan,
    asinh f64::asinh, acosh f64::acosh, atanh |x| x.abs().atanh().copysign(x)
);

/// Normal floats of both signs: some of every exponent, and many where the formulas change.
fn sweep() -> Vec<f32> {
    let between = |low: f32, high: f32, step| (low.to_bits()..high.to_bits()).step_by(step);
    let bits = (between(4.0 * f32::MIN_POSITIVE, f32::MAX, 300_007))
        .chain(between(0.01, 130.0, 4_001))
        .chain(between(0.9999, 1.0001, 7));
    let specials = [0.0, 1.0, 89.4, 89.5, f32::MAX, f32::INFINITY, f32::NAN];
    bits.map(f32::from_bits).chain(specials).flat_map(|x| [x, -x]).collect()
}

fn ulps(got: f32, exact: f64) -> f64 {
    let rounded = exact as f32;
    if !rounded.is_finite() || exact == 0.0 {
        let is_same = got.to_bits() == rounded.to_bits() || (got.is_nan() && rounded.is_nan());
        return if is_same { 0.0 } else { f64::INFINITY };
    }
    let error =
        (f64::from(got) - exact).abs() / f64::from(rounded.abs() - rounded.abs().next_down());
    if error.is_nan() { f64::INFINITY } else { error }
}

#[test]
fn elementary_functions_are_within_four_ulps() {
    assert_within_four_ulps(ELEMENTARY);
}

pub fn assert_within_four_ulps(rows: &[Row]) {
    let points = sweep();
    let mut faults = Vec::new();
    on_each_backend(|| {
        for (name, function, exact) in rows {
            let result = function(&Array::from(points.clone()));
            let pairs =
                points.iter().zip(read::<f32>(&result)).map(|(&x, got)| (x, got, exact(x.into())));
            // XLA flushes subnormal results to zero.
            let (error, x) = (pairs.filter(|&(.., exact)| !(exact as f32).is_subnormal()))
                .map(|(x, got, exact)| (ulps(got, exact), x))
                .max_by(|a, b| a.0.total_cmp(&b.0))
                .unwrap();
            let line = format!("{} {name}: {error:.1} ULP at {x:e}", result.device().unwrap());
            println!("{line}");
            faults.extend((error > 4.0).then_some(line));
        }
    });
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn elementary_functions_take_every_float() {
    on_each_backend(|| {
        let points = [-0.875, 0.0, 0.0625, 0.75, 1.5, 7.0];
        for (_, function, exact) in ELEMENTARY {
            for (dtype, tolerance) in [(DType::F64, 1e-15), (DType::F16, 1e-3), (DType::BF16, 8e-3)]
            {
                let result = function(&Array::from(points.to_vec()).astype(dtype));
                assert_eq!(result.dtype(), dtype);
                assert_close(&result, &points.map(exact), tolerance);
            }
        }
        let powers = lax::exp2(array![-126.0, 13.0, 100.0]);
        assert_eq!(read::<f32>(&powers), [-126, 13, 100].map(|n| 2f32.powi(n)));
        assert_refused("asin: needs a floating-point", || lax::asin(array![1]));
    });
}

#[test]
fn elementary_functions_have_derivatives() {
    on_each_backend(|| {
        let complex = Array::from(vec![Complex::new(-1.5, 0.5), Complex::new(0.25, -2.0)]);
        for (name, function, _) in ELEMENTARY {
            let real = if *name == "acosh" { array![1.5f64, 4.0] } else { array![0f64, -0.5] };
            check_grads(function, &real, 2, Modes::Forward).expect(name);
            check_grads(function, &complex, 1, Modes::Reverse).expect(name);
        }
        let slope =
            |f: fn(&Array) -> Array, x: f32| grad(f)(&Array::from(x)).item::<f32>().unwrap();
        assert_eq!(slope(|x| lax::cosh(x), 1e-20), 1e-20);
        assert_eq!(slope(|x| lax::atan(x), f32::INFINITY), 0.0);
        assert_eq!(slope(|x| lax::asin(x), 1.0), f32::INFINITY);
        assert!(slope(|x| lax::sinh(x), -89.0).is_finite());
        assert_close(&vmap(|x: &Array| lax::sinh(x))(&array![1.0]), &[1f64.sinh()], 1e-6);
    });
}

#[test]
fn nextafter_steps_by_one_float() {
    on_each_backend(|| {
        let points = [0.0, -0.0, 1e-45, -1e-45, 1.0, -2.5, f32::MAX, f32::INFINITY, f32::NAN];
        let x = Array::from(points.to_vec());
        for target in points {
            let expected = points.map(|x| match x.partial_cmp(&target) {
                Some(std::cmp::Ordering::Less) => x.next_up(),
                Some(std::cmp::Ordering::Greater) => x.next_down(),
                Some(std::cmp::Ordering::Equal) => target,
                None => f32::NAN,
            });
            let got = read::<f32>(&lax::nextafter(&x, Array::from(vec![target; 9])));
            assert_eq!(format!("{got:?}"), format!("{expected:?}"));
        }
        assert_eq!(read::<f64>(&lax::nextafter(array![1f64], 0.0)), [1f64.next_down()]);
    });
}

#[test]
fn reduce_precision_rounds_as_the_narrow_types_do() {
    on_each_backend(|| {
        let mut points = sweep();
        points.extend([65519.0, 65520.0, 1.0 + 2f32.powi(-11), 1.0 + 3.0 * 2f32.powi(-11)]);
        points.retain(|x| x.abs() > 6.2e-5);
        let x = Array::from(points.clone());
        let rounded = |round: fn(f32) -> f32| points.iter().map(|&x| round(x)).collect::<Vec<_>>();
        assert!(
            read::<f32>(&lax::reduce_precision(&x, 5, 10)) == rounded(|x| f16::from_f32(x).into())
        );
        assert!(
            read::<f32>(&lax::reduce_precision(&x, 8, 7)) == rounded(|x| bf16::from_f32(x).into())
        );
        // From JAX.
        assert_close(&lax::reduce_precision(array![6e-5, f32::NAN], 5, 10), &[0.0, f64::NAN], 0.0);
        assert_close(
            &lax::reduce_precision(array![1.5, 3.0, 6.0, 0.75], 8, 0),
            &[2.0, 2.0, 8.0, 0.5],
            0.0,
        );
    });
}

#[test]
fn bitcasts_split_and_join_as_little_endian_bytes() {
    on_each_backend(|| {
        let numbers = [-1.5f64, 3e100];
        let bytes = lax::bitcast_convert_type(Array::from(numbers.to_vec()), DType::U8);
        assert_eq!(bytes.shape(), [2, 8]);
        assert_eq!(read::<u8>(&bytes), numbers.map(f64::to_le_bytes).concat());
        assert_eq!(read::<f64>(&lax::bitcast_convert_type(&bytes, DType::F64)), numbers);
        assert_eq!(
            read::<i32>(&lax::bitcast_convert_type(array![-1i16, 1], DType::I32)),
            [0x1ffff]
        );
        assert_refused("a last axis of length 4", || lax::bitcast_convert_type(&bytes, DType::I32));
    });
}

#[test]
fn clamp_passes_the_derivative_to_what_it_chooses() {
    on_each_backend(|| {
        // From JAX: below, inside, above, on a bound, and with the bounds reversed.
        let operands =
            (array![0.0, 0.0, 0.0, 0.0, 2.0], array![-1.0, 0.5, 2.0, 1.0, 0.0], jnp::ones([5]));
        let clamp = |(low, x, high): &(Array, Array, Array)| lax::clamp(low, x, high);
        assert_close(&clamp(&operands), &[0.0, 0.5, 1.0, 1.0, 1.0], 0.0);
        let (low, x, high) = grad_at(&operands, |operands| clamp(operands).sum(..));
        assert_close(&low, &[1.0, 0.0, 0.0, 0.0, 0.0], 0.0);
        assert_close(&x, &[0.0, 1.0, 0.0, 0.0, 0.0], 0.0);
        assert_close(&high, &[0.0, 0.0, 1.0, 0.0, 0.0], 0.0);
        assert_close(
            &lax::clamp(array![f32::NAN, 0.0], array![2.0, f32::NAN], 1.0),
            &[f64::NAN; 2],
            0.0,
        );
    });
}

#[test]
fn select_n_clamps_its_index() {
    on_each_backend(|| {
        let cases = [10, 20, 30].map(|value| jnp::full([4], value));
        assert_eq!(read::<i32>(&lax::select_n(array![-1, 1, 2, 5], &cases)), [10, 20, 30, 30]);
        assert_eq!(read::<i32>(&lax::select_n(true, &cases[..2])), [20; 4]);
        assert_refused("at most two", || lax::select_n(true, &cases));
        assert_refused("must be a case", || lax::select_n(0, &[]));
    });
}

#[test]
fn a_barrier_and_a_conjugate_are_linear() {
    on_each_backend(|| {
        let z = Array::from(vec![Complex::new(1.0, 2.0)]);
        let f = |z: &Array| lax::square(lax::optimization_barrier(&lax::conj(z)));
        assert_eq!(read::<Complex<f64>>(&vmap(f)(&z)), [Complex::new(-3.0, -4.0)]);
        check_grads(f, &z, 1, Modes::Both).unwrap();
    });
}
