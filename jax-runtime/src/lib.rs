//! Compiled, differentiable array programs written as ordinary Rust functions.
