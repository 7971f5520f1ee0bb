//! Linear interpolation between samples.

use super::{
    Side, concatenate, example, heaviside, remainder, require_real, searchsorted_with,
    to_common_inexact, where_,
};
use crate::error::require;
use crate::jit::fused;
use crate::{Array, Operand};

/// What [`interp_with`] gives beyond the first or the last sample.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Beyond {
    /// That sample's value.
    #[default]
    Nearest,
    /// A point on the line through the two samples at that end.
    Extrapolate,
    /// This value.
    Value(f64),
}

/// The options of [`interp_with`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Interpolation {
    /// Below the first sample.
    pub left: Beyond,
    /// Above the last sample.
    pub right: Beyond,
    /// Makes the function periodic, so that it has no ends and its samples need no order.
    pub period: Option<f64>,
}

impl std::hash::Hash for Interpolation {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        for end in [self.left, self.right] {
            let value = if let Beyond::Value(value) = end { value } else { 0.0 };
            (std::mem::discriminant(&end), value.to_bits()).hash(state);
        }
        self.period.map(f64::to_bits).hash(state);
    }
}

/// The value at `x` of the lines that join the points `(xs, ys)`, where `xs` increases.
#[doc = example!(interp(array![0.5, 9.0], array![0, 2], array![10, 30]) => "[15. 30.]")]
#[track_caller]
pub fn interp(x: impl Operand, xs: impl Operand, ys: impl Operand) -> Array {
    interp_with(x, xs, ys, Interpolation::default())
}

/// As [`interp`], with options.
#[doc = example!(interp_with(3, array![0, 2], array![10, 30], jnp::Interpolation { right: jnp::Beyond::Extrapolate, ..Default::default() }) => "40.0")]
#[track_caller]
pub fn interp_with(
    x: impl Operand,
    xs: impl Operand,
    ys: impl Operand,
    options: Interpolation,
) -> Array {
    fused(options, [x.unsettled(), xs.to_array(), ys.to_array()], |options, [x, xs, ys]| {
        require!(
            xs.ndim() == 1 && xs.shape() == ys.shape() && xs.size() > 0,
            "interp: the samples must be two nonempty vectors of one length, got {} and {}",
            xs.ty(),
            ys.ty()
        );
        let ([x, xs], ys) = (to_common_inexact([x, xs]), super::to_inexact(&ys));
        require_real("interp", &x);
        let Some(period) = options.period.map(f64::abs) else {
            let end = |value: Array, is_beyond: Array, beyond, sample: i32| match beyond {
                Beyond::Nearest => where_(is_beyond, ys.get(sample), value),
                Beyond::Extrapolate => value,
                Beyond::Value(constant) => where_(is_beyond, constant, value),
            };
            let value = end(on_lines(&x, &xs, &ys), x.lt(xs.get(0)), options.left, 0);
            return end(value, x.gt(xs.get(-1)), options.right, -1);
        };
        require!(period.is_normal(), "interp: the period must be finite and nonzero, got {period}");
        let [x, xs] = [x, xs].map(|x| remainder(x, period));
        let order = xs.argsort(0);
        let wrapped = |samples: Array, shift: f64| {
            concatenate([samples.get(-1..) - shift, samples.clone(), samples.get(..1) + shift], 0)
        };
        on_lines(&x, &wrapped(xs.get(&order), period), &wrapped(ys.get(order), 0.0))
    })
}

/// The lines at the ends go on for ever.
fn on_lines(x: &Array, xs: &Array, ys: &Array) -> Array {
    let last = xs.size() - 1;
    let right = searchsorted_with(xs, x, Side::Right).clip(last.min(1), last);
    let left = (&right - 1).maximum(0);
    let (start, height) = (xs.get(&left), ys.get(&left));
    let width = xs.get(&right) - &start;
    let (is_step, run, top) = (width.eq(0), x - start, ys.get(right));
    let fraction = where_(&is_step, heaviside(&run, 1), &run / where_(&is_step, 1, width));
    // An infinity or NaN must not spread to the sample beside it, which gives it no weight.
    let share = |y: &Array, weight: &Array| where_(weight.eq(0), 0, y * weight);
    let mixed = share(&height, &(1 - &fraction)) + share(&top, &fraction);
    let rise = top - &height;
    where_(rise.is_finite(), height + fraction * &rise, mixed)
}
