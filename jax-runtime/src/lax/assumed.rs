//! Integer literals that the attributes took for `i32` because they go through code whose types
//! the macro cannot follow.
//!
//! Rust never mixes integer types. So if such a function makes a weak `i32` meet another weak
//! integer, Rust may have inferred that other type for the literal, and the function is refused.

use std::cell::RefCell;

use crate::array::{Bounds, Strength};
use crate::error::{Location, attribution, caller, error, raise};
use crate::{Array, DType, Operand};

thread_local! {
    /// Those of the functions that are running.
    static LITERALS: RefCell<Vec<Location>> = const { RefCell::new(Vec::new()) };
}

/// Lasts as long as the function whose literal it is about.
pub struct AssumedI32(());

impl AssumedI32 {
    /// For the literal at the caller's location.
    #[track_caller]
    pub fn here() -> Self {
        let literal = caller();
        let _ = LITERALS.try_with(|literals| literals.borrow_mut().push(literal));
        Self(())
    }
}

impl Drop for AssumedI32 {
    fn drop(&mut self) {
        let _ = LITERALS.try_with(|literals| literals.borrow_mut().pop());
    }
}

/// For two values that have one type in plain Rust. The library's own arithmetic is exempt.
#[track_caller]
pub(crate) fn check_assumed(x: &dyn Operand, y: &dyn Operand) {
    let is_assumed = LITERALS.try_with(|literals| !literals.borrow().is_empty());
    if is_assumed != Ok(true) || attribution().is_some() {
        return;
    }
    let (x, y) = (x.unsettled(), y.unsettled());
    let (own, other) = if x.dtype() == DType::I32 { (x, y) } else { (y, x) };
    if is_in_doubt(&own, &other) {
        let places =
            LITERALS.with_borrow(|all| Vec::from_iter(all.iter().map(Location::to_string)));
        raise(error!(
            Type,
            "an int32 meets an integer of type {}, which Rust may infer for the literal at {}; \
             give that literal a suffix, such as `_i32` or `_u64`",
            other.dtype(),
            places.join(" or ")
        ));
    }
}

fn is_in_doubt(own: &Array, other: &Array) -> bool {
    let is_number = |x: &Array| x.is_weak() && x.ndim() == 0 && x.dtype().is_integer();
    let is_lifted = own.spec.strength == Strength::Weak && own.dtype() == DType::I32;
    // A value that has not wrapped is the same at 64 bits.
    let never_wrapped = || own.bounds() != Some(Bounds::of(DType::I32));
    let is_harmless =
        || other.dtype() == DType::I32 || (other.dtype().size() == 8 && never_wrapped());
    is_lifted && is_number(own) && is_number(other) && !is_harmless()
}
