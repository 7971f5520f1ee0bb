//! Large products, in blocks that suit the caches and the threads.
//!
//! The result is a grid of tiles: bands of rows by panels of columns. A job is a rectangle of that
//! grid, and shares nothing with another. For each part of the depth it keeps its panels of `rhs`
//! in the second-level cache, and runs one band of `lhs` after another across them.

use std::ops::Range;

use super::product::Product;
use super::tile::{Operands, Tile, Tiling};
use super::{LHS, RHS, pairs};
use crate::plane::{Plane, PlaneKernel};
use crate::pool;
use crate::strided::{Axis, Shared, Split, TASK_CYCLES, Walk, part};

/// The most bytes of `rhs` that a job works on at a time.
const BLOCK_BYTES: usize = 512 << 10;
/// How many bytes further along its rows a streamed `rhs` is prefetched.
const LOOKAHEAD: isize = 512;
/// The bands of `lhs` that are packed at a time.
const PACKED_BANDS: usize = 8;

#[derive(Clone, Debug)]
pub(super) struct Blocked {
    product: Product,
    tiling: Tiling,
    batch: Walk<3>,
    depth_block: usize,
    lookahead: isize,
    bands: usize,
    /// The rows in a band, and how many of the first bands have one more.
    band_rows: (usize, usize),
    panels: usize,
    /// The jobs down and across one product.
    grid: [usize; 2],
    lhs_packing: Option<Packing>,
    rhs_packing: Option<Packing>,
    split: Split,
}

/// A copy of part of an operand to scratch, where its rows follow the depth.
#[derive(Clone, Debug)]
struct Packing {
    kernel: PlaneKernel,
    plane: Plane,
    /// So many rows of the copy are interleaved.
    steps: usize,
    /// The scratch that one thread needs.
    bytes: usize,
}

impl Packing {
    /// Plans room for `count` blocks of `depth` by `across` from the array numbered `array`.
    fn new(
        size: usize,
        steps: usize,
        array: usize,
        depth: Axis<3>,
        across: Axis<3>,
        count: usize,
    ) -> Self {
        let axis = |axis: Axis<3>, packed: usize| Axis {
            length: axis.length,
            strides: [axis.strides[array], packed as isize],
        };
        let plane = Plane {
            size,
            rows: axis(depth, across.length * size),
            columns: axis(across, steps * size),
        };
        Self {
            kernel: if steps == 1 { plane.kernel() } else { pairs::packing_kernel() },
            plane,
            steps,
            bytes: (count * depth.length * across.length * size).next_multiple_of(64),
        }
    }

    fn block_bytes(&self, depth: usize) -> usize {
        depth.next_multiple_of(self.steps) * self.plane.rows.strides[1] as usize
    }

    unsafe fn copy(&self, depth: Range<usize>, across: usize, from: *const u8, to: *mut u8) {
        let [source, destination] = self.plane.offsets(depth.start, 0);
        let plane = self.plane.with_lengths(depth.len(), across);
        // SAFETY: the caller's block is within the operand and no larger than the planned one.
        unsafe { (self.kernel)(&plane, from.offset(source), to.offset(destination)) }
    }
}

impl Blocked {
    pub fn new(product: Product, tiling: Tiling) -> Self {
        let Product { sizes: [size, ..], rows, depth, columns, .. } = product;
        let batch = Walk::new(product.batch.clone());
        let (bands, panels) =
            (rows.length.div_ceil(tiling.rows), columns.length.div_ceil(tiling.columns));
        let depth = depth.with_length(tiling.depth_block(&product));
        let cycles = tiling.cycles(&product);

        let widest = (BLOCK_BYTES / (depth.length.max(32) * tiling.columns * size)).max(1);
        let threads = pool::threads().min(cycles / TASK_CYCLES).max(1);
        let grid =
            choose_grid(batch.length, [bands, panels], product.depth.length, widest, threads);

        let band_block = rows.with_length(rows.length.min(PACKED_BANDS * tiling.rows));
        let panel = columns.with_length(tiling.columns);
        Self {
            lhs_packing: tiling
                .packs_lhs(&product)
                .then(|| Packing::new(size, tiling.steps, LHS, depth, band_block, 1)),
            rhs_packing: tiling.packs_rhs(&product).then(|| {
                Packing::new(size, tiling.steps, RHS, depth, panel, panels.div_ceil(grid[1]))
            }),
            split: Split::new(batch.length * grid[0] * grid[1], cycles),
            band_rows: (rows.length / bands, rows.length % bands),
            depth_block: depth.length,
            lookahead: if tiling.streams(&product) { LOOKAHEAD } else { 0 },
            product,
            tiling,
            batch,
            bands,
            panels,
            grid,
        }
    }

    pub fn scratch_bytes(&self) -> usize {
        self.split.threads * self.packed_bytes().iter().sum::<usize>()
    }

    fn packed_bytes(&self) -> [usize; 2] {
        [&self.lhs_packing, &self.rhs_packing]
            .map(|packing| packing.as_ref().map_or(0, |packing| packing.bytes))
    }

    pub unsafe fn run(&self, operands: Operands, scratch: *mut u8) {
        let pointers = Shared::new((operands, scratch));
        let ([down, across], [lhs_bytes, rhs_bytes]) = (self.grid, self.packed_bytes());
        self.split.run(|jobs, thread| {
            let (operands, scratch) = pointers.get();
            let scratch = scratch.wrapping_add(thread * (lhs_bytes + rhs_bytes));
            let scratch = [scratch, scratch.wrapping_add(lhs_bytes)];
            let compute = |matrices: Range<usize>, bands: Range<usize>, panels: Range<usize>| {
                self.batch.each(matrices, |offsets| {
                    // SAFETY: jobs write disjoint tiles of the caller's result, and each thread has
                    // its own scratch.
                    unsafe {
                        self.job(operands.offset(offsets), bands.clone(), panels.clone(), scratch)
                    }
                });
            };
            if self.grid == [1, 1] {
                return compute(jobs, 0..self.bands, 0..self.panels);
            }
            for job in jobs {
                let (matrix, job) = (job / (down * across), job % (down * across));
                compute(
                    matrix..matrix + 1,
                    part(self.bands, down, job / across),
                    part(self.panels, across, job % across),
                );
            }
        });
    }

    fn first_row(&self, band: usize) -> usize {
        band * self.band_rows.0 + band.min(self.band_rows.1)
    }

    unsafe fn job(
        &self,
        operands: Operands,
        bands: Range<usize>,
        panels: Range<usize>,
        scratch: [*mut u8; 2],
    ) {
        let Product { rows, depth, columns, .. } = self.product;
        let panel_width = self.tiling.columns;
        let width = columns.length.min(panels.end * panel_width) - panels.start * panel_width;
        let whole_panels = panels.len() - usize::from(width < panels.len() * panel_width);
        let last_width = width - whole_panels * panel_width;
        let origin = operands.offset(columns.advance([0; 3], panels.start * panel_width));

        // With no depth, one empty part clears the result.
        for first_step in (0..depth.length.max(1)).step_by(self.depth_block) {
            let mut block = origin.offset(depth.advance([0; 3], first_step));
            let accumulate = self.product.accumulate || first_step != 0;
            let mut depth = depth.with_length(self.depth_block.min(depth.length - first_step));
            let mut across =
                Axis { length: whole_panels, strides: columns.advance([0; 3], panel_width) };
            if let Some(packing) = &self.rhs_packing {
                // SAFETY: the block is within `rhs`, and the scratch has room for a job's panels.
                unsafe { pack_panels(packing, block.rhs, depth.length, width, scratch[RHS]) };
                block.rhs = scratch[RHS];
                depth.strides[RHS] = packing.plane.rows.strides[1];
                across.strides[RHS] = packing.block_bytes(depth.length) as isize;
            }
            for first_band in bands.clone().step_by(PACKED_BANDS) {
                let group = first_band..bands.end.min(first_band + PACKED_BANDS);
                let mut at = block.offset(rows.advance([0; 3], self.first_row(group.start)));
                let mut rows = rows;
                if let Some(packing) = &self.lhs_packing {
                    let height = self.first_row(group.end) - self.first_row(group.start);
                    // SAFETY: these rows are within `lhs`, and the scratch has room for the group.
                    unsafe { packing.copy(0..depth.length, height, at.lhs, scratch[LHS]) };
                    at.lhs = scratch[LHS];
                    depth.strides[LHS] = packing.plane.rows.strides[1];
                    rows.strides[LHS] = packing.plane.columns.strides[1];
                }
                let mut band = group.start;
                while band < group.end {
                    rows.length = self.first_row(band + 1) - self.first_row(band);
                    // Only the first band finds `rhs` outside the cache.
                    let lookahead = if band == bands.start { self.lookahead } else { 0 };
                    let tile = |width| Tile {
                        lookahead,
                        ..self.tiling.tile(rows, depth, columns.with_length(width), accumulate)
                    };
                    let mut down = Axis { length: 1, strides: rows.advance([0; 3], rows.length) };
                    // SAFETY: the tiles are within the job's rectangle, and `at` and the strides
                    // agree on where each operand is.
                    unsafe {
                        if panels.len() == 1 {
                            // One call covers the bands of equal height.
                            let taller = self.band_rows.1;
                            down.length =
                                group.end.min(if band < taller { taller } else { self.bands })
                                    - band;
                            tile(width).run(at, &down);
                        } else {
                            tile(panel_width).run(at, &across);
                            if last_width != 0 {
                                tile(last_width).run(
                                    at.offset(across.advance([0; 3], whole_panels)),
                                    &Axis::UNIT,
                                );
                            }
                        }
                    }
                    (at, band) = (at.offset(down.advance([0; 3], down.length)), band + down.length);
                }
            }
        }
    }
}

/// Copies `depth` by `width` elements into consecutive panels, in about the source's own order.
unsafe fn pack_panels(packing: &Packing, from: *const u8, depth: usize, width: usize, to: *mut u8) {
    let (Plane { rows, columns, .. }, panel_bytes) = (packing.plane, packing.block_bytes(depth));
    let by_rows = columns.strides[0].unsigned_abs() < rows.strides[0].unsigned_abs();
    let strip = if by_rows { 8 } else { depth };
    for step in (0..depth).step_by(strip) {
        for (panel, column) in (0..width).step_by(columns.length).enumerate() {
            // SAFETY: the strip is within the caller's block and within its panel.
            unsafe {
                let (from, to) = (
                    from.offset(column as isize * columns.strides[0]),
                    to.add(panel * panel_bytes),
                );
                packing.copy(
                    step..depth.min(step + strip),
                    columns.length.min(width - column),
                    from,
                    to,
                );
            }
        }
    }
}

/// The jobs down and across each of `count` products with which `threads` finish soonest. A job
/// has at most `widest` panels.
fn choose_grid(
    count: usize,
    [bands, panels]: [usize; 2],
    depth: usize,
    widest: usize,
    threads: usize,
) -> [usize; 2] {
    let grids = (1..=threads.min(bands)).flat_map(|down| {
        let fewest = panels.div_ceil(widest);
        let even = fewest.next_multiple_of(threads.div_ceil(down));
        let enough = fewest.next_multiple_of(threads.div_ceil(down * count));
        [fewest, enough, even].map(|across| [down, across.min(panels)])
    });
    // In a tile's steps: fetching a panel costs about four tiles and a band half of one. Threads that
    // write parts of the same rows also take cache lines from each other.
    let cost = |[down, across]: [usize; 2]| {
        let (height, width) = (bands.div_ceil(down), panels.div_ceil(across));
        let contention = if down * count < threads { 32 * height } else { 0 };
        let job = depth.max(1) * (height * width + 4 * width + height / 2) + contention;
        (count * down * across).div_ceil(threads) * job
    };
    grids.min_by_key(|&grid| cost(grid)).unwrap_or([1, panels])
}
