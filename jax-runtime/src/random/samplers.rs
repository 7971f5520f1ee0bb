//! Samplers that are a formula of the key's bits.

use std::f64::consts::SQRT_2;

use super::keys::blocks;
use super::{Key, split};
use crate::axes::resolve_shape;
use crate::error::{OrRaise, require};
use crate::jit::fused;
use crate::jnp::{self, default_float};
use crate::shape::Dims;
use crate::{Array, DType, Operand, Shape, lax};

#[track_caller]
fn lengths(shape: impl Shape) -> Dims {
    resolve_shape(&shape.integers()).or_raise()
}

/// Uniformly random bits, in an unsigned integer dtype.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(random::bits(random::key(0), (), DType::U32).to_string(), "4070199207");
/// ```
#[track_caller]
pub fn bits(key: Key, shape: impl Shape, dtype: DType) -> Array {
    require!(dtype.is_unsigned(), "bits: needs an unsigned integer dtype, got {dtype}");
    fused((lengths(shape), dtype), [key.into_words()], |(shape, dtype), [words]| {
        let [high, low] = blocks(&words, &shape);
        if dtype == DType::U64 {
            high.astype(dtype) << 32 | low
        } else {
            (high ^ low).astype(dtype)
        }
    })
}

/// The number of stored bits of a float's significand.
#[track_caller]
fn fraction_bits(dtype: DType) -> usize {
    require!(
        dtype.is_float(),
        "a sampler of real numbers needs a floating-point dtype, got {dtype}"
    );
    match dtype {
        DType::BF16 => 7,
        DType::F16 => 10,
        DType::F32 => 23,
        _ => 52,
    }
}

/// Uniform floats from 0 up to 1.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(random::uniform(random::key(0), [2]).to_string(), "[0.947667  0.9785799]");
/// ```
#[track_caller]
pub fn uniform(key: Key, shape: impl Shape) -> Array {
    unit_interval(key, lengths(shape), default_float())
}

/// Random bits under the exponent of 1 are uniform from 1 up to 2.
#[track_caller]
fn unit_interval(key: Key, shape: Dims, dtype: DType) -> Array {
    fused((shape, dtype), [key.into_words()], |(shape, dtype), [words]| {
        let (fraction, unsigned) = (fraction_bits(dtype), dtype.unsigned());
        let drawn = if fraction < 8 { DType::U8 } else { unsigned };
        let random = bits(Key::from_words(words), &shape[..], drawn).astype(unsigned)
            >> (8 * drawn.size() - fraction);
        let one = lax::bitcast_convert_type(jnp::astype(1, dtype), unsigned);
        lax::bitcast_convert_type(random | one, dtype) - 1
    })
}

/// Uniform floats from `low` up to `high`, in the dtype of those bounds, which broadcast to `shape`.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(format!("{:.3}", random::uniform_between(random::key(0), [2], -10, 10)), "[8.953 9.572]");
/// ```
#[track_caller]
pub fn uniform_between(
    key: Key,
    shape: impl Shape,
    low: impl Operand,
    high: impl Operand,
) -> Array {
    fused(
        lengths(shape),
        [key.into_words(), low.unsettled(), high.unsettled()],
        |shape, [words, bounds @ ..]| {
            let common = lax::promoted(&bounds);
            let dtype = if common.is_weak() || !common.dtype.is_inexact() {
                default_float()
            } else {
                common.dtype
            };
            let [low, high] =
                bounds.map(|bound| lax::cast(&bound, dtype, false).broadcast_to(&shape[..]));
            (unit_interval(Key::from_words(words), shape, dtype) * (high - &low) + &low)
                .maximum(low)
        },
    )
}

/// Standard normal floats.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(format!("{:.4}", random::normal(random::key(0), [2])), "[1.6226 2.0253]");
/// ```
#[track_caller]
pub fn normal(key: Key, shape: impl Shape) -> Array {
    normal_as(key, shape, default_float())
}

/// As [`normal`], in a floating-point dtype of your choice.
#[track_caller]
pub fn normal_as(key: Key, shape: impl Shape, dtype: DType) -> Array {
    fused((lengths(shape), dtype), [key.into_words()], |(shape, dtype), [words]| {
        let above_minus_one =
            jnp::astype(0.5f64.powi(fraction_bits(dtype) as i32 + 1) - 1.0, dtype);
        lax::erf_inv(uniform_between(Key::from_words(words), &shape[..], above_minus_one, 1))
            * SQRT_2
    })
}

/// The rows of `x` in a random order, or for an integer `n` a random order of `0..n`.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(random::permutation(random::key(0), 5).sort(0).to_string(), "[0 1 2 3 4]");
/// ```
#[track_caller]
pub fn permutation(key: Key, x: impl Operand) -> Array {
    let x = x.to_array();
    require!(
        x.ndim() > 0 || x.dtype().is_integer(),
        "permutation: needs a count or an array with an axis, got {}",
        x.ty()
    );
    let x = if x.ndim() == 0 { jnp::arange(x) } else { x };
    fused((), [key.into_words(), x], |(), [words, x]| {
        // Sorting by 32 random bits leaves ties, so it is repeated until they are unlikely to last.
        let length = x.shape()[0];
        let rounds = (3.0 * (length.max(1) as f64).ln() / f64::from(u32::MAX).ln()).ceil() as usize;
        let (mut key, mut order) =
            (Key::from_words(words), if x.ndim() == 1 { x.clone() } else { jnp::arange(length) });
        for _ in 0..rounds {
            let round;
            (key, round) = split(key);
            order = lax::sort(&[bits(round, length, DType::U32), order], 0, 1).remove(1);
        }
        if x.ndim() == 1 { order } else { x.at(order).unique_indices().get() }
    })
}
