//! Finds `logistic`, `erf_inv` and `logaddexp` in the formulas that JAX writes for them.
//!
//! The primitives are faster, and have a slope where the formulas multiply zero by infinity. The
//! formula for `logaddexp`, and so for `softplus`, has two kinks that cancel, whose slopes do not.

use super::emit;
use super::matching::{argument_of, inspect, operands_of};
use crate::dtype::Scalar;
use crate::error::Result;
use crate::ir::{BinaryOp, Builder, CompareOp, Op, Term, UnaryOp, Value};
use crate::{Array, DType, jnp, lax, trace};

/// The coefficients of JAX's `erf_inv` in `f32`, highest first: near zero, and in the tails.
const ERF_INV: [[f64; 2]; 9] = [
    [9.39520248e-8, -1.19642737e-5],
    [8.1217145e-8, 5.37958113e-5],
    [-5.30976786e-6, -5.21765432e-5],
    [1.5402964e-5, -2.16608154e-4],
    [2.01806368e-4, 1.15094346e-3],
    [-1.90193101e-3, -3.4470004e-3],
    [-6.19600236e-4, 6.84198458e-3],
    [0.250421584, 2.66256672e-3],
    [1.31467748, -0.167197958],
];

pub(super) fn quotient(x: &Array, y: &Array) -> Result<Array> {
    let result = emit(Op::Binary(BinaryOp::Div), &[x, y])?;
    replaced(&result, UnaryOp::Logistic, |x| 1.0 / (1.0 + (-x).exp()))
}

/// The formula for `erf_inv` in any dtype has a branch that multiplies by infinity. That product
/// gets no slope, which would turn the other branch's to NaN.
pub(super) fn product(x: &Array, y: &Array) -> Result<Array> {
    let infinity = Some(Scalar::from_f64(y.dtype(), f64::INFINITY));
    let is_infinite = inspect(&[y], |b, y| b.splat_of(y[0]) == infinity)?;
    emit(
        Op::Binary(BinaryOp::Mul),
        &[&if is_infinite { lax::stop_gradient(x) } else { x.clone() }, y],
    )
}

pub(super) fn selection(predicate: &Array, x: &Array, y: &Array) -> Result<Array> {
    let result = emit(Op::Select, &[predicate, x, y])?;
    if let [x, y] = &trace::record([&result], |b, v| {
        Ok(added_logarithms(b, v[0]).into_iter().flatten().collect())
    })?[..]
    {
        return Ok(jnp::logaddexp(x, y));
    }
    let may_match = x.dtype() == DType::F32
        && inspect(&[x, y], |b, v| {
            b.splat_of(v[0]).is_some() && operands_of::<3>(b, v[1], &Op::Select).is_some()
        })?;
    if may_match { replaced(&result, UnaryOp::ErfInv, erf_inv) } else { Ok(result) }
}

/// The operands of `logaddexp`, if its formula computes `result`.
fn added_logarithms(b: &Builder, result: Value) -> Option<[Value; 2]> {
    let binary = |value, op| operands_of::<2>(b, value, &Op::Binary(op));
    let [is_nan, sum, smooth] = operands_of(b, result, &Op::Select)?;
    let [largest, rest] = binary(smooth, BinaryOp::Add)?;
    let steps = [UnaryOp::Log1p, UnaryOp::Exp, UnaryOp::Neg, UnaryOp::Abs];
    let undo = |value, op| operands_of(b, value, &Op::Unary(op)).map(|[x]| x);
    let gap = steps.into_iter().try_fold(rest, undo)?;
    let operands = binary(gap, BinaryOp::Sub)?;
    let is_same =
        |(x, y): (Value, Value)| x == y || b.splat_of(x).is_some_and(|x| Some(x) == b.splat_of(y));
    let has_operands =
        |value, op| binary(value, op).is_some_and(|own| own.into_iter().zip(operands).all(is_same));
    let fits = b.dtype(operands[0]).is_float()
        && operands_of(b, is_nan, &Op::Compare(CompareOp::Ne)) == Some([gap, gap])
        && has_operands(sum, BinaryOp::Add)
        && has_operands(largest, BinaryOp::Max);
    fits.then_some(operands)
}

/// The primitive `op` if its `formula` computes `result`, or else `result`.
fn replaced(result: &Array, op: UnaryOp, formula: fn(Term) -> Term) -> Result<Array> {
    let results = trace::record([result], |b, result| match argument_of(b, result[0], formula) {
        Some(x) => b.try_emit(Op::Unary(op), &[x]),
        None => Ok(result.into()),
    });
    Ok(results?.remove(0))
}

fn erf_inv(x: Term) -> Term {
    let (is_outside, is_end) = (x.abs().gt(1.0) | x.nan(), x.abs().eq(1.0));
    let inside = x.unless(is_outside | is_end, 0.0);
    let w = -((1.0 - inside.abs()) * (1.0 + inside.abs())).log();
    let (is_central, one) = (w.lt(3.5), x.constant(1.0));

    let square = w.unless(is_central, 1.0);
    let root = square.sqrt();
    let high = (root.bitcast(DType::I32) & -4096.0).bitcast(DType::F32);
    let low = (square - high * high) / (root + high);

    let offset = (root - 3.0).unless(is_central, w - 1.75);
    let [first, rest @ ..] = ERF_INV.map(|[near, far]| x.constant(near).unless(!is_central, far));
    let series = rest.into_iter().fold(first, |total, coefficient| total * offset + coefficient);
    let tail = one.unless(inside.lt(0.0), -1.0) * (one * high + (one * low + series));
    (tail.unless(is_central, inside * series))
        .unless(is_end, x * f64::INFINITY)
        .unless(is_outside, f64::NAN)
}
