//! Primitives that combine elements: reductions, running totals, products and sorting.

use crate::ir::{Dot, Extremum, Op, Reducer};
use crate::jit::{bind, bind_many};
use crate::shape::Dims;
use crate::{Array, DType, Operand};

#[track_caller]
pub(crate) fn reduce_by(reducer: Reducer, x: &Array, axes: &[usize]) -> Array {
    let mut axes = Dims::from_slice(axes);
    axes.sort_unstable();
    bind(Op::Reduce { reducer, axes }, &[x])
}

macro_rules! reductions {
    ($($(#[$doc:meta])* $name:ident $reducer:ident;)*) => {$(
        $(#[$doc])*
        #[track_caller]
        pub fn $name(x: impl Operand, axes: &[usize]) -> Array {
            reduce_by(Reducer::$reducer, &x.to_array(), axes)
        }
    )*};
}

reductions! {
    /// The sum over `axes`.
    reduce_sum Sum;
    /// The product over `axes`.
    reduce_prod Product;
    /// The maximum over `axes`, or NaN if any element is.
    reduce_max Max;
    /// The minimum over `axes`, or NaN if any element is.
    reduce_min Min;
    /// The bitwise and over `axes`.
    reduce_and And;
    /// The bitwise or over `axes`.
    reduce_or Or;
    /// The bitwise exclusive or over `axes`.
    reduce_xor Xor;
}

macro_rules! cumulative {
    ($($(#[$doc:meta])* $name:ident $reducer:ident;)*) => {$(
        $(#[$doc])*
        #[track_caller]
        pub fn $name(x: impl Operand, axis: usize, reverse: bool) -> Array {
            bind(Op::Cumulative { reducer: Reducer::$reducer, axis, reverse }, &[&x.to_array()])
        }
    )*};
}

cumulative! {
    /// The running sum along `axis`, from its end if `reverse`.
    cumsum Sum;
    /// The running product along `axis`, from its end if `reverse`.
    cumprod Product;
    /// The running maximum along `axis`, from its end if `reverse`.
    cummax Max;
    /// The running minimum along `axis`, from its end if `reverse`.
    cummin Min;
}

/// The index along `axis` of the first NaN, or else of the first maximum.
#[track_caller]
pub fn argmax(x: impl Operand, axis: usize, dtype: DType) -> Array {
    bind(Op::ArgReduce { extremum: Extremum::Max, axis, dtype }, &[&x.to_array()])
}

/// The index along `axis` of the first NaN, or else of the first minimum.
#[track_caller]
pub fn argmin(x: impl Operand, axis: usize, dtype: DType) -> Array {
    bind(Op::ArgReduce { extremum: Extremum::Min, axis, dtype }, &[&x.to_array()])
}

/// Multiplies, and sums over the `contracting` axes of `x` and of `y`, separately for each index
/// of their `batch` axes. The result has the batch axes, the other axes of `x`, then those of `y`.
///
/// ```
/// use jax::prelude::*;
///
/// let rows = array![[1, 2], [3, 4]];
/// assert_eq!(lax::dot_general(&rows, &rows, (&[1], &[1]), (&[0], &[0])).to_string(), "[ 5 25]");
/// ```
#[track_caller]
pub fn dot_general(
    x: impl Operand,
    y: impl Operand,
    contracting: (&[usize], &[usize]),
    batch: (&[usize], &[usize]),
) -> Array {
    let dot = Dot {
        contracting: [contracting.0.into(), contracting.1.into()],
        batch: [batch.0.into(), batch.1.into()],
    };
    bind(Op::Dot(Box::new(dot)), &[&x.to_array(), &y.to_array()])
}

/// Stably sorts arrays of one shape along `axis`, by the first `keys` of them in turn. NaN is last.
#[track_caller]
pub fn sort(operands: &[Array], axis: usize, keys: usize) -> Vec<Array> {
    let sorted = bind_many(Op::Sort { axis, keys }, &Vec::from_iter(operands));
    sorted.into_iter().zip(operands).map(|(sorted, x)| sorted.with_weakness(x.is_weak())).collect()
}
