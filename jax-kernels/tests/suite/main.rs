//! The library kernels against plain Rust. `JAX_SIMD` picks the instruction set under test.

#![allow(unsafe_code, reason = "kernels work on raw, strided memory")]

mod copy;
mod cumulative;
mod depthwise;
mod matmul;
mod sort;
mod support;
mod windows;
