//! Gather and scatter with XLA's dimension numbers, as the canonical primitives and a change of layout.

use super::{adopt, bitwise_and, broadcast_in_dim, broadcasted_iota, gather_windows, ge};
use super::{index_dtype, index_in_dim, le, reshape, scatter_windows, select, transpose};
use super::{signed_index, splat};
use crate::array::Spec;
use crate::dtype::Scalar;
use crate::error::{OrRaise, Result, ensure, require};
use crate::ir::{OutOfBounds, Reducer, Window};
use crate::jit::fused;
use crate::shape::{Dims, concatenated, inverse, other_axes, picked, without};
use crate::{Array, ArrayType, DType, Operand};

/// What happens to an index that is out of range. NumPy's indexing first wraps a negative one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mode {
    /// The nearest valid index is used. The default for reads.
    Clip,
    /// An update is left out, and a read gives the fill value. The default for updates.
    Drop,
    /// The same as [`Mode::Drop`].
    Fill,
}

/// The options of [`gather`] and [`scatter`]. A [`Mode`] converts into them.
#[derive(Clone, Debug)]
pub struct IndexOptions {
    /// What happens to a window that is not wholly within the operand.
    pub mode: Mode,
    /// A promise that no two windows overlap. [`scatter_mul`] needs it for a derivative in the updates.
    pub unique_indices: bool,
    /// The scalar that a dropped window reads as. By default it is NaN, the lowest signed or the
    /// highest unsigned integer, or `true`.
    pub fill_value: Option<Array>,
}

impl From<Mode> for IndexOptions {
    fn from(mode: Mode) -> Self {
        Self { mode, unique_indices: false, fill_value: None }
    }
}

/// How the axes of a [`gather`] correspond.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct GatherDimensionNumbers<'a> {
    /// The axes of the result that run along a window, increasing. The others are those of the indices.
    pub offset_dims: &'a [usize],
    /// The axes of the operand on which a window has length 1, and which the result leaves out.
    pub collapsed_slice_dims: &'a [usize],
    /// The axis of the operand that each component of an index vector indexes.
    pub start_index_map: &'a [usize],
    /// The axes of the operand that run in step with `start_indices_batching_dims`.
    pub operand_batching_dims: &'a [usize],
    /// The axes of the indices that run in step with `operand_batching_dims`.
    pub start_indices_batching_dims: &'a [usize],
}

/// How the axes of a [`scatter`] correspond.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ScatterDimensionNumbers<'a> {
    /// The axes of the updates that run along a window, increasing. The others are those of the indices.
    pub update_window_dims: &'a [usize],
    /// The axes of the operand on which a window has length 1, and which the updates leave out.
    pub inserted_window_dims: &'a [usize],
    /// The axis of the operand that each component of an index vector indexes.
    pub scatter_dims_to_operand_dims: &'a [usize],
    /// The axes of the operand that run in step with `scatter_indices_batching_dims`.
    pub operand_batching_dims: &'a [usize],
    /// The axes of the indices that run in step with `operand_batching_dims`.
    pub scatter_indices_batching_dims: &'a [usize],
}

impl<'a> ScatterDimensionNumbers<'a> {
    /// Those of the gather that reads what this scatter writes.
    pub(crate) fn of_gather(self) -> GatherDimensionNumbers<'a> {
        GatherDimensionNumbers {
            offset_dims: self.update_window_dims,
            collapsed_slice_dims: self.inserted_window_dims,
            start_index_map: self.scatter_dims_to_operand_dims,
            operand_batching_dims: self.operand_batching_dims,
            start_indices_batching_dims: self.scatter_indices_batching_dims,
        }
    }
}

pub(crate) fn default_fill(dtype: DType) -> Array {
    let value = match dtype {
        _ if dtype.is_inexact() => f64::NAN,
        _ if dtype.is_integer() && !dtype.is_unsigned() => f64::NEG_INFINITY,
        _ => f64::INFINITY,
    };
    Array::from_scalar(Scalar::from_f64(dtype, value), true)
}

/// Reads a window of shape `slice_sizes` at each index vector. Those are along the last axis of
/// `indices`; a negative index is out of range.
///
/// ```
/// use jax::prelude::*;
/// use lax::{GatherDimensionNumbers, Mode};
///
/// let rows = GatherDimensionNumbers {
///     offset_dims: &[1],
///     collapsed_slice_dims: &[0],
///     start_index_map: &[0],
///     ..Default::default()
/// };
/// let read = lax::gather(array![[1, 2], [3, 4]], array![[1], [0]], rows, &[1, 2], Mode::Clip);
/// assert_eq!(read.to_string(), "[[3 4]\n [1 2]]");
/// ```
#[track_caller]
pub fn gather(
    x: impl Operand,
    indices: impl Operand,
    numbers: GatherDimensionNumbers,
    slice_sizes: &[usize],
    options: impl Into<IndexOptions>,
) -> Array {
    gather_arrays([x.to_array(), indices.to_array()], numbers, slice_sizes, options.into())
}

#[track_caller]
fn gather_arrays(
    [x, indices]: [Array; 2],
    numbers: GatherDimensionNumbers,
    sizes: &[usize],
    IndexOptions { mode, unique_indices, fill_value }: IndexOptions,
) -> Array {
    let fill = fill_value.unwrap_or_else(|| default_fill(x.dtype()));
    require!(fill.ndim() == 0, "gather: the fill value must be a scalar, got {}", fill.ty());
    let parameters = (numbers, sizes, mode, unique_indices);
    fused(parameters, [x, indices, fill], |(numbers, sizes, mode, unique), operands| {
        try_gather(operands, numbers, sizes, mode, unique).or_raise()
    })
}

/// [`gather`] on the array, the indices and the fill value.
pub(crate) fn try_gather(
    [x, indices, fill]: [Array; 3],
    numbers: GatherDimensionNumbers,
    sizes: &[usize],
    mode: Mode,
    unique: bool,
) -> Result<Array> {
    let layout = Layout::new(numbers, &x, &indices).map_err(|e| e.context("gather"))?;
    ensure!(
        sizes.len() == x.ndim() && sizes.iter().zip(x.shape()).all(|(size, length)| size <= length),
        "gather: a window of shape {sizes:?} must fit in {}",
        x.ty()
    );
    for &axis in &layout.squeezed {
        let is_empty_batch = numbers.operand_batching_dims.contains(&axis) && x.shape()[axis] == 0;
        ensure!(
            sizes[axis] == 1 || is_empty_batch,
            "gather: a window must have length 1 on axis {axis}, which is left out, got {sizes:?}"
        );
    }
    let (source, starts, window) = layout.canonical(&x, &indices, sizes, mode, unique);
    let mut read = gather_windows(&source, &starts, window.clone());
    if mode != Mode::Clip {
        let fits = starts.iter().zip(&window.axes).map(|(start, &axis)| {
            bitwise_and(ge(start, 0), le(start, source.shape()[axis] - window.sizes[axis]))
        });
        let fits = fits.reduce(bitwise_and).expect("an axis is indexed");
        let fits = broadcast_in_dim(&fits, read.shape(), &other_axes(fits.ndim(), &[]));
        read = select(fits, read, adopt(&fill, x.dtype(), true));
    }
    let shape = concatenated(&[&layout.batch, &without(sizes, &layout.squeezed)]);
    Ok(transpose(reshape(read, &shape), &inverse(&layout.positions)))
}

macro_rules! scatters {
    ($($(#[$doc:meta])* $name:ident $combiner:expr, $shown:literal;)*) => {$(
        $(#[$doc])*
        #[doc = concat!(
            "\n```\nuse jax::prelude::*;\nuse lax::{Mode, ScatterDimensionNumbers};\n\n",
            "let (inserted_window_dims, scatter_dims_to_operand_dims) = (&[0], &[0]);\n",
            "let elements =\n    ScatterDimensionNumbers { inserted_window_dims, scatter_dims_to_operand_dims, ..Default::default() };\n",
            "let updated = lax::", stringify!($name), "(array![3, 3, 3], array![[2], [0]], array![2, 4], elements, Mode::Drop);\n",
            "assert_eq!(updated.to_string(), ", stringify!($shown), ");\n```"
        )]
        #[track_caller]
        pub fn $name(
            x: impl Operand,
            indices: impl Operand,
            updates: impl Operand,
            numbers: ScatterDimensionNumbers,
            options: impl Into<IndexOptions>,
        ) -> Array {
            let operands = [x.to_array(), indices.to_array(), updates.unsettled()];
            scatter_arrays(stringify!($name), $combiner, operands, numbers, options.into())
        }
    )*};
}

scatters! {
    /// Writes a window of `updates` at each index vector, the reverse of [`gather`]. Where windows
    /// overlap, any of them may win.
    scatter None, "[4 3 2]";
    /// As [`scatter`], adding every window.
    scatter_add Some(Reducer::Sum), "[7 3 5]";
    /// As [`scatter`], multiplying by every window.
    scatter_mul Some(Reducer::Product), "[12  3  6]";
    /// As [`scatter`], keeping the least value.
    scatter_min Some(Reducer::Min), "[3 3 2]";
    /// As [`scatter`], keeping the greatest value.
    scatter_max Some(Reducer::Max), "[4 3 3]";
}

#[track_caller]
fn scatter_arrays(
    name: &str,
    combiner: Option<Reducer>,
    operands: [Array; 3],
    numbers: ScatterDimensionNumbers,
    options: IndexOptions,
) -> Array {
    let numbers = numbers.of_gather();
    let parameters = (name, combiner, numbers, options.mode, options.unique_indices);
    fused(parameters, operands, |(name, combiner, numbers, mode, unique), operands| {
        try_scatter(name, combiner, operands, numbers, mode, unique).or_raise()
    })
}

/// The scatter called `name`, on the array, the indices and the updates.
pub(crate) fn try_scatter(
    name: &str,
    combiner: Option<Reducer>,
    [x, indices, updates]: [Array; 3],
    numbers: GatherDimensionNumbers,
    mode: Mode,
    unique: bool,
) -> Result<Array> {
    let layout = Layout::new(numbers, &x, &indices).map_err(|e| e.context(name))?;
    let (batch_rank, positions) = (layout.batch.len(), &layout.positions);
    let adapts = updates.adapts_to(x.dtype());
    ensure!(
        (updates.dtype() == x.dtype() || adapts)
            && updates.ndim() == positions.len()
            && picked(updates.shape(), &positions[..batch_rank]) == layout.batch,
        "{name}: the updates must be {} with lengths {:?} apart from axes {:?}, got {}",
        x.dtype(),
        layout.batch,
        numbers.offset_dims,
        updates.ty()
    );
    let mut sizes: Dims = x.shape().iter().map(|&length| length.min(1)).collect();
    for (axis, &own) in other_axes(x.ndim(), &layout.squeezed).into_iter().zip(numbers.offset_dims)
    {
        sizes[axis] = updates.shape()[own];
        let (size, ty) = (sizes[axis], x.ty());
        ensure!(
            size <= x.shape()[axis],
            "{name}: a window of length {size} must fit in axis {axis} of {ty}"
        );
    }
    if x.size() == 0 {
        return Ok(x);
    }
    let (target, starts, window) = layout.canonical(&x, &indices, &sizes, mode, unique);
    let ordered = transpose(adopt(&updates, x.dtype(), updates.is_weak()), positions);
    let windows = reshape(ordered, &concatenated(&[&layout.batch, &window.sizes]));
    Ok(reshape(scatter_windows(&target, &windows, &starts, window, combiner), x.shape()))
}

/// Dimension numbers that have been checked against an operand and its indices.
struct Layout<'a> {
    numbers: GatherDimensionNumbers<'a>,
    /// The shape of the indices, without the axis of the vectors.
    batch: Dims,
    /// The operand's axes that the windows leave out.
    squeezed: Dims,
    /// Where the user has the axes of `batch`, then those of a window.
    positions: Dims,
}

impl<'a> Layout<'a> {
    fn new(numbers: GatherDimensionNumbers<'a>, x: &Array, indices: &Array) -> Result<Self> {
        let GatherDimensionNumbers { offset_dims, start_index_map, .. } = numbers;
        let batching = [numbers.operand_batching_dims, numbers.start_indices_batching_dims];
        ensure!(
            indices.dtype().is_integer() && indices.shape().last() == Some(&start_index_map.len()),
            "the indices must be integers with a last axis of length {}, got {}",
            start_index_map.len(),
            indices.ty()
        );
        let batch = Dims::from_slice(&indices.shape()[..indices.ndim() - 1]);
        let squeezed = concatenated(&[numbers.collapsed_slice_dims, batching[0]]);
        let rank = batch.len() + offset_dims.len();
        for (role, axes, rank) in [
            ("collapsed and batching", &squeezed[..], x.ndim()),
            ("indexed and batching", &concatenated(&[start_index_map, batching[0]]), x.ndim()),
            ("indices' batching", batching[1], batch.len()),
            ("window", offset_dims, rank),
        ] {
            ensure!(
                other_axes(rank, axes).len() + axes.len() == rank,
                "the {role} axes must be distinct and below {rank}, got {axes:?}"
            );
        }
        ensure!(offset_dims.is_sorted(), "the window axes must increase, got {offset_dims:?}");
        ensure!(
            offset_dims.len() + squeezed.len() == x.ndim(),
            "each axis of {} must be a window axis or be left out, got {offset_dims:?} and {squeezed:?}",
            x.ty()
        );
        ensure!(
            picked(x.shape(), batching[0]) == picked(&batch, batching[1]),
            "batching axes {:?} and {:?} must have equal lengths, got {} and {}",
            batching[0],
            batching[1],
            x.ty(),
            indices.ty()
        );
        let positions = concatenated(&[&other_axes(rank, offset_dims), offset_dims]);
        Ok(Self { numbers, batch, squeezed, positions })
    }

    /// The operand, index arrays and window of the primitive, which needs an axis to index.
    fn canonical(
        &self,
        x: &Array,
        indices: &Array,
        sizes: &[usize],
        mode: Mode,
        unique: bool,
    ) -> (Array, Vec<Array>, Window) {
        let (numbers, dtype) = (self.numbers, index_dtype(x, [indices]));
        let indices = signed_index(indices, dtype);
        let components = (numbers.start_index_map.iter().enumerate())
            .map(|(i, &axis)| (axis, index_in_dim(&indices, i, self.batch.len(), false)));
        let lanes = (numbers.operand_batching_dims.iter().zip(numbers.start_indices_batching_dims))
            .map(|(&axis, &own)| (axis, broadcasted_iota(dtype, &self.batch, own)));
        let mut starts: Vec<_> = components.chain(lanes).collect();
        starts.sort_by_key(|(axis, _)| *axis);
        if starts.is_empty() {
            starts.push((0, splat(&Spec::new(ArrayType::new(dtype, &self.batch), false), 0.0)));
        }
        let (x, sizes) =
            if x.ndim() == 0 { (reshape(x, &[1]), &[1][..]) } else { (x.clone(), sizes) };
        let (axes, starts) = starts.into_iter().unzip();
        let out_of_bounds = if mode == Mode::Clip { OutOfBounds::Clamp } else { OutOfBounds::Drop };
        (x, starts, Window { axes, sizes: sizes.into(), out_of_bounds, unique })
    }
}
