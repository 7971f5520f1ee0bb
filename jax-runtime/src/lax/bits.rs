//! Functions of the bits that represent a number.

use super::formula::with_slope;
use super::operands::{align, promoted, strict};
use super::{Excess, broadcast_in_dim, broadcasted_iota, cast, mul, reduce_or};
use super::{shift_left, shift_right_logical};
use crate::error::{OrRaise, Result, ensure, require};
use crate::ir::{Op, Term};
use crate::jit::{bind, fused};
use crate::shape::{inserted, other_axes};
use crate::{Array, DType, Operand};

/// Reinterprets the bits of integers or floats. A narrower `dtype` adds a last axis for the pieces,
/// the least significant first, and a wider one removes such an axis.
///
/// ```
/// use jax::prelude::*;
///
/// assert_eq!(lax::bitcast_convert_type(1f32, DType::U32).to_string(), "1065353216");
/// assert_eq!(lax::bitcast_convert_type(0x0102u16, DType::U8).to_string(), "[2 1]");
/// ```
#[track_caller]
pub fn bitcast_convert_type(x: impl Operand, dtype: DType) -> Array {
    fused(dtype, [x.to_array()], |to, [x]| {
        let (from, rank) = (x.dtype(), x.ndim());
        check_bitcast(&x, to).map_err(|error| error.context("bitcast_convert_type")).or_raise();
        if from.size() == to.size() {
            return bind(Op::Bitcast(to), &[&x]);
        }
        let bits = bind(Op::Bitcast(from.unsigned()), &[&x]);
        let bits = if from.size() > to.size() {
            let shape = inserted(x.shape(), rank, from.size() / to.size());
            let copies = broadcast_in_dim(bits, &shape, &other_axes(rank, &[]));
            cast(&shift_right_logical(&copies, offsets(&copies, to)), to.unsigned(), false)
        } else {
            let wide = cast(&bits, to.unsigned(), false);
            reduce_or(shift_left(&wide, offsets(&wide, from)), &[rank - 1])
        };
        bind(Op::Bitcast(to), &[&bits])
    })
}

pub(crate) fn check_bitcast(x: &Array, to: DType) -> Result<()> {
    let has_bits = |dtype: DType| dtype.is_integer() || dtype.is_float();
    ensure!(
        has_bits(x.dtype()) && has_bits(to),
        "needs integers or floats, got {} and {to}",
        x.ty()
    );
    let pieces = to.size() / x.dtype().size();
    let fits = pieces <= 1 || x.shape().last() == Some(&pieces);
    ensure!(fits, "{to} needs a last axis of length {pieces}, got {}", x.ty());
    Ok(())
}

/// The position in bits of each piece along the last axis.
fn offsets(pieces: &Array, piece: DType) -> Array {
    mul(
        broadcasted_iota(pieces.dtype(), pieces.shape(), pieces.ndim() - 1),
        8 * piece.size() as i32,
    )
}

fn require_float(name: &str, x: &Array) {
    require!(x.dtype().is_float(), "{name}: needs a floating-point dtype, got {}", x.ty());
}

fn sign_bit(x: Term) -> u64 {
    1 << (8 * x.dtype().size() - 1)
}

/// The float next to `x` in the direction of `y`. Its derivative is that of `x`.
///
/// ```
/// assert_eq!(jax::lax::nextafter(1f32, 2f32).item::<f32>().unwrap(), 1.0 + f32::EPSILON);
/// ```
#[track_caller]
pub fn nextafter(x: impl Operand, y: impl Operand) -> Array {
    let operands = [x.unsettled(), y.unsettled()];
    fused((), strict("nextafter", "nextafter", operands, Excess::Refused), |(), operands| {
        let common = promoted(&operands);
        let operands = align("nextafter", operands, common);
        require_float("nextafter", &operands[0]);
        with_slope(operands, |[x, y]| neighbour(x, y), |x| x.constant(1.0))
    })
}

/// Compares only integers, since XLA takes a subnormal float for zero.
fn neighbour<'a>(x: Term<'a>, y: Term<'a>) -> Term<'a> {
    let (sign, [from, to]) = (sign_bit(x), [x, y].map(|x| x.bitcast(x.dtype().unsigned())));
    let [size, target] = [from, to].map(|bits| bits & (sign - 1));
    let grows = (from & sign).eq(to & sign) & target.gt(size);
    let next = ((from - 1).unless(grows, from + 1).unless(size.eq(0), to & sign | 1))
        .unless(from.eq(to) | (size | target).eq(0), to);
    next.unless(x.nan(), from).unless(y.nan(), to).bitcast(x.dtype())
}

/// Rounds to a float format with the given numbers of bits, keeping the dtype. Ties go to even, and
/// what would be subnormal in a format with fewer exponent bits becomes zero. The derivative is 1.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(lax::reduce_precision(array![1.3, 1e5], 5, 2).to_string(), "[1.25  inf]");
/// ```
#[track_caller]
pub fn reduce_precision(x: impl Operand, exponent_bits: u32, mantissa_bits: u32) -> Array {
    fused((exponent_bits, mantissa_bits), [x.to_array()], |format, [x]| {
        require_float("reduce_precision", &x);
        require!(format.0 > 0, "reduce_precision: there must be an exponent bit");
        with_slope([x], |[x]| rounded(x, format), |x| x.constant(1.0))
    })
}

fn rounded(x: Term, (exponent_bits, mantissa_bits): (u32, u32)) -> Term {
    let (own_exponent, own_mantissa) = x.dtype().float_bits();
    let original = x.bitcast(x.dtype().unsigned());
    let (sign, mut size) = (original & sign_bit(x), original & (sign_bit(x) - 1));
    if mantissa_bits < own_mantissa {
        let dropped = u64::from(own_mantissa - mantissa_bits);
        let below_half = (1u64 << (dropped - 1)) - 1;
        size = (size + below_half + (size >> dropped & 1)) >> dropped << dropped;
    }
    if exponent_bits < own_exponent {
        let [own_bias, bias] = [own_exponent, exponent_bits].map(|bits| (1u64 << (bits - 1)) - 1);
        let (exponent, infinity) =
            (size >> u64::from(own_mantissa), (2 * own_bias + 1) << own_mantissa);
        size = (size.unless(exponent.gt(own_bias + bias), infinity))
            .unless(!exponent.gt(own_bias - bias), 0);
    }
    (sign | size).unless(x.nan(), original).bitcast(x.dtype())
}
