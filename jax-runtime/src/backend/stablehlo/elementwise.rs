//! Lowers elementwise primitives.

use super::Hardware;
use super::writer::{Operand, Operands, Writer};
use crate::error::Result;
use crate::ir::{BinaryOp, CompareOp, UnaryOp};
use crate::{ArrayType, DType};

/// Of a complex number, these are computed from its parts. XLA's sine and cosine lose every digit
/// near the real axis, and all four lose infinities.
pub(super) const BY_PARTS: [UnaryOp; 4] = [UnaryOp::Sin, UnaryOp::Cos, UnaryOp::Exp, UnaryOp::Abs];

impl Writer<'_> {
    pub(super) fn unary(
        &mut self,
        op: UnaryOp,
        x: &[Operand],
        results: &[ArrayType],
    ) -> Result<Operands> {
        let dtype = x[0].ty().dtype;
        let is_for_cpu = self.target.hardware() == Hardware::Cpu;
        let is_rough = dtype == DType::F32 && is_for_cpu;
        let name = match op {
            UnaryOp::Exp if is_rough => return self.accurate_exp(&x[0], results),
            UnaryOp::Expm1 if is_rough => return self.accurate_expm1(&x[0]),
            UnaryOp::Cbrt if is_rough => return self.accurate_cbrt(&x[0], results),
            UnaryOp::Log1p if dtype == DType::F64 && is_for_cpu => {
                return self.accurate_log1p(&x[0], results);
            }
            UnaryOp::ErfInv if dtype == DType::F64 && self.target.hardware() != Hardware::Any => {
                return self.accurate_erf_inv(&x[0], results);
            }
            UnaryOp::Tanh if dtype == DType::F32 && self.is_for_accelerator() => {
                return self.accurate_tanh(&x[0]);
            }
            // StableHLO defines these two for signed numbers only.
            UnaryOp::Abs if dtype.is_unsigned() => return Ok(x.to_vec()),
            UnaryOp::Sign if dtype.is_unsigned() => {
                return self.compose(x, |b, x| vec![b.binary_with(BinaryOp::Min, x[0], 1.0)]);
            }
            _ if dtype.is_complex() && BY_PARTS.contains(&op) => {
                return self.compose(x, |b, x| vec![crate::passes::unary_by_parts(b, op, x[0])]);
            }
            _ => unary_name(op),
        };
        Ok(self.emit(name, x, "", results))
    }

    pub(super) fn binary(
        &mut self,
        op: BinaryOp,
        x: &[Operand],
        results: &[ArrayType],
    ) -> Result<Operands> {
        let is_extremum =
            matches!(op, BinaryOp::Max | BinaryOp::Min) && results[0].dtype.is_float();
        if is_extremum && x.iter().all(|x| x.is_constant) && self.target.hardware() != Hardware::Any
        {
            // When XLA folds an extremum of constants, it drops a NaN on the left.
            let folded = self.emit(binary_name(op), x, "", results);
            return self.formula([&x[0], &folded[0]], |[x, folded]| folded.unless(x.nan(), x));
        }
        let divides_integers =
            matches!(op, BinaryOp::Div | BinaryOp::Rem) && results[0].dtype.is_integer();
        if !divides_integers || self.target.hardware() == Hardware::Any {
            return Ok(self.emit(binary_name(op), x, "", results));
        }
        // XLA's compiler ends the process when it folds a constant division by zero.
        let divisor = self.formula([&x[1]], |[y]| y.unless(y.eq(0.0), 1.0))?.remove(0);
        let exact = self.emit(binary_name(op), &[x[0].clone(), divisor], "", results);
        self.compose(&[x, &exact].concat(), |b, x| {
            let is_zero = b.compare_with(CompareOp::Eq, x[1], 0.0);
            let by_zero = if op == BinaryOp::Div { b.unary(UnaryOp::Not, x[1]) } else { x[0] };
            vec![b.select(is_zero, by_zero, x[2])]
        })
    }

    pub(super) fn convert(&mut self, x: &[Operand], results: &[ArrayType]) -> Result<Operands> {
        let (from, to) = (x[0].ty().dtype, results[0].dtype);
        if to == DType::Bool {
            self.compose(x, |b, x| vec![b.compare_with(CompareOp::Ne, x[0], 0.0)])
        } else if from.is_complex() && !to.is_complex() {
            self.compose(x, |b, x| {
                let real = b.unary(UnaryOp::Real, x[0]);
                vec![b.convert(real, to)]
            })
        } else {
            Ok(self.emit("stablehlo.convert", x, "", results))
        }
    }
}

pub(crate) fn unary_name(op: UnaryOp) -> &'static str {
    match op {
        UnaryOp::Neg => "stablehlo.negate",
        UnaryOp::Abs => "stablehlo.abs",
        UnaryOp::Sign => "stablehlo.sign",
        UnaryOp::Floor => "stablehlo.floor",
        UnaryOp::Ceil => "stablehlo.ceil",
        UnaryOp::Round => "stablehlo.round_nearest_afz",
        UnaryOp::RoundEven => "stablehlo.round_nearest_even",
        UnaryOp::Sqrt => "stablehlo.sqrt",
        UnaryOp::Rsqrt => "stablehlo.rsqrt",
        UnaryOp::Cbrt => "stablehlo.cbrt",
        UnaryOp::Exp => "stablehlo.exponential",
        UnaryOp::Expm1 => "stablehlo.exponential_minus_one",
        UnaryOp::Log => "stablehlo.log",
        UnaryOp::Log1p => "stablehlo.log_plus_one",
        UnaryOp::Logistic => "stablehlo.logistic",
        UnaryOp::Sin => "stablehlo.sine",
        UnaryOp::Cos => "stablehlo.cosine",
        UnaryOp::Tan => "stablehlo.tan",
        UnaryOp::Tanh => "stablehlo.tanh",
        UnaryOp::Erf => "chlo.erf",
        UnaryOp::ErfInv => "chlo.erf_inv",
        UnaryOp::Not => "stablehlo.not",
        UnaryOp::IsFinite => "stablehlo.is_finite",
        UnaryOp::PopCount => "stablehlo.popcnt",
        UnaryOp::Clz => "stablehlo.count_leading_zeros",
        UnaryOp::Real => "stablehlo.real",
        UnaryOp::Imag => "stablehlo.imag",
    }
}

pub(crate) fn binary_name(op: BinaryOp) -> &'static str {
    match op {
        BinaryOp::Add => "stablehlo.add",
        BinaryOp::Sub => "stablehlo.subtract",
        BinaryOp::Mul => "stablehlo.multiply",
        BinaryOp::Div => "stablehlo.divide",
        BinaryOp::Rem => "stablehlo.remainder",
        BinaryOp::Pow => "stablehlo.power",
        BinaryOp::Max => "stablehlo.maximum",
        BinaryOp::Min => "stablehlo.minimum",
        BinaryOp::Atan2 => "stablehlo.atan2",
        BinaryOp::And => "stablehlo.and",
        BinaryOp::Or => "stablehlo.or",
        BinaryOp::Xor => "stablehlo.xor",
        BinaryOp::ShiftLeft => "stablehlo.shift_left",
        BinaryOp::ShiftRightLogical => "stablehlo.shift_right_logical",
        BinaryOp::ShiftRightArithmetic => "stablehlo.shift_right_arithmetic",
        BinaryOp::Complex => "stablehlo.complex",
    }
}

pub(super) fn comparison(op: CompareOp, dtype: DType) -> String {
    let direction = op.name().to_uppercase();
    // The type is optional, but without it XLA folds constant integers as if they were unsigned.
    let is_signed = dtype.is_integer() && !dtype.is_unsigned();
    let sign = if is_signed { ", compare_type = #stablehlo<comparison_type SIGNED>" } else { "" };
    format!("comparison_direction = #stablehlo<comparison_direction {direction}>{sign}")
}
