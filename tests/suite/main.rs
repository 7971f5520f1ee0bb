//! The integration tests. They are modules of one binary, which keeps linking quick.

mod allocations;
mod arrays;
mod behaviour;
mod calls;
mod compiled;
mod conversion;
mod detours;
#[cfg(target_os = "linux")]
mod devices;
mod digits;
mod edge_cases;
mod engine;
mod io;
mod language;
mod lax;
mod layers;
mod linalg;
mod modules;
mod numeric;
#[cfg(target_os = "linux")]
mod plugins;
mod real_time;
mod recorded;
mod sampling;
#[cfg(target_os = "linux")]
mod sharding;
mod soundness;
mod special;
mod structure;
mod transforms;
mod windows;
#[cfg(target_os = "linux")]
mod xla;
