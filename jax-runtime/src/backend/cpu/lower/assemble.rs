//! Padding, and storing a patchwork: each part is computed straight into its place.

use jax_kernels::vector::{Access, Sink};

use super::{FEW_ELEMENTS, Lowering};
use crate::backend::cpu::lazy::{Lazy, narrow};
use crate::backend::cpu::patchwork::{Patch, Patchwork, around, lengths, slab};
use crate::backend::cpu::schedule::{BufferId, whole};
use crate::ir::{Padding, Span};
use crate::shape::inserted;

/// At most one element in this many is computed only to be overwritten.
const GAP_SHARE: usize = 4;
/// An array of up to this many elements is filled whole: each of its borders would cost a nest.
const MAX_FILLED: usize = 2048;

impl Lowering<'_> {
    /// The array, which is not empty, as one expression. An axis along which it repeats takes no memory.
    pub(super) fn assemble(&mut self, mut x: Patchwork) -> Lazy {
        if x.patches.len() == 1 {
            return x.patches.remove(0).lazy;
        }
        let varying = x.lazies().fold(0, |axes, lazy| axes | lazy.varying_axes());
        let distinct = |axis: usize| {
            let varies = varying >> axis & 1 == 1 || x.has_seam(axis);
            Span::contiguous(0, if varies { x.shape[axis] } else { 1 })
        };
        let distinct = x.slice(&Vec::from_iter((0..x.shape.len()).map(distinct)));
        self.store_patches(distinct.transpose(&x.order)).broadcast(&x.shape, &x.order)
    }

    fn store_patches(&mut self, mut x: Patchwork) -> Lazy {
        let element = x.element();
        let buffer = self.temporary(element, &x.shape);
        let sizes = x.lazies().map(Lazy::size).enumerate();
        let (largest, _) = sizes.max_by_key(|&(_, size)| size).expect("it is not empty");
        if let Some(filling) = repeated_scalar(&x).filter(|_| x.size() <= MAX_FILLED) {
            x.patches.retain(|patch| !patch.lazy.has_terms_of(&filling));
            self.store(filling, whole(buffer, &x.shape), None);
            self.settle(buffer, buffer);
        } else if let Some((lazy, target)) =
            across_rows(&x.patches[largest], whole(buffer, &x.shape))
        {
            x.patches.remove(largest);
            self.store(lazy, target, None);
            self.settle(buffer, buffer);
        }
        for patch in x.patches {
            let region = patch.region();
            self.store_part(patch.lazy, buffer, &x.shape, &region);
        }
        Lazy::stored(element, &x.shape, buffer)
    }

    pub(super) fn pad(
        &mut self,
        x: Patchwork,
        value: Lazy,
        padding: &[Padding],
        shape: &[usize],
    ) -> Patchwork {
        let placements =
            (0..shape.len()).map(|axis| place(padding[axis], x.shape[axis], shape[axis]));
        let Some((kept, placed)): Option<(Vec<_>, Vec<_>)> = placements.collect() else {
            return value.broadcast(shape, &[]).into();
        };
        let (element, x) = (value.element(), x.slice(&kept));
        let value = self.cheap(value);
        let filling = |region: &[Span]| value.clone().broadcast(&lengths(region), &[]);
        if placed.iter().all(|span| span.stride == 1) {
            return x.surrounded(&placed, shape, filling);
        }
        let (x, buffer) = (self.assemble(x), self.temporary(element, shape));
        for region in around(&placed, shape) {
            self.store_part(filling(&region), buffer, shape, &region);
        }
        // Between neighbours on one axis is a gap, whose positions are one more axis of the nest.
        for (axis, span) in placed.iter().enumerate().filter(|(_, span)| span.stride > 1) {
            let firsts = Span { start: span.start + 1, length: span.length - 1, ..*span };
            let region = slab(&placed, axis, firsts, shape);
            let mut gaps = whole(buffer, shape);
            let within_gap = gaps.strides[axis];
            narrow(&mut gaps, &region);
            gaps.strides.insert(axis + 1, within_gap);
            let extents = inserted(&lengths(&region), axis + 1, span.stride - 1);
            self.store(value.clone().broadcast(&extents, &[]), gaps, None);
        }
        self.store_part(x, buffer, shape, &placed);
        Lazy::stored(element, shape, buffer).into()
    }

    pub(super) fn store_part(
        &mut self,
        part: Lazy,
        buffer: BufferId,
        shape: &[usize],
        spans: &[Span],
    ) {
        let mut target = whole(buffer, shape);
        narrow(&mut target, spans);
        self.store(part, target, None);
    }
}

/// A scalar that several patches have throughout, in the shape of the whole array.
fn repeated_scalar(x: &Patchwork) -> Option<Lazy> {
    let mut scalars = x.lazies().filter(|lazy| lazy.varying_axes() == 0);
    let first = scalars.next()?;
    scalars
        .any(|other| other.has_terms_of(first))
        .then(|| first.clone().with_layout(&x.shape, |_| {}))
}

/// A patch and its place in `target`, with its rows joined by also computing the short gaps between
/// them. That fills whole blocks of lanes; the other patches then overwrite the gaps.
fn across_rows(patch: &Patch, mut target: Access) -> Option<(Lazy, Access)> {
    patch.lazy.operations().next()?;
    narrow(&mut target, &patch.region());
    let Lazy { mut nest, root } = patch.lazy.clone();
    nest.sinks.push(Sink::new(root, target));
    nest.collapse();
    while let [.., rows, length] = nest.extents[..] {
        let (axis, steps) = (nest.extents.len() - 2, &nest.sinks[0].target.strides);
        let pitch = steps[axis] as usize;
        let is_even = |access: &Access| {
            access.strides[axis + 1].checked_mul(pitch as isize) == Some(access.strides[axis])
        };
        if pitch - length > pitch / GAP_SHARE || !nest.accesses().all(is_even) {
            break;
        }
        nest.extents[axis + 1] += (rows - 1) * pitch;
        nest.remove_axis(axis);
    }
    let target = nest.sinks.remove(0).target;
    (nest.points() > patch.lazy.size().max(FEW_ELEMENTS)).then_some((Lazy { nest, root }, target))
}

/// The indices of one axis that padding keeps and where it puts them, unless it keeps none.
fn place(padding: Padding, length: usize, padded_length: usize) -> Option<(Span, Span)> {
    let (low, step) = (padding.low as i128, padding.interior as i128 + 1);
    let first_at_or_past = |position: i128| (position - low + step - 1).div_euclid(step);
    let first = first_at_or_past(0).max(0);
    let count = first_at_or_past(padded_length as i128).min(length as i128) - first;
    (count > 0).then(|| {
        let (start, length) = ((low + first * step) as usize, count as usize);
        let stride = if length > 1 { step as usize } else { 1 };
        (Span::contiguous(first as usize, length), Span { start, length, stride })
    })
}
