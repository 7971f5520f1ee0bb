//! What the special functions are built with.
//!
//! A formula sees `float32` or `float64` operands of one type, and evaluates all of its branches.
//! Where it is differentiated automatically, a branch that is not taken gets a harmless argument,
//! because reverse mode would multiply its infinite slope by zero.

use crate::error::require;
use crate::jit::fused;
use crate::jnp::{self, inexact};
use crate::{Array, DType, Operand, custom_jvp, jvp, lax};

type Formula<const N: usize> = fn([&Array; N]) -> Array;

/// Defines public functions, each from an example and a formula.
macro_rules! functions {
    ($($(#[$doc:meta])* $name:ident $example:tt ~ $shown:literal, |$($x:ident),*| $body:expr;)*) => {$(
        $(#[$doc])*
        #[doc = concat!(
            "\n```\nlet y = jax::special::", stringify!($name), stringify!($example),
            ";\nassert_eq!(format!(\"{y:.4}\"), ", stringify!($shown), ");\n```"
        )]
        #[track_caller]
        pub fn $name($($x: impl $crate::Operand),*) -> Array {
            super::formula::evaluate(stringify!($name), [$($x.unsettled()),*], |[$($x),*]| $body)
        }
    )*};
}

pub(super) use functions;

#[track_caller]
pub(super) fn evaluate<const N: usize>(
    name: &'static str,
    mut operands: [Array; N],
    formula: Formula<N>,
) -> Array {
    lax::adopt_numbers(&mut operands, lax::Excess::Wraps);
    fused((name, formula), operands, |(name, formula), operands| {
        let common = inexact(lax::promoted(&operands));
        require!(common.dtype.is_float(), "{name}: needs real numbers, got {}", common.dtype);
        let wide = common.dtype.promote(DType::F32);
        let operands = lax::align(name, operands, common).map(|x| lax::cast(&x, wide, false));
        lax::cast(&formula(operands.each_ref()), common.dtype, common.is_weak())
    })
}

/// `value` of `x`, with a partial derivative for each operand. A slope is computed only if its
/// operand varies, so it cannot spoil the derivative in another.
pub(super) fn with_slopes<const N: usize>(
    x: [&Array; N],
    value: Formula<N>,
    slopes: [Formula<N>; N],
) -> Array {
    let held = x.map(lax::stop_gradient);
    (0..N).fold(value(held.each_ref()), |y, varied| {
        let rule = |operand: &Array, _: &Array, tangent: &Array| {
            let mut x = x;
            x[varied] = operand;
            tangent * slopes[varied](x)
        };
        custom_jvp(|_: &Array| y.clone(), rule)(x[varied])
    })
}

/// The derivative of an elementwise function, in forward mode, which stores no step of a loop.
pub(super) fn slope_of(function: impl Fn(&Array) -> Array, x: &Array) -> Array {
    jvp(function)(x, &jnp::ones_like(x)).1
}

/// One choice for `float32` and another for `float64`.
pub(super) fn by_precision<T>(x: &Array, single: T, double: T) -> T {
    if x.dtype() == DType::F64 { double } else { single }
}

/// Applies `step` for each `n` from `depth` down to 1. A series or a continued fraction that is
/// evaluated so is stable, always ends, and has a derivative that converges with its value.
pub(super) fn descend(
    depth: Array,
    initial: Array,
    step: impl Fn(&Array, Array) -> Array,
) -> Array {
    let dtype = initial.dtype();
    lax::fori_loop(0, &depth, initial, |done, rest| step(&(&depth - done).astype(dtype), rest))
}

/// `a + b`, and what its rounding lost.
pub(super) fn exact_sum(a: &Array, b: &Array) -> (Array, Array) {
    let (sum, is_first_larger) = (a + b, &a.abs().ge(b.abs()));
    let lost = a.unless(is_first_larger, b) - (&sum - b.unless(is_first_larger, a));
    (sum, lost)
}

/// The polynomial with these coefficients, the constant first.
pub(super) fn horner(x: &Array, coefficients: impl DoubleEndedIterator<Item: Operand>) -> Array {
    let mut coefficients = coefficients.rev();
    let highest = lax::full_like(x, coefficients.next().expect("there is a coefficient"));
    coefficients.fold(highest, |rest, coefficient| rest * x + coefficient)
}

/// An approximation for each precision, in powers of the distance from `centre`.
pub(super) struct Polynomial {
    pub centre: f64,
    pub single: &'static [f64],
    pub double: &'static [f64],
}

impl Polynomial {
    pub fn at(&self, x: &Array) -> Array {
        horner(&(x - self.centre), by_precision(x, self.single, self.double).iter())
    }
}
