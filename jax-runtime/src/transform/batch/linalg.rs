//! Batching a solve whose matrix all lanes share.

use super::{Batch, Lanes, values};
use crate::ir::{Builder, Linalg, Op, Value};
use crate::shape::concatenated;

impl Batch {
    /// The lanes become more columns of the right side, so that the matrix is not repeated.
    /// `None` for any other case.
    pub(super) fn shared_solve(
        self,
        b: &mut Builder,
        op: Linalg,
        inputs: &[Lanes],
    ) -> Option<Value> {
        let (right_side, matrix) = inputs.split_last()?;
        if matrix.is_empty() || matrix.iter().any(|x| x.is_batched) {
            return None;
        }
        let last = b.ty(right_side.value).ndim() - 1;
        let sides = b.move_axis(right_side.value, 0, last);
        let shape = b.shape(sides);
        let columns =
            b.reshape(sides, &concatenated(&[&shape[..last - 1], &[shape[last - 1] * self.0]]));
        let solutions = b.emit(Op::Linalg(op), &[&values(matrix)[..], &[columns]].concat());
        let solutions = b.reshape(solutions, &shape);
        Some(b.move_axis(solutions, last, 0))
    }
}
