//! What a device must do: hold buffers, and compile and run graphs.
//!
//! A back end gets graphs from `passes::lower`, and buffers of exactly the types that a graph
//! declares; the layers above check both.

pub(crate) mod cpu;
mod host_buffer;
mod shards;
pub(crate) mod stablehlo;
mod stack;
pub(crate) mod xla;

use std::any::Any;
use std::sync::Arc;

use smallvec::SmallVec;

pub(crate) use host_buffer::{HostBuffer, prefer_huge_pages};
pub(crate) use shards::Shards;
pub(crate) use stack::with_stack_for;

use crate::ArrayType;
use crate::error::Result;
use crate::ir::{Graph, Layout};

/// One device of one platform, or several that work together.
pub(crate) trait Backend: Any + Send + Sync {
    /// What the hardware calls itself.
    fn description(&self) -> String;

    /// An equal graph that suits this back end better, if there is one. It comes before lowering.
    fn preferred_form(&self, _graph: &Graph) -> Result<Option<Arc<Graph>>> {
        Ok(None)
    }

    /// Compiles `graph`. A run may reuse the memory of input `i` if `donatable[i]`.
    fn compile(&self, graph: &Graph, donatable: &[bool]) -> Result<Box<dyn Executable>>;

    /// Puts row-major host data on the device.
    fn upload(&self, ty: &ArrayType, data: Arc<HostBuffer>) -> Result<Buffer>;
}

/// A compiled graph. Many threads may run it at once.
pub(crate) trait Executable: Send + Sync {
    /// Starts the program on buffers of its own device. The results may not be ready yet.
    ///
    /// A donatable argument is overwritten only if `arguments` holds the last handle to it.
    fn run(&self, arguments: Buffers) -> Result<Buffers>;

    /// Runs the program on host memory that is only lent, and adds its results to `results`. That
    /// spares a small call the counting of handles. `None` if the program needs [`run`](Self::run).
    fn run_lent(&self, _arguments: &[&[u8]], _results: &mut HostBuffers) -> Option<Result<()>> {
        None
    }

    /// Finishes compiling a program on a mesh, which waits for the layouts of its arguments. One
    /// that is `None` or left out is replicated.
    fn prepare(&self, _layouts: &[Option<&Layout>]) -> Result<()> {
        Ok(())
    }

    fn memory(&self) -> Result<MemoryUse>;
}

/// The bytes that one call of a [`Compiled`](crate::Compiled) function needs on each device, beside
/// those of its code and of the constants in that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryUse {
    /// The arguments, and the large arrays that the function captured.
    pub arguments: usize,
    /// The results.
    pub results: usize,
    /// The part of the results that lies in the arguments' memory, if all of those are donated.
    pub reused: usize,
    /// Intermediate values and scratch memory.
    pub workspace: usize,
}

impl MemoryUse {
    /// All that is in use at once, if the arguments are donated.
    pub fn total(&self) -> usize {
        let new_results = self.results.saturating_sub(self.reused);
        self.arguments.saturating_add(new_results).saturating_add(self.workspace)
    }
}

/// A shared handle to the elements of an array.
#[derive(Clone)]
pub(crate) enum Buffer {
    Host(Arc<HostBuffer>),
    Device(Arc<dyn DeviceBuffer>),
}

pub(crate) type Buffers = SmallVec<[Buffer; 4]>;
pub(crate) type HostBuffers = SmallVec<[Arc<HostBuffer>; 4]>;

/// Memory that a plugin owns.
pub(crate) trait DeviceBuffer: Any + Send + Sync {
    /// Waits for the computation that fills the buffer, and returns its error.
    fn wait(&self) -> Result<()>;

    /// Waits, then copies the elements to the host in row-major order.
    fn download(&self, ty: &ArrayType) -> Result<HostBuffer>;
}

impl Buffer {
    pub fn wait(&self) -> Result<()> {
        match self {
            Self::Host(_) => Ok(()),
            Self::Device(buffer) => buffer.wait(),
        }
    }

    pub fn to_host(&self, ty: &ArrayType) -> Result<Arc<HostBuffer>> {
        match self {
            Self::Host(buffer) => Ok(buffer.clone()),
            Self::Device(buffer) => buffer.download(ty).map(Arc::new),
        }
    }
}
