//! Concatenation, padding and replacing a block: each part is computed straight into its place in the result.

use super::{Lazies, Lowering};
use crate::backend::cpu::lazy::{Lazy, all_of, narrow};
use crate::backend::cpu::schedule::{BufferId, whole};
use crate::ir::{Padding, Span};
use crate::shape::{Dims, inserted};

impl Lowering<'_> {
    pub(super) fn concatenate(&mut self, parts: Lazies, axis: usize, shape: &[usize]) -> Lazy {
        let element = parts[0].element();
        let buffer = self.temporary(element, shape);
        let mut spans = all_of(shape);
        for part in parts {
            spans[axis].length = part.shape()[axis];
            self.store_part(part, buffer, shape, &spans);
            spans[axis].start += spans[axis].length;
        }
        Lazy::stored(element, shape, buffer)
    }

    pub(super) fn pad(
        &mut self,
        [x, value]: [Lazy; 2],
        padding: &[Padding],
        shape: &[usize],
    ) -> Lazy {
        let placements =
            (0..shape.len()).map(|axis| place(padding[axis], x.shape()[axis], shape[axis]));
        let Some((kept, placed)): Option<(Vec<_>, Vec<_>)> = placements.collect() else {
            return value.broadcast(shape, &[]);
        };
        let (element, x) = (x.element(), x.slice(&kept));
        if x.shape() == shape {
            return x;
        }
        let value = if value.is_cheap() { value } else { self.in_memory(value) };
        let buffer = self.temporary(element, shape);
        for region in around(&placed, shape) {
            self.store_part(
                value.clone().broadcast(&lengths(&region), &[]),
                buffer,
                shape,
                &region,
            );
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
        Lazy::stored(element, shape, buffer)
    }

    /// `x` with `update` at `window`, in a new buffer.
    pub(in crate::backend::cpu) fn replace(
        &mut self,
        x: Lazy,
        update: Lazy,
        window: &[Span],
    ) -> Lazy {
        let (element, shape) = (x.element(), x.shape());
        let buffer = self.temporary(element, shape);
        for region in around(window, shape) {
            self.store_part(x.clone().slice(&region), buffer, shape, &region);
        }
        self.store_part(update, buffer, shape, window);
        Lazy::stored(element, shape, buffer)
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

/// The region that is `inside` before `axis`, `span` on it, and everything after it.
fn slab(inside: &[Span], axis: usize, span: Span, shape: &[usize]) -> Vec<Span> {
    [&inside[..axis], &[span], &all_of(&shape[axis + 1..])].concat()
}

/// The disjoint regions that lie before and after `inside` on each axis in turn.
fn around(inside: &[Span], shape: &[usize]) -> impl Iterator<Item = Vec<Span>> {
    inside.iter().enumerate().flat_map(move |(axis, span)| {
        let after = Span::contiguous(span.limit(), shape[axis] - span.limit());
        [Span::contiguous(0, span.start), after].map(|edge| slab(inside, axis, edge, shape))
    })
}

fn lengths(spans: &[Span]) -> Dims {
    spans.iter().map(|span| span.length).collect()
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
