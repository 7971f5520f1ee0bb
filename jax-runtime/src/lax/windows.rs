//! Reductions over a sliding window, and the padding rules that convolutions share with them.

use crate::error::{OrRaise, Result, ensure, error};
use crate::ir::{self, Op, Reducer, Slide, dilated, padded_length};
use crate::jit::{bind, fused};
use crate::shape::{Dims, joined};
use crate::{Array, Operand};

/// How an array is extended before a window slides over it. Pairs such as `[(1, 1), (0, 2)]`
/// convert to [`Padding::Explicit`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Padding {
    /// Not at all: every window lies within the array.
    #[default]
    Valid,
    /// So that there are `length.div_ceil(stride)` windows. An odd element goes after the array.
    Same,
    /// As [`Padding::Same`], but an odd element goes before the array.
    SameLower,
    /// By `(before, after)` on each axis. A negative count removes elements.
    Explicit(Vec<(isize, isize)>),
}

impl<Pairs: AsRef<[(isize, isize)]>> From<Pairs> for Padding {
    fn from(pairs: Pairs) -> Self {
        Self::Explicit(pairs.as_ref().into())
    }
}

impl Padding {
    /// The padding of each axis, for an array of these `lengths` that is then dilated by `steps`.
    pub(super) fn resolve(
        &self,
        lengths: &[usize],
        steps: &[usize],
        slides: &[Slide],
    ) -> Result<Vec<ir::Padding>> {
        if let Self::Explicit(pairs) = self {
            let (count, given) = (slides.len(), pairs.len());
            ensure!(given == count, "the padding must have {count} pairs, not {given}");
        }
        let axis = |axis: usize| {
            let (slide, length) = (slides[axis], lengths[axis]);
            slide.check()?;
            let starts = dilated(length.div_ceil(slide.stride), slide.stride);
            let total = (starts + slide.reach()).saturating_sub(length + 1) as isize;
            let (low, high) = match self {
                Self::Valid => (0, 0),
                Self::Same => (total / 2, total - total / 2),
                Self::SameLower => (total - total / 2, total / 2),
                Self::Explicit(pairs) => pairs[axis],
            };
            let padding = ir::Padding { low, high, interior: steps[axis] - 1 };
            padded_length(padding, length).map(|_| padding)
        };
        (0..slides.len()).map(axis).collect()
    }
}

/// A positive number for each of `count` axes: those given, or else ones.
pub(super) fn per_axis(name: &str, given: &Option<Dims>, count: usize) -> Result<Dims> {
    let steps = given.clone().unwrap_or_else(|| Dims::from_elem(1, count));
    let fits = steps.len() == count && !steps.contains(&0);
    ensure!(fits, "the {name} must be {count} positive numbers, not {steps:?}");
    Ok(steps)
}

/// How [`reduce_window`] combines the elements of a window.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pooling {
    /// Their sum.
    Sum,
    /// Their maximum, or NaN if any is.
    Max,
    /// Their minimum, or NaN if any is.
    Min,
}

/// The windows of [`reduce_window`]. Each list has an entry for every axis of the array.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct Window {
    shape: Dims,
    strides: Option<Dims>,
    padding: Padding,
    base_dilation: Option<Dims>,
    window_dilation: Option<Dims>,
}

impl Window {
    /// Windows of this shape, at every place where one fits.
    pub fn new(shape: impl AsRef<[usize]>) -> Self {
        Self {
            shape: shape.as_ref().into(),
            strides: None,
            padding: Padding::Valid,
            base_dilation: None,
            window_dilation: None,
        }
    }

    /// Windows of this shape, side by side, as pooling usually has them.
    pub fn tiles(shape: impl AsRef<[usize]>) -> Self {
        Self::new(shape.as_ref()).strides(shape)
    }

    /// Sets the distances from one window to the next.
    pub fn strides(self, strides: impl AsRef<[usize]>) -> Self {
        Self { strides: Some(strides.as_ref().into()), ..self }
    }

    /// Extends the array with elements that change no result: zeros for a sum, and the least or
    /// greatest value otherwise.
    pub fn padding(self, padding: impl Into<Padding>) -> Self {
        Self { padding: padding.into(), ..self }
    }

    /// Spreads the array's elements this far apart, with padding between them.
    pub fn base_dilation(self, steps: impl AsRef<[usize]>) -> Self {
        Self { base_dilation: Some(steps.as_ref().into()), ..self }
    }

    /// Spreads each window's elements this far apart.
    pub fn window_dilation(self, steps: impl AsRef<[usize]>) -> Self {
        Self { window_dilation: Some(steps.as_ref().into()), ..self }
    }

    fn resolve(&self, shape: &[usize]) -> Result<(Vec<ir::Padding>, Box<[Slide]>)> {
        let rank = shape.len();
        let sizes = per_axis("window's lengths", &Some(self.shape.clone()), rank)?;
        let strides = per_axis("strides", &self.strides, rank)?;
        let steps = per_axis("base dilation", &self.base_dilation, rank)?;
        let dilation = per_axis("window dilation", &self.window_dilation, rank)?;
        let slide = |i| Slide { size: sizes[i], stride: strides[i], dilation: dilation[i] };
        let slides: Box<[_]> = (0..rank).map(slide).collect();
        Ok((self.padding.resolve(shape, &steps, &slides)?, slides))
    }
}

/// The sum, maximum or minimum of each window of `x`.
///
/// The derivative of a maximum or a minimum is that of the window's first extreme element in
/// row-major order, or of its first NaN.
///
/// ```
/// use jax::lax::{Pooling, Window};
/// use jax::prelude::*;
///
/// let x = array![3, 1, 4, 1, 5, 9];
/// assert_eq!(lax::reduce_window(&x, Pooling::Max, &Window::tiles([2])).to_string(), "[3 4 9]");
/// assert_eq!(lax::reduce_window(&x, Pooling::Sum, &Window::new([5])).to_string(), "[14 20]");
/// ```
#[track_caller]
pub fn reduce_window(x: impl Operand, pooling: Pooling, window: &Window) -> Array {
    fused((pooling, window), [x.to_array()], |(pooling, window), [x]| {
        let reducer = match pooling {
            Pooling::Sum => Reducer::Sum,
            Pooling::Max => Reducer::Max,
            Pooling::Min => Reducer::Min,
        };
        let resolved = window.resolve(x.shape());
        let (padding, slides) = or_raise_for("reduce_window", &[&x], resolved);
        let mut padded = x.clone();
        if padding.iter().any(|padding| *padding != ir::Padding::default()) {
            let identity = Array::from_scalar(reducer.identity(x.dtype()), x.is_weak());
            padded = bind(Op::Pad(padding.into()), &[&x, &identity]);
        }
        bind(Op::ReduceWindow { reducer, slides }, &[&padded])
    })
}

/// Raises a broken requirement with the function's name and the types that the user gave it.
#[track_caller]
pub(super) fn or_raise_for<T>(name: &str, operands: &[&Array], checked: Result<T>) -> T {
    let types = || joined(operands.iter().map(|x| x.ty()), " and ");
    checked.map_err(|e| error!(Type, "{name}: {}, got {}", e.message(), types())).or_raise()
}
