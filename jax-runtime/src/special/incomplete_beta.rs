//! The regularised incomplete beta function: a continued fraction, or an expansion about the normal
//! distribution where both shapes are large.

use super::coefficients::LOG_REMAINDER;
use super::formula::{by_precision, descend, exact_sum, functions, horner, with_slopes};
use super::gamma::{ASYMPTOTIC, deviance, log_poisson_peak, log_quotient, stirling_error};
use super::normal::density as normal_density;
use super::{betaln, ndtr, xlog1py, xlogy};
use crate::{Array, DType, jvp, lax};

/// Below this shape, nearly all of the mass may lie short of the fraction's edge.
const SMALL_SHAPE: f64 = 0.5;

functions! {
    /// The regularised incomplete beta function: the distribution function of a beta variable.
    /// Within 48 ULP times `1 + abs(log(result))`.
    betainc(2.0, 3.0, 0.5) ~ "0.6875", |a, b, x| with_slopes(
        [a, b, x],
        distribution,
        [
            |[a, b, x]| shape_slope(|a| distribution([a, b, x]), a),
            |[a, b, x]| shape_slope(|b| distribution([a, b, x]), b),
            density,
        ],
    );
}

/// A beta variable's shapes and a value of it.
struct Point {
    a: Array,
    b: Array,
    x: Array,
    /// `1 - x`. The smaller of the two is exact.
    y: Array,
}

impl Point {
    fn new(a: Array, b: Array, x: Array) -> Self {
        Self { a, b, y: -&x + 1, x }
    }

    /// The same for 1 less the variable, where `condition` holds.
    fn mirrored(&self, condition: &Array) -> Self {
        let Self { a, b, x, y } = self;
        let [a, b, x, y] =
            [(a, b), (b, a), (x, y), (y, x)].map(|(own, other)| own.unless(condition, other));
        Self { a, b, x, y }
    }

    /// `a y - b x`: how far `x` is below the mean, times `a + b`. Large shapes make the result hang
    /// on its last digits, so it is summed from exact products of halves.
    fn shortfall(&self) -> Array {
        let is_mirrored = &self.x.gt(0.5);
        let Self { a, b, x, .. } = &self.mirrored(is_mirrored);
        // A quarter of the sum cannot overflow, and the scale keeps the tail of `x` from underflowing.
        let (a, b) = (&(a * 0.25), &(b * 0.25));
        let scale = &lax::full_like(x, 1).unless(a.maximum(b).gt(1e10), 2f64.powi(60));
        let ((total, lost), x) = (&exact_sum(&(a / scale), &(b / scale)), &(x * scale));
        let [(total_head, total_tail), (x_head, x_tail)] = &[total, x].map(|whole| {
            let (exponent_bits, mantissa_bits) = whole.dtype().float_bits();
            let head = lax::reduce_precision(whole, exponent_bits, (mantissa_bits - 1) / 2);
            (head.clone(), whole - head)
        });
        let middle = total_head * x_tail + total_tail * x_head;
        let shortfall = (a - total_head * x_head - middle - total_tail * x_tail - lost * x) * 4;
        shortfall.unless(is_mirrored, -&shortfall)
    }

    /// The logarithm of `x^a y^b gamma(a + b + 1) / (gamma(a + 1) gamma(b + 1))`.
    fn log_binomial(&self, shortfall: &Array) -> Array {
        let Self { a, b, x, y } = self;
        let (total, (small, large)) = (&(a + b), &self.ordered_shapes());
        let deviance = |k: &Array, share: &Array, gap: &Array| {
            let mean = &(total * share);
            let is_tiny = &mean.lt(1e-30);
            let apart = share.ln() + log_quotient(total, k);
            deviance(k, gap, &log_quotient(&mean.unless(is_tiny, 1), k).unless(is_tiny, apart))
        };
        let errors = [total, large].map(|k| stirling_error(&k.maximum(ASYMPTOTIC)));
        let on_paper = (small / large).ln_1p() * 0.5 + (&errors[0] - &errors[1]);
        let fall = log_poisson_peak(large) - log_poisson_peak(total);
        let peaks = log_poisson_peak(small) + fall.unless(large.gt(ASYMPTOTIC), on_paper);
        peaks - deviance(a, x, &-shortfall) - deviance(b, y, shortfall)
    }

    /// The smaller shape and the larger. A tie must not blend their derivatives.
    fn ordered_shapes(&self) -> (Array, Array) {
        let is_reversed = &self.a.gt(&self.b);
        (self.a.unless(is_reversed, &self.b), self.b.unless(is_reversed, &self.a))
    }

    /// `a b / (a + b)`.
    fn reduced_shape(&self) -> Array {
        let (small, large) = self.ordered_shapes();
        &small / (&small / large + 1)
    }
}

fn distribution([a, b, x]: [&Array; 3]) -> Array {
    let is_defined = a.ge(0) & b.ge(0) & (a + b).gt(0) & x.ge(0) & x.le(1);
    let is_defined = is_defined & a.minimum(b).is_finite();
    let is_empty = x.eq(0) | ((b.eq(0) | a.eq(f64::INFINITY)) & x.lt(1));
    let is_full = x.eq(1) | a.eq(0) | b.eq(f64::INFINITY);
    let is_inside = &(&is_defined & !&is_empty & !&is_full);

    let large_shape = by_precision(x, 2e3, 2e6);
    let is_large = &a.minimum(b).gt(large_shape);
    let point = |is_taken: Array, shape: f64| {
        let [a, b] = [a, b].map(|own| own.unless(!&is_taken, shape));
        Point::new(a, b, x.unless(!is_taken, 0.5))
    };
    let value = by_fraction(&point(is_inside & !is_large, 1.0))
        .unless(is_large, near_normal(&point(is_inside & is_large, large_shape)));
    value.unless(is_full, 1).unless(is_empty, 0).unless(!is_defined, f64::NAN)
}

/// A tangent as large as the shape keeps the derivatives of its powers in range.
fn shape_slope(function: impl Fn(&Array) -> Array, shape: &Array) -> Array {
    let tangent = &lax::stop_gradient(&shape.unless(!(shape.gt(0) & shape.is_finite()), 1));
    jvp(function)(shape, tangent).1 / tangent
}

fn density([a, b, x]: [&Array; 3]) -> Array {
    let small = xlogy(a - 1, x) + xlog1py(b - 1, -x) - betaln(a, b);
    let is_large = &(a.minimum(b).gt(2) & (a + b).is_finite() & x.gt(0) & x.lt(1));
    let [a, b, x] = [a, b, x].map(|operand| operand.unless(!is_large, 0.5));
    let point = &Point::new(a, b, x);
    let scale = log_quotient(&point.reduced_shape(), &(&point.x * &point.y));
    small.unless(is_large, point.log_binomial(&point.shortfall()) + scale).exp()
}

/// The largest element of `x`, which has none below zero.
fn largest(x: &Array) -> Array {
    let x = lax::stop_gradient(x);
    if x.size() == 0 { x.sum(..) } else { x.max(..) }
}

/// The fraction converges quickly up to an edge near the mean, and beyond that for the upper tail.
fn by_fraction(point: &Point) -> Array {
    let edge = |own: &Array, other: &Array| (own + 1) / (own + other + 2);
    let Point { a, b, x, y } = point;
    let is_beyond = &x.gt(edge(a, b)).unless(x.gt(0.5), y.lt(edge(b, a)));
    let near = &point.mirrored(is_beyond);

    // Where that tail is near 1 its complement would cancel, so the other goes on past its edge.
    let Point { a, b, x, y } = near;
    let (x_edge, y_edge) = (&edge(a, b), &edge(b, a));
    let is_extended = &(a.lt(SMALL_SHAPE) & a.lt(b) & (a * log_quotient(x_edge, x)).lt(1));
    let (x, y) = (x.unless(is_extended, x_edge), y.unless(is_extended, y_edge));
    let end = Point { a: a.clone(), b: b.clone(), x, y }.mirrored(is_extended);
    let (shortfall, shape) = (&end.shortfall(), &end.reduced_shape());
    let mass =
        shape / continued_fraction(&end, shortfall) + shape * mass_up_to(near, x_edge, is_extended);
    let tail = end.log_binomial(shortfall).exp() * mass;
    tail.unless(is_beyond ^ is_extended, 1.0 - &tail)
}

/// The continued fraction of A. DiDonato and A. Morris: `x y` times the density, over the lower tail.
fn continued_fraction(Point { a, b, x, y }: &Point, shortfall: &Array) -> Array {
    let (total, gap) = (&(a + b), &(shortfall + 1));
    let depth = (largest(&a.minimum(b)).cbrt() * 8).astype(DType::I32) + by_precision(x, 32, 112);
    let rest = descend(depth, lax::full_like(x, 0), |n, rest| {
        let (width, before) = (&(a + (n * 2 - 1)), &(n - 1));
        let common = n * ((b - n) * x) / width;
        let denominator = n + &common + (a + n) / (width + 2) * (gap + n * (y + 1));
        (a + before) / width * ((total + before) * x) * common / (denominator + rest)
    });
    a / (a + 1) * gap + rest
}

/// The mass from `x` up to an `edge` of at most 1/2, in units of `x y` times the density at the edge;
/// or 0 unless `is_wanted`. It integrates the binomial series of `y^(b - 1)` term by term.
fn mass_up_to(Point { a, b, x, .. }: &Point, edge: &Array, is_wanted: &Array) -> Array {
    let [a, b, x, edge] = &[a, b, x, edge].map(|operand| operand.unless(!is_wanted, 0.5));
    let log_ratio = &log_quotient(x, edge);
    let depth = largest(&is_wanted.astype(DType::I32)) * by_precision(x, 24, 54);
    let series = descend(depth, lax::full_like(x, 0), |n, rest| {
        // XLA divides by the square of this in the derivative. Below the floor it has no effect.
        let power = &(a + (n - 1)).maximum(by_precision(x, 1e-15, 1e-100));
        (n - b) * edge / n * rest - (power * log_ratio).exp_m1() / power
    });
    series / (b * (-edge).ln_1p()).exp()
}

/// N. Temme's expansion. In a variable `eta` that makes the exponent a square, the density is normal
/// times a power series, which is integrated by parts.
fn near_normal(point: &Point) -> Array {
    let Point { a, b, .. } = point;
    let (mean, complement) = (&(b / a + 1).recip(), &(a / b + 1).recip());
    let shape = &point.reduced_shape();
    // Further out the tail underflows.
    let excess = &(-point.shortfall() / shape).clip(-0.5, 0.5);
    let curvature = complement * LOG_REMAINDER.at(&(complement * excess))
        + mean * LOG_REMAINDER.at(&-(mean * excess));
    let eta = &(excess * (curvature * 2).sqrt());

    let (skew, spread) = (&(mean - complement), &(mean * complement));
    let (even, odd) = (&(-spread + 1), &(skew * (spread + 2)));
    let mut series = [skew / 3, even / 12, odd / 135, even.square() / 864, even * odd / -5670];
    for n in (0..series.len() - 2).rev() {
        series[n] = &series[n] + &series[n + 2] * (n + 2) as f64 / shape;
    }
    let (root, mass) = (&shape.sqrt(), &series[1] / shape + 1);
    let z = &(eta * root);
    ndtr(z) - normal_density(z) * horner(eta, series.iter()) / (root * mass)
}
