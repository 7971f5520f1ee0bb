//! Keeps gathers to one pass over their results.
//!
//! A gather of single elements is a term of an expression, so it fuses with the arithmetic on its
//! indices and with its consumers. Larger windows are copied by a kernel, and those that were out of
//! bounds then get their fill value in place.

use jax_kernels::ElementType::{I32, I64};
use jax_kernels::vector::{Access, Binary, TermKind};
use rustc_hash::FxHashSet;

use super::{Lazies, Lowering};
use crate::backend::cpu::lazy::{Lazy, all_of};
use crate::ir::{Graph, Op, OutOfBounds, Scatter, Value, Window};
use crate::shape::{Dims, concatenated, inverse, other_axes, picked};

/// To select in place pays where one condition stands for this many elements.
const FEWEST_FILLED: usize = 16;

/// The results of gathers, as they are or reshaped, that only one consumer reads.
pub(super) fn fills(graph: &Graph, consumers: &[u32]) -> FxHashSet<Value> {
    let mut found = FxHashSet::default();
    for equation in graph.equations() {
        let is_gathered = match equation.op {
            Op::Reshape(_) => found.contains(&equation.inputs[0]),
            ref op => matches!(op, Op::Gather(_)),
        };
        if is_gathered && consumers[equation.outputs[0].index()] == 1 {
            found.insert(equation.outputs[0]);
        }
    }
    found
}

impl Lowering<'_> {
    /// Whether there are several windows, in a view that 32-bit distances cover, and the kernel would
    /// find each of their elements by itself. It is quick on columns only if they are of one matrix.
    pub(super) fn can_look_up(x: &Lazy, window: &Window, result: &[usize]) -> bool {
        let step = |axis: usize| x.view().expect("it is in memory").strides[axis].unsigned_abs();
        let reaches = (0..x.shape().len()).map(|axis| x.shape()[axis] * step(axis).max(1));
        let within = (0..x.shape().len()).filter(|&axis| window.sizes[axis] > 1).map(step).min();
        let moves_further = |within| window.axes.iter().any(|&axis| step(axis) > within);
        let moves_less = |within| window.axes.iter().any(|&axis| (1..within).contains(&step(axis)));
        within.is_none_or(|within| moves_less(within) && moves_further(within))
            && x.varying_axes() != 0
            && result[..result.len() - window.sizes.len()].iter().any(|&length| length > 1)
            && i32::try_from(reaches.sum::<usize>()).is_ok()
    }

    pub(super) fn look_up(&mut self, x: Lazy, indices: Lazies, window: &Window) -> Lazy {
        let (view, shape) = (x.view().expect("it is in memory"), indices[0].nest.extents.clone());
        let constant = |element, bits| Lazy::leaf(element, &shape, TermKind::Constant(bits));
        let (fits, mut distance) = (self.fits(&indices, window, x.shape()), None);
        for (index, &axis) in indices.into_iter().zip(&window.axes) {
            let index = match index.element().size() {
                ..4 => index.convert(I32),
                _ => index,
            };
            let element = index.element();
            let last = constant(element, (x.shape()[axis] - window.sizes[axis]) as u64);
            let raised = self.binary(Binary::Max, [index, constant(element, 0)]);
            let clamped = self.binary(Binary::Min, [raised, last]);
            let along = match view.strides[axis] {
                1 => clamped.convert(I32),
                step => {
                    let step = constant(I32, u64::from(step as u32));
                    self.binary(Binary::Mul, [clamped.convert(I32), step])
                }
            };
            distance = Some(self.joined(Binary::Add, distance, along));
        }
        let result = concatenated(&[&shape, &window.sizes]);
        let mut distance =
            distance.expect("there is an index").broadcast(&result, &other_axes(shape.len(), &[]));
        if window.sizes.iter().any(|&size| size > 1) {
            let within = Access { offset: 0, ..view.clone() };
            let within = Lazy::leaf(I32, &window.sizes, TermKind::Index(within));
            let axes: Dims = (shape.len()..result.len()).collect();
            distance = self.binary(Binary::Add, [distance, within.broadcast(&result, &axes)]);
        }
        let origin = Access { strides: result.iter().map(|_| 0).collect(), ..view.clone() };
        let found = self.apply([distance], x.element(), |[id]| TermKind::Lookup(origin, id));
        self.zeros_unless(fits, found)
    }

    /// Selects between the result of a gather, which nothing else reads, and a filling. If the
    /// condition holds or fails for whole slices, the filling is scattered to those where it fails.
    pub(super) fn fill(&mut self, [keeps, gathered, filling]: [Lazy; 3]) -> Lazy {
        let (element, order) = (gathered.element(), gathered.memory_order());
        let varying = keeps.varying_axes();
        let axes: Dims = (0..order.len()).filter(|&axis| varying >> order[axis] & 1 == 1).collect();
        let x = gathered.clone().transpose(&order);
        let counts = picked(x.shape(), &axes);
        let slices: usize = counts.iter().product();
        let is_stored = self.filled_buffer(&x).is_some();
        if !is_stored
            || filling.varying_axes() != 0
            || slices < 2
            || slices > x.size() / FEWEST_FILLED
        {
            return self.apply([keeps, gathered, filling], element, TermKind::Select);
        }
        let (mut sizes, mut firsts) = (Dims::from(x.shape()), all_of(&vec![1; order.len()]));
        for &axis in &axes {
            firsts[axis].length = std::mem::replace(&mut sizes[axis], 1);
        }
        let keeps = keeps.transpose(&order).slice(&firsts).reshape(&counts);
        let mut indices = (0..axes.len()).map(|axis| Lazy::iota(&counts, axis).convert(I64));
        let nowhere = Lazy::leaf(I64, &counts, TermKind::Constant(u64::MAX));
        let first = indices.next().expect("the condition varies");
        let first = self.apply([keeps, nowhere, first], I64, TermKind::Select);
        let updates = filling.with_layout(&concatenated(&[&counts, &sizes]), |access| {
            access.strides = std::iter::repeat_n(0, counts.len() + sizes.len()).collect();
        });
        let window = Window { axes, sizes, out_of_bounds: OutOfBounds::Drop, unique: true };
        let operands = [x, updates, first].into_iter().chain(indices).collect();
        self.scatter(operands, &Scatter { window, combiner: None }).transpose(&inverse(&order))
    }
}
