//! The order of each element type, as that of unsigned integers.

use std::ops::{BitAnd, BitXor, Not};

use crate::ElementType;

/// An unsigned integer.
pub(super) trait Bits:
    Copy + Ord + Sync + Into<u64> + BitAnd<Output = Self> + BitXor<Output = Self> + Not<Output = Self>
{
    const ZERO: Self;
    const MAX: Self;
    fn truncate(value: u64) -> Self;
    fn negate(self) -> Self;
}

macro_rules! bits {
    ($($type:ty),*) => {$(
        impl Bits for $type {
            const ZERO: Self = 0;
            const MAX: Self = Self::MAX;
            fn truncate(value: u64) -> Self {
                value as Self
            }
            fn negate(self) -> Self {
                self.wrapping_neg()
            }
        }
    )*};
}
bits!(u8, u16, u32, u64);

/// Evaluates a block with a type name bound to the unsigned integer of an element's size.
macro_rules! for_bits {
    ($element:expr, $name:ident => $body:block) => {
        for_bits!(@ $element, $name => $body; 1 u8, 2 u16, 4 u32, _ u64)
    };
    (@ $element:expr, $name:ident => $body:block; $($size:tt $type:ty),*) => {
        match $element.size() {
            $($size => {
                type $name = $type;
                $body
            })*
        }
    };
}
pub(super) use for_bits;

/// Maps the bits of elements to ranks, which order as unsigned integers do.
#[derive(Clone, Copy)]
pub(super) struct Order<B> {
    /// The sign bit, if the type has one.
    sign: B,
    /// The sign bit, if the type is a float.
    float_sign: B,
    /// The greatest magnitude that is not a NaN's.
    limit: B,
}

impl<B: Bits> Order<B> {
    #[inline]
    pub fn of(element: ElementType) -> Self {
        let signed = element.is_float() || element.is_signed_integer();
        let limit = match element {
            ElementType::F16 => half::f16::INFINITY.to_bits().into(),
            ElementType::BF16 => half::bf16::INFINITY.to_bits().into(),
            ElementType::F32 => f32::INFINITY.to_bits().into(),
            ElementType::F64 => f64::INFINITY.to_bits(),
            _ => u64::MAX,
        };
        let top_bit = |set: bool| B::truncate(u64::from(set) << (8 * size_of::<B>() - 1));
        Self {
            sign: top_bit(signed),
            float_sign: top_bit(element.is_float()),
            limit: B::truncate(limit),
        }
    }

    #[inline(always)]
    pub fn rank(self, value: B) -> B {
        let rank =
            if value & self.float_sign == B::ZERO { value ^ self.sign } else { value.negate() };
        if value & !self.sign > self.limit { B::MAX } else { rank }
    }

    /// A rank that no two values share: -0 is below +0, and each NaN is at the end of its sign.
    #[inline(always)]
    pub fn total_rank(self, value: B) -> B {
        if value & self.float_sign == B::ZERO { value ^ self.sign } else { !value }
    }

    /// A value of this rank.
    #[inline(always)]
    pub fn value(self, rank: B) -> B {
        if !rank & self.float_sign == B::ZERO { rank ^ self.sign } else { rank.negate() }
    }

    /// The ranks that more than one value has.
    pub fn shared_ranks(self) -> impl Iterator<Item = B> {
        [self.sign, B::MAX].into_iter().filter(move |_| self.float_sign != B::ZERO)
    }
}
