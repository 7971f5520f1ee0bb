//! Arrays that are not in memory: expressions over strided views of buffers.
//!
//! A layout operation changes only the offsets and strides of an expression's leaves.

use std::cmp::Reverse;

use jax_kernels::ElementType;
use jax_kernels::vector::{Access, Nest, Strides, Term, TermId, TermKind};
use smallvec::SmallVec;

use super::schedule::{BufferId, footprint, row_major, whole};
use crate::ir::Span;
use crate::shape::{Dims, picked};

/// A nest without sinks, whose extents are the array's shape, and the term that is its element.
#[derive(Clone)]
pub(super) struct Lazy {
    pub nest: Nest,
    pub root: TermId,
}

impl Lazy {
    pub fn leaf(element: ElementType, shape: &[usize], kind: TermKind) -> Self {
        let terms = vec![Term { element, kind }];
        Self { nest: Nest { extents: shape.into(), terms, ..Nest::default() }, root: 0 }
    }

    /// A row-major array that fills a buffer.
    pub fn stored(element: ElementType, shape: &[usize], buffer: BufferId) -> Self {
        Self::leaf(element, shape, TermKind::Load(whole(buffer, shape)))
    }

    /// Each element's index along `axis`, in the narrowest type that vector programs count in.
    pub fn iota(shape: &[usize], axis: usize) -> Self {
        let strides = (0..shape.len()).map(|other| isize::from(other == axis && shape[axis] > 1));
        let fits = i32::try_from(shape[axis]).is_ok();
        let element = if fits { ElementType::I32 } else { ElementType::I64 };
        let access = Access { buffer: 0, offset: 0, strides: strides.collect() };
        Self::leaf(element, shape, TermKind::Index(access))
    }

    /// Applies an elementwise operation to arrays of one shape.
    pub fn combine<const N: usize>(
        operands: [Self; N],
        element: ElementType,
        kind: impl FnOnce([TermId; N]) -> TermKind,
    ) -> Self {
        let mut combined: Option<Nest> = None;
        let roots = operands.map(|Self { nest, root }| match &mut combined {
            Some(combined) => combined.absorb(nest.terms, |_| None)[root],
            None => {
                combined = Some(nest);
                root
            }
        });
        let mut nest = combined.expect("an operation has an operand");
        Self { root: nest.push(element, kind(roots)), nest }
    }

    pub fn convert(self, element: ElementType) -> Self {
        if element == self.element() {
            return self;
        }
        Self::combine([self], element, |[x]| TermKind::Convert(x))
    }

    pub fn element(&self) -> ElementType {
        self.nest.terms[self.root].element
    }

    pub fn shape(&self) -> &[usize] {
        &self.nest.extents
    }

    pub fn size(&self) -> usize {
        self.nest.points()
    }

    /// The access, if the array is a plain view of a buffer.
    pub fn view(&self) -> Option<&Access> {
        self.nest.terms[self.root].load()
    }

    /// The access, if the array is row-major in a buffer.
    pub fn contiguous_view(&self) -> Option<&Access> {
        self.view().filter(|view| view.strides == row_major(self.shape()))
    }

    /// The terms that compute something, rather than load, count or give a constant.
    pub fn operations(&self) -> impl Iterator<Item = &Term> {
        self.nest.terms.iter().filter(|term| match term.kind {
            TermKind::Convert(x) => !matches!(self.nest.terms[x].kind, TermKind::Index(_)),
            _ => !term.operands().is_empty(),
        })
    }

    /// Whether computing the array for each use costs about as much as loading it.
    ///
    /// It may have one operation only. A second could be contracted with the first in one copy and
    /// not in another, and the copies of a value must be equal.
    /// Widening a `bf16` is only a shift, and does not count.
    pub fn is_cheap(&self) -> bool {
        let loaded = self.nest.reads().map(|load| footprint(self.shape(), &load.strides));
        let widens_half = |term: &&Term| {
            let source = term.operands().first().map(|&x| self.nest.terms[x].element);
            matches!((&term.kind, source), (TermKind::Convert(_), Some(ElementType::BF16)))
                && term.element == ElementType::F32
        };
        self.operations().filter(|term| !widens_half(term)).map(Term::cost).sum::<usize>() <= 1
            && loaded.sum::<usize>() <= self.size() + self.size() / 2
    }

    /// Whether the two are one expression, perhaps over different shapes.
    pub fn has_terms_of(&self, other: &Self) -> bool {
        self.root == other.root && self.nest.terms == other.nest.terms
    }

    /// The set of axes along which the elements may differ.
    pub fn varying_axes(&self) -> u128 {
        let varies = |axis: &usize| self.nest.accesses().any(|access| access.strides[*axis] != 0);
        (0..self.shape().len()).filter(varies).map(|axis| 1 << axis).sum()
    }

    /// The axes, outermost first, in the order in which the largest operands lie in memory. It is
    /// row-major if any of those is.
    pub fn memory_order(&self) -> Dims {
        let (shape, mut order) = (self.shape(), Dims::from_iter(0..self.shape().len()));
        let full =
            || self.nest.reads().filter(|load| footprint(shape, &load.strides) == self.size());
        let sorted_by = |load: &Access, order: &[usize]| {
            let long = order.iter().filter(|&&axis| shape[axis] > 1);
            long.is_sorted_by_key(|&axis| Reverse(load.strides[axis].abs()))
        };
        if let Some(first) = full().next().filter(|_| !full().any(|load| sorted_by(load, &order))) {
            order.sort_by_key(|&axis| Reverse(first.strides[axis].abs()));
        }
        order
    }

    /// Replaces the shape, and changes each access to match.
    pub fn with_layout(mut self, shape: &[usize], change: impl Fn(&mut Access)) -> Self {
        self.nest.extents = shape.into();
        for access in self.nest.accesses_mut() {
            change(access);
            for (stride, _) in access.strides.iter_mut().zip(shape).filter(|(_, n)| **n == 1) {
                *stride = 0;
            }
        }
        self
    }

    /// Makes axis `i` axis `axes[i]` of `shape`.
    pub fn broadcast(self, shape: &[usize], axes: &[usize]) -> Self {
        self.with_layout(shape, |access| {
            let mut strides = Strides::from_elem(0, shape.len());
            axes.iter().zip(&access.strides).for_each(|(&axis, &stride)| strides[axis] = stride);
            access.strides = strides;
        })
    }

    pub fn transpose(self, permutation: &[usize]) -> Self {
        let shape = picked(self.shape(), permutation);
        self.with_layout(&shape, |access| {
            access.strides = permutation.iter().map(|&axis| access.strides[axis]).collect();
        })
    }

    pub fn slice(self, spans: &[Span]) -> Self {
        let shape: Dims = spans.iter().map(|span| span.length).collect();
        self.with_layout(&shape, |access| narrow(access, spans))
    }

    pub fn reverse(self, axes: &[usize]) -> Self {
        let shape = self.nest.extents.clone();
        self.with_layout(&shape, |access| {
            for &axis in axes {
                access.offset += access.strides[axis] * (shape[axis] as isize - 1);
                access.strides[axis] *= -1;
            }
        })
    }

    /// Whether strides can express the array in another shape. It must not be empty.
    pub fn can_reshape(&self, shape: &[usize]) -> bool {
        self.nest.accesses().all(|access| restride(self.shape(), &access.strides, shape).is_some())
    }

    /// Gives the array a shape that [`can_reshape`](Self::can_reshape) accepts.
    pub fn reshape(self, shape: &[usize]) -> Self {
        let old = self.nest.extents.clone();
        self.with_layout(shape, |access| {
            access.strides = restride(&old, &access.strides, shape).expect("the caller checked");
        })
    }
}

/// The spans that cover a shape.
pub(super) fn all_of(shape: &[usize]) -> SmallVec<[Span; 4]> {
    shape.iter().map(|&length| Span::contiguous(0, length)).collect()
}

/// Restricts an access to `spans`.
pub(super) fn narrow(access: &mut Access, spans: &[Span]) {
    for (stride, span) in access.strides.iter_mut().zip(spans) {
        access.offset += *stride * span.start as isize;
        *stride *= if span.length > 1 { span.stride as isize } else { 0 };
    }
}

/// The strides that visit the same elements, in row-major order, in another shape.
fn restride(shape: &[usize], strides: &[isize], new_shape: &[usize]) -> Option<Strides> {
    let mut old = shape.iter().zip(strides).rev().filter(|(length, _)| **length != 1);
    let mut new_strides = Strides::from_elem(0, new_shape.len());
    // What is left of the evenly spaced run of elements that the new axes are being cut from.
    let (mut run, mut stride) = (1, 0);
    for (axis, &length) in new_shape.iter().enumerate().rev().filter(|(_, length)| **length != 1) {
        while run % length != 0 {
            let (&next_length, &next_stride) = old.next()?;
            if run == 1 {
                stride = next_stride;
            } else if next_stride != stride * run as isize {
                return None;
            }
            run *= next_length;
        }
        new_strides[axis] = stride;
        (run, stride) = (run / length, stride * length as isize);
    }
    Some(new_strides)
}
