//! Emits the instructions that compute nodes for one block of lanes.
//!
//! An operation takes one value in the accumulator and the others from memory: straight from a
//! buffer or the constants where the layout allows, and otherwise from a slot. A value with several
//! uses is computed once and kept in a slot until the last.

use super::arithmetic::WIDEN_BF16;
use super::block::Block;
use super::expand::{Node, NodeId, Output};
use super::instructions::*;
use super::lookahead::Walk;
use super::machine::{
    Address, CONSTANTS, FUEL, Instruction, NARROW, Opcode, Program, SLOT_BYTES, SLOTS, STREAMS,
    Scalar, WIDE,
};
use super::nest::{Access, Nest, TermId};
use super::spread::{self, Piece};
use super::target::{fixed_opcode, opcode};
use super::transfer::{Transfers, transfers};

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

/// An operand in memory, and whether it is one value for all lanes.
type Operand = (Address, bool);

pub(super) struct Emitter<'a> {
    /// Its accesses name streams in place of buffers.
    pub nest: &'a Nest,
    pub program: Program,
    pub block: Block,
    /// The axis that the index register counts along, and the distance of one count.
    pub indexed: Option<(usize, usize)>,
    nodes: Vec<Node>,
    values: Vec<Value>,
    accumulator: Option<NodeId>,
    free_slots: Vec<usize>,
    /// The number of instructions since one that always returns to the driver.
    unbroken: usize,
}

#[derive(Clone, Copy, Default)]
struct Value {
    uses_left: u32,
    slot: Option<usize>,
}

pub(super) fn slot_address(slot: usize) -> Address {
    Address { entry: SLOTS, offset: (slot * SLOT_BYTES) as isize, step: 0 }
}

impl<'a> Emitter<'a> {
    pub fn new(nest: &'a Nest, program: Program, nodes: Vec<Node>, block: Block) -> Self {
        Self {
            nest,
            program,
            block,
            indexed: None,
            values: vec![Value::default(); nodes.len()],
            nodes,
            accumulator: None,
            free_slots: Vec::new(),
            unbroken: 0,
        }
    }

    /// Appends an instruction, whose other fields the caller may then set.
    pub fn push(&mut self, opcode: Opcode, operands: &[Address]) -> &mut Instruction {
        let mut instruction = Instruction {
            code: opcode(self.program.level, self.block.registers()),
            operands: Default::default(),
            count: 0,
            distance: 0,
            scalar: None,
        };
        instruction.operands[..operands.len()].copy_from_slice(operands);
        self.unbroken += 1;
        self.program.instructions.push_mut(instruction)
    }

    /// Returns to the driver if the code has run long without doing so.
    fn pause_if_due(&mut self) {
        if self.unbroken >= FUEL {
            self.push(opcode::<Store>, &[slot_address(0)]);
            self.push(fixed_opcode::<Pause, 1>, &[]);
            self.push(opcode::<Load<0>>, &[slot_address(0)]);
            self.unbroken = 0;
        }
    }

    pub fn constant(&mut self, bits: u64) -> Address {
        let constants = &mut self.program.constants;
        constants.push(bits);
        Address { entry: CONSTANTS, offset: 8 * (constants.len() as isize - 1), step: 0 }
    }

    /// The `Part`s of the block in an array with these distances between lanes and between rows.
    pub fn parts(&mut self, strides: [isize; 2]) -> Address {
        let first = self.program.constants.len();
        let parts =
            self.block.parts(strides).flat_map(|(offset, words)| [offset as u64, words as u64]);
        self.program.constants.extend(parts);
        Address { entry: CONSTANTS, offset: 8 * first as isize, step: 0 }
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
    fn call(&mut self, function: Scalar, stride: isize, sides: [(Address, isize); 2]) {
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
    fn staged(&self) -> (Address, isize) {
        (slot_address(0), self.block.row_bytes() as isize)
    }

    /// Starts straight-line code that will ask for each of `roots` once.
    pub fn begin(&mut self, roots: impl Iterator<Item = NodeId>) {
        self.values.fill(Value::default());
        self.accumulator = None;
        for root in roots {
            self.values[root].uses_left += 1;
        }
        for id in (0..self.nodes.len()).rev() {
            let is_first_word = matches!(self.nodes[id], Node::Threefry(_));
            if self.values[id].uses_left > 0 || is_first_word && self.values[id + 1].uses_left > 0 {
                for &operand in self.nodes[id].operands() {
                    self.values[operand].uses_left += 1;
                }
            }
        }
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

    /// Says that the last instruction left the result of sink `number` in the accumulator.
    pub fn reduced(&mut self, number: usize) {
        let is_result = |node: &Node| matches!(node, Node::Reduced(sink) if *sink == number);
        let id = self.nodes.iter().position(is_result).expect("a reducing sink has a result");
        self.defined(id);
    }

    /// Leaves a root in the accumulator, for an instruction that may overwrite it.
    pub fn consume(&mut self, id: NodeId) {
        self.compute(id);
        self.release(id);
        self.accumulator = None;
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

    fn access(&self, term: TermId) -> &'a Access {
        self.nest.terms[term].access().expect("the term has an access")
    }

    /// The address of the block's first element, and the distances between its lanes and rows.
    fn locate(&self, access: &Access, size: usize) -> (Address, [isize; 2]) {
        let (size, block) = (size as isize, &self.block);
        let along = |(axis, distance): (usize, usize)| access.strides[axis] * distance as isize;
        let address = Address {
            entry: STREAMS + access.buffer,
            offset: (access.offset + along((block.axis(), block.start))) * size,
            step: self.indexed.map_or(0, along) * size,
        };
        (address, block.strides(access).map(|stride| stride * size))
    }

    /// Whether an instruction can take the node as an operand as it is.
    fn is_in_memory(&self, id: NodeId) -> bool {
        match self.nodes[id] {
            _ if self.values[id].slot.is_some() => true,
            Node::Load(term) => {
                let size = self.nest.terms[term].element.size();
                self.is_single(term) && size >= 4 || self.block.is_whole_in(self.access(term), size)
            }
            node => matches!(node, Node::Constant(_)),
        }
    }

    fn is_single(&self, term: TermId) -> bool {
        self.block.strides(self.access(term)) == [0, 0]
    }

    fn operand(&mut self, id: NodeId) -> Operand {
        match (self.values[id].slot, self.nodes[id]) {
            (Some(slot), _) => (slot_address(slot), false),
            (None, Node::Constant(bits)) => (self.constant(bits), true),
            (None, Node::Load(term)) => {
                let size = self.nest.terms[term].element.size();
                (self.locate(self.access(term), size).0, self.is_single(term))
            }
            _ => unreachable!("the operand was put in memory"),
        }
    }

    fn take_slot(&mut self) -> usize {
        self.free_slots.pop().unwrap_or_else(|| self.reserve_slots(1))
    }

    /// Adds neighbouring slots to the program, and returns the first.
    pub fn reserve_slots(&mut self, count: usize) -> usize {
        self.program.slots += count;
        self.program.slots - count
    }

    /// Makes sure that a slot has the node.
    fn spill(&mut self, id: NodeId) {
        if self.values[id].slot.is_none() {
            self.compute(id);
        }
        if self.values[id].slot.is_none() {
            let slot = self.take_slot();
            self.values[id].slot = Some(slot);
            self.push(opcode::<Store>, &[slot_address(slot)]);
        }
    }

    fn release(&mut self, id: NodeId) {
        let value = &mut self.values[id];
        value.uses_left -= 1;
        if value.uses_left == 0 {
            self.free_slots.extend(value.slot.take());
        }
    }

    /// Notes that the accumulator now has a node that is nowhere else.
    fn defined(&mut self, id: NodeId) {
        self.accumulator = Some(id);
        if self.values[id].uses_left > 1 {
            self.spill(id);
        }
    }

    /// How much is saved by having this operand, rather than another, in the accumulator.
    fn preference(&self, id: NodeId) -> u8 {
        match (self.is_in_memory(id), self.accumulator == Some(id)) {
            (false, false) if self.values[id].uses_left == 1 => 3,
            (false, _) => 2,
            (true, true) => 1,
            (true, false) => 0,
        }
    }

    /// Puts `carried` in the accumulator and the others in memory, and uses each up.
    fn prepare<const N: usize>(&mut self, carried: NodeId, others: [NodeId; N]) -> [Operand; N] {
        for id in others {
            if !self.is_in_memory(id) {
                self.spill(id);
            }
        }
        self.compute(carried);
        let operands = others.map(|id| self.operand(id));
        for id in others.into_iter().chain([carried]) {
            self.release(id);
        }
        operands
    }

    /// Leaves a node in the accumulator.
    fn compute(&mut self, id: NodeId) {
        if self.accumulator == Some(id) {
            return;
        } else if self.is_in_memory(id) {
            let (address, is_single) = self.operand(id);
            let load = match self.nodes[id] {
                _ if !is_single => opcode::<Load<0>>,
                Node::Load(term) if self.nest.terms[term].element.size() == 4 => opcode::<Load<4>>,
                _ => opcode::<Load<8>>,
            };
            self.push(load, &[address]);
            self.accumulator = Some(id);
            return self.pause_if_due();
        }
        match self.nodes[id] {
            Node::Load(term) => self.load(term),
            Node::LoadBf16(term) if self.block.is_packed_in(self.access(term), 2) => {
                let (address, _) = self.locate(self.access(term), 2);
                self.push(fixed_opcode::<LoadHighHalves, WIDE>, &[address]);
            }
            Node::LoadBf16(term) => {
                self.load(term);
                self.push(WIDEN_BF16, &[]);
            }
            Node::Lookup(term, distance) => self.look_up(term, distance),
            Node::Index(term) => self.count(term),
            Node::Unary(opcode, x) => {
                self.prepare(x, []);
                self.push(opcode, &[]);
            }
            Node::Binary(forms, [a, b]) => {
                let (opcodes, carried, other) = match forms.reversed {
                    Some(reversed) if self.preference(b) > self.preference(a) => (reversed, b, a),
                    _ => (forms.forward, a, b),
                };
                let [(address, is_single)] = self.prepare(carried, [other]);
                self.push(opcodes[usize::from(is_single)], &[address]);
            }
            Node::Ternary(forms, [a, b, c]) => {
                let orders = forms.iter().zip([(a, [b, c]), (b, [a, c]), (c, [a, b])]);
                let best = orders.max_by_key(|(_, (carried, _))| self.preference(*carried));
                let (opcodes, (carried, others)) = best.expect("there are three orders");
                let [first, second] = self.prepare(carried, others);
                let opcode = opcodes[usize::from(first.1)][usize::from(second.1)];
                self.push(opcode, &[first.0, second.0]);
            }
            Node::Lanewise(function, [a, b]) => self.lanewise(function, a, b),
            Node::Threefry(words) => return self.threefry(id, words, id),
            Node::SecondWord => {
                let Node::Threefry(words) = self.nodes[id - 1] else {
                    unreachable!("the second word follows the first");
                };
                return self.threefry(id - 1, words, id);
            }
            Node::Constant(_) | Node::Reduced(_) => unreachable!("it is at hand"),
        }
        self.pause_if_due();
        self.defined(id);
    }

    fn load(&mut self, term: TermId) {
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

    fn look_up(&mut self, term: TermId, distance: NodeId) {
        let (origin, _) = self.locate(self.access(term), self.nest.terms[term].element.size());
        self.prepare(distance, []);
        self.push(opcode::<Store>, &[slot_address(0)]);
        self.call(self.transfers(term).look_up, 0, [self.staged(), (origin, 0)]);
        self.push(opcode::<Load<0>>, &[slot_address(0)]);
    }

    fn count(&mut self, term: TermId) {
        let (address, strides) = self.locate(self.access(term), 1);
        let count =
            if self.block.lane_bytes == 4 { opcode::<Count<4>> } else { opcode::<Count<8>> };
        let parts = self.parts(strides);
        self.push(count, &[address, parts]).distance = strides[0];
    }

    fn lanewise(&mut self, function: Scalar, a: NodeId, b: NodeId) {
        let staged = self.staged();
        let second = if a == b {
            self.prepare(a, []);
            staged.0
        } else {
            self.spill(b);
            self.prepare(a, [b])[0].0
        };
        self.push(opcode::<Store>, &[staged.0]);
        self.call(function, self.block.lane_bytes as isize, [staged, (second, staged.1)]);
        self.push(opcode::<Load<0>>, &[staged.0]);
    }

    /// Computes both words of the node `first`, and leaves `wanted` in the accumulator.
    fn threefry(&mut self, first: NodeId, [key0, key1, x0, x1]: [NodeId; 4], wanted: NodeId) {
        for id in [key0, key1, x1] {
            self.spill(id);
        }
        let operands = self.prepare(x0, [key0, key1, x1]).map(|(address, _)| address);
        self.push(opcode::<Threefry>, &operands);
        for id in [first, first + 1] {
            if self.values[id].uses_left > 0 {
                if id != first {
                    self.push(opcode::<Load<0>>, &[slot_address(0)]);
                }
                self.accumulator = Some(id);
                self.spill(id);
            }
        }
        self.compute(wanted);
    }
}
