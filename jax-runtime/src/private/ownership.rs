//! Using an array twice without `.clone()`, and keeping a traced body from changing outer state.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::marker::PhantomData;

use super::kind::{HOST, Host, Kind, Probe, TRACED, Traced};
use super::saved::duplicate;
use crate::Tree;

/// The caller moves the original if it is refused a duplicate. For a type that is never refused,
/// `K` is the host kind, which hides that move from the borrow checker.
pub enum Duplicate<T, K> {
    Made(T),
    Refused(Kind<K>),
}

/// Cloning a tree cannot be told from moving it, and one that holds a key is not `Clone`.
pub trait Shared<T>: Sized {
    fn jax_copy(self) -> T;

    fn jax_share(self) -> Duplicate<T, Host> {
        Duplicate::Made(self.jax_copy())
    }
}

impl<T: Tree + Clone> Shared<T> for Probe<'_, T> {
    fn jax_copy(self) -> T {
        self.0.clone()
    }
}

pub trait Forked<T> {
    fn jax_fork(self) -> Duplicate<T, Host>;
}

impl<T: Tree<Owned = T>> Forked<T> for Probe<'_, T> {
    fn jax_fork(self) -> Duplicate<T, Host> {
        Duplicate::Made(duplicate(self.0))
    }
}

#[diagnostic::on_unimplemented(
    message = "this closure would take a `{Self}` that is still needed, or may need it more than once",
    label = "only arrays, trees of them that are `Clone`, and `Copy` values can be used again",
    note = "to give the value to the closure, write `move` before it and pass the closure directly"
)]
pub trait Copied: Sized {
    fn copied(&self) -> Self;
}

#[diagnostic::do_not_recommend]
impl<T: Copy> Copied for T {
    fn copied(&self) -> T {
        *self
    }
}

/// Whatever is not an array or a tree keeps Rust's rules.
pub trait Unique<T>: Sized {
    fn jax_copy(self) -> T
    where
        T: Copied;

    fn jax_share(self) -> Duplicate<T, Traced> {
        Duplicate::Refused(TRACED)
    }

    fn jax_fork(self) -> Duplicate<T, Traced> {
        Duplicate::Refused(TRACED)
    }

    fn jax_freeze(self) -> OnlyAssignmentMayChangeOuterState<'static> {
        OnlyAssignmentMayChangeOuterState(PhantomData)
    }
}

impl<T> Unique<T> for &Probe<'_, T> {
    fn jax_copy(self) -> T
    where
        T: Copied,
    {
        self.0.copied()
    }
}

/// A borrow that lasts as long as a traced body. Rust prints this name when the body breaks it.
pub struct OnlyAssignmentMayChangeOuterState<'a>(PhantomData<&'a ()>);

impl OnlyAssignmentMayChangeOuterState<'_> {
    /// A borrow of what either borrows.
    pub fn and(self, _: Self) -> Self {
        self
    }
}

impl Drop for OnlyAssignmentMayChangeOuterState<'_> {
    fn drop(&mut self) {}
}

pub fn freeze<T: ?Sized>(_: &T) -> OnlyAssignmentMayChangeOuterState<'_> {
    OnlyAssignmentMayChangeOuterState(PhantomData)
}

/// What can change a value without being declared `mut`.
pub trait Mutable<'a>: Sized {
    fn jax_freeze(self) -> OnlyAssignmentMayChangeOuterState<'a> {
        OnlyAssignmentMayChangeOuterState(PhantomData)
    }
}

impl<'a, T: ?Sized> Mutable<'a> for Probe<'a, &mut T> {}
impl<'a, T: ?Sized> Mutable<'a> for Probe<'a, Option<&mut T>> {}

macro_rules! mark {
    ($mark:ident: $([$($generics:tt)*] $ty:ty),*) => { $(impl<$($generics)*> $mark for $ty {})* };
}

pub(super) use mark;

/// A standard collection, whose methods are known to change it by their names.
pub trait Collection {}

mark!(Collection: [T] Vec<T>, [T] VecDeque<T>, [] String, [T: Collection] &mut T);
mark!(Collection: [K, V, S] HashMap<K, V, S>, [K, S] HashSet<K, S>, [K, V] BTreeMap<K, V>, [K] BTreeSet<K>);

pub trait IsCollection: Sized {
    fn jax_collection(self) -> Kind<Traced> {
        TRACED
    }
}

impl<T: Collection> IsCollection for Probe<'_, T> {}

pub trait IsNoCollection: Sized {
    fn jax_collection(self) -> Kind<Host> {
        HOST
    }
}

impl<T: ?Sized> IsNoCollection for &Probe<'_, T> {}
