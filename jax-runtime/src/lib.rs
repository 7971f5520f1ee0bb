//! Compiled, differentiable array programs written as ordinary Rust functions.

mod backend;
mod display;
mod dtype;
mod error;
mod ir;
mod shape;

pub use dtype::{DType, Element};
pub use error::{Error, ErrorKind, Result};
pub use shape::ArrayType;
