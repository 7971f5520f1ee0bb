//! Padding an array, one axis after another.
//!
//! Every mode treats the two ends alike, so only what follows the end is written out: what precedes
//! the start is what follows the end of the reversed array.

use super::arguments::{counting, laid_along, part};
use super::elementwise::to_inexact;
use super::ranges::ramp;
use super::taking::taken;
use super::{Mode, median, moveaxis, where_};
use crate::error::require;
use crate::jit::fused;
use crate::lax::{self, broadcast_trailing, cast};
use crate::shape::replaced;
use crate::{Array, Integer, Keep, Operand};

/// How much [`pad`] adds: an integer for both ends of every axis, a pair `(before, after)` for every
/// axis, or a list with a pair for each axis.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not give widths to pad by",
    note = "write `1`, `(1, 2)` or `[(0, 0), (1, 2)]`"
)]
pub trait Widths {
    #[doc(hidden)]
    fn pairs(&self) -> Vec<[i128; 2]>;
}

impl<I: Integer> Widths for I {
    fn pairs(&self) -> Vec<[i128; 2]> {
        (*self, *self).pairs()
    }
}

impl<A: Integer, B: Integer> Widths for (A, B) {
    fn pairs(&self) -> Vec<[i128; 2]> {
        vec![[self.0.widened(), self.1.widened()]]
    }
}

macro_rules! lists {
    ($([$($generics:tt)*] $list:ty;)*) => {$(
        impl<A: Integer, B: Integer, $($generics)*> Widths for $list {
            fn pairs(&self) -> Vec<[i128; 2]> {
                self.iter().flat_map(Widths::pairs).collect()
            }
        }
    )*};
}

lists! {
    [const N: usize] [(A, B); N];
    [] &[(A, B)];
    [] Vec<(A, B)>;
}

/// What [`pad_with`] pads with. The examples pad `[1 2 4]` by two after its end.
#[derive(Clone, Debug)]
pub enum PadMode {
    /// This scalar.
    Constant(Array),
    /// The nearest element: `4 4`.
    Edge,
    /// The elements from the other end: `1 2`.
    Wrap,
    /// The mirror image about the last element: `2 1`.
    Reflect,
    /// The mirror image about the end: `4 2`.
    Symmetric,
    /// [`Reflect`](Self::Reflect), also mirrored about the last value: `6 7`.
    ReflectOdd,
    /// [`Symmetric`](Self::Symmetric), also mirrored about the last value: `4 6`.
    SymmetricOdd,
    /// Even steps from the last element to this scalar: `2 0` for 0.
    LinearRamp(Array),
    /// The maximum along the axis.
    Maximum,
    /// The minimum along the axis.
    Minimum,
    /// The mean along the axis, rounded for integers.
    Mean,
    /// The median along the axis, rounded for integers.
    Median,
}

/// Makes the `width` elements that follow `x` along `axis`, from the mode's scalar if it has one.
type Border = fn(x: &Array, axis: usize, width: usize, value: &Array) -> Array;

impl PadMode {
    /// `None` for a constant, which is a primitive.
    fn border(&self) -> Option<Border> {
        Some(match self {
            Self::Constant(_) => return None,
            Self::Edge => |x, axis, _, _| last(x, axis),
            Self::Wrap => {
                |x, axis, width, _| taken(x, &(counting(width) % x.shape()[axis]), axis, Mode::Clip)
            }
            Self::Reflect => |x, axis, width, _| mirrored(x, axis, width, 1, false),
            Self::Symmetric => |x, axis, width, _| mirrored(x, axis, width, 0, false),
            Self::ReflectOdd => |x, axis, width, _| mirrored(x, axis, width, 1, true),
            Self::SymmetricOdd => |x, axis, width, _| mirrored(x, axis, width, 0, true),
            Self::LinearRamp(_) => |x, axis, width, end| {
                let edge = to_inexact(&last(x, axis).squeeze(axis));
                let inwards = ramp(&lax::full_like(&edge, end), &edge, width, false);
                let outwards = moveaxis(lax::rev(inwards, &[0]), 0, axis);
                if x.dtype().is_integer() { outwards.floor() } else { outwards }
            },
            Self::Maximum => |x, axis, _, _| x.max(Keep(axis)),
            Self::Minimum => |x, axis, _, _| x.min(Keep(axis)),
            Self::Mean => |x, axis, _, _| rounded_for(x, x.mean(Keep(axis))),
            Self::Median => |x, axis, _, _| rounded_for(x, median(x, Keep(axis))),
        })
    }
}

fn last(x: &Array, axis: usize) -> Array {
    part(x, axis, x.shape()[axis] - 1..x.shape()[axis])
}

fn rounded_for(x: &Array, statistic: Array) -> Array {
    if x.dtype().is_integer() { super::round(statistic) } else { statistic }
}

/// Goes back and forth over the axis, passing over `skipped` elements at each turn.
fn mirrored(x: &Array, axis: usize, width: usize, skipped: usize, is_odd: bool) -> Array {
    let (leg, edge) = (x.shape()[axis] - skipped, last(x, axis));
    if leg == 0 {
        return edge;
    }
    if width <= leg {
        let image = lax::rev(part(x, axis, leg - width..leg), &[axis]);
        return if is_odd { 2 * edge - image } else { image };
    }
    let (legs, along) = (counting(width) / leg, counting(width) % leg);
    let goes_back = (&legs % 2).eq(0);
    let places = where_(&goes_back, leg - 1 - &along, along + skipped);
    let image = taken(x, &places, axis, Mode::Clip);
    if !is_odd {
        return image;
    }
    // Each round trip rises by twice the difference between the ends.
    let trips = cast(&laid_along(&((legs + 1) / 2), axis, x.ndim()), x.dtype(), x.is_weak());
    let rise = 2 * trips * (&edge - part(x, axis, 0..1));
    where_(laid_along(&goes_back, axis, x.ndim()), 2 * edge - &image, image) + rise
}

/// `x` with zeros around it.
///
/// ```
/// assert_eq!(jax::jnp::pad(jax::array![1, 2], (1, 2)).to_string(), "[0 1 2 0 0]");
/// ```
#[track_caller]
pub fn pad(x: impl Operand, widths: impl Widths) -> Array {
    pad_with(x, widths, PadMode::Constant(0.into()))
}

/// [`pad`] with something other than zeros.
///
/// ```
/// use jax::jnp::{PadMode, pad_with};
///
/// let x = jax::array![1, 2, 3];
/// assert_eq!(pad_with(&x, 2, PadMode::Reflect).to_string(), "[3 2 1 2 3 2 1]");
/// assert_eq!(pad_with(&x, (1, 0), PadMode::Constant(9.into())).to_string(), "[9 1 2 3]");
/// ```
#[track_caller]
pub fn pad_with(x: impl Operand, widths: impl Widths, mode: PadMode) -> Array {
    let parameters = (widths.pairs(), mode.border());
    let value = match mode {
        PadMode::Constant(value) | PadMode::LinearRamp(value) => value,
        _ => 0.into(),
    };
    fused(parameters, [x.to_array(), value], |(pairs, border), [x, value]| {
        require!(value.ndim() == 0, "pad: the value must be a scalar, got {}", value.ty());
        require!(
            [1, x.ndim()].contains(&pairs.len()),
            "pad: needs one pair of widths, or one for each axis of {}, got {pairs:?}",
            x.ty()
        );
        let is_valid = pairs.iter().flatten().all(|width| (0..1 << 56).contains(width));
        require!(
            is_valid,
            "pad: a width must be neither negative nor too large to address, got {pairs:?}"
        );
        let widths =
            pairs.iter().cycle().take(x.ndim()).map(|pair| pair.map(|width| width as usize));
        let Some(border) = border else {
            let padding: Vec<_> =
                widths.map(|[low, high]| (low as isize, high as isize, 0)).collect();
            return lax::pad(&x, lax::adopt(&value, x.dtype(), x.is_weak()), &padding);
        };
        let padded = widths.enumerate().filter(|(_, widths)| *widths != [0, 0]);
        padded.fold(x, |x, (axis, [before, after])| {
            require!(
                x.shape()[axis] > 0,
                "pad: only a constant can pad empty axis {axis} of {}",
                x.ty()
            );
            let following = |x: &Array, width| {
                let elements = lax::adopt(&border(x, axis, width, &value), x.dtype(), x.is_weak());
                broadcast_trailing(&elements, &replaced(x.shape(), axis, width))
            };
            let start = lax::rev(following(&lax::rev(&x, &[axis]), before), &[axis]);
            lax::concatenate(&[start, x.clone(), following(&x, after)], axis)
        })
    })
}
