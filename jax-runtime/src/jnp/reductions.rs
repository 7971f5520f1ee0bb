//! Sums, extremes and statistics over axes.

use super::elementwise::to_inexact;
use super::{default_integer, methods};
use crate::axes::{AxisSelection, resolve_axis};
use crate::error::{OrRaise, require};
use crate::ir::{Extremum, Op, Reducer};
use crate::jit::{bind, fused};
use crate::lax::{self, cast, reduce_by};
use crate::shape::{Dims, picked};
use crate::{Array, Axes, DType, Integer, Operand};

/// Runs `body` on `x` and its resolved axes, and puts those axes back if they are to be kept.
#[track_caller]
pub(crate) fn reduction(
    name: &'static str,
    x: Array,
    axes: AxisSelection,
    body: fn(Array, &[usize]) -> Array,
) -> Array {
    fused((name, axes, body), [x], |(name, selection, body), [x]| {
        let axes = selection.resolve(x.ty()).map_err(|error| error.context(name)).or_raise();
        let kept: Dims = (0..x.ndim())
            .map(|axis| if axes.contains(&axis) { 1 } else { x.shape()[axis] })
            .collect();
        let reduced = body(x, &axes);
        if selection.keep { lax::reshape(reduced, &kept) } else { reduced }
    })
}

/// Booleans and narrow integers are added and multiplied at the default width.
fn widened(x: &Array) -> Array {
    let (dtype, wide) = (x.dtype(), default_integer());
    if dtype.is_inexact() || dtype.size() >= wide.size() {
        return x.clone();
    }
    cast(x, if dtype.is_unsigned() { wide.unsigned() } else { wide }, x.is_weak())
}

/// Computes a statistic in floating point of at least 32 bits.
fn statistic(x: Array, compute: impl FnOnce(Array) -> Array) -> Array {
    let x = to_inexact(&x);
    let result = compute(cast(&x, x.dtype().promote(DType::F32), x.is_weak()));
    if x.dtype().size() < 4 { cast(&result, x.dtype(), x.is_weak()) } else { result }
}

fn average(x: &Array, axes: &[usize]) -> Array {
    lax::reduce_sum(x, axes) / picked(x.shape(), axes).iter().product::<usize>()
}

fn variance(x: Array, axes: &[usize]) -> Array {
    let centred = &x - mean(&x, crate::Keep(axes));
    average(&if x.dtype().is_complex() { centred.abs().square() } else { centred.square() }, axes)
}

fn extreme(reducer: Reducer, for_booleans: Reducer, x: Array, axes: &[usize]) -> Array {
    require!(
        !picked(x.shape(), axes).contains(&0),
        "{}: cannot reduce an empty axis of {}",
        reducer.name(),
        x.ty()
    );
    reduce_by(if x.dtype() == DType::Bool { for_booleans } else { reducer }, &x, axes)
}

fn position(extremum: Extremum, x: Array, axes: &[usize]) -> Array {
    let (x, axis) = match *axes {
        [axis] => (x, axis),
        _ => {
            require!(
                axes.len() == x.ndim(),
                "argmax and argmin take one axis or all, got {axes:?} of {}",
                x.ty()
            );
            (x.flatten(), 0)
        }
    };
    let x = if x.dtype() == DType::Bool { x.astype(DType::I32) } else { x };
    bind(Op::ArgReduce { extremum, axis, dtype: default_integer() }, &[&x])
}

macro_rules! reductions {
    ($($(#[$doc:meta])* $name:ident |$x:ident, $axes:ident| $body:expr;)*) => {
        $(
            $(#[$doc])*
            #[track_caller]
            pub fn $name(x: impl Operand, axes: impl Axes) -> Array {
                reduction(stringify!($name), x.to_array(), axes.selection(), |$x, $axes| $body)
            }
        )*

        methods! { $($name(axes: impl Axes) => $name;)* }
    };
}

reductions! {
    /// The sum over `axes`. Booleans and narrow integers are added at the default width.
    ///
    /// ```
    /// assert_eq!(jax::jnp::sum(jax::array![[1, 2], [3, 4]], 0).to_string(), "[4 6]");
    /// ```
    sum |x, axes| lax::reduce_sum(widened(&x), axes);
    /// The product over `axes`.
    prod |x, axes| lax::reduce_prod(widened(&x), axes);
    /// The maximum over `axes`, or NaN if any element is.
    max |x, axes| extreme(Reducer::Max, Reducer::Or, x, axes);
    /// The minimum over `axes`, or NaN if any element is.
    min |x, axes| extreme(Reducer::Min, Reducer::And, x, axes);
    /// Whether any element is nonzero.
    any |x, axes| lax::reduce_or(x.astype(DType::Bool), axes);
    /// Whether every element is nonzero.
    all |x, axes| lax::reduce_and(x.astype(DType::Bool), axes);
    /// The arithmetic mean over `axes`.
    mean |x, axes| statistic(x, |x| average(&x, axes));
    /// The mean squared distance from the mean.
    var |x, axes| statistic(x, |x| variance(x, axes));
    /// The square root of [`var`].
    std |x, axes| statistic(x, |x| variance(x, axes).sqrt());
    /// The index of the first NaN or maximum along one axis, or with `..` in the flattened array.
    argmax |x, axes| position(Extremum::Max, x, axes);
    /// The index of the first NaN or minimum along one axis, or with `..` in the flattened array.
    argmin |x, axes| position(Extremum::Min, x, axes);
}

#[track_caller]
fn running(reducer: Reducer, x: Array, axis: i128) -> Array {
    fused((reducer, axis), [x], |(reducer, axis), [x]| {
        let axis = resolve_axis(axis, x.ndim(), x.ty()).or_raise();
        let x = if x.dtype() == DType::Bool { widened(&x) } else { x };
        bind(Op::Cumulative { reducer, axis, reverse: false }, &[&x])
    })
}

/// The running sum along `axis`.
///
/// ```
/// assert_eq!(jax::jnp::cumsum(jax::array![1, 2, 3], 0).to_string(), "[1 3 6]");
/// ```
#[track_caller]
pub fn cumsum(x: impl Operand, axis: impl Integer) -> Array {
    running(Reducer::Sum, x.to_array(), axis.widened())
}

/// The running product along `axis`.
#[track_caller]
pub fn cumprod(x: impl Operand, axis: impl Integer) -> Array {
    running(Reducer::Product, x.to_array(), axis.widened())
}

methods! {
    cumsum(axis: impl Integer) => cumsum;
    cumprod(axis: impl Integer) => cumprod;
}
