//! Lets Rust infer the type of an integer literal from values that it meets only as an array.

use std::marker::PhantomData;

use super::kind::Probe;
use crate::Array;

/// The type `T` that some literals share. `NEGATED` says that it cannot be unsigned.
#[derive(Clone, Copy)]
pub struct Width<T, const NEGATED: bool>(PhantomData<T>);

impl<T, const NEGATED: bool> Width<T, NEGATED> {
    /// Given a literal, `T` is an `i32` unless something else decides.
    pub fn like(_: T) -> Self {
        Self(PhantomData)
    }

    pub fn of(self, literal: T) -> T {
        literal
    }
}

/// An integer meets only its own width, which Rust therefore infers. Arrays and floats meet any, so
/// that a value whose type is found later need not be an integer.
pub trait Meets<W> {}

macro_rules! meets {
    ($($signed:ty),*; $($unsigned:ty),*; $($other:ty),*) => {
        $(impl<const NEGATED: bool> Meets<Width<$signed, NEGATED>> for $signed {})*
        $(impl Meets<Width<$unsigned, false>> for $unsigned {})*
        $(impl<W> Meets<W> for $other {})*
    };
}

meets!(i8, i16, i32, i64, isize; u8, u16, u32, u64, usize; f32, f64, Array);

impl<T: Meets<W>, W> Meets<W> for &T {}

pub trait GivesWidth<W>: Sized {
    fn jax_meet(self, _: W) {}
}

impl<T: Meets<W>, W> GivesWidth<W> for Probe<'_, T> {}

pub trait GivesNoWidth: Sized {
    fn jax_meet<W>(self, _: W) {}
}

impl<T: ?Sized> GivesNoWidth for &Probe<'_, T> {}
