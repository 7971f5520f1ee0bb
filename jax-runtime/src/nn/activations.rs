//! Elementwise activations. At a kink, each has the derivative that JAX gives it.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, LN_2};

use crate::axes::resolve_axis;
use crate::error::{OrRaise, require};
use crate::jit::fused;
use crate::jnp::{self, pairwise_inexact, to_inexact, where_};
use crate::{Array, Integer, Operand, custom_jvp, lax, special};

pub use {hard_silu as hard_swish, silu as swish};

/// Defines activations, each from an example and a formula of inexact operands.
macro_rules! activations {
    ($(
        $(#[$doc:meta])* $name:ident $example:tt ~ $shown:literal,
        |$x:ident $(, $parameter:ident)?| $body:expr;
    )*) => {$(
        $(#[$doc])*
        #[doc = concat!(
            "\n```\nlet y = jax::nn::", stringify!($name), stringify!($example),
            ";\nassert_eq!(format!(\"{y:.3}\"), ", stringify!($shown), ");\n```"
        )]
        #[track_caller]
        pub fn $name($x: impl Operand $(, $parameter: impl Operand)?) -> Array {
            activations!(@call $name |$x $(, $parameter)?| $body)
        }
    )*};
    (@call $name:ident |$x:ident| $body:expr) => {
        fused((), [$x.to_array()], |(), [x]| {
            let $x = &to_inexact(&x);
            $body
        })
    };
    (@call $name:ident |$x:ident, $parameter:ident| $body:expr) => {
        pairwise_inexact(stringify!($name), [$x.unsettled(), $parameter.unsettled()], |x, parameter| {
            let ($x, $parameter) = (&to_inexact(&x), &to_inexact(&parameter));
            $body
        })
    };
}

/// `max(x, 0)`. Its derivative at zero is zero.
///
/// ```
/// assert_eq!(jax::nn::relu(jax::array![-1.0, 2.0]).to_string(), "[0. 2.]");
/// ```
#[track_caller]
pub fn relu(x: impl Operand) -> Array {
    fused((), [x.to_array()], |(), [x]| where_(x.le(0), 0, x))
}

activations! {
    /// `min(max(x, 0), 6)`. Its derivative at both kinks is zero.
    relu6(7.0) ~ "6.000", |x| relu(x).unless(x.ge(6), 6);

    /// [`leaky_relu_with`] a slope of 0.01.
    leaky_relu(-2.0) ~ "-0.020", |x| leaky_relu_with(x, 0.01);

    /// `x`, times `negative_slope` where it is negative.
    leaky_relu_with(-2.0, 0.2) ~ "-0.400", |x, negative_slope| x.unless(x.lt(0), x * negative_slope);

    /// [`elu_with`] an `alpha` of 1.
    elu(-1.0) ~ "-0.632", |x| elu_with(x, 1);

    /// The exponential linear unit: `x` if it is positive, and otherwise `alpha (exp(x) - 1)`.
    elu_with(-1.0, 2.0) ~ "-1.264", |x, alpha| where_(x.gt(0), x, x.unless(x.gt(0), 0).exp_m1() * alpha);

    /// [`celu_with`] an `alpha` of 1.
    celu(-1.0) ~ "-0.632", |x| celu_with(x, 1);

    /// `x` if it is positive, and otherwise `alpha (exp(x / alpha) - 1)`, which has no kink.
    celu_with(-1.0, 2.0) ~ "-0.787", |x, alpha| {
        let ratio = |alpha: &Array| x.unless(x.gt(0), 0) / alpha;
        let value = |alpha: &Array| where_(x.gt(0), x, ratio(alpha).exp_m1() * alpha);
        // For a tiny `alpha`, the automatic derivative multiplies an overflow by zero.
        let slope = |r: Array| r.exp_m1() - r.exp() * r.unless(r.exp().eq(0), 0);
        custom_jvp(value, |alpha, _, dalpha| dalpha * slope(ratio(alpha)))(alpha)
    };

    /// The scaled [`elu`] that keeps a mean of 0 and a variance of 1.
    selu(1.0) ~ "1.051", |x| elu_with(x, 1.6732632423543772) * 1.0507009873554805;

    /// `1 / (1 + exp(-x))`.
    sigmoid(0.0) ~ "0.500", |x| lax::logistic(x);

    /// The logarithm of [`sigmoid`], without underflow.
    log_sigmoid(-200.0) ~ "-200.000", |x| -softplus(-x);

    /// `relu6(x + 3) / 6`.
    hard_sigmoid(1.5) ~ "0.750", |x| relu6(x + 3) / 6;

    /// `(x + 1) / 2`, clipped to between 0 and 1: the derivative of [`sparse_plus`].
    sparse_sigmoid(0.5) ~ "0.750", |x| (x + 1).clip(0, 2) * 0.5;

    /// `x` clipped to between -1 and 1. Its derivative at both kinks is 1.
    hard_tanh(-3.0) ~ "-1.000", |x| x.unless(x.gt(1), 1).unless(x.lt(-1), -1);

    /// `x / (abs(x) + 1)`.
    soft_sign(3.0) ~ "0.750", |x| {
        let value = |x: &Array| (x / (x.abs() + 1)).unless(x.abs().eq(f64::INFINITY), x.sign());
        custom_jvp(value, |x, _, dx| dx / (x * x.sign() + 1).square())(x)
    };

    /// `log(1 + exp(x))`, without overflow.
    softplus(100.0) ~ "100.000", |x| {
        let value = |x: &Array| x.maximum(0) + (-x.abs()).exp().ln_1p();
        custom_jvp(value, |x, _, dx| dx * sigmoid(x))(x)
    };

    /// 0 below -1, `x` above 1, and `(x + 1)^2 / 4` between.
    sparse_plus(0.0) ~ "0.250", |x| ((x + 1).square() / 4).unless(x.ge(1), x).unless(x.le(-1), 0);

    /// [`squareplus_with`] a `b` of 4.
    squareplus(0.0) ~ "1.000", |x| squareplus_with(x, 4);

    /// `(x + sqrt(x^2 + b)) / 2`, without cancellation or overflow.
    squareplus_with(0.0, 1.0) ~ "0.500", |x, b| {
        let half_root = |(x, b): &(Array, Array)| {
            let is_large = x.abs().gt(1);
            let (unit, scale) = (x.unless(&is_large, 1), where_(&is_large, x.abs(), 1));
            let inverse = scale.recip();
            (unit.square() + b * &inverse * &inverse).sqrt() * (scale * 0.5)
        };
        let value = |pair @ (x, b): &(Array, Array)| {
            let half_sum = half_root(pair) + x.abs() * 0.5;
            half_sum.unless(x.lt(0), b / &half_sum * 0.25)
        };
        // The automatic derivative in `b` would underflow with the square of `inverse`, and the
        // second in `x` would cancel.
        let in_x = custom_jvp(
            |pair| (value(pair) / half_root(pair) * 0.5).unless(pair.0.eq(f64::INFINITY), 1),
            |pair @ (x, b), _, (dx, db)| {
                let inverse = &(half_root(pair) * 2).recip();
                dx * (b * inverse * inverse * inverse * 0.5) - db * (x * inverse * inverse * inverse * 0.25)
            },
        );
        let squareplus = custom_jvp(value, |pair, _, (dx, db)| dx * in_x(pair) + db * (0.125 / half_root(pair)));
        squareplus(&(x.clone(), b.clone()))
    };

    /// The sigmoid linear unit, `x sigmoid(x)`.
    silu(1.0) ~ "0.731", |x| lax::logistic(x) * x;

    /// `x hard_sigmoid(x)`.
    hard_silu(1.5) ~ "1.125", |x| hard_sigmoid(x) * x;

    /// `x tanh(softplus(x))`.
    mish(1.0) ~ "0.865", |x| softplus(x).tanh() * x;

    /// The Gaussian error linear unit, in its tanh approximation, which is JAX's default.
    gelu(-2.0) ~ "-0.045", |x| {
        // `(1 + tanh(u)) / 2` is `sigmoid(2u)`, which is cheaper and does not cancel for `x < 0`.
        let scale = 2.0 * FRAC_2_SQRT_PI * FRAC_1_SQRT_2;
        let cubic = scale * 0.044715;
        let gate = |x: &Array| lax::logistic((x.square() * cubic + scale) * x);
        custom_jvp(|x| gate(x) * x, |x, _, dx| {
            // The gate is flat long before this, and the square would overflow `float16`.
            let (gate, near) = (&gate(x), &x.clip(-40, 40));
            dx * (gate * (1 - gate) * (near.square() * (3.0 * cubic) + scale) * near + gate)
        })(x)
    };

    /// The Gaussian error linear unit itself: `x` times the normal distribution function.
    gelu_exact(-2.0) ~ "-0.046", |x| special::ndtr(x) * x;

    /// `log(1 - exp(-x))` for positive `x`, without cancellation.
    log1mexp(1.0) ~ "-0.459", |x| {
        let value = |x: &Array| where_(x.lt(LN_2), (-(-x).exp_m1()).ln(), (-(-x).exp()).ln_1p());
        custom_jvp(value, |x, _, dx| dx / x.exp_m1().unless(x.lt(0), f64::NAN))(x)
    };
}

/// The gated linear unit: the first half of `axis` times the [`sigmoid`] of the second.
///
/// ```
/// assert_eq!(jax::nn::glu(jax::array![4.0, 6.0, 0.0, 0.0], -1).to_string(), "[2. 3.]");
/// ```
#[track_caller]
pub fn glu(x: impl Operand, axis: impl Integer) -> Array {
    fused(axis.widened(), [x.to_array()], |axis, [x]| {
        let axis = resolve_axis(axis, x.ndim(), x.ty()).or_raise();
        let is_even = x.shape()[axis].is_multiple_of(2);
        require!(is_even, "glu: axis {axis} must have an even length, got {}", x.ty());
        let [value, gate] = jnp::split(x, axis);
        value * sigmoid(gate)
    })
}
