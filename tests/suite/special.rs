//! Holds the special functions to their stated errors, against the exact values that
//! `scripts/record_special.py` wrote.

use std::f64::consts::PI;

use jax::prelude::*;
use jax::special::*;
use jax_workspace::{assert_close, on_each_backend};

/// What an error is measured in, given the arguments and the exact result: the ULP of the first
/// number, times the second.
type Unit = fn(&[f64], f64) -> (f64, f64);

const RELATIVE: Unit = |_, y| (y, 1.0);
const LOGARITHMIC: Unit = |_, y| (y, 1.0 + y.abs().max(f64::MIN_POSITIVE).ln().abs());

/// `zeta(s, q)` may cancel at a negative `q`, where two terms are at most this large.
fn terms_of_zeta(s: f64, q: f64) -> f64 {
    if q < 0.0 { 2.0 * (q - q.round()).abs().powf(-s) } else { 0.0 }
}

const ZETA: Unit =
    |x, y| (y.abs().max(terms_of_zeta(x[0], x[1])), if x[0] > 20.0 { x[0] / 12.0 } else { 1.0 });
const POLYGAMMA: Unit = |x, y| {
    let factorial: f64 = (1..=x[0].min(10.0) as u8).map(f64::from).product();
    let size = y.abs().max(factorial * terms_of_zeta(x[0] + 1.0, x[1]));
    (size, if x[0] >= 30.0 { 16.0 * x[0] / 12.0 } else { ZETA(&[x[0] + 1.0, x[1]], y).1 })
};
const BETA: Unit = |x, y| (y, LOGARITHMIC(x, y).1 * if x[0].min(x[1]) < 0.0 { 4.0 } else { 1.0 });

struct Case {
    name: &'static str,
    function: fn(&Array) -> Array,
    bound: f64,
    unit: Unit,
}

macro_rules! cases {
    ($($name:ident($($row:literal),*) $bound:literal $unit:expr;)*) => {
        [$(Case {
            name: stringify!($name),
            function: |table| $name($(table.get($row)),*),
            bound: $bound as f64,
            unit: $unit,
        }),*]
    };
}

const CASES: &[Case] = &cases! {
    erf(0) 6 RELATIVE;
    erfc(0) 6 RELATIVE;
    erfcx(0) 6 RELATIVE;
    erfinv(0) 8 RELATIVE;
    ndtr(0) 6 RELATIVE;
    log_ndtr(0) 8 RELATIVE;
    ndtri(0) 8 RELATIVE;
    gamma(0) 8 RELATIVE;
    gammaln(0) 6 |x, y| (if x[0] < 0.0 { y.abs().max(8.0) } else { y }, 1.0);
    gammasgn(0) 0 RELATIVE;
    digamma(0) 12 |_, y| (y.abs().max(2.0), 1.0);
    factorial(0) 8 RELATIVE;
    polygamma(0, 1) 12 POLYGAMMA;
    zeta(0, 1) 12 ZETA;
    beta(0, 1) 16 BETA;
    betaln(0, 1) 8 |_, y| (y.abs().max(8.0), 1.0);
    gammainc(0, 1) 12 LOGARITHMIC;
    gammaincc(0, 1) 12 LOGARITHMIC;
    betainc(0, 1, 2) 48 LOGARITHMIC;
    i0(0) 8 RELATIVE;
    i1(0) 8 RELATIVE;
    i0e(0) 5 RELATIVE;
    i1e(0) 5 RELATIVE;
    logit(0) 4 RELATIVE;
    expit(0) 4 RELATIVE;
    entr(0) 3 RELATIVE;
    xlogy(0, 1) 3 RELATIVE;
    xlog1py(0, 1) 4 RELATIVE;
    rel_entr(0, 1) 4 RELATIVE;
};

fn error(dtype: DType, got: f64, exact: f64, (size, count): (f64, f64)) -> f64 {
    let (rounded, epsilon, smallest) = match dtype {
        DType::F32 => (f64::from(exact as f32), f32::EPSILON.into(), f32::MIN_POSITIVE.into()),
        _ => (exact, f64::EPSILON, f64::MIN_POSITIVE),
    };
    let is_flushed = (got - exact).abs() < 16.0 * smallest;
    if got == rounded || is_flushed || (got.is_nan() && exact.is_nan()) {
        return 0.0;
    }
    let ulp = size.abs().max(smallest).log2().floor().exp2() * epsilon;
    let error = (got - exact).abs() / (ulp * count);
    if error.is_nan() { f64::INFINITY } else { error }
}

#[test]
fn errors_are_as_stated() {
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/special/values.npz");
    let mut failures = Vec::new();
    on_each_backend(|| {
        let recorded = jax::io::load_npz(file).unwrap();
        for dtype in [DType::F32, DType::F64] {
            let tables: Vec<_> = CASES
                .iter()
                .map(|case| recorded[&format!("{} {dtype}", case.name)].clone())
                .collect();
            let results: Vec<Array> = jit(move |tables: &Vec<Array>| {
                let results =
                    CASES.iter().zip(tables).map(|(case, x)| (case.function)(&x.astype(dtype)));
                results.collect()
            })(&tables);
            for ((case, table), result) in CASES.iter().zip(&tables).zip(results) {
                assert_eq!(result.dtype(), dtype);
                let (name, device) = (case.name, result.device().unwrap());
                let (table, mut worst) = (table.to_ndarray::<f64>().unwrap(), 0.0f64);
                let results = result.astype(DType::F64).to_vec::<f64>().unwrap();
                for (column, got) in table.columns().into_iter().zip(results) {
                    let mut x = column.to_vec();
                    let exact = x.pop().unwrap();
                    let error = error(dtype, got, exact, (case.unit)(&x, exact));
                    if error > case.bound {
                        failures.push(format!(
                            "{name} {dtype} {device} {x:?}: {got:e} for {exact:e} is {error:.1} ULP out"
                        ));
                    }
                    worst = worst.max(error);
                }
                println!("{name} {dtype} {device}: {worst:.1} ULP");
            }
        }
    });
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn derivatives_hold_in_the_tails_and_to_higher_orders() {
    let slope = |f: fn(&Array) -> Array, x: &Array| grad(|x: &Array| f(x).sum(..))(x);
    on_each_backend(|| {
        // The normal's hazard at `x` is `x + 1 / x - 2 / x^3 + ...`.
        let far = array![-1e4, -100.0, 100.0];
        assert_close(&slope(|x| log_ndtr(x), &far), &[1e4 + 1e-4, 100.009998, 0.0], 1e-6);
        let curvature = slope(|x| grad(|x: &Array| log_ndtr(x).sum(..))(x), &far);
        assert_close(&curvature, &[-1.0, -0.9999, 0.0], 1e-5);
        // Trigamma is `pi^2 / 6` at 1. At `-n - 1/2` it is `pi^2` less its value at `n + 3/2`.
        let x = array![1.0, -99.5];
        let trigamma = [1.644_934_07, 9.859_604_48];
        assert_close(&slope(|x| grad(|x: &Array| gammaln(x).sum(..))(x), &x), &trigamma, 1e-6);
        assert_close(&polygamma(1, &x), &trigamma, 1e-6);
        assert_close(&slope(|y| xlogy(0, y), &array![0.0]), &[0.0], 0.0);
    });
}

#[test]
fn the_slope_of_betaln_keeps_its_digits_at_a_large_argument() {
    // With `b` = 2 the function is `-log(abs(a (a + 1)))`.
    let points = [1e-3, 0.7, 9.0, 1e3, 1e5, 1e7, 1e12, -2.7, -7.0, -1000.3, -1e6];
    let slopes = jit(|a: &Array| {
        let orders = [|a: &Array| betaln(a, 2), |a: &Array| betaln(2, a)];
        orders.map(|f| -grad_at(a, |a| f(a).sum(..)) * a * (a + 1) / (a * 2 + 1))
    });
    on_each_backend(|| {
        for ratios in slopes(&Array::from(points.to_vec()).astype(DType::F32)) {
            assert_close(&ratios, &[1.0; 11], 1e-6);
        }
    });
}

fn slopes(function: fn(&Array) -> Array, point: &[f32]) -> Array {
    grad(function)(&Array::from(point.to_vec()))
}

/// Checks each slope relative to its own size.
fn assert_slopes(function: fn(&Array) -> Array, point: &[f32], expected: &[f64]) {
    let ratios = slopes(function, point).astype(DType::F64) / Array::from(expected.to_vec());
    assert_close(&ratios, &vec![1.0; expected.len()], 1e-5);
}

#[test]
fn slopes_keep_their_digits_at_any_shape() {
    on_each_backend(|| {
        // To first order in `b`, `betaln(a, b)` is `-log(b) - b (digamma(a) + gamma)`. Trigamma is
        // `pi^2 / 6` at 1, and `pi^2 - 1 / 1001` at -1000.5.
        let log_beta = |p: &Array| betaln(p.get(0), p.get(1));
        assert_slopes(log_beta, &[1.0, 1e-12], &[-1e-12 * PI * PI / 6.0, -1e12]);
        assert_slopes(log_beta, &[-1000.5, 1e-12], &[-1e-12 * (PI * PI - 1.0 / 1001.0), -1e12]);

        // `betainc(a, 1, x)` is `x^a`, and `betainc(1, b, x)` is `1 - (1 - x)^b`.
        let distribution = |p: &Array| betainc(p.get(0), p.get(1), p.get(2));
        let expected = 0.25 * 0.5f64.ln();
        assert_close(&slopes(distribution, &[2.0, 1.0, 0.5]).get(0), &[expected], 1e-6);
        assert_close(&slopes(distribution, &[1.0, 2.0, 0.5]).get(1), &[-expected], 1e-6);
        // With two large shapes `a`, the variable is normal with a variance of `1 / (8 a)`.
        for a in [1e6, 1e13, 1e30] {
            let shift = 0.5 / (PI * f64::from(a)).sqrt();
            assert_slopes(distribution, &[a, a, 0.5], &[-shift, shift, 4.0 * f64::from(a) * shift]);
        }
        // To first order in `a`, `betainc(a, b, x)` is `1 - a` times the integral of
        // `(1 - t)^(b - 1) / t` from `x` to 1. At `b` = 1 that falls with `b` by the dilogarithm of
        // 1 less that of `x`.
        let in_b = PI * PI / 6.0 - 0.267_652_639_082_732_6;
        for a in [1e-10, 1e-30] {
            let expected = [0.25f64.ln(), f64::from(a) * in_b, f64::from(a) * 4.0];
            assert_slopes(distribution, &[a, 1.0, 0.25], &expected);
        }

        // By Stirling's formula, where `a - 1` is no `float32`.
        let (a, excess) = (2f64.powi(26), 2f64.powi(-12));
        let x = a * (1.0 + excess);
        let density = (a * (excess.ln_1p() - excess)).exp() * (a / (2.0 * PI)).sqrt() / x;
        assert_slopes(|x| gammainc(2f32.powi(26), x.get(0)), &[x as f32], &[density]);
    });
}

#[test]
fn the_curvature_of_betaln_holds_at_whole_and_tiny_arguments() {
    // The mixed derivative is minus trigamma of the sum, which is `pi^2 / 2 + 40 / 9` at -3/2.
    let curvature = hessian(|p: &Array| betaln(p.get(0), p.get(1)));
    on_each_backend(|| {
        let mixed = curvature(&array![-2.5, 1.0]).get((array![0, 1], array![1, 0]));
        assert_close(&mixed, &[-(PI * PI / 2.0 + 40.0 / 9.0); 2], 1e-5);
        let mixed = curvature(&array![1e-8, 1.0]).get((array![0, 1], array![1, 0]));
        assert_close(&mixed, &[-PI * PI / 6.0; 2], 1e-5);
    });
}

#[test]
fn betaln_is_finite_where_the_sum_overflows() {
    // To leading order, `betaln(a, a)` is `-a log(4)`.
    on_each_backend(|| assert_close(&(betaln(array![2e38], 2e38) / -2e38), &[4f64.ln()], 1e-6));
}

#[test]
fn the_beta_function_is_finite_where_its_poles_cancel() {
    // With a whole `b` it is `(b - 1)! / (a (a + 1) ... (a + b - 1))`.
    on_each_backend(|| {
        let (a, b) = (array![-2.0, -3.0, 3.0], array![1.0, 2.0, -5.0]);
        assert_close(&beta(a, b), &[-0.5, 1.0 / 6.0, -1.0 / 30.0], 1e-6);
    });
}
