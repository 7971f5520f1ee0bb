//! Lowers gathers and scatters.
//!
//! StableHLO clamps the windows that it reads and drops the elements that it cannot write, so each
//! of the two has one mode to add by hand. Scalar indices become dynamic slices and updates, which
//! XLA does in place.

use std::slice;

use super::syntax::{array, list};
use super::writer::{Operand, Operands, Writer};
use crate::dtype::Scalar;
use crate::error::Result;
use crate::ir::{BinaryOp, Builder, CompareOp, Op, OutOfBounds, Scatter, Value, Window};
use crate::shape::inserted;
use crate::{ArrayType, DType};

impl Writer<'_> {
    pub(super) fn gather(
        &mut self,
        window: &Window,
        operands: &[Operand],
        result: &ArrayType,
    ) -> Result<Operands> {
        let (x, indices) = (&operands[0], &operands[1..]);
        if window.out_of_bounds == OutOfBounds::Drop {
            return self.compose(operands, |b, v| {
                let windows = b.gather(&clamped(window), v[0], &v[1..]);
                let fits = Bounds::new(x.ty(), window).fits(b, &v[1..]);
                vec![b.mask(fits, windows)]
            });
        }
        let (bounds, results) = (Bounds::new(x.ty(), window), slice::from_ref(result));
        let sizes = format!("slice_sizes = {}", array(&window.sizes));
        let rank = indices[0].ty().ndim();
        if rank == 0 {
            // XLA merges a slice of a slice by adding their starts, as if both were in bounds.
            let starts = self.compose(indices, |b, indices| {
                let mut starts = bounds.scalar_starts(b, indices);
                for &axis in &window.axes {
                    starts[axis] = bounds.clamp(b, starts[axis], axis);
                }
                starts
            })?;
            let operands = [&operands[..1], &starts].concat();
            return Ok(self.emit_move("stablehlo.dynamic_slice", &operands, &sizes, results));
        }
        let starts = self.compose(indices, |b, indices| {
            let indices = bounds.widened(b, indices);
            vec![stacked(b, &indices)]
        })?;
        let attributes = format!(
            "dimension_numbers = #stablehlo.gather<offset_dims = [{}], start_index_map = [{}], \
             index_vector_dim = {rank}>, {sizes}",
            list(rank..result.ndim()),
            list(&window.axes),
        );
        Ok(self.emit("stablehlo.gather", &[x.clone(), starts[0].clone()], &attributes, results))
    }

    pub(super) fn scatter(&mut self, scatter: &Scatter, operands: &[Operand]) -> Result<Operands> {
        let (x, updates, indices) = (&operands[0], &operands[1], &operands[2..]);
        let (window, results) = (&scatter.window, slice::from_ref(x.ty()));
        let bounds = Bounds::new(x.ty(), window);
        let rank = indices[0].ty().ndim();
        if updates.ty().size() == 0 {
            return Ok(vec![x.clone()]);
        }
        if rank == 0 {
            let operands = self.compose(operands, |b, v| {
                let patch = patch(b, scatter, &bounds, v);
                [vec![v[0], patch], bounds.scalar_starts(b, &v[2..])].concat()
            })?;
            return Ok(self.emit_move("stablehlo.dynamic_update_slice", &operands, "", results));
        }
        let starts = self.compose(indices, |b, indices| {
            let starts = bounds.scatter_starts(b, indices);
            vec![stacked(b, &starts)]
        })?;
        let attributes = format!(
            "scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [{}], \
             scatter_dims_to_operand_dims = [{}], index_vector_dim = {rank}>, unique_indices = {}",
            list(rank..updates.ty().ndim()),
            list(&window.axes),
            window.unique,
        );
        let mut operands = vec![x.clone(), starts[0].clone(), updates.clone()];
        // XLA shares a scatter's updates among devices only if it recognises the combiner.
        if scatter.combiner.is_none() || self.target.partitioning().is_none() {
            operands = self.for_moving(&operands);
        }
        let (dtype, moved) = (x.ty().dtype, operands[0].ty().clone());
        let updated = self.emit_with_region(
            ("stablehlo.scatter", &attributes),
            &operands,
            slice::from_ref(&moved),
            &[moved.dtype; 2].map(ArrayType::scalar),
            |b, pair| {
                let [old, update] = [pair[0], pair[1]].map(|x| b.bitcast(x, dtype));
                let new = combined(b, scatter, old, update);
                vec![b.bitcast(new, moved.dtype)]
            },
        )?;
        Ok(self.bitcast(&updated, results))
    }
}

fn clamped(window: &Window) -> Window {
    Window { out_of_bounds: OutOfBounds::Clamp, ..window.clone() }
}

fn combined(b: &mut Builder, scatter: &Scatter, old: Value, update: Value) -> Value {
    scatter.combiner.map_or(update, |combiner| b.binary(combiner.binary(), old, update))
}

/// What a scatter with scalar indices leaves in its one window, once that is clamped.
fn patch(b: &mut Builder, scatter: &Scatter, bounds: &Bounds<'_>, operands: &[Value]) -> Value {
    let (x, update, indices) = (operands[0], operands[1], &operands[2..]);
    let drops = scatter.window.out_of_bounds == OutOfBounds::Drop;
    if !drops && scatter.combiner.is_none() {
        return update;
    }
    let old = b.gather(&clamped(&scatter.window), x, indices);
    let new = combined(b, scatter, old, update);
    if !drops {
        return new;
    }
    let fits = bounds.fits(b, indices);
    b.select(fits, new, old)
}

/// The index arrays side by side along a new last axis.
fn stacked(b: &mut Builder, indices: &[Value]) -> Value {
    let axis = b.ty(indices[0]).ndim();
    let shape = inserted(&b.shape(indices[0]), axis, 1);
    let columns: Vec<_> = indices.iter().map(|&index| b.reshape(index, &shape)).collect();
    if let [only] = columns[..] { only } else { b.emit(Op::Concatenate { axis }, &columns) }
}

/// Where the windows of one gather or scatter may start.
struct Bounds<'a> {
    shape: &'a [usize],
    window: &'a Window,
}

impl<'a> Bounds<'a> {
    fn new(operand: &'a ArrayType, window: &'a Window) -> Self {
        Self { shape: &operand.shape, window }
    }

    /// The indices in a signed dtype that also holds every length, as XLA's own checks assume.
    fn widened(&self, b: &mut Builder, indices: &[Value]) -> Vec<Value> {
        let given = b.dtype(indices[0]);
        let is_narrow = (given == DType::I32 || given.size() < 4)
            && self.shape.iter().all(|&length| i32::try_from(length).is_ok());
        let widen = |&index: &Value| {
            let index = match given {
                DType::U64 => with_integer(b, BinaryOp::Min, index, i64::MAX.into()),
                _ => index,
            };
            b.convert(index, if is_narrow { DType::I32 } else { DType::I64 })
        };
        indices.iter().map(widen).collect()
    }

    /// The widened index moved to the nearest start along `axis` at which the window fits.
    fn clamp(&self, b: &mut Builder, index: Value, axis: usize) -> Value {
        let last = self.shape[axis] - self.window.sizes[axis];
        let index = with_integer(b, BinaryOp::Max, index, 0);
        with_integer(b, BinaryOp::Min, index, last as i128)
    }

    fn fits_along(&self, b: &mut Builder, index: Value, axis: usize) -> Value {
        let clamped = self.clamp(b, index, axis);
        b.compare(CompareOp::Eq, index, clamped)
    }

    /// Whether each window fits.
    fn fits(&self, b: &mut Builder, indices: &[Value]) -> Value {
        let indices = self.widened(b, indices).into_iter().zip(&self.window.axes);
        let tests: Vec<_> = indices.map(|(index, &axis)| self.fits_along(b, index, axis)).collect();
        tests.into_iter().reduce(|all, test| b.and(all, test)).expect("an axis is indexed")
    }

    /// A start for every axis of the operand.
    fn scalar_starts(&self, b: &mut Builder, indices: &[Value]) -> Vec<Value> {
        let indices = self.widened(b, indices);
        let mut starts = vec![b.full_like(indices[0], 0.0); self.shape.len()];
        self.window.axes.iter().zip(indices).for_each(|(&axis, index)| starts[axis] = index);
        starts
    }

    /// Starts that put each window wholly inside the operand or wholly outside.
    fn scatter_starts(&self, b: &mut Builder, indices: &[Value]) -> Vec<Value> {
        let indices = self.widened(b, indices).into_iter().zip(&self.window.axes);
        let starts = indices.map(|(index, &axis)| match self.window.out_of_bounds {
            OutOfBounds::Clamp => self.clamp(b, index, axis),
            OutOfBounds::Drop if self.window.sizes[axis] == 1 => index,
            OutOfBounds::Drop => {
                let fits = self.fits_along(b, index, axis);
                let past_the_end = integer_like(b, index, self.shape[axis] as i128);
                b.select(fits, index, past_the_end)
            }
        });
        starts.collect()
    }
}

fn integer_like(b: &mut Builder, x: Value, integer: i128) -> Value {
    b.splat(Scalar::from_integer(b.dtype(x), integer), &b.shape(x))
}

fn with_integer(b: &mut Builder, op: BinaryOp, x: Value, integer: i128) -> Value {
    let constant = integer_like(b, x, integer);
    b.binary(op, x, constant)
}
