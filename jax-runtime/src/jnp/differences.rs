//! Differences between neighbours, and the derivatives and integrals of samples.

use std::f64::consts::TAU;

use super::arguments::axis_of;
use super::{concatenate, example, in_full_precision, remainder, to_common_inexact, where_};
use crate::error::require;
use crate::jit::fused;
use crate::shape::replaced;
use crate::{Array, DType, Integer, Operand, lax};

/// An axis along which samples lie.
#[derive(Clone, Copy, Hash)]
struct Along(usize);

impl Along {
    #[track_caller]
    fn new(name: &str, x: &Array, axis: impl Integer) -> Self {
        Self(axis_of(name, x, axis))
    }

    fn length(self, x: &Array) -> usize {
        x.shape()[self.0]
    }

    /// `x` without `front` samples at its start and `back` at its end.
    fn trim(self, x: &Array, front: usize, back: usize) -> Array {
        let limit = self.length(x).saturating_sub(back);
        let start = replaced(&vec![0; x.ndim()], self.0, front.min(limit));
        lax::slice(x, &start, &replaced(x.shape(), self.0, limit), &vec![1; x.ndim()])
    }

    fn first(self, x: &Array) -> Array {
        self.trim(x, 0, self.length(x).saturating_sub(1))
    }

    fn last(self, x: &Array) -> Array {
        self.trim(x, self.length(x).saturating_sub(1), 0)
    }

    fn differences(self, x: &Array) -> Array {
        let (later, earlier) = (self.trim(x, 1, 0), self.trim(x, 0, 1));
        if x.dtype() == DType::Bool { later ^ earlier } else { later - earlier }
    }

    /// The distances between the samples of `y`, in a shape that broadcasts against their differences.
    fn steps(self, name: &str, y: &Array, spacing: Array) -> Array {
        let (ones, length) = (vec![1; y.ndim()], self.length(y));
        match spacing.shape() {
            [] => spacing.broadcast_to(&*replaced(&ones, self.0, length.saturating_sub(1))),
            shape if shape == y.shape() => self.differences(&spacing),
            shape => {
                require!(
                    shape == [length],
                    "{name}: needs a step, or a coordinate for each sample along axis {} of {}, got {}",
                    self.0,
                    y.ty(),
                    spacing.ty()
                );
                self.differences(&spacing.reshape(&*replaced(&ones, self.0, length)))
            }
        }
    }
}

/// Each element less the one before it along `axis`. For booleans, whether they differ.
#[doc = example!(diff(array![1, 4, 9], 0) => "[3 5]")]
#[track_caller]
pub fn diff(x: impl Operand, axis: impl Integer) -> Array {
    diff_with(x, axis, Difference::default())
}

/// The options of [`diff_with`].
#[derive(Clone, Debug)]
pub struct Difference {
    /// How many times differences are taken: 1 by default.
    pub n: usize,
    /// What goes before the operand. A scalar stands for one whole slice.
    pub prepend: Option<Array>,
    /// What goes after the operand. A scalar stands for one whole slice.
    pub append: Option<Array>,
}

impl Default for Difference {
    fn default() -> Self {
        Self { n: 1, prepend: None, append: None }
    }
}

/// As [`diff`], with options.
#[doc = example!(diff_with(array![1, 4, 9], 0, jnp::Difference { n: 2, ..Default::default() }) => "[2]")]
#[track_caller]
pub fn diff_with(x: impl Operand, axis: impl Integer, options: Difference) -> Array {
    let mut x = x.to_array();
    let (along, Difference { n, prepend, append }) = (Along::new("diff", &x, axis), options);
    if n > 0 && (prepend.is_some() || append.is_some()) {
        let slice = replaced(x.shape(), along.0, 1);
        let spread = |end: Array| if end.ndim() == 0 { end.broadcast_to(&*slice) } else { end };
        let parts = prepend.map(spread).into_iter().chain([x]).chain(append.map(spread));
        x = concatenate(parts, along.0);
    }
    let n = n.min(along.length(&x));
    fused((along, n), [x], |(along, n), [x]| (0..n).fold(x, |x, _| along.differences(&x)))
}

/// [`diff`] of the flattened array.
#[doc = example!(ediff1d(array![[1, 4], [9, 16]]) => "[3 5 7]")]
#[track_caller]
pub fn ediff1d(x: impl Operand) -> Array {
    diff(x.to_array().flatten(), 0)
}

/// The derivative along `axis` of samples `y`: by central differences inside, and one-sided ones
/// at the ends. `spacing` is the step between samples, or their coordinates.
#[doc = example!(gradient(array![1, 4, 9], 0.5, 0) => "[ 6.  8. 10.]")]
#[track_caller]
pub fn gradient(y: impl Operand, spacing: impl Operand, axis: impl Integer) -> Array {
    let y = y.to_array();
    fused(Along::new("gradient", &y, axis), [y, spacing.unsettled()], |along, operands| {
        let [y, spacing] = to_common_inexact(operands);
        require!(
            along.length(&y) > 1,
            "gradient: needs two samples on axis {}, got {}",
            along.0,
            y.ty()
        );
        let steps = along.steps("gradient", &y, spacing);
        let slopes = along.differences(&y) / &steps;
        // The slope of the parabola through three samples: the nearer neighbour counts for more.
        let (before, after) = (along.trim(&steps, 0, 1), along.trim(&steps, 1, 0));
        let share = &after / (before + &after);
        let inner = along.trim(&slopes, 0, 1) * &share + along.trim(&slopes, 1, 0) * (1 - share);
        concatenate([along.first(&slopes), inner, along.last(&slopes)], along.0)
    })
}

/// The integral along `axis` of samples `y`, by the trapezoid rule. `spacing` is the step between
/// samples, or their coordinates.
#[doc = example!(trapezoid(array![1, 3, 3], array![0, 1, 4], 0) => "11.0")]
#[track_caller]
pub fn trapezoid(y: impl Operand, spacing: impl Operand, axis: impl Integer) -> Array {
    let y = y.to_array();
    fused(Along::new("trapezoid", &y, axis), [y, spacing.unsettled()], |along, operands| {
        let [y, spacing] = to_common_inexact(operands);
        in_full_precision(&y, |y| {
            let heights = (along.trim(&y, 1, 0) + along.trim(&y, 0, 1)) * 0.5;
            (heights * along.steps("trapezoid", &y, spacing)).sum(along.0)
        })
    })
}

/// Angles with multiples of 2π added, so that neighbours along `axis` differ by at most π.
#[doc = example!(unwrap(array![3.0, -3.0], 0) ~ "[3.000 3.283]")]
#[track_caller]
pub fn unwrap(x: impl Operand, axis: impl Integer) -> Array {
    unwrap_with(x, axis, Unwrap::default())
}

/// The options of [`unwrap_with`].
#[derive(Clone, Copy, Debug)]
pub struct Unwrap {
    /// A whole turn: 2π by default.
    pub period: f64,
    /// Jumps below this size stay, as do those below half the period.
    pub discont: f64,
}

impl Default for Unwrap {
    fn default() -> Self {
        Self { period: TAU, discont: 0.0 }
    }
}

/// As [`unwrap`], with options.
#[doc = example!(unwrap_with(array![350, 10], 0, jnp::Unwrap { period: 360.0, discont: 0.0 }) => "[350. 370.]")]
#[track_caller]
pub fn unwrap_with(x: impl Operand, axis: impl Integer, options: Unwrap) -> Array {
    let (x, limits) = (x.to_array(), [options.period, options.discont].map(f64::to_bits));
    fused((Along::new("unwrap", &x, axis), limits), [x], |(along, limits), [x]| {
        let [period, discont] = limits.map(f64::from_bits);
        in_full_precision(&x, |x| {
            let (jumps, half) = (along.differences(&x), period / 2.0);
            let short = remainder(&jumps + half, period) - half;
            let short = where_(short.eq(-half) & jumps.gt(0), half, &short);
            let turns = where_(jumps.abs().lt(discont.max(half)), 0, short - &jumps);
            concatenate([along.first(&x), along.trim(&x, 1, 0) + turns.cumsum(along.0)], along.0)
        })
    })
}
