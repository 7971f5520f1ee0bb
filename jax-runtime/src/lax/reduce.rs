//! Primitives that combine elements: reductions and running totals.

use super::example;
use crate::ir::{Extremum, Op, Reducer};
use crate::jit::bind;
use crate::shape::Dims;
use crate::{Array, DType, Operand};

#[track_caller]
pub(crate) fn reduce_by(reducer: Reducer, x: &Array, axes: &[usize]) -> Array {
    let mut axes = Dims::from_slice(axes);
    axes.sort_unstable();
    bind(Op::Reduce { reducer, axes }, &[x])
}

macro_rules! reductions {
    ($($(#[$doc:meta])* $name:ident $reducer:ident $arguments:tt => $shown:literal;)*) => {$(
        $(#[$doc])*
        #[doc = example!($name $arguments => $shown)]
        #[track_caller]
        pub fn $name(x: impl Operand, axes: &[usize]) -> Array {
            reduce_by(Reducer::$reducer, &x.to_array(), axes)
        }
    )*};
}

reductions! {
    /// The sum over `axes`.
    reduce_sum Sum (array![[1, 2], [3, 4]], &[0]) => "[4 6]";
    /// The product over `axes`.
    reduce_prod Product (array![[1, 2], [3, 4]], &[0]) => "[3 8]";
    /// The maximum over `axes`, or NaN if any element is.
    reduce_max Max (array![[1, 2], [3, 4]], &[1]) => "[2 4]";
    /// The minimum over `axes`, or NaN if any element is.
    reduce_min Min (array![[1, 2], [3, 4]], &[1]) => "[1 3]";
    /// The bitwise and over `axes`.
    reduce_and And (array![0b110, 0b011], &[0]) => "2";
    /// The bitwise or over `axes`.
    reduce_or Or (array![0b110, 0b011], &[0]) => "7";
    /// The bitwise exclusive or over `axes`.
    reduce_xor Xor (array![0b110, 0b011], &[0]) => "5";
}

macro_rules! cumulative {
    ($($(#[$doc:meta])* $name:ident $reducer:ident $arguments:tt => $shown:literal;)*) => {$(
        $(#[$doc])*
        #[doc = example!($name $arguments => $shown)]
        #[track_caller]
        pub fn $name(x: impl Operand, axis: usize, reverse: bool) -> Array {
            bind(Op::Cumulative { reducer: Reducer::$reducer, axis, reverse }, &[&x.to_array()])
        }
    )*};
}

cumulative! {
    /// The running sum along `axis`, from its end if `reverse`.
    cumsum Sum (array![1, 2, 3], 0, false) => "[1 3 6]";
    /// The running product along `axis`, from its end if `reverse`.
    cumprod Product (array![1, 2, 3], 0, true) => "[6 6 3]";
    /// The running maximum along `axis`, from its end if `reverse`.
    cummax Max (array![1, 3, 2], 0, false) => "[1 3 3]";
    /// The running minimum along `axis`, from its end if `reverse`.
    cummin Min (array![2, 3, 1], 0, false) => "[2 2 1]";
}

/// The index along `axis` of the first NaN, or else of the first maximum.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(lax::argmax(array![1, 3, 3], 0, DType::I32).to_string(), "1");
/// ```
#[track_caller]
pub fn argmax(x: impl Operand, axis: usize, dtype: DType) -> Array {
    bind(Op::ArgReduce { extremum: Extremum::Max, axis, dtype }, &[&x.to_array()])
}

/// The index along `axis` of the first NaN, or else of the first minimum.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(lax::argmin(array![2, 3, 1], 0, DType::I32).to_string(), "2");
/// ```
#[track_caller]
pub fn argmin(x: impl Operand, axis: usize, dtype: DType) -> Array {
    bind(Op::ArgReduce { extremum: Extremum::Min, axis, dtype }, &[&x.to_array()])
}
