//! Sorting and selection.

use super::{broadcasted_iota, cast, complex, gather_windows, imag, real, reshape};
use crate::array::Arrays;
use crate::error::require;
use crate::ir::{Op, OutOfBounds, Window};
use crate::jit::{bind, bind_many, fused_many};
use crate::shape::other_axes;
use crate::{Array, DType, Operand};

/// Stably sorts arrays of one shape along `axis`, by the first `keys` of them in turn. NaN is last.
/// A complex key orders by its real part, then its imaginary part.
///
/// ```
/// use jax::prelude::*;
///
/// let sorted = lax::sort(&[array![2, 1, 2], array![9, 8, 7]], 0, 2);
/// assert_eq!(sorted[1].to_string(), "[8 7 9]");
/// ```
#[track_caller]
pub fn sort(operands: &[Array], axis: usize, keys: usize) -> Vec<Array> {
    let sorted = fused_many((axis, keys), operands, |(axis, keys), operands| {
        let is_split = |i: usize| i < keys && operands[i].dtype().is_complex();
        let parts = operands.iter().enumerate().flat_map(|(i, x)| match is_split(i) {
            true => vec![real(x), imag(x)],
            false => vec![x.clone()],
        });
        let parts: Vec<_> = parts.collect();
        let op = Op::Sort { axis, keys: keys.saturating_add(parts.len() - operands.len()) };
        let mut sorted = bind_many(op, &Vec::from_iter(&parts)).into_iter();
        let mut next = || sorted.next().expect("one result for each part");
        let whole = |(i, x): (_, &Array)| {
            if is_split(i) { complex(next(), next()) } else { next() }.with_weakness(x.is_weak())
        };
        operands.iter().enumerate().map(whole).collect()
    });
    sorted.into_vec()
}

/// Stably sorts `keys` along `axis`, and moves `values` with them.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(lax::sort_key_val(array![2, 1], array![20, 10], 0).1.to_string(), "[10 20]");
/// ```
#[track_caller]
pub fn sort_key_val(keys: impl Operand, values: impl Operand, axis: usize) -> (Array, Array) {
    let sorted = sort(&[keys.to_array(), values.to_array()], axis, 1);
    (sorted[0].clone(), sorted[1].clone())
}

/// The `k` largest elements along the last axis, in descending order, and their `int32` indices.
/// Of equal elements the first comes first. Floats are ordered as by [`f32::total_cmp`].
///
/// ```
/// use jax::prelude::*;
///
/// let (values, indices) = lax::top_k(array![3, 9, 3, 1], 2);
/// assert_eq!(format!("{values} at {indices}"), "[9 3] at [1 0]");
/// ```
#[track_caller]
pub fn top_k(x: impl Operand, k: usize) -> (Array, Array) {
    let results = fused_many(k, &[x.to_array()], |k, operands| {
        let x = &operands[0];
        require!(!x.dtype().is_complex(), "top_k: needs a real dtype, got {}", x.ty());
        let keys = if x.dtype() == DType::Bool { cast(x, DType::U8, false) } else { x.clone() };
        let indices = bind(Op::TopK { k }, &[&keys]).with_weakness(false);
        let (shape, last) = (indices.shape(), x.ndim() - 1);
        let dtype = super::index_dtype(x, []);
        let mut starts: Vec<_> =
            (0..last).map(|axis| broadcasted_iota(dtype, shape, axis)).collect();
        starts.push(cast(&indices, dtype, false));
        let window = Window {
            axes: other_axes(x.ndim(), &[]),
            sizes: x.shape().iter().map(|&length| length.min(1)).collect(),
            out_of_bounds: OutOfBounds::Clamp,
            unique: true,
        };
        Arrays::from_iter([reshape(gather_windows(x, &starts, window), shape), indices.clone()])
    });
    (results[0].clone(), results[1].clone())
}
