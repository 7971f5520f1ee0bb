//! Turns a graph into a schedule.
//!
//! A value stays a lazy expression, and so fuses into its consumer, unless it has several consumers
//! and is not cheap, is about to be repeated by a broadcast, or has grown too long. Then it gets a
//! nest and a buffer; `fuse` removes the buffer again where it can.

mod accumulate;
mod assemble;
mod convolution;
mod dynamic;
mod indexing;
mod lookup;
pub(super) mod names;
mod reduce;
mod relayout;
mod seams;
mod storing;
mod windows;

use jax_kernels::vector::{Binary, TermId, TermKind};
use jax_kernels::{ElementType, Level};
use smallvec::{SmallVec, smallvec};

use super::lazy::Lazy;
#[cfg(feature = "cranelift")]
use super::native::NativeLoop;
use super::patchwork::Patchwork;
use super::routine::Nothing;
use super::schedule::{BufferId, Call, Home, Origin, Output, Reuse, Schedule, Start, Step};
use crate::ArrayType;
use crate::backend::HostBuffer;
use crate::error::{Result, error};
use crate::ir::{Equation, Graph, Op, Value};
use accumulate::Accumulation;
pub(super) use accumulate::accumulations;
pub(super) use names::element_type;

/// The most terms in a lazy expression. It bounds the work for each operation of the graph.
const MAX_TERMS: usize = 48;
/// Up to this many elements, a nest of its own costs more than computing them again.
pub(super) const FEW_ELEMENTS: usize = 128;

pub(super) type Lazies = SmallVec<[Lazy; 2]>;

/// What is known of a value.
#[derive(Clone)]
enum Form {
    Whole(Lazy),
    Patched(Patchwork),
}

pub(super) struct Lowering<'a> {
    pub graph: &'a Graph,
    pub level: Level,
    schedule: Schedule,
    values: Vec<Option<Form>>,
    /// For each value, the equations and outputs that have yet to use it.
    consumers: Vec<u32>,
    /// For each buffer, the values that loaded it when they were defined.
    lazy_readers: Vec<Vec<Value>>,
}

pub(super) fn lower(graph: &Graph, reuse: Reuse, level: Level) -> Result<Schedule> {
    let mut lowering = Lowering {
        graph,
        level,
        schedule: Schedule::default(),
        values: vec![None; graph.value_count()],
        consumers: count_consumers(graph),
        lazy_readers: Vec::new(),
    };
    for (number, &input) in graph.inputs().iter().enumerate() {
        let ty = graph.ty(input);
        let element = element_type(ty.dtype)?;
        let buffer = lowering.schedule.add_buffer(element, ty.size(), Home::Input(number));
        lowering.values[input.index()] =
            Some(Form::Whole(Lazy::stored(element, &ty.shape, buffer)));
    }
    let mut sums = accumulations(graph, &lowering.consumers);
    // A product with nothing to sum fuses instead.
    sums.retain(|_, sum| sum.depth(graph) > 1);
    let fills = lookup::fills(graph, &lowering.consumers);
    for equation in graph.equations() {
        let results = match (&equation.op, equation.outputs.first().and_then(|y| sums.get(y))) {
            (Op::Dot(_), Some(_)) => continue,
            (_, Some(&Accumulation { product, dot, total })) => {
                let factors = exactly(lowering.operands(&product.inputs));
                let [total] = exactly(lowering.operands(&[total]));
                let shape = total.nest.extents.clone();
                smallvec![lowering.dot(factors, dot, &shape, Some(total))]
            }
            (Op::Select, None) if fills.contains(&equation.inputs[1]) => {
                let operands = lowering.operands(&equation.inputs);
                smallvec![lowering.fill(exactly(operands))]
            }
            (_, None) if let Some(result) = lowering.with_seams(equation)? => {
                let value = equation.outputs[0];
                let form = lowering.form_of(result, lowering.consumers[value.index()]);
                lowering.define(value, form);
                continue;
            }
            (op, None) => {
                if matches!(op, Op::Gather(_)) {
                    lowering.keep_in_memory(equation.inputs[0]);
                }
                let operands = lowering.operands(&equation.inputs);
                lowering.equation(equation, operands)?
            }
        };
        for (&value, result) in equation.outputs.iter().zip(results) {
            lowering.define(value, Form::Whole(result));
        }
    }
    lowering.outputs(reuse);
    Ok(lowering.schedule)
}

/// For each value, the equations and outputs that use it.
pub(super) fn count_consumers(graph: &Graph) -> Vec<u32> {
    let mut counts = vec![0; graph.value_count()];
    let mut last_consumer = vec![usize::MAX; graph.value_count()];
    for (number, equation) in graph.equations().iter().enumerate() {
        for input in equation.inputs.iter().map(|input| input.index()) {
            counts[input] +=
                u32::from(std::mem::replace(&mut last_consumer[input], number) != number);
        }
    }
    graph.outputs().iter().for_each(|output| counts[output.index()] += 1);
    counts
}

/// The operands of an operation that takes exactly `N`.
pub(super) fn exactly<const N: usize>(operands: Lazies) -> [Lazy; N] {
    let mut operands = operands.into_iter();
    std::array::from_fn(|_| operands.next().expect("the graph is well typed"))
}

impl Lowering<'_> {
    /// The expressions of one consumer's operands.
    fn operands(&mut self, inputs: &[Value]) -> Lazies {
        let operands = self.peek(inputs);
        self.release(inputs);
        operands
    }

    fn peek(&mut self, values: &[Value]) -> Lazies {
        values.iter().map(|&value| self.make_whole(value)).collect()
    }

    /// The value as one expression, which its later consumers get too.
    fn make_whole(&mut self, value: Value) -> Lazy {
        let lazy = match self.values[value.index()].take().expect("it is defined") {
            Form::Whole(lazy) => lazy,
            Form::Patched(patchwork) => {
                let lazy = self.assemble(patchwork);
                self.note_reader(value, &lazy);
                lazy
            }
        };
        self.values[value.index()] = Some(Form::Whole(lazy.clone()));
        lazy
    }

    /// Stores a value for all its consumers, so that what it was computed from can be overwritten.
    fn keep_in_memory(&mut self, value: Value) {
        let lazy = self.make_whole(value);
        if lazy.view().is_none() {
            let stored = self.in_memory(lazy);
            self.define(value, Form::Whole(stored));
        }
    }

    /// Counts off one consumer of each of its operands.
    fn release(&mut self, inputs: &[Value]) {
        let mut distinct: SmallVec<[Value; 4]> = inputs.into();
        distinct.sort_unstable();
        distinct.dedup();
        for input in distinct.into_iter().map(Value::index) {
            self.consumers[input] -= 1;
            if self.consumers[input] == 0 {
                self.values[input] = None;
            }
        }
    }

    fn define(&mut self, value: Value, form: Form) {
        let form = match form {
            Form::Whole(lazy) if self.consumers[value.index()] > 1 => Form::Whole(self.cheap(lazy)),
            other => other,
        };
        match &form {
            Form::Whole(lazy) => self.note_reader(value, lazy),
            Form::Patched(x) => x.lazies().for_each(|lazy| self.note_reader(value, lazy)),
        }
        self.values[value.index()] = Some(form);
    }

    fn note_reader(&mut self, value: Value, lazy: &Lazy) {
        self.lazy_readers.resize_with(self.schedule.buffers.len(), Vec::new);
        for load in lazy.nest.reads() {
            let buffer = self.base_of(load.buffer);
            self.lazy_readers[buffer].push(value);
        }
    }

    fn equation(&mut self, equation: &Equation, operands: Lazies) -> Result<Lazies> {
        let graph = self.graph;
        let types = equation.outputs.iter().map(|&output| graph.ty(output));
        if types.clone().all(|ty| ty.size() == 0) && !equation.op.has_effects() {
            return types.map(zeros).collect();
        }
        let results: SmallVec<[&ArrayType; 2]> = types.collect();
        let result = match &equation.op {
            Op::Threefry => {
                let words = self.prepare::<4>(exactly(operands));
                let word = |word| {
                    Lazy::combine(words.clone(), ElementType::U32, |ids| {
                        TermKind::Threefry(word, ids)
                    })
                };
                return Ok(smallvec![word(0), word(1)]);
            }
            Op::Sort { axis, keys } => return self.sort(operands, *axis, *keys),
            Op::Cond(branches) => return self.cond(operands, branches, &results),
            #[cfg(feature = "cranelift")]
            op if let Some(task) = NativeLoop::compile(op, graph, &equation.inputs, self.level) => {
                return self.native_loop(operands, task, &results);
            }
            Op::Scan(scan) => return self.scan(operands, scan, &results),
            Op::While(params) => return self.while_loop(operands, params),
            Op::HostCall(call) => return self.host_call(operands, call, &equation.inputs),
            Op::Barrier => {
                let results = operands.into_iter().map(|x| self.in_memory(x)).collect();
                self.schedule.steps.push(Step::Barrier);
                return Ok(results);
            }
            Op::Linalg(_)
            | Op::Fft(..)
            | Op::Constrain(_)
            | Op::ShardMap(_)
            | Op::Collective(_)
            | Op::StopGradient
            | Op::Checkpoint { .. }
            | Op::CustomJvp(_)
            | Op::CustomTranspose(_)
            | Op::Assert(_)
            | Op::Print(_) => {
                return Err(error!(Compile, "{} reached the engine", equation.op.name()));
            }
            op => self.single_result(op, operands, results[0])?,
        };
        Ok(smallvec![result])
    }

    fn single_result(&mut self, op: &Op, operands: Lazies, ty: &ArrayType) -> Result<Lazy> {
        let element = element_type(ty.dtype)?;
        let only = |operands| {
            let [x] = exactly(operands);
            x
        };
        Ok(match op {
            Op::Scalar(scalar) => {
                Lazy::leaf(element, &[], TermKind::Constant(names::bits(*scalar)))
            }
            Op::Constant(constant) => {
                let home = Home::Constant(self.schedule.constants.len());
                self.schedule.constants.push(HostBuffer::copy_of(&constant.bytes)?);
                Lazy::stored(element, &ty.shape, self.schedule.add_buffer(element, ty.size(), home))
            }
            Op::Iota { axis, .. } => Lazy::iota(&ty.shape, *axis).convert(element),

            Op::Unary(op) => {
                let op = names::unary(*op);
                self.apply(exactly(operands), element, |[x]| TermKind::Unary(op, x))
            }
            Op::Binary(op) => self.binary(names::binary(*op), exactly(operands)),
            Op::Compare(op) => {
                let op = names::comparison(*op);
                self.apply(exactly(operands), element, |ids| TermKind::Compare(op, ids))
            }
            Op::Select => self.apply(exactly(operands), element, TermKind::Select),
            Op::Convert(_) => self.apply(exactly(operands), element, |[x]| TermKind::Convert(x)),
            Op::Bitcast(_) => self.apply(exactly(operands), element, |[x]| TermKind::Bitcast(x)),

            Op::Broadcast { shape, axes } => only(operands).broadcast(shape, axes),
            Op::Reshape(shape) => self.reshape(only(operands), shape),
            Op::Transpose(permutation) => only(operands).transpose(permutation),
            Op::Slice(spans) => only(operands).slice(spans),
            Op::Reverse(axes) => only(operands).reverse(axes),

            Op::Reduce { reducer, axes } => {
                self.reduce(only(operands), names::reduction(*reducer), axes)
            }
            Op::ArgReduce { extremum, axis, .. } => {
                self.arg_reduce(only(operands), *extremum, *axis).convert(element)
            }
            Op::Cumulative { reducer, axis, reverse } => {
                self.cumulative(only(operands), *reducer, *axis, *reverse)
            }
            Op::Dot(dot) => self.dot(exactly(operands), dot, &ty.shape, None),
            Op::TopK { k } => self.top_k(only(operands), *k, &ty.shape),
            Op::Convolution(axes) => self.convolution(exactly(operands), axes, &ty.shape),
            Op::ReduceWindow { reducer, slides } => {
                self.reduce_window(only(operands), names::reduction(*reducer), slides)
            }
            Op::ArgReduceWindow { extremum, slides } => {
                self.arg_reduce_window(only(operands), *extremum, slides)
            }
            Op::Gather(window) => self.gather(operands, window, &ty.shape),
            Op::Scatter(scatter) => self.scatter(operands, scatter),
            _ => unreachable!("another method lowers {}", op.name()),
        })
    }

    fn outputs(&mut self, reuse: Reuse) {
        for (number, &output) in self.graph.outputs().iter().enumerate() {
            let lazy = self.make_whole(output);
            let bytes = lazy.size() * lazy.element().size();
            let filled = self.filled_buffer(&lazy);
            let origin = match filled.map(|buffer| self.schedule.buffers[buffer].home) {
                Some(Home::Input(input)) if reuse.may_forward(input, number) => {
                    Origin::Forwarded(input)
                }
                home => {
                    let own = filled.filter(|_| home == Some(Home::Temporary));
                    let buffer = own.unwrap_or_else(|| self.store_new(lazy));
                    self.schedule.buffers[buffer].home = Home::Output(number);
                    Origin::Fresh
                }
            };
            self.schedule.outputs.push(Output { bytes, origin });
        }
    }

    /// Applies an elementwise operation.
    pub fn apply<const N: usize>(
        &mut self,
        operands: [Lazy; N],
        element: ElementType,
        kind: impl FnOnce([TermId; N]) -> TermKind,
    ) -> Lazy {
        Lazy::combine(self.prepare(operands), element, kind)
    }

    pub fn binary(&mut self, operation: Binary, operands: [Lazy; 2]) -> Lazy {
        let element = operands[0].element();
        self.apply(operands, element, |ids| TermKind::Binary(operation, ids))
    }

    /// Puts in memory those operands of an elementwise operation that should not be fused into it.
    fn prepare<const N: usize>(&mut self, operands: [Lazy; N]) -> [Lazy; N] {
        let varying = operands.iter().fold(0, |axes, x| axes | x.varying_axes());
        let terms: usize = operands.iter().map(|x| x.nest.terms.len()).sum();
        operands.map(|x| match terms >= MAX_TERMS && x.nest.terms.len() * N >= MAX_TERMS {
            true => self.in_memory(x),
            false => self.without_repetition(x, varying),
        })
    }

    pub fn call(&mut self, call: Call) {
        self.schedule.steps.push(Step::Call(call));
    }

    /// Keeps the steps that have written `earlier` before all that will use `later`.
    fn settle(&mut self, earlier: BufferId, later: BufferId) {
        let [inputs, outputs] = [earlier, later].map(|buffer| vec![Start::of(buffer)]);
        self.call(Call { task: Box::new(Nothing), inputs, outputs });
    }
}

pub(super) fn zeros(ty: &ArrayType) -> Result<Lazy> {
    Ok(Lazy::leaf(element_type(ty.dtype)?, &ty.shape, TermKind::Constant(0)))
}
