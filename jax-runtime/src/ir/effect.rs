//! The parameters of operations that reach outside the graph: messages and host kernels.

use std::any::Any;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use crate::ArrayType;
use crate::display::HostView;
use crate::error::{Location, Result};

/// Text with holes for the run-time values of arrays.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Message(pub Vec<Piece>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[allow(unpredictable_function_pointer_comparisons, reason = "a false mismatch only recompiles")]
pub(crate) enum Piece {
    Text(String),
    /// Formats the next argument.
    Argument(fn(&HostView<'_>) -> String),
}

impl Message {
    pub fn argument_count(&self) -> usize {
        self.0.iter().filter(|piece| matches!(piece, Piece::Argument(_))).count()
    }

    pub fn format(&self, arguments: &[HostView<'_>]) -> String {
        let mut arguments = arguments.iter();
        let pieces = self.0.iter().map(|piece| match piece {
            Piece::Text(text) => text.clone(),
            Piece::Argument(format) => {
                format(arguments.next().expect("one argument for each hole"))
            }
        });
        pieces.collect()
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Assertion {
    pub message: Message,
    pub location: Location,
}

/// Rust code that a running program calls.
pub(crate) trait HostKernel: Any + Send + Sync {
    fn name(&self) -> &str;

    /// Whether a call matters even if its results do not.
    fn has_effects(&self) -> bool;

    /// Whether the two kernels do the same, so that one compiled program serves both.
    fn equals(&self, other: &dyn HostKernel) -> bool;

    /// Fills `results`. All data is row-major and aligned for its dtype. An error ends the program.
    fn run(&self, operands: &[HostView<'_>], results: &mut [&mut [u8]]) -> Result<()>;
}

/// A call of a [`HostKernel`] on all the operands.
#[derive(Clone)]
pub(crate) struct HostCall {
    pub kernel: Arc<dyn HostKernel>,
    pub results: Vec<ArrayType>,
}

impl PartialEq for HostCall {
    fn eq(&self, other: &Self) -> bool {
        self.results == other.results && self.kernel.equals(&*other.kernel)
    }
}

impl Eq for HostCall {}

impl Hash for HostCall {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.kernel.name(), &self.results).hash(state);
    }
}

impl fmt::Debug for HostCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.kernel.name())
    }
}
