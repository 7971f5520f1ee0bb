//! Replays JAX's results for the array library.
//!
//! # Adding a row
//!
//! Each family is a file here with one `family!`. A row names its inputs, then gives a Python
//! expression and the Rust that must agree with it. Either side may give several arrays, as a
//! tuple or a list. The inputs are `&Array`s: those of `inputs.rs`, or the family's own.
//!
//! ```text
//! family! {
//!     let steps = "farray([1, 2, 4])";
//!
//!     (a, b) "jnp.divmod(a, b)" => jnp::divmod(a, b);
//!     (steps) "jnp.unique(steps)" => jnp::unique(steps), eager, tolerance(0.0);
//! }
//! ```
//!
//! Python has the names `jax`, `jnp`, `np`, `lax`, `nn`, `random`, `jsp`, `special`, `inf`, `nan`
//! and `dtypes`, which is `DType::ALL`; `farray`, `darray` and `iarray` make `float32`, `float64`
//! and `int32` arrays. It uses single quotes. A row ends at the first `;` that ends a line.
//!
//! Then record and replay it. `ROWS` picks the rows whose Python contains its text.
//!
//! ```text
//! python scripts/record_jax.py FAMILY
//! ROWS=divmod cargo test --test suite recorded::FAMILY
//! ```
//!
//! # What a row checks
//!
//! Values, dtypes and shapes, compiled on each back end, and on the engine also eagerly and under
//! `vmap`. Where JAX has a gradient for the inexact inputs, that is checked on each back end too,
//! and on the engine after the row has been exported and loaded.
//! `extremes.rs` then gives the row empty, huge and many-axed operands.
//!
//! | Option | Meaning |
//! |---|---|
//! | `tolerance(t)` | Replaces the default, 2e-6 in `float32`. It is relative, but absolute below 1 |
//! | `eager` | The function cannot be traced: only values are checked, eagerly on each back end |
//! | `no_gradient` | JAX's gradient is not unique or not meaningful here |
//! | `wide` | JAX runs with x64, for its 64-bit promotion. A 64-bit input implies this |
//! | `x64` | Both sides run with x64, so that indices and other defaults are 64-bit too |

/// Defines a family's test from its inputs, which only the recording script reads, and its rows.
macro_rules! family {
    (
        $(let $own:ident = $definition:literal;)*
        $(
            ($($input:ident),*) $python:literal => $rust:expr
            $(, $option:ident $(($argument:expr))?)*;
        )*
    ) => {
        #[test]
        fn agrees_with_jax() {
            use super::harness::{Row, leaves, replay};
            replay(module_path!(), &[$(
                Row::new(&[$(stringify!($input)),*], $python, |inputs| {
                    let [$($input),*] = inputs else { unreachable!() };
                    leaves(&$rust)
                })$(.$option($($argument)?))*
            ),*]);
        }
    };
}

mod coverage;
mod extremes;
mod harness;
mod inputs;
mod recording;

mod bins;
mod creation;
mod dtypes;
mod eig;
mod elementwise;
mod fft;
mod indexing;
mod linalg;
mod nn;
mod products;
mod random;
mod reductions;
mod roots;
mod samples;
mod shapes;
mod sorting;
mod special;
