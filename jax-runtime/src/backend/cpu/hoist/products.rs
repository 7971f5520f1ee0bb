//! Prepares the invariant operand of a matrix product once, in the form that the kernel reads
//! fastest: widened, transposed, or cut into panels. A product with a row of a scan's `xs` is
//! computed for all steps at once.

use jax_kernels::vector::Strides;
use jax_kernels::{Matmul, MatmulLayout};

use super::deferred::behind_steps;
use super::{Hoister, Need, Place};
use crate::backend::cpu::lazy::Lazy;
use crate::backend::cpu::lower::{FEW_ELEMENTS, element_type};
use crate::backend::cpu::schedule::row_major;
use crate::ir::{Builder, Dot, Op, Value};
use crate::shape::{Dims, concatenated, inverse, picked};
use crate::{ArrayType, DType};

/// No copy is kept of a larger matrix, and a scan keeps no more elements of products.
const MOST_ELEMENTS: usize = 1 << 22;
/// The elements that a transposition moves in a cycle.
const ELEMENTS_PER_CYCLE: usize = 2;
/// With shorter sums, putting the result in order costs more than panels save.
const SHORTEST_FOR_PANELS: usize = 128;

/// An operand, and the order of its axes in memory.
#[derive(Clone)]
struct Operand {
    ty: ArrayType,
    order: Dims,
}

impl Operand {
    fn new(b: &Builder, value: Value) -> Self {
        let ty = b.ty(value).clone();
        match b.definition(value).map(|equation| &equation.op) {
            Some(Op::Transpose(axes)) => Self { ty, order: inverse(axes) },
            _ => Self { order: (0..ty.ndim()).collect(), ty },
        }
    }
}

impl Hoister<'_> {
    /// Emits a product of floats that has one invariant operand.
    pub(super) fn product(
        &mut self,
        b: &mut Builder,
        dot: &Dot,
        operands: &[Place],
    ) -> Option<Value> {
        let (side, matrix, other) = match *operands {
            [Place::Outside(matrix), Place::Inside(other)] => (0, matrix, other),
            [Place::Inside(other), Place::Outside(matrix)] => (1, matrix, other),
            _ => return None,
        };
        let ty = self.outer.ty(matrix).clone();
        let depth: usize = picked(&ty.shape, &dot.contracting[side]).iter().product();
        let repeats =
            self.broadcast_source(matrix).is_some() && self.cost(matrix).loaded < ty.size();
        let dtype = if ty.dtype == DType::F64 { DType::F64 } else { DType::F32 };
        let is_empty = ty.size() == 0 || b.ty(other).size() == 0;
        let is_too_wide = dtype != ty.dtype && ty.size() > MOST_ELEMENTS;
        if !ty.dtype.is_float() || depth <= 1 || is_empty || repeats || is_too_wide {
            return None;
        }
        if let Some(row) = self.for_all_steps(b, dot, side, [matrix, other]) {
            return Some(row);
        }
        let mut pair = [Operand::new(self.outer, matrix), Operand::new(b, other)];
        pair.rotate_left(side);
        let lengths = dot.lengths(pair.each_ref().map(|operand| operand.ty.shape()));
        if ty.dtype == DType::BF16 && Matmul::prefers_bf16(lengths) {
            return None;
        }
        pair.iter_mut().for_each(|operand| operand.ty.dtype = dtype);
        let (matrix, other) = (self.outer.convert(matrix, dtype), b.convert(other, dtype));

        let product = match self.panel_width(dot, side, &pair) {
            Some(width) => self.by_panels(b, dot, [other, matrix], width),
            None => {
                let order = self.best_order(dot, side, &pair);
                let arranged = self.outer.transpose(matrix, &order);
                let arranged = self.fetch(b, Place::Outside(arranged), Need::Strided);
                let mut factors = [b.transpose(arranged, &inverse(&order)), other];
                factors.rotate_left(side);
                b.emit(Op::Dot(Box::new(dot.clone())), &factors)
            }
        };
        Some(b.convert(product, ty.dtype))
    }

    /// Multiplies all rows of one of a scan's `xs` at once, if the results are small enough to keep.
    fn for_all_steps(
        &mut self,
        b: &mut Builder,
        dot: &Dot,
        side: usize,
        [matrix, row]: [Value; 2],
    ) -> Option<Value> {
        let mut factors = [matrix, *self.seen.stacks.get(&row)?];
        factors.rotate_left(side);
        let op = Op::Dot(Box::new(behind_steps(dot, [side == 1, side == 0])));
        let size = op.infer(&factors.map(|x| self.outer.ty(x))).ok()?[0].size();
        let (ty, room) = (self.outer.ty(matrix), MOST_ELEMENTS - self.seen.new_elements);
        if !dot.batch[0].is_empty() || ty.size() <= FEW_ELEMENTS || size > room {
            return None;
        }
        self.seen.new_elements += size;
        let axis = if side == 0 { dot.free_axes(0, ty.ndim()).len() } else { 0 };
        let products = self.outer.emit(op, &factors);
        let products = self.outer.move_axis(products, axis, 0);
        let row = b.input(self.outer.ty(products).unstacked());
        self.seen.stacks.insert(row, products);
        self.seen.new_rows.push(row);
        Some(row)
    }

    /// The order in memory for operand `side` with which the whole loop takes the fewest cycles.
    fn best_order(&self, dot: &Dot, side: usize, pair: &[Operand; 2]) -> Dims {
        let Operand { ty, order: given } = &pair[side];
        let (free, summed) = (dot.free_axes(side, ty.ndim()), &dot.contracting[side]);
        let others = [[&free, summed], [summed, &free]]
            .map(|[outer, inner]| concatenated(&[&dot.batch[side], outer, inner]));
        let cycles = |order: &Dims| {
            let mut pair = pair.clone();
            pair[side].order.clone_from(order);
            let (step, copied) = with_layout(dot, &pair, Matmul::cycles);
            let once = if order == given { 0 } else { ty.size() / ELEMENTS_PER_CYCLE };
            let step = step.saturating_add(copied / ELEMENTS_PER_CYCLE);
            step.saturating_mul(self.steps).saturating_add(once)
        };
        let others = others.into_iter().filter(|_| ty.size() <= MOST_ELEMENTS);
        [given.clone()].into_iter().chain(others).min_by_key(cycles).expect("there is one")
    }

    /// The width of the panels into which the kernel would copy a plain matrix in each step.
    fn panel_width(&self, dot: &Dot, side: usize, pair: &[Operand; 2]) -> Option<usize> {
        let (ty, &[axis]) = (&pair[1].ty, &dot.contracting[1][..]) else { return None };
        if side != 1 || ty.ndim() != 2 || !dot.batch[1].is_empty() || ty.size() > MOST_ELEMENTS {
            return None;
        }
        let mut pair = pair.clone();
        pair[1].order = [axis, 1 - axis][..].into();
        let width = with_layout(dot, &pair, Matmul::panel_width).0?;
        let (depth, columns) = (ty.shape[axis], ty.shape[1 - axis]);
        let has_few_rows = pair[0].ty.size() / depth <= depth / 4;
        (depth >= SHORTEST_FOR_PANELS && has_few_rows && columns.is_multiple_of(width))
            .then_some(width)
    }

    /// The product as a batch, with one panel of `matrix` in each.
    fn by_panels(
        &mut self,
        b: &mut Builder,
        dot: &Dot,
        [x, matrix]: [Value; 2],
        width: usize,
    ) -> Value {
        let matrix = self.outer.move_axis(matrix, dot.contracting[1][0], 0);
        let (depth, columns) = (self.outer.shape(matrix)[0], self.outer.shape(matrix)[1]);
        let panels = self.outer.reshape(matrix, &[depth, columns / width, width]);
        let panels = self.outer.move_axis(panels, 1, 0);
        let factors = [b.repeat(x, 0, columns / width), self.constant(b, panels)];
        let axes = |axes: [usize; 2]| axes.map(|axis| Dims::from_elem(axis, 1));
        let batched =
            Dot { contracting: axes([dot.contracting[0][0] + 1, 1]), batch: axes([0, 0]) };
        let parts = b.emit(Op::Dot(Box::new(batched)), &factors);
        let rank = b.ty(parts).ndim();
        let parts = b.move_axis(parts, 0, rank - 2);
        b.reshape(parts, &concatenated(&[&b.shape(parts)[..rank - 2], &[columns]]))
    }
}

/// Asks the kernel about a product, and counts the elements that are copied to make it matrices.
fn with_layout<T>(
    dot: &Dot,
    pair: &[Operand; 2],
    ask: impl FnOnce(jax_kernels::ElementType, &MatmulLayout) -> T,
) -> (T, usize) {
    let element = element_type(pair[0].ty.dtype).expect("it is a float");
    let (batch, mut copied) = (picked(&pair[0].ty.shape, &dot.batch[0]), 0);
    let [(m, k, lhs), (n, _, mut rhs)] = [0, 1].map(|side| -> (_, _, Strides) {
        let Operand { ty, order } = &pair[side];
        let x = Lazy::stored(element, &picked(&ty.shape, order), 0).transpose(&inverse(order));
        let (axes, shape) = dot.as_matrices(side, &ty.shape);
        let x = x.transpose(&axes);
        let strides = if x.can_reshape(&shape) {
            x.reshape(&shape).view().expect("it is stored").strides.clone()
        } else {
            copied += ty.size();
            row_major(&shape)
        };
        (shape[batch.len()], shape[batch.len() + 1], strides)
    });
    rhs.swap(batch.len(), batch.len() + 1);
    let layout = MatmulLayout {
        batch: &batch,
        m,
        k,
        n,
        lhs_strides: &lhs,
        rhs_strides: &rhs,
        result_strides: &row_major(&concatenated(&[&batch, &[m, n]])),
        accumulate: false,
    };
    (ask(element, &layout), copied)
}
