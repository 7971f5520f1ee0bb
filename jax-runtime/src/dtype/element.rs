//! The Rust types that stand for dtypes.

use bytemuck::{CheckedBitPattern, NoUninit};
use half::{bf16, f16};
use num_complex::Complex;

use super::{DType, Number};

mod sealed {
    pub trait Sealed {}
}

/// A Rust type that an array can hold: `bool`, the fixed-width integers, `f16`, `bf16`, `f32`,
/// `f64`, `Complex<f32>` and `Complex<f64>`.
pub trait Element: NoUninit + CheckedBitPattern + Send + Sync + sealed::Sealed {
    /// The dtype of an array of this type.
    const DTYPE: DType;

    #[doc(hidden)]
    fn to_number(self) -> Number;

    /// Converts as `as` does.
    #[doc(hidden)]
    fn from_number(number: Number) -> Self;
}

macro_rules! elements {
    ($($rust:ty => $dtype:ident, $to:expr, $from:expr;)*) => {$(
        impl sealed::Sealed for $rust {}

        impl Element for $rust {
            const DTYPE: DType = DType::$dtype;

            fn to_number(self) -> Number {
                $to(self)
            }

            fn from_number(number: Number) -> Self {
                $from(number)
            }
        }
    )*};
}

macro_rules! primitives {
    ($variant:ident: $($rust:ty => $dtype:ident),*) => {
        elements! {$(
            $rust => $dtype, |x: Self| Number::$variant(x.into()), |number| match number {
                Number::Integer(integer) => integer as Self,
                other => other.parts().re as Self,
            };
        )*}
    };
}

primitives!(Integer: i8 => I8, i16 => I16, i32 => I32, i64 => I64);
primitives!(Integer: u8 => U8, u16 => U16, u32 => U32, u64 => U64);
primitives!(Float: f32 => F32, f64 => F64);
elements! {
    bool => Bool, |x: Self| Number::Integer(x.into()), |n: Number| n.parts() != Complex::ZERO;
    f16 => F16, |x: Self| Number::Float(x.into()), |n: Number| Self::from_f64(n.parts().re);
    bf16 => BF16, |x: Self| Number::Float(x.into()), |n: Number| Self::from_f64(n.parts().re);
    Complex<f64> => C128, Number::Complex, Number::parts;
    Complex<f32> => C64,
        |z: Self| Number::Complex(Complex::new(z.re.into(), z.im.into())),
        |n: Number| Self::new(n.parts().re as f32, n.parts().im as f32);
}

/// Evaluates an expression with `$element` naming the Rust type of a dtype.
macro_rules! with_element {
    ($dtype:expr, $element:ident => $body:expr) => {
        $crate::dtype::with_element!(@arms $dtype, $element, $body,
            Bool bool, I8 i8, I16 i16, I32 i32, I64 i64, U8 u8, U16 u16, U32 u32, U64 u64,
            F16 half::f16, BF16 half::bf16, F32 f32, F64 f64,
            C64 num_complex::Complex<f32>, C128 num_complex::Complex<f64>)
    };
    (@arms $dtype:expr, $element:ident, $body:expr, $($variant:ident $rust:ty),*) => {
        match $dtype {
            $($crate::DType::$variant => {
                type $element = $rust;
                $body
            })*
        }
    };
}

pub(crate) use with_element;
