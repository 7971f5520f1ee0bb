//! Support for this workspace's tests, examples and benchmarks.

mod plugin;

pub use plugin::{XLA_IS_PUBLISHED, xla_plugin};
