//! Comparisons, casts and conversions that are plain Rust on the host and elementwise on arrays.

use std::any::Any;

use super::kind::{Host, IsArray, Kind, Number, Traced};
use super::saved::duplicate;
use crate::lax::assumed::{Assumed, check_assumed};
use crate::{Array, DType, Element, Operand, Tree, jnp};

// Markers.
pub struct Same;
pub struct ArrayOnTheLeft;
pub struct ArrayOnTheRight;
pub struct FromNumber;
pub struct FromBorrowed;

macro_rules! comparisons {
    ($trait:ident $host:ident $message:literal: $($method:ident $function:ident)*) => {
        #[diagnostic::on_unimplemented(message = $message, label = "no comparison between these types")]
        pub trait $trait<B: ?Sized, Marker> {
            type Output;
            $(#[track_caller] fn $method(&self, other: &B) -> Self::Output;)*
        }

        #[diagnostic::do_not_recommend]
        impl<A: $host<B> + ?Sized, B: ?Sized> $trait<B, Same> for A {
            type Output = bool;
            $(fn $method(&self, other: &B) -> bool { $host::$method(self, other) })*
        }

        #[diagnostic::do_not_recommend]
        impl<A: IsArray, B: Operand> $trait<B, ArrayOnTheLeft> for A {
            type Output = Array;
            $(fn $method(&self, other: &B) -> Array {
                check_assumed(self, other);
                jnp::$function(self, other)
            })*
        }

        #[diagnostic::do_not_recommend]
        impl<A: Number, B: IsArray> $trait<B, ArrayOnTheRight> for A {
            type Output = Array;
            $(fn $method(&self, other: &B) -> Array {
                check_assumed(self, other);
                jnp::$function(self, other)
            })*
        }
    };
}

comparisons!(Equality PartialEq "can't compare `{Self}` with `{B}`": eq equal ne not_equal);
comparisons!(Order PartialOrd "can't order `{Self}` and `{B}`":
    lt less le less_equal gt greater ge greater_equal);

/// A value that can stand where a `T` is needed.
#[diagnostic::on_unimplemented(
    message = "mismatched types",
    label = "expected `{T}`, found `{Self}`"
)]
pub trait Fits<T, Marker> {
    fn fit(self) -> T;
}

#[diagnostic::do_not_recommend]
impl<T> Fits<T, Same> for T {
    fn fit(self) -> T {
        self
    }
}

#[diagnostic::do_not_recommend]
impl<N: Number> Fits<Array, FromNumber> for N {
    fn fit(self) -> Array {
        self.lifted()
    }
}

#[diagnostic::do_not_recommend]
impl<A: IsArray> Fits<Array, FromBorrowed> for &A {
    fn fit(self) -> Array {
        self.unsettled()
    }
}

pub fn fit<T, V: Fits<T, Marker>, Marker>(value: V) -> T {
    value.fit()
}

/// The `new` value of a variable, which may have come back from unknown code.
#[track_caller]
pub fn replacing<T: Any>(new: T, old: &T, assumed: Assumed) -> T {
    let [x, y] = [&new, old].map(|value| (value as &dyn Any).downcast_ref::<Array>());
    if let Some((x, y)) = x.zip(y) {
        assumed.check(x, y);
    }
    new
}

/// What a `T` becomes when it leaves a construct of this kind.
#[diagnostic::on_unimplemented(
    message = "a `{T}` cannot depend on a traced condition",
    label = "only numbers, arrays and trees of arrays can come out of a traced branch or loop"
)]
pub trait Lifts<T, Marker> {
    type Lifted;
    fn lift(value: T) -> Self::Lifted;
}

#[diagnostic::do_not_recommend]
impl<T> Lifts<T, Same> for Host {
    type Lifted = T;

    fn lift(value: T) -> T {
        value
    }
}

#[diagnostic::do_not_recommend]
impl<N: Number> Lifts<N, FromNumber> for Traced {
    type Lifted = Array;

    fn lift(value: N) -> Array {
        value.lifted()
    }
}

#[diagnostic::do_not_recommend]
impl<T: Tree> Lifts<T, FromBorrowed> for Traced {
    type Lifted = T::Owned;

    fn lift(value: T) -> T::Owned {
        duplicate(&value)
    }
}

/// The type of arithmetic whose right operand is of this kind.
pub trait Gives<T> {}

impl<T> Gives<T> for Host {}
impl Gives<Array> for Traced {}

/// A type that an array can be cast to.
pub trait Target: Default {
    const DTYPE: DType;
}

impl<T: Element + Default> Target for T {
    const DTYPE: DType = T::DTYPE;
}

impl Target for usize {
    const DTYPE: DType = DType::U64;
}

impl Target for isize {
    const DTYPE: DType = DType::I64;
}

/// Divides the operand of a cast to `T` into what Rust's `as` gets, and the rest.
pub trait Splits<T, V> {
    type Host;
    type Rest;
    fn split(operand: V) -> (Self::Host, Self::Rest);
}

impl<T, V> Splits<T, V> for Host {
    type Host = V;
    type Rest = ();

    fn split(operand: V) -> (V, ()) {
        (operand, ())
    }
}

impl<T: Target, V: IsArray> Splits<T, V> for Traced {
    type Host = T;
    type Rest = Array;

    fn split(operand: V) -> (T, Array) {
        (T::default(), operand.unsettled())
    }
}

pub trait Cast<T> {
    type Output;

    #[track_caller]
    fn finish(self, host: T) -> Self::Output;
}

impl<T> Cast<T> for () {
    type Output = T;

    fn finish(self, host: T) -> T {
        host
    }
}

impl<T: Target> Cast<T> for Array {
    type Output = Self;

    /// A traced Rust number stays one, so that a line means the same in a scan and unrolled.
    fn finish(self, _: T) -> Self {
        if self.is_weak() && self.ndim() == 0 {
            return crate::lax::cast(&self, T::DTYPE, true);
        }
        self.astype(T::DTYPE)
    }
}

impl<K> Kind<K> {
    pub fn lift<T, Marker>(self, value: T) -> K::Lifted
    where
        K: Lifts<T, Marker>,
    {
        K::lift(value)
    }

    pub fn hint<T>(self, result: T) -> T
    where
        K: Gives<T>,
    {
        result
    }

    pub fn split<T, V>(self, operand: V) -> (K::Host, K::Rest)
    where
        K: Splits<T, V>,
    {
        K::split(operand)
    }
}
