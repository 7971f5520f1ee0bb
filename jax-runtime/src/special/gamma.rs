//! The gamma function and its relatives.
//!
//! A small argument is brought between 1 and 2 by the recurrence, a large one takes Stirling's
//! series, and a negative one is reflected.

use std::f64::consts::PI;

use super::coefficients::{LOG_GAMMA, LOG_REMAINDER};
use super::formula::{by_precision, evaluate, functions, horner, slope_of, with_slopes};
use super::normal::FRAC_1_SQRT_TAU;
use crate::jnp::{broadcast_arrays, where_};
use crate::{Array, Operand, custom_jvp, lax};

/// From here on the asymptotic series are exact to rounding.
pub(super) const ASYMPTOTIC: i32 = 10;

functions! {
    /// The gamma function. It is NaN at the negative integers. Within 8 ULP.
    gamma(5.0) ~ "24.0000", |x| custom_jvp(gamma_value, |x, y, dx| dx * (y * digamma(x)))(x);

    /// `log(abs(gamma(x)))`. Within 6 ULP; for negative `x`, of the result or of 8 if that
    /// is larger.
    gammaln(100.0) ~ "359.1342", |x| with_slopes([x], log_gamma, [|[x]| digamma(x)]);

    /// The sign of [`gamma`], exactly.
    gammasgn(-0.5) ~ "-1.0000", |x| {
        let x = &lax::stop_gradient(x);
        let is_negative = x.recip().lt(0) & (x.eq(0) | (x.floor() % 2).ne(0));
        let is_undefined = x.is_nan() | (is_pole(x) & x.ne(0));
        lax::full_like(x, 1).unless(is_negative, -1).unless(is_undefined, f64::NAN)
    };

    /// The derivative of [`gammaln`]. Within 12 ULP of the result, or of 2 if that is larger.
    digamma(1.0) ~ "-0.5772", |x| {
        let is_reflected = &x.lt(0);
        let angle = (fraction(x) * PI).unless(!is_reflected, 1);
        let direct = positive_digamma(&x.unless(is_reflected, 1.0 - x));
        let reflected = &direct - angle.cos() * PI / angle.sin();
        direct.unless(is_reflected, reflected.unless(is_pole(x), f64::NAN))
    };

    /// `gamma(n + 1)`, or 0 for negative `n`. Within 8 ULP.
    factorial(4) ~ "24.0000", |n| {
        let n_or_zero = n.unless(n.lt(0), 0);
        // Adding 1 would round a large fraction.
        let is_large = &n_or_zero.ge(1);
        let value = gamma(n_or_zero.unless(!is_large, &n_or_zero + 1)) * n.unless(!is_large, 1);
        value.unless(n.lt(0), 0)
    };
}

/// The logarithm of the multivariate gamma function of dimension `d`. It is a sum of `d` values of
/// [`gammaln`], and has their errors.
///
/// ```
/// assert_eq!(format!("{:.4}", jax::special::multigammaln(3.0, 2)), "1.5502");
/// ```
#[track_caller]
pub fn multigammaln(a: impl Operand, d: usize) -> Array {
    let a = evaluate("multigammaln", [a.unsettled()], |[a]| a.clone());
    crate::jit::fused(d, [a], |d, [a]| {
        let steps = lax::iota(a.dtype(), d).with_weakness(a.is_weak()) * 0.5;
        gammaln(a.expand_dims(-1) - steps).sum(-1) + 0.25 * PI.ln() * d as f64 * (d as f64 - 1.0)
    })
}

/// Whether `x` is one of 0, -1, -2 and so on.
pub(super) fn is_pole(x: &Array) -> Array {
    x.le(0) & x.eq(x.floor())
}

/// How far `x` is from the nearest whole number.
pub(super) fn fraction(x: &Array) -> Array {
    x - lax::round_even(x)
}

/// `(-1)^n`.
pub(super) fn alternating(n: &Array) -> Array {
    lax::full_like(n, 1).unless((n % 2).ne(0), -1)
}

/// The Bernoulli numbers `B(k)` that the precision of `x` calls for, each beside its even `k`.
pub(super) fn bernoulli_numbers(x: &Array) -> impl DoubleEndedIterator<Item = (f64, f64)> + use<> {
    const NUMERATORS: [i32; 10] = [1, -1, 1, -1, 5, -691, 7, -3617, 43867, -174611];
    const DENOMINATORS: [i32; 10] = [6, 30, 42, 30, 66, 2730, 6, 510, 798, 330];
    let number = |i: usize| f64::from(NUMERATORS[i]) / f64::from(DENOMINATORS[i]);
    (0..by_precision(x, 4, 10)).map(move |i| (number(i), 2.0 * (i + 1) as f64))
}

/// What Stirling's formula lacks of `gammaln(x)`, for large `x`.
pub(super) fn stirling_error(x: &Array) -> Array {
    let inverse = x.recip();
    horner(&inverse.square(), bernoulli_numbers(x).map(|(b, k)| b / (k * (k - 1.0)))) * inverse
}

/// `gammaln(1 + t)` for `t` from 0 to 1.
pub(super) fn log_gamma_1p(t: &Array) -> Array {
    t * (t - 1) * LOG_GAMMA.at(t)
}

/// For small positive `x`, `gamma(x)` is the exponential of the first result times the second,
/// divided by `x` if that is below 1.
fn reduced(x: &Array) -> (Array, Array) {
    let factors = (1..ASYMPTOTIC - 1).map(|step| (x - step).maximum(1));
    (log_gamma_1p(&(x - x.floor())), factors.reduce(|a, b| a * b).expect("there are factors"))
}

/// `abs(sin(pi x)) / pi`.
pub(super) fn reflection(x: &Array) -> Array {
    (fraction(x).abs() * PI).sin() / PI
}

fn gamma_value(x: &Array) -> Array {
    // Beyond this the result is infinite or zero.
    let a = &x.abs().minimum(by_precision(x, 40, 180));
    let (log, product) = reduced(a);
    let root = a.pow(a * 0.5 - 0.25);
    let large = &root * (-a).exp() * ((stirling_error(a).exp_m1() + 1) / FRAC_1_SQRT_TAU) * root;
    let direct = where_(a.lt(ASYMPTOTIC), log.exp() * product / a.minimum(1), large);
    direct.unless(x.lt(0), (reflection(x) * &direct * a).recip()) * gammasgn(x)
}

pub(super) fn log_gamma([x]: [&Array; 1]) -> Array {
    let a = &x.abs();
    let (log, product) = reduced(a);
    let small = log + where_(a.lt(1), -a.ln(), product.ln());
    let large = (a - 0.5) * (a.ln() - 1) + (stirling_error(a) - (FRAC_1_SQRT_TAU.ln() + 0.5));
    let direct = where_(a.lt(ASYMPTOTIC), small, large);
    let reflected = -reflection(x).ln() - (a.ln() + &direct);
    direct.unless(x.lt(0), reflected.unless(is_pole(x), f64::INFINITY))
}

/// What `log(x) - 1 / (2 x)` has over `digamma(x)` for large `x`, in powers of `1 / x^2` from the
/// first on.
fn digamma_series(x: &Array) -> impl DoubleEndedIterator<Item = f64> + use<> {
    bernoulli_numbers(x).map(|(b, k)| b / k)
}

fn positive_digamma(x: &Array) -> Array {
    let shifted = &(x + ASYMPTOTIC);
    let square = &shifted.recip().square();
    let error = horner(square, digamma_series(x)) * square;
    let skipped: Array = (1..ASYMPTOTIC).rev().map(|step| (x + step).recip()).sum();
    shifted.ln() - (error + shifted.recip() * 0.5) - skipped - x.recip()
}

/// `digamma(x + step) - digamma(x)` for positive arguments. The two nearly cancel where the step is
/// small beside `x`, so the terms of [`positive_digamma`] are subtracted on paper.
pub(super) fn digamma_increase(x: &Array, step: &Array) -> Array {
    let (end, shifted) = (&(x + step), &(x + ASYMPTOTIC));
    let term = |k: i32| step / (end + k) / (x + k);
    let (from, to) = (&shifted.recip(), &(end + ASYMPTOTIC).recip());
    // Horner's rule at one point leaves the coefficients of the divided difference.
    let zero = || lax::full_like(x, 0);
    let (_, secant) = digamma_series(x).rev().fold((zero(), zero()), |(rest, secant), next| {
        let rest = rest * to.square() + next;
        (rest.clone(), secant * from.square() + rest)
    });
    let skipped: Array = (0..ASYMPTOTIC).rev().map(term).sum();
    term(ASYMPTOTIC) * (secant * (from + to) + 0.5) + (step / shifted).ln_1p() + skipped
}

/// `log(x / y)` for positive numbers, whose quotient may be near 1 or out of range.
pub(super) fn log_quotient(x: &Array, y: &Array) -> Array {
    let value = |[x, y]: [&Array; 2]| {
        let ratio = x / y;
        let direct = ratio.ln().unless(ratio.gt(0.5) & ratio.lt(2), ((x - y) / y).ln_1p());
        direct.unless(ratio.lt(1e-30) | ratio.gt(1e30), x.ln() - y.ln())
    };
    with_slopes(
        broadcast_arrays([x, y]).each_ref(),
        value,
        [|[x, _]| x.recip(), |[_, y]| -y.recip()],
    )
}

/// `mean - k - k log(mean / k)`, which is small where its terms are large. It is given `mean - k`
/// and that logarithm.
pub(super) fn deviance(k: &Array, gap: &Array, log_ratio: &Array) -> Array {
    let excess = gap / k;
    let is_near = excess.gt(-0.5) & excess.lt(1);
    let near = LOG_REMAINDER.at(&excess.unless(!&is_near, 0)) * excess * gap;
    where_(is_near, near, gap - k * log_ratio)
}

/// `log(mean^k exp(-mean) / gamma(k + 1))`, in C. Loader's form, where no large terms cancel.
pub(crate) fn log_poisson(k: &Array, mean: &Array) -> Array {
    log_poisson_peak(k) - deviance(k, &(mean - k), &log_quotient(mean, k)).unless(k.eq(0), mean)
}

/// [`log_poisson`] where the mean is `k`.
pub(super) fn log_poisson_peak(k: &Array) -> Array {
    let value = |[k]: [&Array; 1]| {
        let (log, product) = reduced(k);
        let small = (k.pow(k) * (-k).exp() / (product * k.maximum(1))).ln() - log;
        where_(k.lt(ASYMPTOTIC), small, (lax::rsqrt(k) * FRAC_1_SQRT_TAU).ln() - stirling_error(k))
    };
    let slope = |[k]: [&Array; 1]| {
        let large = -0.5 / k - slope_of(stirling_error, &k.maximum(ASYMPTOTIC));
        where_(k.lt(ASYMPTOTIC), k.ln() - positive_digamma(&(k + 1)), large)
    };
    with_slopes([k], value, [slope])
}
