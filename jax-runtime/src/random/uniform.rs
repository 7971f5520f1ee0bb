//! Uniform bits, floats and integers, which every other sampler starts from.

use super::keys::blocks;
use super::samples::{Outcome, elementwise, sample, samplers};
use super::{Key, Samples, split};
use crate::array::Bounds;
use crate::error::{OrRaise, require};
use crate::jnp::{self, default_integer, where_};
use crate::{Array, DType, Operand, lax};

/// Uniformly random bits, in an unsigned integer dtype.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(random::bits(random::key(0), ()).to_string(), "4070199207");
/// assert_eq!(random::bits(random::key(0), ((), DType::U8)).to_string(), "167");
/// ```
#[track_caller]
pub fn bits(key: Key, shape: impl Samples) -> Array {
    sample(key, shape.request(), [], |key, request, []| {
        let dtype = request.dtype.unwrap_or(default_integer().unsigned());
        require!(dtype.is_unsigned(), "bits: needs an unsigned integer dtype, got {dtype}");
        let [high, low] = blocks(&key.into_words(), &request.shape);
        if dtype == DType::U64 {
            lax::cast(&high, dtype, false) << 32 | low
        } else {
            (high ^ low).astype(dtype)
        }
    })
}

samplers! {
    /// Uniform floats from 0 up to 1.
    uniform() ~ "0.948", Real |key, ty| {
        // Random bits under the exponent of 1 are uniform from 1 up to 2.
        let (fraction, unsigned) = (ty.dtype.float_bits().1 as usize, ty.dtype.unsigned());
        let drawn = if fraction < 8 { DType::U8 } else { unsigned };
        let random = bits(key, &ty.with_dtype(drawn)).astype(unsigned) >> (8 * drawn.size() - fraction);
        let one = lax::bitcast_convert_type(jnp::astype(1, ty.dtype), unsigned);
        lax::bitcast_convert_type(random | one, ty.dtype) - 1
    };
}

/// Uniform floats from `low` up to `high`.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(format!("{:.3}", random::uniform_between(random::key(0), [2], -10, 10)), "[8.953 9.572]");
/// ```
#[track_caller]
pub fn uniform_between(
    key: Key,
    shape: impl Samples,
    low: impl Operand,
    high: impl Operand,
) -> Array {
    let (sampler, bounds) =
        (("uniform_between", Outcome::Real), [low.unsettled(), high.unsettled()]);
    elementwise(sampler, key, shape.request(), bounds, |key, ty, [low, high]| {
        (uniform(key, ty) * (high - low) + low).maximum(low)
    })
}

/// Uniform integers from `low` up to, but not including, `high`. The range is cut to that of the
/// dtype, and an empty one gives `low`.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(random::randint(random::key(0), [4], 1, 7).to_string(), "[2 1 3 2]");
/// ```
#[track_caller]
pub fn randint(key: Key, shape: impl Samples, low: impl Operand, high: impl Operand) -> Array {
    sample(key, shape.request(), [low.unsettled(), high.unsettled()], |key, request, bounds| {
        // A Rust integer keeps its width, since a bound may lie beyond the dtype.
        let [low, high] = bounds.map(|bound| bound.with_weakness(false));
        let integers = low.dtype().is_integer() && high.dtype().is_integer();
        require!(
            integers,
            "randint: the bounds must be integers, got {} and {}",
            low.ty(),
            high.ty()
        );
        let own = lax::common_shape("randint", &[low.clone(), high.clone()]).or_raise();
        let (shape, dtype) = (request.shape_for("randint", &own), request.integer("randint"));
        // Two words of a narrow dtype would leave a visible bias.
        let word = if dtype.size() < 4 { DType::U32 } else { dtype.unsigned() };
        let ((low, _), (high, is_beyond)) = (saturated(&low, dtype), saturated(&high, dtype));
        let length = high.astype(word) - low.astype(word) + is_beyond.astype(word);
        let length = &where_(high.gt(&low), length, 1);

        // The remainder of a number of two words. A length of zero stands for the whole range, and
        // `x % 0` is `x`.
        let half_base = (jnp::astype(1, word) << (4 * word.size())) % length;
        let [upper, lower] =
            <[Key; 2]>::from(split(key)).map(|key| bits(key, (&shape[..], word)) % length);
        let offset = (upper * (half_base.square() % length) + lower) % length;
        (low.astype(word) + offset).astype(dtype)
    })
}

/// The nearest value of `dtype`, and whether `x` is above them all.
fn saturated(x: &Array, dtype: DType) -> (Array, Array) {
    if Bounds::of(x.dtype()).fit(dtype) {
        return (x.astype(dtype), false.into());
    }
    let (own, wanted) = (x.dtype().integer_range(), dtype.integer_range());
    let least = jnp::astype(*own.start().max(wanted.start()) as i64, x.dtype());
    let greatest = jnp::astype(*own.end().min(wanted.end()) as u64, x.dtype());
    (x.clip(least, &greatest).astype(dtype), x.gt(greatest))
}
