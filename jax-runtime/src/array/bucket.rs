//! Pads arrays of many lengths to a few, so that a function of them is compiled only a few times.

use std::sync::Arc;

use super::{Array, Placement, Storage};
use crate::axes::{Integer, resolve_axis};
use crate::backend::HostBuffer;
use crate::error::{Result, ensure, error};
use crate::{ArrayType, DType};

/// The lengths that [`pad_to_bucket`] chooses from.
#[derive(Clone, Copy, Debug)]
pub enum Buckets<'a> {
    /// 1, 2, 4, 8 and so on.
    PowersOfTwo,
    /// The multiples of a number.
    MultiplesOf(usize),
    /// These lengths, in any order.
    Lengths(&'a [usize]),
}

impl Buckets<'_> {
    fn smallest_for(self, length: usize) -> Option<usize> {
        match self {
            Self::PowersOfTwo => length.checked_next_power_of_two(),
            Self::MultiplesOf(step) => length.max(1).checked_next_multiple_of(step),
            Self::Lengths(lengths) => {
                lengths.iter().copied().filter(|&bucket| bucket >= length).min()
            }
        }
    }
}

/// Appends zeros to `axis`, up to the smallest bucket that holds it. The second result is a vector
/// of that length, true where the first has data.
///
/// This compiles nothing, where `jnp::pad` would be compiled for each length. A sharded array keeps
/// its sharding, except along `axis` if the bucket does not divide among its devices.
///
/// ```
/// use jax::{Buckets, array, pad_to_bucket};
///
/// let (tokens, mask) = pad_to_bucket(&array![7, 8, 9], 0, Buckets::PowersOfTwo)?;
/// assert_eq!(tokens.to_vec::<i32>()?, [7, 8, 9, 0]);
/// assert_eq!(mask.to_vec::<bool>()?, [true, true, true, false]);
/// # Ok::<(), jax::Error>(())
/// ```
///
/// # Errors
///
/// If no bucket is large enough, `x` has no such axis, or it is a value in a trace.
pub fn pad_to_bucket(
    x: &Array,
    axis: impl Integer,
    buckets: Buckets<'_>,
) -> Result<(Array, Array)> {
    pad(x, axis.widened(), buckets).map_err(|error| error.context("pad_to_bucket"))
}

fn pad(x: &Array, axis: i128, buckets: Buckets<'_>) -> Result<(Array, Array)> {
    let axis = resolve_axis(axis, x.ndim(), x.ty())?;
    let length = x.shape()[axis];
    let bucket = buckets
        .smallest_for(length)
        .ok_or_else(|| error!(Type, "no bucket of {buckets:?} holds axis {axis} of {}", x.ty()))?;
    let mut ty = x.ty().clone();
    ty.shape[axis] = bucket;
    ty.check_limits()?;
    ensure!(!x.is_tracer(), "a traced {} has been compiled for already; pad the argument", x.ty());

    let (data, mut padded) = (x.to_host()?, HostBuffer::zeroed(ty.bytes())?);
    if x.size() > 0 {
        let step = ty.with_shape(&ty.shape[axis + 1..]).bytes();
        let rows = padded.bytes_mut().chunks_exact_mut(bucket * step);
        for (to, from) in rows.zip(data.bytes().chunks_exact(length * step)) {
            to[..from.len()].copy_from_slice(from);
        }
    }
    let mut mask = HostBuffer::zeroed(bucket)?;
    mask.bytes_mut()[..length].fill(1);

    let (spec, padded) = (x.spec.with_shape(&ty.shape), Arc::new(padded));
    let padded = match x.as_shards().map(|shards| shards.layout.clone()) {
        Some(mut layout) => {
            if layout.block_type(&ty).is_err() {
                layout.cuts[axis].clear();
            }
            Array::in_blocks(spec, &padded, layout)?
        }
        None => {
            let placement = Placement::of([x])?;
            let buffer = placement.device.backend().upload(&ty, padded)?;
            Array { spec, storage: Storage::Buffer { buffer, placement } }
        }
    };
    Ok((padded, Array::from_host(ArrayType::new(DType::Bool, &[bucket]), mask)?))
}
