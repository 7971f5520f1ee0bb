//! Stockham's Fourier transform, of as many signals at once as a vector has lanes.
//!
//! Nothing moves between lanes, so every length fills the vectors. Each pass reads one buffer and
//! writes the other, and the last leaves the points in order.

use std::f64::consts::TAU;

use fearless_simd::SimdFloat;

use super::scalar::converted;
use crate::lanes::Isa;

/// The real and the imaginary parts of one point of each signal.
pub(super) type Point<V> = [V; 2];

/// The factor that each pass removes from `length`.
pub(super) fn radices(mut length: usize) -> Vec<usize> {
    let mut radices = Vec::new();
    for radix in [4, 2].into_iter().chain((3..=length).step_by(2)) {
        while length.is_multiple_of(radix) {
            radices.push(radix);
            length /= radix;
        }
    }
    radices
}

/// A transform that is not divided by its length.
pub(super) struct Stockham<T> {
    radices: Vec<usize>,
    /// The powers of the root of unity.
    roots: Vec<[T; 2]>,
    is_inverse: bool,
}

impl<T: Copy + num_traits::NumCast> Stockham<T> {
    pub fn new(length: usize, is_inverse: bool) -> Self {
        let turn = if is_inverse { TAU } else { -TAU };
        let root = |power| {
            let (sine, cosine) = (turn * (power as f64 / length as f64)).sin_cos();
            [cosine, sine].map(converted)
        };
        Self { radices: radices(length), roots: (0..length).map(root).collect(), is_inverse }
    }

    /// Transforms the first of the buffers, and returns the one that has the result.
    #[inline(always)]
    pub fn run<'a, S: Isa, V: SimdFloat<S, Element = T>>(
        &self,
        simd: S,
        [mut from, mut to]: [&'a mut [Point<V>]; 2],
    ) -> &'a mut [Point<V>] {
        let mut done = 1;
        for &radix in &self.radices {
            let apart = self.roots.len() / radix;
            macro_rules! each_butterfly {
                ($method:ident $(, $argument:expr)*) => {
                    for power in (0..apart).step_by(done) {
                        for offset in 0..done {
                            let (from, to) = (&mut from[power + offset..], &mut to[radix * power + offset..]);
                            Butterfly { simd, roots: &self.roots, from, apart, to, done, power }.$method($($argument),*);
                        }
                    }
                };
            }
            // With a constant radix the loops unroll.
            match radix {
                2 => each_butterfly!(of_two),
                3 => each_butterfly!(of_odd, 3),
                4 => each_butterfly!(of_four, self.is_inverse),
                5 => each_butterfly!(of_odd, 5),
                _ => each_butterfly!(of_odd, radix),
            }
            (from, to, done) = (to, from, done * radix);
        }
        from
    }
}

/// A transform of a few points, which are `apart` in `from` and go `done` apart in `to`.
struct Butterfly<'a, S: Isa, V: SimdFloat<S>> {
    simd: S,
    roots: &'a [[V::Element; 2]],
    from: &'a mut [Point<V>],
    apart: usize,
    to: &'a mut [Point<V>],
    /// The product of the earlier radices.
    done: usize,
    /// Result `k` is turned by `k` times this power of the root.
    power: usize,
}

#[inline(always)]
fn sum_and_difference<S: Isa, V: SimdFloat<S>>(x: Point<V>, y: Point<V>) -> [Point<V>; 2] {
    [[x[0] + y[0], x[1] + y[1]], [x[0] - y[0], x[1] - y[1]]]
}

impl<S: Isa, V: SimdFloat<S>> Butterfly<'_, S, V> {
    #[inline(always)]
    fn root(&self, power: usize) -> Point<V> {
        let [cosine, sine] = self.roots[power];
        [V::splat(self.simd, cosine), V::splat(self.simd, sine)]
    }

    /// The sum and the difference of two of the points.
    #[inline(always)]
    fn combined(&self, i: usize, j: usize) -> [Point<V>; 2] {
        sum_and_difference(self.from[i * self.apart], self.from[j * self.apart])
    }

    #[inline(always)]
    fn put(&mut self, k: usize, [re, im]: Point<V>) {
        self.to[k * self.done] = if self.power == 0 {
            [re, im]
        } else {
            let [cosine, sine] = self.root(k * self.power);
            [re.mul_sub(cosine, im * sine), im.mul_add(cosine, re * sine)]
        };
    }

    /// Results `x + i y` and `x - i y`.
    #[inline(always)]
    fn put_pair(&mut self, [plus, minus]: [usize; 2], x: Point<V>, y: Point<V>) {
        self.put(plus, [x[0] - y[1], x[1] + y[0]]);
        self.put(minus, [x[0] + y[1], x[1] - y[0]]);
    }

    #[inline(always)]
    fn of_two(mut self) {
        let [sum, difference] = self.combined(0, 1);
        self.to[0] = sum;
        self.put(1, difference);
    }

    #[inline(always)]
    fn of_four(mut self, is_inverse: bool) {
        let (even, odd) = (self.combined(0, 2), self.combined(1, 3));
        let [sum, difference] = sum_and_difference(even[0], odd[0]);
        self.to[0] = sum;
        self.put(2, difference);
        self.put_pair(if is_inverse { [1, 3] } else { [3, 1] }, even[1], odd[1]);
    }

    /// Mirrored points meet equal cosines and opposite sines, and so do mirrored results.
    #[inline(always)]
    fn of_odd(mut self, radix: usize) {
        let (half, apart, mut total) = (radix / 2, self.apart, self.from[0]);
        for i in 1..half + 1 {
            let [sum, difference] = self.combined(i, radix - i);
            (self.from[i * apart], self.from[(radix - i) * apart]) = (sum, difference);
            total = [total[0] + sum[0], total[1] + sum[1]];
        }
        self.to[0] = total;
        for pair in 0..half / 2 {
            self.mirrored_results::<2>(radix, 2 * pair + 1);
        }
        if half % 2 == 1 {
            self.mirrored_results::<1>(radix, half);
        }
    }

    /// `N` results from number `first` on and their mirror images, from the sums and differences.
    #[inline(always)]
    fn mirrored_results<const N: usize>(&mut self, radix: usize, first: usize) {
        let (apart, zero) = (self.apart, V::splat(self.simd, V::Element::default()));
        let (mut even, mut odd, mut phases) = ([self.from[0]; N], [[zero; 2]; N], [0; N]);
        for i in 1..radix / 2 + 1 {
            let (sum, difference) = (self.from[i * apart], self.from[(radix - i) * apart]);
            for k in 0..N {
                let phase = phases[k] + first + k;
                phases[k] = if phase >= radix { phase - radix } else { phase };
                let [cosine, sine] = self.root(phases[k] * apart);
                for part in 0..2 {
                    even[k][part] = sum[part].mul_add(cosine, even[k][part]);
                    odd[k][part] = difference[part].mul_add(sine, odd[k][part]);
                }
            }
        }
        for k in 0..N {
            self.put_pair([first + k, radix - first - k], even[k], odd[k]);
        }
    }
}
