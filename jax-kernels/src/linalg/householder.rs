//! The QR factorisation by Householder reflections, with LAPACK's signs.
//!
//! Each column meets the reflections in the same order, whichever thread has it.

use std::ops::Range;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use fearless_simd::prelude::*;
use num_traits::{Float, Zero};

use super::scalar::{Scalar, divide, inner_product, subtract_multiple};
use crate::lanes::{Isa, load_first, store_first, vectorized};
use crate::strided::for_each_chunk;

/// This many reflections are found before they are applied to the later columns.
const REFLECTIONS: usize = 32;
/// They are applied to this many columns at a time, which stay in the cache.
const GROUP: usize = 4;
/// Each pass over those columns serves this many reflections.
const BUNCH: usize = 4;

/// Factorises a matrix that is stored by columns of length `m`. Below its diagonal go the
/// reflectors: reflection `k` is `1 - weights[k] v adjoint(v)`, where `v` is `k` zeros, a one, and
/// the rest of column `k`.
#[inline(always)]
pub(super) fn qr<S: Isa, T: Scalar>(simd: S, columns: &mut [T], m: usize, weights: &mut [T]) {
    let steps = weights.len();
    for first in (0..steps).step_by(REFLECTIONS) {
        let end = steps.min(first + REFLECTIONS);
        for k in first..end {
            let (reflectors, near) = columns[..end * m].split_at_mut((k + 1) * m);
            weights[k] = make_reflector(&mut reflectors[k * m + k..]);
            Reflections { reflectors, rows: m, m, weights, is_adjoint: true }.apply(
                simd,
                k..k + 1,
                near,
            );
        }
        let (reflectors, later) = columns.split_at_mut(end * m);
        let reflections = Reflections { reflectors, rows: m, m, weights, is_adjoint: true };
        in_groups(later, m, end - first, |_, group| reflections.apply(simd, first..end, group));
    }
}

/// Fills the columns of `q` from what [`qr`] left. Each column has `rows` elements, and then zeros
/// up to `m`.
pub(super) fn fill_q<S: Isa, T: Scalar>(
    simd: S,
    reflectors: &[T],
    [rows, m]: [usize; 2],
    weights: &[T],
    q: &mut [T],
) {
    q.fill(T::zero());
    q.iter_mut().step_by(m + 1).for_each(|entry| *entry = T::one());
    let reflections = Reflections { reflectors, rows, m, weights, is_adjoint: false };
    // A reflection leaves the earlier columns of an identity as they are.
    in_groups(q, m, weights.len(), |first, group| {
        reflections.apply(simd, 0..weights.len().min(first + group.len() / m), group)
    });
}

/// Multiplies the `columns` by the matrix that [`fill_q`] would make.
pub(super) fn multiply_by_q<S: Isa, T: Scalar>(
    simd: S,
    reflectors: &[T],
    [rows, m]: [usize; 2],
    weights: &[T],
    columns: &mut [T],
) {
    let reflections = Reflections { reflectors, rows, m, weights, is_adjoint: false };
    in_groups(columns, m, weights.len(), |_, group| {
        reflections.apply(simd, 0..weights.len(), group)
    });
}

/// Shares groups of columns among threads. `work` gets the number of a group's first column, and
/// applies about so many `reflections`.
fn in_groups<T: Scalar>(
    columns: &mut [T],
    m: usize,
    reflections: usize,
    work: impl Fn(usize, &mut [T]) + Sync,
) {
    let cycles = (columns.len() / 4).saturating_mul(reflections);
    for_each_chunk(columns, GROUP * m, cycles, |index, group| work(index * GROUP, group));
}

/// Finds the reflection that leaves only a real first element of `x`. Stores that element and the
/// tail of the reflector in `x`, and returns the reflector's weight.
#[inline(always)]
pub(super) fn make_reflector<T: Scalar>(x: &mut [T]) -> T {
    if x[0].im().is_zero() && x[1..].iter().all(T::is_zero) {
        return T::zero();
    }
    // Scaling keeps the squares in range.
    let scale = x.iter().fold(T::Real::zero(), |largest, x| largest.max(x.l1_norm()));
    x.iter_mut().for_each(|x| *x = *x / scale);
    let (head, length) = (x[0], Float::sqrt(inner_product(x, x).re()));
    let image = -length.copysign(head.re());
    x[0] = (image * scale).into();
    divide(&mut x[1..], head - image.into());
    (<T as From<_>>::from(image) - head) / image
}

/// Applies to each of `columns` the reflection whose reflector is a one and then `tail`.
#[inline(always)]
pub(super) fn reflect<'a, T: Scalar>(
    weight: T,
    tail: &[T],
    columns: impl Iterator<Item = &'a mut [T]>,
) {
    if weight.is_zero() {
        return;
    }
    for column in columns {
        let (head, rest) = column.split_at_mut(1);
        let factor = weight * (head[0] + inner_product(rest, tail));
        head[0] = head[0] - factor;
        subtract_multiple(rest, factor, tail);
    }
}

/// The factors of `q`, or of its adjoint.
#[derive(Clone, Copy)]
struct Reflections<'a, T> {
    reflectors: &'a [T],
    /// A column has `m` elements, which are zeros after so many.
    rows: usize,
    m: usize,
    weights: &'a [T],
    is_adjoint: bool,
}

impl<T: Scalar> Reflections<'_, T> {
    /// Multiplies each of `columns` by the factors that have these `numbers`.
    #[inline(never)]
    fn apply<S: Isa>(self, _: S, numbers: Range<usize>, columns: &mut [T]) {
        // SAFETY: the token proves the instruction set.
        unsafe {
            vectorized!(simd = S => for group in columns.chunks_mut(GROUP * self.m) {
                let mut left = numbers.clone();
                while !left.is_empty() {
                    let count = if left.len() >= BUNCH { BUNCH } else { 1 };
                    let first = if self.is_adjoint { left.start } else { left.end - count };
                    left = if self.is_adjoint { first + count..left.end } else { left.start..first };
                    if !T::IS_REAL || group.len() < GROUP * self.m || self.m - first < S::f32s::LEN {
                        for step in 0..count {
                            self.apply_one(first + self.in_turn(step, count), group);
                        }
                        continue;
                    }
                    match (size_of::<T>(), count) {
                        (4, 1) => self.apply_bunch::<S, S::f32s, 1>(simd, first, group),
                        (4, _) => self.apply_bunch::<S, S::f32s, BUNCH>(simd, first, group),
                        (_, 1) => self.apply_bunch::<S, S::f64s, 1>(simd, first, group),
                        _ => self.apply_bunch::<S, S::f64s, BUNCH>(simd, first, group),
                    }
                }
            })
        }
    }

    /// Which of `count` neighbouring factors is applied at this step.
    #[inline(always)]
    fn in_turn(self, step: usize, count: usize) -> usize {
        if self.is_adjoint { step } else { count - 1 - step }
    }

    #[inline(always)]
    fn apply_one(self, k: usize, columns: &mut [T]) {
        let weight = if self.is_adjoint { self.weights[k].conj() } else { self.weights[k] };
        let tail = &self.reflectors[k * self.m..][k + 1..self.rows];
        reflect(weight, tail, columns.chunks_mut(self.m).map(|column| &mut column[k..self.rows]));
    }

    /// Applies `N` real factors, from number `k` on, to `GROUP` columns, in two passes for them all.
    /// The reflectors' products with each other correct their products with the old columns.
    #[inline(always)]
    fn apply_bunch<S: Isa, V: SimdFloat<S, Element: Pod>, const N: usize>(
        self,
        simd: S,
        k: usize,
        group: &mut [T],
    ) {
        let (m, zero) = (self.m, V::splat(simd, V::Element::default()));
        let reflectors: &[V::Element] = cast_slice(&self.reflectors[k * m..][k..N * m]);
        let weights: &[V::Element] = cast_slice(&self.weights[k..][..N]);
        let columns: &mut [V::Element] = cast_slice_mut(&mut group[k..GROUP * m]);
        let length = m - k;
        assert!(length >= N, "each reflector has its one");
        let mut heads = [[V::Element::default(); N]; N];
        for (i, head) in heads.iter_mut().enumerate() {
            head[i] = true.into();
            head[i + 1..].copy_from_slice(&reflectors[i * m..][i + 1..N]);
        }
        let (tails, rests) = (reflectors[N..].as_ptr(), columns[N..].as_mut_ptr());
        let (whole, rest) = ((length - N) / V::LEN * V::LEN, (length - N) % V::LEN);
        // SAFETY: each reflector and column has `length` elements, `m` after those of the one
        // before, and `count` keeps each vector within those.
        unsafe {
            macro_rules! each_vector {
                (|$v:ident, $start:ident, $count:ident| $body:block) => {
                    for $start in (0..whole).step_by(V::LEN) {
                        each_vector!(@ $v, $start, $count = V::LEN, $body);
                    }
                    let $start = whole;
                    each_vector!(@ $v, $start, $count = rest, $body);
                };
                (@ $v:ident, $start:ident, $count:ident = $lanes:expr, $body:block) => {
                    let ($count, mut $v) = ($lanes, [zero; N]);
                    for (i, v) in $v.iter_mut().enumerate() {
                        *v = load_first(simd, tails.add(i * m + $start).cast(), $count);
                    }
                    $body
                };
            }
            let (mut sums, mut overlaps) = ([[zero; N]; GROUP], [[zero; N]; N]);
            each_vector!(|v, start, count| {
                for (column, sums) in sums.iter_mut().enumerate() {
                    let x: V = load_first(simd, rests.add(column * m + start).cast(), count);
                    for i in 0..N {
                        sums[i] = v[i].mul_add(x, sums[i]);
                    }
                }
                for i in 0..N {
                    for j in 0..i {
                        overlaps[i][j] = v[i].mul_add(v[j], overlaps[i][j]);
                    }
                }
            });
            let with_head = |sum: V::Element, i: usize, x: &[V::Element; N]| {
                (i..N).fold(sum, |sum, row| sum + heads[i][row] * x[row])
            };
            let mut products = [[V::Element::default(); N]; N];
            for i in 0..N {
                for j in 0..i {
                    products[i][j] = with_head(overlaps[i][j].reduce_sum(), i, &heads[j]);
                    products[j][i] = products[i][j];
                }
            }
            for (column, sums) in sums.iter_mut().enumerate() {
                let head = &mut *rests.add(column * m).sub(N).cast::<[V::Element; N]>();
                let mut factors = [V::Element::default(); N];
                for i in 0..N {
                    factors[i] = with_head(sums[i].reduce_sum(), i, head);
                }
                for step in 0..N {
                    let i = self.in_turn(step, N);
                    factors[i] *= weights[i];
                    for j in (step + 1..N).map(|later| self.in_turn(later, N)) {
                        factors[j] -= factors[i] * products[i][j];
                    }
                }
                for i in 0..N {
                    (i..N).for_each(|row| head[row] -= factors[i] * heads[i][row]);
                    sums[i] = V::splat(simd, -factors[i]);
                }
            }
            each_vector!(|v, start, count| {
                for (column, factors) in sums.iter().enumerate() {
                    let place = rests.add(column * m + start).cast();
                    let mut x: V = load_first(simd, place, count);
                    for i in 0..N {
                        x = v[i].mul_add(factors[i], x);
                    }
                    store_first(x, place, count);
                }
            });
        }
    }
}
