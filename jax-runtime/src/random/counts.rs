//! Samplers of counts. A small mean is reached by adding up waiting times, and a large one by
//! W. Hörmann's transformed rejection.
//!
//! Both methods run on every element, with harmless parameters where their result is not used, so
//! each loop ends on any input.

use super::samples::samplers;
use super::{Key, split, split_into, uniform};
use crate::special::log_poisson;
use crate::{Array, ArrayType, DType, lax};

/// The least mean for which the rejection methods hold.
const LARGE_MEAN: i32 = 10;

samplers! {
    /// The numbers of trials up to the first success, which has probability `p`.
    geometric(0.01) ~ "6", Integer |key, ty, p| {
        let u = uniform(key, ty);
        (u.unless(u.eq(0), 1).ln() / (-p).ln_1p()).floor() + 1
    };

    /// Poisson integers of mean `lam`. A negative, infinite or NaN mean gives -1.
    poisson(4.0) ~ "0", WideInteger |key, ty, lam| {
        let lam = &lax::stop_gradient(lam);
        let (is_valid, is_small) = (lam.ge(0) & lam.is_finite(), lam.lt(LARGE_MEAN));
        let small = arrivals(key.twin(), ty, &lam.unless(!&is_small, 0), split, |u| -u.ln());
        let large = large_poisson(key, ty, &lam.unless(&is_small | !&is_valid, 1e5));
        large.unless(is_small, small).unless(!is_valid, -1)
    };

    /// The numbers of successes in `n` trials of probability `p`, as floats. A negative `n`, or a
    /// `p` outside 0 to 1, gives NaN.
    binomial(10, 0.3) ~ "2.000", WideReal |key, ty, n, p| {
        let (n, p) = (&lax::stop_gradient(n).floor(), &lax::stop_gradient(p));
        let is_valid = n.ge(0) & p.ge(0) & p.le(1);
        // The rarer outcome is counted.
        let rate = &p.minimum(1.0 - p);
        let is_ordinary = &(&is_valid & n.is_finite() & rate.gt(0));
        let is_small = &(is_ordinary & (n * rate).le(LARGE_MEAN));
        let is_large = &(is_ordinary & !is_small);

        let decay = (-rate.unless(!is_small, 0.5)).ln_1p();
        let limit = (n + 0.5).unless(!is_small, 0);
        let draw_first = |key| {
            let (draw, key) = split(key);
            (key, draw)
        };
        let small = arrivals(key.twin(), ty, &limit, draw_first, |u| (u.ln() / &decay).ceil());
        let large = large_binomial(key, ty, &n.unless(!is_large, 1e4), &rate.unless(!is_large, 0.5));
        let count = small.unless(is_large, large);
        let count = count.unless(p.ge(0.5), n - &count).unless(!n.is_finite() & p.gt(0), n);
        count.unless(!is_valid, f64::NAN)
    };
}

/// How many arrivals come before `limit`, when `wait` makes their gaps from uniform numbers.
/// `advance` gives the key to go on with and the key to draw from, in the order of JAX's stream.
fn arrivals(
    key: Key,
    ty: &ArrayType,
    limit: &Array,
    advance: fn(Key) -> (Key, Key),
    wait: impl Fn(Array) -> Array,
) -> Array {
    let zeros = lax::full_like(limit, 0).broadcast_to(ty.shape());
    let step = |(key, count, time): (Key, Array, Array)| {
        let (key, draw) = advance(key);
        let time = time + wait(uniform(draw, ty));
        (key, count + time.lt(limit), time)
    };
    lax::while_loop((key, zeros.clone(), zeros), |state| state.2.lt(limit).any(..), step).1
}

/// The shape of Hörmann's hat function.
struct Hat {
    a: Array,
    b: Array,
    /// The candidate for `u = 0`.
    centre: Array,
    /// The hat's height beside the distribution that it covers.
    height: Array,
    /// Below this share of the hat, a central candidate needs no test.
    squeeze: Array,
}

impl Hat {
    /// The first candidate of each element that lies under `log_mass`.
    fn sample(&self, key: Key, ty: &ArrayType, log_mass: impl Fn(&Array) -> Array) -> Array {
        let attempt = |(key, kept, is_pending): (Key, Array, Array)| {
            let [key, first, second] = split_into(key);
            let (u, v) = (uniform(first, ty) - 0.5, uniform(second, ty));
            let margin = &(-u.abs() + 0.5);
            let k = ((&self.a * 2 / margin + &self.b) * u + &self.centre).floor();
            let level = (&v * &self.height / (&self.a / margin.square() + &self.b)).ln();
            let is_under = k.ge(0) & level.le(log_mass(&k));
            let is_accepted = (margin.ge(0.07) & v.le(&self.squeeze)) | is_under;
            (key, kept.unless(&is_pending, k), is_pending & !is_accepted)
        };
        let pending = crate::jnp::ones(ty.shape()).astype(DType::Bool);
        let initial = (key, pending.astype(ty.dtype), pending);
        lax::while_loop(initial, |state| state.2.any(..), attempt).1
    }
}

fn large_poisson(key: Key, ty: &ArrayType, mean: &Array) -> Array {
    let b = mean.sqrt() * 2.53 + 0.931;
    let hat = Hat {
        a: &b * 0.02483 - 0.059,
        centre: mean + 0.43,
        height: (&b - 3.4).recip() * 1.1328 + 1.1239,
        squeeze: (&b - 2).recip() * -3.6224 + 0.9277,
        b,
    };
    hat.sample(key, ty, |k| log_poisson(k, mean))
}

fn large_binomial(key: Key, ty: &ArrayType, n: &Array, p: &Array) -> Array {
    let (successes, failures) = (&(n * p), &(n * (1.0 - p)));
    let deviation = (successes * (1.0 - p)).sqrt();
    let b = &deviation * 2.53 + 1.15;
    let hat = Hat {
        a: &b * 0.0248 + p * 0.01 - 0.0873,
        centre: successes + 0.5,
        height: (b.recip() * 5.1 + 2.83) * deviation,
        squeeze: b.recip() * -4.2 + 0.92,
        b,
    };
    // Up to a constant, a binomial mass is the product of two Poisson masses.
    let log_mass = |k: &Array| log_poisson(k, successes) + log_poisson(&(n - k), failures);
    let at_mode = log_mass(&((n + 1) * p).floor());
    hat.sample(key, ty, |k| (log_mass(k) - &at_mode).unless(k.gt(n), f64::NAN))
}
