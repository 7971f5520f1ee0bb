//! The arguments and the result of a `#[jit]` function.
//!
//! An argument is traced if its type is a tree, and static otherwise. The body gets a traced one
//! rebuilt from new leaves; a borrowed form is rebuilt owned, then lent in the declared type.

use std::any::TypeId;
use std::borrow::Borrow;
use std::fmt::Debug;

use super::annotation::check_fields;
use super::detached::Detached;
use super::kind::{IsArray, Probe};
use super::operators::Target;
use super::saved::duplicate;
use crate::error::{self, Error, Location, OrRaise, require};
use crate::jit::{Annotated, Call, Pending};
use crate::tree::{Leaves, OwnedTree, Static, Stored, Tree};
use crate::{Array, lax, trace};

/// A number of type `T`, or a scalar [`Array`] that stands for one.
///
/// A `#[jit]` or `#[traced]` function takes one wherever it declares an `f32` or `f64` argument,
/// so that another such function can pass on its own, which is traced.
///
/// ```
/// use jax::prelude::*;
///
/// #[jit]
/// fn scale(x: &Array, factor: f32) -> Array {
///     x * factor
/// }
///
/// let x = array![1.0, 2.0];
/// assert_eq!(scale(&x, 3.0).to_string(), "[3. 6.]");
/// assert_eq!(scale(&x, x.sum(..)).to_string(), "[3. 6.]");
/// ```
#[diagnostic::on_unimplemented(
    message = "mismatched types",
    label = "expected `{T}` or a scalar `Array`, found `{Self}`"
)]
pub trait ScalarOf<T> {
    #[doc(hidden)]
    fn into_array(self) -> Array;
}

macro_rules! own_scalars {
    ($($number:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl ScalarOf<$number> for $number {
            #[inline]
            fn into_array(self) -> Array {
                self.into()
            }
        }
    )*};
}

crate::array::with_scalar_types!(own_scalars);

#[diagnostic::do_not_recommend]
impl<T> ScalarOf<T> for Array {
    fn into_array(self) -> Array {
        self
    }
}

#[diagnostic::do_not_recommend]
impl<T, A: IsArray> ScalarOf<T> for &A {
    fn into_array(self) -> Array {
        self.unsettled()
    }
}

/// The weak scalar that the body sees for an argument of type `T`.
#[track_caller]
#[inline]
pub fn number<T: Target>(name: &str, value: impl ScalarOf<T>) -> Array {
    let value = value.into_array();
    let fits = value.ndim() == 0 && value.dtype().kind() == T::DTYPE.kind();
    require!(
        fits,
        "`{name}` must be a scalar of the same kind as {}, got {}",
        T::DTYPE,
        value.ty()
    );
    if value.dtype() == T::DTYPE {
        value.with_weakness(true)
    } else {
        lax::adopt(&value, T::DTYPE, true)
    }
}

/// Tells apart the instantiations of the function in which `closure` is written.
pub fn instance<F: 'static>(_: &F) -> TypeId {
    TypeId::of::<F>()
}

pub struct Leafy<'a, T: ?Sized>(&'a T);

impl<'a, T: Tree + ?Sized> Leafy<'a, T> {
    #[inline]
    pub fn detached(self) -> Self {
        self
    }

    #[inline]
    pub fn describe<'c>(&'c self, call: &mut Call<'c>, name: &'static str, is_owned: bool) {
        call.tree(name, self.0, is_owned);
        call.note_annotations(name, self);
    }
}

impl<T: Tree + ?Sized> Annotated for Leafy<'_, T> {
    fn check(&self, name: &str) -> crate::Result<()> {
        check_fields(name, self.0).map(drop)
    }
}

pub trait TreeArgument<'a, T: ?Sized> {
    fn jax_argument(self) -> Leafy<'a, T>;
}

impl<'a, T: Tree + ?Sized> TreeArgument<'a, T> for Probe<'a, T> {
    #[inline]
    fn jax_argument(self) -> Leafy<'a, T> {
        Leafy(self.0)
    }
}

#[diagnostic::on_unimplemented(
    message = "a `#[jit]` function cannot take a `{Self}`",
    label = "neither a tree of arrays nor a value that can be compared with those of earlier calls",
    note = "derive `Tree` if it holds arrays, and otherwise `Clone`, `PartialEq` and `Debug`",
    note = "a type parameter needs the bound `tree::OwnedTree`; a function that takes a closure can be `#[traced]`"
)]
pub trait Comparable {
    fn store(&self) -> Stored;
    fn is(&self, stored: &Stored) -> bool;
}

#[diagnostic::do_not_recommend]
impl<T: ToOwned<Owned: Send + Sync> + PartialEq + Debug + ?Sized + 'static> Comparable for T {
    fn store(&self) -> Stored {
        Stored::new(self)
    }

    fn is(&self, stored: &Stored) -> bool {
        stored.is(self)
    }
}

/// A static argument, which may be unsized.
pub struct Fixed<'a, T: ?Sized>(&'a T);

impl<'a, T: ?Sized> Fixed<'a, T> {
    pub fn new(value: &'a T) -> Self {
        Self(value)
    }

    /// For a type that holds references.
    pub fn detached(self) -> Detached<'a, T> {
        Detached(self.0)
    }

    #[inline]
    pub fn describe<'c>(&'c self, call: &mut Call<'c>, name: &'static str, _: bool)
    where
        T: Comparable,
    {
        call.fixed(name, self);
    }
}

impl<T: Comparable + ?Sized> Static for Fixed<'_, T> {
    fn store(&self) -> Stored {
        Comparable::store(self.0)
    }

    fn matches(&self, stored: &Stored) -> bool {
        self.0.is(stored)
    }
}

pub trait StaticArgument<'a, T: ?Sized> {
    fn jax_argument(self) -> Fixed<'a, T>;
}

impl<'a, T: ?Sized> StaticArgument<'a, T> for &Probe<'a, T> {
    fn jax_argument(self) -> Fixed<'a, T> {
        Fixed(self.0)
    }
}

pub struct Replacement<T>(Option<T>);

impl<T> Replacement<T> {
    pub fn lend(&mut self, original: T) -> T {
        self.0.take().unwrap_or(original)
    }
}

pub trait OwnTree<T> {
    fn jax_rebuild(self, leaves: &mut Leaves<'_>) -> Replacement<T>;
}

impl<T: Tree<Owned = T>> OwnTree<T> for Probe<'_, T> {
    fn jax_rebuild(self, leaves: &mut Leaves<'_>) -> Replacement<T> {
        Replacement(Some(self.0.rebuild(leaves)))
    }
}

pub struct Lender<Owned>(Owned);

impl<Owned> Lender<Owned> {
    pub fn lend<'a, T: Lent<'a, Owned>>(&'a mut self, _: T) -> T {
        T::lent(&self.0)
    }
}

pub trait BorrowedTree<T: Tree> {
    fn jax_rebuild(self, leaves: &mut Leaves<'_>) -> Lender<T::Owned>;
}

impl<T: Tree> BorrowedTree<T> for &Probe<'_, T> {
    fn jax_rebuild(self, leaves: &mut Leaves<'_>) -> Lender<T::Owned> {
        Lender(self.0.rebuild(leaves))
    }
}

pub trait Unchanged<T>: Sized {
    fn jax_rebuild(self, _: &mut Leaves<'_>) -> Replacement<T> {
        Replacement(None)
    }
}

impl<T> Unchanged<T> for &mut Probe<'_, T> {}

/// A borrowed form of the tree `Owned`.
#[diagnostic::on_unimplemented(
    message = "a `#[jit]` function cannot take a `{Self}`",
    label = "this form of tree cannot be borrowed from its owned counterpart",
    note = "a type parameter needs the bound `tree::OwnedTree`; otherwise pass the parts separately"
)]
pub trait Lent<'a, Owned> {
    fn lent(owned: &'a Owned) -> Self;
}

#[diagnostic::do_not_recommend]
impl<'a, T: ?Sized, Owned: Borrow<T>> Lent<'a, Owned> for &'a T {
    fn lent(owned: &'a Owned) -> Self {
        owned.borrow()
    }
}

impl Lent<'_, Self> for Array {
    fn lent(owned: &Self) -> Self {
        duplicate(owned)
    }
}

impl<'a, T: Lent<'a, Owned>, Owned> Lent<'a, Option<Owned>> for Option<T> {
    fn lent(owned: &'a Option<Owned>) -> Self {
        owned.as_ref().map(T::lent)
    }
}

impl<'a, T: Lent<'a, Owned>, Owned> Lent<'a, Vec<Owned>> for Vec<T> {
    fn lent(owned: &'a Vec<Owned>) -> Self {
        owned.iter().map(T::lent).collect()
    }
}

impl<'a, T: Lent<'a, Owned>, Owned, const N: usize> Lent<'a, [Owned; N]> for [T; N] {
    fn lent(owned: &'a [Owned; N]) -> Self {
        owned.each_ref().map(T::lent)
    }
}

macro_rules! lent_tuples {
    ($(($($part:ident $owned:ident $index:tt)*))*) => {$(
        impl<'a, $($part: Lent<'a, $owned>, $owned),*> Lent<'a, ($($owned,)*)> for ($($part,)*) {
            fn lent(owned: &'a ($($owned,)*)) -> Self {
                ($($part::lent(&owned.$index),)*)
            }
        }
    )*};
}

lent_tuples! {
    (A U 0)
    (A U 0 B V 1)
    (A U 0 B V 1 C W 2)
    (A U 0 B V 1 C W 2 D X 3)
    (A U 0 B V 1 C W 2 D X 3 E Y 4)
    (A U 0 B V 1 C W 2 D X 3 E Y 4 F Z 5)
}

#[track_caller]
#[inline]
pub fn look_up(call: Call<'_>) -> Pending {
    call.lookup()
}

#[track_caller]
#[inline]
pub fn run<R: OwnedTree>(pending: Pending, body: impl FnOnce(&mut Leaves<'_>) -> R) -> R {
    let caller = error::caller();
    pending.run(|leaves| checked(body(leaves), caller))
}

/// A result, once its annotated fields have been checked.
fn checked<R: Tree>(result: R, caller: Location) -> R {
    check_fields("result", &result).map_err(|error| error.at(caller)).or_raise();
    result
}

/// Runs a function that returns a `Result`, and waits, so that a device's error is part of it.
#[track_caller]
pub fn try_run<R: OwnedTree, E: From<Error>>(
    pending: Pending,
    body: impl FnOnce(&mut Leaves<'_>) -> Result<R, E>,
) -> Result<R, E> {
    let caller = error::caller();
    let result = pending.try_run(|leaves| Ok::<_, E>(checked(body(leaves)?, caller)))?;
    if !trace::is_active() {
        crate::block_until_ready(&result)?;
    }
    Ok(result)
}

pub fn catch<R, E: From<Error>>(body: impl FnOnce() -> Result<R, E>) -> Result<R, E> {
    error::catch(body)?
}
