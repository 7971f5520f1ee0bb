//! Arrays that are tables over their own indices.

use super::arguments::{index_dtype_for, laid_along, require_vector};
use super::{Order, default_float, default_integer, flatnonzero, stack, where_};
use crate::axes::resolve_shape;
use crate::error::{OrRaise, on_behalf_of_caller};
use crate::jit::fused;
use crate::lax::{self};
use crate::shape::{Dims, concatenated};
use crate::{Array, ArrayType, DType, Operand, Shape};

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
