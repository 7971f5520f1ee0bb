//! Chooses the instructions that move a block between an array and the accumulator.

use super::{Emitter, Value, slot_address};
use crate::vector::block::Block;
use crate::vector::expand::{Node, NodeId, Output};
use crate::vector::instructions::*;
use crate::vector::lookahead::Walk;
use crate::vector::machine::{Address, CONSTANTS, NARROW, Opcode, STREAMS, Scalar, WIDE};
use crate::vector::nest::{Access, TermId};
use crate::vector::spread::{self, Piece};
use crate::vector::target::{fixed_opcode, opcode};
use crate::vector::transfer::{Transfers, transfers};

/// The opcode of a handler for elements of one size in wider lanes.
macro_rules! for_widths {
    ($handler:ident, $size:expr, $lane_bytes:expr) => {
        match ($size, $lane_bytes) {
            (1, 4) => opcode::<$handler<1, 4>> as Opcode,
            (2, 4) => opcode::<$handler<2, 4>>,
            (1, _) => opcode::<$handler<1, 8>>,
            (2, _) => opcode::<$handler<2, 8>>,
            _ => opcode::<$handler<4, 8>>,
        }
    };
}

impl<'a> Emitter<'a> {
    /// The `Part`s of the block in an array with these distances between lanes and between rows.
    pub fn parts(&mut self, strides: [isize; 2]) -> Address {
        let first = self.program.constants.len();
        let parts =
            self.block.parts(strides).flat_map(|(offset, words)| [offset as u64, words as u64]);
        self.program.constants.extend(parts);
        Address { entry: CONSTANTS, offset: 8 * first as isize, step: 0 }
    }

    /// Asks for a later block of each array that the processor would not fetch in time by itself.
    pub fn prefetch(&mut self) {
        for term in &self.nest.terms {
            let Some(access) = term.load() else { continue };
            let buffer = self.program.streams[access.buffer].buffer;
            let is_uncached = buffer.is_some_and(|buffer| self.nest.uncached.contains(&buffer));
            let size = term.element.size();
            let (address, strides) = self.locate(access, size);
            let walk = Walk {
                bytes: self.block.lanes * size + (self.block.rows - 1) * strides[1].unsigned_abs(),
                step: address.step,
                trips: self.indexed.map_or(1, |(axis, length)| self.nest.extents[axis] / length),
                strides: access.strides.iter().map(|stride| stride * size as isize).collect(),
            };
            if let Some(distance) =
                walk.lookahead(is_uncached).filter(|_| strides[0] == size as isize)
            {
                let later = Address { offset: address.offset + distance, ..address };
                self.push(opcode::<Prefetch>, &[later]).count = walk.bytes.div_ceil(64);
            }
        }
    }

    /// Computes and stores the output of sink `number`.
    pub fn store(&mut self, number: usize, output: Output) {
        let sink = &self.nest.sinks[number];
        self.compute(output.stored);
        if let Some(buffer) = sink.overwrites {
            self.save_loads_of(buffer, output.stored);
        }
        let (size, block) = (self.nest.terms[sink.term].element.size(), self.block);
        let (address, strides) = self.locate(&sink.target, size);
        if block.points() == 1 && size >= 4 {
            let first =
                [fixed_opcode::<StoreFirst<4>, NARROW>, fixed_opcode::<StoreFirst<8>, NARROW>];
            self.push(first[usize::from(size == 8)], &[address]);
        } else if block.is_whole_in(&sink.target, size) {
            self.push(opcode::<Store>, &[address]);
        } else if block.is_packed_in(&sink.target, size) {
            let truncated =
                [fixed_opcode::<StoreTruncated<1>, WIDE>, fixed_opcode::<StoreTruncated<2>, WIDE>];
            self.push(truncated[size - 1], &[address]);
        } else if block.has_dense_rows_in(&sink.target, size) {
            let parts = self.parts(strides);
            self.push(opcode::<StoreParts>, &[address, parts]);
        } else if block.has_narrow_rows_in(&sink.target, size) {
            let parts = self.parts(strides);
            self.push(for_widths!(StoreNarrow, size, block.lane_bytes), &[address, parts]);
        } else if block.is_spread_in(&sink.target, size) {
            self.spread(address, strides[0], false);
        } else {
            self.push(opcode::<Store>, &[slot_address(0)]);
            let store = self.transfers(sink.term).store;
            self.call(store, strides[0], [(address, strides[1]), self.staged()]);
        }
        self.release(output.stored);
    }

    /// Moves to slots the values still needed from the buffer that `stored` is about to overwrite.
    fn save_loads_of(&mut self, buffer: usize, stored: NodeId) {
        for id in 0..self.nodes.len() {
            let (Node::Load(term) | Node::LoadBf16(term)) = self.nodes[id] else { continue };
            let stream = &self.program.streams[self.access(term).buffer];
            let Value { uses_left, slot } = self.values[id];
            let is_needed = uses_left > 0 && slot.is_none() && id != stored;
            if is_needed && stream.buffer == Some(buffer) {
                self.spill(stored);
                self.spill(id);
                self.compute(stored);
            }
        }
    }

    pub(super) fn load(&mut self, term: TermId) {
        let (element, access, block) =
            (self.nest.terms[term].element, self.access(term), self.block);
        let (size, is_single) = (element.size(), self.is_single(term));
        let (address, strides) = self.locate(access, size);
        // The instructions extend with zeros.
        let needs_sign = size < 4 && element.is_signed_integer();
        if block.is_packed_in(access, size) && !needs_sign {
            let extended =
                [fixed_opcode::<LoadExtended<1>, WIDE>, fixed_opcode::<LoadExtended<2>, WIDE>];
            self.push(extended[size - 1], &[address]);
            return;
        }
        let from_parts = match (strides[0], size) {
            _ if needs_sign => None,
            _ if block.has_dense_rows_in(access, size) => Some(opcode::<LoadParts<0>> as Opcode),
            _ if block.has_narrow_rows_in(access, size) => {
                Some(for_widths!(LoadNarrow, size, block.lane_bytes))
            }
            (0, 1) => Some(opcode::<LoadParts<1>> as Opcode),
            (0, 2) => Some(opcode::<LoadParts<2>> as Opcode),
            (0, 4) => Some(opcode::<LoadParts<4>> as Opcode),
            (0, 8) => Some(opcode::<LoadParts<8>> as Opcode),
            _ => None,
        };
        if let Some(load) = from_parts {
            let parts = self.parts(strides);
            self.push(load, &[address, parts]);
            return;
        } else if block.is_spread_in(access, size) {
            return self.spread(address, strides[0], true);
        }
        if is_single {
            (self.block.rows, self.block.lanes) = (1, 1);
        }
        self.call(self.transfers(term).load, strides[0], [self.staged(), (address, strides[1])]);
        self.block = block;
        self.push(
            if is_single { opcode::<Load<4>> } else { opcode::<Load<0>> },
            &[slot_address(0)],
        );
    }

    pub(super) fn look_up(&mut self, term: TermId, distance: NodeId) {
        let (origin, _) = self.locate(self.access(term), self.nest.terms[term].element.size());
        self.prepare(distance, []);
        self.push(opcode::<Store>, &[slot_address(0)]);
        self.call(self.transfers(term).look_up, 0, [self.staged(), (origin, 0)]);
        self.push(opcode::<Load<0>>, &[slot_address(0)]);
    }

    pub(super) fn count(&mut self, term: TermId) {
        let (address, strides) = self.locate(self.access(term), 1);
        let count =
            if self.block.lane_bytes == 4 { opcode::<Count<4>> } else { opcode::<Count<8>> };
        let parts = self.parts(strides);
        self.push(count, &[address, parts]).distance = strides[0];
    }

    /// Loads or stores lanes that are `stride` bytes apart.
    fn spread(&mut self, address: Address, stride: isize, loads: bool) {
        let (block, constants) = (self.block, &mut self.program.constants);
        let table = Address { entry: CONSTANTS, offset: 8 * constants.len() as isize, step: 0 };
        let pieces = spread::pieces(block.lane_bytes, stride, loads);
        constants.extend(pieces.iter().copied().flat_map(Piece::as_constants));
        let opcode = if loads { opcode::<LoadSpread> } else { opcode::<StoreSpread> };
        let instruction = self.push(opcode, &[address, table]);
        instruction.count = pieces.len();
        instruction.distance = (block.lanes / block.registers()) as isize * stride;
    }

    /// Calls a scalar function on each row. Each side is an address and the distance between rows.
    pub(super) fn call(&mut self, function: Scalar, stride: isize, sides: [(Address, isize); 2]) {
        let Block { rows, lanes, .. } = self.block;
        for row in 0..rows as isize {
            let operands = sides.map(|(start, distance)| Address {
                offset: start.offset + row * distance,
                ..start
            });
            let call = self.push(fixed_opcode::<Call, WIDE>, &operands);
            (call.scalar, call.distance, call.count) = (Some(function), stride, lanes);
        }
        self.accumulator = None;
    }

    fn transfers(&self, term: TermId) -> Transfers {
        transfers(self.program.level, self.nest.terms[term].element, self.block.lane_bytes)
    }

    /// The staging slot as a side of a call.
    pub(super) fn staged(&self) -> (Address, isize) {
        (slot_address(0), self.block.row_bytes() as isize)
    }

    pub(super) fn access(&self, term: TermId) -> &'a Access {
        self.nest.terms[term].access().expect("the term has an access")
    }

    /// The address of the block's first element, and the distances between its lanes and rows.
    pub(super) fn locate(&self, access: &Access, size: usize) -> (Address, [isize; 2]) {
        let (size, block) = (size as isize, &self.block);
        let along = |(axis, distance): (usize, usize)| access.strides[axis] * distance as isize;
        let address = Address {
            entry: STREAMS + access.buffer,
            offset: (access.offset + along((block.axis(), block.start))) * size,
            step: self.indexed.map_or(0, along) * size,
        };
        (address, block.strides(access).map(|stride| stride * size))
    }
}
