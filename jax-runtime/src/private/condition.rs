//! Conditions: `bool`, or a boolean scalar array.

use super::kind::{Host, Mode, Traced};
use crate::dtype::Scalar;
use crate::error::OrRaise;
use crate::lax::control::check_condition;
use crate::{Array, jnp, trace};

#[diagnostic::on_unimplemented(
    message = "a condition must be a `bool` or an `Array`, not `{Self}`",
    label = "expected `bool` or `Array`"
)]
pub trait Condition {
    type Kind: Truth;

    #[track_caller]
    fn decide(&self) -> Decision;
}

pub enum Decision {
    Known(bool),
    Traced(Array),
}

#[diagnostic::do_not_recommend]
impl Condition for bool {
    type Kind = Host;

    fn decide(&self) -> Decision {
        Decision::Known(*self)
    }
}

#[diagnostic::do_not_recommend]
impl Condition for Array {
    type Kind = Traced;

    fn decide(&self) -> Decision {
        check_condition(self).or_raise();
        known(self)
            .map_or_else(|| Decision::Traced(self.clone()), |x| Decision::Known(!x.is_zero()))
    }
}

#[diagnostic::do_not_recommend]
impl Condition for &Array {
    type Kind = Traced;

    fn decide(&self) -> Decision {
        (**self).decide()
    }
}

/// The value of a scalar, unless it is found only when the program that is being traced runs.
#[track_caller]
pub(super) fn known(x: &Array) -> Option<Scalar> {
    if trace::is_active() {
        return x.literal();
    }
    Some(Scalar::from_bytes(x.dtype(), x.to_host().or_raise().bytes()))
}

impl Decision {
    pub(super) fn into_array(self) -> Array {
        match self {
            Self::Known(value) => value.into(),
            Self::Traced(array) => array,
        }
    }

    /// `self || other` if `is_or`, and otherwise `self && other`.
    #[track_caller]
    pub(super) fn combine(self, is_or: bool, other: Self) -> Self {
        match (self, other) {
            (Self::Known(value), other) | (other, Self::Known(value)) => {
                if value == is_or {
                    Self::Known(value)
                } else {
                    other
                }
            }
            (Self::Traced(a), Self::Traced(b)) => Self::Traced(if is_or { a | b } else { a & b }),
        }
    }
}

/// The type of a condition of some kind.
pub trait Truth: Mode {
    type Value: Condition<Kind = Self>;
    type With<K: Truth>: Truth;
    fn value(decision: Decision) -> Self::Value;
}

impl Truth for Host {
    type Value = bool;
    type With<K: Truth> = K;

    fn value(decision: Decision) -> bool {
        matches!(decision, Decision::Known(true))
    }
}

impl Truth for Traced {
    type Value = Array;
    type With<K: Truth> = Self;

    fn value(decision: Decision) -> Array {
        decision.into_array()
    }
}

#[track_caller]
pub fn truth<K: Truth>(condition: impl Condition<Kind = K>) -> K::Value {
    K::value(condition.decide())
}

#[track_caller]
pub fn is_known(condition: &impl Condition, value: bool) -> bool {
    matches!(condition.decide(), Decision::Known(known) if known == value)
}

type Either<A, B> = <<A as Condition>::Kind as Truth>::With<<B as Condition>::Kind>;

/// `left && right` or `left || right`. `right` is missing if `left` alone decides.
#[track_caller]
pub fn combine<A: Condition, B: Condition>(
    is_or: bool,
    left: &A,
    right: Option<B>,
) -> <Either<A, B> as Truth>::Value {
    Either::<A, B>::value(match right {
        Some(right) => left.decide().combine(is_or, right.decide()),
        None => Decision::Known(is_or),
    })
}

/// The result of comparing two values, which may have many elements.
pub trait Comparison {
    #[track_caller]
    fn all(self) -> Self;
}

impl Comparison for bool {
    fn all(self) -> Self {
        self
    }
}

impl Comparison for Array {
    fn all(self) -> Self {
        jnp::all(self, ..)
    }
}

#[track_caller]
pub fn all<C: Comparison>(comparison: C) -> C {
    comparison.all()
}
