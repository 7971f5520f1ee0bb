//! Evenly spaced numbers, and grids of them.

use super::arguments::{host_numbers, index_dtype_for, laid_along, require_vector};
use super::elementwise::inexact;
use super::{
    CreationOptions, Order, default_float, default_integer, flatnonzero, moveaxis, power, stack,
    where_,
};
use crate::axes::resolve_shape;
use crate::dtype::{Number, Scalar};
use crate::error::{OrRaise, on_behalf_of_caller, require};
use crate::jit::fused;
use crate::lax::{self, cast};
use crate::shape::{Dims, concatenated};
use crate::{Array, ArrayType, DType, Operand, Shape};

/// `0, 1, ..` up to `stop`, a Rust number: integers for an integer, and otherwise floats.
///
/// ```
/// assert_eq!(jax::jnp::arange(3).to_string(), "[0 1 2]");
/// assert_eq!(jax::jnp::arange(2.5).to_string(), "[0. 1. 2.]");
/// ```
#[track_caller]
pub fn arange(stop: impl Operand) -> Array {
    arange_by(0, stop, 1)
}

/// `start, start + step, ..` up to `stop`, which is left out.
///
/// ```
/// assert_eq!(jax::jnp::arange_by(5, 0, -2).to_string(), "[5 3 1]");
/// ```
#[track_caller]
pub fn arange_by(start: impl Operand, stop: impl Operand, step: impl Operand) -> Array {
    arange_with(start, stop, step, None)
}

/// [`arange_by`] with a dtype or a device.
///
/// ```
/// assert_eq!(jax::jnp::arange_with(1, 4, 1, jax::DType::F64).to_string(), "[1. 2. 3.]");
/// ```
#[track_caller]
pub fn arange_with(
    start: impl Operand,
    stop: impl Operand,
    step: impl Operand,
    options: impl Into<CreationOptions>,
) -> Array {
    let bounds = [start.unsettled(), stop.unsettled(), step.unsettled()];
    options.into().create(|dtype| progression(&bounds, dtype))
}

fn progression(bounds: &[Array; 3], dtype: Option<DType>) -> Array {
    let numbers = bounds.each_ref().map(|bound| {
        let ty = bound.ty();
        require!(
            !bound.is_tracer(),
            "arange: the length must be known while tracing, got a traced {ty}"
        );
        require!(ty.ndim() == 0 && !ty.dtype.is_complex(), "arange: needs real scalars, got {ty}");
        host_numbers(bound)[0]
    });
    let [start, stop, step] = numbers.map(|number| number.parts().re);
    let is_finite = [start, stop, step].iter().all(|number| number.is_finite());
    require!(is_finite, "arange: the numbers must be finite, got {start} to {stop} by {step}");
    require!(step != 0.0, "arange: the step must not be zero");
    let length = match numbers {
        [Number::Integer(start), Number::Integer(stop), Number::Integer(step)] => {
            let distance = ((stop - start) * step.signum()).max(0).unsigned_abs();
            usize::try_from(distance.div_ceil(step.unsigned_abs())).unwrap_or(usize::MAX)
        }
        _ => ((stop - start) / step).ceil() as usize,
    };
    let is_long =
        [start, start + (length as f64 - 1.0) * step].iter().any(|&end| end != end as i32 as f64);
    let dtype = dtype.unwrap_or_else(|| match lax::promoted(bounds) {
        common if !common.is_weak() => common.dtype,
        common if common.dtype.is_inexact() => default_float(),
        _ if is_long => DType::I64,
        _ => default_integer(),
    });
    require!(dtype != DType::Bool, "arange: needs a numeric dtype, got {dtype}");
    if (start, step) == (0.0, 1.0) {
        return lax::iota(dtype, length);
    }
    let working = if dtype.is_inexact() { dtype.promote(DType::F32) } else { dtype };
    let [start, _, step] =
        numbers.map(|n| Array::from_scalar(Scalar::from_number(working, n), false));
    fused((length, dtype), [start, step], |(length, dtype), [start, step]| {
        cast(&(lax::iota(start.dtype(), length) * step + start), dtype, false)
    })
}

/// How [`linspace_with`], [`logspace_with`] and [`geomspace_with`] lay out their numbers.
#[derive(Clone, Copy, Debug)]
pub struct SpacingOptions {
    /// Whether the last number is `stop`, as by default, or one step short of it.
    pub endpoint: bool,
    /// The new axis, where the ends are arrays. The default is 0.
    pub axis: isize,
    /// The dtype and the device. Numbers are rounded down to an integer dtype.
    pub creation: CreationOptions,
}

impl Default for SpacingOptions {
    fn default() -> Self {
        Self { endpoint: true, axis: 0, creation: CreationOptions::default() }
    }
}

/// Makes the numbers from `[start, stop, base]` and a function that goes evenly between two ends.
type Spacing = fn(&dyn Fn(&Array, &Array) -> Array, [Array; 3]) -> Array;

#[track_caller]
fn spaced(
    name: &'static str,
    operands: [Array; 3],
    count: usize,
    options: SpacingOptions,
    spacing: Spacing,
) -> Array {
    options.creation.create(|dtype| {
        let parameters = (name, count, options.endpoint, options.axis, dtype, spacing);
        fused(parameters, operands, |(name, count, endpoint, axis, dtype, spacing), operands| {
            let mut common = inexact(lax::promoted(&operands));
            let dtype = dtype.unwrap_or(common.dtype);
            if dtype.is_inexact() {
                common.dtype = common.dtype.promote(dtype).promote(DType::F32);
            }
            let ramp = |start: &Array, stop: &Array| ramp(start, stop, count, endpoint);
            let numbers = spacing(&ramp, lax::align(name, operands, common));
            let numbers = if dtype.is_inexact() { numbers } else { numbers.floor() };
            moveaxis(cast(&numbers, dtype, false), 0, axis)
        })
    })
}

/// `count` evenly spaced numbers along a new first axis, between ends of one inexact type.
pub(super) fn ramp(start: &Array, stop: &Array, count: usize, endpoint: bool) -> Array {
    let intervals = count.saturating_sub(usize::from(endpoint)).max(1);
    let shape = start.ty().stacked(count).shape;
    let steps = lax::broadcasted_iota(index_dtype_for(count), &shape, 0);
    let fraction = cast(&steps, start.dtype().real(), false) / intervals;
    // The ends are chosen, not computed, so that they are exact.
    let inner = start * (1 - &fraction) + stop * &fraction;
    where_(steps.eq(0), start, where_(steps.eq(intervals), stop, inner))
}

/// `count` evenly spaced floats from `start` to `stop`, both included.
///
/// ```
/// assert_eq!(jax::jnp::linspace(0, 1, 3).to_string(), "[0.  0.5 1. ]");
/// ```
#[track_caller]
pub fn linspace(start: impl Operand, stop: impl Operand, count: usize) -> Array {
    linspace_with(start, stop, count, SpacingOptions::default())
}

/// [`linspace`] with options.
///
/// ```
/// use jax::jnp::{SpacingOptions, linspace_with};
///
/// let open = SpacingOptions { endpoint: false, ..Default::default() };
/// assert_eq!(linspace_with(0, 1, 2, open).to_string(), "[0.  0.5]");
/// ```
#[track_caller]
pub fn linspace_with(
    start: impl Operand,
    stop: impl Operand,
    count: usize,
    options: SpacingOptions,
) -> Array {
    let operands = [start.unsettled(), stop.unsettled(), 1.unsettled()];
    spaced("linspace", operands, count, options, |ramp, [start, stop, _]| ramp(&start, &stop))
}

/// 10 to the power of each number of a [`linspace`].
///
/// ```
/// assert_eq!(format!("{:.1}", jax::jnp::logspace(0, 2, 3)), "[  1.0  10.0 100.0]");
/// ```
#[track_caller]
pub fn logspace(start: impl Operand, stop: impl Operand, count: usize) -> Array {
    logspace_with(start, stop, count, 10, SpacingOptions::default())
}

/// [`logspace`] with a base and options.
///
/// ```
/// let powers = jax::jnp::logspace_with(0, 2, 3, 2, Default::default());
/// assert_eq!(format!("{powers:.1}"), "[1.0 2.0 4.0]");
/// ```
#[track_caller]
pub fn logspace_with(
    start: impl Operand,
    stop: impl Operand,
    count: usize,
    base: impl Operand,
    options: SpacingOptions,
) -> Array {
    let operands = [start.unsettled(), stop.unsettled(), base.unsettled()];
    spaced("logspace", operands, count, options, |ramp, [start, stop, base]| {
        power(base, ramp(&start, &stop))
    })
}

/// `count` floats with a constant ratio, from `start` to `stop`, which have one sign.
///
/// ```
/// assert_eq!(format!("{:.1}", jax::jnp::geomspace(1, 9, 3)), "[1.0 3.0 9.0]");
/// ```
#[track_caller]
pub fn geomspace(start: impl Operand, stop: impl Operand, count: usize) -> Array {
    geomspace_with(start, stop, count, SpacingOptions::default())
}

/// [`geomspace`] with options.
///
/// ```
/// use jax::jnp::{SpacingOptions, geomspace_with};
///
/// let open = SpacingOptions { endpoint: false, ..Default::default() };
/// assert_eq!(format!("{:.1}", geomspace_with(1, 8, 3, open)), "[1.0 2.0 4.0]");
/// ```
#[track_caller]
pub fn geomspace_with(
    start: impl Operand,
    stop: impl Operand,
    count: usize,
    options: SpacingOptions,
) -> Array {
    let operands = [start.unsettled(), stop.unsettled(), 1.unsettled()];
    spaced("geomspace", operands, count, options, |ramp, [start, stop, one]| {
        // Taking powers of each end, and not of their ratio, keeps both exact and cannot overflow.
        let (fraction, sign) = (ramp(&(&one - 1), &one), start.sign());
        power(start / &sign, 1 - &fraction) * power(stop / &sign, fraction) * sign
    })
}

/// The layout of a [`meshgrid_with`].
#[derive(Clone, Copy, Debug, Default)]
pub struct GridOptions {
    /// Lays vector `i` along axis `i`: NumPy's `indexing='ij'`. By default the first two swap, so
    /// that `x` goes along a row.
    pub matrix_indexing: bool,
    /// Leaves the other axes with length 1, to broadcast.
    pub sparse: bool,
}

/// The coordinates of each point of the grid that the vectors span.
///
/// ```
/// use jax::prelude::*;
///
/// let [x, y] = jnp::meshgrid([array![1, 2], array![10, 20]]);
/// assert_eq!((x + y).to_string(), "[[11 12]\n [21 22]]");
/// ```
#[track_caller]
pub fn meshgrid<const N: usize>(vectors: [impl Operand; N]) -> [Array; N] {
    meshgrid_with(vectors, GridOptions::default())
}

/// [`meshgrid`] with options.
///
/// ```
/// use jax::jnp::{GridOptions, arange, meshgrid_with};
///
/// let options = GridOptions { matrix_indexing: true, ..Default::default() };
/// assert_eq!(meshgrid_with([arange(2), arange(3)], options)[0].shape(), [2, 3]);
/// ```
#[track_caller]
pub fn meshgrid_with<const N: usize>(
    vectors: [impl Operand; N],
    options: GridOptions,
) -> [Array; N] {
    on_behalf_of_caller(|| {
        let vectors = vectors.map(|vector| vector.to_array());
        let axis = |i: usize| if options.matrix_indexing || N < 2 || i > 1 { i } else { 1 - i };
        let shape: Dims = (0..N).map(|i| vectors[axis(i)].size()).collect();
        std::array::from_fn(|i| {
            require_vector("meshgrid", &vectors[i]);
            match options.sparse {
                true => laid_along(&vectors[i], axis(i), N),
                false => lax::broadcast_in_dim(&vectors[i], &shape, &[axis(i)]),
            }
        })
    })
}

/// An index that selects every combination of the given indices or masks, one for each axis.
///
/// ```
/// use jax::prelude::*;
///
/// let corners = jnp::ix_([array![0, 2], array![0, 2]]);
/// assert_eq!(jnp::arange(9).reshape([3, 3]).get(corners).to_string(), "[[0 2]\n [6 8]]");
/// ```
#[track_caller]
pub fn ix_<const N: usize>(vectors: [impl Operand; N]) -> [Array; N] {
    on_behalf_of_caller(|| {
        let indices = vectors.map(|vector| vector.to_array()).map(|vector| {
            require_vector("ix_", &vector);
            if vector.dtype() == DType::Bool { flatnonzero(vector) } else { vector }
        });
        meshgrid_with(indices, GridOptions { matrix_indexing: true, sparse: true })
    })
}

/// Each element's index along each axis of `shape`, stacked along a new first axis.
///
/// ```
/// assert_eq!(jax::jnp::indices([2, 2]).get(1).to_string(), "[[0 1]\n [0 1]]");
/// ```
#[track_caller]
pub fn indices(shape: impl Shape) -> Array {
    fused(resolve_shape(&shape.integers()).or_raise(), [], |shape, []| {
        let along = |axis| lax::broadcasted_iota(default_integer(), &shape, axis);
        if shape.is_empty() {
            lax::iota(default_integer(), 0)
        } else {
            stack((0..shape.len()).map(along), 0)
        }
    })
}

/// The array that holds `function` of each index, which it gets as floating-point scalars.
///
/// ```
/// let table = jax::jnp::fromfunction([2, 2], |[row, column]| 2 * row + column);
/// assert_eq!(table.to_string(), "[[0. 1.]\n [2. 3.]]");
/// ```
#[track_caller]
pub fn fromfunction<const N: usize>(
    shape: [usize; N],
    function: impl FnOnce([Array; N]) -> Array,
) -> Array {
    ArrayType::new(default_float(), &shape).check_limits().or_raise();
    let along = |axis| lax::broadcasted_iota(default_float(), &shape, axis).flatten();
    let coordinates: [Array; N] = std::array::from_fn(along);
    if N == 0 {
        return function(coordinates);
    }
    let values = crate::vmap_at(coordinates, function);
    lax::reshape(&values, &concatenated(&[&shape, &values.shape()[1..]]))
}

/// The Vandermonde matrix: a row for each element of `x`, with its first `columns` powers from the
/// zeroth. NumPy's default is [`Order::Descending`].
///
/// ```
/// use jax::jnp::{Order, vander};
/// assert_eq!(vander(jax::array![2, 3], 3, Order::Descending).to_string(), "[[4 2 1]\n [9 3 1]]");
/// ```
#[track_caller]
pub fn vander(x: impl Operand, columns: usize, order: Order) -> Array {
    fused((columns, order), [x.to_array()], |(columns, order), [x]| {
        require_vector("vander", &x);
        let x = if x.dtype() == DType::Bool { x.astype(default_integer()) } else { x };
        let is_first = lax::iota(index_dtype_for(columns), columns).eq(0);
        let powers = lax::cumprod(where_(is_first, 1, x.expand_dims(1)), 1, false);
        if order == Order::Descending { lax::rev(powers, &[1]) } else { powers }
    })
}
