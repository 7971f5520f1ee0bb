//! Lowers the primitives that slide a window over an array.

use std::slice;

use super::syntax::{array, list};
use super::writer::{Operand, Operands, Writer};
use crate::ArrayType;
use crate::error::Result;
use crate::ir::{ConvolutionAxis, Extremum, Reducer, Slide};
use crate::shape::concatenated;

impl Writer<'_> {
    /// StableHLO has no axis of groups: they are the major part of the axes of features.
    pub(super) fn convolution(
        &mut self,
        axes: &[ConvolutionAxis],
        x: &[Operand],
        result: &ArrayType,
    ) -> Result<Operands> {
        if x.iter().any(|operand| operand.ty().size() == 0) {
            return self.compose(&[], |b, _| vec![b.zeros(result)]);
        }
        let groups = axes.len() + 1;
        let merged = |shape: &[usize]| {
            concatenated(&[&shape[..groups], &[shape[groups] * shape[groups + 1]]])
        };
        let operands = self.compose(x, |b, x| {
            x.iter().map(|&operand| b.reshape(operand, &merged(&b.shape(operand)))).collect()
        })?;
        let attributes = convolution_attributes(axes, result.shape[groups]);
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
