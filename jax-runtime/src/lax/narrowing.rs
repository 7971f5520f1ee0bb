//! A weak integer that meets an array whose dtype may not hold it.
//!
//! Its value is never lost without a word. An operation that has a result for any integer gives
//! that result, and one that needs the integer itself in the array's dtype checks that it fits: at
//! once if the host knows it, and otherwise when the program runs. [`Bounds`] show that most fit.

use std::sync::Arc;

use super::{abs, align, cast, max, min, promoted, select};
use crate::array::{Bounds, Strength, message};
use crate::dtype::{Number, Scalar};
use crate::error::{OrRaise, Result, caller, ensure};
use crate::ir::{Assertion, BinaryOp, CompareOp, Op, Reducer};
use crate::jit::{bind, bind_many, fused};
use crate::{Array, DType, jnp};

/// What an operation does with a weak integer that may not fit.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Excess {
    /// Takes its low bits, on which alone a result that wraps depends.
    Wraps,
    /// Leaves it as it is, for [`across_dtypes`].
    Kept,
    Refused,
}

impl Excess {
    pub fn of(op: &Op) -> Self {
        use BinaryOp::{Add, And, Div, Max, Min, Mul, Or, Rem, Sub, Xor};
        match op {
            Op::Binary(Add | Sub | Mul | And | Or | Xor) => Self::Wraps,
            Op::Binary(Div | Rem | Min | Max) | Op::Compare(_) => Self::Kept,
            _ => Self::Refused,
        }
    }

    /// For the values of a scatter.
    pub fn of_update(combiner: Option<Reducer>) -> Self {
        match combiner {
            Some(Reducer::Sum | Reducer::Product) => Self::Wraps,
            _ => Self::Refused,
        }
    }
}

pub(crate) fn may_not_fit(x: &Array, dtype: DType) -> bool {
    let converts = x.dtype() != dtype && x.is_weak() && dtype.is_integer() && x.size() > 0;
    converts && x.bounds().is_some_and(|bounds| !bounds.fit(dtype))
}

const OF_THE_ARRAY: &str = "the dtype of the array that it meets";

/// Checks that `x` survives taking `dtype`, if it is an integer that the host knows.
pub(crate) fn check_range(x: &Array, dtype: DType) -> Result<()> {
    if let Some(Number::Integer(integer)) = x.known_number() {
        ensure!(!may_not_fit(x, dtype), "{integer} is out of range for {dtype}, {OF_THE_ARRAY}");
    }
    Ok(())
}

/// Converts `x` to the dtype of an array that it meets. A weak integer must fit.
#[track_caller]
pub(crate) fn adopt(x: &Array, dtype: DType, weak: bool) -> Array {
    if !may_not_fit(x, dtype) {
        return cast(x, dtype, weak);
    }
    check_range(x, dtype).or_raise();
    let checked = fused((dtype, caller()), [x.clone()], |(dtype, location), [x]| {
        for (is_above, limit) in limits(&x, dtype) {
            let extreme = if is_above { x.max(..) } else { x.min(..) };
            let failed = if is_above { extreme.gt(limit) } else { extreme.lt(limit) };
            let (message, shown) = message::with_holes(format_args!(
                "{extreme} is out of range for {dtype}, {OF_THE_ARRAY}"
            ));
            let op = Op::Assert(Arc::new(Assertion { message, location }));
            bind_many(op, &Vec::from_iter([&failed].into_iter().chain(&shown)));
        }
        cast(&x, dtype, false)
    });
    checked.with_weakness(weak)
}

/// Gives weak numbers the dtype that they are about to take, while their values are in sight.
#[track_caller]
pub(crate) fn adopt_numbers(operands: &mut [Array], excess: Excess) {
    let may_change =
        |x: &Array| x.spec.strength == Strength::Host || (x.is_weak() && x.dtype().is_integer());
    if !operands.iter().any(may_change) {
        return;
    }
    let common = promoted(operands);
    for x in operands.iter_mut().filter(|x| may_change(x)) {
        let is_host = x.spec.strength == Strength::Host;
        if may_not_fit(x, common.dtype) {
            match excess {
                Excess::Refused => *x = adopt(x, common.dtype, true),
                Excess::Kept if !is_host => {}
                Excess::Wraps if !is_host && common.is_weak() => {}
                _ => check_range(x, common.dtype).or_raise(),
            }
        } else if (is_host || common.dtype.is_integer())
            && let Some(adopted) = x.cast_on_host(common.dtype)
        {
            *x = adopted;
        }
    }
}

/// The ends of `dtype` that `x` may pass, in its own dtype, with whether each is the upper one.
fn limits(x: &Array, dtype: DType) -> impl Iterator<Item = (bool, Array)> {
    let (own, held) = (x.bounds().expect("it is an integer"), Bounds::of(dtype));
    let ends = [(false, held.low, own.low < held.low), (true, held.high, own.high > held.high)];
    ends.into_iter().filter(|end| end.2).map(|(is_upper, limit, _)| {
        (is_upper, Array::from_scalar(Scalar::from_integer(x.dtype(), limit), true))
    })
}

/// Applies an operation that [keeps](Excess::Kept) an integer which may not fit to such operands.
#[track_caller]
pub(crate) fn across_dtypes(op: Op, mut operands: [Array; 2]) -> Array {
    let common = promoted(&operands);
    let (dtype, weak) = (common.dtype, common.is_weak());
    let side = usize::from(operands[0].dtype() == dtype);
    let wide = operands[side].clone();
    match op {
        Op::Compare(op) => {
            let within = bind(Op::Compare(op), &align(op.name(), operands, common).each_ref());
            limits(&wide, dtype).fold(within, |result, (is_above, limit)| {
                let passes = if is_above { wide.gt(limit) } else { wide.lt(limit) };
                select(passes, holds(op, is_above == (side == 0)), result)
            })
        }
        // On the side where the other operand wins, the integer may as well stop at the limit.
        Op::Binary(extreme @ (BinaryOp::Min | BinaryOp::Max)) => {
            let is_min = extreme == BinaryOp::Min;
            let choose = |x: &Array, y| if is_min { min(x, y) } else { max(x, y) };
            let limit = limits(&wide, dtype).find(|&(is_upper, _)| is_upper == is_min);
            let limited = limit.map_or(wide.clone(), |(_, limit)| choose(&wide, limit));
            operands[side] = adopt(&limited, dtype, true);
            bind(op, &align(extreme.name(), operands, common).each_ref())
        }
        _ => divided(op == Op::Binary(BinaryOp::Div), operands, dtype).with_weakness(weak),
    }
}

/// The result of comparing two numbers that differ.
fn holds(op: CompareOp, first_is_greater: bool) -> bool {
    match op {
        CompareOp::Eq => false,
        CompareOp::Ne => true,
        CompareOp::Gt | CompareOp::Ge => first_is_greater,
        CompareOp::Lt | CompareOp::Le => !first_is_greater,
    }
}

/// Divides the magnitudes at the width of the dividend, which a wider divisor need not slow down.
#[track_caller]
fn divided(is_quotient: bool, [x, y]: [Array; 2], dtype: DType) -> Array {
    let [dividend, divisor] = [&x, &y].map(|x| {
        let magnitude = if x.dtype().is_unsigned() { x.clone() } else { abs(x) };
        cast(&magnitude, x.dtype().unsigned(), false)
    });
    let low_bits = cast(&divisor, dividend.dtype(), false);
    let is_larger = cast(&low_bits, divisor.dtype(), false).ne(&divisor);
    let (magnitude, is_negative) = match is_quotient {
        true => (jnp::where_(is_larger, 0, dividend / low_bits), x.lt(0) ^ y.lt(0)),
        false => (jnp::where_(is_larger, &dividend, &dividend % low_bits), x.lt(0)),
    };
    let magnitude = cast(&magnitude, dtype, false);
    let result = jnp::where_(is_negative, 0 - &magnitude, &magnitude);
    let every_bit = Array::from_scalar(Scalar::from_integer(dtype, -1), false);
    if is_quotient { jnp::where_(y.eq(0), every_bit, result) } else { result }
}
