//! What is done one lane at a time: strided and narrow memory, and rare integer functions.

use super::arithmetic::Class;
use super::machine::Scalar;
use super::nest::Binary;
use crate::ElementType;

/// Copies `count` values, converting each, from one stride to another.
#[inline(always)]
unsafe fn transfer<From, To>(
    (target, target_stride): (*mut u8, isize),
    (source, source_stride): (*const u8, isize),
    count: usize,
    convert: impl Fn(From) -> To,
) {
    // SAFETY: the caller's pointers are valid for `count` values at their strides.
    let copy = |target_stride, source_stride| unsafe {
        for lane in 0..count as isize {
            let value = source.offset(lane * source_stride).cast::<From>().read_unaligned();
            target.offset(lane * target_stride).cast::<To>().write_unaligned(convert(value));
        }
    };
    // With constant strides the loop is vectorised.
    let dense = (size_of::<To>() as isize, size_of::<From>() as isize);
    if (target_stride, source_stride) == dense {
        copy(dense.0, dense.1);
    } else {
        copy(target_stride, source_stride);
    }
}

/// The functions that load elements into lanes and store them, extending and truncating bits.
pub(super) fn gather_and_scatter(element: ElementType, lane_bytes: usize) -> (Scalar, Scalar) {
    macro_rules! between {
        ($stored:ty) => {
            if lane_bytes == 4 { between!($stored, u32) } else { between!($stored, u64) }
        };
        ($stored:ty, $lane:ty) => {{
            const LANE: isize = size_of::<$lane>() as isize;
            unsafe fn gather(lanes: *mut u8, memory: *const u8, stride: isize, count: usize) {
                // SAFETY: the instruction's operand and the staging slot have `count` values.
                unsafe { transfer((lanes, LANE), (memory, stride), count, |x: $stored| x as $lane) }
            }
            unsafe fn scatter(memory: *mut u8, lanes: *const u8, stride: isize, count: usize) {
                // SAFETY: as above.
                unsafe { transfer((memory, stride), (lanes, LANE), count, |x: $lane| x as $stored) }
            }
            (gather, scatter)
        }};
    }
    use ElementType::*;
    match element {
        Bool | U8 => between!(u8),
        I8 => between!(i8),
        U16 | F16 | BF16 => between!(u16),
        I16 => between!(i16),
        I32 | U32 | F32 => between!(u32),
        I64 | U64 | F64 => between!(u64, u64),
    }
}

/// A function that replaces each lane of its target by `body`, of that lane and the source's.
macro_rules! lanewise {
    (|$a:ident $(, $b:ident)?: $argument:ty| $body:expr) => {{
        unsafe fn map(target: *mut u8, _source: *const u8, lane_bytes: isize, count: usize) {
            for offset in (0..count as isize).map(|lane| lane * lane_bytes) {
                // SAFETY: both blocks have `count` lanes, as wide as the argument and the result.
                unsafe {
                    let $a = target.offset(offset).cast::<$argument>().read();
                    $(let $b = _source.offset(offset).cast::<$argument>().read();)?
                    std::ptr::write(target.offset(offset).cast(), $body);
                }
            }
        }
        map as Scalar
    }};
}

pub(super) fn binary(operation: Binary, class: Class) -> Scalar {
    macro_rules! integer {
        ($type:ty) => {
            match operation {
                Binary::Div => lanewise!(|a, b: $type| if b == 0 { !0 } else { a.wrapping_div(b) }),
                Binary::Rem => lanewise!(|a, b: $type| if b == 0 { a } else { a.wrapping_rem(b) }),
                Binary::Pow => lanewise!(|a, b: $type| power(a.into(), b.into()) as $type),
                _ => panic!("{operation:?} is not defined for {class:?}"),
            }
        };
    }
    match class {
        Class::I32 => integer!(i32),
        Class::U32 => integer!(u32),
        Class::I64 => integer!(i64),
        Class::U64 => integer!(u64),
        _ => panic!("{operation:?} is not defined for {class:?}"),
    }
}

/// The low 64 bits of a power, truncated towards zero when the exponent is negative.
fn power(base: i128, exponent: i128) -> u64 {
    if exponent < 0 && base.abs() != 1 {
        return 0;
    }
    let (mut result, mut square, mut bits) = (1u64, base as u64, exponent.unsigned_abs());
    while bits != 0 {
        if bits & 1 == 1 {
            result = result.wrapping_mul(square);
        }
        square = square.wrapping_mul(square);
        bits >>= 1;
    }
    result
}

/// The conversions that have no vector instruction.
pub(super) fn convert(from: Class, to: Class) -> Scalar {
    use Class::*;
    match (from, to) {
        (I64, F32) => lanewise!(|x: i64| x as f32),
        (U64, F32) => lanewise!(|x: u64| x as f32),
        _ => unreachable!("{from:?} to {to:?} is a vector instruction"),
    }
}

/// Narrows an `f64` so that an inexact result is odd. Rounding that to 16 bits gives what rounding
/// the `f64` would.
pub(super) const NARROW_TO_ODD: Scalar = lanewise!(|x: f64| {
    let nearest = x as f32;
    let beyond = f64::from(nearest).abs() > x.abs();
    (nearest.to_bits() - u32::from(beyond)) | u32::from(f64::from(nearest) != x)
});
