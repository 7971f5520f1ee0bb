//! A vectorised quicksort of unsigned integers.
//!
//! A partition moves a run between two buffers, filling its place from both ends. Short runs are
//! finished by a sorting [`network`]. After too many sampled pivots the range of values is halved
//! instead, so no input needs more than 32 passes plus one for each bit of an item.

use fearless_simd::prelude::*;

use super::network::{self, Item};
use crate::lanes::{Isa, for_isa, load, load_first, store, vectorized};
use crate::pool;
use crate::strided::Shared;

/// The most runs that are made for threads to share.
const SHARED_RUNS: usize = 64;
/// The length below which a run is not divided for the sake of threads.
const SHARED_LENGTH: usize = 8192;

/// Sorts a number of items in place, given a disjoint spare buffer of the same length.
pub(super) type Sorter = unsafe fn(*mut u8, *mut u8, usize);

pub(super) fn sorter<T: Item>() -> Sorter {
    for_isa!(S => sort::<S, T>)
}

#[derive(Clone, Copy)]
struct Run<T> {
    items: *mut T,
    spare: *mut T,
    /// Whichever of the two is in the caller's own buffer.
    home: *mut T,
    length: usize,
    /// Bounds on the items, both included.
    least: u64,
    greatest: u64,
    /// How many more pivots may be sampled.
    samples: u32,
}

impl<T: Item> Run<T> {
    fn can_divide(&self, longest: usize) -> bool {
        self.length > longest && self.least != self.greatest
    }

    /// A value that is at least `least` and below `greatest`.
    #[inline(always)]
    unsafe fn pivot(&self) -> u64 {
        let sample = |index: usize, of: usize| -> u64 {
            // SAFETY: the index is below `length`.
            unsafe { self.items.add(self.length / of * index).read().into() }
        };
        let median = |a: u64, b: u64, c: u64| a.min(b).max(c.min(a.max(b)));
        let third = |first| median(sample(first, 9), sample(first + 3, 9), sample(first + 6, 9));
        let pivot = if self.samples == 0 {
            self.least.midpoint(self.greatest)
        } else if self.length < SHARED_LENGTH {
            median(third(0), third(1), third(2))
        } else {
            // The first divisions decide how evenly threads share the work.
            let mut samples: [u64; 127] = std::array::from_fn(|index| sample(index, 127));
            *samples.select_nth_unstable(63).1
        };
        pivot.min(self.greatest - 1)
    }
}

unsafe fn sort<S: Isa, T: Item>(items: *mut u8, spare: *mut u8, length: usize) {
    let (items, spare, greatest) = (items.cast::<T>(), spare.cast(), T::MAX.into());
    let run = Run { items, spare, home: items, length, least: 0, greatest, samples: 32 };
    // SAFETY: the caller's promise.
    unsafe { if length <= SHARED_LENGTH { finish::<S, T>(run) } else { share::<S, T>(run) } }
}

/// Divides a run a level at a time, and has the pool finish the parts.
#[inline(never)]
unsafe fn share<S: Isa, T: Item>(run: Run<T>) {
    let mut runs = [run; SHARED_RUNS];
    let runs = Shared::new(runs.as_mut_ptr());
    let (mut count, mut stride) = (1, SHARED_RUNS);
    // SAFETY: the caller's promise. The halves of a run are disjoint, and each task has its own.
    unsafe {
        while stride > 1 && run.length / count > SHARED_LENGTH {
            pool::run(count, &|index| {
                let place = runs.get().add(index * stride);
                let run = place.read();
                let [low, high] = match run.can_divide(SHARED_LENGTH) {
                    true => partition::<S, T>(run),
                    false => [run, Run { length: 0, ..run }],
                };
                place.write(low);
                place.add(stride / 2).write(high);
            });
            (count, stride) = (2 * count, stride / 2);
        }
        pool::run(count, &|index| finish::<S, T>(runs.get().add(index * stride).read()));
    }
}

unsafe fn finish<S: Isa, T: Item>(mut run: Run<T>) {
    // SAFETY: the caller's promise, which holds for both halves of a run.
    unsafe {
        while run.can_divide(network::VECTORS * T::Vector::<S>::LEN) {
            let [low, high] = partition::<S, T>(run);
            finish::<S, T>(low);
            run = high;
        }
        if run.least == run.greatest {
            run.items.copy_to(run.home, run.length);
        } else {
            network::sort::<S, T>(run.items, run.home, run.length);
        }
    }
}

/// Divides a run of several vectors into the items up to a pivot and those above it.
unsafe fn partition<S: Isa, T: Item>(run: Run<T>) -> [Run<T>; 2] {
    let Run { items, spare, home, length, .. } = run;
    // SAFETY: `for_isa!` chose `S`. `low..high` has room for the items that are left, so the two
    // stores are within it. They overlap only in the last step, and then they coincide.
    unsafe {
        let pivot = run.pivot();
        let low = vectorized!(simd = S => {
            let (pivot, lanes) = (T::truncate(pivot), T::Vector::<S>::LEN);
            let (mut low, mut high) = (0, length);
            // Narrow vectors have no quick way to compress.
            if size_of::<T::Vector<S>>() <= 16 {
                for index in 0..length {
                    let item = items.add(index).read();
                    spare.add(low).write(item);
                    spare.add(high - 1).write(item);
                    (low, high) = (low + usize::from(item <= pivot), high - usize::from(item > pivot));
                }
                return low;
            }
            let (mut start, mut count) = (0, (length - 1) % lanes + 1);
            let mut vector: T::Vector<S> = load_first(simd, items.cast(), count);
            loop {
                let above = vector.simd_gt(T::Vector::<S>::splat(simd, pivot));
                // Merging avoids the zeroing form, which on Zen waits for the register's last value.
                let divided = vector.compress_merge(!above, vector.compress_merge(above, vector).reverse());
                store(divided, spare.add(low).cast());
                store(divided, spare.add(high - lanes).cast());
                let count_above = above.to_bitmask().count_ones() as usize;
                (low, high, start) = (low + count - count_above, high - count_above, start + count);
                if start == length {
                    break;
                }
                (vector, count) = (load(simd, items.add(start).cast()), lanes);
            }
            low
        });
        let samples = run.samples.saturating_sub(1);
        [
            Run { items: spare, spare: items, length: low, greatest: pivot, samples, ..run },
            Run {
                items: spare.add(low),
                spare: items.add(low),
                home: home.add(low),
                length: length - low,
                least: pivot + 1,
                samples,
                ..run
            },
        ]
    }
}
