//! Window reductions. The windows of an array are a view of it, with two axes in place of one.

use jax_kernels::ElementType;
use jax_kernels::vector::{Binary, Comparison, Reduction, TermKind};

use super::Lowering;
use crate::backend::cpu::lazy::{Lazy, all_of};
use crate::ir::{Extremum, Slide, Span};
use crate::shape::{Dims, inserted, picked, replaced, without};

/// A window of up to this many elements finds its extreme by elementwise operations on them.
const LARGEST_UNROLLED: usize = 9;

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
        if element.is_half() {
            let wide = x.convert(ElementType::F32);
            return self.reduce_window(wide, reduction, slides).convert(element);
        }
        for (axis, &slide) in slides.iter().enumerate().filter(|(_, s)| **s != Slide::UNIT) {
            if slide.reach() > slide.stride {
                x = self.cheap(x);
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
        let x = self.cheap(x);
        let mut pair = [Lazy::iota(&[x.size()], 0).reshape(x.shape()), x];
        let mut within = Dims::new();
        for (axis, &slide) in slides.iter().enumerate().filter(|(_, s)| **s != Slide::UNIT) {
            let axis = axis + within.len();
            pair = pair.map(|array| array.windows(axis, slide));
            within.push(axis + 1);
        }
        if slides.iter().map(|slide| slide.size).product::<usize>() <= LARGEST_UNROLLED {
            return first_extreme_unrolled(pair, extremum, &within);
        }
        let [positions, x] = pair;
        self.first_extreme(x, positions, extremum, &within)
    }
}

/// Goes from the last element of each window to the first, so that an earlier one wins a tie.
fn first_extreme_unrolled(pair: [Lazy; 2], extremum: Extremum, within: &[usize]) -> Lazy {
    let shape = pair[0].nest.extents.clone();
    let sizes = picked(&shape, within);
    let element = |mut number: usize| {
        let mut spans = all_of(&shape);
        for (&axis, size) in within.iter().zip(&sizes).rev() {
            spans[axis] = Span::contiguous(number % size, 1);
            number /= size;
        }
        pair.clone().map(|array| array.slice(&spans).reshape(&without(&shape, within)))
    };
    let test = |comparison, operands| {
        Lazy::combine(operands, ElementType::Bool, |ids| TermKind::Compare(comparison, ids))
    };
    let at_least = if extremum == Extremum::Max { Comparison::Ge } else { Comparison::Le };
    let elements = (0..sizes.iter().product()).rev().map(element);
    let winner = elements.reduce(|[best_position, best], [position, x]| {
        let tests = [
            test(at_least, [x.clone(), best.clone()]),
            test(Comparison::Ne, [x.clone(), x.clone()]),
        ];
        let wins = Lazy::combine(tests, ElementType::Bool, |ids| TermKind::Binary(Binary::Or, ids));
        [(position, best_position), (x, best)].map(|(new, old)| {
            let element = new.element();
            Lazy::combine([wins.clone(), new, old], element, TermKind::Select)
        })
    });
    let [position, _] = winner.expect("a window is not empty");
    position
}
