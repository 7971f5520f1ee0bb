//! Element types: their names and sizes, their Rust counterparts, and how they promote.

mod element;
mod promotion;
mod scalar;

use std::fmt;

pub use element::Element;
pub(crate) use element::with_element;
pub(crate) use promotion::{Firmness, Promotable, join, promote};
pub(crate) use scalar::{Number, Scalar};

/// The type of an array's elements. It prints under NumPy's name.
///
/// ```
/// assert_eq!(jax::DType::BF16.to_string(), "bfloat16");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the variants are named after their Rust types")]
pub enum DType {
    Bool,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F16,
    BF16,
    F32,
    F64,
    /// A complex number of two `f32`s.
    C64,
    /// A complex number of two `f64`s.
    C128,
}

/// The families of dtypes. A later kind can stand for the values of an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    Bool,
    Integer,
    Float,
    Complex,
}

impl DType {
    /// Every dtype.
    pub const ALL: [DType; 15] = {
        use DType::*;
        [Bool, I8, I16, I32, I64, U8, U16, U32, U64, F16, BF16, F32, F64, C64, C128]
    };

    const fn facts(self) -> (&'static str, usize, Kind) {
        match self {
            Self::Bool => ("bool", 1, Kind::Bool),
            Self::I8 => ("int8", 1, Kind::Integer),
            Self::I16 => ("int16", 2, Kind::Integer),
            Self::I32 => ("int32", 4, Kind::Integer),
            Self::I64 => ("int64", 8, Kind::Integer),
            Self::U8 => ("uint8", 1, Kind::Integer),
            Self::U16 => ("uint16", 2, Kind::Integer),
            Self::U32 => ("uint32", 4, Kind::Integer),
            Self::U64 => ("uint64", 8, Kind::Integer),
            Self::F16 => ("float16", 2, Kind::Float),
            Self::BF16 => ("bfloat16", 2, Kind::Float),
            Self::F32 => ("float32", 4, Kind::Float),
            Self::F64 => ("float64", 8, Kind::Float),
            Self::C64 => ("complex64", 8, Kind::Complex),
            Self::C128 => ("complex128", 16, Kind::Complex),
        }
    }

    /// NumPy's name for the dtype.
    pub const fn name(self) -> &'static str {
        self.facts().0
    }

    /// The size of one element in bytes.
    pub const fn size(self) -> usize {
        self.facts().1
    }

    pub(crate) const fn kind(self) -> Kind {
        self.facts().2
    }

    /// `==`, for a `const fn`.
    pub(crate) const fn is(self, other: Self) -> bool {
        self as u8 == other as u8
    }

    /// Whether this is a signed or unsigned integer.
    pub const fn is_integer(self) -> bool {
        matches!(self.kind(), Kind::Integer)
    }

    /// Whether this is an unsigned integer.
    pub const fn is_unsigned(self) -> bool {
        matches!(self, Self::U8 | Self::U16 | Self::U32 | Self::U64)
    }

    /// Whether this is a real floating-point type.
    pub const fn is_float(self) -> bool {
        matches!(self.kind(), Kind::Float)
    }

    /// Whether this is a complex type.
    pub const fn is_complex(self) -> bool {
        matches!(self.kind(), Kind::Complex)
    }

    /// Whether this is a floating-point or complex type: one that has derivatives.
    pub const fn is_inexact(self) -> bool {
        self.is_float() || self.is_complex()
    }

    /// The type of a complex number's parts. Any other type is its own.
    pub const fn real(self) -> Self {
        match self {
            Self::C64 => Self::F32,
            Self::C128 => Self::F64,
            other => other,
        }
    }

    /// The narrowest complex type whose parts hold this floating-point type.
    pub(crate) const fn complex(self) -> Self {
        match self {
            Self::F64 | Self::C128 => Self::C128,
            _ => Self::C64,
        }
    }

    /// The unsigned integer type of the same size, at most 64 bits.
    pub(crate) const fn unsigned(self) -> Self {
        match self.size() {
            1 => Self::U8,
            2 => Self::U16,
            4 => Self::U32,
            _ => Self::U64,
        }
    }

    /// The numbers of exponent bits and of stored mantissa bits in a floating-point type.
    pub(crate) const fn float_bits(self) -> (u32, u32) {
        match self {
            Self::F16 => (5, 10),
            Self::BF16 => (8, 7),
            Self::F32 => (8, 23),
            _ => (11, 52),
        }
    }

    /// The distance from 1 to the next number of a floating-point type, or of a complex one's parts.
    pub(crate) const fn epsilon(self) -> f64 {
        1.0 / (1u64 << self.real().float_bits().1) as f64
    }

    /// The narrower of `int32` and `int64` that holds `count`.
    pub(crate) const fn counting_to(count: usize) -> Self {
        if count <= i32::MAX as usize { Self::I32 } else { Self::I64 }
    }

    /// The values of an integer type.
    pub(crate) const fn integer_range(self) -> std::ops::RangeInclusive<i128> {
        let count = 1 << (8 * self.size());
        if self.is_unsigned() { 0..=count - 1 } else { -count / 2..=count / 2 - 1 }
    }
}

impl Kind {
    /// `==`, for a `const fn`.
    pub(crate) const fn is(self, other: Self) -> bool {
        self as u8 == other as u8
    }

    /// The dtype that a value of this kind gets when nothing else decides.
    pub(crate) const fn default_dtype(self, x64: bool) -> DType {
        let (narrow, wide) = match self {
            Self::Bool => (DType::Bool, DType::Bool),
            Self::Integer => (DType::I32, DType::I64),
            Self::Float => (DType::F32, DType::F64),
            Self::Complex => (DType::C64, DType::C128),
        };
        if x64 { wide } else { narrow }
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
