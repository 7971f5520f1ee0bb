//! Translates elementwise operations. StableHLO defines several on more dtypes than the primitives.

use std::f64::consts::LOG2_E;

use super::matching::{inspect, operands_of};
use super::{Step, emit, expansions, zeros};
use crate::backend::stablehlo::{binary_name, unary_name};
use crate::dtype::Scalar;
use crate::error::{Result, ensure, error};
use crate::ir::{BinaryOp, Builder, CompareOp, Op, Term, UnaryOp, Value};
use crate::{Array, DType, lax, special, trace};

pub(super) fn rule(name: &str, step: &Step) -> Result<Option<Array>> {
    if let Some(&op) = UnaryOp::ALL.iter().find(|&&op| unary_name(op) == name) {
        return unary(op, &step.operands::<1>()?[0]).map(Some);
    }
    if let Some(&op) = BinaryOp::ALL.iter().find(|&&op| binary_name(op) == name) {
        let [x, y] = step.operands()?;
        return binary(op, x, y).map(Some);
    }
    let is_of = |admits: fn(DType) -> bool| {
        let other = step.x.iter().find(|x| !admits(x.dtype()));
        other.map_or(Ok(()), |x| Err(error!(Type, "the operation is not defined for {}", x.ty())))
    };
    let of_one = |admits, function: fn(Array) -> Array| {
        is_of(admits).and(step.operands()).map(|[x]| function(x.clone()))
    };
    let inexact = |function| of_one(DType::is_inexact, function);
    let real = |function| of_one(DType::is_float, function);
    let of_two = |function: fn(Array, Array) -> Array| {
        is_of(DType::is_float).and(alike(step)).map(|[x, y]| function(x.clone(), y.clone()))
    };
    let result = match name {
        "stablehlo.compare" => compare(step),
        "stablehlo.select" => {
            let [predicate, x, y] = step.operands()?;
            expansions::selection(&spread(predicate, x), x, y)
        }
        "stablehlo.clamp" => {
            let [low, x, high] = step.operands()?;
            let (low, high) = (spread(low, x), spread(high, x));
            let plain = binary(BinaryOp::Min, &binary(BinaryOp::Max, x, &low)?, &high)?;
            // The library's has JAX's slope on a bound.
            Ok(if x.dtype().is_float() { lax::clamp(low, x, high) } else { plain })
        }
        "stablehlo.convert" => convert(&step.operands::<1>()?[0], step.result()?.dtype),
        "stablehlo.bitcast_convert" => {
            let ([x], dtype) = (step.operands()?, step.result()?.dtype);
            match x.dtype() == dtype {
                true => Ok(x.clone()),
                false => lax::check_bitcast(x, dtype).map(|()| lax::bitcast_convert_type(x, dtype)),
            }
        }
        "stablehlo.reduce_precision" => {
            let bits = |name| step.op.natural(name).map(|bits| bits.min(64) as u32);
            let ([x], exponent) =
                (is_of(DType::is_float).and(step.operands())?, bits("exponent_bits")?);
            ensure!(exponent > 0, "there must be an exponent bit");
            Ok(lax::reduce_precision(x, exponent, bits("mantissa_bits")?))
        }
        "stablehlo.fma" => fused_multiply_add(alike(step)?),
        "stablehlo.exp2" => inexact(lax::exp2),
        "stablehlo.log2" => inexact(log2),
        "chlo.acos" => inexact(lax::acos),
        "chlo.acosh" => inexact(lax::acosh),
        "chlo.asin" => inexact(lax::asin),
        "chlo.asinh" => inexact(lax::asinh),
        "chlo.atan" => inexact(lax::atan),
        "chlo.atanh" => inexact(lax::atanh),
        "chlo.cosh" => inexact(lax::cosh),
        "chlo.sinh" => inexact(lax::sinh),
        "chlo.tan" => inexact(lax::tan),
        "chlo.square" => of_one(|dtype| dtype != DType::Bool, lax::square),
        "chlo.conj" => inexact(crate::jnp::conj),
        "chlo.erfc" => real(special::erfc),
        "chlo.lgamma" => real(special::gammaln),
        "chlo.digamma" => real(special::digamma),
        "chlo.bessel_i1e" => real(special::i1e),
        "chlo.next_after" => of_two(lax::nextafter),
        "chlo.polygamma" => of_two(special::polygamma),
        "chlo.zeta" => of_two(special::zeta),
        "chlo.mulhi" => high_product(alike(step)?),
        _ => return Ok(None),
    };
    result.map(Some)
}

fn alike<'a, const N: usize>(step: &Step<'a>) -> Result<&'a [Array; N]> {
    let operands = step.operands::<N>()?;
    ensure!(operands.iter().all(|x| x.ty() == operands[0].ty()), "the operands must have one type");
    Ok(operands)
}

/// Repeats a scalar to the shape of `like`.
fn spread(x: &Array, like: &Array) -> Array {
    if x.ndim() == 0 { lax::broadcast_in_dim(x, like.shape(), &[]) } else { x.clone() }
}

/// Records a formula over operands of one shape.
pub(super) fn formula<const N: usize>(
    operands: [&Array; N],
    body: impl for<'a> FnOnce([Term<'a>; N]) -> Term<'a>,
) -> Result<Array> {
    let results = trace::record(operands, |b, x| {
        let result = b.formula(|terms| body(std::array::from_fn(|i| terms.of(x[i]))).value);
        Ok(smallvec::smallvec![result])
    });
    Ok(results?.remove(0))
}

fn unary(op: UnaryOp, x: &Array) -> Result<Array> {
    match op {
        UnaryOp::Real if x.dtype().is_float() => Ok(x.clone()),
        UnaryOp::Imag if x.dtype().is_float() => Ok(zeros(x.ty())),
        _ => emit(Op::Unary(op), &[x]),
    }
}

fn binary(op: BinaryOp, x: &Array, y: &Array) -> Result<Array> {
    use BinaryOp::*;
    ensure!(x.ty() == y.ty(), "the operands must have one type, got {} and {}", x.ty(), y.ty());
    let dtype = x.dtype();
    match op {
        Add | Max if dtype == DType::Bool => emit(Op::Binary(Or), &[x, y]),
        Mul | Min if dtype == DType::Bool => emit(Op::Binary(And), &[x, y]),
        Max if dtype.is_complex() => formula([x, y], |[x, y]| y.unless(is_after(x, y), x)),
        Min if dtype.is_complex() => formula([x, y], |[x, y]| y.unless(is_after(y, x), x)),
        Mul if dtype.is_float() => expansions::product(x, y),
        Div if dtype.is_float() => expansions::quotient(x, y),
        Pow if dtype.is_integer() => formula([x, y], |[x, y]| integer_power(x, y)),
        Atan2 if dtype.is_complex() => formula([x, y], |[y, x]| {
            let i = x.real().constant(0.0).complex(x.real().constant(1.0));
            -i * ((x + i * y) / (x * x + y * y).sqrt()).log()
        }),
        _ => emit(Op::Binary(op), &[x, y]),
    }
}

fn convert(x: &Array, dtype: DType) -> Result<Array> {
    if (x.dtype(), dtype) == (DType::U64, DType::U32) {
        return super::random::half_of_counts(x);
    }
    Ok(lax::cast(x, dtype, false))
}

/// Orders complex numbers by their real parts, then their imaginary ones.
fn is_after<'a>(x: Term<'a>, y: Term<'a>) -> Term<'a> {
    x.real().gt(y.real()) | (x.real().eq(y.real()) & x.imag().gt(y.imag()))
}

fn integer_power<'a>(base: Term<'a>, exponent: Term<'a>) -> Term<'a> {
    let (mut power, mut square) = (base.constant(1.0), base);
    for bit in 0..8 * base.dtype().size() as u64 {
        power = power.unless((exponent >> bit & 1).ne(0), power * square);
        square = square * square;
    }
    // The reciprocal of any number but 1 and -1 truncates to 0.
    power.unless(exponent.lt(0) & base.abs().ne(1), 0)
}

fn log2(x: Array) -> Array {
    if x.dtype().is_float() { crate::jnp::log2(x) } else { lax::log(x) * LOG2_E }
}

/// The upper half of a product of integers.
fn high_product([x, y]: &[Array; 2]) -> Result<Array> {
    let dtype = x.dtype();
    ensure!(dtype.is_integer(), "the operands must be integers");
    formula([x, y], |[x, y]| {
        let half = 4 * dtype.size() as u64;
        let (mask, [a, b]) = ((1 << half) - 1u64, [x, y].map(|x| x.convert(dtype.unsigned())));
        let first = (a >> half) * (b & mask) + (((a & mask) * (b & mask)) >> half);
        let second = (a & mask) * (b >> half) + (first & mask);
        let high = ((a >> half) * (b >> half) + (first >> half) + (second >> half)).convert(dtype);
        high - y.unless(x.ge(0), 0) - x.unless(y.ge(0), 0)
    })
}

fn compare(step: &Step) -> Result<Array> {
    let ([x, y], direction) = (step.operands()?, step.op.word("comparison_direction")?);
    let op = CompareOp::ALL.iter().find(|op| op.name().eq_ignore_ascii_case(direction));
    let op = Op::Compare(*op.ok_or_else(|| error!(Type, "the direction is not known"))?);
    let is_false = || inspect(&[y], |b, y| b.splat_of(y[0]) == Some(Scalar::new(false)));
    if op == Op::Compare(CompareOp::Ne) && x.ty() == y.ty() && is_false()? {
        return Ok(x.clone());
    }
    if !(x.dtype().is_float() && matches!(step.op.word("compare_type"), Ok("TOTALORDER"))) {
        return emit(op, &[x, y]);
    }
    let results = trace::record(alike::<2>(step)?, |b, x| {
        let keys = [x[0], x[1]].map(|x| total_order_key(b, x));
        b.try_emit(op, &keys)
    });
    Ok(results?.remove(0))
}

/// An unsigned integer that is in the same place as the float `x` is in IEEE's total order.
pub(super) fn total_order_key(b: &mut Builder, x: Value) -> Value {
    b.formula(|terms| {
        let x = terms.of(x);
        let (bits, sign) = (x.bitcast(x.dtype().unsigned()), 1u64 << (8 * x.dtype().size() - 1));
        (bits | sign).unless(bits.ge(sign), !bits).value
    })
}

/// `x * y + z` with one rounding.
fn fused_multiply_add([x, y, z]: &[Array; 3]) -> Result<Array> {
    ensure!(x.dtype().is_float(), "the operands must be floating-point");
    let is_horner_step = inspect(&[x, y, z], |b, v| {
        is_coefficient(b, v[2]) && v[..2].iter().any(|&factor| is_polynomial(b, factor))
    })?;
    formula([x, y, z], |[x, y, z]| match x.dtype() {
        // Both back ends fuse these where the processor can, and nothing else uses the product.
        _ if is_horner_step => x * y + z,
        DType::F64 => compensated(x, y, z),
        dtype => {
            let wide = if dtype == DType::F32 { DType::F64 } else { DType::F32 };
            (x.convert(wide) * y.convert(wide) + z.convert(wide)).convert(dtype)
        }
    })
}

/// Whether `x` is a constant, or a choice with a constant on one side.
fn is_coefficient(b: &Builder, x: Value) -> bool {
    let is_constant = |x| b.splat_of(x).is_some_and(|scalar: Scalar| scalar.dtype().is_float());
    is_constant(x)
        || operands_of(b, x, &Op::Select).is_some_and(|[_, x, y]| is_constant(x) || is_constant(y))
}

fn is_polynomial(b: &Builder, x: Value) -> bool {
    let sum = operands_of(b, x, &Op::Binary(BinaryOp::Add));
    is_coefficient(b, x)
        || sum.is_some_and(|[product, last]| {
            operands_of::<2>(b, product, &Op::Binary(BinaryOp::Mul)).is_some()
                && is_coefficient(b, last)
        })
}

/// Splits the factors into halves whose products are exact, and keeps the error of each large sum.
fn compensated<'a>(x: Term<'a>, y: Term<'a>, z: Term<'a>) -> Term<'a> {
    let [(x_high, x_low), (y_high, y_low)] = [x, y].map(|x| {
        let high = ((x.bitcast(DType::U64) + (1u64 << 26)) & (u64::MAX << 27)).bitcast(DType::F64);
        (high, x - high)
    });
    let two_sum = |a: Term<'a>, b: Term<'a>| {
        let (sum, from_b) = (a + b, a + b - a);
        (sum, (a - (sum - from_b)) + (b - from_b))
    };
    let (large, large_error) = two_sum(x_high * y_high, z);
    let (middle, middle_error) = two_sum(x_high * y_low, x_low * y_high);
    let (total, error) = two_sum(large, middle);
    let (exact, plain) = (total + (error + large_error + middle_error + x_low * y_low), x * y + z);
    exact.unless(!exact.finite() | (exact.eq(0.0) & plain.eq(0.0)), plain)
}
