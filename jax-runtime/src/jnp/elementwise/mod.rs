//! Elementwise functions: promotion and broadcasting around the primitives of `lax`.

mod arithmetic;
mod choice;
mod complex;
mod exponential;
mod floats;
mod logic;
mod trigonometric;

pub use arithmetic::*;
pub use choice::*;
pub use complex::*;
pub use exponential::*;
pub use floats::*;
pub use logic::*;
pub use trigonometric::*;

use crate::config::X64;
use crate::dtype::Promotable;
use crate::error::require;
use crate::ir::{BinaryOp, Op};
use crate::jit::fused;
use crate::lax::{Excess, adopt_numbers, align_or_keep, bind_aligned, cast, promoted};
use crate::{Array, DType};

/// The floating-point type in which integers and booleans are computed.
pub(crate) fn inexact(x: Promotable) -> Promotable {
    x.inexact(X64.get())
}

#[track_caller]
pub(crate) fn to_inexact(x: &Array) -> Array {
    cast(x, inexact(x.spec.promotable()).dtype, x.is_weak())
}

/// The inexact dtype in which `operands` meet.
pub(crate) fn promoted_inexact(operands: &[Array]) -> DType {
    inexact(promoted(operands)).dtype
}

/// The operands in the dtype that they promote to.
pub(crate) fn to_common<const N: usize>(operands: [Array; N]) -> [Array; N] {
    let common = promoted(&operands);
    operands.map(|x| cast(&x, common.dtype, common.is_weak()))
}

/// Converts `operands` to the inexact dtype in which they meet, without broadcasting.
#[track_caller]
pub(crate) fn to_common_inexact<const N: usize>(operands: [Array; N]) -> [Array; N] {
    let common = inexact(promoted(&operands));
    operands.map(|x| cast(&x, common.dtype, common.is_weak()))
}

/// `x` in floating point of at least 32 bits.
#[track_caller]
pub(crate) fn to_full_precision(x: &Array) -> Array {
    let x = to_inexact(x);
    cast(&x, x.dtype().promote(DType::F32), x.is_weak())
}

/// Computes in floating point of at least 32 bits, so that a 16-bit result is rounded only once.
#[track_caller]
pub(crate) fn in_full_precision(x: &Array, compute: impl FnOnce(Array) -> Array) -> Array {
    let (dtype, result) = (inexact(x.spec.promotable()).dtype, compute(to_full_precision(x)));
    if dtype.size() < 4 { cast(&result, dtype, x.is_weak()) } else { result }
}

#[track_caller]
pub(crate) fn require_real(name: &str, x: &Array) {
    require!(!x.dtype().is_complex(), "{name}: needs a real dtype, got {}", x.ty());
}

/// Runs `body` on two operands that have been promoted and broadcast, but for an integer that
/// `excess` keeps.
#[track_caller]
pub(crate) fn pairwise(
    name: &'static str,
    excess: Excess,
    mut operands: [Array; 2],
    body: fn(Array, Array) -> Array,
) -> Array {
    adopt_numbers(&mut operands, excess);
    fused((name, excess, body), operands, |(name, excess, body), operands| {
        let [x, y] = align_or_keep(name, operands, excess);
        body(x, y)
    })
}

/// As [`pairwise`] for a function of floats. A weak integer need not fit the dtype of the integers
/// that it meets, as in `divide(samples, 32768)`, since both become floats.
#[track_caller]
pub(crate) fn pairwise_inexact(
    name: &'static str,
    mut operands: [Array; 2],
    body: fn(Array, Array) -> Array,
) -> Array {
    for (own, other) in [(0, 1), (1, 0)] {
        let (dtype, number) = (operands[own].dtype(), &operands[other]);
        let may_not_fit = || match number.host_integer() {
            Some(number) => !dtype.integer_range().contains(&number),
            None => number.is_weak() && number.dtype().is_integer() && number.dtype() != dtype,
        };
        if dtype.is_integer() && operands[own].host_integer().is_none() && may_not_fit() {
            operands[own] = to_inexact(&operands[own]);
        }
    }
    pairwise(name, Excess::Refused, operands, body)
}

/// Applies a primitive to aligned operands. Booleans add by `or` and multiply by `and`.
pub(crate) fn arithmetic(op: BinaryOp, x: Array, y: Array) -> Array {
    let op = match (op, x.dtype()) {
        (BinaryOp::Add | BinaryOp::Max, DType::Bool) => BinaryOp::Or,
        (BinaryOp::Mul | BinaryOp::Min, DType::Bool) => BinaryOp::And,
        (BinaryOp::ShiftRightArithmetic, dtype) if dtype.is_unsigned() => {
            BinaryOp::ShiftRightLogical
        }
        _ => op,
    };
    bind_aligned(Op::Binary(op), x, y)
}

macro_rules! unary {
    ($($(#[$doc:meta])* $name:ident |$x:ident| $body:expr;)*) => {$(
        $(#[$doc])*
        #[track_caller]
        pub fn $name(x: impl $crate::Operand) -> $crate::Array {
            $crate::jit::fused((), [x.to_array()], |(), [$x]| $body)
        }
    )*};
}

macro_rules! binary {
    (@call inexact: $($arguments:expr),*) => { super::pairwise_inexact($($arguments),*) };
    (@call $excess:ident: $name:expr, $($arguments:expr),*) => {
        super::pairwise($name, $crate::lax::Excess::$excess, $($arguments),*)
    };
    (@call $($arguments:expr),*) => { binary!(@call Refused: $($arguments),*) };
    ($($(#[$doc:meta])* $name:ident $(($kind:ident))? |$x:ident, $y:ident| $body:expr;)*) => {$(
        $(#[$doc])*
        #[track_caller]
        pub fn $name(x: impl $crate::Operand, y: impl $crate::Operand) -> $crate::Array {
            binary!(@call $($kind:)? stringify!($name), [x.unsettled(), y.unsettled()], |$x, $y| $body)
        }
    )*};
}

use {binary, unary};
