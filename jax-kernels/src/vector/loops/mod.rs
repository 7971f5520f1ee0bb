//! Lays out the loops of a nest.
//!
//! Blocks cover one axis: whole ones in a loop, and then a partial one. Running totals stay in slots:
//!
//! - blocks along a reduced axis: `kept axes { clear; reduced axes { blocks { body } } finish }`;
//! - along a kept axis: `kept axes { blocks { clear; reduced axes { body } finish } }`;
//! - or, in a sweep, with a total for each block, so that no step waits for the one before:
//!   `kept axes { blocks { clear } reduced axes { blocks { body } } blocks { finish } }`.
//!
//! Where a nest only reduces an array in memory, one instruction takes a [`Run`] of its blocks. So
//! the totals are read and written once for the run, and there is no body.

mod totals;

use smallvec::SmallVec;

use super::block::{self, Block, Run};
use super::emit::Emitter;
use super::expand::{Output, expand};
use super::instructions::{Advance, Repeat, Stop};
use super::machine::{Address, Program, STREAMS, Stream};
use super::nest::{Access, Nest, TermId, TermKind};
use super::target::fixed_opcode;
use crate::level::Level;
use totals::Total;

/// The most totals that stay in the nearest cache.
const MOST_TOTALS: usize = 64;
/// In runs, a total is touched once for several rows, and may be in the next cache. These take 512 KB.
const MOST_TOTALS_IN_RUNS: usize = 512;
/// A step with more work than this takes longer than it waits for its total.
const COSTLIEST_SWEEP: usize = 3;
/// The most blocks in a run of neighbours.
const LONGEST_RUN: usize = 32;
/// The most rows in a run of a sweep. Each is a stream that the processor has to follow.
const MOST_SWEPT_ROWS: usize = 8;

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
    let (nodes, guards, outputs) = expand(&nest);
    let program = Program {
        level,
        instructions: Vec::with_capacity(nodes.len() + 4),
        constants: Vec::new(),
        streams,
        counters: 0,
        slots: 1,
    };
    let mut layout = Layout {
        emitter: Emitter::new(&nest, program, nodes, guards, block),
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
        let whole_load = self.whole_load();
        self.axes(&outer, inner.is_empty() && !blocks_repeat, &|this| {
            if reduces_blocks {
                this.clear_totals(first);
                this.axes(&inner, !blocks_repeat, &|this| match whole_load {
                    Some(load) if blocks_repeat => this.reduce_in_runs(load),
                    _ => this.blocks(true, &Self::body),
                });
                this.finish_totals(first);
            } else if let Some(load) = whole_load.filter(|_| sweeps) {
                this.sweep_in_runs(load, &inner);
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

    /// Whether to add whole rows to a row of totals. From main memory, one row at a time is slow.
    fn should_sweep(&self) -> bool {
        let (nest, first) = (self.emitter.nest, self.first);
        let blocks = nest.extents[first.axis()].div_ceil(first.length());
        let pays = match self.whole_load() {
            Some(_) => blocks <= MOST_TOTALS_IN_RUNS,
            None => {
                (2..=MOST_TOTALS / self.outputs.len()).contains(&blocks)
                    && nest.cost_per_point() <= COSTLIEST_SWEEP
                    && nest.uncached.is_empty()
            }
        };
        self.chain > 1 && first.rows == 1 && pays
    }

    /// The load whose reduction is all that the nest does, if its blocks can be taken in runs.
    fn whole_load(&self) -> Option<TermId> {
        let [Output { reducer: Some(reducer), .. }] = self.outputs else { return None };
        self.emitter.whole_load(reducer.input)
    }

    /// Covers the blocks' axis, which is reduced.
    fn reduce_in_runs(&mut self, load: TermId) {
        let (axis, step) = (self.first.axis(), self.first.length());
        let all = Run { axis, start: 0, step, count: self.emitter.nest.extents[axis] / step };
        self.emitter.block = self.first;
        self.runs(all, LONGEST_RUN, true, &|this, run| this.add_run(load, run));
        self.partial_block(&Self::body);
    }

    /// Sweeps the `reduced` axes, a few rows at a time.
    fn sweep_in_runs(&mut self, load: TermId, reduced: &[usize]) {
        let (&axis, around) = reduced.split_last().expect("a sweep reduces");
        let all = Run { axis, start: 0, step: 1, count: self.emitter.nest.extents[axis] };
        self.overlapping_blocks(&|this| this.clear_totals(this.emitter.block));
        self.axes(around, false, &|this| {
            this.runs(all, MOST_SWEPT_ROWS, false, &|this, run| {
                this.overlapping_blocks(&|this| this.add_run(load, run));
            });
        });
        self.overlapping_blocks(&|this| this.finish_totals(this.emitter.block));
    }

    /// Cuts a run into those of at most `longest` blocks.
    fn runs(
        &mut self,
        all: Run,
        longest: usize,
        is_innermost: bool,
        body: &dyn Fn(&mut Self, Run),
    ) {
        let count = all.count.min(longest);
        let each = |this: &mut Self| body(this, Run { count, ..all });
        self.repeat(all.axis, all.count / count, count * all.step, is_innermost, &each);
        if let rest @ 1.. = all.count % count {
            body(self, Run { start: (all.count - rest) * all.step, count: rest, ..all });
        }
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
        self.whole_blocks(is_innermost, body);
        self.partial_block(body);
    }

    /// Covers it with whole blocks only, the last two of which may have points in common.
    fn overlapping_blocks(&mut self, body: &dyn Fn(&mut Self)) {
        let (extent, length) = (self.emitter.nest.extents[self.first.axis()], self.first.length());
        self.whole_blocks(true, body);
        if extent % length != 0 {
            self.emitter.block = self.first.at(extent - length, length);
            body(self);
        }
    }

    fn whole_blocks(&mut self, is_innermost: bool, body: &dyn Fn(&mut Self)) {
        let (axis, length) = (self.first.axis(), self.first.length());
        self.emitter.block = self.first;
        self.repeat(axis, self.emitter.nest.extents[axis] / length, length, is_innermost, body);
    }

    fn partial_block(&mut self, body: &dyn Fn(&mut Self)) {
        let extent = self.emitter.nest.extents[self.first.axis()];
        if let rest @ 1.. = extent % self.first.length() {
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
        let nest = self.emitter.nest;
        let strides = self.unit_sizes.iter().enumerate().map(|(stream, size)| {
            let access = nest.accesses().find(|access| access.buffer == stream);
            (access.expect("an access made the stream").strides[axis] * (distance * size) as isize)
                as u64
        });
        let (strides, streams) = (self.emitter.constants(strides), self.unit_sizes.len());
        let counters = &mut self.emitter.program.counters;
        let counter = Address { entry: STREAMS + streams + *counters, ..Address::default() };
        *counters += 1;
        [counter, Address { entry: streams, ..strides }]
    }
}
