//! Batches the convolutions and the positions of windows' extremes.

use super::{Batch, Lanes};
use crate::ir::{BinaryOp, Builder, Extremum, Op, Slide, Value, position_dtype};
use crate::shape::{concatenated, replaced};

impl Batch {
    /// The lanes become more examples, more output features or, if both operands have them, more
    /// groups.
    pub(super) fn convolution(self, b: &mut Builder, op: &Op, x: Lanes, kernel: Lanes) -> Value {
        let last = b.ty(x.value).ndim() - 1 - usize::from(x.is_batched);
        let axis = match (x.is_batched, kernel.is_batched) {
            (true, true) => last - 1,
            (true, false) => 0,
            (false, _) => last,
        };
        // That axis has the same position, and one length, in the result and in a batched operand.
        let length = b.shape(if x.is_batched { x.value } else { kernel.value })[axis + 1];
        let operands = [x, kernel].map(|operand| {
            if !operand.is_batched {
                return operand.value;
            }
            let shape = replaced(&b.shape(operand.value)[1..], axis, self.0 * length);
            let beside = b.move_axis(operand.value, 0, axis);
            b.reshape(beside, &shape)
        });
        let merged = b.emit(op.clone(), &operands);
        let shape = b.shape(merged);
        let split = concatenated(&[&shape[..axis], &[self.0, length], &shape[axis + 1..]]);
        let split = b.reshape(merged, &split);
        b.move_axis(split, axis, 0)
    }

    /// Positions count from the start of each lane.
    pub(super) fn arg_reduce_window(
        self,
        b: &mut Builder,
        extremum: Extremum,
        slides: &[Slide],
        x: Value,
    ) -> Value {
        let lane = b.ty(x).unstacked();
        let slides = [&[Slide::UNIT], slides].concat().into();
        let positions = b.emit(Op::ArgReduceWindow { extremum, slides }, &[x]);
        let lanes = b.iota(b.dtype(positions), &b.shape(positions), 0);
        let starts = b.binary_with(BinaryOp::Mul, lanes, lane.size() as f64);
        let positions = b.sub(positions, starts);
        b.convert(positions, position_dtype(&lane))
    }
}
