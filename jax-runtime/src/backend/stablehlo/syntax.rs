//! How MLIR spells types, literals and strings.

use std::fmt::{self, Display, Write};

use crate::dtype::{Number, Scalar};
use crate::shape::joined;
use crate::{ArrayType, DType};

#[derive(Clone)]
pub(super) enum Type {
    Tensor(ArrayType),
    /// Holds no data; passing it from one effect to the next orders them.
    Token,
}

impl Type {
    /// The layout attribute for row-major order, which lists the axes from the fastest.
    pub fn row_major(&self) -> String {
        match self {
            Self::Tensor(ty) if ty.ndim() > 0 => {
                format!("dense<[{}]> : tensor<{}xindex>", list((0..ty.ndim()).rev()), ty.ndim())
            }
            _ => "dense<> : tensor<0xindex>".into(),
        }
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self::Tensor(ty) = self else { return f.write_str("!stablehlo.token") };
        f.write_str("tensor<")?;
        ty.shape.iter().try_for_each(|length| write!(f, "{length}x"))?;
        write!(f, "{}>", element_type(ty.dtype))
    }
}

pub(crate) fn element_type(dtype: DType) -> &'static str {
    match dtype {
        DType::Bool => "i1",
        DType::I8 => "i8",
        DType::I16 => "i16",
        DType::I32 => "i32",
        DType::I64 => "i64",
        DType::U8 => "ui8",
        DType::U16 => "ui16",
        DType::U32 => "ui32",
        DType::U64 => "ui64",
        DType::F16 => "f16",
        DType::BF16 => "bf16",
        DType::F32 => "f32",
        DType::F64 => "f64",
        DType::C64 => "complex<f32>",
        DType::C128 => "complex<f64>",
    }
}

pub(super) fn list(items: impl IntoIterator<Item: Display>) -> String {
    joined(items, ", ")
}

/// An attribute that holds integers.
pub(super) fn array(items: impl IntoIterator<Item: Display>) -> String {
    match list(items) {
        items if items.is_empty() => "array<i64>".into(),
        items => format!("array<i64: {items}>"),
    }
}

/// A literal that reads back with the same bits.
pub(super) fn literal(scalar: Scalar) -> String {
    let dtype = scalar.dtype();
    match scalar.number() {
        Number::Integer(integer) if dtype == DType::Bool => (integer != 0).to_string(),
        Number::Integer(integer) => integer.to_string(),
        Number::Float(float) if float.is_finite() => match format!("{float:?}") {
            digits if digits.contains('.') => digits,
            // MLIR requires a point before the exponent.
            digits => digits.replace('e', ".0e"),
        },
        Number::Float(_) => match Scalar::from_bytes(dtype.unsigned(), scalar.bytes()).number() {
            Number::Integer(bits) => format!("{bits:#X}"),
            _ => unreachable!("an unsigned dtype holds integers"),
        },
        Number::Complex(_) => {
            let parts = scalar.bytes().chunks(dtype.real().size());
            format!("({})", list(parts.map(|part| literal(Scalar::from_bytes(dtype.real(), part)))))
        }
    }
}

/// A literal for the raw elements of a whole tensor.
pub(super) fn hexadecimal(bytes: &[u8]) -> String {
    format!("\"0x{}\"", hex::encode_upper(bytes))
}

/// A string literal that holds exactly `text`.
pub(super) fn quoted(text: &str) -> String {
    let mut literal = String::from('"');
    for byte in text.bytes() {
        match byte {
            b' '..=b'~' if !matches!(byte, b'"' | b'\\') => literal.push(byte.into()),
            _ => write!(literal, "\\{byte:02X}").expect("a string takes any text"),
        }
    }
    literal + "\""
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_leave_its_quotes() {
        assert_eq!(quoted("a\") \\é\n"), r#""a\22) \5C\C3\A9\0A""#);
    }

    #[test]
    fn floats_are_spelled_as_mlir_requires() {
        assert_eq!(literal(Scalar::new(-0.0f32)), "-0.0");
        assert_eq!(literal(Scalar::new(1e300)), "1.0e300");
        assert_eq!(literal(Scalar::new(half::f16::NEG_INFINITY)), "0xFC00");
        let z = num_complex::Complex::new(0.5, f32::INFINITY);
        assert_eq!(literal(Scalar::new(z)), "(0.5, 0x7F800000)");
    }
}
