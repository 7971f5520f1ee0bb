//! Gives a lazy expression a nest and a buffer, in the layout that its consumer needs.

use jax_kernels::ElementType;
use jax_kernels::vector::{Access, Reduction, Sink};

use super::{FEW_ELEMENTS, Form, Lowering};
use crate::backend::cpu::lazy::{Lazy, all_of};
use crate::backend::cpu::schedule::{BufferId, Home, Start, Step, whole};

impl Lowering<'_> {
    /// The buffer, if the array is all of one in row-major order.
    pub fn filled_buffer(&self, x: &Lazy) -> Option<BufferId> {
        let buffer = x.contiguous_view()?.buffer;
        (self.schedule.buffers[buffer].length == x.size()).then_some(buffer)
    }

    /// Stores an expression that would be computed many times over in a loop over `axes`.
    pub(super) fn without_repetition(&mut self, x: Lazy, axes: u128) -> Lazy {
        let repeats = x.size() > FEW_ELEMENTS && axes & !x.varying_axes() != 0;
        if repeats && x.operations().next().is_some() { self.in_memory(x) } else { x }
    }

    /// The same array as a plain view. An axis along which it repeats takes no memory.
    pub fn in_memory(&mut self, x: Lazy) -> Lazy {
        if x.view().is_some() { x } else { self.in_own_memory(x) }
    }

    /// The same array in a form that each of several consumers may compute again.
    pub(super) fn cheap(&mut self, x: Lazy) -> Lazy {
        if x.is_cheap() { x } else { self.in_memory(x) }
    }

    /// As [`in_memory`](Self::in_memory), but a view is copied too.
    pub fn in_own_memory(&mut self, x: Lazy) -> Lazy {
        let (shape, varying) = (x.nest.extents.clone(), x.varying_axes());
        let mut spans = all_of(&shape);
        for (_, span) in spans.iter_mut().enumerate().filter(|(axis, _)| varying >> axis & 1 == 0) {
            span.length = span.length.min(1);
        }
        let distinct = x.slice(&spans);
        let order = distinct.memory_order();
        // Axis `i` of the copy is axis `order[i]` of the array.
        self.copy(distinct.transpose(&order)).broadcast(&shape, &order)
    }

    /// A strided view of the array in memory.
    pub fn view(&mut self, x: Lazy) -> Access {
        self.in_memory(x).view().expect("it is in memory").clone()
    }

    /// The start of the array in memory, in row-major order.
    pub fn contiguous(&mut self, x: Lazy) -> Start {
        x.contiguous_view().map(Start::from).unwrap_or_else(|| Start::of(self.store_new(x)))
    }

    pub fn reshape(&mut self, x: Lazy, shape: &[usize]) -> Lazy {
        if x.can_reshape(shape) {
            return x.reshape(shape);
        }
        Lazy::stored(x.element(), shape, self.store_new(x))
    }

    pub fn temporary(&mut self, element: ElementType, shape: &[usize]) -> BufferId {
        self.schedule.add_buffer(element, shape.iter().product(), Home::Temporary)
    }

    /// Writes the array to a new buffer, in row-major order.
    pub(super) fn store_new(&mut self, x: Lazy) -> BufferId {
        let buffer = self.temporary(x.element(), x.shape());
        let target = whole(buffer, x.shape());
        self.store(x, target, None);
        buffer
    }

    /// A buffer with the array in it, for a call to update. The memory plan removes the copy if
    /// nothing reads the original later, so small values that would are computed first.
    pub fn updatable(&mut self, x: Lazy) -> BufferId {
        let readers = self.filled_buffer(&x).and_then(|buffer| self.lazy_readers.get_mut(buffer));
        let mut readers = readers.map(std::mem::take).unwrap_or_default();
        readers.dedup();
        for reader in readers {
            match &self.values[reader.index()] {
                Some(Form::Whole(lazy)) if 2 * lazy.size() <= x.size() => {
                    self.values[reader.index()] = Some(Form::Whole(self.copy(lazy.clone())));
                }
                Some(Form::Patched(_)) => drop(self.make_whole(reader)),
                _ => {}
            }
        }
        self.store_new(x)
    }

    /// The array in a buffer of its own.
    pub fn copy(&mut self, x: Lazy) -> Lazy {
        let (element, shape) = (x.element(), x.nest.extents.clone());
        Lazy::stored(element, &shape, self.store_new(x))
    }

    pub(super) fn store(&mut self, x: Lazy, target: Access, reduction: Option<Reduction>) {
        if x.size() == 0 {
            return;
        }
        let axes = long_axes(x.shape());
        let Lazy { mut nest, root } = self.without_repetition(x, axes);
        nest.sinks.push(Sink { reduction, ..Sink::new(root, target) });
        for axis in (0..nest.extents.len()).rev() {
            if nest.extents[axis] == 1 {
                nest.remove_axis(axis);
            }
        }
        self.relayout(&mut nest);
        self.schedule.steps.push(Step::Nest(nest));
    }
}

/// The set of axes that are longer than one.
pub(super) fn long_axes(shape: &[usize]) -> u128 {
    shape.iter().enumerate().filter(|(_, length)| **length > 1).map(|(axis, _)| 1 << axis).sum()
}
