//! Runs a batched `while` loop a tile of lanes at a time.
//!
//! Such a loop goes on while any lane is active, and leaves the others as they are. If no lane
//! reads another, each tile can run to its own end, on one thread and in the nearest cache. Within
//! a tile, the active lanes move to a loop of half the size whenever they fit in it.

use std::sync::Arc;

use jax_kernels::{Level, pool};

use super::control::{Body, carries_of};
use super::lower::FEW_ELEMENTS;
use super::routine::{Pointer, Task, table_bytes};
use super::tile::Memory;
use crate::error::{Result, caller};
use crate::ir::{
    BinaryOp, Builder, CompareOp, Graph, Op, OutOfBounds, Padding, Reducer, Scatter, Span, Value,
    ValueMap, While, Window,
};
use crate::shape::{inserted, replaced};
use crate::{ArrayType, DType};

/// The elements of the widest array in a tile.
const TILE_ELEMENTS: usize = 2048;
/// The fewest lanes in a tile, however wide they are.
const FEWEST_LANES: usize = 16;

pub(super) struct BatchedLoop {
    /// Runs one tile to its end.
    whole: Body,
    /// The same for the last tile, if that is shorter.
    last: Option<Body>,
    /// How far each input moves from one tile to the next.
    advances: Vec<usize>,
    tiles: usize,
    threads: usize,
    thread_bytes: usize,
}

impl BatchedLoop {
    /// `None` if the loop is not of this kind, or fits in one tile.
    pub fn compile(params: &While, level: Level) -> Result<Option<Self>> {
        let body = &params.body;
        let Some(mask) = mask_of(params) else { return Ok(None) };
        let lanes = body.ty(body.inputs()[mask]).size();
        let results = body.equations().iter().flat_map(|equation| &equation.outputs);
        let types =
            results.map(|&value| body.ty(value)).filter(|ty| ty.shape.first() == Some(&lanes));
        let width = types.map(|ty| ty.size() / lanes.max(1)).fold(1, usize::max);
        let tile = (TILE_ELEMENTS / width).max(FEWEST_LANES).next_power_of_two();
        if lanes <= tile {
            return Ok(None);
        }
        let batch = Batch { params, mask, lanes, fewest: (FEW_ELEMENTS / width).max(FEWEST_LANES) };
        let rest = (lanes - 1) % tile + 1;
        let [Some(whole), Some(last)] = [tile, rest].map(|count| batch.tile(count)) else {
            return Ok(None);
        };
        let compile = |graph: &Graph| Body::compile(graph, &carries_of(params), level);
        let (whole, last) = (compile(&whole)?, (rest < tile).then(|| compile(&last)).transpose()?);
        let advance =
            |ty: ArrayType| if batch.has_lanes(&ty) { ty.bytes() / lanes * tile } else { 0 };
        let advances: Vec<_> = body.input_types().into_iter().map(advance).collect();
        let loop_bytes = last.iter().chain([&whole]).map(Body::scratch_bytes).fold(0, usize::max);
        let thread_bytes = loop_bytes.saturating_add(table_bytes(advances.len()));
        let tiles = lanes.div_ceil(tile);
        let threads = pool::threads().min(tiles);
        Ok(Some(Self { whole, last, advances, tiles, threads, thread_bytes }))
    }
}

/// The input that marks the active lanes: the loop runs while any is, and changes no other lane.
fn mask_of(While { condition, body, constants }: &While) -> Option<usize> {
    let [test] = condition.equations() else { return None };
    let is_any = matches!(&test.op, Op::Reduce { reducer: Reducer::Or, axes } if axes[..] == [0]);
    let is_tested = |input: &Value| test.inputs[..] == [*input];
    let mask = constants + condition.inputs()[*constants..].iter().position(is_tested)?;
    let calls_host = || body.contains(&|op| matches!(op, Op::HostCall(_)));
    if !is_any || test.outputs[..] != *condition.outputs() || calls_host() {
        return None;
    }
    let mut definitions = ValueMap::new(body);
    for equation in body.equations() {
        equation.outputs.iter().for_each(|&output| definitions.set(output, equation));
    }
    let active = body.inputs()[mask];
    let is_mask = |value: Value| {
        value == active
            || definitions.get(value).is_some_and(|equation| {
                matches!(&equation.op, Op::Broadcast { axes, .. } if axes[..] == [0])
                    && equation.inputs[0] == active
            })
    };
    let keeps_idle_lanes = |(&new, &old): (&Value, &Value)| {
        definitions.get(new).is_some_and(|equation| match equation.op {
            Op::Select => is_mask(equation.inputs[0]) && equation.inputs[2] == old,
            Op::Binary(BinaryOp::And) => old == active && equation.inputs.contains(&active),
            _ => false,
        })
    };
    body.outputs().iter().zip(&body.inputs()[*constants..]).all(keeps_idle_lanes).then_some(mask)
}

/// Rebuilds a batched loop for fewer lanes. Each method gives `None` if the lanes read each other.
struct Batch<'a> {
    params: &'a While,
    mask: usize,
    lanes: usize,
    /// A loop over this many lanes or fewer is not worth halving.
    fewest: usize,
}

impl Batch<'_> {
    /// Every input whose first axis has the right length is taken to have lanes.
    fn has_lanes(&self, input: &ArrayType) -> bool {
        input.shape.first() == Some(&self.lanes)
    }

    /// The whole loop over `count` lanes, as a graph from its operands to its carries.
    fn tile(&self, count: usize) -> Option<Arc<Graph>> {
        let (body, mut b) = (self.body(count)?, Builder::new(caller()));
        let operands = b.inputs(&body.input_types());
        let carries = self.emit_loop(&mut b, body, operands)?;
        Some(b.finish(carries))
    }

    fn emit_loop(
        &self,
        b: &mut Builder,
        body: Arc<Graph>,
        mut operands: Vec<Value>,
    ) -> Option<Vec<Value>> {
        let (constants, count) = (self.params.constants, b.ty(operands[self.mask]).size());
        let half = if count > self.fewest { count.next_power_of_two() / 2 } else { 0 };
        let condition = b.subgraph(&body.input_types(), |b, inputs| {
            let ones = b.convert(inputs[self.mask], DType::I32);
            let active = b.reduce(Reducer::Sum, ones, &[0]);
            Ok(vec![b.compare_with(CompareOp::Gt, active, half as f64)])
        });
        let params = While { condition: condition.ok()?, body, constants };
        let carries = b.emit_many(Op::While(params), &operands);
        if half == 0 {
            return Some(carries.into_vec());
        }
        operands[constants..].copy_from_slice(&carries);
        let active = active_lanes(b, operands[self.mask], half);
        let types = self.params.body.input_types();
        let pick = |(&x, ty): (&Value, &ArrayType)| {
            if self.has_lanes(ty) { take_rows(b, x, active) } else { x }
        };
        let picked = operands.iter().zip(&types).map(pick).collect();
        let finished = self.emit_loop(b, self.body(half)?, picked)?;
        Some(
            carries
                .into_iter()
                .zip(finished)
                .map(|(x, rows)| put_rows(b, x, active, rows))
                .collect(),
        )
    }

    fn body(&self, count: usize) -> Option<Arc<Graph>> {
        let (body, lanes, mut b) = (&self.params.body, self.lanes, Builder::new(caller()));
        // For each value, its new self and whether its first axis is the lanes.
        let mut values = ValueMap::<(Value, bool)>::new(body);
        for (&input, mut ty) in body.inputs().iter().zip(body.input_types()) {
            let has_lanes = self.has_lanes(&ty);
            if has_lanes {
                ty.shape[0] = count;
            }
            values.set(input, (b.input(ty), has_lanes));
        }
        for equation in body.equations() {
            let (operands, with_lanes): (Vec<_>, Vec<_>) =
                values.get_all(&equation.inputs).into_iter().unzip();
            let (op, has_lanes) = match &equation.op {
                op if with_lanes.contains(&true) => {
                    (on_lanes(op, &with_lanes, lanes, count)?, true)
                }
                // A shared value that is repeated for each lane.
                Op::Broadcast { shape, axes }
                    if shape.first() == Some(&lanes)
                        && (axes.first() != Some(&0) || b.ty(operands[0]).shape[0] == 1) =>
                {
                    (Op::Broadcast { shape: replaced(shape, 0, count), axes: axes.clone() }, true)
                }
                op => (op.clone(), false),
            };
            let results = b.try_emit(op, &operands).ok()?;
            values
                .set_all(&equation.outputs, results.into_iter().map(|result| (result, has_lanes)));
        }
        Some(b.finish(values.get_all(body.outputs()).into_iter().map(|(value, _)| value).collect()))
    }
}

/// The numbers of the lanes that `mask` marks, followed by -1 up to `count` in all.
fn active_lanes(b: &mut Builder, mask: Value, count: usize) -> Value {
    let ones = b.convert(mask, DType::I32);
    let running =
        b.emit(Op::Cumulative { reducer: Reducer::Sum, axis: 0, reverse: false }, &[ones]);
    let ranks = b.mul(running, ones);
    let places = b.binary_with(BinaryOp::Sub, ranks, 1.0);
    let numbers = b.iota(DType::I32, &b.shape(mask), 0);
    let none = b.full(&ArrayType::new(DType::I32, &[count]), -1.0);
    put_rows(b, none, places, numbers)
}

/// One row of `x`. At index -1 it reads as zeros, which is an idle lane, and is not written.
fn row_window(b: &Builder, x: Value) -> Window {
    let sizes = replaced(&b.shape(x), 0, 1);
    Window { axes: [0][..].into(), sizes, out_of_bounds: OutOfBounds::Drop, unique: false }
}

fn take_rows(b: &mut Builder, x: Value, indices: Value) -> Value {
    let rows = b.emit(Op::Gather(Box::new(row_window(b, x))), &[x, indices]);
    b.reshape(rows, &replaced(&b.shape(x), 0, b.ty(indices).size()))
}

fn put_rows(b: &mut Builder, x: Value, indices: Value, rows: Value) -> Value {
    let updates = b.reshape(rows, &inserted(&b.shape(rows), 1, 1));
    let scatter = Scatter { window: row_window(b, x), combiner: None };
    b.emit(Op::Scatter(Box::new(scatter)), &[x, updates, indices])
}

/// The operation for `count` lanes, if it keeps them apart and on the first axis.
fn on_lanes(op: &Op, with_lanes: &[bool], lanes: usize, count: usize) -> Option<Op> {
    let keeps_lanes = match op {
        Op::Broadcast { shape, axes } if axes[0] == 0 => {
            return Some(Op::Broadcast { shape: replaced(shape, 0, count), axes: axes.clone() });
        }
        Op::Reshape(shape) if shape.first() == Some(&lanes) => {
            return Some(Op::Reshape(replaced(shape, 0, count)));
        }
        Op::Slice(spans) if spans[0] == Span::contiguous(0, lanes) => {
            return Some(Op::Slice([&[Span::contiguous(0, count)], &spans[1..]].concat().into()));
        }
        Op::Pad(padding) => return (padding[0] == Padding::default()).then(|| op.clone()),
        Op::Unary(_) | Op::Binary(_) | Op::Compare(_) | Op::Select => true,
        Op::Convert(_) | Op::Bitcast(_) | Op::Threefry => true,
        Op::Transpose(permutation) => permutation[0] == 0,
        Op::Reverse(axes) | Op::Reduce { axes, .. } => !axes.contains(&0),
        Op::Concatenate { axis } | Op::ArgReduce { axis, .. } | Op::Cumulative { axis, .. } => {
            *axis != 0
        }
        Op::Dot(dot) => dot.batch.iter().all(|axes| axes.first() == Some(&0)),
        _ => false,
    };
    (keeps_lanes && !with_lanes.contains(&false)).then(|| op.clone())
}

impl Task for BatchedLoop {
    fn scratch_bytes(&self) -> usize {
        self.threads.saturating_mul(self.thread_bytes)
    }

    unsafe fn run(&self, shared: &[Pointer], carries: &[Pointer], scratch: Pointer) -> Result<()> {
        let (memory, constants) = (&Memory { shared, scratch }, shared.len() - carries.len());
        pool::run_on(self.threads, self.tiles, &move |tile, thread| {
            let Memory { shared, scratch } = *{ memory };
            let scratch = scratch.wrapping_add(thread * self.thread_bytes);
            let last = self.last.as_ref().filter(|_| tile + 1 == self.tiles);
            // SAFETY: the thread's scratch memory has room for the pointers and then the loop, which
            // was planned for this tile's lanes and writes no others.
            let outcome = unsafe {
                let inputs =
                    std::slice::from_raw_parts_mut(scratch.cast::<Pointer>(), shared.len());
                for ((input, start), advance) in inputs.iter_mut().zip(shared).zip(&self.advances) {
                    *input = start.wrapping_add(tile * advance);
                }
                let scratch = scratch.add(table_bytes(shared.len()));
                last.unwrap_or(&self.whole).run_once(inputs, &inputs[constants..], scratch)
            };
            outcome.expect("only a host call can fail");
        });
        Ok(())
    }
}
