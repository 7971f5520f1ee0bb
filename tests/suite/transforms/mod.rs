//! The transformations: on every primitive, on random programs, and through their public functions.

mod api;
mod control_flow;
mod custom;
pub mod laws;
mod magnitudes;
mod primitives;
mod random_programs;
mod scale;
mod user_primitives;
