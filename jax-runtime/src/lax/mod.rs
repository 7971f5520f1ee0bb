//! The primitives, with strict types. [`jnp`](crate::jnp) adds NumPy's promotion and broadcasting.
//!
//! Operands must have one dtype, though a weak number takes that of an array of its kind. They must
//! have one rank, though a scalar fits any shape. Every function panics, at the caller's line, on
//! operands that do not fit.

mod associative;
pub(crate) mod assumed;
mod bits;
pub(crate) mod control;
mod convolution;
mod elementary;
mod elementwise;
mod formula;
mod gather;
mod layout;
mod loops;
mod narrowing;
mod operands;
mod products;
mod reduce;
mod slicing;
mod sorting;
mod windows;

pub use crate::sharding::collectives::*;
pub use associative::*;
pub use bits::*;
pub use convolution::*;
pub use elementary::*;
pub use elementwise::*;
pub use gather::*;
pub use layout::*;
pub use loops::*;
pub(crate) use narrowing::*;
pub(crate) use operands::*;
pub use products::*;
pub use reduce::*;
pub use slicing::*;
pub use sorting::*;
pub use windows::*;

#[doc(hidden)]
pub const __JAX_LIBRARY: crate::rules::Library = crate::rules::Library::Lax;

/// A documentation example: a call and what it prints, exactly (`=>`) or to three places (`~`).
macro_rules! example_in {
    ($module:ident $name:ident $arguments:tt $(.$part:tt $(($($inner:tt)*))?)? => $shown:literal) => {
        $crate::lax::example_in!(@ "{}", $module::$name $arguments $(.$part $(($($inner)*))?)?, $shown)
    };
    ($module:ident $name:ident $arguments:tt $(.$part:tt $(($($inner:tt)*))?)? ~ $shown:literal) => {
        $crate::lax::example_in!(@ "{:.3}", $module::$name $arguments $(.$part $(($($inner)*))?)?, $shown)
    };
    (@ $format:literal, $call:expr, $shown:literal) => {
        concat!(
            "\n```\nuse jax::prelude::*;\n\nlet result = ", stringify!($call), ";\n",
            "assert_eq!(format!(", stringify!($format), ", result), ", stringify!($shown), ");\n```"
        )
    };
}

macro_rules! example {
    ($($call:tt)*) => { $crate::lax::example_in!(lax $($call)*) };
}

use example;
pub(crate) use example_in;
