//! Convolution and correlation of vectors, and the windows that taper them.

use std::f64::consts::PI;

use super::{default_float, example, flip, ones, to_common_inexact};
use crate::error::require;
use crate::jit::fused;
use crate::lax::{self, Conv};
use crate::{Array, Operand};

pub use crate::special::i0;
pub use crate::special::kaiser::kaiser;

/// Which positions of two vectors [`convolve`] and [`correlate`] give: NumPy's `mode`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Overlap {
    /// All in which they overlap.
    Full,
    /// As many of the middle ones as the longer vector has elements.
    Same,
    /// Those in which the shorter lies within the longer.
    Valid,
}

/// The convolution of two vectors, in floating point.
#[doc = example!(convolve(array![1, 2, 3], array![1, 10], jnp::Overlap::Full) => "[ 1. 12. 23. 30.]")]
#[track_caller]
pub fn convolve(x: impl Operand, y: impl Operand, overlap: Overlap) -> Array {
    fused(overlap, [x.to_array(), y.to_array()], |overlap, operands| {
        let [x, y] = signals("convolve", operands);
        let (long, short) = if x.size() < y.size() { (y, x) } else { (x, y) };
        slide(&long, &flip(short, 0), overlap)
    })
}

/// The sums of `x[n + k] * conj(y[n])` for each shift `k`, in floating point.
#[doc = example!(correlate(array![1, 2, 3], array![1, 10], jnp::Overlap::Valid) => "[21. 32.]")]
#[track_caller]
pub fn correlate(x: impl Operand, y: impl Operand, overlap: Overlap) -> Array {
    fused(overlap, [x.to_array(), y.to_array()], |overlap, operands| {
        let [x, y] = signals("correlate", operands);
        let y = y.conj();
        if x.size() < y.size() { flip(slide(&y, &x, overlap), 0) } else { slide(&x, &y, overlap) }
    })
}

fn signals(name: &str, operands: [Array; 2]) -> [Array; 2] {
    require!(
        operands.iter().all(|x| x.ndim() == 1 && x.size() > 0),
        "{name}: needs two nonempty vectors, got {} and {}",
        operands[0].ty(),
        operands[1].ty()
    );
    to_common_inexact(operands)
}

fn slide(long: &Array, short: &Array, overlap: Overlap) -> Array {
    let reach = short.size().cast_signed() - 1;
    let padding = match overlap {
        Overlap::Full => (reach, reach),
        Overlap::Same => (reach - reach / 2, reach / 2),
        Overlap::Valid => (0, 0),
    };
    let at_once = || {
        let [long, short] = [long, short].map(|x| x.expand_dims([0, 1]));
        lax::conv_general_dilated(long, short, &Conv::new().padding([padding])).flatten()
    };
    if padding == (0, 0) {
        return at_once();
    }
    // A weight that is not finite would make NaN of the zeros that pad the signal.
    lax::cond(short.is_finite().all(..), at_once, || slide_by_weights(long, short, padding))
}

/// Adds the terms of one weight at a time, leaving out those that meet the padding.
fn slide_by_weights(long: &Array, short: &Array, (low, high): (isize, isize)) -> Array {
    let padded = [long, &lax::full_like(long, 1)].map(|x| lax::pad(x, 0, &[(low, high, 0)]));
    let length = padded[0].size() + 1 - short.size();
    // With an array as its bound this is a while loop, whose derivative stores no steps.
    lax::fori_loop(
        0,
        Array::from(short.size()),
        lax::full_like(padded[0].get(..length), 0),
        |k, total| {
            let [signal, inside] = padded
                .each_ref()
                .map(|x| lax::dynamic_slice(x, std::slice::from_ref(k), &[length]));
            total + super::where_(inside, signal * short.get(k), 0)
        },
    )
}

/// `length` points from -1 to 1, symmetric to the last bit.
pub(crate) fn window_positions(length: usize) -> Array {
    let last = length as f64 - 1.0;
    (2 * lax::iota(default_float(), length) - last) / last
}

macro_rules! windows {
    ($($(#[$doc:meta])* $name:ident |$t:ident| $body:expr;)*) => {$(
        $(#[$doc])*
        #[track_caller]
        pub fn $name(length: usize) -> Array {
            fused(length, [], |length, []| {
                let $t = window_positions(length);
                if length > 1 { $body } else { ones(length) }
            })
        }
    )*};
}

windows! {
    /// The triangular window.
    #[doc = example!(bartlett(5) => "[0.  0.5 1.  0.5 0. ]")]
    bartlett |t| 1 - t.abs();
    /// The Hann window: a raised cosine.
    #[doc = example!(hanning(4) ~ "[0.000 0.750 0.750 0.000]")]
    hanning |t| 0.5 + 0.5 * (PI * t).cos();
    /// The Hamming window: a raised cosine that does not reach zero.
    #[doc = example!(hamming(3) ~ "[0.080 1.000 0.080]")]
    hamming |t| 0.54 + 0.46 * (PI * t).cos();
    /// The Blackman window: a sum of two cosines.
    #[doc = example!(blackman(5).get(1) ~ "0.340")]
    blackman |t| 0.42 + 0.5 * (PI * &t).cos() + 0.08 * (2.0 * PI * t).cos();
}
