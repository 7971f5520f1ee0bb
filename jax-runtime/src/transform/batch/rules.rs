//! The batching rule of each operation, for when some operand is batched.

use smallvec::smallvec;

use super::{Batch, Lanes, Results, values};
use crate::error::Result;
use crate::ir::{Builder, Dot, Equation, Op, Padding, Scatter, Slide, Span, Value, Window};
use crate::shape::{Dims, inserted, moving_axis, without};
use crate::{ArrayType, DType};

fn shifted(axes: &[usize]) -> Dims {
    axes.iter().map(|axis| axis + 1).collect()
}

fn prefixed<T: Copy>(first: T, rest: &[T]) -> Box<[T]> {
    [&[first], rest].concat().into()
}

impl Batch {
    pub(super) fn rule(
        self,
        b: &mut Builder,
        equation: &Equation,
        inputs: &[Lanes],
    ) -> Result<Results> {
        let one = |value| Ok(smallvec![Lanes::batched(value)]);
        // Most operations become themselves on one more axis, with every operand batched.
        let op = match &equation.op {
            Op::Scalar(_)
            | Op::Constant(_)
            | Op::Iota { .. }
            | Op::Unary(_)
            | Op::Binary(_)
            | Op::Compare(_)
            | Op::Select
            | Op::Convert(_)
            | Op::Bitcast(_)
            | Op::Threefry
            | Op::TopK { .. }
            | Op::StopGradient
            | Op::Assert(_)
            | Op::Print(_) => equation.op.clone(),

            Op::Broadcast { shape, axes } => Op::Broadcast {
                shape: inserted(shape, 0, self.0),
                axes: inserted(&shifted(axes), 0, 0),
            },
            Op::Reshape(shape) => Op::Reshape(inserted(shape, 0, self.0)),
            Op::Transpose(permutation) => Op::Transpose(inserted(&shifted(permutation), 0, 0)),
            Op::Slice(spans) => Op::Slice(prefixed(Span::contiguous(0, self.0), spans)),
            Op::Reverse(axes) => Op::Reverse(shifted(axes)),
            Op::Concatenate { axis } => Op::Concatenate { axis: axis + 1 },
            Op::Reduce { reducer, axes } => Op::Reduce { reducer: *reducer, axes: shifted(axes) },
            &Op::ArgReduce { extremum, axis, dtype } => {
                Op::ArgReduce { extremum, axis: axis + 1, dtype }
            }
            &Op::Cumulative { reducer, axis, reverse } => {
                Op::Cumulative { reducer, axis: axis + 1, reverse }
            }
            Op::ReduceWindow { reducer, slides } => {
                Op::ReduceWindow { reducer: *reducer, slides: prefixed(Slide::UNIT, slides) }
            }
            &Op::Sort { axis, keys } => Op::Sort { axis: axis + 1, keys },

            Op::Constrain(layout) => Op::Constrain(layout.stacked(&[])),

            Op::Collective(op) => return one(self.collective(b, op, inputs)),
            Op::Linalg(op) if let Some(solutions) = self.shared_solve(b, *op, inputs) => {
                return one(solutions);
            }
            Op::Linalg(_) | Op::Fft(..) => equation.op.clone(),
            Op::Pad(padding) => return one(self.pad(b, padding, inputs[0], inputs[1])),
            Op::Dot(dot) => return one(product(b, dot, inputs[0], inputs[1])),
            op @ Op::Convolution(_) => return one(self.convolution(b, op, inputs[0], inputs[1])),
            Op::ArgReduceWindow { extremum, slides } => {
                return one(self.arg_reduce_window(b, *extremum, slides, inputs[0].value));
            }
            Op::Gather(window) => return one(self.gather(b, window, inputs[0], &inputs[1..])),
            Op::Scatter(scatter) => return one(self.scatter(b, scatter, inputs)),
            Op::Barrier => {
                return Ok(super::lanes(
                    &b.emit_many(Op::Barrier, &values(inputs)),
                    &super::batchedness(inputs),
                ));
            }

            Op::Cond(_) | Op::Scan(_) | Op::While(_) | Op::Checkpoint { .. } | Op::ShardMap(_) => {
                return self.with_bodies(b, equation, inputs);
            }
            Op::CustomJvp(custom) => return self.custom_jvp(b, custom, inputs),
            Op::CustomTranspose(custom) => return self.custom_transpose(b, custom, inputs),
            Op::HostCall(call) => return self.host_call(b, call, inputs),
        };
        let operands = self.spread_all(b, inputs);
        Ok(b.emit_many(op, &operands).into_iter().map(Lanes::batched).collect())
    }

    fn pad(self, b: &mut Builder, padding: &[Padding], x: Lanes, value: Lanes) -> Value {
        let (op, x) = (Op::Pad(prefixed(Padding::default(), padding)), self.spread(b, x));
        if !value.is_batched {
            return b.emit(op, &[x, value.value]);
        }
        let [zero, no] = [b.dtype(x), DType::Bool].map(|dtype| b.zeros(&ArrayType::scalar(dtype)));
        let yes = b.full(&b.ty(x).with_dtype(DType::Bool), 1.0);
        let (padded, is_inside) = (b.emit(op.clone(), &[x, zero]), b.emit(op, &[yes, no]));
        let outside = b.broadcast(value.value, &b.shape(padded), &[0]);
        b.select(is_inside, padded, outside)
    }

    /// A window over all the lanes of an operand, for indices that they share.
    fn across_lanes(self, window: &Window) -> Window {
        Window { axes: shifted(&window.axes), sizes: inserted(&window.sizes, 0, self.0), ..*window }
    }

    /// A window within one lane of an operand, and its indices, the first of which is the lane.
    fn within_lanes(
        self,
        b: &mut Builder,
        window: &Window,
        indices: &[Lanes],
    ) -> (Window, Vec<Value>) {
        let mut indices = self.spread_all(b, indices);
        if !b.dtype(indices[0]).integer_range().contains(&(self.0 as i128)) {
            indices = indices.into_iter().map(|index| b.convert(index, DType::I64)).collect();
        }
        indices.insert(0, b.iota(b.dtype(indices[0]), &b.shape(indices[0]), 0));
        let (axes, sizes) =
            (inserted(&shifted(&window.axes), 0, 0), inserted(&window.sizes, 0, self.0.min(1)));
        (Window { axes, sizes, ..*window }, indices)
    }

    fn gather(self, b: &mut Builder, window: &Window, x: Lanes, indices: &[Lanes]) -> Value {
        if !super::batchedness(indices).contains(&true) {
            let windows = b.gather(&self.across_lanes(window), x.value, &values(indices));
            return b.move_axis(windows, b.ty(indices[0].value).ndim(), 0);
        }
        if !x.is_batched {
            let indices = self.spread_all(b, indices);
            return b.gather(&Window { unique: false, ..window.clone() }, x.value, &indices);
        }
        let (window, indices) = self.within_lanes(b, window, indices);
        let windows = b.gather(&window, x.value, &indices);
        b.reshape(windows, &without(&b.shape(windows), &[b.ty(indices[0]).ndim()]))
    }

    fn scatter(self, b: &mut Builder, scatter: &Scatter, inputs: &[Lanes]) -> Value {
        let (x, updates, indices) =
            (self.spread(b, inputs[0]), self.spread(b, inputs[1]), &inputs[2..]);
        if !super::batchedness(indices).contains(&true) {
            let updates = b.move_axis(updates, 0, b.ty(indices[0].value).ndim());
            return b.scatter(
                &self.across_lanes(&scatter.window),
                scatter.combiner,
                [x, updates],
                &values(indices),
            );
        }
        let (window, indices) = self.within_lanes(b, &scatter.window, indices);
        let updates = b.reshape(
            updates,
            &inserted(&b.shape(updates), b.ty(indices[0]).ndim(), window.sizes[0]),
        );
        b.scatter(&window, scatter.combiner, [x, updates], &indices)
    }
}

/// The lanes become a batch axis if both operands have them, and otherwise one more free axis.
fn product(b: &mut Builder, dot: &Dot, x: Lanes, y: Lanes) -> Value {
    let sides = [x, y];
    let shift = |axes: &[Dims; 2]| {
        [0, 1].map(
            |side| if sides[side].is_batched { shifted(&axes[side]) } else { axes[side].clone() },
        )
    };
    let mut dot = Dot { contracting: shift(&dot.contracting), batch: shift(&dot.batch) };
    let free = [0, 1].map(|side| dot.free_axes(side, b.ty(sides[side].value).ndim()).len());
    let (batch, operands) = (dot.batch[0].len(), [x.value, y.value]);
    if x.is_batched && y.is_batched {
        dot.batch.iter_mut().for_each(|axes| axes.insert(0, 0));
        return b.emit(Op::Dot(Box::new(dot)), &operands);
    }
    let position = if x.is_batched { batch } else { batch + free[0] };
    b.transposed_dot(dot, operands, &moving_axis(batch + free[0] + free[1], position, 0))
}
