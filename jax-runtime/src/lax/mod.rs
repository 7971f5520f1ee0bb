//! The primitives, with strict types. [`jnp`](crate::jnp) adds NumPy's promotion and broadcasting.
//!
//! Operands must have one dtype, though a weak number takes that of an array of its kind. They must
//! have one rank, though a scalar fits any shape. Every function panics, at the caller's line, on
//! operands that do not fit.

pub(crate) mod control;
mod convolution;
mod elementwise;
mod layout;
mod loops;
mod reduce;
mod slicing;
mod windows;

pub use convolution::*;
pub use elementwise::*;
pub use layout::*;

pub use loops::*;
pub use reduce::*;
pub use slicing::*;
pub use windows::*;
