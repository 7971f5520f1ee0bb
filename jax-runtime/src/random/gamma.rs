//! The gamma sampler, by G. Marsaglia and W. Tsang's method, and those that are built on it.
//!
//! Each element has a key and a loop of its own, so it does not depend on the other elements.

use super::samples::samplers;
use super::{Key, exponential, normal, rademacher, split, split_into, split_many, uniform};
use crate::special::log_gamma_variable_slope;
use crate::{Array, ArrayType, custom_jvp, lax, vmap_at};

samplers! {
    /// Gamma floats of shape `a` and scale 1. A negative `a` gives NaN.
    gamma(2.0) ~ "1.590", WideReal |key, ty, a| {
        let (base, log_boost) = factors(key, ty, a);
        let value = |_: &Array| &base * log_boost.exp();
        let log = base.ln() + &log_boost;
        let rule = |a: &Array, x: &Array, da: &Array| da * (x * slope_at(a, &log, x));
        custom_jvp(value, rule)(&a.broadcast_to(ty.shape()))
    };

    /// The logarithms of [`gamma`]'s floats, which stay finite for a tiny `a`.
    loggamma(0.001) ~ "-110.618", WideReal |key, ty, a| {
        let (base, log_boost) = factors(key, ty, a);
        let rule = |a: &Array, log: &Array, da: &Array| da * log_gamma_variable_slope(a, log);
        custom_jvp(|_: &Array| base.ln() + &log_boost, rule)(&a.broadcast_to(ty.shape()))
    };

    /// Beta floats.
    beta(2.0, 5.0) ~ "0.170", WideReal |key, ty, a, b| {
        let (first, second) = split(key);
        lax::logistic(loggamma(first, a, ty) - loggamma(second, b, ty))
    };

    /// Chi-squared floats with `df` degrees of freedom.
    chisquare(3.0) ~ "2.205", WideReal |key, ty, df| gamma(key, df * 0.5, ty) * 2;

    /// Floats of Student's t distribution with `df` degrees of freedom.
    t(5.0) ~ "0.759", WideReal |key, ty, df| {
        let (first, second) = split(key);
        normal(first, ty) * (df / chisquare(second, df, ty)).sqrt()
    };

    /// Floats of the F distribution.
    f(3.0, 8.0) ~ "2.408", WideReal |key, ty, dfnum, dfden| {
        let (below, above) = split(key);
        (chisquare(above, dfnum, ty) / dfnum) / (chisquare(below, dfden, ty) / dfden)
    };

    /// Floats whose density is proportional to `exp(-abs(x)^p)`.
    generalized_normal(1.5) ~ "1.060", WideReal |key, ty, p| {
        let (magnitude, sign) = split(key);
        rademacher(sign, ty) * (loggamma(magnitude, p.recip(), ty) / p).exp()
    };
}

/// The slope of `log(x)` in `a`. Only where `x` has underflowed is the constant `log` needed.
fn slope_at(a: &Array, log: &Array, x: &Array) -> Array {
    let is_tiny = &x.lt(1e-30);
    log_gamma_variable_slope(a, &x.unless(is_tiny, 1).ln().unless(is_tiny, log))
}

/// A sample is the first result times the exponential of the second. The method needs `a >= 1`, so
/// a smaller shape is raised by 1, and a power of a uniform number makes up for it.
fn factors(key: Key, ty: &ArrayType, a: &Array) -> (Array, Array) {
    let a = lax::stop_gradient(a).broadcast_to(ty.shape()).flatten();
    let (base, log_boost) = vmap_at((split_many(key, ty.size()), a), |(key, a)| {
        let (key, boost_key) = split(key);
        let a = &a.unless(a.lt(0), f64::NAN);
        let log_boost = (-exponential(boost_key, a.ty()) / a).unless(a.eq(0), f64::NEG_INFINITY);
        (accepted(key, &a.unless(a.lt(1), a + 1)), log_boost.unless(a.ge(1), 0))
    });
    (base.reshape(ty.shape()), log_boost.reshape(ty.shape()))
}

/// One sample, for `a >= 1`. Both loops go on only while a comparison is true, so NaN ends them.
fn accepted(key: Key, a: &Array) -> Array {
    let d = &(a - 1.0 / 3.0);
    let c = &(lax::rsqrt(d) / 3);
    let attempt = |(key, ..): (Key, Array, Array)| {
        let [key, normal_key, uniform_key] = split_into(key);
        let (_, x) = lax::while_loop(
            (normal_key, lax::full_like(a, f64::NEG_INFINITY)),
            |(_, x)| x.eq(f64::NEG_INFINITY) | (x * c).le(-1),
            |(key, _)| {
                let (key, draw) = split(key);
                (key, normal(draw, a.ty()))
            },
        );
        // With `v = (1 + w)^3`, this form of `1 - v + log(v)` keeps its digits for large `a`.
        let (u, w) = (uniform(uniform_key, a.ty()), &(&x * c));
        let bound = x.square() * 0.5 + d * ((w.ln_1p() - w) * 3 - w.square() * (w + 3));
        let is_rejected = u.ge(1.0 - x.pow(4) * 0.0331) & u.ln().ge(bound);
        (key, d * (w + 1).pow(3), is_rejected)
    };
    lax::while_loop((key, a.clone(), Array::from(true)), |state| state.2.clone(), attempt).1
}
