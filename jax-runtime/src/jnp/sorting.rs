//! Sorting. It is stable, and puts NaN last.

use super::shapes::axis_of;
use super::{default_integer, methods};
use crate::jit::fused;
use crate::{Array, Integer, Operand, lax};

/// The elements in increasing order along `axis`.
///
/// ```
/// assert_eq!(jax::array![3, 1, 2].sort(0).to_string(), "[1 2 3]");
/// ```
#[track_caller]
pub fn sort(x: impl Operand, axis: impl Integer) -> Array {
    let x = x.to_array();
    let axis = axis_of(&x, axis);
    lax::sort(&[x], axis, 1).remove(0)
}

/// The indices that sort `x` along `axis`.
///
/// ```
/// assert_eq!(jax::array![3, 1, 2].argsort(0).to_string(), "[1 2 0]");
/// ```
#[track_caller]
pub fn argsort(x: impl Operand, axis: impl Integer) -> Array {
    let x = x.to_array();
    fused(axis_of(&x, axis), [x], |axis, [x]| {
        let indices = lax::broadcasted_iota(default_integer(), x.shape(), axis);
        lax::sort(&[x, indices], axis, 1).remove(1)
    })
}

methods! {
    sort(axis: impl Integer) => sort;
    argsort(axis: impl Integer) => argsort;
}
