//! Whether a value, and so the construct that it steers, is on the host or may be traced.

use std::convert::Infallible;
use std::marker::PhantomData;

use crate::array::with_scalar_types;
use crate::{Array, Operand};

pub struct Host;

/// An array. Outside a trace its value is known, and the construct runs as on the host.
pub struct Traced;

pub trait Mode {
    const IS_TRACED: bool;
    type Live;
    type Other: Mode;
    type Or<K: Mode>: Mode;
    type And<K: Mode>: Mode;
    fn live() -> Self::Live;
}

impl Mode for Host {
    const IS_TRACED: bool = false;
    type Live = Infallible;
    type Other = Traced;
    type Or<K: Mode> = K;
    type And<K: Mode> = Self;

    fn live() -> Infallible {
        unreachable!("generated code tests the kind first")
    }
}

impl Mode for Traced {
    const IS_TRACED: bool = true;
    type Live = ();
    type Other = Host;
    type Or<K: Mode> = Self;
    type And<K: Mode> = K;

    fn live() {}
}

/// A bound to use in place of the type `Host`, where that would make Rust infer it or name it.
pub trait IsHost {
    /// `T`. For a traced kind it is no type at all, so nothing that uses it is reported as well.
    type Only<T>;
    fn only<T>(value: T) -> Self::Only<T>;
}

impl IsHost for Host {
    type Only<T> = T;

    fn only<T>(value: T) -> T {
        value
    }
}

pub struct Kind<K>(PhantomData<K>);

pub const HOST: Kind<Host> = Kind::inferred();
pub const TRACED: Kind<Traced> = Kind::inferred();

impl<K> Clone for Kind<K> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<K> Copy for Kind<K> {}

impl<K> Kind<K> {
    pub const fn inferred() -> Self {
        Self(PhantomData)
    }
}

impl<K: Mode> Kind<K> {
    pub fn is_traced(self) -> bool {
        K::IS_TRACED
    }

    /// For the host kind this cannot return, so the borrow checker passes over what follows it.
    pub fn live(self) -> K::Live {
        K::live()
    }

    pub fn and<L: Mode>(self, _: Kind<L>) -> Kind<K::And<L>> {
        Kind::inferred()
    }

    pub fn unless<L: Mode>(self, _: Kind<L>) -> Kind<K::And<L::Other>> {
        Kind::inferred()
    }

    pub fn or<L: Mode>(self, _: Kind<L>) -> Kind<K::Or<L>> {
        Kind::inferred()
    }
}

/// An [`Array`], or something that lends one.
pub trait IsArray: Operand {}

impl IsArray for Array {}
impl<T: IsArray> IsArray for &T {}

/// A Rust number or `bool`, or a reference to one.
pub trait Number: Operand {
    /// A weak scalar that keeps the width that Rust gave it.
    fn lifted(&self) -> Array {
        self.unsettled().with_weakness(true)
    }
}

macro_rules! numbers {
    ($($number:ty),*) => { $(#[diagnostic::do_not_recommend] impl Number for $number {})* };
}

with_scalar_types!(numbers);

#[diagnostic::do_not_recommend]
impl<T: Number> Number for &T {}

/// A value whose type decides which method of some name is called. Rust tries those that are
/// implemented for `Probe`, then those for `&Probe`, then those for `&mut Probe`.
pub struct Probe<'a, T: ?Sized>(pub &'a T);

/// `Array` has no `PartialEq`, so that can stand for "not an array" while a type is still unknown.
pub trait HasKind<K> {}

impl<T: PartialEq + ?Sized> HasKind<Host> for T {}
impl<T: IsArray> HasKind<Traced> for T {}

pub trait KnownKind<K>: Sized {
    fn jax_kind(self) -> Kind<K> {
        Kind::inferred()
    }
}

impl<T: HasKind<K> + ?Sized, K> KnownKind<K> for Probe<'_, T> {}

pub trait OtherKind: Sized {
    fn jax_kind(self) -> Kind<Host> {
        HOST
    }
}

impl<T: ?Sized> OtherKind for &Probe<'_, T> {}
