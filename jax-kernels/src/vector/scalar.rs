//! What is done one lane at a time: rare integer functions.

use super::arithmetic::Class;
use super::machine::Scalar;
use super::nest::Binary;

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
