//! Cuts large work into tiles of whole rows, and runs them on the pool.
//!
//! The tiles depend on the shapes alone, so results do not depend on the number of threads. A
//! buffer that only one group uses shrinks to one tile for each thread. A reduction over the rows
//! gives one partial result for each tile, which a later nest combines.

use std::collections::BTreeMap;

use jax_kernels::vector::{Access, Nest, Program, Sink, Stream, TermKind};
use jax_kernels::{Level, pool};

use super::routine::{Pointer, Task, aligned};
use super::schedule::{
    Buffer, BufferId, Call, Home, Schedule, Start, Step, copy_source, footprint, whole,
};
use crate::error::Result;

/// Nests with fewer points stay in cache without help.
const FEWEST_GROUPED_POINTS: usize = 1 << 14;
/// A group with fewer rows would leave threads idle.
const FEWEST_ROWS: usize = 8;
const MAX_GROUP_NESTS: usize = 24;
/// The elements of one array in a tile of a group. Several such must fit in the nearest caches.
const TILE_ELEMENTS: usize = 8 << 10;
/// The least work that is worth a task, in the units of [`Nest::cost`]: about a microsecond.
const TASK_COST: usize = 1 << 17;
/// The tiles that large work is cut into, unless the cache needs more.
const TASKS: usize = 64;
/// A partial result stands for at least this many rows.
const ROWS_PER_PARTIAL: usize = 32;
const MAX_PARTIALS: usize = 256;
/// A common size of the last cache. Asking for data ahead slows a loop that finds it there.
const CACHE_BYTES: usize = 32 << 20;

/// Nests that run one after another on each tile.
pub(super) struct Group {
    /// The first extent of each is a multiple of `rows`.
    pub nests: Vec<Nest>,
    rows: usize,
    tile_rows: usize,
    /// The buffers that hold one tile, in a thread's scratch memory.
    pub local: Vec<BufferId>,
    /// The buffers that have a part for each tile.
    partial: Vec<BufferId>,
}

impl Group {
    fn new(nest: Nest) -> Self {
        let rows = nest.extents[0];
        Self { nests: vec![nest], rows, tile_rows: rows, local: Vec::new(), partial: Vec::new() }
    }

    /// Adds `later` to a step, if each of its rows needs only the same row of the step's results.
    pub fn join(step: &mut Step, later: &mut Nest, buffers: &[Buffer]) -> bool {
        let nests = step.nests();
        let all = || nests.iter().chain([&*later]);
        let can_tile = |nest: &Nest| !nest.extents.is_empty() && copy_source(nest).is_none();
        if nests.is_empty() || nests.len() >= MAX_GROUP_NESTS || !all().all(can_tile) {
            return false;
        }
        let rows = all().map(|nest| nest.extents[0]).fold(0, greatest_common_divisor);
        let is_ready = |load: &Access| {
            let sinks =
                nests.iter().flat_map(|nest| nest.sinks.iter().map(move |sink| (nest, sink)));
            sinks.filter(|(_, sink)| sink.target.buffer == load.buffer).all(|(nest, sink)| {
                keeps_to_rows(nest, &sink.target, buffers) && keeps_to_rows(later, load, buffers)
            })
        };
        let is_large = all().any(|nest| nest.points() >= FEWEST_GROUPED_POINTS);
        // Fewer and longer rows make larger tiles, which only a result that stays in them repays.
        let writes = step.writes();
        let pays = all()
            .all(|nest| nest.extents[0] == rows || nest.points() / rows <= TILE_ELEMENTS)
            || later.reads().any(|load| writes.contains(&load.buffer));
        if rows < FEWEST_ROWS || !is_large || !pays || !later.reads().all(is_ready) {
            return false;
        }
        if let Step::Nest(first) = step {
            *step = Step::Group(Self::new(std::mem::take(first)));
        }
        let Step::Group(group) = step else { unreachable!("only these two have nests") };
        group.nests.push(std::mem::take(later));
        group.rows = rows;
        true
    }

    fn tiles(&self) -> usize {
        self.rows.div_ceil(self.tile_rows)
    }

    fn choose_tile_rows(&mut self) {
        let cost = self.nests.iter().map(Nest::cost).fold(0, usize::saturating_add);
        let tasks = if cost < 3 * TASK_COST { 1 } else { (cost / TASK_COST).min(TASKS) };
        let mut tile_rows = self.rows.div_ceil(tasks);
        if self.nests.len() > 1 {
            // Only what several nests use has to stay in cache.
            let is_shared = |access: &&Access| {
                let uses =
                    |nest: &&Nest| nest.accesses().any(|other| other.buffer == access.buffer);
                self.nests.iter().filter(uses).count() > 1
            };
            let row_elements = |nest: &Nest| {
                let moving =
                    nest.accesses().filter(|access| access.strides[0] != 0).filter(is_shared);
                moving.map(|access| footprint(&nest.extents, &access.strides) / self.rows).max()
            };
            let widest = self.nests.iter().filter_map(row_elements).fold(1, usize::max);
            tile_rows = tile_rows.min((TILE_ELEMENTS / widest).max(1));
        }
        for nest in self.nests.iter().filter(|nest| nest.reduces(0)) {
            let fewest = ROWS_PER_PARTIAL.div_ceil(nest.extents[0] / self.rows);
            tile_rows = tile_rows.max(fewest).max(self.rows.div_ceil(MAX_PARTIALS));
        }
        // Where the lanes run along the rows, a tile should be whole blocks of them.
        let granule = tile_rows.next_power_of_two().clamp(2, 256) / 2;
        self.tile_rows = tile_rows.next_multiple_of(granule).min(self.rows);
    }

    /// Sends reductions over the rows to partial results, and returns the nests that finish them.
    fn split_reductions(&mut self, schedule: &mut Schedule) -> Vec<Nest> {
        let tiles = self.tiles();
        let nests = self.nests.iter_mut().filter(|nest| nest.reduces(0));
        let sinks = nests.flat_map(|nest| &mut nest.sinks).filter(|sink| sink.reduction.is_some());
        let finish = |sink: &mut Sink| {
            let Buffer { element, length, .. } = schedule.buffers[sink.target.buffer];
            let partial =
                schedule.add_buffer(element, length.saturating_mul(tiles), Home::Temporary);
            let result = std::mem::replace(&mut sink.target.buffer, partial);
            self.partial.push(partial);
            let mut nest = Nest { extents: [tiles, length][..].into(), ..Nest::default() };
            let term = nest.push(element, TermKind::Load(whole(partial, &[tiles, length])));
            let target = whole(result, &[1, length]);
            nest.sinks.push(Sink { reduction: sink.reduction, ..Sink::new(term, target) });
            nest.collapse();
            nest
        };
        sinks.map(finish).collect()
    }

    /// The large inputs and results, if together they outgrow the caches.
    fn uncached(&self) -> Vec<BufferId> {
        let mut sizes = BTreeMap::new();
        for nest in &self.nests {
            for (access, size) in nest.memory_accesses() {
                let bytes = footprint(&nest.extents, &access.strides).saturating_mul(size);
                sizes.entry(access.buffer).or_insert(bytes);
            }
        }
        sizes.retain(|buffer, bytes| *bytes >= CACHE_BYTES / 8 && !self.local.contains(buffer));
        let total = sizes.values().copied().fold(0, usize::saturating_add);
        sizes.into_keys().filter(|_| total > CACHE_BYTES).collect()
    }

    /// Turns the group into a call. Its inputs are all the buffers that are not local.
    pub fn compile(self, buffers: &[Buffer], level: Level) -> Call {
        let mut local_bytes = 0;
        let mut place_local = |&buffer: &BufferId| {
            let offset = local_bytes;
            local_bytes += aligned(buffers[buffer].bytes() / self.rows * self.tile_rows);
            offset
        };
        let local_offsets: Vec<_> = self.local.iter().map(&mut place_local).collect();
        let (tiles, mut shared) = (self.tiles(), Vec::new());
        let last_rows = self.rows - (tiles - 1) * self.tile_rows;
        let mut untouched = self.uncached();
        let stage = |nest: &Nest| {
            let is_used = |buffer: &mut BufferId| {
                nest.memory_accesses().any(|(access, _)| access.buffer == *buffer)
            };
            let uncached: Vec<_> = untouched.extract_if(.., is_used).collect();
            let scale = nest.extents[0] / self.rows;
            let compile = |rows: usize| {
                let mut tile = Nest { uncached: uncached.clone(), ..nest.clone() };
                tile.extents[0] = rows * scale;
                Program::compile(&tile, level)
            };
            let program = compile(self.tile_rows);
            let source = |stream: &Stream| {
                let advance = stream.strides[0] * (self.tile_rows * scale) as isize;
                let Some(buffer) = stream.buffer else { return Source::Index { advance } };
                if let Some(local) = self.local.iter().position(|&local| local == buffer) {
                    return Source::Local { offset: local_offsets[local] };
                }
                shared.push(Start::of(buffer));
                let part = self.partial.contains(&buffer).then(|| buffers[buffer].bytes() / tiles);
                Source::Shared {
                    input: shared.len() - 1,
                    advance: part.map_or(advance, |part| part as isize),
                }
            };
            let sources = program.streams().iter().map(source).collect();
            Stage {
                sources,
                last: (last_rows != self.tile_rows).then(|| compile(last_rows)),
                program,
            }
        };
        let stages: Vec<_> = self.nests.iter().map(stage).collect();
        let programs = stages.iter().flat_map(|stage| stage.last.iter().chain([&stage.program]));
        let thread_bytes = local_bytes + programs.map(Program::scratch_bytes).fold(0, usize::max);
        let threads = pool::threads().min(tiles);
        let task = Box::new(Tiled { stages, tiles, threads, local_bytes, thread_bytes });
        Call { task, inputs: shared, outputs: Vec::new() }
    }
}

/// Whether index `i` of a nest's first axis touches only part `i` of the buffer.
fn keeps_to_rows(nest: &Nest, access: &Access, buffers: &[Buffer]) -> bool {
    let inner = nest.extents.iter().zip(&access.strides).skip(1);
    let reaches = inner.map(|(&extent, stride)| (extent as isize - 1) * stride);
    let (low, high) = reaches.fold((access.offset, access.offset), |(low, high), reach| {
        (low + reach.min(0), high + reach.max(0))
    });
    let row = access.strides[0];
    low >= 0 && high < row && row as usize * nest.extents[0] == buffers[access.buffer].length
}

pub(super) fn greatest_common_divisor(a: usize, b: usize) -> usize {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}

/// Chooses the tiles of every step. Afterwards a group has several tiles, and a nest has none.
pub(super) fn plan(schedule: &mut Schedule) {
    let is_large = |nest: &Nest| nest.cost() >= TASK_COST && copy_source(nest).is_none();
    let may_tile = |step: &Step| step.nests().len() > 1 || step.nests().iter().any(is_large);
    if !schedule.steps.iter().any(may_tile) {
        return;
    }
    let readers = schedule.reader_counts();
    let mut writers = vec![0; schedule.buffers.len()];
    schedule.steps.iter().flat_map(Step::writes).for_each(|buffer| writers[buffer] += 1);
    let mut pending = std::mem::take(&mut schedule.steps);
    pending.reverse();
    while let Some(step) = pending.pop() {
        let (reads, writes) = (step.reads(), step.writes());
        let mut group = match step {
            Step::Nest(nest) if is_large(&nest) => Group::new(with_rows_first(nest)),
            Step::Group(group) => group,
            other => {
                schedule.steps.push(other);
                continue;
            }
        };
        group.choose_tile_rows();
        if group.tiles() == 1 {
            schedule.steps.extend(group.nests.into_iter().map(Step::Nest));
            continue;
        }
        let is_local = |buffer: &BufferId| {
            let is_private =
                reads.contains(buffer) && (readers[*buffer], writers[*buffer]) == (1, 1);
            is_private && schedule.buffers[*buffer].home == Home::Temporary
        };
        group.local = writes.into_iter().filter(is_local).collect();
        pending.extend(group.split_reductions(schedule).into_iter().map(Step::Nest));
        schedule.steps.push(Step::Group(group));
    }
}

/// Puts first the outermost axis that is long enough to share among threads, or else the longest.
fn with_rows_first(mut nest: Nest) -> Nest {
    let tiles =
        |axis: &usize| nest.extents[*axis] / if nest.reduces(*axis) { ROWS_PER_PARTIAL } else { 1 };
    let axes = 0..nest.extents.len();
    let long_enough = axes.clone().find(|axis| tiles(axis) >= FEWEST_ROWS);
    let axis = long_enough.or_else(|| axes.max_by_key(tiles)).expect("a large nest has an axis");
    nest.extents[..=axis].rotate_right(1);
    nest.accesses_mut().for_each(|access| access.strides[..=axis].rotate_right(1));
    nest
}

/// A compiled group. A thread's scratch memory has the local buffers and then the programs'.
struct Tiled {
    stages: Vec<Stage>,
    tiles: usize,
    threads: usize,
    local_bytes: usize,
    thread_bytes: usize,
}

struct Stage {
    program: Program,
    /// The program for the last tile, if that is shorter. It has the same streams.
    last: Option<Program>,
    sources: Vec<Source>,
}

/// Where a stream starts, and how far it moves from one tile to the next.
enum Source {
    Shared { input: usize, advance: isize },
    Local { offset: usize },
    Index { advance: isize },
}

/// The memory of one run.
pub(super) struct Memory<'a> {
    pub shared: &'a [Pointer],
    pub scratch: Pointer,
}

// SAFETY: tiles write different elements, and each thread has its own part of the scratch memory.
unsafe impl Sync for Memory<'_> {}

impl Task for Tiled {
    fn scratch_bytes(&self) -> usize {
        self.threads.saturating_mul(self.thread_bytes)
    }

    unsafe fn run(&self, shared: &[Pointer], _: &[Pointer], scratch: Pointer) -> Result<()> {
        let memory = &Memory { shared, scratch };
        pool::run_on(self.threads, self.tiles, &move |tile, thread| {
            let Memory { shared, scratch } = *{ memory };
            let local = scratch.wrapping_add(thread * self.thread_bytes);
            let start = |source: &Source| match *source {
                Source::Shared { input, advance } => {
                    shared[input].wrapping_offset(advance * tile as isize)
                }
                Source::Local { offset } => local.wrapping_add(offset),
                Source::Index { advance } => {
                    std::ptr::without_provenance_mut((advance * tile as isize) as usize)
                }
            };
            for stage in &self.stages {
                let last = stage.last.as_ref().filter(|_| tile + 1 == self.tiles);
                // SAFETY: the program covers this tile's rows, whose inputs earlier steps or this
                // tile's earlier stages have written.
                unsafe {
                    last.unwrap_or(&stage.program)
                        .run(local.add(self.local_bytes), stage.sources.iter().map(start));
                }
            }
        });
        Ok(())
    }
}
