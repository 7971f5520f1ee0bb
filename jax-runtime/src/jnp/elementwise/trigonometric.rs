//! Circular and hyperbolic functions, in radians. Each is within 4 ULP in `float32`.

use std::f64::consts::PI;

use super::{binary, fmod, in_full_precision, isinf, to_inexact, unary, where_};
use crate::jnp::{example, methods};
use crate::{Array, DType, Operand, lax};

unary! {
    /// The sine.
    #[doc = example!(sin(1) ~ "0.841")]
    sin |x| lax::sin(to_inexact(&x));
    /// The cosine.
    #[doc = example!(cos(1) ~ "0.540")]
    cos |x| lax::cos(to_inexact(&x));
    /// The tangent.
    #[doc = example!(tan(1) ~ "1.557")]
    tan |x| lax::tan(to_inexact(&x));
    /// The inverse sine.
    #[doc = example!(arcsin(1) ~ "1.571")]
    arcsin |x| lax::asin(to_inexact(&x));
    /// The inverse cosine.
    #[doc = example!(arccos(-1) ~ "3.142")]
    arccos |x| lax::acos(to_inexact(&x));
    /// The inverse tangent.
    #[doc = example!(arctan(1) ~ "0.785")]
    arctan |x| lax::atan(to_inexact(&x));
    /// The hyperbolic sine.
    #[doc = example!(sinh(1) ~ "1.175")]
    sinh |x| lax::sinh(to_inexact(&x));
    /// The hyperbolic cosine.
    #[doc = example!(cosh(1) ~ "1.543")]
    cosh |x| lax::cosh(to_inexact(&x));
    /// The hyperbolic tangent.
    #[doc = example!(tanh(1) ~ "0.762")]
    tanh |x| lax::tanh(to_inexact(&x));
    /// The inverse hyperbolic sine.
    #[doc = example!(arcsinh(1) ~ "0.881")]
    arcsinh |x| lax::asinh(to_inexact(&x));
    /// The inverse hyperbolic cosine.
    #[doc = example!(arccosh(2) ~ "1.317")]
    arccosh |x| lax::acosh(to_inexact(&x));
    /// The inverse hyperbolic tangent.
    #[doc = example!(arctanh(0.5) ~ "0.549")]
    arctanh |x| lax::atanh(to_inexact(&x));
    /// Degrees as radians.
    #[doc = example!(deg2rad(180) ~ "3.142")]
    deg2rad |x| to_inexact(&x) * (PI / 180.0);
    /// Radians as degrees.
    #[doc = example!(rad2deg(jnp::PI) ~ "180.000")]
    rad2deg |x| to_inexact(&x) * (180.0 / PI);
    /// `sin(πx) / (πx)`, and 1 at zero.
    #[doc = example!(sinc(array![0.0, 0.5]) ~ "[1.000 0.637]")]
    sinc |x| in_full_precision(&x, cardinal_sine);
}

binary! {
    /// The angle whose tangent is `x / y`, in the quadrant of the point `(y, x)`.
    #[doc = example!(arctan2(1, -1) ~ "2.356")]
    arctan2(inexact) |x, y| lax::atan2(to_inexact(&x), to_inexact(&y));
}

fn cardinal_sine(x: Array) -> Array {
    // Near zero the quotient's derivatives cancel, and those of the Taylor series do not.
    let (is_small, is_infinite) = (x.abs().lt(0.25), isinf(&x));
    let square = (where_(&is_small, &x, 0) * PI).square();
    let terms = if x.dtype().real() == DType::F32 { 5 } else { 9 };
    let series = (1..=terms).rev().fold(lax::full_like(&x, 1), |rest, k| {
        1 - rest * &square * f64::from(2 * k * (2 * k + 1)).recip()
    });
    // Whole turns are removed exactly, before the product with π can round.
    let x = where_(&is_small | is_infinite, 1, x);
    let whole = x.real().round();
    let sign = 1 - 2 * fmod(whole.abs(), 2);
    where_(is_small, series, sign * ((&x - whole) * PI).sin() / PI / x)
}

pub use {
    arccos as acos, arccosh as acosh, arcsin as asin, arcsinh as asinh, arctan as atan,
    arctan2 as atan2, arctanh as atanh, deg2rad as radians, rad2deg as degrees,
};

methods! {
    sin() => sin;
    cos() => cos;
    tan() => tan;
    asin() => arcsin;
    acos() => arccos;
    atan() => arctan;
    atan2(other: impl Operand) => arctan2;
    sinh() => sinh;
    cosh() => cosh;
    tanh() => tanh;
    asinh() => arcsinh;
    acosh() => arccosh;
    atanh() => arctanh;
    to_radians() => deg2rad;
    to_degrees() => rad2deg;
}
