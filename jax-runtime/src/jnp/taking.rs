//! Reading and writing at arrays of indices: NumPy's functions over `get` and `at`.

use super::arguments::{
    axis_of, counting, index_dtype_for, laid_along, listed, one_axis, require_integers, with_rank,
};
use super::index::{Index, Indexers};
use super::{Mode, methods, remainder, resize, stack, where_};
use crate::array::Arrays;
use crate::axes::resolve_shape;
use crate::error::{OrRaise, require};
use crate::jit::{fused, fused_list, fused_many};
use crate::lax::{self, broadcast_trailing, cast};
use crate::shape::Dims;
use crate::{Array, ArrayType, Axes, DType, Integer, Operand, Shape};

/// An index for one axis, with all those before it whole.
struct OnAxis<'a>(usize, &'a Array);

impl Index for OnAxis<'_> {
    fn append_to(&self, indexers: &mut Indexers) {
        (0..self.0).for_each(|_| (..).append_to(indexers));
        self.1.append_to(indexers);
    }
}

/// `x[:, .., :, indices]`, with `indices` at `axis`.
pub(super) fn taken(x: &Array, indices: &Array, axis: usize, mode: Mode) -> Array {
    x.at(OnAxis(axis, indices)).mode(mode).get()
}

/// What [`take_with`], [`put_with`], [`choose`] and [`ravel_multi_index`] do with an index that is
/// out of range. These are NumPy's modes, and [`Mode`] has those of an index expression.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum OutOfRange {
    /// A negative index counts from the end. Beyond that, a write is left out and a read gives what
    /// [`Mode::Fill`] does, such as NaN.
    #[default]
    Drop,
    /// The nearest valid index is used, which is 0 for a negative one.
    Clip,
    /// The index is taken modulo the length.
    Wrap,
}

impl OutOfRange {
    /// The indices and the mode that do this in an index expression, on an axis of `length`.
    fn expressed(self, name: &str, indices: &Array, length: usize) -> (Array, Mode) {
        require_integers(name, "indices", indices);
        let wide = || match indices.dtype() {
            DType::U64 => indices.clone(),
            dtype => cast(indices, dtype.promote(index_dtype_for(length)), false),
        };
        match self {
            Self::Drop => (indices.clone(), Mode::Fill),
            Self::Clip => (wide().clip(0, length.saturating_sub(1)), Mode::Clip),
            Self::Wrap => (remainder(wide(), length), Mode::Clip),
        }
    }
}

/// The elements at `indices` along `axis`, or with `..` in the flattened array. An index that is out
/// of range gives NaN, or what else [`Mode::Fill`] does.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(jnp::take(array![[1, 2], [3, 4]], array![-1, 0], 1).to_string(), "[[2 1]\n [4 3]]");
/// ```
#[track_caller]
pub fn take(x: impl Operand, indices: impl Operand, axis: impl Axes) -> Array {
    take_with(x, indices, axis, OutOfRange::Drop)
}

/// [`take`] with a mode.
///
/// ```
/// use jax::{array, jnp};
/// assert_eq!(jnp::take_with(array![1, 2, 3], array![4], 0, jnp::OutOfRange::Wrap).to_string(), "[2]");
/// ```
#[track_caller]
pub fn take_with(
    x: impl Operand,
    indices: impl Operand,
    axis: impl Axes,
    mode: OutOfRange,
) -> Array {
    fused(
        (axis.selection(), mode),
        [x.to_array(), indices.to_array()],
        |(axes, mode), [x, indices]| {
            let (x, axis) = one_axis("take", x, &axes);
            let (indices, mode) = mode.expressed("take", &indices, x.shape()[axis]);
            taken(&x, &indices, axis, mode)
        },
    )
}

/// The index that pairs `indices` along `axis` with every position on the other axes.
fn along_axis(name: &str, x: &Array, indices: &Array, axis: usize) -> Vec<Array> {
    require_integers(name, "indices", indices);
    let fits = |other| {
        let lengths = [x.shape()[other], indices.shape()[other]];
        other == axis || lengths[0] == lengths[1] || lengths.contains(&1)
    };
    require!(
        indices.ndim() == x.ndim() && (0..x.ndim()).all(fits),
        "{name}: the indices must have the array's rank and broadcast with it off axis {axis}, \
         got {} for {}",
        indices.ty(),
        x.ty()
    );
    let every = |other| laid_along(&counting(x.shape()[other]), other, x.ndim());
    (0..x.ndim()).map(|other| if other == axis { indices.clone() } else { every(other) }).collect()
}

/// For each line of `x` along `axis`, the elements at the matching line of `indices`. An index that
/// is out of range gives NaN, or what else [`Mode::Fill`] does.
///
/// ```
/// use jax::prelude::*;
///
/// let scores = array![[1, 9], [8, 2]];
/// assert_eq!(jnp::take_along_axis(&scores, scores.argmax(Keep(1)), 1).to_string(), "[[9]\n [8]]");
/// ```
#[track_caller]
pub fn take_along_axis(x: impl Operand, indices: impl Operand, axis: impl Integer) -> Array {
    let x = x.to_array();
    fused(axis_of("take_along_axis", &x, axis), [x, indices.to_array()], |axis, [x, indices]| {
        x.at(along_axis("take_along_axis", &x, &indices, axis)).mode(Mode::Fill).get()
    })
}

/// `x` with `values` where [`take_along_axis`] would read.
///
/// ```
/// use jax::prelude::*;
///
/// let x = jnp::put_along_axis(array![[1, 9], [8, 2]], array![[1], [0]], 0, 1);
/// assert_eq!(x.to_string(), "[[1 0]\n [0 2]]");
/// ```
#[must_use = "arrays are immutable: this returns the updated one"]
#[track_caller]
pub fn put_along_axis(
    x: impl Operand,
    indices: impl Operand,
    values: impl Operand,
    axis: impl Integer,
) -> Array {
    let x = x.to_array();
    fused(
        axis_of("put_along_axis", &x, axis),
        [x, indices.to_array(), values.unsettled()],
        |axis, [x, indices, values]| {
            x.at(along_axis("put_along_axis", &x, &indices, axis)).set(values)
        },
    )
}

/// `x` with `values`, repeated as needed, at `indices` of its flattened form. An index that is out
/// of range is clamped, as in JAX.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(jnp::put(array![1, 2, 3], array![0, 2], 9).to_string(), "[9 2 9]");
/// ```
#[must_use = "arrays are immutable: this returns the updated one"]
#[track_caller]
pub fn put(x: impl Operand, indices: impl Operand, values: impl Operand) -> Array {
    put_flat([x.to_array(), indices.to_array(), values.unsettled()], None)
}

/// [`put`] with a mode.
///
/// ```
/// use jax::{array, jnp};
/// assert_eq!(jnp::put_with(array![1, 2, 3], 7, 9, jnp::OutOfRange::Clip).to_string(), "[1 2 9]");
/// ```
#[must_use = "arrays are immutable: this returns the updated one"]
#[track_caller]
pub fn put_with(
    x: impl Operand,
    indices: impl Operand,
    values: impl Operand,
    mode: OutOfRange,
) -> Array {
    put_flat([x.to_array(), indices.to_array(), values.unsettled()], Some(mode))
}

#[track_caller]
fn put_flat(operands: [Array; 3], mode: Option<OutOfRange>) -> Array {
    fused(mode, operands, |mode, [x, indices, values]| {
        require_integers("put", "indices", &indices);
        let (indices, mode) = match mode {
            Some(mode) => mode.expressed("put", &indices.flatten(), x.size()),
            None => (indices.flatten(), Mode::Clip),
        };
        if x.size() == 0 || values.size() == 0 {
            return x;
        }
        let values = resize(lax::adopt(&values, x.dtype(), x.is_weak()), indices.size());
        x.flatten().at(indices).mode(mode).set(values).reshape(x.shape())
    })
}

/// `x` with `values`, in order and repeated as needed, where `mask` is true.
///
/// ```
/// use jax::prelude::*;
///
/// let x = array![1, -2, -3, 4];
/// assert_eq!(jnp::place(&x, x.lt(0), array![8, 9]).to_string(), "[1 8 9 4]");
/// ```
#[must_use = "arrays are immutable: this returns the updated one"]
#[track_caller]
pub fn place(x: impl Operand, mask: impl Operand, values: impl Operand) -> Array {
    fused((), [x.to_array(), mask.to_array(), values.unsettled()], |(), [x, mask, values]| {
        require!(
            mask.size() == x.size() && values.size() > 0,
            "place: needs a mask of the array's size and at least one value, got {} and {} for {}",
            mask.ty(),
            values.ty(),
            x.ty()
        );
        let mask = mask.astype(DType::Bool).flatten();
        let turns = mask.astype(index_dtype_for(x.size())).cumsum(0) - 1;
        let placed =
            take_with(lax::adopt(&values, x.dtype(), x.is_weak()), turns, .., OutOfRange::Wrap);
        where_(mask, placed, x.flatten()).reshape(x.shape())
    })
}

/// For each element, that of the choice that `indices` names. All of them broadcast together.
///
/// ```
/// use jax::{array, jnp};
///
/// let chosen = jnp::choose(array![1, 0], [array![1, 2], array![10, 20]], jnp::OutOfRange::Clip);
/// assert_eq!(chosen.to_string(), "[10  2]");
/// ```
#[track_caller]
pub fn choose(
    indices: impl Operand,
    choices: impl IntoIterator<Item: Operand>,
    mode: OutOfRange,
) -> Array {
    let operands = [vec![indices.to_array()], listed("choose", choices)].concat();
    fused_list(mode, &operands, |mode, operands| {
        let shape = lax::common_shape("choose", operands).or_raise();
        let choices =
            stack(operands[1..].iter().map(|choice| broadcast_trailing(choice, &shape)), 0);
        let (indices, mode) = mode.expressed("choose", &operands[0], operands.len() - 1);
        let index = along_axis("choose", &choices, &with_rank(&indices, choices.ndim()), 0);
        choices.at(index).mode(mode).get().squeeze(0)
    })
}

/// The shape, and a signed dtype that holds `indices` and every flat index into it.
#[track_caller]
fn flat_layout(name: &str, shape: &[i128], indices: &[Array]) -> (Dims, DType) {
    let ty = ArrayType::new(DType::Bool, &resolve_shape(shape).or_raise());
    ty.check_limits().or_raise();
    let is_empty = indices.iter().any(|index| index.size() == 0);
    require!(ty.size() > 0 || is_empty, "{name}: no index fits the empty shape {shape:?}");
    let mut dtype = index_dtype_for(ty.size());
    for index in indices {
        require_integers(name, "indices", index);
        dtype = dtype.promote(lax::index_dtype(index, [index]));
    }
    (ty.shape, dtype)
}

/// The row-major positions in `shape` of `indices`, which has an array for each axis.
///
/// With [`OutOfRange::Drop`], an index that is out of range gives the size of `shape`, which is out
/// of range in its turn.
///
/// ```
/// use jax::{array, jnp};
///
/// let flat = jnp::ravel_multi_index([array![0, 1], array![2, 0]], [2, 3], jnp::OutOfRange::Clip);
/// assert_eq!(flat.to_string(), "[2 3]");
/// ```
#[track_caller]
pub fn ravel_multi_index(
    indices: impl IntoIterator<Item: Operand>,
    shape: impl Shape,
    mode: OutOfRange,
) -> Array {
    let indices: Vec<_> = indices.into_iter().map(|index| index.to_array()).collect();
    let layout = flat_layout("ravel_multi_index", &shape.integers(), &indices);
    fused_list((layout, mode), &indices, |((shape, dtype), mode), indices| {
        require!(
            indices.len() == shape.len(),
            "ravel_multi_index: needs an array for each axis of {shape:?}, got {}",
            indices.len()
        );
        let (mut flat, mut is_inside) = (Array::from(0), Array::from(true));
        for (index, &length) in indices.iter().zip(&shape) {
            let (index, _) = mode.expressed("ravel_multi_index", index, length);
            let index = lax::wrap_index(&index, length, dtype);
            is_inside = is_inside & index.ge(0) & index.lt(length);
            flat = flat * length + index;
        }
        where_(is_inside, flat, shape.iter().product::<usize>())
    })
}

/// For each axis of `shape`, the index along it of these row-major positions. A negative position
/// counts from the end, and one that is out of range is clamped.
///
/// ```
/// let index = jax::jnp::unravel_index(5, [2, 3]);
/// assert_eq!(format!("{} {}", index[0], index[1]), "1 2");
/// ```
#[track_caller]
pub fn unravel_index(positions: impl Operand, shape: impl Shape) -> Vec<Array> {
    let operands = [positions.to_array()];
    let layout = flat_layout("unravel_index", &shape.integers(), &operands);
    let indices = fused_many(layout, &operands, |(shape, dtype), operands| {
        let size: usize = shape.iter().product();
        let flat = lax::wrap_index(&operands[0], size, dtype).clip(0, size.saturating_sub(1));
        let along = |axis| &flat / shape[axis + 1..].iter().product::<usize>() % shape[axis];
        Arrays::from_iter((0..shape.len()).map(along))
    });
    indices.into_vec()
}

methods! {
    take(indices: impl Operand, axis: impl Axes) => take;
}
