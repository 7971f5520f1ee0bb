//! Sine, cosine and tangent, and the angle of a point.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2, FRAC_PI_4, PI};

use fearless_simd::prelude::*;

use super::Floats;
use super::coefficients::{ATAN, COS, SIN};

/// From here on, `libm` reduces an argument.
const LIMIT: f64 = (1 << 20) as f64;
/// Words of pi / 2. All but the last have 32 bits, so that a product with a count is exact.
const QUARTER_TURN: [f64; 4] =
    [1.5707963267341256, 6.077100506303966e-11, 2.0222662487111665e-21, 8.4784276603689e-32];

/// Splits `x` into quarter turns and an angle within `pi / 4` of zero. The count is in the low bits
/// of the first result. An angle that will be rounded to `f32` needs fewer words of pi.
#[inline(always)]
fn reduce_doubles<S: Simd>(x: S::f64s, for_singles: bool) -> (S::u64s, S::f64s) {
    let [first, second, third, fourth] = QUARTER_TURN;
    let rounder = <S::f64s as Floats<S>>::ROUNDER;
    let rounded = x.mul_add(FRAC_2_PI, rounder);
    let count = rounded - rounder;
    let angle = count.mul_add(-first, x);
    if for_singles {
        return (rounded.to_bits(), count.mul_add(-(second + third), angle));
    }
    let (angle, first_error) = angle.exact_sum(count * -second);
    let (angle, second_error) = angle.exact_sum(count * -third);
    (rounded.to_bits(), angle + count.mul_add(-fourth, first_error + second_error))
}

/// An angle as a count of quarter turns, and the sine and cosine of the rest.
struct Reduced<V> {
    /// The count is in the low bits.
    quarters: V,
    sine: V,
    cosine: V,
}

#[inline(always)]
fn reduce<S: Simd, V: Floats<S>>(x: V) -> Reduced<V> {
    let (quarters, r): (V, V) = if V::IS_DOUBLE {
        let (quarters, r) = reduce_doubles::<S>(x.bitcast(), false);
        (quarters.bitcast(), r.bitcast())
    } else {
        let (low, high) = x.bitcast::<S::f32s>().widen();
        let (low, high) = (reduce_doubles::<S>(low, true), reduce_doubles::<S>(high, true));
        (low.0.narrow(high.0).bitcast(), low.1.narrow(high.1).bitcast())
    };
    let square = r * r;
    let sine = (square.polynomial(&SIN) * square).mul_add(r, r);
    Reduced { quarters, sine, cosine: square.polynomial(&COS).mul_add(square, V::of(1.0)) }
}

/// The lanes in which bit number `bit` of `count` is set.
#[inline(always)]
fn has_bit<S: Simd, V: Floats<S>>(count: V, bit: u32) -> V::Mask {
    let top = 8 * size_of::<V::Element>() as u32 - 1;
    V::from_bits(count.to_bits() << (top - bit)).is_sign_negative()
}

/// Finishes an odd function, which keeps the sign of a zero.
#[inline(always)]
fn odd<S: Simd, V: Floats<S>>(x: V, result: V, exact: fn(f64, f64) -> f64) -> V {
    x.simd_eq(V::of(0.0)).select(x, result).redo(x.abs().simd_ge(V::of(LIMIT)), [x; 2], exact)
}

/// Within 2 ULP.
#[inline(always)]
pub(crate) fn sin<S: Simd, V: Floats<S>>(x: V) -> V {
    let Reduced { quarters, sine, cosine } = reduce(x);
    let value = has_bit(quarters, 0).select(cosine, sine);
    odd(x, has_bit(quarters, 1).select(-value, value), |x, _| libm::sin(x))
}

/// Within 2 ULP.
#[inline(always)]
pub(crate) fn cos<S: Simd, V: Floats<S>>(x: V) -> V {
    let Reduced { quarters, sine, cosine } = reduce(x);
    let value = has_bit(quarters, 0).select(-sine, cosine);
    let result = has_bit(quarters, 1).select(-value, value);
    result.redo(x.abs().simd_ge(V::of(LIMIT)), [x; 2], |x, _| libm::cos(x))
}

/// Within 4 ULP.
#[inline(always)]
pub(crate) fn tan<S: Simd, V: Floats<S>>(x: V) -> V {
    let Reduced { quarters, sine, cosine } = reduce(x);
    let is_steep = has_bit(quarters, 0);
    odd(x, is_steep.select(-cosine, sine) / is_steep.select(sine, cosine), |x, _| libm::tan(x))
}

/// The arctangent of a ratio of at most 1, reflected into its octant. Within 2.5 ULP.
#[inline(always)]
pub(crate) fn atan2<S: Simd, V: Floats<S>>(y: V, x: V) -> V {
    let (rise, run) = (y.abs(), x.abs());
    let is_steep = rise.simd_gt(run);
    let t = is_steep.select(run, rise) / is_steep.select(rise, run);
    let square = t * t;
    let angle = (square.polynomial(&ATAN) * square).mul_add(t, t);
    // Two zeros or two infinities have no ratio.
    let diagonal = run.simd_eq(V::of(0.0)).select(run, x.constant(FRAC_PI_4));
    let angle = rise.simd_eq(run).select(diagonal, angle);
    let is_left = x.is_sign_negative();
    let axis =
        is_steep.select(x.constant(FRAC_PI_2), is_left.select(x.constant(PI), x.constant(0.0)));
    (axis + (is_steep ^ is_left).select(-angle, angle)).copysign(y)
}
