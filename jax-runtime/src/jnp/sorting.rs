//! Sorting. It is stable, and takes NaN for the largest number.

use super::arguments::{axis_of, part};
use super::{default_integer, methods};
use crate::error::require;
use crate::jit::{fused, fused_list};
use crate::{Array, Integer, Operand, lax};

/// The direction of a sequence.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Order {
    /// From the smallest to the largest.
    #[default]
    Ascending,
    /// From the largest to the smallest.
    Descending,
}

impl Order {
    /// The axes to reverse after an ascending sort along `axis`.
    fn reversed(self, axis: usize) -> Vec<usize> {
        if self == Self::Descending { vec![axis] } else { Vec::new() }
    }
}

/// The indices that sort by `keys` in turn. Reversing before as well keeps a descending sort stable.
fn sorting_indices(keys: &[Array], axis: usize, order: Order) -> Array {
    let indices = lax::broadcasted_iota(default_integer(), keys[0].shape(), axis);
    let reverse = |x: &Array| lax::rev(x, &order.reversed(axis));
    let operands: Vec<_> = keys.iter().chain([&indices]).map(reverse).collect();
    reverse(&lax::sort(&operands, axis, keys.len())[keys.len()])
}

/// The elements in increasing order along `axis`, with NaN last.
///
/// ```
/// assert_eq!(jax::array![3, 1, 2].sort(0).to_string(), "[1 2 3]");
/// ```
#[track_caller]
pub fn sort(x: impl Operand, axis: impl Integer) -> Array {
    sort_with(x, axis, Order::Ascending)
}

/// [`sort`] in either order.
///
/// ```
/// use jax::jnp::{Order, sort_with};
/// assert_eq!(sort_with(jax::array![3, 1, 2], 0, Order::Descending).to_string(), "[3 2 1]");
/// ```
#[track_caller]
pub fn sort_with(x: impl Operand, axis: impl Integer, order: Order) -> Array {
    let x = x.to_array();
    fused((axis_of("sort", &x, axis), order), [x], |(axis, order), x| {
        lax::rev(&lax::sort(&x, axis, 1)[0], &order.reversed(axis))
    })
}

/// The indices that sort `x` along `axis`.
///
/// ```
/// assert_eq!(jax::array![3, 1, 2].argsort(0).to_string(), "[1 2 0]");
/// ```
#[track_caller]
pub fn argsort(x: impl Operand, axis: impl Integer) -> Array {
    argsort_with(x, axis, Order::Ascending)
}

/// [`argsort`] in either order.
///
/// ```
/// use jax::jnp::{Order, argsort_with};
/// assert_eq!(argsort_with(jax::array![1, 3, 1], 0, Order::Descending).to_string(), "[1 0 2]");
/// ```
#[track_caller]
pub fn argsort_with(x: impl Operand, axis: impl Integer, order: Order) -> Array {
    let x = x.to_array();
    fused((axis_of("argsort", &x, axis), order), [x], |(axis, order), x| {
        sorting_indices(&x, axis, order)
    })
}

/// The indices that sort by the last of `keys`, and where it ties by the one before, and so on.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(jnp::lexsort([array![2, 1, 0], array![5, 5, 7]], 0).to_string(), "[1 0 2]");
/// ```
#[track_caller]
pub fn lexsort(keys: impl IntoIterator<Item: Operand>, axis: impl Integer) -> Array {
    let mut keys: Vec<_> = keys.into_iter().map(|key| key.to_array()).collect();
    require!(!keys.is_empty(), "lexsort: there must be at least one key");
    keys.reverse();
    fused_list(axis_of("lexsort", &keys[0], axis), &keys, |axis, keys| {
        sorting_indices(keys, axis, Order::Ascending)
    })
}

/// The last axis sorted by real and then imaginary parts, as complex numbers.
///
/// ```
/// assert_eq!(jax::jnp::sort_complex(jax::array![2, 1]).to_string(), "[1.+0.j 2.+0.j]");
/// ```
#[track_caller]
pub fn sort_complex(x: impl Operand) -> Array {
    fused((), [x.to_array()], |(), [x]| {
        let sorted = super::elementwise::to_inexact(&sort(x, -1));
        lax::cast(&sorted, sorted.dtype().promote(crate::DType::C64), false)
    })
}

/// Sorts `x` with `sort`, and rearranges what comes after place `kth` with `rest`.
#[track_caller]
fn partitioned(
    name: &str,
    x: Array,
    (kth, axis): (i128, usize),
    steps: [fn(Array, usize) -> Array; 2],
) -> Array {
    let length = x.shape()[axis] as i128;
    require!(
        (-length..length).contains(&kth),
        "{name}: {kth} is out of range for axis {axis} of {}",
        x.ty()
    );
    fused(
        (kth.rem_euclid(length) as usize + 1, axis, steps),
        [x],
        |(count, axis, [sort, rest]), [x]| {
            let sorted = sort(x, axis);
            let larger = part(&sorted, axis, count..sorted.shape()[axis]);
            lax::concatenate(&[part(&sorted, axis, 0..count), rest(larger, axis)], axis)
        },
    )
}

/// The elements along `axis` with the one that sorts to place `kth` there, the smaller ones before
/// it and the larger ones after.
///
/// ```
/// assert_eq!(jax::jnp::partition(jax::array![4, 1, 3, 2], 1, 0).to_string(), "[1 2 4 3]");
/// ```
#[track_caller]
pub fn partition(x: impl Operand, kth: impl Integer, axis: impl Integer) -> Array {
    let x = x.to_array();
    let place = (kth.widened(), axis_of("partition", &x, axis));
    partitioned("partition", x, place, [sort, super::flip])
}

/// Indices that [`partition`] `x`. Those after place `kth` are in increasing order.
///
/// ```
/// assert_eq!(jax::jnp::argpartition(jax::array![4, 1, 3, 2], 1, 0).to_string(), "[1 3 0 2]");
/// ```
#[track_caller]
pub fn argpartition(x: impl Operand, kth: impl Integer, axis: impl Integer) -> Array {
    let x = x.to_array();
    let place = (kth.widened(), axis_of("argpartition", &x, axis));
    partitioned("argpartition", x, place, [argsort, sort])
}

methods! {
    sort(axis: impl Integer) => sort;
    argsort(axis: impl Integer) => argsort;
}
