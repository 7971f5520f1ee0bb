//! The parameters and type rules of the primitives that slide a window over an array.

use std::fmt;

use super::Padding;
use super::elementwise::Domain;
use crate::error::{Result, ensure};
use crate::shape::{Dims, concatenated};
use crate::{ArrayType, DType};

/// The bound on a stride, a padding and a dilated length. Sums of a few of them fit in an `isize`.
const MAX_EXTENT: u128 = 1 << 58;

/// How a window moves along one axis. Element `k` of window `i` is at `i * stride + k * dilation`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Slide {
    pub size: usize,
    pub stride: usize,
    pub dilation: usize,
}

/// The length that `count` elements cover when they are `step` apart.
pub(crate) fn dilated(count: usize, step: usize) -> usize {
    count.checked_sub(1).map_or(0, |gaps| gaps.saturating_mul(step).saturating_add(1))
}

impl Slide {
    /// Leaves an axis as it is.
    pub const UNIT: Self = Self { size: 1, stride: 1, dilation: 1 };

    /// The length that one window covers.
    pub fn reach(self) -> usize {
        dilated(self.size, self.dilation)
    }

    /// The number of windows that fit in `length`.
    pub fn count(self, length: usize) -> usize {
        length.checked_sub(self.reach()).map_or(0, |room| room / self.stride + 1)
    }

    /// Whether each window is a run of elements that starts where the one before it ends.
    pub fn tiles(self) -> bool {
        self.stride == self.size && self.reach() == self.size
    }

    pub fn check(self) -> Result<()> {
        ensure!(self.stride > 0 && self.dilation > 0, "strides and dilations must be positive");
        check_extents([self.stride, self.dilation, self.reach()])
    }
}

impl fmt::Display for Slide {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "size={} stride={} dilation={}", self.size, self.stride, self.dilation)
    }
}

fn check_extents(extents: impl IntoIterator<Item = usize>) -> Result<()> {
    let fits = extents.into_iter().all(|extent| extent as u128 <= MAX_EXTENT);
    ensure!(fits, "strides, padding and dilated lengths must be at most 2^58");
    Ok(())
}

pub(crate) fn padded_length(
    Padding { low, high, interior }: Padding,
    length: usize,
) -> Result<usize> {
    let spread = dilated(length, interior.saturating_add(1));
    check_extents([low.unsigned_abs(), high.unsigned_abs(), interior, spread])?;
    let padded = spread as isize + low + high;
    ensure!(padded >= 0, "padding cannot give a length of {padded}");
    Ok(padded as usize)
}

/// One spatial axis of a convolution: the input is padded with zeros, then the kernel slides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ConvolutionAxis {
    pub padding: Padding,
    pub stride: usize,
    pub dilation: usize,
}

impl ConvolutionAxis {
    /// How a kernel of `size` elements moves.
    pub fn slide(self, size: usize) -> Slide {
        Slide { size, stride: self.stride, dilation: self.dilation }
    }

    /// The distance between neighbours of the input once it is padded.
    pub fn input_dilation(self) -> usize {
        self.padding.interior.saturating_add(1)
    }

    fn count(self, length: usize, size: usize) -> Result<usize> {
        self.slide(size).check()?;
        Ok(self.slide(size).count(padded_length(self.padding, length)?))
    }
}

impl fmt::Display for ConvolutionAxis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { padding: Padding { low, high, interior }, stride, dilation } = self;
        write!(f, "padding=({low}, {high}, {interior}) stride={stride} dilation={dilation}")
    }
}

pub(super) fn convolution(
    [x, kernel]: [&ArrayType; 2],
    axes: &[ConvolutionAxis],
) -> Result<ArrayType> {
    let spatial = axes.len();
    ensure!(x.dtype == kernel.dtype, "the operands must have one dtype");
    ensure!(Domain::Numeric.contains(x.dtype), "needs {} dtype", Domain::Numeric.description());
    let fits = [x.ndim(), kernel.ndim()] == [spatial + 3; 2]
        && x.shape[spatial + 1..] == [kernel.shape[spatial + 1], kernel.shape[spatial]];
    ensure!(fits, "the operands must agree on spatial axes, groups and input features");
    let counts = (0..spatial).map(|i| axes[i].count(x.shape[i + 1], kernel.shape[i]));
    let counts = counts.collect::<Result<Dims>>()?;
    Ok(x.with_shape(&concatenated(&[&x.shape[..1], &counts, &kernel.shape[spatial + 1..]])))
}

/// The type of an array with one element for each window of `x`.
pub(super) fn reduced(x: &ArrayType, slides: &[Slide]) -> Result<ArrayType> {
    ensure!(slides.len() == x.ndim(), "the window must have one length for each axis");
    ensure!(slides.iter().all(|slide| slide.size > 0), "the window must not be empty");
    slides.iter().try_for_each(|slide| slide.check())?;
    let counts = slides.iter().zip(&x.shape).map(|(slide, &length)| slide.count(length));
    Ok(x.with_shape(&counts.collect::<Dims>()))
}

/// The dtype that numbers the elements of `x`.
pub(crate) fn position_dtype(x: &ArrayType) -> DType {
    DType::counting_to(x.size())
}
