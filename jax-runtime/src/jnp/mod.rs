//! NumPy's functions, with broadcasting and type promotion. The common ones are methods of
//! [`Array`] too.
//!
//! Every function works eagerly and under every transformation, and panics at the caller's line on
//! operands that do not fit.

mod applying;
mod arguments;
mod creation;
mod diagonals;
mod differences;
mod dtypes;
mod einsum;
mod elementwise;
mod grids;
mod histograms;
mod index;
mod indexing;
mod interpolation;
mod joining;
mod operators;
mod packing;
mod padding;
mod polynomials;
mod products;
mod ranges;
mod rearranging;
mod reductions;
mod searching;
mod selection;
mod sets;
mod shapes;
mod signal;
mod sorting;
mod taking;

pub use crate::lax::{Mode, top_k};
pub use applying::*;
pub(crate) use arguments::index_dtype_for;
pub use creation::*;
pub use diagonals::*;
pub use differences::*;
pub use dtypes::*;
pub use einsum::einsum;
pub use elementwise::*;
pub use grids::*;
pub use histograms::*;
pub use index::{Ellipsis, Index, NewAxis, Stepped, step};
pub(crate) use index::{Indexer, Indexers};
pub use indexing::At;
pub use interpolation::*;
pub use joining::*;
pub use packing::*;
pub use padding::*;
pub use polynomials::*;
pub use products::*;
pub use ranges::*;
pub use rearranging::*;
pub use reductions::*;
pub use searching::*;
pub use sets::*;
pub use shapes::*;
pub use signal::*;
pub use sorting::*;
pub use taking::*;

#[doc(hidden)]
pub const __JAX_LIBRARY: crate::rules::Library = crate::rules::Library::Jnp;

use std::hash::Hash;

use crate::config::X64;
use crate::dtype::Kind;
use crate::jit::fused_into;
use crate::{Array, DType};

/// `int32`, or `int64` with the x64 setting.
pub(crate) fn default_integer() -> DType {
    Kind::Integer.default_dtype(X64.get())
}

/// `float32`, or `float64` with the x64 setting.
pub(crate) fn default_float() -> DType {
    Kind::Float.default_dtype(X64.get())
}

impl Array {
    /// This array, but `exception` where `condition` holds.
    pub(crate) fn unless(
        &self,
        condition: impl crate::Operand,
        exception: impl crate::Operand,
    ) -> Self {
        where_(condition, exception, self)
    }
}

type TwoResults<P, const N: usize> = fn(P, [Array; N]) -> (Array, Array);

/// As [`fused`](crate::jit::fused), for two results.
#[track_caller]
fn fused_pair<P: Hash, const N: usize>(
    parameters: P,
    operands: [Array; N],
    body: TwoResults<P, N>,
) -> (Array, Array) {
    let results: [Array; 2] =
        fused_into((parameters, body), &operands, |(parameters, body), inputs| {
            body(parameters, std::array::from_fn(|i| inputs[i].clone())).into()
        });
    results.into()
}

macro_rules! example {
    ($($call:tt)*) => { $crate::lax::example_in!(jnp $($call)*) };
}

/// Gives [`Array`] methods that call functions of this module on `self`.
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

pub(crate) use example;
use methods;
