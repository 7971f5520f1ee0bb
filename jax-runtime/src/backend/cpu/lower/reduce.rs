//! Reductions, and the index of an extreme element.

use jax_kernels::ElementType;
use jax_kernels::vector::{Binary, Comparison, Reduction, TermKind};

use super::{Lowering, MAX_TERMS};
use crate::backend::cpu::lazy::{Lazy, all_of};
use crate::backend::cpu::schedule::whole;
use crate::ir::{Extremum, Span};
use crate::shape::{Dims, other_axes, picked, without};

/// An axis up to this long is reduced by elementwise operations on its slices, which fuse with
/// what follows.
const LONGEST_UNROLLED: usize = 4;
/// A shorter row fills too few lanes.
const SHORTEST_FULL_ROW: usize = 16;
/// So many short rows make one that is whole blocks of lanes.
const JOINED_ROWS: usize = 128;
/// A smaller array gains more from staying fused with its neighbours.
const FEWEST_JOINED_POINTS: usize = 1 << 18;

impl Lowering<'_> {
    pub fn reduce(&mut self, x: Lazy, reduction: Reduction, axes: &[usize]) -> Lazy {
        let (element, shape) = (x.element(), without(x.shape(), axes));
        let long_axes: Dims = axes.iter().copied().filter(|&axis| x.shape()[axis] != 1).collect();
        let count: usize = picked(x.shape(), axes).iter().product();
        if count == 0 {
            return Lazy::leaf(element, &shape, TermKind::Constant(reduction.identity(element)));
        } else if count == 1 {
            return x.reshape(&shape);
        } else if element.is_half() {
            return self.reduce(x.convert(ElementType::F32), reduction, axes).convert(element);
        }
        if let [axis] = long_axes[..]
            && count <= LONGEST_UNROLLED
            && count * (x.nest.terms.len() + 1) <= MAX_TERMS
        {
            let slices = (0..count).map(|index| {
                let mut spans = all_of(x.shape());
                spans[axis] = Span::contiguous(index, 1);
                x.clone().slice(&spans).reshape(&shape)
            });
            let kind = |ids| TermKind::Binary(reduction.operation(), ids);
            return slices
                .reduce(|a, b| Lazy::combine([a, b], element, kind))
                .expect("it has slices");
        }
        if axes.last() == Some(&(axes.len() - 1))
            && (2..SHORTEST_FULL_ROW).contains(&(x.size() / count))
            && x.size() >= FEWEST_JOINED_POINTS
            && x.can_reshape(&[x.size()])
        {
            return self.reduce_short_rows(x, reduction, count).reshape(&shape);
        }
        let buffer = self.temporary(element, &shape);
        let mut target = whole(buffer, &shape);
        axes.iter().for_each(|&axis| target.strides.insert(axis, 0));
        let order = x.memory_order();
        target.strides = order.iter().map(|&axis| target.strides[axis]).collect();
        self.store(x.transpose(&order), target, Some(reduction));
        Lazy::stored(element, &shape, buffer)
    }

    /// Reduces `count` rows that follow each other in memory, by taking many for one long row.
    fn reduce_short_rows(&mut self, x: Lazy, reduction: Reduction, count: usize) -> Lazy {
        let (element, columns) = (x.element(), x.size() / count);
        let (x, rest) = (x.reshape(&[count, columns]), count % JOINED_ROWS);
        let rows = |start, length| {
            x.clone().slice(&[Span::contiguous(start, length), Span::contiguous(0, columns)])
        };
        let joined = rows(0, count - rest).reshape(&[count / JOINED_ROWS, JOINED_ROWS * columns]);
        let partial = self.reduce(joined, reduction, &[0]).reshape(&[JOINED_ROWS, columns]);
        let total = self.reduce(partial, reduction, &[0]);
        if rest == 0 {
            return total;
        }
        let rest = self.reduce(rows(count - rest, rest), reduction, &[0]);
        self.apply([total, rest], element, |ids| TermKind::Binary(reduction.operation(), ids))
    }

    /// The least index at which the element is the extreme one. That is NaN if any element is.
    pub(super) fn arg_reduce(&mut self, x: Lazy, extremum: Extremum, axis: usize) -> Lazy {
        let index = Lazy::iota(x.shape(), axis);
        let x = self.in_memory(x);
        self.first_extreme(x, index, extremum, &[axis])
    }

    /// The least `index` along `axes` at which `x`, which is read twice, is extreme.
    pub(super) fn first_extreme(
        &mut self,
        x: Lazy,
        index: Lazy,
        extremum: Extremum,
        axes: &[usize],
    ) -> Lazy {
        let shape = x.nest.extents.clone();
        let reduction = if extremum == Extremum::Max { Reduction::Max } else { Reduction::Min };
        let extreme = self.reduce(x.clone(), reduction, axes);
        let extreme = extreme.broadcast(&shape, &other_axes(shape.len(), axes));
        let mut is_extreme = self.apply([x.clone(), extreme], ElementType::Bool, |ids| {
            TermKind::Compare(Comparison::Eq, ids)
        });
        if x.element().is_float() {
            let is_nan = Lazy::combine([x], ElementType::Bool, |[x]| {
                TermKind::Compare(Comparison::Ne, [x, x])
            });
            let either = |ids| TermKind::Binary(Binary::Or, ids);
            is_extreme = Lazy::combine([is_extreme, is_nan], ElementType::Bool, either);
        }
        let element = index.element();
        let none =
            Lazy::leaf(element, &shape, TermKind::Constant(Reduction::Min.identity(element)));
        let candidates = Lazy::combine([is_extreme, index, none], element, TermKind::Select);
        self.reduce(candidates, Reduction::Min, axes)
    }
}
