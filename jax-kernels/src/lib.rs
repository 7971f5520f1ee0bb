//! SIMD kernels and threads for the embedded CPU engine.
//!
//! The API is not generic, so that this crate can be optimised in a debug build of an application.
//! Nothing here knows of graphs.

#![allow(unsafe_code, reason = "kernels work on raw, strided memory")]

mod copy;
mod cumulative;
mod element;
mod level;
mod math;
pub mod pool;
pub mod vector;
mod gather;
mod lanes;
mod matmul;
mod number;
mod plane;
mod scatter;
mod sort;
mod strided;
mod windows;

pub use copy::StridedCopy;
pub use cumulative::{Accumulate, Cumulative};
pub use element::ElementType;
pub use level::Level;
pub use gather::Gather;
pub use matmul::{Matmul, MatmulLayout};
pub use scatter::{Combine, Scatter};
pub use sort::Sort;
pub use windows::{IndexArray, OutOfBounds, Windows};
