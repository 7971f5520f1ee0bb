//! Packing booleans into bytes, and back.

use super::arguments::{laid_along, one_axis};
use crate::error::require;
use crate::jit::fused;
use crate::shape::{inserted, replaced};
use crate::{Array, Axes, DType, Operand, lax};

/// Which bit of a byte comes first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum BitOrder {
    /// The most significant.
    #[default]
    Big,
    /// The least significant.
    Little,
}

impl BitOrder {
    /// The place of each bit in its byte, laid along `axis`.
    fn shifts(self, axis: usize, rank: usize) -> Array {
        let shifts = laid_along(&lax::iota(DType::U8, 8), axis, rank);
        if self == Self::Big { 7 - shifts } else { shifts }
    }
}

/// Packs whether each element is nonzero into `uint8`s along `axis`, or with `..` in the flattened
/// array. Zeros complete the last byte.
///
/// ```
/// assert_eq!(jax::jnp::packbits(jax::array![1, 0, 1], 0).to_string(), "[160]");
/// ```
#[track_caller]
pub fn packbits(x: impl Operand, axis: impl Axes) -> Array {
    packbits_with(x, axis, BitOrder::Big)
}

/// [`packbits`] in either order.
///
/// ```
/// use jax::jnp::{BitOrder, packbits_with};
/// assert_eq!(packbits_with(jax::array![1, 0, 1], 0, BitOrder::Little).to_string(), "[5]");
/// ```
#[track_caller]
pub fn packbits_with(x: impl Operand, axis: impl Axes, order: BitOrder) -> Array {
    fused((axis.selection(), order), [x.to_array()], |(axes, order), [x]| {
        require!(!x.dtype().is_inexact(), "packbits: needs booleans or integers, got {}", x.ty());
        let (bits, axis) = one_axis("packbits", x.astype(DType::Bool).astype(DType::U8), &axes);
        let bytes = bits.shape()[axis].div_ceil(8);
        let mut widths = vec![(0, 0); bits.ndim()];
        widths[axis].1 = 8 * bytes - bits.shape()[axis];
        let shape = inserted(&replaced(bits.shape(), axis, bytes), axis + 1, 8);
        let bits = lax::reshape(super::pad(bits, widths), &shape);
        lax::reduce_or(bits << order.shifts(axis + 1, shape.len()), &[axis + 1])
    })
}

/// The bits of `uint8`s as zeros and ones along `axis`, or with `..` in the flattened array.
///
/// ```
/// assert_eq!(jax::jnp::unpackbits(jax::array![5u8], 0).to_string(), "[0 0 0 0 0 1 0 1]");
/// ```
#[track_caller]
pub fn unpackbits(x: impl Operand, axis: impl Axes) -> Array {
    unpackbits_with(x, axis, BitOrder::Big)
}

/// [`unpackbits`] in either order.
///
/// ```
/// use jax::jnp::{BitOrder, unpackbits_with};
///
/// let bits = unpackbits_with(jax::array![5u8], 0, BitOrder::Little);
/// assert_eq!(bits.to_string(), "[1 0 1 0 0 0 0 0]");
/// ```
#[track_caller]
pub fn unpackbits_with(x: impl Operand, axis: impl Axes, order: BitOrder) -> Array {
    fused((axis.selection(), order), [x.to_array()], |(axes, order), [x]| {
        require!(x.dtype() == DType::U8, "unpackbits: needs uint8, got {}", x.ty());
        let (bytes, axis) = one_axis("unpackbits", x, &axes);
        let bits = bytes.expand_dims(axis + 1) >> order.shifts(axis + 1, bytes.ndim() + 1) & 1;
        lax::reshape(bits, &replaced(bytes.shape(), axis, 8 * bytes.shape()[axis]))
    })
}
