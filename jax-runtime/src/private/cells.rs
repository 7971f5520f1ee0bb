//! Which values can be changed through a shared reference, out of the borrow checker's sight.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeMap, HashMap, VecDeque};
use std::ops::Deref;
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, AtomicI8, AtomicI16, AtomicI32, AtomicI64, AtomicIsize};
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, AtomicUsize};
use std::sync::{Arc, LazyLock, Mutex, OnceLock, RwLock};
use std::thread::LocalKey;

use super::kind::{HOST, Host, Kind, Probe, TRACED, Traced};
use super::ownership::mark;

/// A standard cell, lock or atomic.
pub trait Interior {}

mark!(Interior: [T] Cell<T>, [T] RefCell<T>, [T] OnceCell<T>, [T] Mutex<T>, [T] RwLock<T>);
mark!(Interior: [] AtomicBool, [] AtomicI32, [] AtomicI64, [] AtomicU32, [] AtomicU64, [] AtomicUsize);
mark!(Interior: [] AtomicI8, [] AtomicI16, [] AtomicIsize, [] AtomicU8, [] AtomicU16);
mark!(Interior: [T: Interior + 'static] LocalKey<T>);
mark!(Interior: [T: Interior, F] LazyLock<T, F>, [T: Interior] OnceLock<T>);
mark!(Interior: [T: Interior] &T, [T: Interior] Box<T>, [T: Interior] Rc<T>, [T: Interior] Arc<T>);

/// A standard collection of them.
pub trait Cells {}

mark!(Cells: [T: Interior] Vec<T>, [T: Interior] VecDeque<T>, [T: Interior] Option<T>);
mark!(Cells: [K, T: Interior] BTreeMap<K, T>, [K, T: Interior, S] HashMap<K, T, S>);
mark!(Cells: [T: Interior] [T], [T: Interior, const N: usize] [T; N]);
mark!(Cells: [T: Cells + ?Sized] &T, [T: Cells + ?Sized] Box<T>, [T: Cells + ?Sized] Rc<T>, [T: Cells + ?Sized] Arc<T>);

pub trait IsCell: Sized {
    fn jax_cell(self) -> Kind<Traced> {
        TRACED
    }
}

impl<T: Interior> IsCell for Probe<'_, T> {}

pub trait AreCells: Sized {
    fn jax_cells(self) -> Kind<Traced> {
        TRACED
    }
}

impl<T: Cells + ?Sized> AreCells for Probe<'_, T> {}

pub trait IsNoCell: Sized {
    fn jax_cell(self) -> Kind<Host> {
        HOST
    }

    fn jax_cells(self) -> Kind<Host> {
        HOST
    }
}

impl<T: ?Sized> IsNoCell for &Probe<'_, T> {}

/// As a [`Probe`], for a value that a construct of this kind uses.
pub struct Lent<'a, K, T: ?Sized>(pub Kind<K>, pub &'a T);

/// Rust takes this to hold for a type that it has yet to infer, which costs a host construct nothing.
#[diagnostic::on_unimplemented(
    message = "a traced branch or loop uses a `{T}`, which may hold a cell",
    note = "if it holds none, write its type on its `let`"
)]
pub trait Shares<T: ?Sized> {}

impl<T: ?Sized> Shares<T> for Host {}

#[diagnostic::do_not_recommend]
impl<T: Sync + ?Sized> Shares<T> for Traced {}

/// Declares traits that each give one answer, for the types that no earlier receiver fits.
macro_rules! answers {
    ($($name:ident $mode:ident: $([$($generics:tt)*] $ty:ty),*;)*) => {$(
        pub trait $name: Sized {
            fn jax_holds_cell(self) -> Kind<$mode> {
                Kind::inferred()
            }
        }

        mark!($name: $([$($generics)*] $ty),*);
    )*};
}

// A type that is `Send` but not `Sync` is taken to hold a cell, and so is a pointer to one. One that is
// neither may only hold an `Rc` or a trait object, or be a type parameter.
answers! {
    ShowsNoCell Host: [K: Shares<T>, T: ?Sized] Lent<'_, K, T>, [] &Unknown;
    HoldsCell Traced: [K, T: Send + ?Sized] &Lent<'_, K, T>;
    ReachesNoCell Host: [K, T: Deref<Target: Sync>] &Lent<'_, K, T>;
    ReachesCell Traced: [K, T: Deref<Target: Send>] &mut Lent<'_, K, T>;
    MayReachCell Traced: [K, T: Send + ?Sized] &mut Lent<'_, K, Option<&T>>;
}

/// The last receiver that Rust tries.
pub struct Unknown;

impl<K, T: ?Sized> Deref for Lent<'_, K, T> {
    type Target = Unknown;

    fn deref(&self) -> &Unknown {
        &Unknown
    }
}

#[diagnostic::on_unimplemented(
    message = "a traced branch or loop cannot pass on a cell, a lock or an atomic, or what holds one",
    label = "a change to it would happen once, while the function is being traced, whatever the condition",
    note = "pass its value, or keep that in a `let mut` array and assign to it",
    note = "a type that is `Send` but not `Sync` is taken to hold a cell; if it holds a trait object instead, make that `Sync`"
)]
pub trait LendsNoCell {}

#[diagnostic::do_not_recommend]
impl LendsNoCell for Host {}

pub fn refuse_lent_cell<K: LendsNoCell>(_: Kind<K>) {}
