//! NumPy's functions, with broadcasting and type promotion. The common ones are methods of
//! [`Array`](crate::Array) too.
//!
//! Every function works eagerly and under every transformation, and panics at the caller's line on
//! operands that do not fit.

mod applying;
mod arguments;
mod creation;
mod diagonals;
mod einsum;
mod elementwise;
mod index;
mod indexing;
mod joining;
mod operators;
mod packing;
mod padding;
mod products;
mod ranges;
mod rearranging;
mod reductions;
mod searching;
mod selection;
mod sets;
mod shapes;
mod sorting;
mod taking;

pub use crate::lax::Mode;
pub use applying::*;
pub use creation::*;
pub use diagonals::*;
pub use einsum::einsum;
pub use elementwise::*;
pub use index::{Ellipsis, Index, NewAxis, Stepped, step};
pub use indexing::At;
pub use joining::*;
pub use packing::*;
pub use padding::*;
pub use products::*;
pub use ranges::*;
pub use rearranging::*;
pub use reductions::*;
pub use searching::*;
pub use sets::*;
pub use shapes::*;
pub use sorting::*;
pub use taking::*;

use crate::DType;
use crate::config::X64;
use crate::dtype::Kind;

/// `int32`, or `int64` with the x64 setting.
pub(crate) fn default_integer() -> DType {
    Kind::Integer.default_dtype(X64.get())
}

/// `float32`, or `float64` with the x64 setting.
pub(crate) fn default_float() -> DType {
    Kind::Float.default_dtype(X64.get())
}

/// Gives [`Array`](crate::Array) methods that call functions of this module on `self`.
macro_rules! methods {
    ($($method:ident($($argument:ident: $ty:ty),*) => $function:ident;)*) => {
        impl $crate::Array {$(
            #[doc = concat!("[`jnp::", stringify!($function), "`](crate::jnp::", stringify!($function), ") of this array.")]
            #[track_caller]
            pub fn $method(&self, $($argument: $ty),*) -> Self {
                $function(self, $($argument),*)
            }
        )*}
    };
}

use methods;
