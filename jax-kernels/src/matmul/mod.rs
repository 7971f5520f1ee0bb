//! Batched matrix products on strided views.
//!
//! A product is cut into [`tile`]s that stay in registers. The plan estimates the cost of each kind
//! of tile on the product and on its transpose, and takes the cheapest. A product of few tiles
//! becomes a fixed list of calls that loop over the batch. A larger one is [`blocked`] for the
//! caches. The tiles and the order of every sum depend on the shapes and strides alone.

mod blocked;
mod kernels;
mod tile;

use crate::ElementType;
use crate::copy::StridedCopy;
use crate::strided::{Axis, Shared, Split, Walk, merge, part};
use blocked::Blocked;
use tile::{Operands, Tile, Tiling};

/// The positions of the three arrays in an axis's strides.
const LHS: usize = 0;
const RHS: usize = 1;
const OUT: usize = 2;

/// The most tiles in a product that is not blocked.
const MAX_CALLS: usize = 16;

/// The shapes and strides of `result[batch, m, n] = lhs[batch, m, k] * rhs[batch, k, n]`.
///
/// Each list of strides is in elements, and has the batch axes and then the matrix's two. The
/// operands' strides may be negative or zero.
#[derive(Clone, Copy, Debug)]
pub struct MatmulLayout<'a> {
    /// The lengths of the batch axes.
    pub batch: &'a [usize],
    /// The rows of `lhs` and of the result.
    pub m: usize,
    /// The length of the sums.
    pub k: usize,
    /// The columns of `rhs` and of the result.
    pub n: usize,
    /// The strides of `lhs`.
    pub lhs_strides: &'a [isize],
    /// The strides of `rhs`.
    pub rhs_strides: &'a [isize],
    /// The strides of the result.
    pub result_strides: &'a [isize],
    /// Whether the product is added to the result rather than replacing it.
    pub accumulate: bool,
}

/// A planned batch of matrix products.
#[derive(Clone, Debug)]
pub struct Matmul {
    /// Whether the transposed product is computed, of the operands in the other order.
    swapped: bool,
    schedule: Schedule,
    staging: Option<Box<Staging>>,
}

#[derive(Clone, Debug)]
enum Schedule {
    Direct(Direct),
    Blocked(Box<Blocked>),
}

/// A result whose rows are not contiguous is computed at the start of the scratch.
#[derive(Clone, Debug)]
struct Staging {
    bytes: usize,
    load: Option<StridedCopy>,
    store: StridedCopy,
}

impl Matmul {
    /// Plans the products. Integers wrap, and booleans multiply by and and add by or.
    ///
    /// # Panics
    /// For `F16` and `BF16`, which are to be multiplied as `F32`.
    pub fn new(element: ElementType, layout: &MatmulLayout) -> Self {
        let product = Product::new(element.size(), layout);
        let (mut product, swapped, tiling) =
            [(product.clone(), false), (product.transposed(), true)]
                .into_iter()
                .flat_map(|(product, swapped)| {
                    let product = product.with_batch_in_rows();
                    Tiling::candidates(element, &product)
                        .map(move |tiling| (product.clone(), swapped, tiling))
                })
                .min_by_key(|(product, _, tiling)| tiling.cycles(product))
                .expect("broadcast tiles suit every product");
        let staging = tiling.needs_staging(&product).then(|| Box::new(product.stage()));
        let schedule = match Direct::new(&product, &tiling) {
            Some(direct) => Schedule::Direct(direct),
            None => Schedule::Blocked(Box::new(Blocked::new(product, tiling))),
        };
        Self { swapped, schedule, staging }
    }

    /// The bytes of scratch that [`run`](Self::run) needs.
    pub fn scratch_bytes(&self) -> usize {
        let staged = self.staging.as_ref().map_or(0, |staging| staging.bytes);
        match &self.schedule {
            Schedule::Direct(_) => staged,
            Schedule::Blocked(blocked) => staged + blocked.scratch_bytes(),
        }
    }

    /// Multiplies. Each pointer is that of its view's element at index zero.
    ///
    /// # Safety
    /// The pointers are valid and aligned for the planned views. `scratch` has
    /// [`scratch_bytes`](Self::scratch_bytes) and is aligned to 64. It and `result` overlap neither
    /// themselves nor anything else.
    #[inline]
    pub unsafe fn run(&self, lhs: *const u8, rhs: *const u8, result: *mut u8, scratch: *mut u8) {
        let (lhs, rhs) = if self.swapped { (rhs, lhs) } else { (lhs, rhs) };
        // SAFETY: the caller's promise; the staged result and the schedule's scratch are disjoint.
        unsafe {
            let Some(staging) = &self.staging else {
                return self.multiply(Operands { lhs, rhs, out: result }, scratch);
            };
            if let Some(load) = &staging.load {
                load.run(result, scratch);
            }
            self.multiply(Operands { lhs, rhs, out: scratch }, scratch.add(staging.bytes));
            staging.store.run(scratch, result);
        }
    }

    unsafe fn multiply(&self, operands: Operands, scratch: *mut u8) {
        // SAFETY: as in `run`.
        unsafe {
            match &self.schedule {
                Schedule::Direct(direct) => direct.run(operands),
                Schedule::Blocked(blocked) => blocked.run(operands, scratch),
            }
        }
    }
}

/// A batch of products, with strides in bytes. An array's stride is 0 along an axis that it lacks.
#[derive(Clone, Debug)]
struct Product {
    size: usize,
    batch: Vec<Axis<3>>,
    rows: Axis<3>,
    depth: Axis<3>,
    columns: Axis<3>,
    accumulate: bool,
}

impl Product {
    fn new(size: usize, layout: &MatmulLayout) -> Self {
        let strides = [layout.lhs_strides, layout.rhs_strides, layout.result_strides];
        let [lhs, rhs, out] =
            strides.map(|strides| strides.split_last_chunk().expect("a matrix has two strides"));
        let batch = merge(Axis::all(layout.batch, [lhs.0, rhs.0, out.0], size));
        // An axis that is never stepped along counts as contiguous.
        let axis = |length, strides: [isize; 3], unit| Axis {
            length,
            strides: if length > 1 { strides } else { unit }
                .map(|stride: isize| stride.wrapping_mul(size as isize)),
        };
        let ([lhs_row, lhs_depth], [rhs_depth, rhs_column], [out_row, out_column]) =
            (*lhs.1, *rhs.1, *out.1);
        Self {
            size,
            batch,
            rows: axis(layout.m, [lhs_row, 0, out_row], [1, 0, 1]),
            depth: axis(layout.k, [lhs_depth, rhs_depth, 0], [1, 1, 0]),
            columns: axis(layout.n, [0, rhs_column, out_column], [0, 1, 1]),
            accumulate: layout.accumulate,
        }
    }

    fn transposed(&self) -> Self {
        let swap = |mut axis: Axis<3>| {
            axis.strides.swap(LHS, RHS);
            axis
        };
        Self {
            batch: self.batch.iter().copied().map(swap).collect(),
            rows: swap(self.columns),
            depth: swap(self.depth),
            columns: swap(self.rows),
            ..*self
        }
    }

    /// Stacks the left operands of a batch that shares its right one, where the strides allow.
    fn with_batch_in_rows(mut self) -> Self {
        if let Some(last) = self.batch.last()
            && last.strides[RHS] == 0
            && let Some(rows) = last.join(self.rows)
        {
            self.rows = rows;
            self.batch.pop();
        }
        self
    }

    fn count(&self) -> usize {
        self.batch.iter().map(|axis| axis.length).product()
    }

    fn is_contiguous(&self, axis: Axis<3>, array: usize) -> bool {
        axis.strides[array] == self.size as isize
    }

    /// Redirects the result to a contiguous buffer.
    fn stage(&mut self) -> Staging {
        let mut bytes = self.size;
        let mut axes = Vec::new();
        for axis in
            [&mut self.columns, &mut self.rows].into_iter().chain(self.batch.iter_mut().rev())
        {
            let strides =
                [bytes as isize, std::mem::replace(&mut axis.strides[OUT], bytes as isize)];
            axes.push(Axis { length: axis.length, strides });
            bytes *= axis.length;
        }
        let mut backwards = axes.clone();
        backwards.iter_mut().for_each(|axis| axis.strides.reverse());
        Staging {
            bytes: bytes.next_multiple_of(64),
            load: self.accumulate.then(|| StridedCopy::along(self.size, backwards)),
            store: StridedCopy::along(self.size, axes),
        }
    }
}

/// Small products: each tile of a matrix, at its offsets, runs along a stretch of the batch.
#[derive(Clone, Debug)]
struct Direct {
    tiles: Vec<(Tile, [isize; 3])>,
    batch: Walk<3>,
    /// The matrices that stay in the cache from one tile to the next.
    stretch: usize,
    split: Split,
}

impl Direct {
    fn new(product: &Product, tiling: &Tiling) -> Option<Self> {
        let Product { rows, depth, columns, .. } = *product;
        let batch = Walk::new(product.batch.clone());
        let (down, across) =
            (rows.length.div_ceil(tiling.rows), columns.length.div_ceil(tiling.columns));
        let cycles = tiling.cycles(product);
        let split = Split::new(batch.length, cycles);
        let empty = rows.length == 0 || columns.length == 0 || batch.length == 0;
        let suits = down * across <= MAX_CALLS
            && !tiling.packs_rhs(product)
            && depth.length <= tiling.depth_block(product)
            && split.threads >= Split::new(batch.length * down * across, cycles).threads;
        if !suits && !empty {
            return None;
        }
        let tile = |index: usize| {
            let (band, column) =
                (part(rows.length, down, index / across), index % across * tiling.columns);
            let width = tiling.columns.min(columns.length - column);
            let tile = tiling.tile(rows.with_length(band.len()), depth, width, product.accumulate);
            (tile, columns.advance(rows.advance([0; 3], band.start), column))
        };
        let bytes = (depth.length + 1) * (rows.length + columns.length) * product.size;
        Some(Self {
            tiles: (0..if empty { 0 } else { down * across }).map(tile).collect(),
            batch,
            stretch: ((8 << 10) / bytes.max(1)).max(1),
            split,
        })
    }

    #[inline]
    unsafe fn run(&self, operands: Operands) {
        let run_tiles = |operands: Operands, repeat: &Axis<3>| {
            for (tile, offsets) in &self.tiles {
                // SAFETY: the tiles cover one product, and `repeat` is within the batch.
                unsafe { tile.run(operands.offset(*offsets), repeat) };
            }
        };
        if self.batch.length == 1 {
            return run_tiles(operands, &Axis::UNIT);
        }
        let operands = Shared::new(operands);
        self.split.run(|matrices, _| {
            self.batch.runs(matrices, |start, count| {
                for first in (0..count).step_by(self.stretch) {
                    let repeat = self.batch.inner.with_length(self.stretch.min(count - first));
                    run_tiles(operands.get().offset(repeat.advance(start, first)), &repeat);
                }
            });
        });
    }
}
