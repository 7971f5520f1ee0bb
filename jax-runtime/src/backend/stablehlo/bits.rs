//! Moves `bfloat16` elements as 16-bit integers, for XLA's CPU compiler.
//!
//! It widens every `bfloat16` operand to `float32` and narrows the result again, even to change one
//! row of a large array. Integers it updates in place. Loops and branches pass them on too, so that
//! the casts inside cancel.

use super::Hardware;
use super::writer::{Operand, Operands, Writer, array_types};
use crate::{ArrayType, DType};

/// Integers are joined by a call to copy each row, which costs more than widening a shorter one.
const SHORTEST_COPIED_ROW: usize = 16;

impl Writer<'_> {
    /// The dtype in which elements of `dtype` are moved.
    fn moved_dtype(&self, dtype: DType) -> DType {
        let is_widened = dtype == DType::BF16 && self.target.hardware() == Hardware::Cpu;
        if is_widened { DType::U16 } else { dtype }
    }

    pub(super) fn moved_types(&self, types: &[ArrayType]) -> Vec<ArrayType> {
        types.iter().map(|ty| ty.with_dtype(self.moved_dtype(ty.dtype))).collect()
    }

    pub(super) fn for_moving(&mut self, values: &[Operand]) -> Operands {
        self.bitcast(values, &self.moved_types(&array_types(values)))
    }

    /// Gives each value its type in `types`, unless it has that already.
    pub(super) fn bitcast(&mut self, values: &[Operand], types: &[ArrayType]) -> Operands {
        let cast = |(x, ty): (&Operand, &ArrayType)| {
            if x.ty() == ty {
                return x.clone();
            }
            let (x, ty) = (std::slice::from_ref(x), std::slice::from_ref(ty));
            self.emit("stablehlo.bitcast_convert", x, "", ty).remove(0)
        };
        values.iter().zip(types).map(cast).collect()
    }

    pub(super) fn concatenate(
        &mut self,
        axis: usize,
        x: &[Operand],
        results: &[ArrayType],
    ) -> Operands {
        let row: usize = results[0].shape[axis..].iter().product();
        let emit = if row < SHORTEST_COPIED_ROW { Self::emit } else { Self::emit_move };
        emit(self, "stablehlo.concatenate", x, &format!("dimension = {axis}"), results)
    }

    /// As [`Self::emit`], for an operation that only moves elements.
    pub(super) fn emit_move(
        &mut self,
        name: &str,
        operands: &[Operand],
        attributes: &str,
        results: &[ArrayType],
    ) -> Operands {
        let operands = self.for_moving(operands);
        let moved = self.emit(name, &operands, attributes, &self.moved_types(results));
        self.bitcast(&moved, results)
    }
}
