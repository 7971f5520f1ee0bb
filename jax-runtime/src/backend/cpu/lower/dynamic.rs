//! Windows at positions that are known only at run time, as views.
//!
//! A call works out where the window starts. Later steps reach it as a buffer of its own, whose
//! [`Home::Window`] tells the other stages whose memory it is.

use jax_kernels::ElementType;
use jax_kernels::vector::{Access, TermKind};

use super::{FEW_ELEMENTS, Lowering, names};
use crate::backend::cpu::lazy::Lazy;
use crate::backend::cpu::routine::{Pointer, Task};
use crate::backend::cpu::schedule::{BufferId, Call, Home, Start, Step};
use crate::error::Result;
use crate::ir::{Scatter, Window};

impl Lowering<'_> {
    /// Whether the indices name one window, which is too large to copy for nothing.
    pub(super) fn is_one_window(x: &Lazy, indices: &[Lazy], window: &Window) -> bool {
        let words = x.element().size().div_ceil(4);
        indices[0].size() == 1
            && matches!(indices[0].element(), ElementType::I32 | ElementType::I64)
            && window.sizes.iter().product::<usize>() > FEW_ELEMENTS / words
    }

    pub(super) fn read_window(&mut self, x: Lazy, indices: Vec<Lazy>, window: &Window) -> Lazy {
        let indices = self.scalars(indices);
        let fits = self.fits(&indices, window, x.shape()).map(|fits| self.in_memory(fits));
        let view = self.locate(x, &indices, window);
        self.zeros_unless(fits, view)
    }

    /// Computes `updates`, which must not read the memory of `x`, straight into the window.
    pub(super) fn write_window(
        &mut self,
        [x, updates]: [Lazy; 2],
        indices: Vec<Lazy>,
        Scatter { window, combiner }: &Scatter,
    ) -> Lazy {
        let (element, shape) = (x.element(), x.nest.extents.clone());
        let indices = self.scalars(indices);
        let fits = self.fits(&indices, window, &shape).map(|fits| self.in_memory(fits));
        let mut new = self.reshape(updates, &window.sizes);
        new = self.without_repetition(new.clone(), super::storing::long_axes(new.shape()));
        let buffer = self.updatable(x);
        let result = Lazy::stored(element, &shape, buffer);
        let old = self.locate(result.clone(), &indices, window);
        if let Some(combiner) = combiner {
            let operation = names::reduction(*combiner).operation();
            new =
                Lazy::combine([old.clone(), new], element, |ids| TermKind::Binary(operation, ids));
        }
        let target = old.view().expect("a window is a view").clone();
        let (written, reads_old) = (target.buffer, combiner.is_some() || fits.is_some());
        let updated = self.choose(fits, new, old);
        self.store(updated, target, None);
        if let Some(Step::Nest(nest)) = self.schedule.steps.last_mut().filter(|_| reads_old) {
            nest.sinks[0].overwrites = Some(written);
        }
        self.settle(written, buffer);
        result
    }

    fn scalars(&mut self, indices: Vec<Lazy>) -> Vec<Lazy> {
        indices.into_iter().map(|index| self.in_memory(index.reshape(&[]))).collect()
    }

    /// The window, moved to the nearest place where it fits.
    fn locate(&mut self, x: Lazy, indices: &[Lazy], window: &Window) -> Lazy {
        let (element, shape) = (x.element(), x.nest.extents.clone());
        let view = self.view(x);
        let axis = |&axis: &usize| Movement {
            last: (shape[axis] - window.sizes[axis]) as i64,
            bytes: view.strides[axis] * element.size() as isize,
        };
        let task = Box::new(Locate {
            axes: window.axes.iter().map(axis).collect(),
            is_wide: indices[0].element() == ElementType::I64,
        });
        let indices = indices.iter().map(|index| index.view().expect("it is in memory"));
        let inputs = [&view].into_iter().chain(indices).map(Start::from).collect();
        let address = self.temporary(ElementType::U64, &[]);
        let home = Home::Window { base: self.base_of(view.buffer), address };
        let buffer = self.schedule.add_buffer(element, 0, home);
        self.call(Call { task, inputs, outputs: vec![Start::of(address), Start::of(buffer)] });
        let access = Access { buffer, offset: 0, strides: view.strides };
        Lazy::leaf(element, &shape, TermKind::Load(access)).with_layout(&window.sizes, |_| {})
    }

    /// The buffer whose memory `buffer` is.
    pub(in crate::backend::cpu) fn base_of(&self, buffer: BufferId) -> BufferId {
        self.schedule.buffers[buffer].base().unwrap_or(buffer)
    }

    /// Whether `reader` loads memory that updating `x` in place would change.
    pub(super) fn reads_memory_of(&self, reader: &Lazy, x: &Lazy) -> bool {
        let buffer = self.filled_buffer(x);
        reader.nest.reads().any(|load| Some(self.base_of(load.buffer)) == buffer)
    }
}

/// Takes an array and the indices, and writes the window's address to its first output.
struct Locate {
    axes: Vec<Movement>,
    is_wide: bool,
}

/// How far a window can move along an axis, and the size of one step.
struct Movement {
    last: i64,
    bytes: isize,
}

impl Task for Locate {
    fn scratch_bytes(&self) -> usize {
        0
    }

    unsafe fn run(&self, inputs: &[Pointer], outputs: &[Pointer], _: Pointer) -> Result<()> {
        let mut address = inputs[0];
        // SAFETY: the indices have the planned width, and the output has room for a pointer.
        unsafe {
            for (axis, &index) in self.axes.iter().zip(&inputs[1..]) {
                let index =
                    if self.is_wide { *index.cast() } else { i64::from(*index.cast::<i32>()) };
                address = address.wrapping_offset(index.clamp(0, axis.last) as isize * axis.bytes);
            }
            *outputs[0].cast() = address;
        }
        Ok(())
    }
}
