//! Finding nonzero elements, and places in sorted arrays.
//!
//! A function whose result's size depends on data reads that size back from the device, so it works
//! only eagerly. Its `_with` variant takes the size, and can be traced.

use super::arguments::{index_dtype_for, laid_along, one_axis, part, require_axes, require_vector};
use super::taking::taken;
use super::{Mode, stack, unravel_index, where_, zeros_with};
use crate::error::{OrRaise, error, raise, require};
use crate::jit::{fused, fused_many};
use crate::lax::{self, cast};
use crate::{Array, Axes, DType, Operand};

/// The size of a result that would otherwise depend on data. The result is cut short or padded.
///
/// A function that takes these also takes a size, or a size and a fill value as a pair.
#[derive(Clone, Debug, Default)]
pub struct SizeOptions {
    /// With `None` the size is the true one, and the function cannot be traced.
    pub size: Option<usize>,
    /// The scalar to pad with. The default is zero, but for sets other than `setdiff1d` their
    /// smallest element.
    pub fill_value: Option<Array>,
}

impl From<usize> for SizeOptions {
    fn from(size: usize) -> Self {
        Self { size: Some(size), fill_value: None }
    }
}

impl<T: Operand> From<(usize, T)> for SizeOptions {
    fn from((size, fill_value): (usize, T)) -> Self {
        Self { size: Some(size), fill_value: Some(fill_value.unsettled().with_weakness(true)) }
    }
}

impl SizeOptions {
    /// The size that was given, or else the number of true elements in `mask`.
    #[track_caller]
    pub(super) fn size_for(&self, name: &str, mask: &Array) -> usize {
        let Some(size) = self.size.or_else(|| count_true(mask)) else { unknown_size(name) };
        size
    }

    #[track_caller]
    pub(super) fn fill(&self, name: &str) -> Array {
        let fill = self.fill_value.clone().unwrap_or_else(|| 0.into());
        require!(fill.ndim() == 0, "{name}: the fill value must be a scalar, got {}", fill.ty());
        fill
    }
}

#[track_caller]
pub(super) fn unknown_size(name: &str) -> ! {
    raise(error!(
        Trace,
        "{name}: the size of the result is not known while tracing; give one to `jnp::{name}_with`"
    ))
}

/// `None` if the mask is traced.
pub(super) fn count_true(mask: &Array) -> Option<usize> {
    let count = || mask.to_host().or_raise().bytes().iter().filter(|&&byte| byte != 0).count();
    (!mask.is_tracer()).then(count)
}

/// Where the first `size` true elements of a vector are. Its length stands in for missing ones.
pub(super) fn positions(mask: &Array, size: usize) -> Array {
    let dtype = index_dtype_for(mask.size().max(size));
    let slots = where_(mask, mask.astype(dtype).cumsum(0) - 1, size);
    (zeros_with(size, dtype) + mask.size()).at(slots).set(lax::iota(dtype, mask.size()))
}

/// The elements of `x` at [`positions`] along `axis`, with `fill` for the missing ones.
pub(super) fn gathered(x: &Array, places: &Array, axis: usize, fill: &Array) -> Array {
    let is_found = laid_along(&places.lt(x.shape()[axis]), axis, x.ndim());
    let mode = if x.shape()[axis] == 0 { Mode::Fill } else { Mode::Clip };
    where_(is_found, taken(x, places, axis, mode), lax::adopt(fill, x.dtype(), x.is_weak()))
}

#[track_caller]
fn nonzero_along_axes(name: &str, x: &Array, options: &SizeOptions) -> Vec<Array> {
    let mask = x.astype(DType::Bool);
    let indices =
        fused_many(options.size_for(name, &mask), &[mask, options.fill(name)], |size, operands| {
            let (mask, flat) = (&operands[0], positions(&operands[0].flatten(), size));
            let shape: Vec<_> = mask.shape().iter().map(|&length| length.max(1)).collect();
            let (is_found, fill) =
                (flat.lt(mask.size()), lax::adopt(&operands[1], flat.dtype(), false));
            unravel_index(&flat, shape)
                .into_iter()
                .map(|index| where_(&is_found, index, &fill))
                .collect()
        });
    indices.into_vec()
}

/// For each axis, the indices along it of the nonzero elements. The result is itself an index.
///
/// ```
/// let x = jax::array![[0, 7], [8, 0]];
/// assert_eq!(jax::jnp::nonzero(&x)[1].to_string(), "[1 0]");
/// assert_eq!(x.get(jax::jnp::nonzero(&x)).to_string(), "[7 8]");
/// ```
#[track_caller]
pub fn nonzero(x: impl Operand) -> Vec<Array> {
    nonzero_with(x, SizeOptions::default())
}

/// [`nonzero`] with a size, so that it can be traced.
///
/// ```
/// assert_eq!(jax::jnp::nonzero_with(jax::array![0, 7], (3, -1))[0].to_string(), "[ 1 -1 -1]");
/// ```
#[track_caller]
pub fn nonzero_with(x: impl Operand, options: impl Into<SizeOptions>) -> Vec<Array> {
    let x = x.to_array();
    require_axes("nonzero", &x, 1);
    nonzero_along_axes("nonzero", &x, &options.into())
}

/// The row-major positions of the nonzero elements.
///
/// ```
/// assert_eq!(jax::jnp::flatnonzero(jax::array![[0, 7], [8, 0]]).to_string(), "[1 2]");
/// ```
#[track_caller]
pub fn flatnonzero(x: impl Operand) -> Array {
    flatnonzero_with(x, SizeOptions::default())
}

/// [`flatnonzero`] with a size, so that it can be traced.
///
/// ```
/// assert_eq!(jax::jnp::flatnonzero_with(jax::array![0, 7], 3).to_string(), "[1 0 0]");
/// ```
#[track_caller]
pub fn flatnonzero_with(x: impl Operand, options: impl Into<SizeOptions>) -> Array {
    nonzero_along_axes("flatnonzero", &x.to_array().flatten(), &options.into()).remove(0)
}

/// The indices of the nonzero elements, one row for each.
///
/// ```
/// assert_eq!(jax::jnp::argwhere(jax::array![[0, 7], [8, 0]]).to_string(), "[[0 1]\n [1 0]]");
/// ```
#[track_caller]
pub fn argwhere(x: impl Operand) -> Array {
    argwhere_with(x, SizeOptions::default())
}

/// [`argwhere`] with a size, so that it can be traced.
///
/// ```
/// assert_eq!(jax::jnp::argwhere_with(jax::array![[0, 7], [8, 0]], 1).to_string(), "[[0 1]]");
/// ```
#[track_caller]
pub fn argwhere_with(x: impl Operand, options: impl Into<SizeOptions>) -> Array {
    let x = x.to_array();
    let rows = stack(nonzero_along_axes("argwhere", &super::atleast_1d(&x), &options.into()), 1);
    if x.ndim() == 0 { part(&rows, 1, 0..0) } else { rows }
}

#[track_caller]
fn compressed(
    name: &str,
    condition: &Array,
    x: Array,
    axis: usize,
    options: &SizeOptions,
) -> Array {
    let mask = condition.astype(DType::Bool);
    require!(
        mask.ndim() == 1 && mask.size() <= x.shape()[axis],
        "{name}: the condition must be a vector no longer than axis {axis} of {}, got {}",
        x.ty(),
        condition.ty()
    );
    fused(
        (axis, options.size_for(name, &mask)),
        [mask, x, options.fill(name)],
        |(axis, size), [mask, x, fill]| {
            gathered(&part(&x, axis, 0..mask.size()), &positions(&mask, size), axis, &fill)
        },
    )
}

/// The slices of `x` along `axis` where the vector `condition` is true. With `..`, `x` is flattened.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(jnp::compress(array![false, true], array![[1, 2], [3, 4]], 0).to_string(), "[[3 4]]");
/// ```
#[track_caller]
pub fn compress(condition: impl Operand, x: impl Operand, axis: impl Axes) -> Array {
    compress_with(condition, x, axis, SizeOptions::default())
}

/// [`compress`] with a size, so that it can be traced.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(jnp::compress_with(array![false, true], array![1, 2], 0, 2).to_string(), "[2 0]");
/// ```
#[track_caller]
pub fn compress_with(
    condition: impl Operand,
    x: impl Operand,
    axis: impl Axes,
    options: impl Into<SizeOptions>,
) -> Array {
    let (x, axis) = one_axis("compress", x.to_array(), &axis.selection());
    compressed("compress", &condition.to_array(), x, axis, &options.into())
}

/// The elements of `x` where `condition` is true, with both flattened.
///
/// ```
/// let x = jax::array![[1, -2], [-3, 4]];
/// assert_eq!(jax::jnp::extract(x.gt(0), &x).to_string(), "[1 4]");
/// ```
#[track_caller]
pub fn extract(condition: impl Operand, x: impl Operand) -> Array {
    extract_with(condition, x, SizeOptions::default())
}

/// [`extract`] with a size, so that it can be traced.
///
/// ```
/// let x = jax::array![1, -2, 4];
/// assert_eq!(jax::jnp::extract_with(x.gt(0), &x, (3, 9)).to_string(), "[1 4 9]");
/// ```
#[track_caller]
pub fn extract_with(
    condition: impl Operand,
    x: impl Operand,
    options: impl Into<SizeOptions>,
) -> Array {
    compressed(
        "extract",
        &condition.to_array().flatten(),
        x.to_array().flatten(),
        0,
        &options.into(),
    )
}

/// Where [`searchsorted_with`] puts a value among equal elements.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Side {
    /// Before them.
    #[default]
    Left,
    /// After them.
    Right,
}

/// Whether `x` sorts strictly before `y`.
fn precedes(x: &Array, y: &Array) -> Array {
    if x.dtype().is_complex() {
        let ([a, b], [c, d]) = ([x, y].map(lax::real), [x, y].map(lax::imag));
        return precedes(&a, &b) | !precedes(&b, &a) & precedes(&c, &d);
    }
    if x.dtype().is_float() { x.lt(y) | y.is_nan() & !x.is_nan() } else { x.lt(y) }
}

/// For each of `values`, the first place in the vector `sorted` where it would keep the order.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(jnp::searchsorted(array![1, 3, 5], array![3, 4, 9]).to_string(), "[1 2 3]");
/// ```
#[track_caller]
pub fn searchsorted(sorted: impl Operand, values: impl Operand) -> Array {
    searchsorted_with(sorted, values, Side::Left)
}

/// [`searchsorted`] for either side of equal elements.
///
/// ```
/// use jax::{array, jnp};
/// assert_eq!(jnp::searchsorted_with(array![1, 3, 5], 3, jnp::Side::Right).to_string(), "2");
/// ```
#[track_caller]
pub fn searchsorted_with(sorted: impl Operand, values: impl Operand, side: Side) -> Array {
    let mut operands = [sorted.to_array(), values.unsettled()];
    lax::adopt_numbers(&mut operands, lax::Excess::Refused);
    fused(side, operands, |side, operands| {
        require_vector("searchsorted", &operands[0]);
        let common = lax::promoted(&operands);
        let [sorted, values] = operands.map(|x| cast(&x, common.dtype, false));
        let dtype = DType::counting_to(sorted.size());
        // The answer is from `low` to `low + open`. Every lane halves `open` alike, so the search
        // needs no loop or branch, and fuses into one pass over the values.
        let (mut low, mut open) = (zeros_with(values.shape(), dtype), sorted.size());
        while open > 0 {
            let half = open.div_ceil(2);
            let middle = taken(&sorted, &(&low + (half - 1)), 0, Mode::Clip);
            let is_above = match side {
                Side::Left => precedes(&middle, &values),
                Side::Right => !precedes(&values, &middle),
            };
            (low, open) = (where_(is_above, &low + half, &low), open - half);
        }
        low
    })
}
