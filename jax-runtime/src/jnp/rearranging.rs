//! Reversing, rotating and repeating the elements of an array, and inserting or deleting some.

use super::arguments::{
    counting, host_integers, index_dtype_for, lengthened, one_axis, part, require_axes,
    require_integers, with_rank,
};
use super::searching::{count_true, positions, unknown_size};
use super::taking::taken;
use super::{
    Mode, argsort, concatenate, methods, moveaxis, ones_with, remainder, swapaxes, zeros_with,
};
use crate::axes::{resolve_axes, resolve_axis, resolve_shape};
use crate::error::{OrRaise, error, on_behalf_of_caller, raise, require};
use crate::jit::fused;
use crate::lax::{self, cast};
use crate::shape::{Dims, inserted, other_axes, replaced};
use crate::{Array, Axes, DType, Integer, Operand, Shape};

/// Reverses the order of the elements along `axes`.
///
/// ```
/// assert_eq!(jax::jnp::flip(jax::array![[1, 2], [3, 4]], ..).to_string(), "[[4 3]\n [2 1]]");
/// ```
#[track_caller]
pub fn flip(x: impl Operand, axes: impl Axes) -> Array {
    let x = x.to_array();
    lax::rev(&x, &axes.selection().resolve(x.ty()).or_raise())
}

/// [`flip`] along the second axis.
///
/// ```
/// assert_eq!(jax::jnp::fliplr(jax::array![[1, 2], [3, 4]]).to_string(), "[[2 1]\n [4 3]]");
/// ```
#[track_caller]
pub fn fliplr(x: impl Operand) -> Array {
    flip(x, 1)
}

/// [`flip`] along the first axis.
///
/// ```
/// assert_eq!(jax::jnp::flipud(jax::array![[1, 2], [3, 4]]).to_string(), "[[3 4]\n [1 2]]");
/// ```
#[track_caller]
pub fn flipud(x: impl Operand) -> Array {
    flip(x, 0)
}

/// Turns the first two axes anticlockwise by a number of right angles.
///
/// ```
/// assert_eq!(jax::jnp::rot90(jax::array![[1, 2], [3, 4]], 1).to_string(), "[[2 4]\n [1 3]]");
/// ```
#[track_caller]
pub fn rot90(x: impl Operand, turns: impl Integer) -> Array {
    rot90_with(x, turns, [0, 1])
}

/// [`rot90`] from the first of `axes` towards the second.
///
/// ```
/// assert_eq!(jax::jnp::rot90_with(jax::jnp::zeros([5, 2, 3]), 1, [-2, -1]).shape(), [5, 3, 2]);
/// ```
#[track_caller]
pub fn rot90_with(x: impl Operand, turns: impl Integer, axes: [impl Integer; 2]) -> Array {
    let x = x.to_array();
    require_axes("rot90", &x, 2);
    let axes = resolve_axes(&axes.integers(), x.ndim(), x.ty()).or_raise();
    fused((turns.widened().rem_euclid(4), axes), [x], |(turns, axes), [x]| match turns {
        0 => x,
        1 => swapaxes(flip(x, axes[1]), axes[0], axes[1]),
        2 => flip(x, &axes[..]),
        _ => swapaxes(flip(x, axes[0]), axes[0], axes[1]),
    })
}

/// Moves the elements `shift` places along `axes`, and those that leave the end to the start.
/// With `..` they move in row-major order. `shift` is one integer, or an array of one for each axis.
///
/// ```
/// assert_eq!(jax::jnp::roll(jax::jnp::arange(4), 1, 0).to_string(), "[3 0 1 2]");
/// ```
#[track_caller]
pub fn roll(x: impl Operand, shift: impl Operand, axes: impl Axes) -> Array {
    let shift = shift.to_array();
    require_integers("roll", "shifts", &shift);
    let parameters = (host_integers(&shift), axes.selection().axes);
    fused(parameters, [x.to_array(), shift], |(known, axes), [x, shift]| {
        let mut rolled = if axes.is_none() { x.flatten() } else { x.clone() };
        let axes = axes.unwrap_or_else(|| 0.integers());
        let count = if axes.len() == 1 { shift.size() } else { axes.len() };
        require!(
            shift.ndim() <= 1 && [1, count].contains(&shift.size()),
            "roll: needs one shift, or one for each of the axes {axes:?}, got {}",
            shift.ty()
        );
        for turn in 0..count {
            let axis = resolve_axis(axes[turn % axes.len()], rolled.ndim(), x.ty()).or_raise();
            let (length, turn) = (rolled.shape()[axis], turn % shift.size());
            rolled = match &known {
                _ if length == 0 => rolled,
                Some(shifts) => {
                    let first = (-shifts[turn]).rem_euclid(length as i128) as usize;
                    let parts = [first..length, 0..first].map(|range| part(&rolled, axis, range));
                    lax::concatenate(&parts, axis)
                }
                None => {
                    let places = counting(length);
                    let dtype = lax::index_dtype(&rolled, [&places, &shift]);
                    let shift = remainder(cast(&shift.flatten().get(turn), dtype, false), length);
                    taken(&rolled, &(places - shift), axis, Mode::Clip)
                }
            };
        }
        lax::reshape(rolled, x.shape())
    })
}

/// Copies of `x` side by side, `counts[i]` of them along axis `i`. The shorter of `counts` and the
/// shape of `x` is extended with leading ones.
///
/// ```
/// assert_eq!(jax::jnp::tile(jax::array![1, 2], [2, 2]).to_string(), "[[1 2 1 2]\n [1 2 1 2]]");
/// ```
#[track_caller]
pub fn tile(x: impl Operand, counts: impl Shape) -> Array {
    fused(resolve_shape(&counts.integers()).or_raise(), [x.to_array()], |counts, [x]| {
        let rank = x.ndim().max(counts.len());
        let counts = lengthened(&counts, rank);
        (0..rank).fold(with_rank(&x, rank), |x, axis| repeat_block(&x, axis, axis, counts[axis]))
    })
}

/// `x` with `axis` made `count` times as long, by merging it with a new axis at `new`.
fn repeat_block(x: &Array, axis: usize, new: usize, count: usize) -> Array {
    let shape = inserted(x.shape(), new, count);
    let copies = lax::broadcast_in_dim(x, &shape, &other_axes(shape.len(), &[new]));
    lax::reshape(copies, &replaced(x.shape(), axis, x.shape()[axis] * count))
}

/// Each element `counts` times along `axis`, or with `..` in the flattened array. `counts` is one
/// integer, or an array of one for each element. If it is traced, use [`repeat_with`].
///
/// ```
/// use jax::prelude::*;
///
/// assert_eq!(jnp::repeat(array![1, 2], 2, 0).to_string(), "[1 1 2 2]");
/// assert_eq!(jnp::repeat(array![1, 2], array![3, 1], 0).to_string(), "[1 1 1 2]");
/// ```
#[track_caller]
pub fn repeat(x: impl Operand, counts: impl Operand, axis: impl Axes) -> Array {
    let counts = counts.to_array();
    require_integers("repeat", "counts", &counts);
    let Some(known) = host_integers(&counts) else { unknown_size("repeat") };
    let least = known.iter().min().unwrap_or(&0);
    require!(*least >= 0, "repeat: a count must not be negative, got {least}");
    let total = usize::try_from(known.iter().sum::<i128>()).unwrap_or(usize::MAX);
    if counts.size() != 1 || counts.ndim() > 1 {
        return repeat_with(x, counts, axis, total);
    }
    fused((axis.selection(), total), [x.to_array()], |(axes, count), [x]| {
        let (x, axis) = one_axis("repeat", x, &axes);
        repeat_block(&x, axis, axis + 1, count)
    })
}

/// [`repeat`] with the `length` of the result's axis given, so that `counts` may be traced. The
/// result is cut short, or goes on with the last element.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(jnp::repeat_with(array![1, 2], array![2, 1], 0, 4).to_string(), "[1 1 2 2]");
/// ```
#[track_caller]
pub fn repeat_with(x: impl Operand, counts: impl Operand, axis: impl Axes, length: usize) -> Array {
    let operands = [x.to_array(), counts.to_array()];
    fused((axis.selection(), length), operands, |(axes, length), [x, counts]| {
        require_integers("repeat", "counts", &counts);
        let (x, axis) = one_axis("repeat", x, &axes);
        let elements = x.shape()[axis];
        require!(
            counts.ndim() <= 1 && [1, elements].contains(&counts.size()),
            "repeat: needs one count, or one for each of the {elements} elements, got {}",
            counts.ty()
        );
        let dtype = index_dtype_for(length.max(elements));
        let counts = cast(&counts, lax::index_dtype(&x, [&counts]).promote(dtype), false);
        let counts = counts.broadcast_to(elements);
        let starts = zeros_with(length, dtype).at(counts.cumsum(0) - &counts).add(1);
        taken(&x, &(starts.cumsum(0) - 1), axis, Mode::Clip)
    })
}

/// The elements of `x` in row-major order, repeated or cut short to fill `shape`. Zeros stand in
/// for an empty `x`.
///
/// ```
/// assert_eq!(jax::jnp::resize(jax::array![1, 2, 3], [2, 2]).to_string(), "[[1 2]\n [3 1]]");
/// ```
#[track_caller]
pub fn resize(x: impl Operand, shape: impl Shape) -> Array {
    fused(resolve_shape(&shape.integers()).or_raise(), [x.to_array()], |shape, [x]| {
        let zeros = lax::splat(&x.spec.with_shape(&shape), 0.0);
        if x.size() == 0 {
            return zeros;
        }
        let copies = tile(x.flatten(), zeros.size().div_ceil(x.size()));
        lax::reshape(part(&copies, 0, 0..zeros.size()), &shape)
    })
}

/// `x` with `values` put in before `places` along `axis`, or with `..` in the flattened array.
/// One place takes any number of values, and several places take one each.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(jnp::insert(array![1, 2, 3], array![0, -1], 9, 0).to_string(), "[9 1 2 9 3]");
/// ```
#[track_caller]
pub fn insert(
    x: impl Operand,
    places: impl Operand,
    values: impl Operand,
    axis: impl Axes,
) -> Array {
    let operands = [x.to_array(), places.to_array(), values.unsettled()];
    fused(axis.selection(), operands, |axes, [x, places, values]| {
        require_integers("insert", "places", &places);
        require!(
            places.ndim() <= 1,
            "insert: the places have at most one axis, got {}",
            places.ty()
        );
        let (x, axis) = one_axis("insert", x, &axes);
        let values = with_rank(&values, x.ndim());
        let values = if places.ndim() == 0 { moveaxis(values, 0, axis) } else { values };
        let count = if places.size() == 1 { values.shape()[axis] } else { places.size() };
        let values = lax::adopt(&values, x.dtype(), x.is_weak());
        let values = values.broadcast_to(&replaced(x.shape(), axis, count)[..]);

        // Old element `i` sorts at `2i + 1`, just after the new ones that go before it.
        let length = x.shape()[axis];
        let old = counting(length + 1).get(..length);
        let places = lax::wrap_index(&places, length, lax::index_dtype(&x, [&old, &places]));
        let keys = concatenate([2 * old + 1, 2 * places.clip(0, length).broadcast_to(count)], 0);
        taken(&lax::concatenate(&[x, values], axis), &argsort(keys, 0), axis, Mode::Clip)
    })
}

/// `x` without the elements at `places` along `axis`, or with `..` in the flattened array.
/// `places` is an integer, an array of them or a mask. Only a single integer may be traced.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(jnp::delete(array![1, 2, 3, 4], array![0, -2], 0).to_string(), "[2 4]");
/// ```
#[track_caller]
pub fn delete(x: impl Operand, places: impl Operand, axis: impl Axes) -> Array {
    let (x, axis) = one_axis("delete", x.to_array(), &axis.selection());
    let (places, length) = (places.to_array(), x.shape()[axis]);
    let deleted = on_behalf_of_caller(|| count_places(&places, length));
    fused((axis, length - deleted), [x, places], |(axis, size), [x, places]| {
        let is_kept = match places.dtype() {
            DType::Bool => !places,
            _ => ones_with(x.shape()[axis], DType::Bool).at(places).mode(Mode::Clip).set(false),
        };
        taken(&x, &positions(&is_kept, size), axis, Mode::Clip)
    })
}

/// How many elements of an axis of `length` a mask or indices name.
fn count_places(places: &Array, length: usize) -> usize {
    if places.dtype() == DType::Bool {
        require!(
            places.shape() == [length],
            "delete: the mask must be bool[{length}], got {}",
            places.ty()
        );
        return count_true(places).unwrap_or_else(|| unknown_count());
    }
    require_integers("delete", "places", places);
    let Some(mut known) = host_integers(places) else {
        return if places.size() == 1 { length.min(1) } else { unknown_count() };
    };
    for place in &mut known {
        let is_inside = (-(length as i128)..length as i128).contains(place);
        require!(is_inside, "delete: {place} is out of range for an axis of length {length}");
        *place = place.rem_euclid(length as i128);
    }
    known.sort_unstable();
    known.dedup();
    known.len()
}

fn unknown_count() -> ! {
    raise(error!(
        Trace,
        "delete: the size of the result is not known while tracing; use `jnp::compress_with` and give a size"
    ))
}

/// Which ends [`trim_zeros`] trims.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Ends {
    /// The start of each axis.
    Front,
    /// The end of each axis.
    Back,
    /// The start and the end.
    #[default]
    Both,
}

/// `x` without the zeros at the `ends` of each axis. It cannot be traced.
///
/// ```
/// use jax::jnp::{Ends, trim_zeros};
/// assert_eq!(trim_zeros(jax::array![0, 1, 0, 2, 0], Ends::Both).to_string(), "[1 0 2]");
/// ```
#[track_caller]
pub fn trim_zeros(x: impl Operand, ends: Ends) -> Array {
    let x = x.to_array();
    let (mut start, mut limit) = (Dims::new(), Dims::new());
    for axis in 0..x.ndim() {
        let is_used = x.any(&other_axes(x.ndim(), &[axis])[..]).to_vec::<bool>();
        let is_used = is_used.map_err(|error| error.context("trim_zeros")).or_raise();
        let used =
            is_used.iter().position(|&used| used).zip(is_used.iter().rposition(|&used| used));
        let range = match (used, ends) {
            (None, _) => 0..0,
            (Some((first, _)), Ends::Front) => first..is_used.len(),
            (Some((_, last)), Ends::Back) => 0..last + 1,
            (Some((first, last)), Ends::Both) => first..last + 1,
        };
        start.push(range.start);
        limit.push(range.end);
    }
    lax::slice(&x, &start, &limit, &Dims::from_elem(1, x.ndim()))
}

methods! {
    repeat(counts: impl Operand, axis: impl Axes) => repeat;
}
