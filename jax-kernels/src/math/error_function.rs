//! The error function and its inverse.

use fearless_simd::prelude::*;

use super::Floats;
use super::coefficients::{ERF_FAR, ERF_INV_CENTRE, ERF_INV_TAIL, ERF_NEAR, POWER_OF_TWO};
use super::floats::Polynomial;
use super::logarithm::log_of_normal;

/// Within 2.5 ULP.
#[inline(always)]
pub(crate) fn erf<S: Simd, V: Floats<S>>(x: V) -> V {
    let (one, rounder) = (V::of(1.0), V::of(V::ROUNDER));
    let magnitude = x.abs().at_most(V::by_width(4.0, 6.0));
    let near = (magnitude * magnitude).polynomial(&ERF_NEAR).mul_add(magnitude, magnitude);
    let exponent = (magnitude - one).polynomial(&ERF_FAR);
    let rounded = exponent + rounder;
    let mantissa = (exponent - (rounded - rounder)).polynomial(&POWER_OF_TWO);
    let far = (-mantissa).mul_add(rounded.power_of_two(), one);
    magnitude.simd_ge(one).select(far, near).copysign(x)
}

/// The method of M. Giles, "Approximating the erfinv function" (2010). In `f32` it has his
/// coefficients, as XLA does, so that both draw the same normal samples. Within 4 ULP.
#[inline(always)]
pub(crate) fn erf_inv<S: Simd, V: Floats<S>>(x: V) -> V {
    const CENTRE: Polynomial = Polynomial {
        single: &[
            1.5014094,
            0.24664073,
            -0.0041776816,
            -0.001253725,
            0.00021858087,
            -4.3915065e-6,
            -3.5233877e-6,
            3.4327394e-7,
            2.8102264e-8,
        ],
        double: ERF_INV_CENTRE,
    };
    const TAIL: Polynomial = Polynomial {
        single: &[
            2.8329768,
            1.001674,
            0.0094388705,
            -0.0076224613,
            0.0057395077,
            -0.0036734284,
            0.0013493432,
            0.00010095056,
            -0.00020021426,
        ],
        double: ERF_INV_TAIL,
    };
    let (zero, one, magnitude) = (x.constant(0.0), x.constant(1.0), x.abs());
    let gap = (one - magnitude) * (one + magnitude);
    let w = -log_of_normal(gap);
    let mut ratio = (w - V::of(2.5)).polynomial(&CENTRE);
    let central = w.simd_lt(V::of(5.0)) & gap.simd_gt(zero);
    if central.any_false() {
        let tail = (w.sqrt() - V::of(V::by_width(3.0, 4.125))).polynomial(&TAIL);
        let edge = gap.simd_eq(zero).select(x.constant(f64::INFINITY), x.constant(f64::NAN));
        ratio = central.select(ratio, gap.simd_gt(zero).select(tail, edge));
    }
    ratio * x
}
