//! Applying a user's function along axes.

use super::arguments::axis_of;
use super::moveaxis;
use crate::axes::resolve_axis;
use crate::error::{OrRaise, require};
use crate::shape::{Dims, concatenated, without};
use crate::{Array, Integer, Operand, Shape, lax, vmap_at};

/// Applies `function` to each line of `x` along `axis`, as by `vmap`. The axes of its result take
/// the place of that axis.
///
/// ```
/// use jax::prelude::*;
///
/// let spread = |line: Array| line.max(..) - line.min(..);
/// assert_eq!(jnp::apply_along_axis(spread, 1, array![[1, 5], [4, 2]]).to_string(), "[4 2]");
/// ```
#[track_caller]
pub fn apply_along_axis(
    function: impl FnOnce(Array) -> Array,
    axis: impl Integer,
    x: impl Operand,
) -> Array {
    let x = x.to_array();
    let axis = axis_of("apply_along_axis", &x, axis);
    let others = without(x.shape(), &[axis]);
    let lines = moveaxis(&x, axis, -1).reshape([others.iter().product(), x.shape()[axis]]);
    let results = vmap_at(lines, function);
    let own = &results.shape()[1..];
    let axes_from = |first| Dims::from_iter(first..first + own.len());
    let results = lax::reshape(&results, &concatenated(&[&others, own]));
    moveaxis(results, &axes_from(others.len())[..], &axes_from(axis)[..])
}

/// Applies `function` to the array and each of `axes` in turn. An axis that it removes is put back
/// with length 1.
///
/// ```
/// use jax::prelude::*;
///
/// let total = jnp::apply_over_axes(|x, axis| x.sum(axis), array![[1, 2], [3, 4]], [0, 1]);
/// assert_eq!(total.to_string(), "[[10]]");
/// ```
#[track_caller]
pub fn apply_over_axes(
    mut function: impl FnMut(Array, usize) -> Array,
    x: impl Operand,
    axes: impl Shape,
) -> Array {
    let mut x = x.to_array();
    let rank = x.ndim();
    for axis in axes.integers() {
        let axis = resolve_axis(axis, rank, x.ty()).or_raise();
        x = function(x, axis);
        if x.ndim() + 1 == rank {
            x = x.expand_dims(axis);
        }
        require!(
            x.ndim() == rank,
            "apply_over_axes: the function must keep all {rank} axes or remove one, got {}",
            x.ty()
        );
    }
    x
}
