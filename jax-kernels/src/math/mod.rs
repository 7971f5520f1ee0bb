//! Elementary functions of vectors, written once for both float widths and every instruction set.
//!
//! Each states its largest error, which holds over the whole range, with or without fused
//! multiply-add. Each keeps subnormals, and treats zeros, infinities and NaN as C does. A lane's
//! result does not depend on the other lanes.

mod coefficients;
mod division;
mod error_function;
mod exponential;
mod floats;
mod logarithm;
mod power;
mod trigonometric;

#[cfg(test)]
mod tests;

pub(crate) use division::{
    SMALL_DIVIDENDS, remainder, signed_quotient, small_quotient, unsigned_quotient,
};
pub(crate) use error_function::{erf, erf_inv};
pub(crate) use exponential::{exp, expm1, logistic, tanh};
pub(crate) use floats::Floats;
pub(crate) use logarithm::{log, log1p};
pub(crate) use power::{cbrt, pow};
pub(crate) use trigonometric::{atan2, cos, sin, tan};
