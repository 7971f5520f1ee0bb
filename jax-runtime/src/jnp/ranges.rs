//! Evenly spaced numbers.

use super::arguments::{host_numbers, index_dtype_for};
use super::elementwise::inexact;
use super::{CreationOptions, default_float, default_integer, moveaxis, power, where_};
use crate::dtype::{Number, Scalar};
use crate::error::require;
use crate::jit::fused;
use crate::lax::{self, cast};
use crate::{Array, DType, Operand};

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
