//! The window that needs a Bessel function. As in NumPy, its name is in `jnp`.

use super::i0e;
use crate::error::require;
use crate::jit::fused;
use crate::jnp::{example, ones, subtract, window_positions};
use crate::{Array, Operand};

/// The Kaiser window. It is flat for a `beta` of zero, and narrows as that grows.
#[doc = example!(kaiser(3, 1.0) ~ "[0.790 1.000 0.790]")]
#[track_caller]
pub fn kaiser(length: usize, beta: impl Operand) -> Array {
    fused(length, [beta.to_array()], |length, [beta]| {
        require!(beta.ndim() == 0, "kaiser: `beta` must be a scalar, got {}", beta.ty());
        if length <= 1 {
            return ones(length);
        }
        let beta = beta.abs();
        let inner = &beta * subtract(1, window_positions(length).square()).maximum(0).sqrt();
        // The quotient of the unscaled functions would overflow.
        i0e(&inner) / i0e(&beta) * (inner - beta).exp()
    })
}
