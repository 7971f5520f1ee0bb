//! The error of each function against `libm` in double precision, at every level.
//!
//! In `f64` the reference is itself rounded, so the bounds that are checked there allow for it.

use std::f64::consts::{FRAC_2_SQRT_PI, FRAC_PI_2, FRAC_PI_4, PI};

use crate::ElementType::{self, F32, F64};
use crate::Level;
use crate::vector::tests::{call_scalar_form, float, map, round};
use crate::vector::{Binary, TermKind, Unary};

/// Evenly spread numbers from 0 to 1, whose low bits vary.
fn spread(count: usize, step: f64) -> impl Iterator<Item = f64> + Clone {
    (0..count).map(move |n| (n as f64 * step).fract())
}

const GOLDEN: f64 = 0.618_033_988_749_894_9;
const PLASTIC: f64 = 0.754_877_666_246_692_7;

fn specials(element: ElementType) -> impl Iterator<Item = f64> + Clone {
    let infinity = round(element, f64::INFINITY);
    let neighbours = [1, 3, infinity - 1, round(element, 1.0) - 1, round(element, 1.0) + 1];
    let plain = [0.0, 0.5, 1.0, 2.0, 2.5, 3.0, 16_777_215.0, 9_007_199_254_740_991.0, 1e30];
    let magnitudes = plain.into_iter().chain(neighbours.map(|bits| float(element, bits)));
    magnitudes.chain([f64::INFINITY, f64::NAN]).flat_map(|x| [x, -x])
}

/// The positive float that lies a fraction of the way through them all.
fn anywhere(element: ElementType, fraction: f64) -> f64 {
    let infinity = round(element, f64::INFINITY);
    float(element, (fraction * infinity as f64) as u64 ^ (fraction.to_bits() >> 20 & 0xfff))
}

/// The whole range, the usual range more densely, and the places where methods change or cancel.
fn arguments(element: ElementType) -> Vec<[f64; 1]> {
    let edges = [
        1e-308,
        1e-38,
        1e-17,
        1e-8,
        0.17328,
        0.34657,
        0.5f64.sqrt(),
        0.99662,
        1.0,
        4.0,
        6.0,
        10.0,
        20.0,
        87.33654,
        88.72284,
        103.97208,
        708.3964185322641,
        709.782712893384,
        745.1332191019411,
        1048576.0,
    ];
    let turns = [0.5, 1., 2., 3., 4., 29., 161., 322., 33_102., 204_551.].map(|n| n * FRAC_PI_2);
    let near = (edges.into_iter().chain(turns).map(|x| round(element, x)))
        .flat_map(|bits| bits.saturating_sub(300)..bits + 300)
        .map(|bits| float(element, bits));
    let whole = spread(40_000, GOLDEN).map(|t| anywhere(element, t));
    let usual = spread(100_000, GOLDEN).map(|t| (20.0 * t - 10.0).exp2());
    let nearly_one = spread(10_000, GOLDEN).map(|t| 1.0 - (-53.0 * t).exp2());
    let magnitudes = near.chain(whole).chain(usual).chain(nearly_one);
    magnitudes.flat_map(|x| [x, -x]).chain(specials(element)).map(|x| [x]).collect()
}

/// Specials with each other, any two floats, two of like size, and powers that stay in range.
fn pairs(element: ElementType) -> Vec<[f64; 2]> {
    let special = specials(element).flat_map(|a| specials(element).map(move |b| [a, b]));
    let largest_log = if element == F32 { 105.0 } else { 750.0 };
    let general = spread(20_000, GOLDEN).zip(spread(20_000, PLASTIC)).flat_map(|(s, t)| {
        let (any, usual, log) = (anywhere(element, s), 2.0 * s, (2.0 * t - 1.0) * largest_log);
        [
            [any, anywhere(element, t)],
            [any, any * t],
            [any, log / any.ln()],
            [usual, log / usual.ln()],
            [usual, 2.0 * t],
            [t * (60.0 * s).exp2(), usual],
            [usual * log.round(), usual],
            [usual, log.round()],
        ]
    });
    special.chain(general.flat_map(|[a, b]| [[a, b], [-a, b]])).collect()
}

fn error_in_ulps(element: ElementType, actual: u64, exact: f64) -> f64 {
    let (value, nearest) = (float(element, actual), float(element, round(element, exact)));
    if exact == 0.0 || !nearest.is_finite() || !value.is_finite() {
        let same = actual == round(element, exact) || value.is_nan() && exact.is_nan();
        return if same { 0.0 } else { f64::INFINITY };
    }
    let below = round(element, nearest.abs()).min(round(element, f64::INFINITY) - 2);
    (value - exact).abs() / (float(element, below + 1) - float(element, below))
}

/// Checks the vector form at each level, and that the scalar form gives the same bits.
fn check_cases<const N: usize>(
    kind: &TermKind,
    element: ElementType,
    cases: &[[f64; N]],
    exact: impl Fn([f64; N]) -> f64,
    bound: f64,
) {
    let cases: Vec<_> = cases.iter().map(|case| case.map(|x| round(element, x))).collect();
    let values = |case: &[u64; N]| case.map(|bits| float(element, bits));
    let expected: Vec<_> = cases.iter().map(values).map(exact).collect();
    let column = |i| (element, cases.iter().map(|case| case[i]).collect());
    let inputs: Vec<_> = (0..N).map(column).collect();
    for level in Level::supported() {
        let results = map(level, &inputs, element, kind.clone());
        let errors = results.iter().zip(&expected).map(|(&x, &y)| error_in_ulps(element, x, y));
        let (worst, case) = errors.zip(&cases).max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
        let report =
            format!("{kind:?} {element:?} {level:?}: {worst:.2} ULP at {:?}", values(case));
        println!("{report}");
        assert!(worst <= bound, "{report}");
        for (case, &vector) in cases.iter().zip(&results) {
            let scalar = call_scalar_form(level, element, kind, case).unwrap_or(vector);
            let both_nan = float(element, scalar).is_nan() && float(element, vector).is_nan();
            assert!(scalar == vector || both_nan, "{kind:?} of {:?} at {level:?}", values(case));
        }
    }
}

/// Two rounded results differ by a whole number of ULP.
fn bounds(bound: f64) -> [(ElementType, f64); 2] {
    [(F32, bound), (F64, bound.ceil())]
}

fn check(function: Unary, exact: fn(f64) -> f64, bound: f64) {
    for (element, bound) in bounds(bound) {
        let kind = TermKind::Unary(function, 0);
        check_cases(&kind, element, &arguments(element), |[x]| exact(x), bound);
    }
}

fn check_binary(function: Binary, exact: fn(f64, f64) -> f64, bound: f64) {
    for (element, bound) in bounds(bound) {
        let kind = TermKind::Binary(function, [0, 1]);
        check_cases(&kind, element, &pairs(element), |[a, b]| exact(a, b), bound);
    }
}

/// `libm` is 2 ULP out for small arguments, where Lambert's continued fraction is not.
fn hyperbolic_tangent(x: f64) -> f64 {
    let excess = (1..12).rev().fold(0.0, |rest, n| x * x / (f64::from(2 * n + 1) + rest));
    if x.abs() < 0.6 && x != 0.0 { x - x * (excess / (1.0 + excess)) } else { libm::tanh(x) }
}

#[test]
fn exponentials() {
    check(Unary::Exp, libm::exp, 1.5);
    check(Unary::Expm1, libm::expm1, 2.5);
    let logistic = |x: f64| libm::exp(x.min(0.0)) / (1.0 + libm::exp(-x.abs()));
    check(Unary::Logistic, logistic, 3.0);
    check(Unary::Tanh, hyperbolic_tangent, 3.0);
}

#[test]
fn logarithms_and_roots() {
    check(Unary::Log, libm::log, 1.5);
    check(Unary::Log1p, libm::log1p, 2.0);
    check(Unary::Rsqrt, |x| 1.0 / x.sqrt(), 2.0);
    check(Unary::Cbrt, libm::cbrt, 1.0);
}

#[test]
fn angles() {
    check(Unary::Sin, libm::sin, 2.0);
    check(Unary::Cos, libm::cos, 2.0);
    check(Unary::Tan, libm::tan, 4.0);
    check_binary(Binary::Atan2, libm::atan2, 2.5);
}

#[test]
fn powers_and_remainders() {
    check_binary(Binary::Pow, libm::pow, 1.5);
    check_binary(Binary::Rem, libm::fmod, 0.0);
}

#[test]
fn results_that_are_floats_are_exact() {
    for element in [F32, F64] {
        let largest = if element == F32 { 1u64 << 24 } else { 1 << 53 };
        let powers = (2..300u64).flat_map(|base| {
            let fits = move |&n: &u32| base.checked_pow(n).is_some_and(|power| power <= largest);
            (0..).take_while(fits).map(move |n| [base as f64, n.into()])
        });
        let halvings = (-126..128).map(|n| [2.0, n.into()]);
        let cases: Vec<_> = powers.chain(halvings).collect();
        let kind = TermKind::Binary(Binary::Pow, [0, 1]);
        check_cases(&kind, element, &cases, |[x, n]| x.powi(n as i32), 0.0);
        let cubes: Vec<_> = (-256..=256).map(|n: i32| [n.pow(3).into()]).collect();
        check_cases(&TermKind::Unary(Unary::Cbrt, 0), element, &cubes, |[x]| x.cbrt().round(), 0.0);
        let directions = [[0.0, -1.0], [1.0, 0.0], [1.0, 1.0]];
        let eighths = |[y, x]: [f64; 2]| (y.atan2(x) / FRAC_PI_4).round() * FRAC_PI_4;
        let angle = |point| float(element, round(element, eighths(point)));
        check_cases(&TermKind::Binary(Binary::Atan2, [0, 1]), element, &directions, angle, 0.0);
    }
}

/// Winitzki's closed form, which is good to 0.4%, refined by Halley's method.
fn inverse_of_erf(x: f64) -> f64 {
    const SHAPE: f64 = 0.147;
    let magnitude = x.abs();
    if magnitude == 1.0 {
        return x * f64::INFINITY;
    } else if magnitude < 1e-9 {
        return x / FRAC_2_SQRT_PI;
    }
    let log = libm::log((1.0 - magnitude) * (1.0 + magnitude));
    let centre = 2.0 / (PI * SHAPE) + log / 2.0;
    let mut root = ((centre * centre - log / SHAPE).sqrt() - centre).sqrt();
    for _ in 0..3 {
        let residual = if magnitude < 0.5 {
            libm::erf(root) - magnitude
        } else {
            (1.0 - magnitude) - libm::erfc(root)
        };
        root -= residual / (FRAC_2_SQRT_PI * libm::exp(-root * root) + root * residual);
    }
    root.copysign(x)
}

#[test]
fn error_function_and_inverse() {
    check(Unary::Erf, libm::erf, 2.5);
    check(Unary::ErfInv, inverse_of_erf, 4.0);
}
