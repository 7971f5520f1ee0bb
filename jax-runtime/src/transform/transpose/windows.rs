//! The transposes of convolutions and window sums, which are again convolutions and window sums.

use crate::ArrayType;
use crate::ir::{Builder, ConvolutionAxis, Op, Padding, Reducer, Slide, Value, dilated};
use crate::shape::{Dims, concatenated, replaced};

/// The cotangent of operand `side` of a convolution, which has type `ty`.
pub(super) fn convolution(
    b: &mut Builder,
    axes: &[ConvolutionAxis],
    (side, ty): (usize, &ArrayType),
    other: Value,
    ct: Value,
) -> Value {
    if b.ty(other).size() == 0 || b.ty(ct).size() == 0 || ty.size() == 0 {
        b.zeros(ty)
    } else if side == 0 {
        to_input(b, axes, &ty.shape[1..], other, ct)
    } else {
        to_kernel(b, axes, &ty.shape, other, ct)
    }
}

/// Slides the reversed kernel over the cotangent. Stride and input dilation change places.
fn to_input(
    b: &mut Builder,
    axes: &[ConvolutionAxis],
    lengths: &[usize],
    kernel: Value,
    ct: Value,
) -> Value {
    let (spatial, sizes, counts) = (axes.len(), b.shape(kernel), b.shape(ct));
    let backward = axes.iter().enumerate().map(|(i, axis)| {
        let low = axis.slide(sizes[i]).reach() as isize - 1 - axis.padding.low;
        let backward = ConvolutionAxis {
            padding: Padding { low, high: 0, interior: axis.stride - 1 },
            stride: axis.input_dilation(),
            dilation: axis.dilation,
        };
        fitted(backward, counts[i + 1], sizes[i], lengths[i])
    });
    let spatial_axes: Dims = (0..spatial).collect();
    let features = [spatial + 2, spatial + 1, spatial];
    let kernel = b.transpose(kernel, &concatenated(&[&spatial_axes, &features]));
    let kernel = b.emit(Op::Reverse(spatial_axes), &[kernel]);
    b.emit(Op::Convolution(backward.collect()), &[ct, kernel])
}

/// Slides the cotangent over the input, and sums over the batch. Stride and kernel dilation change
/// places.
fn to_kernel(
    b: &mut Builder,
    axes: &[ConvolutionAxis],
    sizes: &[usize],
    x: Value,
    ct: Value,
) -> Value {
    let (spatial, lengths, counts) = (axes.len(), b.shape(x), b.shape(ct));
    let backward = axes.iter().enumerate().map(|(i, axis)| {
        let backward = ConvolutionAxis { stride: axis.dilation, dilation: axis.stride, ..*axis };
        fitted(backward, lengths[i + 1], counts[i + 1], sizes[i])
    });
    let spatial_axes: Dims = (1..=spatial).collect();
    let x = b.transpose(x, &concatenated(&[&[spatial + 2], &spatial_axes, &[spatial + 1, 0]]));
    let as_kernel = concatenated(&[&spatial_axes, &[0, spatial + 1, spatial + 2]]);
    let ct = b.transpose(ct, &as_kernel);
    let result = b.emit(Op::Convolution(backward.collect()), &[x, ct]);
    b.transpose(result, &as_kernel)
}

/// `axis` with the high padding at which exactly `count` windows of `size` fit over `length`.
fn fitted(mut axis: ConvolutionAxis, length: usize, size: usize, count: usize) -> ConvolutionAxis {
    let padded = dilated(count, axis.stride) + axis.slide(size).reach() - 1;
    let input = dilated(length, axis.input_dilation());
    axis.padding.high = padded as isize - input as isize - axis.padding.low;
    axis
}

/// The cotangent of the operand of a window sum, which has type `ty`.
pub(super) fn sum(b: &mut Builder, slides: &[Slide], ty: &ArrayType, mut ct: Value) -> Value {
    if b.ty(ct).size() == 0 {
        return b.zeros(ty);
    }
    for (axis, (&slide, &length)) in slides.iter().zip(&ty.shape).enumerate() {
        let shape = b.shape(ct);
        if slide.tiles() {
            let covered = shape[axis] * slide.size;
            let repeated = b.repeat(ct, axis + 1, slide.size);
            ct = b.reshape(repeated, &replaced(&shape, axis, covered));
            if covered < length {
                let high = (length - covered) as isize;
                ct = b.pad_axis(ct, axis, Padding { high, ..Padding::default() }, 0.0);
            }
            continue;
        }
        let low = slide.reach() as isize - 1;
        let high = (length - dilated(shape[axis], slide.stride)) as isize;
        let spread = b.pad_axis(ct, axis, Padding { low, high, interior: slide.stride - 1 }, 0.0);
        let mut slides = vec![Slide::UNIT; slides.len()];
        slides[axis] = Slide { stride: 1, ..slide };
        ct = b.emit(Op::ReduceWindow { reducer: Reducer::Sum, slides: slides.into() }, &[spread]);
    }
    ct
}
