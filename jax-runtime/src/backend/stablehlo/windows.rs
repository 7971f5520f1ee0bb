//! Lowers the reductions of a window that slides over an array.

use std::slice;

use super::syntax::array;
use super::writer::{Operand, Operands, Writer};
use crate::ArrayType;
use crate::error::Result;
use crate::ir::{Extremum, Reducer, Slide};

impl Writer<'_> {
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
