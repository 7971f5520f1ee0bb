//! The functions of neural networks: activations, normalisation, attention and initial weights.
//!
//! ```
//! use jax::prelude::*;
//!
//! let weights = nn::initializers::he_normal(random::key(0), [4, 3]);
//! let probabilities = nn::softmax(nn::relu(jnp::ones([2, 4]).matmul(weights)), -1);
//! assert_eq!(format!("{:.3}", probabilities.sum(-1)), "[1.000 1.000]");
//! ```

mod activations;
mod attention;
pub mod initializers;
mod normalization;

pub use crate::special::{logsumexp, logsumexp_with};
pub use activations::*;
pub use attention::*;
pub use normalization::*;

#[doc(hidden)]
pub const __JAX_LIBRARY: crate::rules::Library = crate::rules::Library::Nn;
