//! Differentiation and batching: graph in, graph out.
//!
//! Reverse mode is [`jvp`], then [`partial`] evaluation, then [`transpose`]. So an operation has one
//! derivative rule, and only linear operations have a transposition rule. Each transformation
//! matches on every operation without a wildcard, so a missing rule does not compile.

pub(crate) mod batch;
mod flow;
pub(crate) mod jvp;
pub(crate) mod linearize;
mod partial;
mod partial_control;
mod transpose;

pub(crate) use transpose::transposed;
