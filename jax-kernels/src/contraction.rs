//! Matrix products whose left operand has several axes of rows and of depth, as the windows of a
//! convolution do.
//!
//! That operand is never stored whole. A thread gives one block of it at a time to [`Matmul`]: in
//! place if it has long runs, and otherwise copied into a matrix that fits the cache. Where there are
//! few blocks of rows, the depth is cut into slices too, whose products the caller adds. All cuts
//! depend on the shapes and strides alone.

use std::cmp::Reverse;

use crate::strided::{Axis, Shared, Split, TASK_CYCLES, Walk, merge, part, positions};
use crate::{ElementType, Matmul, MatmulLayout, StridedCopy, pool};

/// The longest sum in a block.
const BLOCK_DEPTH: usize = 512;
/// The size that a block aims for.
const BLOCK_BYTES: usize = 96 << 10;
/// A sum of this many contiguous elements repays loading and storing its result.
const LONG_RUN: usize = 64;
/// A part of `rhs` of this size stays in the first-level cache.
const CACHED_BYTES: usize = 32 << 10;
/// The number of independent jobs that slicing the depth aims for.
const JOBS: usize = 8;

/// The shapes and strides of
/// `result[rows.., group, column] = lhs[rows.., depth.., group] * rhs[depth, group, column]`.
///
/// No length is zero. Strides are in elements, and may be negative or zero.
#[derive(Clone, Copy, Debug)]
pub struct ContractionLayout<'a> {
    /// The lengths of the axes of rows, best with the densest last.
    pub rows: &'a [usize],
    /// The lengths of the axes that are summed over. `rhs` has them as one, in row-major order.
    pub depth: &'a [usize],
    /// The number of independent products.
    pub groups: usize,
    /// The columns of each product.
    pub columns: usize,
    /// The strides of `lhs`.
    pub lhs_strides: &'a [isize],
    /// The three strides of `rhs`.
    pub rhs_strides: &'a [isize],
}

/// A planned contraction.
#[derive(Clone, Debug)]
pub struct Contraction {
    rows: Cut,
    depth: Cut,
    /// With the strides of `lhs`, `rhs` and the result.
    groups: Axis<3>,
    slices: Axis<1>,
    /// For full and short rows, by full and short depth.
    blocks: Vec<Vec<Block>>,
    packed_bytes: usize,
    thread_bytes: usize,
    split: Split,
}

/// Axes cut into blocks: one axis is divided, and a block has all of those after it. The strides
/// are those of `lhs` and of the other array that has the axes.
#[derive(Clone, Debug)]
struct Cut {
    outer: Walk<2>,
    /// From one block to the next along the divided axis.
    steps: Axis<2>,
    /// The axes of a full block and, if it is shorter, of the last one along the divided axis.
    kinds: Vec<Vec<Axis<2>>>,
}

impl Cut {
    /// Cuts blocks of at most `limit` positions. The other array has them `stride` bytes apart.
    fn new(lhs: &[Axis<1>], mut stride: isize, limit: usize) -> Self {
        let with_other = |axis: &Axis<1>| {
            let strides = [axis.strides[0], stride];
            stride *= axis.length as isize;
            Axis { length: axis.length, strides }
        };
        let mut outer: Vec<_> = lhs.iter().rev().map(with_other).collect();
        outer.reverse();
        let (mut outer, mut inner, mut room) = (merge(outer), Vec::new(), limit);
        while let Some(axis) = outer.pop_if(|axis| axis.length <= room) {
            room /= axis.length;
            inner.insert(0, axis);
        }
        let divided = outer.pop().unwrap_or(Axis::UNIT);
        let full = divided.length.div_ceil(divided.length.div_ceil(room));
        let lengths = [full, divided.length % full].into_iter().filter(|&length| length != 0);
        let kind = |length| merge([&[divided.with_length(length)], &inner[..]].concat());
        Self {
            outer: Walk::new(outer),
            steps: Axis {
                length: divided.length.div_ceil(full),
                strides: divided.advance([0; 2], full),
            },
            kinds: lengths.map(kind).collect(),
        }
    }

    fn count(&self) -> usize {
        self.outer.length * self.steps.length
    }

    /// The offsets and the kind of a block.
    fn locate(&self, block: usize) -> ([isize; 2], usize) {
        let (outer, step, mut start) =
            (block / self.steps.length, block % self.steps.length, [0; 2]);
        self.outer.each(outer..outer + 1, |offsets| start = offsets);
        let kind = if step + 1 == self.steps.length { self.kinds.len() - 1 } else { 0 };
        (self.steps.advance(start, step), kind)
    }
}

fn densest<const N: usize>(axes: &[Axis<N>]) -> Axis<N> {
    axes.last().copied().unwrap_or(Axis::UNIT)
}

/// The product for one shape of block.
#[derive(Clone, Debug)]
struct Block {
    /// `None` if the block is read in place, as a batch of matrices.
    packing: Option<StridedCopy>,
    /// The first replaces the result, and the second adds to it.
    products: [Matmul; 2],
}

impl Block {
    fn new(
        element: ElementType,
        layout: &ContractionLayout,
        [rows, depth]: [&[Axis<2>]; 2],
        in_place: bool,
    ) -> Self {
        let size = element.size();
        let in_elements = |axes: &[Axis<2>], array: usize| {
            Vec::from_iter(axes.iter().map(|axis| axis.strides[array] / size as isize))
        };
        let (mut batch, mut matrix) =
            (&rows[..rows.len().saturating_sub(1)], [densest(rows), densest(depth)]);
        let packing = (depth.len() > 1 || !(in_place || batch.is_empty())).then(|| {
            // The copy is quickest along the longer run that is contiguous in the source.
            let run = |axis: Axis<2>| (Reverse(axis.strides[0].unsigned_abs()), axis.length);
            let order = if run(matrix[1]) >= run(matrix[0]) { [1, 0] } else { [0, 1] };
            let (mut axes, mut stride) = (Vec::new(), size as isize);
            for side in order {
                let source = [rows, depth][side];
                (matrix[side].length, matrix[side].strides[0]) = (positions(source), stride);
                for axis in source.iter().rev() {
                    axes.push(Axis { length: axis.length, strides: [axis.strides[0], stride] });
                    stride *= axis.length as isize;
                }
            }
            batch = &[];
            StridedCopy::along(size, axes)
        });
        let [rhs_depth, rhs_column] = [layout.rhs_strides[0], layout.rhs_strides[2]];
        let result_row = (layout.groups * layout.columns) as isize;
        let layout = MatmulLayout {
            batch: &Vec::from_iter(batch.iter().map(|axis| axis.length)),
            m: matrix[0].length,
            k: matrix[1].length,
            n: layout.columns,
            lhs_strides: &in_elements(&[batch, &matrix].concat(), 0),
            rhs_strides: &[vec![0; batch.len()], vec![rhs_depth, rhs_column]].concat(),
            result_strides: &[in_elements(batch, 1), vec![result_row, 1]].concat(),
            accumulate: false,
        };
        let product = |accumulate| Matmul::new(element, &MatmulLayout { accumulate, ..layout });
        Self { packing, products: [false, true].map(product) }
    }
}

impl Contraction {
    /// Plans the products, with the arithmetic of [`Matmul`].
    ///
    /// # Panics
    /// For `F16` and `BF16`, which are to be multiplied as `F32`.
    pub fn new(element: ElementType, layout: &ContractionLayout) -> Self {
        let (size, ContractionLayout { groups, columns, .. }) = (element.size(), *layout);
        let lhs =
            Axis::all(&[layout.rows, layout.depth, &[groups]].concat(), [layout.lhs_strides], size);
        let (rows, rest) = lhs.split_at(layout.rows.len());
        let (depth, group) = rest.split_at(layout.depth.len());
        let (m, k, row_bytes) = (positions(rows), positions(depth), groups * columns * size);
        let [rhs_depth, rhs_group] = [0, 1].map(|axis| layout.rhs_strides[axis] * size as isize);

        let [row_run, depth_run] = [rows, depth].map(|axes| densest(&merge(axes.into())));
        let run = depth_run.length.min(BLOCK_DEPTH);
        let in_place = depth_run.strides == [size as isize]
            && run >= LONG_RUN
            && row_run.length >= 4
            && run * columns * size <= CACHED_BYTES;
        let depth = Cut::new(depth, rhs_depth, if in_place { run } else { BLOCK_DEPTH });
        let block_depth = positions(&depth.kinds[0]);
        // A wide `rhs` takes many rows to repay fetching it.
        let block_rows = (BLOCK_BYTES / size / block_depth).clamp(2 * columns.min(192), 1024);
        let rows = Cut::new(rows, row_bytes as isize, block_rows);
        let cycles = (m * groups).saturating_mul(k).saturating_mul((columns + 16) * size) / 128;
        let jobs = rows.count() * groups;
        let slices = JOBS.min(cycles / TASK_CYCLES).div_ceil(jobs).clamp(1, depth.count());

        let block = |rows, depth| {
            pool::planning_for_one(|| Block::new(element, layout, [rows, depth], in_place))
        };
        let blocks: Vec<Vec<_>> = (rows.kinds.iter())
            .map(|rows| depth.kinds.iter().map(|depth| block(rows, depth)).collect())
            .collect();
        let packed_bytes = (positions(&rows.kinds[0]) * block_depth * size).next_multiple_of(64);
        let products = blocks.iter().flatten().flat_map(|block| &block.products);
        let product_bytes = products.map(Matmul::scratch_bytes).max().unwrap_or(0);
        Self {
            groups: Axis {
                length: groups,
                strides: [group[0].strides[0], rhs_group, (columns * size) as isize],
            },
            slices: Axis { length: slices, strides: [(m * row_bytes) as isize] },
            thread_bytes: packed_bytes + product_bytes.next_multiple_of(64),
            split: Split::new(slices * jobs, cycles),
            rows,
            depth,
            blocks,
            packed_bytes,
        }
    }

    /// The number of row-major results that [`run`](Self::run) writes, one after another. The
    /// contraction is their sum.
    pub fn slices(&self) -> usize {
        self.slices.length
    }

    /// The bytes of scratch that [`run`](Self::run) needs.
    pub fn scratch_bytes(&self) -> usize {
        self.split.threads * self.thread_bytes
    }

    /// Multiplies. Each pointer is that of its view's element at index zero.
    ///
    /// # Safety
    /// As for [`Matmul::run`], with room in `results` for each of the [slices](Self::slices).
    pub unsafe fn run(&self, lhs: *const u8, rhs: *const u8, results: *mut u8, scratch: *mut u8) {
        let pointers = Shared::new((lhs, rhs, results, scratch));
        self.split.run(|jobs, thread| {
            let (lhs, rhs, results, scratch) = pointers.get();
            // SAFETY: jobs write disjoint parts of the results, and each thread has its own scratch.
            unsafe {
                let scratch = scratch.add(thread * self.thread_bytes);
                jobs.for_each(|job| self.job(job, lhs, rhs, results, scratch));
            }
        });
    }

    /// Computes one slice of one block of rows of one group.
    unsafe fn job(
        &self,
        job: usize,
        lhs: *const u8,
        rhs: *const u8,
        results: *mut u8,
        scratch: *mut u8,
    ) {
        let (group, job) = (job % self.groups.length, job / self.groups.length);
        let (slice, rows) = (job / self.rows.count(), job % self.rows.count());
        let ([lhs_rows, result_rows], row_kind) = self.rows.locate(rows);
        let [lhs_start, rhs_start, start] = self.groups.advance([lhs_rows, 0, result_rows], group);
        let [start] = self.slices.advance([start], slice);
        for (step, depth) in part(self.depth.count(), self.slices.length, slice).enumerate() {
            let ([lhs_depth, rhs_depth], depth_kind) = self.depth.locate(depth);
            let block = &self.blocks[row_kind][depth_kind];
            // SAFETY: the block was planned for the part of each array that starts at these offsets,
            // and the scratch has room for its copy and then for its product.
            unsafe {
                let (mut lhs, rhs) =
                    (lhs.offset(lhs_start + lhs_depth), rhs.offset(rhs_start + rhs_depth));
                if let Some(packing) = &block.packing {
                    packing.run(lhs, scratch);
                    lhs = scratch;
                }
                let (result, scratch) = (results.offset(start), scratch.add(self.packed_bytes));
                block.products[step.min(1)].run(lhs, rhs, result, scratch);
            }
        }
    }
}
