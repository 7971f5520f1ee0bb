//! The error function and its inverse.

use std::f64::consts::{FRAC_2_SQRT_PI, PI};

use fearless_simd::prelude::*;

use super::logarithm::log_of_normal;
use super::{ROUNDER, at_most, polynomial, power_of_two, splat};

#[inline(always)]
pub(crate) fn erf<S: Simd>(x: S::f32s) -> S::f32s {
    // erf(x) / x - 1 in powers of x^2, for |x| <= 1
    const NEAR: [f32; 6] =
        [0.12837912, -0.37612325, 0.11280175, -0.026711227, 0.004917484, -0.00056312163];
    // log2(1 - erf(1 + t)) for t from 0 to 3
    const FAR: [f32; 6] =
        [-2.6684167, -3.807215, -1.216503, -0.059225813, 0.013057022, -0.0016707156];
    // 2^r for |r| <= 1/2
    const POWER: [f32; 6] =
        [1.0000001, 0.69314724, 0.24021913, 0.05550084, 0.009685471, 0.0013521358];
    let magnitude = at_most::<S>(x.abs(), 4.0);
    let near = polynomial::<S, _>(magnitude * magnitude, NEAR).mul_add(magnitude, magnitude);
    let exponent = polynomial::<S, _>(magnitude - 1.0, FAR);
    let rounded = exponent + ROUNDER;
    let mantissa = polynomial::<S, _>(exponent - (rounded - ROUNDER), POWER);
    let far = (-mantissa).mul_add(power_of_two::<S>(rounded), 1.0);
    magnitude.simd_ge(1.0).select(far, near).copysign(x)
}

/// The approximation of M. Giles, "Approximating the erfinv function" (2010). XLA uses it too, so
/// both draw the same normal samples.
#[inline(always)]
pub(crate) fn erf_inv<S: Simd>(x: S::f32s) -> S::f32s {
    const CENTRE: [f32; 9] = [
        1.5014094,
        0.24664073,
        -0.0041776816,
        -0.001253725,
        0.00021858087,
        -4.3915065e-6,
        -3.5233877e-6,
        3.4327394e-7,
        2.8102264e-8,
    ];
    const TAIL: [f32; 9] = [
        2.8329768,
        1.001674,
        0.0094388705,
        -0.0076224613,
        0.0057395077,
        -0.0036734284,
        0.0013493432,
        0.00010095056,
        -0.00020021426,
    ];
    let (simd, magnitude) = (x.token(), x.abs());
    let gap = (splat(simd, 1.0) - magnitude) * (magnitude + 1.0);
    let w = -log_of_normal::<S>(gap, splat(simd, 0.0));
    let mut ratio = polynomial::<S, _>(w - 2.5, CENTRE);
    let central = w.simd_lt(5.0) & gap.simd_gt(0.0);
    if central.any_false() {
        let tail = polynomial::<S, _>(w.sqrt() - 3.0, TAIL);
        let edge = gap.simd_eq(0.0).select(splat(simd, f32::INFINITY), splat(simd, f32::NAN));
        ratio = central.select(ratio, gap.simd_gt(0.0).select(tail, edge));
    }
    ratio * x
}

/// Winitzki's closed form, which is good to 0.4%, refined by Halley's method.
pub(crate) fn erf_inv_f64(x: f64) -> f64 {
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
