//! Gathers and scatters, as calls to their kernels unless `dynamic` or `lookup` has a better way.

use jax_kernels::vector::{Access, Binary, Comparison, Reduction, TermKind};
use jax_kernels::{self as kernels, ElementType};

use super::{FEW_ELEMENTS, Lazies, Lowering, names};
use crate::backend::cpu::lazy::{Lazy, all_of};
use crate::backend::cpu::patchwork::Patchwork;
use crate::backend::cpu::schedule::{Call, Start, row_major};
use crate::ir::{OutOfBounds, Reducer, Scatter, Span, Window};
use crate::shape::{Dims, other_axes};

impl Lowering<'_> {
    pub(super) fn gather(
        &mut self,
        mut operands: Lazies,
        window: &Window,
        shape: &[usize],
    ) -> Lazy {
        let x = operands.remove(0);
        if Self::is_one_window(&x, &operands, window) {
            return self.read_window(x, operands.into_vec(), window).reshape(shape);
        }
        let x = self.in_memory(x);
        if Self::can_look_up(&x, window, shape) {
            return self.look_up(x, operands, window);
        }
        let (element, operand_shape) = (x.element(), x.nest.extents.clone());
        let operand = self.view(x);
        let indices = self.indices(operands);
        let task = indices.describe(window, &operand_shape, &operand.strides, |windows| {
            kernels::Gather::new(element.size(), windows)
        });
        let stored = task.result_shape();
        if stored[0] == 1 {
            return self.call_for(task, indices.after(&operand), element, shape);
        }
        let by_rows = self.call_for(task, indices.after(&operand), element, &stored);
        self.reshape(by_rows.transpose(&[1, 0, 2]), shape)
    }

    pub(super) fn scatter(&mut self, mut operands: Lazies, scatter: &Scatter) -> Lazy {
        let (x, mut updates) = (operands.remove(0), operands.remove(0));
        if updates.size() == 0 {
            return x;
        }
        if let Some(window) = fixed_window(&operands, &scatter.window, x.shape())
            && scatter.combiner.is_none()
            && (2 * updates.size() > x.size() || x.size() <= FEW_ELEMENTS)
        {
            // Copying the rest costs less than putting the updates in memory first.
            let rest = |region: &[Span]| x.clone().slice(region);
            return self.assemble(Patchwork::from(updates).surrounded(&window, x.shape(), rest));
        }
        if self.reads_memory_of(&updates, &x) {
            // The operand can be updated in place only if nothing reads it meanwhile.
            updates = self.in_own_memory(updates);
        } else if updates.view().is_none() && Self::is_one_window(&x, &operands, &scatter.window) {
            return self.write_window([x, updates], operands.into_vec(), scatter);
        }
        let combine = match scatter.combiner {
            None => kernels::Combine::Set,
            Some(Reducer::Sum) => kernels::Combine::Add,
            Some(Reducer::Product) => kernels::Combine::Mul,
            Some(Reducer::Max) => kernels::Combine::Max,
            Some(Reducer::Min) => kernels::Combine::Min,
            Some(Reducer::And | Reducer::Or | Reducer::Xor) => {
                unreachable!("the graph is well typed")
            }
        };
        let (element, shape) = (x.element(), x.nest.extents.clone());
        let (updates, indices) = (self.view(updates), self.indices(operands));
        // Partial products could overflow where the whole does not.
        let reduction = scatter.combiner.filter(|&c| c != Reducer::Product).map(names::reduction);
        let mut copies = 1;
        let task = indices.describe(&scatter.window, &shape, &row_major(&shape), |windows| {
            let mut task = kernels::Scatter::new(element, combine, windows, &updates.strides);
            if reduction.is_some() {
                copies = task.use_copies(element, windows);
            }
            task
        });
        let update = |this: &mut Self, x: Lazy| {
            let (shape, buffer) = (x.nest.extents.clone(), this.updatable(x));
            let outputs = vec![Start::of(buffer)];
            this.call(Call { task: Box::new(task), inputs: indices.after(&updates), outputs });
            Lazy::stored(element, &shape, buffer)
        };
        let Some(reduction) = reduction.filter(|_| copies > 1) else { return update(self, x) };
        // Only a negative zero leaves every float as it is.
        let negates = reduction == Reduction::Sum && element.is_float();
        let neutral = reduction.identity(element) | u64::from(negates) << (8 * element.size() - 1);
        let stack = Lazy::leaf(element, &[copies, x.size()], TermKind::Constant(neutral));
        let stack = update(self, stack);
        (0..copies).fold(x, |total, copy| {
            let spans = [Span::contiguous(copy, 1), Span::contiguous(0, total.size())];
            let part = stack.clone().slice(&spans).reshape(&shape);
            self.binary(reduction.operation(), [total, part])
        })
    }

    /// For each window, whether it is within `shape`, if it is to be dropped otherwise.
    pub(super) fn fits(
        &mut self,
        indices: &[Lazy],
        window: &Window,
        shape: &[usize],
    ) -> Option<Lazy> {
        if window.out_of_bounds == OutOfBounds::Clamp {
            return None;
        }
        indices.iter().zip(&window.axes).fold(None, |all, (index, &axis)| {
            // As an unsigned number, a negative index is larger than any that its type has.
            let is_wide = index.element().size() == 8;
            let unsigned = if is_wide { ElementType::U64 } else { ElementType::U32 };
            let last = TermKind::Constant(last_start(index, window, shape, axis));
            let sides =
                [index.clone().convert(unsigned), Lazy::leaf(unsigned, index.shape(), last)];
            let fits =
                self.apply(sides, ElementType::Bool, |ids| TermKind::Compare(Comparison::Le, ids));
            Some(self.joined(Binary::And, all, fits))
        })
    }

    pub(super) fn joined(&mut self, operation: Binary, so_far: Option<Lazy>, next: Lazy) -> Lazy {
        match so_far {
            Some(so_far) => self.binary(operation, [so_far, next]),
            None => next,
        }
    }

    /// The windows of `yes`, but those of `no` where there is a `condition` and it fails.
    pub(super) fn choose(&mut self, condition: Option<Lazy>, yes: Lazy, no: Lazy) -> Lazy {
        let Some(condition) = condition else { return yes };
        let (element, axes) = (yes.element(), other_axes(condition.shape().len(), &[]));
        self.apply([condition.broadcast(yes.shape(), &axes), yes, no], element, TermKind::Select)
    }

    pub(super) fn zeros_unless(&mut self, condition: Option<Lazy>, windows: Lazy) -> Lazy {
        let zeros = Lazy::leaf(windows.element(), windows.shape(), TermKind::Constant(0));
        self.choose(condition, windows, zeros)
    }

    fn indices(&mut self, arrays: Lazies) -> Indices {
        Indices {
            element: arrays[0].element(),
            shape: arrays[0].nest.extents.clone(),
            views: arrays.into_iter().map(|array| self.view(array)).collect(),
        }
    }
}

/// The largest value of `index` at which a window is within the operand.
fn last_start(index: &Lazy, window: &Window, shape: &[usize], axis: usize) -> u64 {
    Reduction::Min.identity(index.element()).min((shape[axis] - window.sizes[axis]) as u64)
}

/// The one window that constant, scalar indices name, if it is within the operand.
fn fixed_window(indices: &[Lazy], window: &Window, shape: &[usize]) -> Option<Vec<Span>> {
    let mut spans = all_of(&window.sizes).into_vec();
    for (index, &axis) in indices.iter().zip(&window.axes) {
        let TermKind::Constant(start) = index.nest.terms[index.root].kind else { return None };
        let fits = start <= last_start(index, window, shape, axis);
        spans[axis].start = (fits && index.shape().is_empty()).then_some(start as usize)?;
    }
    Some(spans)
}

/// The index arrays of a gather or a scatter.
struct Indices {
    element: ElementType,
    shape: Dims,
    views: Vec<Access>,
}

impl Indices {
    fn describe<T>(
        &self,
        window: &Window,
        operand_shape: &[usize],
        operand_strides: &[isize],
        plan: impl FnOnce(&kernels::Windows) -> T,
    ) -> T {
        let indices: Vec<_> = (window.axes.iter().zip(&self.views))
            .map(|(&axis, view)| kernels::IndexArray {
                axis,
                element: self.element,
                strides: &view.strides,
            })
            .collect();
        plan(&kernels::Windows {
            operand_shape,
            operand_strides,
            index_shape: &self.shape,
            indices: &indices,
            window: &window.sizes,
            out_of_bounds: match window.out_of_bounds {
                OutOfBounds::Clamp => kernels::OutOfBounds::Clamp,
                OutOfBounds::Drop => kernels::OutOfBounds::Drop,
            },
        })
    }

    /// The inputs of a call that takes one array and then the indices.
    fn after(&self, first: &Access) -> Vec<Start> {
        [first].into_iter().chain(&self.views).map(Start::from).collect()
    }
}
