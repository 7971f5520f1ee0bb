//! Transposes an operand before a nest, where reading it with a stride would cost more.

use jax_kernels::vector::{Access, Nest, TermKind, best_lane_axis};

use super::Lowering;
use crate::backend::cpu::lazy::Lazy;
use crate::backend::cpu::schedule::{copy_source, footprint};
use crate::shape::{Dims, inverse, moving_axis};

const FEWEST_POINTS: usize = 1 << 12;
/// A copy is cheap beside a nest that reads each element this often,
const FEWEST_READS: usize = 8;
/// and takes little memory if it has no more elements than this.
const MOST_ELEMENTS: usize = 1 << 16;
/// Lanes that are a multiple of this many bytes apart evict each other from the cache.
const CONFLICTING_STRIDE: usize = 1 << 10;

impl Lowering<'_> {
    pub(super) fn relayout(&mut self, nest: &mut Nest) {
        let points = nest.points();
        if points < FEWEST_POINTS || nest.extents.len() < 2 || copy_source(nest).is_some() {
            return;
        }
        let extents = nest.extents.clone();
        let is_reused = |load: &Access| {
            let elements = footprint(&extents, &load.strides);
            elements <= MOST_ELEMENTS && elements * FEWEST_READS <= points
        };
        let lane_axis = best_lane_axis(nest, self.level, &is_reused);
        for term in &mut nest.terms {
            let TermKind::Load(load) = &mut term.kind else { continue };
            let stride = load.strides[lane_axis];
            let conflicts =
                (stride.unsigned_abs() * term.element.size()).is_multiple_of(CONFLICTING_STRIDE);
            if matches!(stride, 0 | 1) || !(is_reused(load) || conflicts) {
                continue;
            }
            let distinct =
                |(&extent, &stride): (&usize, &isize)| if stride == 0 { 1 } else { extent };
            let shape: Dims = extents.iter().zip(&load.strides).map(distinct).collect();
            let order = moving_axis(shape.len(), lane_axis, shape.len() - 1);
            let source = Lazy::leaf(term.element, &shape, TermKind::Load(load.clone()));
            let copy = self.copy(source.transpose(&order)).transpose(&inverse(&order));
            *load = self.view(copy);
        }
    }
}
