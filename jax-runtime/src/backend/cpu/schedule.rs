//! The engine's form of a graph: steps in order, over flat buffers that have no address yet.
//!
//! Every step that writes a buffer comes before all that only read it. The nests that write one
//! buffer write different elements, unless a call on that buffer is between them.

use jax_kernels::ElementType;
use jax_kernels::vector::{Access, Nest, Sink, Strides};
use smallvec::SmallVec;

use super::routine::Task;
use super::tile::Group;
use crate::backend::HostBuffer;

/// A position in [`Schedule::buffers`].
pub(super) type BufferId = usize;
type BufferIds = SmallVec<[BufferId; 8]>;

#[derive(Default)]
pub(super) struct Schedule {
    /// The graph's inputs come first.
    pub buffers: Vec<Buffer>,
    pub steps: Vec<Step>,
    pub constants: Vec<HostBuffer>,
    pub outputs: Vec<Output>,
}

#[derive(Clone, Copy)]
pub(super) struct Buffer {
    pub element: ElementType,
    pub length: usize,
    pub home: Home,
}

/// Whose memory a buffer is. The numbers are positions among the inputs, outputs and constants.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Home {
    Input(usize),
    Output(usize),
    Constant(usize),
    Temporary,
    /// A part of `base` that starts at the pointer which `address` holds. Its length counts as zero.
    Window {
        base: BufferId,
        address: BufferId,
    },
}

#[derive(Clone, Copy)]
pub(super) struct Output {
    pub bytes: usize,
    pub origin: Origin,
}

/// What the caller of a routine does about the memory of an output.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    /// It provides memory that overlaps nothing.
    Fresh,
    /// It takes this input as the output.
    Forwarded(usize),
    /// It may provide the memory of this input. Other memory must start as a copy of the input if
    /// the routine only `updates` it.
    Overwrites { input: usize, updates: bool },
}

/// Which inputs' memory the outputs may have.
#[derive(Clone, Copy)]
pub(super) enum Reuse<'a> {
    /// Any input may be forwarded, and those that are marked may be overwritten.
    Donated(&'a [bool]),
    /// Each of the first outputs may be, or overwrite, the input given for it.
    Carried(&'a [Option<usize>]),
}

impl Reuse<'_> {
    pub fn may_forward(self, input: usize, output: usize) -> bool {
        matches!(self, Self::Donated(_)) || self.may_overwrite(input, output)
    }

    pub fn may_overwrite(self, input: usize, output: usize) -> bool {
        match self {
            Self::Donated(donatable) => donatable.get(input) == Some(&true),
            Self::Carried(inputs) => inputs.get(output) == Some(&Some(input)),
        }
    }
}

pub(super) enum Step {
    Nest(Nest),
    Group(Group),
    Call(Call),
    /// No work moves across it.
    Barrier,
}

/// Work that is not a vector program. Its task gets pointers to the inputs and then the outputs.
pub(super) struct Call {
    pub task: Box<dyn Task>,
    pub inputs: Vec<Start>,
    pub outputs: Vec<Start>,
}

/// The element of a buffer at which a view starts.
#[derive(Clone, Copy)]
pub(super) struct Start {
    pub buffer: BufferId,
    pub offset: isize,
}

impl Start {
    pub fn of(buffer: BufferId) -> Self {
        Self { buffer, offset: 0 }
    }
}

impl From<&Access> for Start {
    fn from(access: &Access) -> Self {
        Self { buffer: access.buffer, offset: access.offset }
    }
}

impl Schedule {
    pub fn add_buffer(&mut self, element: ElementType, length: usize, home: Home) -> BufferId {
        self.buffers.push(Buffer { element, length, home });
        self.buffers.len() - 1
    }

    /// The number of steps that read each buffer.
    pub fn reader_counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.buffers.len()];
        self.steps.iter().flat_map(Step::reads).for_each(|buffer| counts[buffer] += 1);
        counts
    }
}

impl Buffer {
    /// The buffer that this one is a window of.
    pub fn base(&self) -> Option<BufferId> {
        if let Home::Window { base, .. } = self.home { Some(base) } else { None }
    }

    pub fn bytes(&self) -> usize {
        self.length.saturating_mul(self.element.size())
    }
}

impl Step {
    pub fn nests(&self) -> &[Nest] {
        match self {
            Self::Nest(nest) => std::slice::from_ref(nest),
            Self::Group(group) => &group.nests,
            Self::Call(_) | Self::Barrier => &[],
        }
    }

    pub fn nests_mut(&mut self) -> &mut [Nest] {
        match self {
            Self::Nest(nest) => std::slice::from_mut(nest),
            Self::Group(group) => &mut group.nests,
            Self::Call(_) | Self::Barrier => &mut [],
        }
    }

    /// The buffers that the step reads, each once.
    pub fn reads(&self) -> BufferIds {
        match self {
            Self::Call(call) => distinct(call.inputs.iter().map(|start| start.buffer)),
            _ => distinct(self.nests().iter().flat_map(Nest::reads).map(|load| load.buffer)),
        }
    }

    /// The buffers that the step writes, each once.
    pub fn writes(&self) -> BufferIds {
        let sinks = self.nests().iter().flat_map(|nest| &nest.sinks);
        match self {
            Self::Call(call) => distinct(call.outputs.iter().map(|start| start.buffer)),
            _ => distinct(sinks.map(|sink| sink.target.buffer)),
        }
    }
}

fn distinct(buffers: impl Iterator<Item = BufferId>) -> BufferIds {
    let mut buffers: BufferIds = buffers.collect();
    buffers.sort_unstable();
    buffers.dedup();
    buffers
}

/// What a sink loads, if it only moves elements.
pub(super) fn copied_by<'a>(nest: &'a Nest, sink: &Sink) -> Option<&'a Access> {
    nest.terms[sink.term].load().filter(|_| sink.reduction.is_none())
}

/// What a nest loads, if all that it does is move one array.
pub(super) fn copy_source(nest: &Nest) -> Option<&Access> {
    match &nest.sinks[..] {
        [sink] => copied_by(nest, sink),
        _ => None,
    }
}

/// The strides of a row-major array. That of an axis of length one is zero, here and everywhere.
pub(super) fn row_major(shape: &[usize]) -> Strides {
    let mut strides = Strides::from_elem(0, shape.len());
    let mut stride = 1;
    for (axis, &length) in shape.iter().enumerate().rev().filter(|(_, length)| **length != 1) {
        strides[axis] = stride;
        stride *= length as isize;
    }
    strides
}

/// The access to a buffer that holds exactly one row-major array.
pub(super) fn whole(buffer: BufferId, shape: &[usize]) -> Access {
    Access { buffer, offset: 0, strides: row_major(shape) }
}

/// The number of different elements that an access touches while it runs over `extents`.
pub(super) fn footprint(extents: &[usize], strides: &[isize]) -> usize {
    extents.iter().zip(strides).filter(|(_, stride)| **stride != 0).map(|(n, _)| n).product()
}
