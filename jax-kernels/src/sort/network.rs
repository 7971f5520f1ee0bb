//! Bitonic sorting of a few vectors in registers, with no branch to mispredict.

use fearless_simd::SimdElement;
use fearless_simd::prelude::*;

use super::order::Bits;
use crate::lanes::{Isa, load_first, store_first, vectorized};

/// The most vectors that a network sorts.
pub(super) const VECTORS: usize = 8;

/// An unsigned integer that is sorted.
pub(super) trait Item: SimdElement + Bits {
    type Vector<S: Simd>: SimdBase<S, Element = Self>;
}

impl Item for u32 {
    type Vector<S: Simd> = S::u32s;
}

impl Item for u64 {
    type Vector<S: Simd> = S::u64s;
}

/// Sorts up to [`VECTORS`] vectors' worth of items.
///
/// # Safety
/// `for_isa!` chose `S`. Both places have `length` items, and are the same or do not overlap.
pub(super) unsafe fn sort<S: Isa, T: Item>(from: *const T, to: *mut T, length: usize) {
    // SAFETY: the caller's promise.
    unsafe {
        match length.div_ceil(T::Vector::<S>::LEN) {
            0 | 1 => sort_vectors::<S, T, 1>(from, to, length),
            2..=4 => sort_vectors::<S, T, 4>(from, to, length),
            _ => sort_vectors::<S, T, VECTORS>(from, to, length),
        }
    }
}

unsafe fn sort_vectors<S: Isa, T: Item, const N: usize>(from: *const T, to: *mut T, length: usize) {
    // SAFETY: `for_isa!` chose `S`, and `count` keeps each vector within the items.
    unsafe {
        vectorized!(simd = S => {
            let lanes = T::Vector::<S>::LEN;
            let count = |index: usize| length.saturating_sub(index * lanes).min(lanes);
            let mut vectors = [T::Vector::<S>::splat(simd, T::MAX); N];
            for (index, vector) in vectors.iter_mut().enumerate() {
                let items = load_first(simd, from.wrapping_add(index * lanes).cast(), count(index));
                let present = <T::Vector<S> as SimdBase<S>>::Mask::from_bitmask(simd, (1 << count(index)) - 1);
                *vector = present.select(items, *vector);
            }
            // Each line merges sorted blocks in pairs: it folds a pair, then halves the distance.
            macro_rules! merges {
                ($($fold:literal $($distance:literal)*;)*) => {$(
                    if const { $fold < N * T::Vector::<S>::LEN } {
                        exchange::<S, T::Vector<S>, N, $fold>(simd, &mut vectors);
                        $(exchange::<S, T::Vector<S>, N, $distance>(simd, &mut vectors);)*
                    }
                )*};
            }
            merges! {
                1;
                3 1;
                7 2 1;
                15 4 2 1;
                31 8 4 2 1;
                63 16 8 4 2 1;
                127 32 16 8 4 2 1;
            }
            for (index, &vector) in vectors.iter().enumerate() {
                store_first(vector, to.wrapping_add(index * lanes).cast(), count(index));
            }
        })
    }
}

/// Puts in order every two items whose positions differ in the bits of `PARTNER`.
#[inline(always)]
fn exchange<S: Simd, V: SimdBase<S>, const N: usize, const PARTNER: usize>(
    simd: S,
    vectors: &mut [V; N],
) {
    for index in 0..N {
        let (own, other) = (vectors[index], index ^ (PARTNER / V::LEN));
        let partners = flip_lanes::<S, V, PARTNER>(simd, vectors[other]);
        if other == index {
            let earlier = const { earlier_lanes(PARTNER) };
            vectors[index] =
                V::Mask::from_bitmask(simd, earlier).select(own.min(partners), own.max(partners));
        } else if index < other {
            vectors[index] = own.min(partners);
            vectors[other] = flip_lanes::<S, V, PARTNER>(simd, own.max(partners));
        }
    }
}

/// The compiler makes this one shuffle.
#[inline(always)]
fn flip_lanes<S: Simd, V: SimdBase<S>, const BITS: usize>(simd: S, vector: V) -> V {
    V::from_fn(
        simd,
        #[inline(always)]
        |lane| vector[lane ^ (BITS % V::LEN)],
    )
}

/// A bit for each of 16 lanes that comes before its partner.
const fn earlier_lanes(partner: usize) -> u64 {
    match partner {
        1 => 0x5555,
        2 | 3 => 0x3333,
        4..=7 => 0x0f0f,
        _ => 0x00ff,
    }
}
