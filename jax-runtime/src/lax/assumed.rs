//! Integer literals that the attributes took for `i32` because they go through code whose types
//! the macro cannot follow.
//!
//! Rust never mixes integer types. So if what comes back is a weak `i32` that meets an integer of
//! another type, Rust may have inferred that other type for the literal, and the function is refused.

use std::cell::Cell;
use std::panic;

use crate::array::Strength;
use crate::error::{Location, error, raise};
use crate::{Array, DType, Operand};

/// What one function assumes.
#[derive(Clone, Copy, Default)]
pub struct Assumed {
    /// The places of those that it takes for `i32`.
    pub literals: &'static [Location],
    /// The targets of its casts. An array of another dtype stands for no Rust integer, unless it is weak.
    pub casts: &'static [DType],
}

thread_local! {
    /// For each operand of the operator that such a function is about to apply.
    static OPERANDS: Cell<Option<[Assumed; 2]>> = const { Cell::new(None) };
}

/// While it lasts, the next operator on arrays is checked.
pub struct CheckedOperator(());

impl Drop for CheckedOperator {
    fn drop(&mut self) {
        OPERANDS.set(None);
    }
}

impl Assumed {
    /// The place of a literal.
    #[track_caller]
    pub const fn here() -> Location {
        panic::Location::caller()
    }

    /// `doubtful` says which operands may have come back from unknown code.
    pub fn operator(self, doubtful: [bool; 2]) -> CheckedOperator {
        OPERANDS.set(Some(
            doubtful.map(|is_doubtful| if is_doubtful { self } else { Self::default() }),
        ));
        CheckedOperator(())
    }

    /// Refuses `own` if it may be one of the literals, and plain Rust would give it the type of `other`.
    #[track_caller]
    pub(crate) fn check(self, own: &Array, other: &Array) {
        let is_number = |x: &Array| x.ndim() == 0 && x.dtype().is_integer();
        let is_lifted = own.spec.strength == Strength::Weak && own.dtype() == DType::I32;
        // A literal that has not changed yet simply takes the dtype of a cast.
        let is_cast = self.casts.contains(&other.dtype()) && own.known_number().is_none();
        let differ = is_number(own) && is_number(other) && other.dtype() != DType::I32;
        if !self.literals.is_empty() && is_lifted && differ && (other.is_weak() || is_cast) {
            let places = Vec::from_iter(self.literals.iter().map(Location::to_string)).join(" or ");
            raise(error!(
                Type,
                "an int32 meets an integer of type {}; convert one with `as`, or give the literal \
                 at {places} a suffix, since generic code could give it that type in plain Rust",
                other.dtype()
            ));
        }
    }
}

/// What an operator does first.
#[track_caller]
#[inline]
pub(crate) fn check_assumed(x: &dyn Operand, y: &dyn Operand) {
    if OPERANDS.get().is_some() {
        check_operands(x, y);
    }
}

#[track_caller]
#[cold]
fn check_operands(x: &dyn Operand, y: &dyn Operand) {
    let ([left, right], x, y) = (OPERANDS.take().unwrap_or_default(), x.unsettled(), y.unsettled());
    left.check(&x, &y);
    right.check(&y, &x);
}
