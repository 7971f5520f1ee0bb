//! Lays out the loops of a nest.
//!
//! The lanes run along the axis that a cost model finds cheapest, in whole blocks and then one
//! partial block. Reduced axes are always the inner loops, so a running total stays in a slot:
//!
//! - lanes along a kept axis: `kept axes { blocks { clear; reduced axes { body } store } }`;
//! - lanes along a reduced axis: `kept axes { clear; reduced axes { blocks { body } } fold; store }`.

use smallvec::SmallVec;

use super::emit::{Block, Emitter, slot_address};
use super::expand::{Output, Reducer, expand};
use super::instructions::*;
use super::machine::{Address, NARROW, Program, STREAMS, Stream, WIDE};
use super::nest::{Access, Nest, TermKind};
use super::target::{fixed_opcode, opcode};
use crate::level::Level;

/// The most `f32` values that are added one after another. Longer sums run in `f64`.
const LONGEST_F32_CHAIN: usize = 32;

type Axes = SmallVec<[usize; 4]>;

pub(super) fn compile(nest: &Nest, level: Level) -> Program {
    let mut nest = nest.clone();
    let (streams, unit_sizes) = name_streams(&mut nest);
    nest.collapse();
    if nest.extents.is_empty() {
        nest.extents.push(1);
        nest.accesses_mut().for_each(|access| access.strides.push(1));
    }
    let lane_bytes = nest.terms.iter().map(|term| term.element.size()).fold(4, usize::max);
    let block_lanes = WIDE * level.vector_bytes() / lane_bytes;
    let lane_axis = choose_lane_axis(&nest, block_lanes);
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
        emitter: Emitter::new(&nest, program, nodes, lane_axis, lane_bytes),
        outputs: &outputs,
        unit_sizes,
        totals: Vec::new(),
        block_lanes,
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
            TermKind::Load(access) => name(access, Some(term.element.size())),
            TermKind::Index(access) => name(access, None),
            _ => {}
        }
    }
    for sink in &mut nest.sinks {
        name(&mut sink.target, Some(nest.terms[sink.term].element.size()));
    }
    (streams, unit_sizes)
}

/// The accesses that touch memory.
fn memory_accesses(nest: &Nest) -> impl Iterator<Item = &Access> {
    nest.loads().chain(nest.sinks.iter().map(|sink| &sink.target))
}

fn choose_lane_axis(nest: &Nest, block_lanes: usize) -> usize {
    let cycles_per_block = 4.0 * (nest.cost() / nest.points()) as f32 + 4.0;
    let axes = 0..nest.extents.len();
    let reduced_points: usize =
        axes.clone().filter(|&axis| nest.reduces(axis)).map(|axis| nest.extents[axis]).product();
    let cycles_per_point = |axis: usize| {
        let extent = nest.extents[axis];
        let partial_block = match extent % block_lanes {
            0 => 0.0,
            rest if rest * WIDE <= block_lanes * NARROW => 0.8,
            _ => 1.3,
        };
        let blocks = (extent / block_lanes) as f32 + partial_block;
        let is_strided = |access: &&Access| !matches!(access.strides[axis], 0 | 1);
        let strided = memory_accesses(nest).filter(is_strided).count() as f32;
        let folds = if nest.reduces(axis) { 16.0 / reduced_points as f32 } else { 0.0 };
        blocks * (cycles_per_block + 16.0 * strided) / extent as f32 + strided + folds
    };
    let cheapest = axes.rev().min_by(|&a, &b| cycles_per_point(a).total_cmp(&cycles_per_point(b)));
    cheapest.expect("a nest has an axis")
}

/// The running total of a reducing sink.
#[derive(Clone, Copy)]
struct Total {
    sink: usize,
    reducer: Reducer,
    slot: Address,
    in_f64: bool,
}

struct Layout<'a> {
    emitter: Emitter<'a>,
    outputs: &'a [Output],
    unit_sizes: Axes,
    totals: Vec<Total>,
    block_lanes: usize,
    /// The number of blocks that go into each total.
    chain: usize,
}

impl Layout<'_> {
    fn nest(&mut self) {
        let (nest, lane_axis) = (self.emitter.nest, self.emitter.lane_axis);
        let others = (0..nest.extents.len()).filter(|&axis| axis != lane_axis);
        let (mut inner, mut outer): (Axes, Axes) = others.partition(|&axis| nest.reduces(axis));
        let (lane_extent, folds) = (nest.extents[lane_axis], nest.reduces(lane_axis));
        self.chain = inner.iter().map(|&axis| nest.extents[axis]).product();
        if folds {
            self.chain *= lane_extent.div_ceil(self.block_lanes);
        }
        self.reserve_totals();
        if self.totals.is_empty()
            && let Some(position) = self.transposed_axis(&outer)
        {
            inner.push(outer.remove(position));
        }
        let blocks_repeat = lane_extent / self.block_lanes > 1;
        let first_block = self.block(0, lane_extent.min(self.block_lanes));
        self.axes(&outer, inner.is_empty() && !blocks_repeat, &|this| {
            if folds {
                this.emitter.block = first_block;
                this.clear_totals();
                this.axes(&inner, !blocks_repeat, &|this| this.blocks(true, &Self::body));
                this.emitter.block = Block { lanes: 1, ..first_block };
                this.store_totals();
            } else {
                this.blocks(inner.is_empty(), &|this| {
                    this.clear_totals();
                    this.axes(&inner, true, &Self::body);
                    this.store_totals();
                });
            }
        });
    }

    /// The axis along which a strided access is dense. Walking it inside the blocks uses the rest
    /// of each cache line while that is at hand.
    fn transposed_axis(&self, axes: &[usize]) -> Option<usize> {
        let is_strided = |access: &&Access| access.strides[self.emitter.lane_axis].abs() > 1;
        memory_accesses(self.emitter.nest)
            .filter(is_strided)
            .find_map(|access| axes.iter().position(|&axis| access.strides[axis].abs() == 1))
    }

    fn block(&self, start: usize, lanes: usize) -> Block {
        let is_narrow = lanes * WIDE <= self.block_lanes * NARROW;
        Block { start, lanes, registers: if is_narrow { NARROW } else { WIDE } }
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

    /// Covers the lane axis.
    fn blocks(&mut self, is_innermost: bool, body: &dyn Fn(&mut Self)) {
        let (axis, lanes) = (self.emitter.lane_axis, self.block_lanes);
        let extent = self.emitter.nest.extents[axis];
        if extent >= lanes {
            self.emitter.block = self.block(0, lanes);
            self.repeat(axis, extent / lanes, lanes, is_innermost, body);
        }
        if !extent.is_multiple_of(lanes) {
            self.emitter.block = self.block(extent - extent % lanes, extent % lanes);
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

    fn reserve_totals(&mut self) {
        for (sink, output) in self.outputs.iter().enumerate() {
            if let Some(reducer) = output.reducer {
                let in_f64 = reducer.is_f32_sum && self.chain > LONGEST_F32_CHAIN;
                let slot = slot_address(self.emitter.reserve_slots(1 + usize::from(in_f64)));
                self.totals.push(Total { sink, reducer, slot, in_f64 });
            }
        }
    }

    fn clear_totals(&mut self) {
        for total in self.totals.iter().filter(|_| self.chain > 1) {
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
        let emitter = &mut self.emitter;
        let root = |output: &Output| output.reducer.map_or(output.stored, |reducer| reducer.input);
        emitter.begin(self.outputs.iter().map(root));
        let mut totals = self.totals.iter();
        for (sink, &output) in self.outputs.iter().enumerate() {
            let Some(total) = output.reducer.and_then(|_| totals.next()) else {
                emitter.store(sink, output);
                continue;
            };
            emitter.consume(total.reducer.input);
            if emitter.nest.reduces(emitter.lane_axis) && !emitter.is_full() {
                let identity = emitter.constant(total.reducer.identity);
                emitter.push(opcode::<FillTrailing>, &[identity]).count = emitter.words();
            }
            if total.in_f64 {
                emitter.push(opcode::<AddToTotals>, &[total.slot]);
                continue;
            } else if self.chain > 1 {
                emitter.push(total.reducer.forms.forward[0], &[total.slot]);
            }
            emitter.push(opcode::<Store>, &[total.slot]);
        }
    }

    fn store_totals(&mut self) {
        let emitter = &mut self.emitter;
        for total in &self.totals {
            let output = self.outputs[total.sink];
            emitter.begin([output.stored].into_iter());
            let load = if total.in_f64 { opcode::<LoadTotals> } else { opcode::<Load<0>> };
            emitter.push(load, &[total.slot]);
            if emitter.nest.reduces(emitter.lane_axis) {
                let fold = total.reducer.forms.fold.expect("a reduction is associative");
                emitter.push(fold, &[]).distance = emitter.lane_bytes as isize;
            }
            emitter.reduced(total.sink);
            emitter.store(total.sink, output);
        }
    }
}
