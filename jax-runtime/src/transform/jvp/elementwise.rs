//! Derivatives of the elementwise operations. `x` and `y` are operands, and `t` is a tangent.

use std::f64::consts::FRAC_2_SQRT_PI;

use super::{Dual, sum};
use crate::ir::BinaryOp::{Add, Mul, Sub};
use crate::ir::{BinaryOp, Builder, CompareOp, Op, UnaryOp, Value};

pub(super) fn unary(
    b: &mut Builder,
    op: UnaryOp,
    x: Value,
    result: Value,
    t: Value,
) -> Option<Value> {
    use UnaryOp::*;
    let slope = match op {
        Sign if b.dtype(x).is_complex() => return Some(direction(b, x, result, t)),
        Sign | Floor | Ceil | Round | RoundEven | Not | IsFinite | PopCount | Clz => return None,
        Neg | Real | Imag => return Some(b.unary(op, t)),
        Abs => return Some(abs(b, x, result, t)),
        Log => return Some(b.div(t, x)),
        Log1p => {
            let shifted = b.binary_with(Add, x, 1.0);
            return Some(b.div(t, shifted));
        }
        Sqrt => constant_over(b, 0.5, result),
        Rsqrt => {
            let halved = b.binary_with(Mul, result, -0.5);
            b.div(halved, x)
        }
        Cbrt => {
            let square = b.mul(result, result);
            constant_over(b, 1.0 / 3.0, square)
        }
        Exp => result,
        // `result + 1` cancels for a negative operand.
        Expm1 => b.unary(Exp, x),
        Logistic => {
            let complement = one_minus(b, result);
            b.mul(result, complement)
        }
        Sin => b.unary(Cos, x),
        Cos => {
            let sine = b.unary(Sin, x);
            b.unary(Neg, sine)
        }
        Tan => {
            let square = b.mul(result, result);
            b.binary_with(Add, square, 1.0)
        }
        // Factored, `1 - result^2` loses fewer digits as the result nears 1.
        Tanh => {
            let (below, above) = (one_minus(b, result), b.binary_with(Add, result, 1.0));
            b.mul(below, above)
        }
        Erf => {
            let square = b.mul(x, x);
            let exponent = b.unary(Neg, square);
            let bell = b.unary(Exp, exponent);
            b.binary_with(Mul, bell, FRAC_2_SQRT_PI)
        }
        ErfInv => {
            let square = b.mul(result, result);
            let growth = b.unary(Exp, square);
            b.binary_with(Mul, growth, 1.0 / FRAC_2_SQRT_PI)
        }
    };
    Some(b.mul(t, slope))
}

/// At zero the slope is 1 for a real number and 0 for a complex one, as in JAX.
fn abs(b: &mut Builder, x: Value, result: Value, t: Value) -> Value {
    if !b.dtype(x).is_complex() {
        let (is_rising, negated) =
            (b.compare_with(CompareOp::Ge, x, 0.0), b.unary(UnaryOp::Neg, t));
        return b.select(is_rising, t, negated);
    }
    let magnitude = one_for_zero(b, result);
    b.formula(|terms| {
        let [x, magnitude, t] = [x, magnitude, t].map(|value| terms.of(value));
        // Half of the number has the same direction, and a magnitude that cannot overflow.
        let has_overflowed = magnitude.eq(f64::INFINITY);
        let scale = magnitude.constant(1.0).unless(has_overflowed, 0.5);
        let [re, im] = [x.real(), x.imag()].map(|part| part * scale);
        let magnitude = magnitude.unless(has_overflowed, re.complex(im).abs());
        (t.real() * (re / magnitude) + t.imag() * (im / magnitude)).value
    })
}

/// `x / abs(x)` moves with the part of `t` that is across it. At zero it is taken to be constant.
fn direction(b: &mut Builder, x: Value, result: Value, t: Value) -> Value {
    let magnitude = b.unary(UnaryOp::Abs, x);
    let (radial, divisor) = (abs(b, x, magnitude, t), one_for_zero(b, magnitude));
    let [radial, divisor] = [radial, divisor].map(|real| b.convert(real, b.dtype(x)));
    let along = b.mul(radial, result);
    let across = b.sub(t, along);
    let (moves, change) = (b.compare_with(CompareOp::Ne, magnitude, 0.0), b.div(across, divisor));
    b.mask(moves, change)
}

pub(super) fn binary(
    b: &mut Builder,
    op: BinaryOp,
    left: Dual,
    right: Dual,
    result: Value,
) -> Option<Value> {
    use BinaryOp::*;
    let (x, y) = (left.primal, right.primal);
    let (from_x, from_y) = match op {
        And | Or | Xor | ShiftLeft | ShiftRightLogical | ShiftRightArithmetic => return None,
        Complex => {
            let (real, imaginary) = (left.tangent_or_zeros(b), right.tangent_or_zeros(b));
            return Some(b.binary(Complex, real, imaginary));
        }
        Add => (left.tangent, right.tangent),
        Sub => match (left.tangent, right.tangent) {
            (Some(tx), Some(ty)) => return Some(b.sub(tx, ty)),
            (tx, ty) => (tx, ty.map(|t| b.unary(UnaryOp::Neg, t))),
        },
        Mul => (scaled(b, left, |_| y), scaled(b, right, |_| x)),
        Div => (
            left.tangent.map(|t| b.div(t, y)),
            scaled(b, right, |b| {
                let ratio = b.div(result, y);
                b.unary(UnaryOp::Neg, ratio)
            }),
        ),
        Rem => (
            left.tangent,
            scaled(b, right, |b| {
                let removed = b.sub(result, x);
                let negated_quotient = b.div(removed, y);
                b.unary(UnaryOp::RoundEven, negated_quotient)
            }),
        ),
        Pow => (
            scaled(b, left, |b| {
                let lowered = b.binary_with(Sub, y, 1.0);
                let power = b.binary(Pow, x, lowered);
                b.mul(y, power)
            }),
            scaled(b, right, |b| {
                let base = one_for_zero(b, x);
                let logarithm = b.unary(UnaryOp::Log, base);
                b.mul(logarithm, result)
            }),
        ),
        Max | Min => (
            scaled(b, left, |b| share(b, x, y, result)),
            scaled(b, right, |b| share(b, y, x, result)),
        ),
        Atan2 => {
            let [in_x, in_y] = angle_slopes(b, x, y);
            (scaled(b, left, |_| in_x), scaled(b, right, |_| in_y))
        }
    };
    sum(b, from_x, from_y)
}

/// The operand's tangent times a slope, which is computed only if there is a tangent.
fn scaled(
    b: &mut Builder,
    operand: Dual,
    slope: impl FnOnce(&mut Builder) -> Value,
) -> Option<Value> {
    let tangent = operand.tangent?;
    let slope = slope(b);
    Some(b.mul(tangent, slope))
}

/// `[y, -x] / (x^2 + y^2)`, without the squares, which may be out of range.
fn angle_slopes(b: &mut Builder, x: Value, y: Value) -> [Value; 2] {
    let (exponent_bits, _) = b.dtype(x).float_bits();
    let highest_power = 2f64.powi((1 << (exponent_bits - 1)) - 1);
    let size = b.formula(|terms| (terms.of(x).abs() + terms.of(y).abs()).min(highest_power).value);
    // It cancels, so higher derivatives need not follow it.
    let size = b.emit(Op::StopGradient, &[size]);
    b.formula(|terms| {
        let [x, y, size] = [x, y, size].map(|value| terms.of(value));
        let (unit_x, unit_y) = (x / size, y / size);
        let inverse = 1.0 / (unit_x * x + unit_y * y);
        [(unit_y * inverse).value, (-unit_x * inverse).value]
    })
}

/// 1 where `own` alone is the extremum, a half at a tie, and otherwise 0.
fn share(b: &mut Builder, own: Value, other: Value, extremum: Value) -> Value {
    let (wins, is_tied) =
        (b.compare(CompareOp::Eq, own, extremum), b.compare(CompareOp::Eq, other, extremum));
    let (half, one) = (b.full_like(own, 0.5), b.full_like(own, 1.0));
    let weight = b.select(is_tied, half, one);
    b.mask(wins, weight)
}

fn constant_over(b: &mut Builder, numerator: f64, x: Value) -> Value {
    let numerator = b.full_like(x, numerator);
    b.div(numerator, x)
}

fn one_minus(b: &mut Builder, x: Value) -> Value {
    let one = b.full_like(x, 1.0);
    b.binary(Sub, one, x)
}

fn one_for_zero(b: &mut Builder, x: Value) -> Value {
    let (is_zero, one) = (b.compare_with(CompareOp::Eq, x, 0.0), b.full_like(x, 1.0));
    b.select(is_zero, one, x)
}
