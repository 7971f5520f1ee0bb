//! The kernels' names for the graph's dtypes and operations.

use jax_kernels::ElementType;
use jax_kernels::vector::{Binary, Comparison, Reduction, Unary};

use crate::DType;
use crate::dtype::Scalar;
use crate::error::{Result, error};
use crate::ir::{BinaryOp, CompareOp, Reducer, UnaryOp};

/// Matches each listed variant to its namesake, and any others as the last arm says.
macro_rules! namesake {
    ($value:expr, $from:ident => $to:ident: $($name:ident)* $(; $other:pat => $result:expr)?) => {
        match $value {
            $($from::$name => $to::$name,)*
            $($other => $result,)?
        }
    };
}

/// Every value passes through here, so no operation on a complex one is lowered.
pub(in crate::backend::cpu) fn element_type(dtype: DType) -> Result<ElementType> {
    Ok(namesake!(dtype, DType => ElementType: Bool I8 I16 I32 I64 U8 U16 U32 U64 F16 BF16 F32 F64;
    DType::C64 | DType::C128 => return Err(error!(
        Compile, "{dtype} reached the engine"
    ))))
}

pub(in crate::backend::cpu) fn unary(op: UnaryOp) -> Unary {
    namesake!(op, UnaryOp => Unary: Neg Abs Sign Floor Ceil Round RoundEven Sqrt Rsqrt Cbrt Exp
        Expm1 Log Log1p Logistic Sin Cos Tan Tanh Erf ErfInv Not IsFinite PopCount Clz;
        UnaryOp::Real | UnaryOp::Imag => unreachable!("the operand is complex"))
}

pub(in crate::backend::cpu) fn binary(op: BinaryOp) -> Binary {
    namesake!(op, BinaryOp => Binary: Add Sub Mul Div Rem Pow Max Min Atan2 And Or Xor ShiftLeft
        ShiftRightLogical ShiftRightArithmetic;
        BinaryOp::Complex => unreachable!("the result is complex"))
}

pub(super) fn comparison(op: CompareOp) -> Comparison {
    namesake!(op, CompareOp => Comparison: Eq Ne Lt Le Gt Ge)
}

pub(super) fn reduction(reducer: Reducer) -> Reduction {
    namesake!(reducer, Reducer => Reduction: Sum Product Max Min And Or Xor)
}

/// The bits of a real scalar, extended with zeros.
pub(in crate::backend::cpu) fn bits(scalar: Scalar) -> u64 {
    let bytes = scalar.bytes();
    match bytes.len() {
        1 => bytes[0].into(),
        2 => bytemuck::pod_read_unaligned::<u16>(bytes).into(),
        4 => bytemuck::pod_read_unaligned::<u32>(bytes).into(),
        _ => bytemuck::pod_read_unaligned(bytes),
    }
}
