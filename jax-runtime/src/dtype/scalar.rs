//! Single values of any dtype.

use std::fmt;

use num_complex::Complex;

use super::{DType, Element, with_element};

/// A value of any dtype, widened without loss. Booleans are 0 and 1.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Integer(i128),
    Float(f64),
    Complex(Complex<f64>),
}

impl Number {
    pub(crate) fn parts(self) -> Complex<f64> {
        match self {
            Self::Integer(integer) => Complex::new(integer as f64, 0.0),
            Self::Float(float) => Complex::new(float, 0.0),
            Self::Complex(complex) => complex,
        }
    }
}

/// One element with its dtype. Scalars compare by their bits. Kernels read those where they lie.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(C, align(8))]
pub(crate) struct Scalar {
    bytes: [u8; 16],
    dtype: DType,
}

impl Scalar {
    pub(crate) const FALSE: Self = Self { bytes: [0; 16], dtype: DType::Bool };

    pub(crate) fn new<T: Element>(value: T) -> Self {
        Self::from_bytes(T::DTYPE, bytemuck::bytes_of(&value))
    }

    /// Reads the first element of `bytes`, which are in native order.
    pub(crate) fn from_bytes(dtype: DType, bytes: &[u8]) -> Self {
        let mut scalar = Self { dtype, bytes: [0; 16] };
        scalar.bytes[..dtype.size()].copy_from_slice(&bytes[..dtype.size()]);
        scalar
    }

    /// Converts as `as` does.
    pub(crate) fn from_number(dtype: DType, number: Number) -> Self {
        with_element!(dtype, T => Self::new(T::from_number(number)))
    }

    pub(crate) fn from_f64(dtype: DType, value: f64) -> Self {
        Self::from_number(dtype, Number::Float(value))
    }

    pub(crate) fn from_integer(dtype: DType, value: i128) -> Self {
        Self::from_number(dtype, Number::Integer(value))
    }

    pub(crate) fn dtype(self) -> DType {
        self.dtype
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        &self.bytes[..self.dtype.size()]
    }

    pub(crate) fn number(self) -> Number {
        with_element!(self.dtype, T => {
            bytemuck::checked::pod_read_unaligned::<T>(self.bytes()).to_number()
        })
    }

    pub(crate) fn cast(self, dtype: DType) -> Self {
        if dtype == self.dtype { self } else { Self::from_number(dtype, self.number()) }
    }

    /// Whether every bit is clear: zero of positive sign, or `false`.
    pub(crate) fn is_zero(self) -> bool {
        self.bytes == [0; 16]
    }

    pub(crate) fn is_one(self) -> bool {
        self == Self::from_integer(self.dtype, 1)
    }
}

impl fmt::Debug for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.dtype, self.number()) {
            (DType::Bool, _) => write!(f, "{}", !self.is_zero()),
            (_, Number::Integer(integer)) => write!(f, "{integer}"),
            (DType::F64, Number::Float(float)) => write!(f, "{float:?}"),
            (_, Number::Float(float)) => write!(f, "{:?}", float as f32),
            (_, Number::Complex(complex)) => write!(f, "{complex}"),
        }
    }
}
