//! The result of a function that always fails, when a traced condition decides whether it is called.
//!
//! The failure is already in the graph, so the program never reads this result. The caller needs
//! one only to go on being traced.

use std::marker::PhantomData;

use super::flow::Flow;
use super::kind::{Number, Probe};
use crate::Array;
use crate::error::suspect;

pub trait StandIn {
    fn stand_in() -> Self;
}

impl StandIn for Array {
    /// A weak scalar takes the dtype and shape of whatever it meets.
    fn stand_in() -> Self {
        0.lifted()
    }
}

impl<T: StandIn, E> StandIn for Result<T, E> {
    fn stand_in() -> Self {
        Ok(T::stand_in())
    }
}

impl StandIn for () {
    fn stand_in() {}
}

macro_rules! tuples {
    ($(($($part:ident)*))*) => {$(
        impl<$($part: StandIn),*> StandIn for ($($part,)*) {
            fn stand_in() -> Self {
                ($($part::stand_in(),)*)
            }
        }
    )*};
}

tuples!((A)(A B)(A B C)(A B C D));

pub trait HasStandIn<T> {
    fn jax_stand_in(self, flow: &Flow) -> Option<T>;
}

impl<T: StandIn> HasStandIn<T> for Probe<'_, PhantomData<T>> {
    fn jax_stand_in(self, flow: &Flow) -> Option<T> {
        let failure = flow.first_failure.clone().filter(|_| flow.is_conditional())?;
        suspect(Some(failure));
        Some(T::stand_in())
    }
}

pub trait HasNoStandIn<T>: Sized {
    fn jax_stand_in(self, _: &Flow) -> Option<T> {
        None
    }
}

impl<T> HasNoStandIn<T> for &Probe<'_, PhantomData<T>> {}
