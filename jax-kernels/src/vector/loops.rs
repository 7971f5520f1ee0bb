//! Lays out the loops of a nest.
//!
//! Blocks cover one axis: whole ones in a loop, and then a partial one. Running totals stay in slots:
//!
//! - blocks along a reduced axis: `kept axes { clear; reduced axes { blocks { body } } finish }`;
//! - along a kept axis: `kept axes { blocks { clear; reduced axes { body } finish } }`;
//! - or, in a sweep, with a total for each block, so that no step waits for the one before:
//!   `kept axes { blocks { clear } reduced axes { blocks { body } } blocks { finish } }`.

use smallvec::SmallVec;

use super::arithmetic::ReducingForms;
use super::block::{self, Block};
use super::emit::{Emitter, slot_address};
use super::expand::{Output, Reducer, expand};
use super::instructions::*;
use super::machine::{Address, NARROW, Program, SLOT_BYTES, STREAMS, Stream};
use super::nest::{Access, Nest, TermKind};
use super::target::{fixed_opcode, opcode};
use crate::level::Level;

/// The most `f32` values that are added one after another. Longer sums run in `f64`.
const LONGEST_F32_CHAIN: usize = 64;
/// The most totals that stay in the nearest cache.
const MOST_TOTALS: usize = 64;
/// A step with more work than this takes longer than it waits for its total.
const COSTLIEST_SWEEP: usize = 3;

type Axes = SmallVec<[usize; 4]>;

pub(super) fn compile(nest: &Nest, level: Level) -> Program {
    let mut nest = nest.clone();
    let (streams, unit_sizes) = name_streams(&mut nest);
    nest.collapse();
    if nest.extents.is_empty() {
        nest.extents.push(1);
        nest.accesses_mut().for_each(|access| access.strides.push(1));
    }
    let block = block::choose(&nest, level, &|_| false);
    let (nodes, outputs) = expand(&nest);
    let program = Program {
        level,
        instructions: Vec::with_capacity(nodes.len() + 4),
        constants: Vec::new(),
        streams,
        counters: 0,
        slots: 1,
    };
    let mut layout = Layout {
        emitter: Emitter::new(&nest, program, nodes, block),
        outputs: &outputs,
        unit_sizes,
        totals: Vec::new(),
        first: block,
        chain: 1,
    };
    layout.nest();
    layout.emitter.push(fixed_opcode::<Stop, 1>, &[]);
    layout.emitter.program
}

/// Makes each access name its stream, and returns the streams with the size of their elements.
fn name_streams(nest: &mut Nest) -> (Vec<Stream>, Axes) {
    let (mut streams, mut unit_sizes) = (Vec::new(), Axes::new());
    let mut name = |access: &mut Access, size: Option<usize>| {
        let unit = size.unwrap_or(1);
        let stream = Stream {
            buffer: size.map(|_| access.buffer),
            strides: access.strides.iter().map(|stride| stride * unit as isize).collect(),
        };
        access.buffer = streams.iter().position(|other| *other == stream).unwrap_or_else(|| {
            streams.push(stream);
            unit_sizes.push(unit);
            streams.len() - 1
        });
    };
    for term in &mut nest.terms {
        match &mut term.kind {
            TermKind::Load(access) | TermKind::Lookup(access, _) => {
                name(access, Some(term.element.size()));
            }
            TermKind::Index(access) => name(access, None),
            _ => {}
        }
    }
    for sink in &mut nest.sinks {
        name(&mut sink.target, Some(nest.terms[sink.term].element.size()));
    }
    (streams, unit_sizes)
}

/// The running total of a reducing sink.
#[derive(Clone, Copy)]
struct Total {
    sink: usize,
    reducer: Reducer,
    forms: &'static ReducingForms,
    /// Its step is the distance to the next block's total, if each has its own.
    slot: Address,
    in_f64: bool,
}

struct Layout<'a> {
    emitter: Emitter<'a>,
    outputs: &'a [Output],
    unit_sizes: Axes,
    totals: Vec<Total>,
    first: Block,
    /// The number of blocks that go into each total.
    chain: usize,
}

impl Layout<'_> {
    fn nest(&mut self) {
        let (nest, first) = (self.emitter.nest, self.first);
        let others =
            (0..nest.extents.len()).filter(|&axis| axis != first.lane_axis && axis != first.axis());
        let (mut inner, mut outer): (Axes, Axes) = others.partition(|&axis| nest.reduces(axis));
        let (extent, reduces_blocks) = (nest.extents[first.axis()], nest.reduces(first.axis()));
        self.chain = inner.iter().map(|&axis| nest.extents[axis]).product();
        if reduces_blocks {
            self.chain *= extent.div_ceil(first.length());
        }
        let sweeps = !reduces_blocks && self.should_sweep();
        self.reserve_totals(sweeps.then(|| extent.div_ceil(first.length())));
        if self.totals.is_empty()
            && let Some(position) = self.transposed_axis(&outer)
        {
            inner.push(outer.remove(position));
        }
        let blocks_repeat = extent / first.length() > 1;
        self.axes(&outer, inner.is_empty() && !blocks_repeat, &|this| {
            if reduces_blocks {
                this.clear_totals(first);
                this.axes(&inner, !blocks_repeat, &|this| this.blocks(true, &Self::body));
                this.finish_totals(first);
            } else if sweeps {
                this.blocks(true, &|this| this.clear_totals(this.emitter.block));
                this.axes(&inner, false, &|this| this.blocks(true, &Self::body));
                this.blocks(true, &|this| this.finish_totals(this.emitter.block));
            } else {
                this.blocks(inner.is_empty(), &|this| {
                    let block = this.emitter.block;
                    this.clear_totals(block);
                    this.emitter.block = block;
                    this.axes(&inner, true, &Self::body);
                    this.finish_totals(block);
                });
            }
        });
    }

    /// Whether to add whole rows to a row of totals. From main memory, many rows at once are faster.
    fn should_sweep(&self) -> bool {
        let (nest, first) = (self.emitter.nest, self.first);
        let blocks = nest.extents[first.axis()].div_ceil(first.length());
        self.chain > 1
            && first.rows == 1
            && nest.cost_per_point() <= COSTLIEST_SWEEP
            && nest.uncached.is_empty()
            && (2..=MOST_TOTALS / self.outputs.len()).contains(&blocks)
    }

    /// The axis along which a strided access is dense. Walking it inside the blocks uses the rest
    /// of each cache line while that is at hand.
    fn transposed_axis(&self, axes: &[usize]) -> Option<usize> {
        self.emitter
            .nest
            .memory_accesses()
            .map(|(access, _)| &access.strides)
            .filter(|strides| strides[self.first.lane_axis].abs() > 1)
            .find_map(|strides| axes.iter().position(|&axis| strides[axis].abs() == 1))
    }

    /// Loops over `axes`. `is_innermost` says that `body` has no loop of its own.
    fn axes(&mut self, axes: &[usize], is_innermost: bool, body: &dyn Fn(&mut Self)) {
        let Some((&axis, rest)) = axes.split_first() else {
            return body(self);
        };
        let trips = self.emitter.nest.extents[axis];
        let inside = |this: &mut Self| this.axes(rest, is_innermost, body);
        self.repeat(axis, trips, 1, is_innermost && rest.is_empty(), &inside);
    }

    /// Covers the blocks' axis.
    fn blocks(&mut self, is_innermost: bool, body: &dyn Fn(&mut Self)) {
        let (axis, length) = (self.first.axis(), self.first.length());
        let extent = self.emitter.nest.extents[axis];
        self.emitter.block = self.first;
        self.repeat(axis, extent / length, length, is_innermost, body);
        if let rest @ 1.. = extent % length {
            self.emitter.block = self.first.at(extent - rest, rest);
            body(self);
        }
    }

    /// Runs `body` `trips` times, moving `distance` along `axis` each time.
    fn repeat(
        &mut self,
        axis: usize,
        trips: usize,
        distance: usize,
        is_innermost: bool,
        body: &dyn Fn(&mut Self),
    ) {
        if trips == 1 {
            return body(self);
        }
        let start = self.emitter.program.instructions.len();
        if is_innermost {
            self.emitter.indexed = Some((axis, distance));
        }
        body(self);
        self.emitter.indexed = None;
        let length = self.emitter.program.instructions.len() + 1 - start;
        let closing = if is_innermost {
            self.emitter.push(fixed_opcode::<Repeat, 1>, &[])
        } else {
            let operands = self.counter_and_strides(axis, distance);
            self.emitter.push(fixed_opcode::<Advance, 1>, &operands)
        };
        (closing.count, closing.distance) = (trips, length as isize);
    }

    /// The operands of an `Advance`.
    fn counter_and_strides(&mut self, axis: usize, distance: usize) -> [Address; 2] {
        let (nest, program) = (self.emitter.nest, &mut self.emitter.program);
        let (streams, first) = (program.streams.len(), program.constants.len());
        program.constants.resize(first + streams, 0);
        for stream in 0..streams {
            let access = nest.accesses().find(|access| access.buffer == stream);
            let stride = access.expect("an access made the stream").strides[axis];
            program.constants[first + stream] =
                (stride * (distance * self.unit_sizes[stream]) as isize) as u64;
        }
        program.counters += 1;
        let counter =
            Address { entry: STREAMS + streams + program.counters - 1, ..Address::default() };
        [counter, Address { entry: streams, offset: 8 * first as isize, step: 0 }]
    }

    /// Reserves one total for each sink, or one for each of so many `blocks`.
    fn reserve_totals(&mut self, blocks: Option<usize>) {
        for (sink, output) in self.outputs.iter().enumerate() {
            if let Some(reducer) = output.reducer {
                let forms = reducer.forms.reducing.expect("a reduction is associative");
                let in_f64 = reducer.is_f32_sum && self.chain > LONGEST_F32_CHAIN;
                // The second slot is for `f64` totals, and for reading at a row's offset.
                let slots = if in_f64 || blocks.is_none() { 2 } else { 1 };
                let first = slot_address(self.emitter.reserve_slots(slots * blocks.unwrap_or(1)));
                let step = blocks.map_or(0, |_| slots * SLOT_BYTES) as isize;
                let slot = Address { step, ..first };
                self.totals.push(Total { sink, reducer, forms, slot, in_f64 });
            }
        }
    }

    /// The totals for a block. Only a partial block starts anywhere but at its loop's index.
    fn totals_of(&self, block: Block) -> SmallVec<[Total; 4]> {
        let number = (block.start / self.first.length()) as isize;
        let moved = |&total: &Total| {
            let offset = total.slot.offset + number * total.slot.step;
            Total { slot: Address { offset, ..total.slot }, ..total }
        };
        self.totals.iter().map(moved).collect()
    }

    /// Whether the reductions run along a block's lanes, and along its rows.
    fn reduced_sides(&self) -> [bool; 2] {
        [self.first.lane_axis, self.first.axis()].map(|axis| self.emitter.nest.reduces(axis))
    }

    /// The shape of the totals for a block. If all its points go into one result, they are narrow.
    fn shape_of_totals(&self, block: Block) -> Block {
        if self.reduced_sides() == [true; 2] { block.flat(NARROW) } else { block }
    }

    fn clear_totals(&mut self, block: Block) {
        self.emitter.block = self.shape_of_totals(block);
        for total in self.totals_of(block).iter().filter(|_| self.chain > 1) {
            if total.in_f64 {
                self.emitter.push(opcode::<ClearTotals>, &[total.slot]);
            } else {
                let identity = self.emitter.constant(total.reducer.identity);
                self.emitter.push(opcode::<Load<8>>, &[identity]);
                self.emitter.push(opcode::<Store>, &[total.slot]);
            }
        }
    }

    fn body(&mut self) {
        let root = |output: &Output| output.reducer.map_or(output.stored, |reducer| reducer.input);
        self.emitter.prefetch();
        self.emitter.begin(self.outputs.iter().map(root));
        let totals = self.totals_of(self.emitter.block);
        for (sink, &output) in self.outputs.iter().enumerate() {
            match totals.iter().find(|total| total.sink == sink) {
                Some(&total) => self.add_to(total),
                None => self.emitter.store(sink, output),
            }
        }
    }

    fn add_to(&mut self, total: Total) {
        let block = self.emitter.block;
        let (totals, is_mixed) = (self.shape_of_totals(block), self.reduced_sides() != [false; 2]);
        let is_at_hand = self.is_total_at_hand();
        let emitter = &mut self.emitter;
        emitter.consume(total.reducer.input);
        if is_mixed && !block.is_full() {
            let operands = [emitter.constant(total.reducer.identity), emitter.parts([0, 0])];
            emitter.push(opcode::<FillUnused>, &operands);
        }
        if totals.registers() < block.registers() {
            emitter.push(total.forms.condense, &[]);
        }
        emitter.block = totals;
        if !is_at_hand {
            let add = if total.in_f64 { opcode::<AddToTotals> } else { total.forms.accumulate };
            emitter.push(if self.chain > 1 { add } else { opcode::<Store> }, &[total.slot]);
        }
        emitter.block = block;
    }

    /// Whether the body leaves the only total in the accumulator.
    fn is_total_at_hand(&self) -> bool {
        self.chain == 1 && self.totals.iter().all(|total| total.sink + 1 == self.outputs.len())
    }

    /// Combines what the totals still hold apart, and stores the results.
    fn finish_totals(&mut self, block: Block) {
        let (totals, [along_lanes, along_rows]) =
            (self.shape_of_totals(block), self.reduced_sides());
        let is_at_hand = self.is_total_at_hand();
        for total in self.totals_of(block) {
            let emitter = &mut self.emitter;
            let output = self.outputs[total.sink];
            emitter.block = totals;
            emitter.begin([output.stored].into_iter());
            if !is_at_hand {
                let load = if total.in_f64 { opcode::<LoadTotals> } else { opcode::<Load<0>> };
                emitter.push(load, &[total.slot]);
            }
            if along_lanes {
                let fold = total.forms.fold[usize::from(block.lane_bytes == 8)];
                let steps = (totals.row_bytes() / block.lane_bytes).ilog2();
                emitter.push(fold, &[]).count = steps as usize;
                emitter.block = block.across(if along_rows { 1 } else { block.rows });
            } else if along_rows {
                emitter.push(opcode::<Store>, &[total.slot]);
                emitter.block.rows = 1;
                for row in 1..block.rows {
                    let offset = total.slot.offset + (row * block.row_bytes()) as isize;
                    emitter
                        .push(total.reducer.forms.forward[0], &[Address { offset, ..total.slot }]);
                }
            }
            emitter.reduced(total.sink);
            emitter.store(total.sink, output);
        }
    }
}
