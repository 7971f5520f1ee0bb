//! Random numbers from explicit keys. Bits, integers, uniforms and permutations equal JAX's
//! exactly, and what is a formula of those agrees to rounding.
//!
//! Each function consumes its [`Key`], so using one twice does not compile; [`split`] makes more.
//!
//! ```
//! use jax::prelude::*;
//!
//! let [first, second, third] = random::split_into(random::key(42));
//! assert_eq!(random::normal(first, [3]).ty().to_string(), "float32[3]");
//! assert_eq!(random::normal(second, ([3], DType::F64)).ty().to_string(), "float64[3]");
//! assert_eq!(random::gamma(third, array![0.5, 2.0], ()).ty().to_string(), "float32[2]");
//! ```
//!
//! A sampler takes a shape, or a shape and a dtype: see [`Samples`]. Its parameters broadcast to
//! that shape, and `()` stands for their own. Real samples are differentiable in their parameters.

mod continuous;
mod counts;
mod discrete;
mod gamma;
mod keys;
mod samples;
mod uniform;
mod vectors;

pub use continuous::*;
pub use counts::*;
pub use discrete::*;
pub use gamma::*;
pub use keys::*;
pub use samples::Samples;
pub use uniform::*;
pub use vectors::*;

#[doc(hidden)]
pub const __JAX_LIBRARY: crate::rules::Library = crate::rules::Library::Random;
