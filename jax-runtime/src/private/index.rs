//! `x[i]` on an array. `Index` must return a reference, so the result is parked in the caller's [`Slot`].

use std::cell::OnceCell;
use std::convert::Infallible;
use std::marker::PhantomData;
use std::ops;

use super::kind::{HOST, Host, IsArray, IsHost, Kind, Probe, TRACED, Traced};
use super::operators::{FromBorrowed, Same};
use crate::{Array, Operand};

/// Serves one evaluation of one index expression.
#[derive(Default)]
pub struct Slot(OnceCell<Element<'static>>);

impl Slot {
    pub fn new() -> Self {
        Self::default()
    }
}

/// An index with its slot.
pub struct OnlyInJitOrTraced<'s, I>(I, &'s Slot);

/// The result of indexing. The lifetime in its type lets `index` borrow it from the slot.
pub struct Element<'s>(Array, PhantomData<&'s ()>);

/// Inside `#[jit]` and `#[traced]`, `x[i]` is [`x.get(i)`](Array::get).
impl<'s, I: crate::jnp::Index> ops::Index<OnlyInJitOrTraced<'s, I>> for Array {
    type Output = Element<'s>;

    #[track_caller]
    fn index(&self, OnlyInJitOrTraced(index, slot): OnlyInJitOrTraced<'s, I>) -> &Element<'s> {
        let element = Element(self.get(index), PhantomData);
        slot.0.get_or_init(|| element)
    }
}

/// Keeps Rust from inferring the other index type for an index that has been refused, and then
/// reporting errors about that.
#[doc(hidden)]
#[diagnostic::do_not_recommend]
impl ops::Index<Infallible> for Array {
    type Output = Self;

    fn index(&self, index: Infallible) -> &Self {
        match index {}
    }
}

impl ops::Deref for Element<'_> {
    type Target = Array;

    fn deref(&self) -> &Array {
        &self.0
    }
}

#[diagnostic::do_not_recommend]
impl Operand for Element<'_> {
    fn unsettled(&self) -> Array {
        self.0.clone()
    }
}

impl IsArray for Element<'_> {}

macro_rules! formats {
    ($($format:ident)*) => {$(
        impl std::fmt::$format for Element<'_> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::$format::fmt(&self.0, f)
            }
        }
    )*};
}

formats!(Display Debug LowerExp);

pub trait ArrayElement<'a> {
    fn jax_element(self) -> &'a Array;
}

impl<'a> ArrayElement<'a> for Probe<'a, Element<'_>> {
    fn jax_element(self) -> &'a Array {
        self.0
    }
}

pub trait HostElement<'a, T: ?Sized> {
    fn jax_element(self) -> &'a T;
}

impl<'a, T: ?Sized> HostElement<'a, T> for &Probe<'a, T> {
    fn jax_element(self) -> &'a T {
        self.0
    }
}

pub trait ArrayContainer: Sized {
    fn jax_container(self) -> Kind<Traced> {
        TRACED
    }
}

impl<T: IsArray> ArrayContainer for Probe<'_, T> {}

pub trait HostContainer: Sized {
    fn jax_container(self) -> Kind<Host> {
        HOST
    }
}

impl<T: ?Sized> HostContainer for &Probe<'_, T> {}

/// A container of this kind takes an index of kind `K`.
#[diagnostic::on_unimplemented(
    message = "a traced index cannot select from a host collection",
    label = "this index is an array, whose value is not known while the function is being traced",
    note = "if it counts a `for` loop, put `#[unroll]` before the loop to keep it on the host",
    note = "otherwise make the collection an array, for instance with `jnp::stack`"
)]
pub trait Takes<K> {
    type Key<'s, I>;
    fn key<I>(index: I, slot: &Slot) -> Self::Key<'_, I>;
}

#[diagnostic::do_not_recommend]
impl<K: IsHost> Takes<K> for Host {
    type Key<'s, I> = K::Only<I>;

    fn key<I>(index: I, _: &Slot) -> K::Only<I> {
        K::only(index)
    }
}

#[diagnostic::do_not_recommend]
impl<K> Takes<K> for Traced {
    type Key<'s, I> = OnlyInJitOrTraced<'s, I>;

    fn key<I>(index: I, slot: &Slot) -> OnlyInJitOrTraced<'_, I> {
        OnlyInJitOrTraced(index, slot)
    }
}

impl<K> Kind<K> {
    pub fn key<I>(self, index: I, slot: &Slot) -> K::Key<'_, I>
    where
        K: Takes<Host>,
    {
        K::key(index, slot)
    }

    pub fn checked_key<L, I>(self, (_, index): (Kind<L>, I), slot: &Slot) -> K::Key<'_, I>
    where
        K: Takes<L>,
    {
        K::key(index, slot)
    }
}

/// An element that is used by value.
#[diagnostic::on_unimplemented(
    message = "cannot move a `{Self}` out of a collection",
    label = "borrow it with `&`"
)]
pub trait Readable<Marker> {
    type Value;
    fn read(&self) -> Self::Value;
}

#[diagnostic::do_not_recommend]
impl<T: Clone> Readable<Same> for T {
    type Value = T;

    fn read(&self) -> T {
        self.clone()
    }
}

#[diagnostic::do_not_recommend]
impl Readable<FromBorrowed> for Element<'_> {
    type Value = Array;

    fn read(&self) -> Array {
        self.0.clone()
    }
}

pub fn read<T: Readable<Marker>, Marker>(element: &T) -> T::Value {
    element.read()
}
