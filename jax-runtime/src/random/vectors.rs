//! Samplers of vectors and matrices. Their `shape` is that of the axes before those.

use super::samples::sample;
use super::{
    Key, Samples, binomial, exponential, generalized_normal, loggamma, normal, split, split_many,
};
use crate::error::{OrRaise, require};
use crate::jnp::{self, default_float};
use crate::shape::concatenated;
use crate::{Array, DType, Operand, lax, linalg, nn};

/// Normal vectors of the given mean and covariance. One that is not positive definite gives NaN.
///
/// ```
/// use jax::prelude::*;
///
/// let (mean, cov) = (array![0.0, 10.0], array![[1.0, 0.0], [0.0, 4.0]]);
/// let x = random::multivariate_normal(random::key(0), mean, cov, ());
/// assert_eq!(format!("{x:.2}"), "[ 1.62 14.05]");
/// ```
#[track_caller]
pub fn multivariate_normal(
    key: Key,
    mean: impl Operand,
    cov: impl Operand,
    shape: impl Samples,
) -> Array {
    const NAME: &str = "multivariate_normal";
    sample(key, shape.request(), [mean.to_array(), cov.to_array()], |key, request, parameters| {
        let dtype = request.float_for(NAME, &parameters);
        let [mean, cov] = parameters.map(|x| x.astype(dtype.promote(DType::F32)));
        require!(
            mean.shape().last().is_some_and(|&n| cov.shape().ends_with(&[n, n])),
            "{NAME}: needs a mean of [..., n] and a covariance of [..., n, n], got {} and {}",
            mean.ty(),
            cov.ty()
        );
        let own = lax::common_shape(NAME, &[mean.clone(), cov.sum(-1)]).or_raise();
        let shape = request.vectors(NAME, &mean.broadcast_to(&own[..]));
        let noise = normal(key, &mean.ty().with_shape(&shape));
        (mean + jnp::matvec(linalg::cholesky(cov), noise)).astype(dtype)
    })
}

/// Vectors of probabilities, with the concentrations in the last axis of `alpha`.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(format!("{:.3}", random::dirichlet(random::key(0), array![1.0, 2.0], ())), "[0.260 0.740]");
/// ```
#[track_caller]
pub fn dirichlet(key: Key, alpha: impl Operand, shape: impl Samples) -> Array {
    sample(key, shape.request(), [alpha.to_array()], |key, request, [alpha]| {
        let shape = request.vectors("dirichlet", &alpha);
        let dtype = request.float_for("dirichlet", std::slice::from_ref(&alpha));
        nn::softmax(loggamma(key, alpha, (&shape[..], dtype.promote(DType::F32))), -1).astype(dtype)
    })
}

/// How `n` trials fall among outcomes whose probabilities are the last axis of `p`, as floats.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(random::multinomial(random::key(0), 9, array![0.2, 0.3, 0.5], ()).sum(..).to_string(), "9.0");
/// ```
#[track_caller]
pub fn multinomial(key: Key, n: impl Operand, p: impl Operand, shape: impl Samples) -> Array {
    sample(key, shape.request(), [n.to_array(), p.to_array()], |key, request, parameters| {
        let dtype = request.float_for("multinomial", &parameters);
        let [n, p] = parameters.map(|x| x.astype(dtype.promote(DType::F32)));
        require!(p.ndim() > 0, "multinomial: needs a last axis of outcomes, got {}", p.ty());
        let own = lax::common_shape("multinomial", &[n.expand_dims(-1), p.clone()]).or_raise();
        let shape = request.vectors("multinomial", &p.broadcast_to(&own[..]));
        let p = jnp::moveaxis(p.broadcast_to(&shape[..]), -1, 0);
        // Each outcome takes a binomial share of the trials that the earlier ones left.
        let later = lax::cumsum(&p, 0, true);
        let steps = (split_many(key, p.shape()[0]), &p / later.unless(later.eq(0), 1));
        let (_, counts) =
            lax::scan(n.broadcast_to(&p.shape()[1..]), &steps, |left, (key, share)| {
                let count = binomial(key, &left, share.minimum(1), ());
                (left - &count, count)
            });
        jnp::moveaxis(counts, 0, -1).astype(dtype)
    })
}

/// Points that are uniform in the unit ball of the `p`-norm in `d` dimensions.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(format!("{:.3}", random::ball(random::key(0), 2, 2.0, ())), "[0.917 0.393]");
/// ```
#[track_caller]
pub fn ball(key: Key, d: usize, p: impl Operand, shape: impl Samples) -> Array {
    sample(key, (d, shape.request()), [p.to_array()], |key, (d, request), [p]| {
        require!(p.ndim() == 0, "ball: `p` must be a scalar, got {}", p.ty());
        let dtype = request.float_for("ball", std::slice::from_ref(&p));
        let (p, (first, second)) = (p.astype(dtype), split(key));
        let x = generalized_normal(first, &p, &concatenated(&[&request.shape, &[d]])[..]);
        let total = x.abs().pow(&p).sum(-1) + exponential(second, (&request.shape[..], dtype));
        x / total.pow(p.recip()).expand_dims(-1)
    })
}

/// Uniformly random matrices whose rows or columns, whichever are fewer, are orthonormal.
///
/// ```
/// use jax::prelude::*;
///
/// let q = random::orthogonal(random::key(0), 3, 2, ());
/// assert_eq!(format!("{:.3}", q.square().sum(0)), "[1.000 1.000]");
/// ```
#[track_caller]
pub fn orthogonal(key: Key, rows: usize, columns: usize, shape: impl Samples) -> Array {
    sample(key, (rows, columns, shape.request()), [], |key, (rows, columns, request), []| {
        let dtype = request.dtype.unwrap_or_else(default_float);
        require!(dtype.is_inexact(), "orthogonal: needs a real or complex dtype, got {dtype}");
        let shape = concatenated(&[&request.shape, &[rows.max(columns), rows.min(columns)]]);
        let (q, r) = linalg::qr(normal(key, (&shape[..], dtype.promote(DType::F32))));
        // The signs of a factorisation are not uniform until they are made unique.
        let q = (q * jnp::einsum("...ii->...i", [r]).sign().expand_dims(-2)).astype(dtype);
        if rows < columns { jnp::matrix_transpose(q) } else { q }
    })
}
