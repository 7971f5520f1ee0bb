//! From a recorded graph to results: compiling, caching and running.
//!
//! There are three caches. A `#[jit]` function has its own [`Cache`], keyed by its arguments, so a
//! warm call does not trace. Eager operations share one for each thread, keyed the same way.
//! Behind that is one for the process, keyed by the graph itself.

mod cache;
mod call;
mod captures;
mod eager;
mod key;
mod program;
mod recent;

pub use cache::Cache;
pub(crate) use call::Annotated;
pub use call::{Call, Pending};
pub(crate) use captures::{embed_captures, freeze_captures};
pub(crate) use eager::{apply, bind, bind_many, fused, fused_into, fused_list, fused_many};
pub(crate) use program::{Program, buffers_on, into_arrays};
