//! Convolutions in any layout, as transposes and reshapes around the primitive, which has one.

use smallvec::SmallVec;

use super::windows::{Padding, or_raise_for, per_axis};
use super::{reshape, rev, transpose};
use crate::error::{Result, ensure};
use crate::ir::{self, ConvolutionAxis, Op, Slide};
use crate::jit::{bind, fused};
use crate::shape::{Dims, concatenated, inverse, moving_axis};
use crate::{Array, DType, Operand};

/// The options of [`conv_general_dilated`] and [`conv_transpose`].
///
/// Each list has an entry for every spatial axis, in the order in which the kernel has them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[must_use]
pub struct Conv {
    /// UTF-8, in a form that does not allocate.
    layout: Option<[SmallVec<[u8; 8]>; 3]>,
    strides: Option<Dims>,
    padding: Padding,
    lhs_dilation: Option<Dims>,
    rhs_dilation: Option<Dims>,
    feature_groups: Option<usize>,
    batch_groups: Option<usize>,
    transpose_kernel: bool,
}

impl Conv {
    /// Strides of 1, with no padding, dilation or groups.
    pub fn new() -> Self {
        Self::default()
    }

    /// Names the axes of the input, the kernel and the result, as in `("NHWC", "HWIO", "NHWC")`.
    ///
    /// `N` is the batch and `C` the features; `I` and `O` are the kernel's input and output
    /// features. Any other character names a spatial axis.
    pub fn layout(self, (input, kernel, result): (&str, &str, &str)) -> Self {
        let text = |names: &str| SmallVec::from_slice(names.as_bytes());
        Self { layout: Some([text(input), text(kernel), text(result)]), ..self }
    }

    /// Sets the distances from one place of the kernel to the next.
    pub fn strides(self, strides: impl AsRef<[usize]>) -> Self {
        Self { strides: Some(strides.as_ref().into()), ..self }
    }

    /// Extends the input with zeros.
    pub fn padding(self, padding: impl Into<Padding>) -> Self {
        Self { padding: padding.into(), ..self }
    }

    /// Spreads the input's elements this far apart, with zeros between them.
    pub fn lhs_dilation(self, steps: impl AsRef<[usize]>) -> Self {
        Self { lhs_dilation: Some(steps.as_ref().into()), ..self }
    }

    /// Spreads the kernel's elements this far apart: an atrous convolution.
    pub fn rhs_dilation(self, steps: impl AsRef<[usize]>) -> Self {
        Self { rhs_dilation: Some(steps.as_ref().into()), ..self }
    }

    /// Cuts the input's and the result's features into groups that are convolved separately. With
    /// as many groups as the input has features, the convolution is depthwise.
    pub fn feature_groups(self, count: usize) -> Self {
        Self { feature_groups: Some(count), ..self }
    }

    /// Cuts the input's batch into groups, each of which gives one group of the result's features.
    pub fn batch_groups(self, count: usize) -> Self {
        Self { batch_groups: Some(count), ..self }
    }

    /// Reverses the kernel's spatial axes, and swaps its input and output features. Then
    /// [`conv_transpose`] is the transpose of the convolution with the same options.
    pub fn transpose_kernel(self) -> Self {
        Self { transpose_kernel: true, ..self }
    }

    /// The axes of the input, the kernel and the result in the primitive's order: batch, spatial
    /// axes and features, or spatial axes, input and output features.
    fn orders(&self, rank: usize, is_transposed: bool) -> Result<[Dims; 3]> {
        let Some(layout) = &self.layout else {
            let (all, spatial): (Dims, Dims) = ((0..rank).collect(), (2..rank).collect());
            let (array, kernel) =
                (moving_axis(rank, 1, rank - 1), concatenated(&[&spatial, &[1, 0]]));
            let [array, kernel] = if is_transposed { [all.clone(), all] } else { [array, kernel] };
            return Ok([array.clone(), kernel, array]);
        };
        let layout = layout.each_ref().map(|text| String::from_utf8_lossy(text));
        let spatial = layout[1].replace(['I', 'O'], "");
        let wanted = [format!("N{spatial}C"), format!("{spatial}IO"), format!("N{spatial}C")];
        let mut orders = <[Dims; 3]>::default();
        for ((given, wanted), order) in layout.iter().zip(wanted).zip(&mut orders) {
            ensure!(given.chars().count() == rank, "the layout {given:?} must name {rank} axes");
            order.extend(wanted.chars().filter_map(|name| given.chars().position(|c| c == name)));
            let fits =
                wanted.chars().count() == rank && (0..rank).all(|axis| order.contains(&axis));
            ensure!(fits, "the layout {given:?} must have each letter of {wanted:?} once");
        }
        Ok(orders)
    }

    fn axes(
        &self,
        lengths: &[usize],
        sizes: &[usize],
        is_transposed: bool,
    ) -> Result<Box<[ConvolutionAxis]>> {
        let count = lengths.len();
        let mut strides = per_axis("strides", &self.strides, count)?;
        let mut steps = per_axis("lhs dilation", &self.lhs_dilation, count)?;
        let dilation = per_axis("rhs dilation", &self.rhs_dilation, count)?;
        let is_explicit = matches!(self.padding, Padding::Explicit(_));
        let is_dilated = steps.iter().any(|&step| step != 1);
        if is_transposed {
            ensure!(!is_dilated, "the strides dilate the input, so there can be no lhs dilation");
            ensure!(self.padding != Padding::SameLower, "the padding cannot be `SameLower`");
            std::mem::swap(&mut strides, &mut steps);
        } else {
            let fits = is_explicit || !is_dilated;
            ensure!(fits, "a dilated input needs explicit padding, or `conv_transpose`");
        }
        let slide = |i| Slide { size: sizes[i], stride: strides[i], dilation: dilation[i] };
        let slides: Vec<_> = (0..count).map(slide).collect();
        let padding = self.padding.resolve(lengths, &steps, &slides)?;
        let axis = |(mut padding, slide): (ir::Padding, &Slide)| {
            if is_transposed && !is_explicit {
                let (reach, step) = (slide.reach() as isize, padding.interior as isize + 1);
                (padding.low, padding.high) = transposed_padding(&self.padding, reach, step);
            }
            ConvolutionAxis { padding, stride: slide.stride, dilation: slide.dilation }
        };
        Ok(padding.into_iter().zip(&slides).map(axis).collect())
    }

    pub(crate) fn apply(&self, x: &Array, kernel: &Array, is_transposed: bool) -> Result<Array> {
        let rank = x.ndim();
        ensure!(rank >= 2 && kernel.ndim() == rank, "the operands must have one rank, at least 2");
        ensure!(x.dtype() == kernel.dtype(), "the operands must have one dtype");
        ensure!(x.dtype() != DType::Bool, "needs a numeric dtype");
        let (spatial, [x_order, mut kernel_order, order]) =
            (rank - 2, self.orders(rank, is_transposed)?);
        let mut kernel = kernel.clone();
        if self.transpose_kernel {
            kernel = rev(kernel, &kernel_order[..spatial]);
            kernel_order.swap(spatial, spatial + 1);
        }
        let (x, kernel) = (transpose(x, &x_order), transpose(kernel, &kernel_order));
        let (lengths, sizes) = (&x.shape()[1..=spatial], &kernel.shape()[..spatial]);
        let op = Op::Convolution(self.axes(lengths, sizes, is_transposed)?);

        let (batch, features) = (x.shape()[0], x.shape()[rank - 1]);
        let (inputs, outputs) = (kernel.shape()[spatial], kernel.shape()[spatial + 1]);
        let [feature_groups, batch_groups] =
            [self.feature_groups, self.batch_groups].map(|n| n.unwrap_or(1));
        ensure!(
            feature_groups.min(batch_groups) == 1,
            "one count of groups must be 1 and the other positive, not {feature_groups} and {batch_groups}"
        );
        let groups = feature_groups * batch_groups;
        ensure!(
            inputs.checked_mul(feature_groups) == Some(features),
            "the input's {features} features must be the kernel's {inputs} times the {feature_groups} feature groups"
        );
        ensure!(outputs % groups == 0, "{groups} groups must divide the {outputs} output features");
        ensure!(batch % batch_groups == 0, "{groups} groups must divide the batch of {batch}");

        let grouped = if batch_groups == 1 {
            reshape(&x, &concatenated(&[&[batch], lengths, &[groups, inputs]]))
        } else {
            let split =
                reshape(&x, &concatenated(&[&[groups, batch / groups], lengths, &[inputs]]));
            transpose(split, &moving_axis(rank + 1, 0, rank - 1))
        };
        let kernel = reshape(&kernel, &concatenated(&[sizes, &[inputs, groups, outputs / groups]]));
        op.infer(&[grouped.ty(), kernel.ty()])?;
        let result = bind(op, &[&grouped, &kernel]);
        let result = reshape(&result, &concatenated(&[&result.shape()[..=spatial], &[outputs]]));
        Ok(transpose(result, &inverse(&order)))
    }
}

/// The padding of a dilated input that gives the length which a strided convolution, with the
/// named padding and a kernel that covers `reach`, would have shortened to the input's.
fn transposed_padding(padding: &Padding, reach: isize, stride: isize) -> (isize, isize) {
    let (total, low) = match reach + stride - 2 {
        total if *padding == Padding::Valid => (total + (reach - stride).max(0), reach - 1),
        total if stride >= reach => (total, reach - 1),
        total => (total, total - total / 2),
    };
    (low, total - low)
}

#[track_caller]
fn convolve(operands: [Array; 2], options: &Conv, is_transposed: bool) -> Array {
    fused((options, is_transposed), operands, |(options, is_transposed), [x, kernel]| {
        let name = if is_transposed { "conv_transpose" } else { "conv_general_dilated" };
        or_raise_for(name, &[&x, &kernel], options.apply(&x, &kernel, is_transposed))
    })
}

/// Slides `kernel` over `x`, and at each place sums the products over the kernel's spatial axes and
/// input features. As in neural networks, the kernel is not reversed.
///
/// The default layout is `("NCHW", "OIHW", "NCHW")`, with any number of spatial axes.
///
/// ```
/// use jax::lax::{Conv, Padding};
/// use jax::prelude::*;
///
/// let (images, filters) = (jnp::ones([8, 28, 28, 3]), jnp::ones([5, 5, 3, 16]));
/// let conv = Conv::new().layout(("NHWC", "HWIO", "NHWC")).strides([2, 2]).padding(Padding::Same);
/// assert_eq!(lax::conv_general_dilated(images, filters, &conv).shape(), [8, 14, 14, 16]);
/// ```
#[track_caller]
pub fn conv_general_dilated(x: impl Operand, kernel: impl Operand, options: &Conv) -> Array {
    convolve([x.to_array(), kernel.to_array()], options, false)
}

/// A convolution whose strides dilate the input, so that it gets longer by their factor.
///
/// Named padding is that of the convolution which this one undoes in shape, while explicit padding
/// is added to the dilated input. As in JAX, the default layout is `("NHWC", "HWIO", "NHWC")`.
///
/// ```
/// use jax::lax::{Conv, Padding};
/// use jax::prelude::*;
///
/// let (features, filters) = (jnp::ones([8, 14, 14, 16]), jnp::ones([4, 4, 16, 3]));
/// let conv = Conv::new().strides([2, 2]).padding(Padding::Same);
/// assert_eq!(lax::conv_transpose(features, filters, &conv).shape(), [8, 28, 28, 3]);
/// ```
#[track_caller]
pub fn conv_transpose(x: impl Operand, kernel: impl Operand, options: &Conv) -> Array {
    convolve([x.to_array(), kernel.to_array()], options, true)
}
