//! Batched matrix products on strided views.
//!
//! A product is cut into [`tile`]s that stay in registers. A [`pass`] estimates the cost of each kind
//! of tile on the product and on its transpose, and takes the cheapest. A product of few tiles is
//! run [`direct`]ly, and a larger one is [`blocked`] for the caches. Very long sums are first cut
//! into [`slices`]. `BF16` operands are multiplied in [`pairs`]. The tiles and the order of every sum
//! depend on the shapes and strides alone.

mod blocked;
mod direct;
mod factor;
mod kernels;
mod pairs;
mod pass;
mod product;
mod slices;
mod tile;

use crate::ElementType;
use pass::Pass;
use product::Product;
use slices::Slices;
use tile::Operands;

/// The positions of the three arrays in an axis's strides.
const LHS: usize = 0;
const RHS: usize = 1;
const OUT: usize = 2;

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
pub struct Matmul(Plan);

#[derive(Clone, Debug)]
enum Plan {
    Whole(Pass),
    Sliced(Box<Slices>),
}

impl Matmul {
    /// Whether `BF16` matrices with these `[m, k, n]` are best multiplied as they are, and not as
    /// `F32`. Subnormal operands and sums then count as zero.
    pub fn prefers_bf16([m, k, n]: [usize; 3]) -> bool {
        // A smaller product does not repay packing.
        k.min(m.max(n)) >= 32 && m.min(n) >= 8 && pairs::are_fast()
    }

    /// Plans the products. Integers wrap, and booleans multiply by and and add by or. The result of
    /// `BF16` operands is `F32`.
    ///
    /// # Panics
    /// For `F16`, and for `BF16` on a processor that never [prefers](Self::prefers_bf16) it.
    pub fn new(element: ElementType, layout: &MatmulLayout) -> Self {
        let product = Product::new(element, layout);
        Self(match Slices::new(element, &product) {
            Some(slices) => Plan::Sliced(Box::new(slices)),
            None => Plan::Whole(Pass::new(element, &product)),
        })
    }

    /// About how many cycles the products would take on one thread.
    pub fn cycles(element: ElementType, layout: &MatmulLayout) -> usize {
        let (product, _, tiling) = Pass::choose(element, &Product::new(element, layout));
        tiling.cycles(&product)
    }

    /// The columns in each panel, if the products would begin by copying `rhs` into panels.
    pub fn panel_width(element: ElementType, layout: &MatmulLayout) -> Option<usize> {
        let (product, swapped, tiling) = Pass::choose(element, &Product::new(element, layout));
        (!swapped && tiling.packs_rhs(&product)).then_some(tiling.columns)
    }

    /// The bytes of scratch that [`run`](Self::run) needs.
    pub fn scratch_bytes(&self) -> usize {
        match &self.0 {
            Plan::Whole(pass) => pass.scratch_bytes(),
            Plan::Sliced(slices) => slices.scratch_bytes(),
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
        let operands = Operands { lhs, rhs, out: result };
        // SAFETY: the caller's promise.
        unsafe {
            match &self.0 {
                Plan::Whole(pass) => pass.run(operands, scratch),
                Plan::Sliced(slices) => slices.run(operands, scratch),
            }
        }
    }
}
