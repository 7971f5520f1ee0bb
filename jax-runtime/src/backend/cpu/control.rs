//! Branches and loops: calls whose bodies are routines of their own.
//!
//! A carry is one buffer, which the call updates. A body that cannot write the new value over the
//! old one writes it to a spare buffer, and the two swap roles.

use std::sync::Arc;

use jax_kernels::{ElementType, Level};
use rustc_hash::{FxHashMap, FxHashSet};

use super::batched_loop::BatchedLoop;
use super::lazy::Lazy;
use super::lower::{FEW_ELEMENTS, Lazies, Lowering};
use super::routine::{Pointer, Routine, Task, aligned, table_bytes};
use super::schedule::{Call, Origin, Reuse, Start};
use crate::ArrayType;
use crate::error::Result;
use crate::ir::{Graph, Op, Scan, While};

impl Lowering<'_> {
    pub(super) fn scan(
        &mut self,
        operands: Lazies,
        scan: &Scan,
        types: &[&ArrayType],
    ) -> Result<Lazies> {
        let carried: Vec<_> = (scan.constants..).take(scan.carries).map(Some).collect();
        let (inputs, outputs, results) = self.pass_operands(operands, &carried, types)?;
        let body = Body::compile(&scan.body, &carried, self.level)?;
        let graph = &scan.body;
        let values = graph.inputs().iter().chain(graph.outputs()).enumerate();
        let (xs, ys) = (scan.constants + scan.carries..inputs.len(), inputs.len() + scan.carries..);
        let rows = values
            .filter(|(entry, _)| xs.contains(entry) || ys.contains(entry))
            .map(|(entry, &value)| (entry, graph.ty(value).bytes() as isize))
            .collect();
        let task = Box::new(ScanLoop { body, rows, length: scan.length, reverse: scan.reverse });
        self.call(Call { task, inputs, outputs });
        Ok(results)
    }

    pub(super) fn while_loop(&mut self, operands: Lazies, params: &While) -> Result<Lazies> {
        let carried = carries_of(params);
        let types: Vec<_> = params.body.outputs().iter().map(|&y| params.body.ty(y)).collect();
        let (inputs, outputs, results) = self.pass_operands(operands, &carried, &types)?;
        let task: Box<dyn Task> = match BatchedLoop::compile(params, self.level)? {
            Some(batched) => Box::new(batched),
            None => Box::new(WhileLoop {
                condition: Routine::compile(&params.condition, Reuse::Donated(&[]), self.level)?,
                body: Body::compile(&params.body, &carried, self.level)?,
            }),
        };
        self.call(Call { task, inputs, outputs });
        Ok(results)
    }

    #[cfg(feature = "cranelift")]
    pub(super) fn native_loop(
        &mut self,
        operands: Lazies,
        task: super::native::NativeLoop,
        types: &[&ArrayType],
    ) -> Result<Lazies> {
        let carried: Vec<_> = task.carry.clone().map(Some).collect();
        let (inputs, outputs, results) = self.pass_operands(operands, &carried, types)?;
        self.call(Call { task: Box::new(task), inputs, outputs });
        Ok(results)
    }

    pub(super) fn cond(
        &mut self,
        mut operands: Lazies,
        branches: &[Arc<Graph>],
        types: &[&ArrayType],
    ) -> Result<Lazies> {
        let index = operands.remove(0);
        let is_boolean = index.element() == ElementType::Bool;
        let index = self.contiguous(index);
        let carried = updated_arguments(branches);
        let (mut inputs, outputs, results) = self.pass_operands(operands, &carried, types)?;
        inputs.push(index);
        let compile = |branch: &Arc<Graph>| Body::compile(branch, &carried, self.level);
        let branches = branches.iter().map(compile).collect::<Result<_>>()?;
        self.call(Call { task: Box::new(Branch { branches, is_boolean }), inputs, outputs });
        Ok(results)
    }

    /// The inputs, outputs and results of a call, where output `j` starts as operand `carried[j]`.
    fn pass_operands(
        &mut self,
        operands: Lazies,
        carried: &[Option<usize>],
        types: &[&ArrayType],
    ) -> Result<(Vec<Start>, Vec<Start>, Lazies)> {
        let mut is_carry = vec![false; operands.len()];
        carried.iter().flatten().for_each(|&input| is_carry[input] = true);
        // What is only read comes first, so that it may read a carry's old buffer. A part of that
        // buffer is copied, since the call would otherwise need a copy of all of it.
        let updated: FxHashSet<_> = outputs_and_inputs(carried)
            .filter_map(|(_, input)| self.filled_buffer(&operands[input]))
            .collect();
        let read = (operands.iter().zip(is_carry)).map(|(x, is_carry)| {
            let is_part = self.filled_buffer(x).is_none()
                && x.view().is_some_and(|view| updated.contains(&self.base_of(view.buffer)));
            (!is_carry).then(|| {
                let x = if is_part { self.copy(x.clone()) } else { x.clone() };
                self.contiguous(x)
            })
        });
        let read: Vec<_> = read.collect();
        let inputs: Vec<_> = (operands.iter().zip(read))
            .map(|(x, start)| start.unwrap_or_else(|| Start::of(self.updatable(x.clone()))))
            .collect();
        let (mut outputs, mut results) = self.results(types.iter().copied())?;
        for (output, input) in outputs_and_inputs(carried) {
            let x = &operands[input];
            outputs[output] = inputs[input];
            results[output] = Lazy::stored(x.element(), x.shape(), inputs[input].buffer);
        }
        Ok((inputs, outputs, results))
    }
}

pub(super) fn carries_of(params: &While) -> Vec<Option<usize>> {
    (params.constants..params.body.inputs().len()).map(Some).collect()
}

/// Each carried output with its input.
fn outputs_and_inputs(carried: &[Option<usize>]) -> impl Iterator<Item = (usize, usize)> {
    carried.iter().enumerate().filter_map(|(output, input)| Some((output, (*input)?)))
}

/// For each result, a large argument that some branch returns as it is or with parts updated.
/// Carrying it spares that branch a copy.
fn updated_arguments(branches: &[Arc<Graph>]) -> Vec<Option<usize>> {
    let mut carried = vec![None; branches[0].outputs().len()];
    let mut is_taken = vec![false; branches[0].inputs().len()];
    for branch in branches {
        let mut sources: FxHashMap<_, _> = branch.inputs().iter().copied().zip(0..).collect();
        for equation in branch.equations().iter().filter(|e| matches!(e.op, Op::Scatter(_))) {
            if let Some(&input) = sources.get(&equation.inputs[0]) {
                sources.insert(equation.outputs[0], input);
            }
        }
        for (output, carried) in branch.outputs().iter().zip(&mut carried) {
            if let Some(&input) = sources.get(output)
                && carried.is_none()
                && branch.ty(*output).size() > FEW_ELEMENTS
                && !std::mem::replace(&mut is_taken[input], true)
            {
                *carried = Some(input);
            }
        }
    }
    carried
}

/// A routine with carries. Its scratch memory has its table, the spare buffers and its workspace.
pub(super) struct Body {
    routine: Routine,
    spares: Vec<Spare>,
    workspace_offset: usize,
}

/// A carry that has two buffers.
struct Spare {
    input: usize,
    output: usize,
    bytes: usize,
    offset: usize,
}

/// A body that is running, with the pointers to its inputs and then its outputs.
struct Running<'a> {
    body: &'a Body,
    table: &'a mut [Pointer],
    inputs: usize,
    workspace: Pointer,
}

impl Body {
    pub fn compile(graph: &Graph, carried: &[Option<usize>], level: Level) -> Result<Self> {
        let routine = Routine::compile(graph, Reuse::Carried(carried), level)?;
        let mut end = table_bytes(graph.inputs().len() + graph.outputs().len());
        let spares = outputs_and_inputs(carried)
            .filter(|&(output, _)| routine.outputs()[output].origin == Origin::Fresh)
            .map(|(output, input)| {
                let (bytes, offset) = (routine.outputs()[output].bytes, end);
                end = end.saturating_add(aligned(bytes));
                Spare { input, output, bytes, offset }
            })
            .collect();
        Ok(Self { routine, spares, workspace_offset: end })
    }

    pub fn scratch_bytes(&self) -> usize {
        self.workspace_offset.saturating_add(self.routine.workspace_bytes())
    }

    /// # Safety
    ///
    /// As for `start`.
    pub unsafe fn run_once(
        &self,
        inputs: &[Pointer],
        outputs: &[Pointer],
        scratch: Pointer,
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            let mut running = self.start(inputs, outputs, scratch);
            running.step()?;
            running.finish(outputs);
        }
        Ok(())
    }

    /// # Safety
    ///
    /// As for [`Task::run`], with each carried output the same pointer as its input.
    unsafe fn start(
        &self,
        inputs: &[Pointer],
        outputs: &[Pointer],
        scratch: Pointer,
    ) -> Running<'_> {
        let count = inputs.len() + outputs.len();
        // SAFETY: the scratch memory begins with room for the table.
        let table = unsafe { std::slice::from_raw_parts_mut(scratch.cast(), count) };
        table[..inputs.len()].copy_from_slice(inputs);
        table[inputs.len()..].copy_from_slice(outputs);
        for spare in &self.spares {
            table[inputs.len() + spare.output] = scratch.wrapping_add(spare.offset);
        }
        let workspace = scratch.wrapping_add(self.workspace_offset);
        Running { body: self, table, inputs: inputs.len(), workspace }
    }
}

impl Running<'_> {
    /// # Safety
    ///
    /// The table's pointers are valid for the routine.
    #[inline]
    unsafe fn step(&mut self) -> Result<()> {
        let (inputs, outputs) = self.table.split_at_mut(self.inputs);
        // SAFETY: an output is its input only where the routine planned that.
        unsafe { self.body.routine.run(inputs, outputs, self.workspace)? };
        for spare in &self.body.spares {
            std::mem::swap(&mut inputs[spare.input], &mut outputs[spare.output]);
        }
        Ok(())
    }

    /// Brings home the carries that are in their spare buffers.
    ///
    /// # Safety
    ///
    /// `outputs` are those that the body was started with.
    unsafe fn finish(self, outputs: &[Pointer]) {
        for spare in &self.body.spares {
            let (current, home) = (self.table[spare.input], outputs[spare.output]);
            if current != home {
                // SAFETY: they are the carry's two buffers.
                unsafe { home.copy_from_nonoverlapping(current, spare.bytes) };
            }
        }
    }
}

struct ScanLoop {
    body: Body,
    /// The table's entries for `xs` and `ys`, each with the size of a row.
    rows: Vec<(usize, isize)>,
    length: usize,
    reverse: bool,
}

impl Task for ScanLoop {
    fn scratch_bytes(&self) -> usize {
        self.body.scratch_bytes()
    }

    unsafe fn run(&self, inputs: &[Pointer], outputs: &[Pointer], scratch: Pointer) -> Result<()> {
        let advance = |table: &mut [Pointer], rows: isize| {
            for &(entry, bytes) in &self.rows {
                table[entry] = table[entry].wrapping_offset(rows * bytes);
            }
        };
        let (first, direction) = if self.reverse { (self.length as isize - 1, -1) } else { (0, 1) };
        // SAFETY: the caller's promise; each step sees one of the `length` rows.
        unsafe {
            let mut running = self.body.start(inputs, outputs, scratch);
            advance(running.table, first);
            for _ in 0..self.length {
                running.step()?;
                advance(running.table, direction);
            }
            running.finish(outputs);
        }
        Ok(())
    }
}

/// The condition runs in the body's workspace, after a line for its result.
struct WhileLoop {
    condition: Routine,
    body: Body,
}

impl Task for WhileLoop {
    fn scratch_bytes(&self) -> usize {
        let condition = self.condition.workspace_bytes().saturating_add(aligned(1));
        self.body.scratch_bytes().max(self.body.workspace_offset.saturating_add(condition))
    }

    unsafe fn run(&self, inputs: &[Pointer], outputs: &[Pointer], scratch: Pointer) -> Result<()> {
        // SAFETY: the caller's promise; the condition takes the body's inputs and overwrites none.
        unsafe {
            let mut running = self.body.start(inputs, outputs, scratch);
            loop {
                let (current, flag) = (&running.table[..inputs.len()], running.workspace);
                self.condition.run(current, &[flag], flag.add(aligned(1)))?;
                let holds = match self.condition.outputs()[0].origin {
                    Origin::Forwarded(input) => *current[input],
                    _ => *flag,
                };
                if holds == 0 {
                    break;
                }
                running.step()?;
            }
            running.finish(outputs);
        }
        Ok(())
    }
}

/// Its last input is the index.
struct Branch {
    branches: Vec<Body>,
    is_boolean: bool,
}

impl Task for Branch {
    fn scratch_bytes(&self) -> usize {
        self.branches.iter().map(Body::scratch_bytes).fold(0, usize::max)
    }

    unsafe fn run(&self, inputs: &[Pointer], outputs: &[Pointer], scratch: Pointer) -> Result<()> {
        let (&index, arguments) = inputs.split_last().expect("there is an index");
        // SAFETY: the caller's promise; the index is a boolean or an `i32`.
        unsafe {
            let index = if self.is_boolean { i32::from(*index) } else { *index.cast::<i32>() };
            let branch = &self.branches[(index.max(0) as usize).min(self.branches.len() - 1)];
            branch.run_once(arguments, outputs, scratch)
        }
    }
}
