//! The points of a nest that the accumulator holds at once.
//!
//! The lanes run along one axis. If that is short, a block has several rows of it, each starting a
//! new register. A cost model picks the two axes.

use super::machine::{NARROW, WIDE};
use super::nest::{Access, Nest};
use super::{narrow, spread};
use crate::level::Level;

#[derive(Clone, Copy, Debug)]
pub(super) struct Block {
    pub lane_axis: usize,
    /// If there is one, each row is all of the lane axis.
    row_axis: Option<usize>,
    /// The index of the first point along [`axis`](Self::axis).
    pub start: usize,
    pub lanes: usize,
    pub rows: usize,
    pub lane_bytes: usize,
    pub vector_bytes: usize,
}

/// Blocks that go into the same totals: `count` of them along a reduced axis, `step` points apart.
#[derive(Clone, Copy)]
pub(super) struct Run {
    pub axis: usize,
    pub start: usize,
    pub step: usize,
    pub count: usize,
}

impl Block {
    /// The axis along which one block follows another.
    pub fn axis(&self) -> usize {
        self.row_axis.unwrap_or(self.lane_axis)
    }

    /// The extent along that axis.
    pub fn length(&self) -> usize {
        if self.row_axis.is_some() { self.rows } else { self.lanes }
    }

    /// The block that covers another stretch of that axis.
    pub fn at(self, start: usize, length: usize) -> Self {
        match self.row_axis {
            Some(_) => Self { start, rows: length, ..self },
            None => Self { start, lanes: length, ..self },
        }
    }

    /// A single row of `lanes` along that axis.
    pub fn across(self, lanes: usize) -> Self {
        Self { lane_axis: self.axis(), row_axis: None, lanes, rows: 1, ..self }
    }

    /// A single row that fills `registers`.
    pub fn flat(self, registers: usize) -> Self {
        self.across(registers * self.vector_bytes / self.lane_bytes)
    }

    pub fn points(&self) -> usize {
        self.rows * self.lanes
    }

    /// The room that a row takes in the accumulator.
    pub fn row_bytes(&self) -> usize {
        (self.lanes * self.lane_bytes).next_power_of_two().max(self.vector_bytes)
    }

    pub fn registers(&self) -> usize {
        if self.rows * self.row_bytes() <= NARROW * self.vector_bytes { NARROW } else { WIDE }
    }

    pub fn is_full(&self) -> bool {
        self.points() * self.lane_bytes == self.registers() * self.vector_bytes
    }

    /// The distances in elements between lanes and between rows; zero where there is only one.
    pub fn strides(&self, access: &Access) -> [isize; 2] {
        let sides = [(self.lane_axis, self.lanes), (self.axis(), self.rows)];
        sides.map(|(axis, extent)| if extent > 1 { access.strides[axis] } else { 0 })
    }

    /// Whether each row is in memory as it is in its registers.
    pub fn has_dense_rows_in(&self, access: &Access, element_size: usize) -> bool {
        element_size == self.lane_bytes && self.strides(access)[0] == 1
    }

    /// Whether the block is full and its points are neighbours in memory, in order.
    fn is_run_in(&self, access: &Access) -> bool {
        let [lane_stride, row_stride] = self.strides(access);
        self.is_full() && lane_stride == 1 && (self.rows == 1 || row_stride == self.lanes as isize)
    }

    /// Whether the accumulator is in memory as it is in the registers.
    pub fn is_whole_in(&self, access: &Access, element_size: usize) -> bool {
        element_size == self.lane_bytes && self.is_run_in(access)
    }

    /// Whether a wide block of 32-bit lanes is in memory as a run of narrower elements.
    pub fn is_packed_in(&self, access: &Access, element_size: usize) -> bool {
        element_size < 4
            && self.lane_bytes == 4
            && self.registers() == WIDE
            && self.is_run_in(access)
    }

    /// Whether masks can move rows of neighbouring elements that are narrower than the lanes.
    pub fn has_narrow_rows_in(&self, access: &Access, element_size: usize) -> bool {
        self.vector_bytes == narrow::VECTOR_BYTES
            && element_size < self.lane_bytes
            && self.strides(access)[0] == 1
    }

    /// Whether the block is one full row, with at least two lanes in each vector of memory.
    pub fn is_spread_in(&self, access: &Access, element_size: usize, loads: bool) -> bool {
        let distance = self.strides(access)[0].unsigned_abs() * element_size;
        spread::is_supported(self.vector_bytes, loads)
            && element_size == self.lane_bytes
            && self.rows == 1
            && self.is_full()
            && (1..=self.vector_bytes / 2).contains(&distance)
    }

    /// For each register, its distance from the first point and its 32-bit words in use.
    pub fn parts(
        self,
        [lane_stride, row_stride]: [isize; 2],
    ) -> impl Iterator<Item = (isize, usize)> {
        (0..self.registers()).map(move |register| {
            let position = register * self.vector_bytes;
            let (row, lane) =
                (position / self.row_bytes(), position % self.row_bytes() / self.lane_bytes);
            if row >= self.rows || lane >= self.lanes {
                return (0, 0);
            }
            let bytes = ((self.lanes - lane) * self.lane_bytes).min(self.vector_bytes);
            (row as isize * row_stride + lane as isize * lane_stride, bytes / 4)
        })
    }
}

/// The axis that the lanes would run along if the `movable` loads were dense along it.
pub fn best_lane_axis(nest: &Nest, level: Level, movable: &dyn Fn(&Access) -> bool) -> usize {
    choose(nest, level, movable).lane_axis
}

/// The first block of the cheapest way to cover a nest, which has an axis.
pub(super) fn choose(nest: &Nest, level: Level, movable: &dyn Fn(&Access) -> bool) -> Block {
    let lane_bytes = nest.terms.iter().map(|term| term.element.size()).fold(4, usize::max);
    let vector_bytes = level.vector_bytes();
    let axes = (0..nest.extents.len()).rev();
    let candidates = axes.clone().flat_map(|lane_axis| {
        let lanes = nest.extents[lane_axis].min(WIDE * vector_bytes / lane_bytes);
        let line =
            Block { lane_axis, row_axis: None, start: 0, lanes, rows: 1, lane_bytes, vector_bytes };
        let most_rows = WIDE * vector_bytes / line.row_bytes();
        let row_axes = axes.clone().filter(move |&axis| axis != lane_axis && most_rows > 1);
        let stacked = move |axis| Block {
            row_axis: Some(axis),
            rows: nest.extents[axis].min(most_rows),
            ..line
        };
        [line].into_iter().chain(row_axes.map(stacked))
    });
    let costed = candidates.map(|block| (cycles_per_point(nest, block, movable), block));
    costed.min_by(|a, b| a.0.total_cmp(&b.0)).expect("the nest has an axis").1
}

fn cycles_per_point(nest: &Nest, first: Block, movable: &dyn Fn(&Access) -> bool) -> f32 {
    if nest.extents.len() == 1 {
        return 0.0;
    }
    let in_block = |axis: &usize| [first.lane_axis, first.axis()].contains(axis);
    let product = |wanted: &dyn Fn(&usize) -> bool| -> f32 {
        (0..nest.extents.len()).filter(wanted).map(|axis| nest.extents[axis] as f32).product()
    };
    let extent = nest.extents[first.axis()];
    let (whole, rest) = ((extent / first.length()) as f32, extent % first.length());
    // The blocks that go into one result, which is finished and stored once.
    let chain = product(&|axis| nest.reduces(*axis) && !in_block(axis))
        * if nest.reduces(first.axis()) { whole } else { 1.0 };
    let instruction = |block: Block| if block.registers() == WIDE { 4.0 } else { 2.5 };
    let access =
        |block: Block, access: &Access, size: usize, loads: bool| match block.strides(access) {
            _ if block.is_whole_in(access, size) => 0.0,
            _ if block.is_packed_in(access, size) => 2.0 * instruction(block),
            [0, 0] => 0.0,
            [0 | 1, _] if size == block.lane_bytes => 2.0 * instruction(block),
            _ if block.has_narrow_rows_in(access, size) => 3.0 * instruction(block),
            _ if movable(access) => 2.0 * instruction(block),
            [stride, _] if block.is_spread_in(access, size, loads) => {
                (1 + 2 * stride.abs()) as f32 * instruction(block)
            }
            [0 | 1, _] => 8.0 + 16.0 * block.rows as f32,
            _ => 8.0 + 16.0 * block.rows as f32 + block.points() as f32,
        };
    let cycles = |block: Block| {
        let results = match nest.reduces(block.lane_axis) {
            true => block.across(if nest.reduces(block.axis()) { 1 } else { block.rows }),
            false => block,
        };
        let loads = nest.terms.iter().filter_map(|term| Some((term.load()?, term.element.size())));
        let stores = nest.sinks.iter().map(|sink| {
            let size = nest.terms[sink.term].element.size();
            let fold = if results.points() < block.points() { 24.0 } else { 0.0 };
            match sink.reduction {
                Some(_) => (fold + access(results, &sink.target, size, false)) / chain,
                None => access(block, &sink.target, size, false),
            }
        });
        let memory: f32 =
            loads.map(|(load, size)| access(block, load, size, true)).chain(stores).sum();
        memory + instruction(block) * (nest.cost_per_point() + 1) as f32
    };
    let partial = if rest == 0 { 0.0 } else { cycles(first.at(0, rest)) };
    // Blocks that follow each other along an outer axis jump through memory.
    let skipped = (first.axis()..nest.extents.len()).filter(|axis| !in_block(axis)).count();
    let jumping = if nest.uncached.is_empty() { 1.0 } else { 1.0 + skipped as f32 };
    jumping * (whole * cycles(first) + partial) / product(&in_block)
}
