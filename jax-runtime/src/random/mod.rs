//! Random numbers from explicit keys. The streams are JAX's, bit for bit.
//!
//! Each function consumes its [`Key`], so using one twice does not compile; [`split`] makes more.
//!
//! ```
//! use jax::prelude::*;
//!
//! let (first, second) = random::split(random::key(42));
//! let noise = random::normal(first, [3]) * random::uniform(second, [3]);
//! assert_eq!(noise.shape(), [3]);
//! ```

mod keys;
mod samplers;

pub use keys::*;
pub use samplers::*;
