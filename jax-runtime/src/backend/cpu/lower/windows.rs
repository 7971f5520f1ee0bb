//! Window reductions. The windows of an array are a view of it, with two axes in place of one.

use jax_kernels::ElementType;
use jax_kernels::vector::Reduction;

use super::Lowering;
use crate::backend::cpu::lazy::Lazy;
use crate::ir::{Extremum, Slide};
use crate::shape::{Dims, inserted, replaced};

impl Lazy {
    /// Makes `axis` number the windows, and adds an axis after it for the elements of each.
    pub(super) fn windows(self, axis: usize, slide: Slide) -> Self {
        let counts = replaced(self.shape(), axis, slide.count(self.shape()[axis]));
        self.with_layout(&inserted(&counts, axis + 1, slide.size), |access| {
            // A step that overflows is never taken.
            let [between, within] = [slide.stride, slide.dilation]
                .map(|step| access.strides[axis].wrapping_mul(step as isize));
            access.strides[axis] = between;
            access.strides.insert(axis + 1, within);
        })
    }
}

impl Lowering<'_> {
    /// Reduces along one axis at a time, so that overlapping windows share work.
    pub(super) fn reduce_window(
        &mut self,
        mut x: Lazy,
        reduction: Reduction,
        slides: &[Slide],
    ) -> Lazy {
        let element = x.element();
        if matches!(element, ElementType::F16 | ElementType::BF16) {
            return self
                .reduce_window(x.convert(ElementType::F32), reduction, slides)
                .convert(element);
        }
        for (axis, &slide) in slides.iter().enumerate().filter(|(_, s)| **s != Slide::UNIT) {
            if slide.reach() > slide.stride && !x.is_cheap() {
                x = self.in_memory(x);
            }
            x = self.reduce(x.windows(axis, slide), reduction, &[axis + 1]);
        }
        x
    }

    pub(super) fn arg_reduce_window(
        &mut self,
        x: Lazy,
        extremum: Extremum,
        slides: &[Slide],
    ) -> Lazy {
        let x = if x.is_cheap() { x } else { self.in_memory(x) };
        let mut pair = [Lazy::iota(&[x.size()], 0).reshape(x.shape()), x];
        let mut within = Dims::new();
        for (axis, &slide) in slides.iter().enumerate().filter(|(_, s)| **s != Slide::UNIT) {
            let axis = axis + within.len();
            pair = pair.map(|array| array.windows(axis, slide));
            within.push(axis + 1);
        }
        let [positions, x] = pair;
        self.first_extreme(x, positions, extremum, &within)
    }
}
