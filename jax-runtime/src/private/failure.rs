//! Assertions and printing, which happen when the program runs.

use std::fmt;
use std::sync::Arc;

use super::condition::{Condition, Decision};
use crate::array::message;
use crate::error::{caller, error, raise};
use crate::ir::{Assertion, Op};
use crate::jit::bind_many;
use crate::{Array, trace};

#[track_caller]
pub fn assert(holds: impl Condition, message: fmt::Arguments<'_>) {
    match holds.decide() {
        Decision::Known(true) => {}
        Decision::Known(false) => raise(error!(Assertion, "{message}")),
        Decision::Traced(holds) => record(!holds, message),
    }
}

/// Makes the program end with an error where `failed` is true.
#[track_caller]
pub(super) fn record(failed: Array, message: fmt::Arguments<'_>) {
    let (message, arguments) = message::with_holes(message);
    let op = Op::Assert(Arc::new(Assertion { message, location: caller() }));
    bind_many(op, &Vec::from_iter([&failed].into_iter().chain(&arguments)));
}

#[track_caller]
pub fn print(message: fmt::Arguments<'_>) {
    if !trace::is_active() {
        return println!("{message}");
    }
    let ((message, arguments), enabled) = (message::with_holes(message), Array::from(true));
    bind_many(
        Op::Print(Arc::new(message)),
        &Vec::from_iter([&enabled].into_iter().chain(&arguments)),
    );
}
