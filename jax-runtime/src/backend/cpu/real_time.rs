//! Runs a graph on the caller's own slices, with no allocation, lock or other thread.
//!
//! The graph is compiled as the body of a branch is, so no result is an argument in disguise, and
//! state is a carry. All the memory that a run needs is taken, and touched, beforehand.

use jax_kernels::pool;

use super::Cpu;
use super::control::Body;
use super::routine::{Pointer, table_bytes};
use crate::backend::HostBuffer;
use crate::backend::host_buffer::Block;
use crate::error::{Result, error};
use crate::ir::{Graph, Op};
use crate::passes::linalg::{Means, without_linalg};
use crate::{ArrayType, DType, Element};

/// A host call keeps the views of this many operands, and as many results, on the stack.
const MOST_HOST_ARRAYS: usize = 4;

/// A compiled graph with its workspace, which begins with the pointers to the inputs and outputs.
pub(crate) struct Plan {
    body: Body,
    /// The dtype and size in bytes of each input, and then of each output.
    slots: Box<[(DType, usize)]>,
    inputs: usize,
    /// The first this many outputs take the place of the first inputs.
    states: usize,
    workspace: Block,
}

/// Where a slice was to go, and what it was.
#[derive(Clone, Copy)]
pub(crate) struct Misfit {
    pub role: Role,
    /// The position among the inputs, or for a result among the outputs.
    pub position: usize,
    pub dtype: DType,
    pub length: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    State,
    Argument,
    Result,
}

/// A run whose slices are being gathered. It borrows them all for `'a`.
pub(crate) struct Binding<'a> {
    plan: &'a mut Plan,
    /// For each role, the number of the next slot.
    next: [usize; 3],
}

impl Plan {
    /// The first `states` outputs of `graph` have the types of its first inputs.
    pub fn compile(graph: &Graph, states: usize) -> Result<Self> {
        let (inputs, outputs) = (graph.input_types(), graph.output_types());
        assert_eq!(inputs[..states], outputs[..states], "state keeps its type");
        let slot = |ty: &ArrayType| (ty.dtype, ty.bytes());
        let slots: Box<[_]> = inputs.iter().chain(&outputs).map(slot).collect();
        let body = pool::planning_for_one(|| {
            let expanded = without_linalg(graph, Means::RealTimeKernels)?;
            let graph = expanded.as_deref().unwrap_or(graph);
            check_host_calls(graph)?;
            let real = super::for_vector_programs(graph)?;
            let carried: Vec<_> = (0..states).map(Some).collect();
            Body::compile(real.as_deref().unwrap_or(graph), &carried, Cpu::new()?.level)
        })?;
        let bytes = table_bytes(slots.len()).saturating_add(body.scratch_bytes());
        let workspace = Block::new(bytes)?;
        // SAFETY: the block has this many bytes. Writing them spares the first run its page faults.
        unsafe { workspace.start().write_bytes(0, bytes) };
        Ok(Self { body, slots, inputs: inputs.len(), states, workspace })
    }

    #[inline]
    pub fn bind(&mut self) -> Binding<'_> {
        let next = [0, self.states, self.inputs + self.states];
        Binding { plan: self, next }
    }

    /// For each role, the number of the slot after its last.
    #[inline]
    fn ends(&self) -> [usize; 3] {
        [self.states, self.inputs, self.slots.len()]
    }

    #[inline]
    fn table(&mut self) -> &mut [Pointer] {
        // SAFETY: the block is aligned, initialised, and begins with room for the table.
        unsafe { std::slice::from_raw_parts_mut(self.workspace.start().cast(), self.slots.len()) }
    }
}

fn check_host_calls(graph: &Graph) -> Result<()> {
    for equation in graph.equations() {
        equation.op.bodies().iter().try_for_each(|body| check_host_calls(body))?;
        let Op::HostCall(call) = &equation.op else { continue };
        let is_wide = equation.inputs.len().max(call.results.len()) > MOST_HOST_ARRAYS;
        let too_wide = is_wide.then_some("has more than four operands or results, which allocates");
        if let Some(obstacle) = call.kernel.obstacle_to_real_time().or(too_wide) {
            let name = call.kernel.name();
            return Err(error!(Unsupported, "no real-time call is possible: `{name}` {obstacle}")
                .at(equation.location));
        }
    }
    Ok(())
}

impl<'a> Binding<'a> {
    #[inline]
    pub fn read<T: Element>(&mut self, elements: &'a [T]) -> Result<(), Misfit> {
        let start = elements.as_ptr().cast_mut().cast();
        self.fill(Role::Argument, T::DTYPE, start, size_of_val(elements))
    }

    #[inline]
    pub fn write<T: Element>(&mut self, role: Role, elements: &'a mut [T]) -> Result<(), Misfit> {
        self.fill(role, T::DTYPE, elements.as_mut_ptr().cast(), size_of_val(elements))
    }

    /// Binds the next input to the data of an array of `dtype`.
    #[inline]
    pub fn read_buffer(&mut self, dtype: DType, data: &'a HostBuffer) -> Result<(), Misfit> {
        self.fill(Role::Argument, dtype, data.bytes().as_ptr().cast_mut(), data.bytes().len())
    }

    /// Binds the next output to the data of an array of `dtype`.
    #[inline]
    pub fn write_buffer(&mut self, dtype: DType, data: &'a mut HostBuffer) -> Result<(), Misfit> {
        let bytes = data.bytes_mut();
        self.fill(Role::Result, dtype, bytes.as_mut_ptr(), bytes.len())
    }

    /// How many slices of each role are still to be bound.
    #[inline]
    pub fn missing(&self) -> [usize; 3] {
        let ends = self.plan.ends();
        [0, 1, 2].map(|role| ends[role] - self.next[role])
    }

    #[inline]
    fn fill(
        &mut self,
        role: Role,
        dtype: DType,
        start: Pointer,
        bytes: usize,
    ) -> Result<(), Misfit> {
        let (slot, inputs) = (self.next[role as usize], self.plan.inputs);
        if slot == self.plan.ends()[role as usize] || self.plan.slots[slot] != (dtype, bytes) {
            let position = if role == Role::Result { slot - inputs } else { slot };
            return Err(Misfit { role, position, dtype, length: bytes / dtype.size() });
        }
        self.next[role as usize] += 1;
        self.plan.table()[slot] = start;
        if role == Role::State {
            self.plan.table()[inputs + slot] = start;
        }
        Ok(())
    }

    /// # Panics
    ///
    /// If a slice is [missing](Self::missing).
    #[inline]
    pub fn run(self) -> Result<()> {
        assert!(self.next == self.plan.ends(), "every slice is bound");
        let Plan { body, slots, inputs, workspace, .. } = self.plan;
        // SAFETY: each pointer of the table starts a slice of its slot's dtype and size, which is
        // borrowed until now, and mutably if it is written. Kernels need no more than the alignment
        // of a real element, and store only 0 or 1 in a boolean.
        pool::serially(|| unsafe {
            let table = std::slice::from_raw_parts(workspace.start().cast(), slots.len());
            let (inputs, outputs) = table.split_at(*inputs);
            body.run_once(inputs, outputs, workspace.start().add(table_bytes(slots.len())))
        })
    }
}
