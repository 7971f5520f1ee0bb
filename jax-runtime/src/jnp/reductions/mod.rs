//! Sums, extremes and statistics over axes.

mod cumulative;
mod folds;
mod moments;
mod quantiles;

use std::hash::Hash;

pub use cumulative::*;
pub use folds::*;
pub use moments::*;
pub use quantiles::*;

use crate::axes::AxisSelection;
use crate::config::X64;
use crate::error::{Error, OrRaise, error, require};
use crate::jit::fused;
use crate::lax::{self, cast};
use crate::shape::{broadcast_shapes, concatenated, picked};
use crate::{Array, rules};

/// Runs `body` on `x` and its resolved axes, and puts those axes back if they are to be kept.
#[track_caller]
pub(crate) fn reduction(
    name: &'static str,
    x: Array,
    axes: AxisSelection,
    body: fn(Array, &[usize]) -> Array,
) -> Array {
    reduction_with(name, [x], axes, body, |body, [x], axes| body(x, axes))
}

type Reducing<P, const N: usize> = fn(P, [Array; N], &[usize]) -> Array;

/// As [`reduction`] of the first operand. `body` may put axes of its own before those that remain.
#[track_caller]
fn reduction_with<P: Hash, const N: usize>(
    name: &'static str,
    operands: [Array; N],
    axes: AxisSelection,
    parameters: P,
    body: Reducing<P, N>,
) -> Array {
    fused((name, axes, parameters, body), operands, |(name, chosen, parameters, body), operands| {
        let ty = operands[0].ty().clone();
        let explain = |error: Error| match name {
            // On a Rust number these methods take another number.
            "max" | "min" if ty.ndim() == 0 => {
                error!(
                    Type,
                    "{name}: {}; to compare two numbers, use `{name}imum`",
                    error.message()
                )
            }
            _ => error.context(name),
        };
        let axes = chosen.resolve(&ty).map_err(explain).or_raise();
        let reduced = body(parameters, operands, &axes);
        if !chosen.keep {
            return reduced;
        }
        let own = &reduced.shape()[..reduced.ndim() + axes.len() - ty.ndim()];
        let kept = rules::shape(ty.ndim(), |solver| solver.reduce(&ty.shape, &axes, true));
        lax::reshape(&reduced, &concatenated(&[own, &kept]))
    })
}

/// How many elements each result stands for.
fn count(x: &Array, axes: &[usize]) -> usize {
    picked(x.shape(), axes).iter().product()
}

/// Booleans and narrow integers are added and multiplied at the default width.
fn widened(x: &Array) -> Array {
    let dtype = x.dtype().summed(X64.get());
    if dtype == x.dtype() { x.clone() } else { cast(x, dtype, x.is_weak()) }
}

/// A mask that is given, or else one that keeps every element of `x`.
#[track_caller]
fn mask_for(name: &str, x: &Array, mask: Option<Array>) -> Array {
    let mask = mask.unwrap_or_else(|| Array::from(true));
    let fits = broadcast_shapes(x.shape(), mask.shape()).is_some_and(|shape| *shape == *x.shape());
    require!(
        fits && mask.dtype() == crate::DType::Bool,
        "{name}: the mask must be boolean and broadcast to {}, got {}",
        x.ty(),
        mask.ty()
    );
    mask
}

macro_rules! reductions {
    ($($(#[$doc:meta])* $name:ident |$x:ident, $axes:ident| $body:expr;)*) => {$(
        $(#[$doc])*
        #[track_caller]
        pub fn $name(x: impl Operand, axes: impl Axes) -> Array {
            super::reduction(stringify!($name), x.to_array(), axes.selection(), |$x, $axes| $body)
        }
    )*};
}

use reductions;
