//! Small products: a fixed list of tiles, each of which runs along a stretch of the batch.

use super::LHS;
use super::product::Product;
use super::tile::{Operands, Tile, Tiling};
use crate::strided::{Axis, Shared, Split, Walk, part};

/// The most tiles in one product.
const MAX_TILES: usize = 16;
/// The operands of a stretch have about this size.
const STRETCH_BYTES: usize = 8 << 10;

#[derive(Clone, Debug)]
pub(super) struct Direct {
    /// Each with its offsets in one product.
    tiles: Vec<(Tile, [isize; 3])>,
    batch: Walk<3>,
    /// The matrices that stay in the cache from one tile to the next.
    stretch: usize,
    split: Split,
}

impl Direct {
    pub fn new(product: &Product, tiling: &Tiling) -> Option<Self> {
        let Product { rows, depth, columns, .. } = *product;
        let batch = Walk::new(product.batch.clone());
        let (down, across) =
            (rows.length.div_ceil(tiling.rows), columns.length.div_ceil(tiling.columns));
        let cycles = tiling.cycles(product);
        let split = Split::new(batch.length, cycles);
        let suits = down * across <= MAX_TILES
            && !tiling.packs_rhs(product)
            && depth.length <= tiling.depth_block(product)
            && split.threads >= Split::new(batch.length * down * across, cycles).threads;
        if !suits {
            return None;
        }
        let tile = |index: usize| {
            let (band, column) =
                (part(rows.length, down, index / across), index % across * tiling.columns);
            let width = columns.with_length(tiling.columns.min(columns.length - column));
            let tile = tiling.tile(rows.with_length(band.len()), depth, width, product.accumulate);
            (tile, columns.advance(rows.advance([0; 3], band.start), column))
        };
        let bytes = (depth.length + 1) * (rows.length + columns.length) * product.sizes[LHS];
        Some(Self {
            tiles: (0..down * across).map(tile).collect(),
            batch,
            stretch: (STRETCH_BYTES / bytes.max(1)).max(1),
            split,
        })
    }

    #[inline]
    pub unsafe fn run(&self, operands: Operands) {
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
