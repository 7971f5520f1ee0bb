//! Reading and writing at positions that are known only at run time.

use super::{add, cast, check_axis, expand_dims, lt, min, select, squeeze};
use crate::error::require;
use crate::ir::{Op, OutOfBounds, Reducer, Scatter, Window};
use crate::jit::{bind, fused, fused_list};
use crate::shape::replaced;
use crate::{Array, DType, Operand};

/// A signed dtype that holds every value of `indices`, `u64`s aside, and every position in `x`.
pub(crate) fn index_dtype<'a>(x: &Array, indices: impl IntoIterator<Item = &'a Array>) -> DType {
    let fits = |index: &Array| match index.literal().map(|scalar| scalar.number()) {
        Some(crate::dtype::Number::Integer(integer)) => i32::try_from(integer).is_ok(),
        _ => index.dtype().promote(DType::I32) == DType::I32,
    };
    let is_short = x.shape().iter().all(|&length| i32::try_from(length).is_ok());
    if is_short && indices.into_iter().all(fits) { DType::I32 } else { DType::I64 }
}

/// `index` in the signed `dtype`. One that is too large stays out of range.
pub(super) fn signed_index(index: &Array, dtype: DType) -> Array {
    require!(index.dtype().is_integer(), "an index must be an integer, got {}", index.ty());
    let index =
        if index.dtype() == DType::U64 { min(index, i64::MAX as u64) } else { index.clone() };
    cast(&index, dtype, false)
}

/// `index` in `dtype`, with a negative one counted from the end of an axis of `length`.
pub(crate) fn wrap_index(index: &Array, length: usize, dtype: DType) -> Array {
    let signed = signed_index(index, dtype);
    if index.dtype().is_unsigned() {
        signed
    } else {
        select(lt(&signed, 0), add(&signed, length), &signed)
    }
}

#[track_caller]
pub(crate) fn gather_windows(x: &Array, indices: &[Array], window: Window) -> Array {
    bind(Op::Gather(Box::new(window)), &Vec::from_iter([x].into_iter().chain(indices)))
}

#[track_caller]
pub(crate) fn scatter_windows(
    x: &Array,
    updates: &Array,
    indices: &[Array],
    window: Window,
    combiner: Option<Reducer>,
) -> Array {
    bind(
        Op::Scatter(Box::new(Scatter { window, combiner })),
        &Vec::from_iter([x, updates].into_iter().chain(indices)),
    )
}

/// The window of a dynamic slice, and its wrapped start.
fn dynamic_window(name: &str, x: &Array, start: &[Array], sizes: &[usize]) -> (Window, Vec<Array>) {
    let scalars = start.len() == x.ndim() && start.iter().all(|index| index.ndim() == 0);
    require!(scalars, "{name}: needs one scalar index for each axis of {}", x.ty());
    let fits =
        sizes.len() == x.ndim() && sizes.iter().zip(x.shape()).all(|(size, length)| size <= length);
    require!(fits, "{name}: a slice of shape {sizes:?} must fit in {}", x.ty());
    let dtype = index_dtype(x, start);
    let start =
        start.iter().zip(x.shape()).map(|(index, &length)| wrap_index(index, length, dtype));
    let axes = (0..x.ndim()).collect();
    (
        Window { axes, sizes: sizes.into(), out_of_bounds: OutOfBounds::Clamp, unique: true },
        start.collect(),
    )
}

/// The slice of shape `sizes` at `start`. A negative index counts from the end, and a slice that
/// does not fit moves to the nearest place where it does.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(lax::dynamic_slice(jnp::arange(5), &[4.into()], &[2]).to_string(), "[3 4]");
/// ```
#[track_caller]
pub fn dynamic_slice(x: impl Operand, start: &[Array], sizes: &[usize]) -> Array {
    let operands = [&[x.to_array()], start].concat();
    fused_list(sizes, &operands, |sizes, operands| {
        let (x, start) = (&operands[0], &operands[1..]);
        let (window, start) = dynamic_window("dynamic_slice", x, start, sizes);
        if start.is_empty() { x.clone() } else { gather_windows(x, &start, window) }
    })
}

/// `x` with `update` written at `start`, which is adjusted as in [`dynamic_slice`].
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(lax::dynamic_update_slice(jnp::arange(4), array![8, 9], &[1.into()]).to_string(), "[0 8 9 3]");
/// ```
#[track_caller]
pub fn dynamic_update_slice(x: impl Operand, update: impl Operand, start: &[Array]) -> Array {
    let operands = [&[x.to_array(), update.to_array()], start].concat();
    fused_list((), &operands, |(), operands| {
        let (x, update, start) = (&operands[0], &operands[1], &operands[2..]);
        let (window, start) = dynamic_window("dynamic_update_slice", x, start, update.shape());
        if start.is_empty() {
            update.clone()
        } else {
            scatter_windows(x, update, &start, window, None)
        }
    })
}

/// A start for every axis: `start` on `axis`, and zero on the others.
fn start_on_axis(x: &Array, start: Array, axis: usize) -> Vec<Array> {
    (0..x.ndim()).map(|other| if other == axis { start.clone() } else { 0.into() }).collect()
}

/// [`dynamic_slice`] on one axis.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(lax::dynamic_slice_in_dim(jnp::arange(5), 1, 2, 0).to_string(), "[1 2]");
/// ```
#[track_caller]
pub fn dynamic_slice_in_dim(
    x: impl Operand,
    start: impl Operand,
    size: usize,
    axis: usize,
) -> Array {
    fused((size, axis), [x.to_array(), start.unsettled()], |(size, axis), [x, start]| {
        check_axis("dynamic_slice_in_dim", &x, axis);
        dynamic_slice(&x, &start_on_axis(&x, start, axis), &replaced(x.shape(), axis, size))
    })
}

/// The slice at `index` on `axis`, which stays if `keep_axis`. The index wraps and is clamped.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(lax::dynamic_index_in_dim(array![[1, 2], [3, 4]], 1, 1, false).to_string(), "[2 4]");
/// ```
#[track_caller]
pub fn dynamic_index_in_dim(
    x: impl Operand,
    index: impl Operand,
    axis: usize,
    keep_axis: bool,
) -> Array {
    let slice = dynamic_slice_in_dim(x, index, 1, axis);
    if keep_axis { slice } else { squeeze(slice, &[axis]) }
}

/// [`dynamic_update_slice`] on one axis.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(lax::dynamic_update_slice_in_dim(jnp::arange(4), array![8, 9], 1, 0).to_string(), "[0 8 9 3]");
/// ```
#[track_caller]
pub fn dynamic_update_slice_in_dim(
    x: impl Operand,
    update: impl Operand,
    start: impl Operand,
    axis: usize,
) -> Array {
    fused(axis, [x.to_array(), update.to_array(), start.unsettled()], |axis, [x, update, start]| {
        check_axis("dynamic_update_slice_in_dim", &x, axis);
        dynamic_update_slice(&x, update, &start_on_axis(&x, start, axis))
    })
}

/// `x` with `update` written at `index` on `axis`. The update may lack that axis.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(lax::dynamic_update_index_in_dim(jnp::arange(3), 9, 1, 0).to_string(), "[0 9 2]");
/// ```
#[track_caller]
pub fn dynamic_update_index_in_dim(
    x: impl Operand,
    update: impl Operand,
    index: impl Operand,
    axis: usize,
) -> Array {
    let (x, mut update) = (x.to_array(), update.unsettled());
    check_axis("dynamic_update_index_in_dim", &x, axis);
    if update.adapts_to(x.dtype()) {
        update = super::adopt(&update, x.dtype(), true);
    }
    if update.ndim() + 1 == x.ndim() {
        update = expand_dims(update, &[axis]);
    }
    dynamic_update_slice_in_dim(x, update, index, axis)
}
