//! Arrays that are a different expression in each of a few boxes, as concatenations and pads are.
//!
//! The patches are disjoint, none is empty, and together they cover the array.

use jax_kernels::ElementType;
use smallvec::SmallVec;

use super::lazy::{Lazy, all_of};
use crate::ir::Span;
use crate::shape::{Dims, inverse, picked};

/// A box of indices. Every stride is one.
pub(super) type Region = SmallVec<[Span; 4]>;

#[derive(Clone)]
pub(super) struct Patchwork {
    pub shape: Dims,
    pub patches: Vec<Patch>,
    /// The axes, outermost first, in the order that they had before any transposition.
    pub order: Dims,
}

#[derive(Clone)]
pub(super) struct Patch {
    pub start: Dims,
    pub lazy: Lazy,
}

impl Patch {
    pub fn new(region: &[Span], lazy: Lazy) -> Self {
        Self { start: region.iter().map(|span| span.start).collect(), lazy }
    }

    pub fn region(&self) -> Region {
        let spans = self.start.iter().zip(self.lazy.shape());
        spans.map(|(&start, &length)| Span::contiguous(start, length)).collect()
    }

    /// The elements that a slice of the whole array takes from the patch, placed within the slice.
    fn slice(&self, spans: &[Span]) -> Option<Self> {
        let axis = |(span, own): (&Span, Span)| {
            let taken_before = |index: usize| {
                index.saturating_sub(span.start).div_ceil(span.stride).min(span.length)
            };
            let (first, end) = (taken_before(own.start), taken_before(own.limit()));
            (first < end).then(|| {
                let start = span.start + first * span.stride - own.start;
                (first, Span { start, length: end - first, stride: span.stride })
            })
        };
        let (start, taken): (Dims, Region) =
            spans.iter().zip(self.region()).map(axis).collect::<Option<_>>()?;
        Some(Self { start, lazy: self.lazy.clone().slice(&taken) })
    }
}

impl From<Lazy> for Patchwork {
    fn from(lazy: Lazy) -> Self {
        let shape = lazy.nest.extents.clone();
        Self::new(&shape, [Patch::new(&all_of(&shape), lazy)])
    }
}

impl Patchwork {
    pub fn new(shape: &[usize], patches: impl IntoIterator<Item = Patch>) -> Self {
        let patches = patches.into_iter().filter(|patch| patch.lazy.size() > 0).collect();
        Self { shape: shape.into(), patches, order: (0..shape.len()).collect() }
    }

    pub fn concatenate(
        parts: impl IntoIterator<Item = Self>,
        axis: usize,
        shape: &[usize],
    ) -> Self {
        let (mut patches, mut position) = (Vec::new(), 0);
        for mut part in parts {
            part.patches.iter_mut().for_each(|patch| patch.start[axis] += position);
            position += part.shape[axis];
            patches.append(&mut part.patches);
        }
        Self::new(shape, patches)
    }

    /// The array at `place` in a larger one, of which `outside` gives any other region.
    pub fn surrounded(
        mut self,
        place: &[Span],
        shape: &[usize],
        outside: impl Fn(&[Span]) -> Lazy,
    ) -> Self {
        for patch in &mut self.patches {
            patch.start.iter_mut().zip(place).for_each(|(start, span)| *start += span.start);
        }
        let border = around(place, shape).map(|region| Patch::new(&region, outside(&region)));
        Self::new(shape, border.chain(self.patches))
    }

    /// It must not be empty.
    pub fn element(&self) -> ElementType {
        self.patches[0].lazy.element()
    }

    pub fn size(&self) -> usize {
        self.shape.iter().product()
    }

    pub fn lazies(&self) -> impl Iterator<Item = &Lazy> {
        self.patches.iter().map(|patch| &patch.lazy)
    }

    /// Whether some patch ends inside `axis`.
    pub fn has_seam(&self, axis: usize) -> bool {
        self.lazies().any(|lazy| lazy.shape()[axis] != self.shape[axis])
    }

    /// Changes each patch's start and expression.
    pub fn map(self, shape: &[usize], mut change: impl FnMut(Dims, Lazy) -> (Dims, Lazy)) -> Self {
        let changed = self.patches.into_iter().map(|patch| change(patch.start, patch.lazy));
        Self::new(shape, changed.map(|(start, lazy)| Patch { start, lazy }))
    }

    pub fn slice(&self, spans: &[Span]) -> Self {
        Self::new(&lengths(spans), self.patches.iter().filter_map(|patch| patch.slice(spans)))
    }

    pub fn transpose(self, permutation: &[usize]) -> Self {
        let shape = picked(&self.shape, permutation);
        let order = picked(&inverse(permutation), &self.order);
        let change = |start: Dims, x: Lazy| (picked(&start, permutation), x.transpose(permutation));
        Self { order, ..self.map(&shape, change) }
    }

    pub fn reverse(self, axes: &[usize]) -> Self {
        let shape = self.shape.clone();
        self.map(&shape, |mut start, x| {
            axes.iter().for_each(|&axis| start[axis] = shape[axis] - start[axis] - x.shape()[axis]);
            (start, x.reverse(axes))
        })
    }

    pub fn broadcast(self, shape: &[usize], axes: &[usize]) -> Self {
        let seams = (0..axes.len()).filter(|&axis| self.has_seam(axis));
        let seams: Vec<_> = seams.map(|axis| (axis, axes[axis])).collect();
        self.with_seams_at(shape, &seams, |x, shape| x.broadcast(shape, axes))
    }

    /// Each axis with a seam and its place in another shape, if a reshape keeps them all whole.
    pub fn seams_in(&self, shape: &[usize]) -> Option<Vec<(usize, usize)>> {
        let key =
            |shape: &[usize], axis: usize| (shape[..axis].iter().product::<usize>(), shape[axis]);
        let place = |axis| (0..shape.len()).find(|&new| key(shape, new) == key(&self.shape, axis));
        let seams = (0..self.shape.len()).filter(|&axis| self.has_seam(axis));
        seams.map(|axis| Some((axis, place(axis)?))).collect()
    }

    /// Moves each axis with a seam to its place in `shape`. `change` gives a patch its new shape.
    pub fn with_seams_at(
        self,
        shape: &[usize],
        seams: &[(usize, usize)],
        mut change: impl FnMut(Lazy, &[usize]) -> Lazy,
    ) -> Self {
        self.map(shape, |start, x| {
            let (mut new_start, mut lengths) = (Dims::from_elem(0, shape.len()), Dims::from(shape));
            for &(old, new) in seams {
                (new_start[new], lengths[new]) = (start[old], x.shape()[old]);
            }
            (new_start, change(x, &lengths))
        })
    }
}

/// The largest regions that cross no seam of any of some arrays of one shape.
pub(super) fn common_regions(arrays: &[Patchwork]) -> Vec<Region> {
    arrays.iter().fold(vec![all_of(&arrays[0].shape)], |regions, array| {
        let patches = array.patches.iter().map(Patch::region);
        let within =
            |patch: Region| regions.iter().filter_map(move |region| overlap(region, &patch));
        patches.flat_map(within).collect()
    })
}

fn overlap(a: &[Span], b: &[Span]) -> Option<Region> {
    let common = |(a, b): (&Span, &Span)| {
        let (start, limit) = (a.start.max(b.start), a.limit().min(b.limit()));
        (start < limit).then(|| Span::contiguous(start, limit - start))
    };
    a.iter().zip(b).map(common).collect()
}

/// The region that is `inside` before `axis`, `span` on it, and everything after it.
pub(super) fn slab(inside: &[Span], axis: usize, span: Span, shape: &[usize]) -> Vec<Span> {
    [&inside[..axis], &[span], &all_of(&shape[axis + 1..])].concat()
}

/// The disjoint regions that lie before and after `inside` on each axis in turn.
pub(super) fn around(inside: &[Span], shape: &[usize]) -> impl Iterator<Item = Vec<Span>> {
    inside.iter().enumerate().flat_map(move |(axis, span)| {
        let after = Span::contiguous(span.limit(), shape[axis] - span.limit());
        [Span::contiguous(0, span.start), after].map(|edge| slab(inside, axis, edge, shape))
    })
}

pub(super) fn lengths(spans: &[Span]) -> Dims {
    spans.iter().map(|span| span.length).collect()
}
