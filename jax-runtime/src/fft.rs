//! Discrete Fourier transforms: `jax.numpy.fft`. On `cpu` they need the cargo feature `fft`.
//!
//! A function transforms the last axis, the last two (`..2`) or all (`..n`). Its `_with` variant
//! takes [`Options`].
//!
//! ```
//! use jax::prelude::*;
//!
//! let signal = array![1.0, 2.0, 3.0, 4.0];
//! assert_eq!(fft::irfft(fft::rfft(&signal)).to_string(), "[1. 2. 3. 4.]");
//! ```

use crate::axes::resolve_axes;
use crate::error::{OrRaise, require};
use crate::ir::Fft;
use crate::jit::{bind, fused};
use crate::jnp::{self, default_float, to_inexact};
use crate::lax::{self, cast};
use crate::shape::{Dims, replaced};
use crate::{Array, Axes, DType, Operand};

/// Which of a transform and its inverse is divided by the number of points.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Norm {
    /// The inverse.
    #[default]
    Backward,
    /// Both are divided by its square root.
    Ortho,
    /// The transform.
    Forward,
}

/// The keyword arguments of a transform.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options<'a> {
    /// The signal's length along each transformed axis, to which the operand is cut or padded with
    /// zeros. If empty, they follow from the operand; a half spectrum of `m` points is then taken
    /// for that of `2 (m - 1)`.
    pub lengths: &'a [usize],
    /// The axes to transform, of which a real transform halves the last. If empty, they are the
    /// last ones of the operand.
    pub axes: &'a [isize],
    /// The scaling.
    pub norm: Norm,
}

/// What is real.
#[derive(Clone, Copy, PartialEq, Hash)]
enum Real {
    Neither,
    Operand,
    Result,
}

#[derive(Clone, Copy, Hash)]
struct Transform {
    name: &'static str,
    /// The number of axes, if the function fixes it.
    rank: Option<usize>,
    real: Real,
    is_inverse: bool,
}

impl Transform {
    /// The axes to transform, and the signal's length along each.
    fn extent(self, x: &Array, options: Options) -> (Dims, Dims) {
        let (name, Options { lengths, axes, .. }) = (self.name, options);
        let given = [axes.len(), lengths.len()].into_iter().filter(|&count| count > 0);
        let rank = self.rank.or(given.clone().next()).unwrap_or(x.ndim());
        require!(
            given.clone().all(|count| count == rank),
            "{name}: needs {rank} axes and lengths, got {axes:?} and {lengths:?}"
        );
        require!(
            rank <= x.ndim() && (rank > 0 || self.real == Real::Neither),
            "{name}: needs an array of at least {} axes, got {}",
            rank.max(1),
            x.ty()
        );
        let axes = match axes {
            [] => (x.ndim() - rank..x.ndim()).collect(),
            _ => resolve_axes(
                &Vec::from_iter(axes.iter().map(|&axis| axis as i128)),
                x.ndim(),
                x.ty(),
            )
            .map_err(|error| error.context(name))
            .or_raise(),
        };
        let own = |&axis: &usize| match self.real == Real::Result && axis == axes[rank - 1] {
            true => 2 * x.shape()[axis].saturating_sub(1),
            false => x.shape()[axis],
        };
        let lengths: Dims =
            if lengths.is_empty() { axes.iter().map(own).collect() } else { lengths.into() };
        let fits = |length: &usize| (1..=isize::MAX as usize).contains(length);
        require!(
            lengths.iter().all(fits),
            "{name}: each length must be from 1 to 2^63 - 1, got {lengths:?} for {}",
            x.ty()
        );
        (axes, lengths)
    }

    fn apply(self, x: Array, options: Options) -> Array {
        let (axes, lengths) = self.extent(&x, options);
        let is_wrong = self.real == Real::Operand && x.dtype().is_complex();
        require!(!is_wrong, "{}: the operand must be real, got {}", self.name, x.ty());
        let dtype = to_inexact(&x).dtype().promote(DType::F32);
        let mut x =
            cast(&x, if self.real == Real::Operand { dtype } else { dtype.complex() }, false);

        // The real primitives go one way each. The other way is that of the conjugate spectrum.
        let goes_back =
            if self.real == Real::Neither { self.is_inverse } else { self.real == Real::Result };
        let mut steps: Vec<_> = axes
            .iter()
            .zip(&lengths)
            .map(|(&axis, &length)| {
                (axis, length, if goes_back { Fft::Inverse } else { Fft::Forward })
            })
            .collect();
        if let Some((_, length, op)) = steps.last_mut().filter(|_| self.real != Real::Neither) {
            *op = if goes_back { Fft::InverseReal(*length) } else { Fft::Real };
        }
        if !goes_back {
            steps.reverse();
        }
        let is_mirrored = goes_back != self.is_inverse;
        for (axis, length, op) in steps {
            x = if is_mirrored && goes_back { jnp::conj(&x) } else { x };
            let points = if let Fft::InverseReal(_) = op { length / 2 + 1 } else { length };
            let rows = jnp::moveaxis(resized(&x, axis, points), axis, -1);
            x = jnp::moveaxis(bind(op.op(), &[&rows]), -1, axis);
            x = if is_mirrored && !goes_back { jnp::conj(&x) } else { x };
        }

        let wanted = match options.norm {
            Norm::Ortho => 0.5,
            norm => f64::from(self.is_inverse == (norm == Norm::Backward)),
        };
        let points: f64 = lengths.iter().map(|&length| length as f64).product();
        let scale = points.powf(f64::from(goes_back) - wanted);
        if scale == 1.0 { x } else { x * scale }
    }
}

/// Cuts an axis, or pads it with zeros.
fn resized(x: &Array, axis: usize, length: usize) -> Array {
    let mut padding = vec![(0, 0, 0); x.ndim()];
    padding[axis].1 = length as isize - x.shape()[axis] as isize;
    if padding[axis].1 == 0 { x.clone() } else { lax::pad(x, 0, &padding) }
}

/// Rows of `names: rank, what is real, is inverse; "operand" => "magnitudes", "lengths" => "shape"`.
macro_rules! transforms {
    ($(
        $(#[$doc:meta])*
        $name:ident $with:ident: $rank:expr, $real:ident, $is_inverse:literal;
        $operand:literal => $magnitudes:literal, $lengths:literal => $shape:literal;
    )*) => {$(
        $(#[$doc])*
        ///
        /// ```
        #[doc = concat!("let result = jax::fft::", stringify!($name), "(jax::array!", $operand, ");")]
        #[doc = concat!("assert_eq!(result.abs().to_string(), ", stringify!($magnitudes), ");")]
        /// ```
        #[track_caller]
        pub fn $name(x: impl Operand) -> Array {
            $with(x, Options::default())
        }

        #[doc = concat!("[`", stringify!($name), "`], with options.")]
        ///
        /// ```
        #[doc = concat!("let options = jax::fft::Options { lengths: &", $lengths, ", ..Default::default() };")]
        #[doc = concat!("let result = jax::fft::", stringify!($with), "(jax::array!", $operand, ", options);")]
        #[doc = concat!("assert_eq!(result.shape(), ", $shape, ");")]
        /// ```
        #[track_caller]
        pub fn $with(x: impl Operand, options: Options) -> Array {
            let transform = Transform { name: stringify!($name), rank: $rank, real: Real::$real, is_inverse: $is_inverse };
            fused((transform, options), [x.to_array()], |(transform, options), [x]| transform.apply(x, options))
        }
    )*};
}

transforms! {
    /// The spectrum of a signal.
    fft fft_with: Some(1), Neither, false;
    "[1.0, 0.0, 1.0, 0.0]" => "[2. 0. 2. 0.]", "[8]" => "[8]";
    /// The inverse of [`fft`].
    ifft ifft_with: Some(1), Neither, true;
    "[2.0, 0.0, 2.0, 0.0]" => "[1. 0. 1. 0.]", "[8]" => "[8]";
    /// [`fft`] along two axes.
    fft2 fft2_with: Some(2), Neither, false;
    "[[1.0, 1.0], [1.0, 1.0]]" => "[[4. 0.]\n [0. 0.]]", "[3, 8]" => "[3, 8]";
    /// The inverse of [`fft2`].
    ifft2 ifft2_with: Some(2), Neither, true;
    "[[4.0, 0.0], [0.0, 0.0]]" => "[[1. 1.]\n [1. 1.]]", "[3, 8]" => "[3, 8]";
    /// [`fft`] along any number of axes.
    fftn fftn_with: None, Neither, false;
    "[[1.0, 1.0], [1.0, 1.0]]" => "[[4. 0.]\n [0. 0.]]", "[8]" => "[2, 8]";
    /// The inverse of [`fftn`].
    ifftn ifftn_with: None, Neither, true;
    "[[4.0, 0.0], [0.0, 0.0]]" => "[[1. 1.]\n [1. 1.]]", "[8]" => "[2, 8]";
    /// The half of a real signal's spectrum that has no negative frequencies.
    rfft rfft_with: Some(1), Operand, false;
    "[1.0, 0.0, 1.0, 0.0]" => "[2. 0. 2.]", "[8]" => "[5]";
    /// The inverse of [`rfft`].
    irfft irfft_with: Some(1), Result, true;
    "[2.0, 0.0, 2.0]" => "[1. 0. 1. 0.]", "[5]" => "[5]";
    /// [`rfft`] along the last axis, and [`fft`] along the one before it.
    rfft2 rfft2_with: Some(2), Operand, false;
    "[[1.0, 1.0], [1.0, 1.0]]" => "[[4. 0.]\n [0. 0.]]", "[3, 8]" => "[3, 5]";
    /// The inverse of [`rfft2`].
    irfft2 irfft2_with: Some(2), Result, true;
    "[[4.0, 0.0], [0.0, 0.0]]" => "[[1. 1.]\n [1. 1.]]", "[2, 3]" => "[2, 3]";
    /// [`rfft`] along the last of any number of axes, and [`fft`] along the others.
    rfftn rfftn_with: None, Operand, false;
    "[[1.0, 1.0], [1.0, 1.0]]" => "[[4. 0.]\n [0. 0.]]", "[8]" => "[2, 5]";
    /// The inverse of [`rfftn`].
    irfftn irfftn_with: None, Result, true;
    "[[4.0, 0.0], [0.0, 0.0]]" => "[[1. 1.]\n [1. 1.]]", "[3]" => "[2, 3]";
    /// The real spectrum of a Hermitian signal, from the first half of that.
    hfft hfft_with: Some(1), Result, false;
    "[1.0, 0.0, 1.0]" => "[2. 0. 2. 0.]", "[5]" => "[5]";
    /// The inverse of [`hfft`].
    ihfft ihfft_with: Some(1), Operand, true;
    "[2.0, 0.0, 2.0, 0.0]" => "[1. 0. 1.]", "[8]" => "[5]";
}

/// The frequency of each point of an [`fft`] of `length` samples that are `spacing` apart.
///
/// ```
/// assert_eq!(jax::fft::fftfreq(4, 0.25).to_string(), "[ 0.  1. -2. -1.]");
/// ```
#[track_caller]
pub fn fftfreq(length: usize, spacing: impl Operand) -> Array {
    fused(length, [spacing.to_array()], |length, [spacing]| {
        let index = lax::iota(DType::I64, length);
        let cycles = jnp::where_(index.lt(length.div_ceil(2)), &index, &index - length);
        frequencies("fftfreq", &cycles, length, &spacing)
    })
}

/// As [`fftfreq`], for [`rfft`].
///
/// ```
/// assert_eq!(jax::fft::rfftfreq(4, 0.25).to_string(), "[0. 1. 2.]");
/// ```
#[track_caller]
pub fn rfftfreq(length: usize, spacing: impl Operand) -> Array {
    fused(length, [spacing.to_array()], |length, [spacing]| {
        frequencies("rfftfreq", &lax::iota(DType::I64, length / 2 + 1), length, &spacing)
    })
}

fn frequencies(name: &str, cycles: &Array, length: usize, spacing: &Array) -> Array {
    require!(spacing.ndim() == 0, "{name}: the spacing must be a scalar, got {}", spacing.ty());
    let dtype = default_float().promote(to_inexact(spacing).dtype());
    cycles.astype(dtype) / (spacing.astype(dtype) * length)
}

/// Moves frequency zero to the middle of each of `axes`.
///
/// ```
/// assert_eq!(jax::fft::fftshift(jax::array![0, 1, 2, -2, -1], ..).to_string(), "[-2 -1  0  1  2]");
/// ```
#[track_caller]
pub fn fftshift(x: impl Operand, axes: impl Axes) -> Array {
    rotated("fftshift", x.to_array(), &axes, |length| length.div_ceil(2))
}

/// The inverse of [`fftshift`].
///
/// ```
/// assert_eq!(jax::fft::ifftshift(jax::array![-2, -1, 0, 1, 2], ..).to_string(), "[ 0  1  2 -2 -1]");
/// ```
#[track_caller]
pub fn ifftshift(x: impl Operand, axes: impl Axes) -> Array {
    rotated("ifftshift", x.to_array(), &axes, |length| length / 2)
}

/// Rolls each axis so that it begins at the element that `first` gives for its length.
#[track_caller]
fn rotated(name: &'static str, x: Array, axes: &dyn Axes, first: fn(usize) -> usize) -> Array {
    fused((name, axes.selection(), first), [x], |(name, axes, first), [x]| {
        let axes = axes.resolve(x.ty()).map_err(|error| error.context(name)).or_raise();
        axes.into_iter().fold(x, |x, axis| {
            let (length, zeros, ones) = (x.shape()[axis], vec![0; x.ndim()], vec![1; x.ndim()]);
            let parts = [(first(length), length), (0, first(length))].map(|(start, end)| {
                lax::slice(
                    &x,
                    &replaced(&zeros, axis, start),
                    &replaced(x.shape(), axis, end),
                    &ones,
                )
            });
            lax::concatenate(&parts, axis)
        })
    })
}
