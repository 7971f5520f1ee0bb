//! Products whose long sums are cut into slices, for threads to share.
//!
//! This is for a result too small to divide, and for a few rows times a large matrix, where each
//! thread should read whole rows of it. The slices form a batch of products, and one more product,
//! with a row of ones, adds them up. Their number depends on the shapes alone.

use super::OUT;
use super::pass::Pass;
use super::product::Product;
use super::tile::Operands;
use crate::ElementType;
use crate::strided::{Axis, TASK_CYCLES};

const MAX_SLICES: usize = 16;

#[derive(Clone, Debug)]
pub(super) struct Slices {
    /// Writes each slice's product at the start of the scratch.
    partial: Pass,
    partial_bytes: usize,
    /// Adds the few steps that follow the last slice to the first one's product.
    rest: Option<(Pass, [isize; 3])>,
    sum: Pass,
    one: ElementBytes,
}

#[derive(Clone, Copy, Debug)]
#[repr(align(8))]
struct ElementBytes([u8; 8]);

impl Slices {
    pub fn new(element: ElementType, product: &Product) -> Option<Self> {
        let mut one = ElementBytes(1f64.to_ne_bytes());
        match element {
            ElementType::F32 => one.0[..4].copy_from_slice(&1f32.to_ne_bytes()),
            ElementType::F64 => {}
            ElementType::I32 | ElementType::U32 => one.0[..4].copy_from_slice(&1u32.to_ne_bytes()),
            ElementType::I64 | ElementType::U64 => one.0 = 1u64.to_ne_bytes(),
            _ => return None,
        }
        let (mut partial, swapped, tiling) = Pass::choose(element, product);
        let Product { sizes: sizes @ [.., size], rows, depth, columns, .. } = partial;
        // The slices' products are to be much smaller than what is read to make them.
        let most = (depth.length / (64 * rows.length.min(columns.length).max(1)))
            .min(tiling.cycles(&partial) / TASK_CYCLES)
            .min(MAX_SLICES);
        let indivisible =
            rows.length.div_ceil(tiling.rows) * columns.length.div_ceil(tiling.columns) < 4;
        if partial.count() != 1 || most < 2 || !(indivisible || tiling.streams(&partial)) {
            return None;
        }
        let count = 1 << most.ilog2();
        let length = depth.length / count;

        let slice_bytes = (rows.length * columns.length * size).next_multiple_of(64);
        partial.rows.strides[OUT] = (columns.length * size) as isize;
        partial.columns.strides[OUT] = size as isize;
        let rest = Product {
            depth: depth.with_length(depth.length % count),
            accumulate: true,
            ..partial.clone()
        };
        let mut between = depth.advance([0; 3], length);
        between[OUT] = slice_bytes as isize;
        let sliced = Product {
            batch: vec![Axis { length: count, strides: between }],
            depth: depth.with_length(length),
            accumulate: false,
            ..partial.clone()
        };

        let from_partial = |axis: Axis<3>, partial: Axis<3>| Axis {
            strides: [0, partial.strides[OUT], axis.strides[OUT]],
            ..axis
        };
        let sum = Product {
            sizes,
            batch: vec![from_partial(rows, partial.rows)],
            rows: Axis::UNIT,
            depth: Axis { length: count, strides: [0, slice_bytes as isize, 0] },
            columns: from_partial(columns, partial.columns),
            accumulate: product.accumulate,
        };

        let plan = |product: Product| {
            Pass::new(element, &if swapped { product.transposed() } else { product })
        };
        let rest_offsets = product.depth.advance([0; 3], count * length);
        Some(Self {
            partial: plan(sliced),
            partial_bytes: count * slice_bytes,
            rest: (rest.depth.length != 0).then(|| (plan(rest), rest_offsets)),
            sum: Pass::new(element, &sum),
            one,
        })
    }

    pub fn scratch_bytes(&self) -> usize {
        let rest = self.rest.as_ref().map_or(0, |(rest, _)| rest.scratch_bytes());
        self.partial_bytes + self.partial.scratch_bytes().max(rest).max(self.sum.scratch_bytes())
    }

    pub unsafe fn run(&self, operands: Operands, scratch: *mut u8) {
        // SAFETY: the caller's operands and scratch are as planned, and each pass has what is left
        // of the scratch after the slices' products.
        unsafe {
            let (to_partials, scratch) =
                (Operands { out: scratch, ..operands }, scratch.add(self.partial_bytes));
            self.partial.run(to_partials, scratch);
            if let Some((rest, offsets)) = &self.rest {
                rest.run(to_partials.offset(*offsets), scratch);
            }
            self.sum.run(
                Operands { lhs: self.one.0.as_ptr(), rhs: to_partials.out, out: operands.out },
                scratch,
            );
        }
    }
}
