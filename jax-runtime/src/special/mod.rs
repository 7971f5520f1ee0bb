//! The special functions of `jax.scipy.special`.
//!
//! ```
//! use jax::prelude::*;
//!
//! let log_density = |x: &Array| special::xlogy(1.5, x) - x - special::gammaln(2.5);
//! assert_eq!(format!("{:.3}", grad(log_density)(&Array::from(1.0f32))), "0.500");
//! ```
//!
//! They work on real numbers, with `jnp`'s broadcasting and promotion. Integers become floats, and
//! 16-bit floats are computed in `float32`. An argument outside the domain gives NaN.
//!
//! Each states its error in units in the last place (ULP), for `float32` and `float64` on either
//! CPU back end. XLA flushes subnormal numbers to zero, which can add an absolute error of up to 16
//! times the smallest normal number.

mod bessel;
mod beta;
mod coefficients;
mod formula;
mod gamma;
mod incomplete_beta;
mod incomplete_gamma;
pub(crate) mod kaiser;
mod logarithms;
mod normal;
mod zeta;

pub use bessel::*;
pub use beta::*;
pub use gamma::*;
pub use incomplete_beta::*;
pub use incomplete_gamma::*;
pub use logarithms::*;
pub use normal::*;
pub use zeta::*;
