//! The QR factorisation by Householder reflections, with LAPACK's signs.
//!
//! Each column meets the reflections in the same order, whichever thread has it.

use bytemuck::{cast, cast_slice, cast_slice_mut};
use fearless_simd::prelude::*;
use num_traits::{Float, Zero};

use super::direct::divide;
use super::scalar::{Scalar, subtract_multiple, sum_pairs};
use crate::lanes::{Isa, load_first, store_first, vectorized};
use crate::strided::{Shared, Split};

/// This many reflections are found before they are applied to the later columns.
const REFLECTIONS: usize = 32;
/// They are applied to this many columns at a time, which stay in the cache.
const GROUP: usize = 4;

/// Factorises a matrix that is stored by columns of length `m`, and fills the columns of `q`.
#[inline(always)]
pub(super) fn qr<S: Isa, T: Scalar>(
    simd: S,
    columns: &mut [T],
    m: usize,
    weights: &mut [T],
    q: &mut [T],
) {
    let steps = weights.len();
    for first in (0..steps).step_by(REFLECTIONS) {
        let end = steps.min(first + REFLECTIONS);
        let (done, later) = columns.split_at_mut(end * m);
        for k in first..end {
            let (column, near) = done[k * m..].split_at_mut(m);
            weights[k] = make_reflector(&mut column[k..]);
            reflect(simd, near, m, &column[k + 1..], weights[k].conj());
        }
        let (done, weights) = (&*done, &*weights);
        in_groups(
            simd,
            later,
            m,
            end - first,
            #[inline(always)]
            |_, group| {
                for k in first..end {
                    reflect(simd, group, m, &done[k * m..][k + 1..m], weights[k].conj());
                }
            },
        );
    }
    q.iter_mut().step_by(m + 1).for_each(|entry| *entry = T::one());
    in_groups(
        simd,
        q,
        m,
        steps,
        #[inline(always)]
        |first, group| {
            // A reflection leaves the earlier columns of an identity as they are.
            for k in (0..steps.min(first + group.len() / m)).rev() {
                let later = &mut group[k.saturating_sub(first) * m..];
                reflect(simd, later, m, &columns[k * m..][k + 1..m], weights[k]);
            }
        },
    );
}

/// Shares groups of columns among threads. `work` gets the number of a group's first column, and
/// applies about so many `reflections`.
fn in_groups<S: Isa, T>(
    _: S,
    columns: &mut [T],
    m: usize,
    reflections: usize,
    work: impl Fn(usize, &mut [T]) + Sync,
) {
    let (size, group_size) = (columns.len(), GROUP * m);
    let (start, work) = (Shared::new(columns.as_mut_ptr()), &work);
    let split = Split::new(size.div_ceil(group_size), (size / 4).saturating_mul(reflections));
    // SAFETY: the token proves the instruction set, and each task has its own groups.
    split.run(|groups, _| unsafe {
        vectorized!(_ = S => for group in groups {
            let length = group_size.min(size - group * group_size);
            work(group * GROUP, std::slice::from_raw_parts_mut(start.get().add(group * group_size), length));
        })
    });
}

/// Finds the reflection that leaves only a real first element of `x`. Stores that element and the
/// tail of the reflector in `x`, and returns the reflector's weight.
#[inline(always)]
fn make_reflector<T: Scalar>(x: &mut [T]) -> T {
    if x[0].im().is_zero() && x[1..].iter().all(T::is_zero) {
        return T::zero();
    }
    // Scaling keeps the squares in range.
    let scale = x.iter().fold(T::Real::zero(), |largest, x| largest.max(x.l1_norm()));
    x.iter_mut().for_each(|x| *x = *x / scale);
    let (head, length) = (x[0], Float::sqrt(sum_pairs(x, x, |x, y| x * y.conj()).re()));
    let image = -length.copysign(head.re());
    x[0] = (image * scale).into();
    divide(&mut x[1..], head - image.into());
    (<T as From<_>>::from(image) - head) / image
}

/// Applies `1 - weight v adjoint(v)` to the end of each column, where `v` is 1 and then `tail`.
#[inline(always)]
fn reflect<S: Isa, T: Scalar>(simd: S, columns: &mut [T], m: usize, tail: &[T], weight: T) {
    let is_real = size_of::<T>() == size_of::<T::Real>();
    let columns = if is_real && tail.len() >= S::f32s::LEN {
        let mut groups = columns.chunks_exact_mut(GROUP * m);
        for group in &mut groups {
            match size_of::<T>() {
                4 => reflect_group::<S, S::f32s>(
                    simd,
                    cast_slice_mut(group),
                    cast_slice(tail),
                    cast(weight),
                ),
                _ => reflect_group::<S, S::f64s>(
                    simd,
                    cast_slice_mut(group),
                    cast_slice(tail),
                    cast(weight),
                ),
            }
        }
        groups.into_remainder()
    } else {
        columns
    };
    for column in columns.chunks_exact_mut(m) {
        let (head, rest) = column[m - tail.len() - 1..].split_at_mut(1);
        let factor = weight * (head[0] + sum_pairs(tail, rest, |v, x| v.conj() * x));
        head[0] = head[0] - factor;
        subtract_multiple(rest, factor, tail);
    }
}

/// [`reflect`] for `GROUP` real columns, whose sums do not wait for each other.
#[inline(always)]
fn reflect_group<S: Isa, V: SimdFloat<S>>(
    simd: S,
    group: &mut [V::Element],
    tail: &[V::Element],
    weight: V::Element,
) {
    let (m, whole) = (group.len() / GROUP, tail.len() / V::LEN * V::LEN);
    assert!(tail.len() < m, "a column has room for the reflector");
    let first_head = group[m - tail.len() - 1..].as_mut_ptr();
    // SAFETY: each column has a head and then as many elements as `tail`, and `count` keeps each
    // vector within those.
    unsafe {
        macro_rules! each_vector {
            (|$column:ident, $v:ident, $x:ident, $place:ident| $body:expr) => {
                for start in (0..whole).step_by(V::LEN) {
                    each_vector!(start, V::LEN, |$column, $v, $x, $place| $body);
                }
                each_vector!(whole, tail.len() - whole, |$column, $v, $x, $place| $body);
            };
            ($start:expr, $count:expr, |$column:ident, $v:ident, $x:ident, $place:ident| $body:expr) => {
                let $v: V = load_first(simd, tail.as_ptr().add($start).cast(), $count);
                for $column in 0..GROUP {
                    let $place = (first_head.add($column * m + 1 + $start).cast::<u8>(), $count);
                    let $x: V = load_first(simd, $place.0, $count);
                    $body;
                }
            };
        }
        let mut sums = [V::splat(simd, V::Element::default()); GROUP];
        each_vector!(|column, v, x, place| sums[column] = v.mul_add(x, sums[column]));
        for (column, sum) in sums.iter_mut().enumerate() {
            let head = &mut *first_head.add(column * m);
            let factor = weight * (*head + sum.reduce_sum());
            *head -= factor;
            *sum = V::splat(simd, -factor);
        }
        each_vector!(|column, v, x, place| store_first(
            v.mul_add(sums[column], x),
            place.0,
            place.1
        ));
    }
}
