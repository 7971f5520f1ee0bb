//! Lets Rust infer the type of an integer literal from values that it meets only as an array.

use std::marker::PhantomData;

use super::kind::{Host, Kind, Probe, Traced};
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

/// An integer meets only its own width, which Rust therefore infers, or `()`, which is none. Arrays
/// and floats meet any, so that a value whose type is found later need not be an integer.
#[diagnostic::on_unimplemented(
    message = "mismatched integer types",
    label = "this `{Self}` meets integers of another type; convert it with `as`"
)]
pub trait Meets<W> {}

/// `K` is `Host` for a Rust integer, and `Traced` for what makes arithmetic with one no integer.
pub trait Counts<K> {}

macro_rules! meets {
    ($($signed:ty),*; $($unsigned:ty),*; $($other:ty),*) => {
        $(#[diagnostic::do_not_recommend] impl<const NEGATED: bool> Meets<Width<$signed, NEGATED>> for $signed {})*
        $(#[diagnostic::do_not_recommend] impl Meets<Width<$unsigned, false>> for $unsigned {})*
        $(#[diagnostic::do_not_recommend] impl<T> Meets<Width<T, true>> for $unsigned {})*
        $(#[diagnostic::do_not_recommend] impl Meets<()> for $signed {})*
        $(impl Counts<Host> for $signed {})*
        $(#[diagnostic::do_not_recommend] impl Meets<()> for $unsigned {})*
        $(impl Counts<Host> for $unsigned {})*
        $(#[diagnostic::do_not_recommend] impl<W> Meets<W> for $other {})*
        $(impl Counts<Traced> for $other {})*
    };
}

meets!(i8, i16, i32, i64, isize; u8, u16, u32, u64, usize; f32, f64, Array);

impl<T: Meets<W>, W> Meets<W> for &T {}
impl<T: Counts<K>, K> Counts<K> for &T {}

/// Lets a width through if the value of this kind is an integer.
pub trait Gate<W> {
    type Passed;
    fn pass(width: W) -> Self::Passed;
}

impl<W> Gate<W> for Host {
    type Passed = W;

    fn pass(width: W) -> W {
        width
    }
}

impl<W> Gate<W> for Traced {
    type Passed = ();

    fn pass(_: W) {}
}

impl<K> Kind<K> {
    pub fn pass<W>(self, width: W) -> K::Passed
    where
        K: Gate<W>,
    {
        K::pass(width)
    }
}

pub trait GivesWidth<W>: Sized {
    fn jax_meet(self, _: W) {}
}

impl<T: Meets<W>, W> GivesWidth<W> for Probe<'_, T> {}

pub trait SetsGate<K>: Sized {
    fn jax_gate(self, _: Kind<K>) {}
}

impl<T: Counts<K>, K> SetsGate<K> for Probe<'_, T> {}

pub trait GivesNoWidth: Sized {
    fn jax_meet<W>(self, _: W) {}

    fn jax_gate(self, _: Kind<Traced>) {}
}

impl<T: ?Sized> GivesNoWidth for &Probe<'_, T> {}
