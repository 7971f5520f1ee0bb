//! Facts about dtypes, conversion between them, and constants.

use super::{example, methods};
use crate::dtype::Kind;
use crate::error::require;
use crate::{Array, DType, Operand, lax};

pub use std::f64::consts::{E, EULER_GAMMA, PI};

/// Positive infinity.
pub const INF: f64 = f64::INFINITY;
/// Not a number.
pub const NAN: f64 = f64::NAN;

/// The limits of a floating-point dtype. See [`finfo`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct FloatInfo {
    /// The real dtype that is described.
    pub dtype: DType,
    /// The size in bits.
    pub bits: u32,
    /// The step from 1 to the next larger number.
    pub eps: f64,
    /// The largest finite number.
    pub max: f64,
    /// The lowest finite number.
    pub min: f64,
    /// The smallest positive number with full precision: NumPy's `tiny`.
    pub smallest_normal: f64,
    /// The smallest positive number.
    pub smallest_subnormal: f64,
    /// The number of stored mantissa bits.
    pub nmant: u32,
    /// The number of exponent bits.
    pub nexp: u32,
    /// The lowest power of 2 that is normal.
    pub minexp: i32,
    /// The lowest power of 2 that overflows.
    pub maxexp: i32,
}

/// The limits of a floating-point dtype, or of a complex one's parts.
#[doc = example!(finfo(DType::F16).max => "65504")]
#[track_caller]
pub fn finfo(dtype: DType) -> FloatInfo {
    require!(dtype.is_inexact(), "finfo: needs a floating-point or complex dtype, got {dtype}");
    let (nexp, nmant) = dtype.real().float_bits();
    let maxexp = 1 << (nexp - 1);
    let power_of_two = |exponent: i32| f64::from_bits(((exponent + 1023) as u64) << 52);
    let (eps, smallest_normal) = (dtype.epsilon(), power_of_two(2 - maxexp));
    let max = (2.0 - eps) * power_of_two(maxexp - 1);
    FloatInfo {
        dtype: dtype.real(),
        bits: 1 + nexp + nmant,
        eps,
        max,
        min: -max,
        smallest_normal,
        smallest_subnormal: smallest_normal * eps,
        nmant,
        nexp,
        minexp: 2 - maxexp,
        maxexp,
    }
}

/// The limits of an integer dtype. See [`iinfo`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct IntegerInfo {
    /// The dtype that is described.
    pub dtype: DType,
    /// The size in bits.
    pub bits: u32,
    /// The lowest value.
    pub min: i64,
    /// The highest value.
    pub max: u64,
}

/// The limits of an integer dtype.
#[doc = example!(iinfo(DType::I8).min => "-128")]
#[track_caller]
pub fn iinfo(dtype: DType) -> IntegerInfo {
    require!(dtype.is_integer(), "iinfo: needs an integer dtype, got {dtype}");
    let (min, max) = dtype.integer_range().into_inner();
    IntegerInfo { dtype, bits: 8 * dtype.size() as u32, min: min as i64, max: max as u64 }
}

/// The dtype in which arrays of two dtypes meet, as by [`DType::promote`].
#[doc = example!(promote_types(DType::U8, DType::I8) => "int16")]
pub fn promote_types(first: DType, second: DType) -> DType {
    first.promote(second)
}

/// The dtype in which `operands` meet. A weak one yields to the others.
#[doc = example!(result_type([array![1_u8], Array::from(300)]) => "uint8")]
#[track_caller]
pub fn result_type(operands: impl IntoIterator<Item: Operand>) -> DType {
    let operands: Vec<_> = operands.into_iter().map(|x| x.unsettled()).collect();
    require!(!operands.is_empty(), "result_type: there must be an operand");
    lax::promoted(&operands).dtype
}

/// Whether NumPy calls the conversion safe: it keeps every value, or is from an integer to a
/// 64-bit float.
#[doc = example!(can_cast(DType::I32, DType::F32) => "false")]
pub fn can_cast(from: DType, to: DType) -> bool {
    if from.is_integer() && to.is_inexact() {
        return to.real() == DType::F64 || finfo(to).nmant + 1 >= iinfo(from).bits;
    }
    from.promote(to) == to
}

/// A family of dtypes, for [`isdtype`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DTypeKind {
    /// Booleans.
    Bool,
    /// Signed integers.
    SignedInteger,
    /// Unsigned integers.
    UnsignedInteger,
    /// All integers.
    Integral,
    /// Real floating-point numbers.
    RealFloating,
    /// Complex numbers.
    ComplexFloating,
    /// All but booleans.
    Numeric,
}

/// Whether `dtype` is of this kind.
#[doc = example!(isdtype(DType::BF16, jnp::DTypeKind::RealFloating) => "true")]
pub fn isdtype(dtype: DType, kind: DTypeKind) -> bool {
    match kind {
        DTypeKind::Bool => dtype.kind() == Kind::Bool,
        DTypeKind::SignedInteger => dtype.is_integer() && !dtype.is_unsigned(),
        DTypeKind::UnsignedInteger => dtype.is_unsigned(),
        DTypeKind::Integral => dtype.is_integer(),
        DTypeKind::RealFloating => dtype.is_float(),
        DTypeKind::ComplexFloating => dtype.is_complex(),
        DTypeKind::Numeric => dtype.kind() != Kind::Bool,
    }
}

/// `x` converted to `dtype`, as by [`lax::convert_element_type`].
#[doc = example!(astype(array![1.9, -1.9], DType::I32) => "[ 1 -1]")]
#[track_caller]
pub fn astype(x: impl Operand, dtype: DType) -> Array {
    lax::convert_element_type(x, dtype)
}

methods! {
    astype(dtype: DType) => astype;
}
