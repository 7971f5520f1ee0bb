//! The error of each function against `libm` in double precision, at every level.

use super::erf_inv_f64;
use crate::vector::tests::map;
use crate::vector::{TermKind, Unary};
use crate::{ElementType, Level};

/// Every 8191st float, the neighbourhoods of the places where methods change, and the specials.
fn arguments() -> Vec<f32> {
    let edges = [
        1e-38, 1e-8, 0.17328, 0.34657, 0.70710677, 0.99662, 1.0, 4.0, 10.0, 20.0, 87.33654,
        88.72284, 103.97208, 1048576.0,
    ];
    let turns = [1, 2, 3, 4, 161, 322, 33_102].map(|n| n as f32 * std::f32::consts::FRAC_PI_2);
    let near = edges.into_iter().chain(turns).flat_map(|x| x.to_bits() - 300..x.to_bits() + 300);
    let magnitudes = (0..1 << 31).step_by(8191).chain(near).map(f32::from_bits);
    magnitudes.chain([f32::MAX, f32::INFINITY]).flat_map(|x| [x, -x]).collect()
}

fn error_in_ulps(actual: f32, exact: f64) -> f64 {
    let nearest = exact as f32;
    if exact == 0.0 || !nearest.is_finite() {
        let same = actual.to_bits() == nearest.to_bits() || actual.is_nan() && exact.is_nan();
        return if same { 0.0 } else { f64::INFINITY };
    }
    let ulp = nearest.abs().next_up().min(f32::MAX) - nearest.abs().min(f32::MAX.next_down());
    ((f64::from(actual) - exact) / f64::from(ulp)).abs()
}

fn check(function: Unary, exact: fn(f64) -> f64, bound: f64) {
    let arguments = arguments();
    let expected: Vec<_> = arguments.iter().map(|&x| exact(x.into())).collect();
    let input = [(ElementType::F32, arguments.iter().map(|x| x.to_bits().into()).collect())];
    for level in Level::supported() {
        let results = map(level, &input, ElementType::F32, TermKind::Unary(function, 0));
        let errors = (results.iter().zip(&expected))
            .map(|(&bits, &exact)| error_in_ulps(f32::from_bits(bits as u32), exact));
        let (worst, x) = errors.zip(&arguments).max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
        println!("{function:?} at {level:?}: {worst:.2} ULP at {x:e}");
        assert!(worst <= bound, "{function:?} at {level:?} is {worst} ULP out at {x:e}");
    }
}

#[test]
fn exponentials() {
    check(Unary::Exp, libm::exp, 4.0);
    check(Unary::Expm1, libm::expm1, 4.0);
    check(Unary::Logistic, |x| 1.0 / (1.0 + libm::exp(-x)), 4.0);
    check(Unary::Tanh, libm::tanh, 4.0);
}

#[test]
fn logarithms_and_roots() {
    check(Unary::Log, libm::log, 4.0);
    check(Unary::Log1p, libm::log1p, 4.0);
    check(Unary::Rsqrt, |x| 1.0 / x.sqrt(), 4.0);
}

#[test]
fn sine_and_cosine() {
    check(Unary::Sin, libm::sin, 4.0);
    check(Unary::Cos, libm::cos, 4.0);
}

#[test]
fn error_function_and_inverse() {
    check(Unary::Erf, libm::erf, 4.0);
    check(Unary::ErfInv, erf_inv_f64, 4.0);
}

#[test]
fn the_double_inverse_inverts() {
    for x in [1e-300, 1e-9, 2e-9, 1e-7, 1e-3, 0.3, 0.5] {
        assert!((libm::erf(erf_inv_f64(x)) / x - 1.0).abs() < 1e-15, "{x}");
    }
    for gap in (1..=53).map(|bits| 0.5f64.powi(bits)) {
        assert!((libm::erfc(erf_inv_f64(1.0 - gap)) / gap - 1.0).abs() < 2e-14, "{gap}");
    }
    assert_eq!(erf_inv_f64(-1.0), f64::NEG_INFINITY);
    assert!(erf_inv_f64(1.5).is_nan());
}
