//! The error function and the normal distribution. Their tails are a bell curve times `erfcx`.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, SQRT_2};

use super::coefficients::{ERFCX, NORMAL_QUANTILE};
use super::formula::{functions, with_slopes};
use crate::jnp::where_;
use crate::{Array, custom_jvp, lax};

/// The standard normal density at zero.
pub(super) const FRAC_1_SQRT_TAU: f64 = 0.5 * FRAC_2_SQRT_PI * FRAC_1_SQRT_2;

functions! {
    /// The error function. Within 6 ULP.
    erf(1.0) ~ "0.8427", |x| lax::erf(x);

    /// `1 - erf(x)`, without cancellation. Within 6 ULP.
    erfc(2.0) ~ "0.0047", |x| with_slopes([x], complement, [|[x]| bell(x, -1.0) * -FRAC_2_SQRT_PI]);

    /// `exp(x^2) erfc(x)`, without overflow or underflow for positive `x`. Within 6 ULP.
    erfcx(100.0) ~ "0.0056", |x| {
        let scaled = scaled_tail(&x.abs());
        scaled.unless(x.lt(0), bell(&x.unless(x.ge(0), 0), 1.0) * 2 - &scaled)
    };

    /// The inverse of [`erf`]. Within 8 ULP.
    erfinv(0.5) ~ "0.4769", |x| {
        let inverse = |x: &Array| {
            let tail = tail_quantile(&((-x.abs() + 1) * 0.5)) * FRAC_1_SQRT_2;
            lax::erf_inv(x).unless(x.abs().gt(0.8), tail * x.sign())
        };
        custom_jvp(inverse, |_, y, dx| dx * (y.square().exp() / FRAC_2_SQRT_PI))(x)
    };

    /// The distribution function of the standard normal. Within 6 ULP.
    ndtr(1.0) ~ "0.8413", |x| with_slopes([x], distribution, [|[x]| density(x)]);

    /// The logarithm of [`ndtr`], accurate in both tails. Within 8 ULP.
    log_ndtr(-20.0) ~ "-203.9172", |x| with_slopes([x], log_distribution, [log_distribution_slope]);

    /// The inverse of [`ndtr`]. Within 8 ULP.
    ndtri(0.975) ~ "1.9600", |p| {
        let inverse = |p: &Array| {
            let (centred, outer) = (p * 2 - 1, p.minimum(1.0 - p));
            let tail = tail_quantile(&outer) * centred.sign();
            (lax::erf_inv(&centred) * SQRT_2).unless(outer.lt(0.1), tail)
        };
        custom_jvp(inverse, |_, y, dp| dp / density(y))(p)
    };
}

/// `exp(scale x^2)` for a power of two `scale`. Rounding the square would cost `x^2` ULP, so a head
/// of `x` with few digits is squared exactly.
fn bell(x: &Array, scale: f64) -> Array {
    let x = x.clip(-40, 40);
    let head = lax::round_even(&x * 64) / 64;
    // XLA would merge a product of two `exp`s.
    (head.square() * scale).exp() * (((&x - &head) * (x + head) * scale).exp_m1() + 1)
}

pub(super) fn density(x: &Array) -> Array {
    bell(x, -0.5) * FRAC_1_SQRT_TAU
}

/// `erfcx` of `x >= 0`.
fn scaled_tail(x: &Array) -> Array {
    let finite = x.minimum(1e18);
    ERFCX.at(&((&finite - 3) / (finite + 3))) / (x + 0.5)
}

fn complement([x]: [&Array; 1]) -> Array {
    let tail = bell(x, -1.0) * scaled_tail(&x.abs());
    tail.unless(x.lt(0.5), 1.0 - lax::erf(x))
}

/// `ndtr(-abs(x)) exp(x^2 / 2)`.
fn scaled_outer_mass(x: &Array) -> Array {
    scaled_tail(&(x.abs() * FRAC_1_SQRT_2)) * 0.5
}

fn outer_mass(x: &Array) -> Array {
    bell(x, -0.5) * scaled_outer_mass(x)
}

fn distribution([x]: [&Array; 1]) -> Array {
    outer_mass(x).unless(x.gt(-0.7), lax::erf(x * FRAC_1_SQRT_2) * 0.5 + 0.5)
}

fn log_distribution([x]: [&Array; 1]) -> Array {
    where_(x.lt(0), scaled_outer_mass(x).ln() - x * 0.5 * x, (-outer_mass(x)).ln_1p())
}

fn log_distribution_slope([x]: [&Array; 1]) -> Array {
    where_(x.lt(0), FRAC_1_SQRT_TAU / scaled_outer_mass(x), density(x) / (1.0 - outer_mass(x)))
}

/// `-ndtri(p)` for `p <= 0.1`.
fn tail_quantile(p: &Array) -> Array {
    let s = (p.ln() * -2).sqrt();
    (NORMAL_QUANTILE.at(&s.ln()) * s).unless(p.eq(0), f64::INFINITY)
}
