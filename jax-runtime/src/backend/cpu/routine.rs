//! A compiled graph: tasks in order, on memory that the caller provides.
//!
//! Running a routine allocates nothing and changes nothing in it, so many threads can at once.

use jax_kernels::vector::{Nest, Program};
use jax_kernels::{Level, StridedCopy};

use super::lower::{FEW_ELEMENTS, lower};
use super::schedule::{Buffer, Call, Home, Output, Reuse, Start, Step, copy_source};
use super::{fuse, memory, pairs, tile};
use crate::backend::HostBuffer;
use crate::backend::host_buffer::ALIGNMENT;
use crate::error::Result;
use crate::ir::Graph;

pub(super) type Pointer = *mut u8;

/// Planned work on memory.
pub(super) trait Task: Send + Sync + 'static {
    fn scratch_bytes(&self) -> usize;

    /// # Safety
    ///
    /// The pointers start the views that the task was planned for, and no other thread writes those
    /// or reads what it writes. `scratch` is aligned and has `scratch_bytes` initialised bytes.
    unsafe fn run(&self, inputs: &[Pointer], outputs: &[Pointer], scratch: Pointer) -> Result<()>;
}

/// The task of a call that only orders other steps.
pub(super) struct Nothing;

impl Task for Nothing {
    fn scratch_bytes(&self) -> usize {
        0
    }

    unsafe fn run(&self, _: &[Pointer], _: &[Pointer], _: Pointer) -> Result<()> {
        Ok(())
    }
}

/// Rounds a size up so that what follows it is aligned.
pub(super) fn aligned(bytes: usize) -> usize {
    bytes.checked_next_multiple_of(ALIGNMENT).unwrap_or(usize::MAX)
}

/// The room for `count` pointers.
pub(super) fn table_bytes(count: usize) -> usize {
    aligned(count * size_of::<Pointer>())
}

/// The workspace has the pointers for the current task, and then the arena.
pub(super) struct Routine {
    instructions: Vec<Instruction>,
    constants: Vec<HostBuffer>,
    outputs: Vec<Output>,
    arena_offset: usize,
    arena_bytes: usize,
}

struct Instruction {
    task: Box<dyn Task>,
    /// The inputs and then the outputs.
    places: Box<[Place]>,
    inputs: usize,
    scratch_offset: usize,
}

struct Place {
    base: Base,
    /// In bytes.
    offset: isize,
}

enum Base {
    Arena,
    Input(usize),
    Output(usize),
    Constant(usize),
    /// The pointer that is stored at this offset in the arena.
    Indirect(usize),
}

impl Routine {
    pub fn compile(graph: &Graph, reuse: Reuse, level: Level) -> Result<Self> {
        let mut schedule = lower(graph, reuse, level)?;
        fuse::fuse(&mut schedule);
        tile::plan(&mut schedule);
        let sharing = memory::share(&mut schedule, reuse);
        schedule.steps.iter_mut().flat_map(Step::nests_mut).for_each(pairs::join);
        let buffers = &schedule.buffers;
        let calls: Vec<_> =
            schedule.steps.into_iter().map(|step| as_call(step, buffers, level)).collect();
        let scratch_bytes: Vec<_> = calls
            .iter()
            .map(|call| call.as_ref().map_or(0, |call| call.task.scratch_bytes()))
            .collect();
        let packing = sharing.pack(buffers, &scratch_bytes);
        let place = |start: &Start| {
            let owner = sharing.owner[start.buffer];
            let offset = start.offset * buffers[start.buffer].element.size() as isize;
            let base = match buffers[owner].home {
                Home::Input(input) => Base::Input(input),
                Home::Output(output) => Base::Output(output),
                Home::Constant(constant) => Base::Constant(constant),
                Home::Temporary => Base::Arena,
                Home::Window { address, .. } => Base::Indirect(packing.buffer_offsets[address]),
            };
            Place { base, offset: offset.wrapping_add_unsigned(packing.buffer_offsets[owner]) }
        };
        let instruction = |(call, &scratch_offset): (Option<Call>, _)| {
            let Call { task, inputs, outputs } = call?;
            let places = inputs.iter().chain(&outputs).map(place).collect();
            Some(Instruction { task, places, inputs: inputs.len(), scratch_offset })
        };
        let instructions: Vec<_> =
            calls.into_iter().zip(&packing.scratch_offsets).filter_map(instruction).collect();
        let most_places = instructions.iter().map(|instruction| instruction.places.len()).max();
        Ok(Self {
            instructions,
            constants: schedule.constants,
            outputs: schedule.outputs,
            arena_offset: table_bytes(most_places.unwrap_or(0)),
            arena_bytes: packing.bytes,
        })
    }

    pub fn outputs(&self) -> &[Output] {
        &self.outputs
    }

    pub fn workspace_bytes(&self) -> usize {
        self.arena_offset.saturating_add(self.arena_bytes)
    }

    /// # Safety
    ///
    /// The inputs are row-major arrays of the graph's types, which nothing else writes meanwhile.
    /// Each output is provided as its [`Origin`](super::schedule::Origin) says, for this run alone.
    /// So is `workspace`, which is aligned and has `workspace_bytes` initialised bytes.
    #[inline]
    pub unsafe fn run(
        &self,
        inputs: &[Pointer],
        outputs: &[Pointer],
        workspace: Pointer,
    ) -> Result<()> {
        let arena = workspace.wrapping_add(self.arena_offset);
        for Instruction { task, places, inputs: count, scratch_offset } in &self.instructions {
            // SAFETY: the workspace begins with room for the pointers of any instruction.
            let pointers =
                unsafe { std::slice::from_raw_parts_mut(workspace.cast(), places.len()) };
            for (pointer, place) in pointers.iter_mut().zip(places) {
                let base = match place.base {
                    Base::Arena => arena,
                    Base::Input(input) => inputs[input],
                    Base::Output(output) => outputs[output],
                    Base::Constant(constant) => {
                        self.constants[constant].bytes().as_ptr().cast_mut()
                    }
                    // SAFETY: the memory plan gave the pointer this aligned place in the arena.
                    Base::Indirect(offset) => unsafe { *arena.add(offset).cast() },
                };
                *pointer = base.wrapping_offset(place.offset);
            }
            let (read, written) = pointers.split_at(*count);
            // SAFETY: the memory plan keeps apart the buffers and scratch memory that are in use.
            unsafe { task.run(read, written, arena.add(*scratch_offset))? };
        }
        Ok(())
    }
}

/// Compiles a step, unless it has nothing left to do.
fn as_call(step: Step, buffers: &[Buffer], level: Level) -> Option<Call> {
    match step {
        Step::Call(call) => Some(call),
        Step::Barrier => None,
        _ if step.nests().iter().all(|nest| nest.sinks.is_empty()) => None,
        Step::Group(group) => Some(group.compile(buffers, level)),
        Step::Nest(nest) => Some(compile_nest(&nest, level)),
    }
}

fn compile_nest(nest: &Nest, level: Level) -> Call {
    let sink = &nest.sinks[0];
    if let Some(source) = copy_source(nest).filter(|_| nest.points() > FEW_ELEMENTS) {
        let size = nest.terms[sink.term].element.size();
        let task = StridedCopy::new(size, &nest.extents, &source.strides, &sink.target.strides);
        let (inputs, outputs) = (vec![source.into()], vec![(&sink.target).into()]);
        return Call { task: Box::new(task), inputs, outputs };
    }
    let program = Program::compile(nest, level);
    let inputs =
        program.streams().iter().filter_map(|stream| stream.buffer).map(Start::of).collect();
    Call { task: Box::new(program), inputs, outputs: Vec::new() }
}

/// Its inputs are the buffers of all its streams, read or written.
impl Task for Program {
    fn scratch_bytes(&self) -> usize {
        Program::scratch_bytes(self)
    }

    unsafe fn run(&self, inputs: &[Pointer], _: &[Pointer], scratch: Pointer) -> Result<()> {
        let mut buffers = inputs.iter().copied();
        let starts = self
            .streams()
            .iter()
            .map(|stream| stream.buffer.and_then(|_| buffers.next()).unwrap_or_default());
        // SAFETY: the caller's promise.
        unsafe { Program::run(self, scratch, starts) };
        Ok(())
    }
}
