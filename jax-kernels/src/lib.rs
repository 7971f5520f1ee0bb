//! SIMD kernels and threads for the embedded CPU engine.
//!
//! The API is not generic, so that this crate can be optimised in a debug build of an application.
//! Nothing here knows of graphs.

#![allow(unsafe_code, reason = "kernels work on raw, strided memory")]

mod element;
mod level;
mod math;
pub mod pool;
pub mod vector;

pub use element::ElementType;
pub use level::Level;
