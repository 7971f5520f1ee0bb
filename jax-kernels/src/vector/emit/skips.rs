//! Jumps over the side of a selection that no lane takes.

use super::Emitter;
use crate::vector::expand::NodeId;
use crate::vector::instructions::Skip;
use crate::vector::machine::Opcode;
use crate::vector::target::opcode;

impl Emitter<'_> {
    /// Gives `value` a slot, which is filled only if `mask` is `side` in some lane.
    pub(super) fn spill_if_selected(&mut self, value: NodeId, mask: NodeId, side: bool) {
        let mut inputs = self.compute_shared_inputs(value);
        self.spill(mask);
        self.compute(mask);
        inputs.retain(|&id| self.values[id].slot.is_none());
        let skip = match (self.block.lane_bytes, side) {
            (4, true) => opcode::<Skip<4, 1>> as Opcode,
            (4, false) => opcode::<Skip<4, 0>>,
            (_, true) => opcode::<Skip<8, 1>>,
            (_, false) => opcode::<Skip<8, 0>>,
        };
        self.push(skip, &[]);
        let (start, unbroken) = (self.program.instructions.len(), self.unbroken);
        self.spill(value);
        self.program.instructions[start - 1].count = self.program.instructions.len() - start;
        // The jump may pass a pause or an input's copy, so later code must not count on them.
        self.unbroken = self.unbroken.max(unbroken);
        for id in inputs {
            self.free_slots.extend(self.values[id].slot.take());
        }
    }

    /// Puts in memory what `value` shares with other work, and returns those already in memory.
    fn compute_shared_inputs(&mut self, value: NodeId) -> Vec<NodeId> {
        let (mut is_needed, mut inputs) = (vec![false; value + 1], Vec::new());
        is_needed[value] = true;
        for id in (0..=value).rev() {
            if !is_needed[id] {
                continue;
            } else if self.is_in_memory(id) {
                inputs.push(id);
            } else if self.guards.is_skipped_with(id, value) {
                self.nodes[id].operands().iter().for_each(|&operand| is_needed[operand] = true);
            } else {
                self.spill(id);
            }
        }
        inputs
    }
}
