//! Reading and writing at positions that are known only at run time.

use super::{add, cast, lt, min, select};
use crate::array::Arrays;
use crate::error::require;
use crate::ir::{Op, OutOfBounds, Reducer, Scatter, Window};
use crate::jit::{bind, fused_many};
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

/// `index` in `dtype`, with a negative one counted from the end of an axis of `length`.
pub(crate) fn wrap_index(index: &Array, length: usize, dtype: DType) -> Array {
    require!(index.dtype().is_integer(), "an index must be an integer, got {}", index.ty());
    if index.dtype().is_unsigned() {
        let index =
            if index.dtype() == DType::U64 { min(index, i64::MAX as u64) } else { index.clone() };
        return cast(&index, dtype, false);
    }
    let index = cast(index, dtype, false);
    select(lt(&index, 0), add(&index, length), &index)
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
    let slice = fused_many(sizes, &operands, |sizes, operands| {
        let (x, start) = (&operands[0], &operands[1..]);
        let (window, start) = dynamic_window("dynamic_slice", x, start, sizes);
        Arrays::from_iter([if start.is_empty() {
            x.clone()
        } else {
            gather_windows(x, &start, window)
        }])
    });
    slice[0].clone()
}

/// `x` with `update` written at `start`, which is adjusted as in [`dynamic_slice`].
#[track_caller]
pub fn dynamic_update_slice(x: impl Operand, update: impl Operand, start: &[Array]) -> Array {
    let operands = [&[x.to_array(), update.to_array()], start].concat();
    let updated = fused_many((), &operands, |(), operands| {
        let (x, update, start) = (&operands[0], &operands[1], &operands[2..]);
        let (window, start) = dynamic_window("dynamic_update_slice", x, start, update.shape());
        Arrays::from_iter([if start.is_empty() {
            update.clone()
        } else {
            scatter_windows(x, update, &start, window, None)
        }])
    });
    updated[0].clone()
}
