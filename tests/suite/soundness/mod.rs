//! Hostile sizes, many threads, panics and long runs. `JAX_TEST_LONG=1` runs the long forms.
//!
//! `recorded/extremes.rs` gives every function of the library empty, huge and many-axed operands.

mod limits;
#[cfg(target_os = "linux")]
mod memory;
mod numbers;
mod panics;
mod threads;

use std::panic::{self, AssertUnwindSafe};

use jax::ErrorKind;

pub fn is_long() -> bool {
    std::env::var_os("JAX_TEST_LONG").is_some()
}

/// The result of `body` or the library's refusal. The outer error is a fault of the library: any
/// other panic, or a program that it recorded and cannot compile.
pub fn outcome<T>(body: impl FnOnce() -> jax::Result<T>) -> Result<jax::Result<T>, String> {
    match panic::catch_unwind(AssertUnwindSafe(|| jax::catch(body).flatten())) {
        Ok(Err(error)) if error.kind() == ErrorKind::Compile => Err(error.to_string()),
        Ok(result) => Ok(result),
        Err(payload) => Err(message_of(&*payload)),
    }
}

pub fn message_of(payload: &dyn std::any::Any) -> String {
    let literal = || payload.downcast_ref::<&str>().map(ToString::to_string);
    payload.downcast_ref::<String>().cloned().or_else(literal).unwrap_or_default()
}
