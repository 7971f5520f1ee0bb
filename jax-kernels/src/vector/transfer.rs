//! Moves lanes between the staging slot and memory that no instruction can reach: strided, narrow
//! or scattered. Elements are extended to lanes, and lanes truncated to elements, as bits.

use super::machine::Scalar;
use crate::lanes::{Isa, for_isa, prefetch, vectorized};
use crate::{ElementType, Level};

/// The lanes that are moved together. With a constant count and strides, the compiler uses vectors.
const RUN: usize = 16;
const NEAR_BYTES: usize = 32 << 10;
/// One lookup in this many asks for memory further on.
const SAMPLED: usize = 6;

/// The functions for one type of element and width of lane.
pub(super) struct Transfers {
    pub load: Scalar,
    pub store: Scalar,
    /// Replaces each lane by the element that is as many elements from the source as it says.
    pub look_up: Scalar,
}

pub(super) fn transfers(level: Level, element: ElementType, lane_bytes: usize) -> Transfers {
    macro_rules! between {
        ($stored:ty, $pair:ty) => {
            match lane_bytes {
                4 => between!($stored, $pair, u32),
                _ => between!($stored, $pair, u64),
            }
        };
        ($stored:ty, $pair:ty, $lane:ty) => {{
            const LANE: isize = size_of::<$lane>() as isize;
            const STORED: isize = size_of::<$stored>() as isize;
            unsafe fn load<S: Isa>(lanes: *mut u8, memory: *const u8, stride: isize, count: usize) {
                let extend = |x: $stored| x as $lane;
                // SAFETY: `for_isa!` chose `S`. The operand and the slot have `count` values, and
                // a pair is read only where another element follows it.
                unsafe {
                    vectorized!(_ = S => if stride == STORED && count >= RUN {
                        in_runs(lanes, memory, count, extend);
                    } else {
                        let mut done = 0;
                        if stride == 2 * STORED && count > RUN && STORED < 8 {
                            done = count - 1;
                            in_runs(lanes, memory, done, |x: $pair| extend(first(x)));
                        }
                        one_by_one((lanes, LANE), (memory, stride), done..count, extend);
                    })
                }
            }
            unsafe fn store<S: Isa>(memory: *mut u8, lanes: *const u8, stride: isize, count: usize) {
                let truncate = |x: $lane| x as $stored;
                // SAFETY: as above.
                unsafe {
                    vectorized!(_ = S => if stride == STORED && count >= RUN {
                        in_runs(memory, lanes, count, truncate);
                    } else {
                        one_by_one((memory, stride), (lanes, LANE), 0..count, truncate);
                    })
                }
            }
            unsafe fn look_up(lanes: *mut u8, memory: *const u8, _: isize, count: usize) {
                let memory = memory.cast::<$stored>();
                // SAFETY: the slot has `count` distances, each that of a valid element.
                unsafe {
                    let lanes = std::slice::from_raw_parts_mut(lanes.cast::<$lane>(), count);
                    let place = |lane: $lane| memory.offset(lane as i32 as isize);
                    prefetch_if_near(lanes.iter().step_by(SAMPLED).map(|&lane| place(lane).cast()));
                    for lane in lanes {
                        *lane = place(*lane).read_unaligned() as $lane;
                    }
                }
            }
            fn first(pair: $pair) -> $stored {
                (if cfg!(target_endian = "big") { pair >> (<$pair>::BITS / 2) } else { pair }) as _
            }
            for_isa!(Ok::<_, ()>(level), S => Transfers { load: load::<S>, store: store::<S>, look_up })
        }};
    }
    use ElementType::*;
    match element {
        Bool | U8 => between!(u8, u16),
        I8 => between!(i8, u16),
        U16 | F16 | BF16 => between!(u16, u32),
        I16 => between!(i16, u32),
        I32 | U32 | F32 => between!(u32, u64),
        I64 | U64 | F64 => between!(u64, u128, u64),
    }
}

/// Lookups that are near each other, as within one row or among neighbours, tend to work through
/// their array from start to end, in an order that the processor cannot foresee.
#[inline(always)]
fn prefetch_if_near(mut places: impl DoubleEndedIterator<Item = *const u8>) {
    if let (Some(first), Some(last)) = (places.next(), places.next_back())
        && first.addr().abs_diff(last.addr()) < NEAR_BYTES
    {
        places.for_each(|place| prefetch(place.wrapping_add(NEAR_BYTES)));
    }
}

/// Converts `count` neighbouring values, which are at least a run. The last two runs may overlap.
#[inline(always)]
unsafe fn in_runs<From, To>(
    target: *mut u8,
    source: *const u8,
    count: usize,
    convert: impl Fn(From) -> To,
) {
    for run in 0..count.div_ceil(RUN) {
        let start = (run * RUN).min(count - RUN);
        // SAFETY: the caller's pointers are valid for `count` values.
        unsafe {
            let values = source.cast::<From>().add(start).cast::<[From; RUN]>().read_unaligned();
            target
                .cast::<To>()
                .add(start)
                .cast::<[To; RUN]>()
                .write_unaligned(values.map(&convert));
        }
    }
}

/// Converts some values, from one stride to another.
#[inline(always)]
unsafe fn one_by_one<From, To>(
    (target, target_stride): (*mut u8, isize),
    (source, source_stride): (*const u8, isize),
    lanes: std::ops::Range<usize>,
    convert: impl Fn(From) -> To,
) {
    for lane in lanes.map(|lane| lane as isize) {
        // SAFETY: the caller's pointers are valid for those values at their strides.
        unsafe {
            let value = source.offset(lane * source_stride).cast::<From>().read_unaligned();
            target.offset(lane * target_stride).cast::<To>().write_unaligned(convert(value));
        }
    }
}
