//! Running sums, products, maxima and minima along one axis.
//!
//! `f16` and `bf16` accumulate in `f32`, and sums of `f32` in `f64`, so that a long sum is in effect
//! rounded once. Threads share lines, except that a long `f32` line is cut into segments whose
//! number depends only on its length.

use std::ops::Range;

use fearless_simd::{SimdBase, SimdNarrow, SimdWiden};
use half::{bf16, f16};

use crate::ElementType;
use crate::lanes::{Isa, for_isa, load_first, store_first, vectorized};
use crate::number::{Greatest, Least, Number, Operation, Plus, Times, for_element};
use crate::pool;
use crate::strided::{Shared, Split};

/// What a [`Cumulative`] computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Accumulate {
    /// Integers wrap, and booleans take the or.
    Sum,
    /// Integers wrap, and booleans take the and.
    Product,
    /// A NaN wins.
    Max,
    /// A NaN wins.
    Min,
}

/// The neighbouring lines that are accumulated together. Threads that had parts of the same pages
/// would prefetch each other's memory.
const BAND: usize = 2048;

/// The fewest elements in a segment of a line, and the most segments.
const SEGMENT_LENGTH: usize = 1 << 15;
const SEGMENTS: usize = 64;

/// A planned cumulative reduction. It needs no scratch.
#[derive(Clone, Debug)]
pub struct Cumulative {
    kernel: Kernel,
    length: usize,
    inner: usize,
    reverse: bool,
    split: Split,
}

/// Accumulates a range of bands, of which each outer index has `inner.div_ceil(BAND)`.
type Kernel = unsafe fn(&Cumulative, Range<usize>, *const u8, *mut u8);

impl Cumulative {
    /// Plans a reduction along the middle axis of a contiguous array. Each result includes its own
    /// element and those before it, or with `reverse` those after it.
    pub fn new(
        element: ElementType,
        accumulate: Accumulate,
        [outer, length, inner]: [usize; 3],
        reverse: bool,
    ) -> Self {
        use Accumulate::{Max, Min, Product, Sum};
        use ElementType::{BF16, F16, F32};
        let kernel: Kernel = match (accumulate, element) {
            (Sum, F32) if inner == 1 && length >= 8 => for_isa!(S => sum_f32_lines::<S>),
            (Sum, F32) => bands::<f32, f64, Plus>,
            (Sum, F16) => bands::<f16, f32, Plus>,
            (Sum, BF16) => bands::<bf16, f32, Plus>,
            (Product, F16) => bands::<f16, f32, Times>,
            (Product, BF16) => bands::<bf16, f32, Times>,
            (Sum, _) => for_element!(wrapping element, T => bands::<T, T, Plus>),
            (Product, _) => for_element!(wrapping element, T => bands::<T, T, Times>),
            (Max, _) => for_element!(element, T => bands::<T, T, Greatest>),
            (Min, _) => for_element!(element, T => bands::<T, T, Least>),
        };
        let bands = length.min(1) * outer * inner.div_ceil(BAND);
        Self {
            kernel,
            length,
            inner,
            reverse,
            split: Split::new(bands, bands * length * inner.min(BAND) / 2),
        }
    }

    /// Accumulates `source` into `result`.
    ///
    /// # Safety
    /// Both are valid and aligned for the planned array, and they are the same or do not overlap.
    pub unsafe fn run(&self, source: *const u8, result: *mut u8) {
        let pointers = Shared::new((source, result));
        self.split.run(|bands, _| {
            let (source, result) = pointers.get();
            // SAFETY: the caller's promise; bands are disjoint.
            unsafe { (self.kernel)(self, bands, source, result) }
        });
    }
}

/// A type in which `T` is accumulated.
trait Total<T>: Number + From<T> {
    fn round(self) -> T;
}

impl<T: Number> Total<T> for T {
    fn round(self) -> T {
        self
    }
}

impl Total<f32> for f64 {
    fn round(self) -> f32 {
        self as f32
    }
}

impl Total<f16> for f32 {
    fn round(self) -> f16 {
        f16::from_f32(self)
    }
}

impl Total<bf16> for f32 {
    fn round(self) -> bf16 {
        bf16::from_f32(self)
    }
}

unsafe fn bands<T: Copy, A: Total<T>, O: Operation>(
    plan: &Cumulative,
    bands: Range<usize>,
    source: *const u8,
    result: *mut u8,
) {
    let Cumulative { length, inner, reverse, .. } = *plan;
    let (source, result) = (source.cast::<T>(), result.cast::<T>());
    let position = |step: usize| if reverse { length - 1 - step } else { step };
    // SAFETY: every index is that of an element in one of `bands`, and is read before it is written.
    unsafe {
        let begin = |index: usize| {
            let value = source.add(index).read();
            result.add(index).write(value);
            A::from(value)
        };
        let extend = |total: &mut A, index: usize| {
            *total = O::apply(*total, source.add(index).read().into());
            result.add(index).write(total.round());
        };
        if inner == 1 {
            for line in bands {
                let mut total = begin(line * length + position(0));
                (1..length).for_each(|step| extend(&mut total, line * length + position(step)));
            }
            return;
        }
        let mut totals = [std::mem::MaybeUninit::uninit(); BAND];
        for band in bands {
            let (outer, column) = (band / inner.div_ceil(BAND), band % inner.div_ceil(BAND) * BAND);
            let start = |step| (outer * length + position(step)) * inner + column;
            let totals = &mut totals[..BAND.min(inner - column)];
            for (total, index) in totals.iter_mut().zip(start(0)..) {
                total.write(begin(index));
            }
            for start in (1..length).map(start) {
                for (lane, total) in totals.iter_mut().enumerate() {
                    extend(total.assume_init_mut(), start + lane);
                }
            }
        }
    }
}

unsafe fn sum_f32_lines<S: Isa>(
    plan: &Cumulative,
    lines: Range<usize>,
    source: *const u8,
    result: *mut u8,
) {
    let Cumulative { length, reverse, .. } = *plan;
    let segments = (length / SEGMENT_LENGTH).min(SEGMENTS);
    for start in lines.map(|line| line * length) {
        // SAFETY: the line is within the caller's arrays, and each task has its own segment of it
        // and its own total.
        unsafe {
            let (source, result) =
                (source.cast::<f32>().add(start), result.cast::<f32>().add(start));
            if segments <= 1 {
                sum_segment::<S>(source, result, length, reverse, -0.0);
                continue;
            }
            let mut totals = [-0.0; SEGMENTS];
            let pointers = Shared::new((source, result, totals.as_mut_ptr()));
            let stride = length.div_ceil(segments).next_multiple_of(16);
            let segment = |index: usize| (index * stride, stride.min(length - index * stride));
            pool::run(segments, &|index| {
                let ((source, _, totals), (first, count)) = (pointers.get(), segment(index));
                totals.add(index).write(total::<S>(source.add(first), count));
            });
            let mut before = -0.0;
            for step in 0..segments {
                let total = pointers.get().2.add(if reverse { segments - 1 - step } else { step });
                before += total.replace(before);
            }
            pool::run(segments, &|index| {
                let ((source, result, totals), (first, count)) = (pointers.get(), segment(index));
                sum_segment::<S>(
                    source.add(first),
                    result.add(first),
                    count,
                    reverse,
                    *totals.add(index),
                );
            });
        }
    }
}

unsafe fn total<S: Isa>(source: *const f32, length: usize) -> f64 {
    // SAFETY: `for_isa!` chose `S`, and the caller has `length` elements.
    unsafe {
        vectorized!(_ = S => {
            let (chunks, rest) = std::slice::from_raw_parts(source, length).as_chunks::<32>();
            let mut sums = [-0.0; 32];
            for chunk in chunks {
                for lane in 0..32 {
                    sums[lane] += f64::from(chunk[lane]);
                }
            }
            sums.into_iter().chain(rest.iter().map(|&value| value.into())).sum()
        })
    }
}

/// Sums a vector at a time, so that only two additions wait for the vector before.
unsafe fn sum_segment<S: Isa>(
    source: *const f32,
    result: *mut f32,
    length: usize,
    reverse: bool,
    before: f64,
) {
    // SAFETY: `for_isa!` chose `S`, and `count` keeps each vector within the segment.
    unsafe {
        vectorized!(simd = S => {
            let lanes = S::f32s::LEN;
            let (whole, rest) = (length / lanes, length % lanes);
            let mut total = S::f64s::splat(simd, before);
            macro_rules! step {
                ($vector:expr, $count:expr, $reverse:expr) => {{
                    let mut values: S::f32s = load_first(simd, source.add($vector * lanes).cast(), $count);
                    if $reverse {
                        // The padding comes first, so it must be the zero that changes no sum.
                        values.as_mut_slice()[$count..].fill(-0.0);
                        values = values.reverse();
                    }
                    let (low, high) = values.widen();
                    let low = running_sums::<S>(low, &mut total);
                    let sums = low.narrow(running_sums::<S>(high, &mut total));
                    store_first(if $reverse { sums.reverse() } else { sums }, result.add($vector * lanes).cast(), $count);
                }};
            }
            if reverse {
                step!(whole, rest, true);
                for vector in (0..whole).rev() {
                    step!(vector, lanes, true);
                }
            } else {
                for vector in 0..whole {
                    step!(vector, lanes, false);
                }
                step!(whole, rest, false);
            }
        })
    }
}

/// The running sums of `values` on top of `total`, whose lanes are all equal, and which moves on.
#[inline(always)]
fn running_sums<S: Isa>(mut values: S::f64s, total: &mut S::f64s) -> S::f64s {
    values += values.shift_elements_right::<1>(-0.0);
    if S::f64s::LEN > 2 {
        values += values.shift_elements_right::<2>(-0.0);
    }
    if S::f64s::LEN > 4 {
        values += values.shift_elements_right::<4>(-0.0);
    }
    let sums = *total + values;
    *total += values[S::f64s::LEN - 1];
    sums
}
