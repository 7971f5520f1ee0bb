//! Lowers the primitives that slide a window over an array.

use std::slice;

use super::syntax::{array, list};
use super::writer::{Operand, Operands, Writer};
use crate::ArrayType;
use crate::error::Result;
use crate::ir::{ConvolutionAxis, Extremum, Reducer, Slide, Span};
use crate::shape::concatenated;

impl Writer<'_> {
    /// StableHLO has no axis of groups: they are the major part of the axes of features.
    pub(super) fn convolution(
        &mut self,
        axes: &[ConvolutionAxis],
        x: &[Operand],
        result: &ArrayType,
    ) -> Result<Operands> {
        let lengths = &x[0].ty().shape[1..];
        let (kept, axes): (Vec<_>, Vec<_>) =
            axes.iter().zip(lengths).map(|(&axis, &length)| cropped(axis, length)).unzip();
        if x.iter().any(|operand| operand.ty().size() == 0)
            || kept.iter().any(|span| span.length == 0)
        {
            return self.compose(&[], |b, _| vec![b.zeros(result)]);
        }
        let groups = axes.len() + 1;
        let merged = |shape: &[usize]| {
            concatenated(&[&shape[..groups], &[shape[groups] * shape[groups + 1]]])
        };
        let operands = self.compose(x, |b, x| {
            let input = (1..).zip(kept).fold(x[0], |x, (axis, span)| b.slice_axis(x, axis, span));
            [input, x[1]].map(|operand| b.reshape(operand, &merged(&b.shape(operand)))).into()
        })?;
        let attributes = convolution_attributes(&axes, result.shape[groups]) + self.precision();
        let merged = [result.with_shape(&merged(&result.shape))];
        let merged = self.emit("stablehlo.convolution", &operands, &attributes, &merged);
        self.compose(&merged, |b, x| vec![b.reshape(x[0], &result.shape)])
    }

    pub(super) fn reduce_window(
        &mut self,
        reducer: Reducer,
        slides: &[Slide],
        x: &Operand,
        results: &[ArrayType],
    ) -> Result<Operands> {
        self.fold(("stablehlo.reduce_window", &window_attributes(slides)), reducer, x, results)
    }

    pub(super) fn arg_reduce_window(
        &mut self,
        extremum: Extremum,
        slides: &[Slide],
        x: &Operand,
        result: &ArrayType,
    ) -> Result<Operands> {
        let pair = self.compose(slice::from_ref(x), |b, inputs| {
            let positions = b.iota(result.dtype, &[x.ty().size()], 0);
            vec![inputs[0], b.reshape(positions, &x.ty().shape)]
        })?;
        let operation = ("stablehlo.reduce_window", &*window_attributes(slides));
        self.first_extreme(operation, extremum, pair, result)
    }
}

/// The part of an input that negative padding keeps, and the axis with what padding is left.
/// With negative padding, XLA's convolution for the CPU can read outside its input.
fn cropped(mut axis: ConvolutionAxis, length: usize) -> (Span, ConvolutionAxis) {
    let step = axis.input_dilation();
    let [start, end] = [&mut axis.padding.low, &mut axis.padding.high].map(|edge| {
        let lost = (*edge).min(0).unsigned_abs().div_ceil(step);
        *edge += (lost * step) as isize;
        lost
    });
    (Span::contiguous(start, length.saturating_sub(start + end)), axis)
}

fn window_attributes(slides: &[Slide]) -> String {
    format!(
        "window_dimensions = {}, window_strides = {}, window_dilations = {}",
        array(slides.iter().map(|slide| slide.size)),
        array(slides.iter().map(|slide| slide.stride)),
        array(slides.iter().map(|slide| slide.dilation)),
    )
}

fn convolution_attributes(axes: &[ConvolutionAxis], groups: usize) -> String {
    let spatial: String = (0..axes.len()).map(|axis| format!("{axis}, ")).collect();
    let numbers = format!(
        "dimension_numbers = #stablehlo.conv<[b, {spatial}f]x[{spatial}i, o]->[b, {spatial}f]>, \
         feature_group_count = {groups} : i64, batch_group_count = 1 : i64"
    );
    if axes.is_empty() {
        return numbers;
    }
    format!(
        "{numbers}, window_strides = {}, lhs_dilation = {}, rhs_dilation = {}, \
         padding = dense<[{}]> : tensor<{}x2xi64>",
        array(axes.iter().map(|axis| axis.stride)),
        array(axes.iter().map(|axis| axis.input_dilation())),
        array(axes.iter().map(|axis| axis.dilation)),
        list(axes.iter().map(|axis| format!("[{}, {}]", axis.padding.low, axis.padding.high))),
        axes.len(),
    )
}
