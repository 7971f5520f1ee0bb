//! Real samplers that are a formula of uniform numbers.

use std::f64::consts::{FRAC_1_SQRT_2, PI, SQRT_2};

use super::samples::samplers;
use super::{Key, Samples, rademacher, split, uniform, uniform_between};
use crate::jnp::where_;
use crate::shape::concatenated;
use crate::{Array, ArrayType, lax, special};

/// Standard normal floats. A complex one has a variance of 1/2 in each part.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(format!("{:.4}", random::normal(random::key(0), [2])), "[1.6226 2.0253]");
/// ```
#[track_caller]
pub fn normal(key: Key, shape: impl Samples) -> Array {
    super::samples::sample(key, shape.request(), [], |key, request, []| {
        if let Some(dtype) = request.dtype.filter(|dtype| dtype.is_complex()) {
            let part = |key| normal(key, (&request.shape[..], dtype.real())) * FRAC_1_SQRT_2;
            let (real, imaginary) = split(key);
            return lax::complex(part(real), part(imaginary));
        }
        let ty = ArrayType::new(request.float_for("normal", &[]), &request.shape);
        lax::erf_inv(symmetric_uniform(key, &ty)) * SQRT_2
    })
}

samplers! {
    /// Standard normal floats strictly between `lower` and `upper`.
    truncated_normal(-2.0, 2.0) ~ "1.456", Real |key, ty, lower, upper| {
        let [low, high] = [lower, upper].map(|bound| lax::erf(bound / SQRT_2));
        let inwards = |bound: &Array, limit: f64| lax::nextafter(lax::stop_gradient(bound), limit);
        let twin = key.twin();
        let central = lax::erf_inv(uniform_between(key, ty, low, high)) * SQRT_2;
        let is_far = &(lower.gt(FAR_TAIL) | upper.lt(-FAR_TAIL));
        let far = || {
            let (lower, upper) = (lower.unless(!is_far, FAR_TAIL), upper.unless(!is_far, 2.0 * FAR_TAIL));
            far_tail(&uniform(twin, ty), &lower, &upper)
        };
        let unused = || lax::full_like(&central, 0);
        central
            .unless(is_far, lax::cond(is_far.any(..), far, unused))
            .clip(inwards(lower, f64::INFINITY), inwards(upper, f64::NEG_INFINITY))
    };

    /// Exponential floats of rate 1.
    exponential() ~ "2.950", Real |key, ty| -(-uniform(key, ty)).ln_1p();

    /// Standard Cauchy floats.
    cauchy() ~ "6.027", Real |key, ty| ((uniform_between(key, ty, ty.dtype.epsilon(), 1) - 0.5) * PI).tan();

    /// Standard Gumbel floats.
    gumbel() ~ "2.923", Real |key, ty| -(-positive_uniform(key, ty).ln()).ln();

    /// Standard Laplace floats.
    laplace() ~ "-2.257", Real |key, ty| {
        let u = symmetric_uniform(key, ty);
        u.sign() * (-u.abs()).ln_1p()
    };

    /// Standard logistic floats.
    logistic() ~ "2.896", Real |key, ty| {
        let u = positive_uniform(key, ty);
        u.ln() - (-u).ln_1p()
    };

    /// Floats whose logarithm is normal, with standard deviation `sigma`.
    lognormal(0.5) ~ "2.251", Real |key, ty, sigma| (normal(key, ty) * sigma).exp();

    /// Pareto floats of index `b`, from 1 upwards.
    pareto(3.0) ~ "2.673", Real |key, ty, b| (exponential(key, ty) / b).exp();

    /// Rayleigh floats.
    rayleigh(2.0) ~ "0.656", Real |key, ty, scale| {
        (positive_uniform(key, ty).ln() * -2).sqrt() * scale
    };

    /// Weibull floats.
    weibull_min(1.0, 2.0) ~ "1.718", Real |key, ty, scale, concentration| {
        exponential(key, ty).pow(concentration.recip()) * scale
    };

    /// Maxwell floats: the lengths of standard normal vectors in three dimensions.
    maxwell() ~ "2.631", Real |key, ty| {
        normal(key, &ty.with_shape(&concatenated(&[ty.shape(), &[3]]))).square().sum(-1).sqrt()
    };

    /// Maxwell floats with a random sign, times `scale`, plus `loc`.
    double_sided_maxwell(0.0, 2.0) ~ "3.091", Real |key, ty, loc, scale| {
        let (magnitude, sign) = split(key);
        rademacher(sign, ty) * maxwell(magnitude, ty) * scale + loc
    };

    /// Floats from `left` to `right`, whose density is a triangle with its peak at `mode`.
    triangular(0.0, 1.0, 4.0) ~ "3.208", Real |key, ty, left, mode, right| {
        let (u, width) = (&uniform(key, ty), &(right - left));
        let is_rising = &u.lt((mode - left) / width);
        let distance = where_(is_rising, u * width * (mode - left), (1.0 - u) * width * (right - mode));
        where_(is_rising, left + distance.sqrt(), right - distance.sqrt())
    };

    /// Inverse Gaussian floats of shape 1.
    wald(2.0) ~ "0.533", Real |key, ty, mean| {
        // The two candidates are `mean / ratio` and `mean * ratio`, and neither cancels.
        let (first, second) = split(key);
        let half = normal(first, ty).square() * mean * 0.5;
        let ratio = &(half.sqrt() * (&half + 2).sqrt() + half + 1);
        mean * where_(uniform(second, ty).le(ratio / (ratio + 1)), ratio.recip(), ratio)
    };
}

/// Beyond this many standard deviations, `erf` is too close to 1 to tell samples apart.
const FAR_TAIL: f64 = 3.0;

/// The quantile `u` of a normal between two bounds in one tail, by Newton's method on `log_ndtr`.
fn far_tail(u: &Array, lower: &Array, upper: &Array) -> Array {
    let dtype = u.dtype();
    let [u, lower, upper] = &[u, lower, upper].map(|x| x.astype(dtype.promote(crate::DType::F32)));
    let is_upper = &lower.gt(0);
    let near = &where_(is_upper, lower, -upper);
    let width = (upper - lower).minimum(100);
    let mills = |x: &Array| special::erfcx(x * FRAC_1_SQRT_2);
    // The logarithm of the mass beyond `near + step`, as a share of that beyond `near`.
    let log_share =
        |step: &Array| (mills(&(near + step)) / mills(near)).ln() - step * (near + step * 0.5);
    let outwards = u.unless(!is_upper, 1.0 - u).minimum(1.0 - u.dtype().epsilon() / 2.0);
    let target = (outwards * log_share(&width).exp_m1()).ln_1p();
    let step = lax::fori_loop(0, 7, lax::full_like(&target, 0), |_, step| {
        (log_share(&step) - &target) * mills(&(near + &step)) * (PI / 2.0).sqrt() + step
    });
    ((near + step) * lower.sign()).astype(dtype)
}

/// Uniform between -1 and 1, and never either.
fn symmetric_uniform(key: Key, ty: &ArrayType) -> Array {
    uniform_between(key, ty, ty.dtype.epsilon() / 2.0 - 1.0, 1)
}

/// Uniform between 0 and 1, and never either.
fn positive_uniform(key: Key, ty: &ArrayType) -> Array {
    let smallest_normal = 2f64.powi(2 - (1 << (ty.dtype.float_bits().0 - 1)));
    uniform_between(key, ty, smallest_normal, 1)
}
