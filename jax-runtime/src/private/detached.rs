//! Static arguments that hold references, such as `Option<&str>`. The cache keeps an owned form.

use std::fmt::Debug;

use crate::jit::Call;
use crate::tree::{Static, Stored};

#[diagnostic::on_unimplemented(
    message = "a `#[jit]` function cannot take a `{Self}`",
    label = "neither a tree of arrays nor a value that can be kept for comparison with later calls",
    note = "pass its parts as separate arguments, or own them in a type that derives `Clone`, `PartialEq` and `Debug`"
)]
pub trait Detach {
    type Owned: Clone + PartialEq + Debug + Send + Sync + 'static;
    fn detach(&self) -> Self::Owned;
}

#[diagnostic::do_not_recommend]
impl<T> Detach for &T
where
    T: ToOwned<Owned: Clone + PartialEq + Debug + Send + Sync + 'static> + ?Sized,
{
    type Owned = T::Owned;

    fn detach(&self) -> T::Owned {
        T::to_owned(self)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Detach> Detach for Option<T> {
    type Owned = Option<T::Owned>;

    fn detach(&self) -> Self::Owned {
        self.as_ref().map(T::detach)
    }
}

macro_rules! lists {
    ($([$($generics:tt)*] $list:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: Detach, $($generics)*> Detach for $list {
            type Owned = Vec<T::Owned>;

            fn detach(&self) -> Self::Owned {
                self.iter().map(T::detach).collect()
            }
        }
    )*};
}

lists!([] [T], [] Vec<T>, [const N: usize] [T; N]);

macro_rules! tuples {
    ($(($($part:ident $index:tt)*))*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($part: Detach),*> Detach for ($($part,)*) {
            type Owned = ($($part::Owned,)*);

            fn detach(&self) -> Self::Owned {
                ($(self.$index.detach(),)*)
            }
        }
    )*};
}

tuples!((A 0 B 1) (A 0 B 1 C 2) (A 0 B 1 C 2 D 3));

macro_rules! owned {
    ($($ty:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl Detach for $ty {
            type Owned = Self;

            fn detach(&self) -> Self {
                Clone::clone(self)
            }
        }
    )*};
}

crate::array::with_scalar_types!(owned);
owned!(char, String);

pub struct Detached<'a, T: ?Sized>(pub(super) &'a T);

impl<T: ?Sized> Detached<'_, T> {
    pub fn describe<'c>(&'c self, call: &mut Call<'c>, name: &'static str, _: bool)
    where
        T: Detach,
    {
        call.fixed(name, self);
    }
}

impl<T: Detach + ?Sized> Static for Detached<'_, T> {
    fn store(&self) -> Stored {
        self.0.detach().store()
    }

    fn matches(&self, stored: &Stored) -> bool {
        self.0.detach().matches(stored)
    }
}
