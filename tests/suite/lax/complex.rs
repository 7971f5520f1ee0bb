//! Complex numbers: functions against recorded values, and the rest against plain Rust.

use jax::prelude::*;
use jax::primitive::{HostView, HostViewMut, Primitive, bind};
use jax::{ArrayType, Complex, Result};
use jax_workspace::{assert_arrays_close, engine, on_each_backend};

type C = Complex<f64>;

macro_rules! functions {
    ($($unary:ident)*; $($binary:ident)*) => {
        &[
            $((stringify!($unary), |z| lax::$unary(z.get(0))),)*
            $((stringify!($binary), |z| lax::$binary(z.get(0), z.get(1))),)*
        ]
    };
}

type Function = (&'static str, fn(&Array) -> Array);

const FUNCTIONS: &[Function] = functions!(
    abs sign sqrt rsqrt exp expm1 log log1p sin cos tan tanh sinh cosh asin acos atan asinh acosh atanh;
    div pow
);

fn elements(x: &Array) -> Vec<C> {
    jax::device_put(x, &engine()).unwrap().astype(DType::C128).to_vec().unwrap()
}

/// Whether each part is right to within `tolerance` of the whole number's magnitude.
fn is_close(got: C, wanted: C, tolerance: f64, floor: f64) -> bool {
    let finite = |part: f64| if part.is_finite() { part * tolerance } else { 0.0 };
    let allowed = finite(wanted.re).hypot(finite(wanted.im)).max(floor);
    let close = |a: f64, b: f64| a == b || (a.is_nan() && b.is_nan()) || (a - b).abs() <= allowed;
    close(got.re, wanted.re) && close(got.im, wanted.im)
}

/// The values are those of `scripts/record_complex_functions.py`. The engine must be right wherever
/// operands and result are finite; elsewhere, and on XLA, wherever JAX is.
#[test]
fn functions_are_accurate_over_the_whole_plane() {
    let precisions =
        [("complex64", f32::EPSILON.into(), 1e-37), ("complex128", f64::EPSILON, 1e-307)];
    let mut faults = Vec::new();
    on_each_backend(|| {
        for (dtype, epsilon, floor) in precisions {
            let recorded = jax::io::load_npz(format!("tests/data/lax/{dtype}.npz")).unwrap();
            for (name, function) in FUNCTIONS {
                let operands = recorded.get(&format!("{name}.operands"));
                let operands = operands.unwrap_or(&recorded["operands"]);
                let (result, points) = (function(operands), elements(operands));
                let (device, wanted) = (result.device().unwrap(), elements(&recorded[*name]));
                let agreed = recorded[&format!("{name}.agreed")].to_vec::<bool>().unwrap();
                for (i, got) in elements(&result).into_iter().enumerate() {
                    let point: Vec<_> = points.iter().skip(i).step_by(wanted.len()).collect();
                    let is_finite = wanted[i].is_finite() && point.iter().all(|z| z.is_finite());
                    let counts = agreed[i] || (is_finite && device == engine());
                    // The exponential magnifies the rounding of a logarithm that is up to 48.
                    let ulps = if (*name, dtype) == ("pow", "complex128") { 48.0 } else { 8.0 };
                    if counts && !is_close(got, wanted[i], ulps * epsilon, floor) {
                        let wanted = wanted[i];
                        faults.push(format!(
                            "{device} {dtype} {name}{point:?}: {got:e}, not {wanted:e}"
                        ));
                    }
                }
            }
        }
    });
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// The values are JAX's.
#[test]
fn quotients_of_zeros_and_infinities_have_their_limits() {
    const INF: f64 = f64::INFINITY;
    const NAN: f64 = f64::NAN;
    let cases = [
        [(1.0, 2.0), (0.0, 0.0), (INF, INF)],
        [(1.0, -2.0), (-0.0, 0.0), (-INF, INF)],
        [(0.0, 0.0), (0.0, 0.0), (NAN, NAN)],
        [(INF, INF), (1.0, 0.0), (INF, INF)],
        [(INF, -INF), (0.0, 2.0), (-INF, -INF)],
        [(INF, NAN), (2.0, 3.0), (INF, -INF)],
        [(1.0, 2.0), (INF, INF), (0.0, 0.0)],
        [(1.0, -2.0), (-INF, INF), (-0.0, 0.0)],
        [(INF, INF), (INF, INF), (NAN, NAN)],
        [(NAN, 1.0), (INF, INF), (NAN, NAN)],
    ];
    let [x, y, expected] = [0, 1, 2].map(|i| cases.map(|case| C::new(case[i].0, case[i].1)));
    for dtype in [DType::C64, DType::C128] {
        let [x, y] = [x, y].map(|z| Array::from(z.to_vec()).astype(dtype));
        let quotients = jax::with_default_device(&engine(), || lax::div(x, y));
        assert_eq!(format!("{:?}", elements(&quotients)), format!("{expected:?}"));
    }
}

fn sample(length: usize) -> Vec<C> {
    (0..length).map(|i| C::from_polar(1.0 + (i % 3) as f64 / 16.0, 0.7 * i as f64 + 0.1)).collect()
}

#[track_caller]
fn check(actual: &Array, expected: impl IntoIterator<Item = C>) {
    let expected = Array::from(Vec::from_iter(expected)).reshape(actual.shape());
    assert_arrays_close(actual, &expected, 1e-12);
}

#[test]
fn arithmetic_sums_and_products_follow_plain_rust() {
    on_each_backend(|| {
        for length in [0, 1, 7, 33] {
            let (z, one) = (sample(length), C::from(1.0));
            let x = Array::from(z.clone());
            check(&(&x * &x - &x + C::i()), z.iter().map(|z| z * z - z + C::i()));
            check(&lax::logistic(&x), z.iter().map(|z| one / (one + (-z).exp())));
            check(&x.sum(..), [z.iter().sum()]);
            check(&x.dot(&x), [z.iter().map(|z| z * z).sum()]);
            check(&lax::reduce_prod(&x, &[0]), [z.iter().product()]);
            check(&lax::cumsum(&x, 0, false), (0..length).map(|i| z[..=i].iter().sum()));
            check(&lax::cumprod(&x, 0, true), (0..length).map(|i| z[i..].iter().product()));
        }
        let z = sample(6);
        let matrix = Array::from(z.clone()).reshape([2, 3]);
        check(&lax::reduce_prod(&matrix, &[1]), z.chunks(3).map(|row| row.iter().product()));
        check(&lax::transpose(&matrix, &[1, 0]), [0, 3, 1, 4, 2, 5].map(|i| z[i]));
    });
}

#[test]
fn conversions_and_comparisons_see_both_parts() {
    on_each_backend(|| {
        let z = lax::complex(array![0.0, 0.0, 2.5], array![0.0, 1.0, 1.0]);
        assert_eq!(z.astype(DType::Bool).to_vec::<bool>().unwrap(), [false, true, true]);
        assert_eq!(z.astype(DType::I32).to_vec::<i32>().unwrap(), [0, 0, 2]);
        assert_eq!(z.eq(z.get(1)).to_vec::<bool>().unwrap(), [false, true, false]);
        assert_eq!(z.ne(z.get(1)).to_vec::<bool>().unwrap(), [true, false, true]);
        check(&array![3].astype(DType::C128), [C::from(3.0)]);
    });
}

#[test]
fn updates_combine_repeated_indices() {
    on_each_backend(|| {
        let z = sample(3);
        let (x, indices) = (Array::from(z.clone()), array![2, 0, 2]);
        check(&x.get(&indices), [z[2], z[0], z[2]]);
        check(&x.at(&indices).add(&x), [z[0] + z[1], z[1], z[2] + z[0] + z[2]]);
        check(&x.at(&indices).multiply(&x), [z[0] * z[1], z[1], z[2] * z[0] * z[2]]);
    });
}

#[test]
fn control_flow_carries_complex_values() {
    on_each_backend(|| {
        let (z, zero) = (sample(4), Array::from(0));
        let (xs, c) = (Array::from(z.clone()), Array::from(vec![z[1]]).get(0));
        let ((last, count), products) =
            lax::scan((c.clone(), zero.clone()), &xs, |(w, n), x| ((&w + &x * &c, n + 1), w * x));
        let before = |i: usize| z[1] + z[..i].iter().sum::<C>() * z[1];
        check(&last, [before(4)]);
        check(&products, (0..4).map(|i| before(i) * z[i]));
        assert_eq!(count.item::<i32>().unwrap(), 4);

        let (_, cube) =
            lax::while_loop((zero, c.clone()), |(n, _)| n.lt(2), |(n, w)| (n + 1, w * &c));
        check(&cube, [z[1].powi(3)]);
        let upper = vmap(|x: &Array| lax::cond(lax::real(x).gt(0.0), || x * &c, || -x));
        check(&upper(&xs), z.iter().map(|x| if x.re > 0.0 { x * z[1] } else { -x }));
    });
}

/// Multiplies by `i` on the host.
#[derive(PartialEq)]
struct Rotate;

impl Primitive for Rotate {
    fn name(&self) -> &str {
        "rotate"
    }

    fn result_types(&self, operands: &[ArrayType]) -> Result<Vec<ArrayType>> {
        Ok(operands.to_vec())
    }

    fn run(&self, operands: &[HostView], results: &mut [HostViewMut]) -> Result<()> {
        assert_eq!(operands[0].shape(), [3]);
        let pairs = results[0].as_mut_slice::<C>()?.iter_mut().zip(operands[0].as_slice::<C>()?);
        pairs.for_each(|(rotated, z)| *rotated = z * C::i());
        Ok(())
    }
}

#[test]
fn a_host_kernel_takes_complex_arrays_whole() {
    on_each_backend(|| {
        let (z, rotate) = (sample(3), |z: &Array| bind(Rotate, &[z]).remove(0));
        let result =
            lax::fori_loop(0, 2, Array::from(z.clone()), |_, z| rotate(&rotate(&(z + 1.0))) * 2.0);
        check(&result, z.iter().map(|z| 4.0 * z + 2.0));
    });
}
