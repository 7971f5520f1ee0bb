//! Comparisons, and operations on truth values and bits.

use super::arithmetic::numeric;
use super::{arithmetic, binary, to_common_inexact, unary};
use crate::ir::{BinaryOp, CompareOp, Op};
use crate::jit::fused;
use crate::jnp::{example, methods};
use crate::shape::broadcast_shapes;
use crate::{Array, DType, Operand, lax};

pub(crate) fn truth(x: impl Operand) -> Array {
    lax::convert_element_type(x, DType::Bool)
}

/// Complex numbers are ordered by their real parts first.
fn compare(op: CompareOp, x: Array, y: Array) -> Array {
    if x.dtype().is_complex() && !matches!(op, CompareOp::Eq | CompareOp::Ne) {
        let (by_real, by_imag) = (compare(op, x.real(), y.real()), compare(op, x.imag(), y.imag()));
        return lax::select(x.real().eq(y.real()), by_imag, by_real);
    }
    lax::bind_aligned(Op::Compare(op), x, y)
}

unary! {
    /// Flips every bit.
    #[doc = example!(bitwise_not(array![0, 5]) => "[-1 -6]")]
    bitwise_not |x| lax::bitwise_not(x);
    /// The number of bits that are set in the absolute value, as `uint8`.
    #[doc = example!(bitwise_count(array![7, -8]) => "[3 1]")]
    bitwise_count |x| match x.dtype() {
        DType::Bool => x.astype(DType::U8),
        _ => lax::population_count(x.abs()).astype(DType::U8),
    };
    /// Whether `x` is zero.
    #[doc = example!(logical_not(array![0, 5]) => "[ True False]")]
    logical_not |x| !truth(x);
}

binary! {
    /// `x & y`.
    #[doc = example!(bitwise_and(12, 10) => "8")]
    bitwise_and(Wraps) |x, y| arithmetic(BinaryOp::And, x, y);
    /// `x | y`.
    #[doc = example!(bitwise_or(12, 10) => "14")]
    bitwise_or(Wraps) |x, y| arithmetic(BinaryOp::Or, x, y);
    /// `x ^ y`.
    #[doc = example!(bitwise_xor(12, 10) => "6")]
    bitwise_xor(Wraps) |x, y| arithmetic(BinaryOp::Xor, x, y);
    /// `x << y`.
    #[doc = example!(left_shift(3, 2) => "12")]
    left_shift |x, y| arithmetic(BinaryOp::ShiftLeft, numeric(&x), numeric(&y));
    /// `x >> y`, keeping the sign of a signed integer.
    #[doc = example!(right_shift(-12, 2) => "-3")]
    right_shift |x, y| arithmetic(BinaryOp::ShiftRightArithmetic, numeric(&x), numeric(&y));
    /// Whether both operands are nonzero.
    #[doc = example!(logical_and(array![0, 5], 2) => "[False  True]")]
    logical_and(Kept) |x, y| truth(x) & truth(y);
    /// Whether either operand is nonzero.
    #[doc = example!(logical_or(array![0, 5], 0) => "[False  True]")]
    logical_or(Kept) |x, y| truth(x) | truth(y);
    /// Whether exactly one operand is nonzero.
    #[doc = example!(logical_xor(array![0, 5], 2) => "[ True False]")]
    logical_xor(Kept) |x, y| truth(x) ^ truth(y);
    /// `x == y`.
    #[doc = example!(equal(array![1, 2], 2) => "[False  True]")]
    equal(Kept) |x, y| compare(CompareOp::Eq, x, y);
    /// `x != y`.
    #[doc = example!(not_equal(array![1, 2], 2) => "[ True False]")]
    not_equal(Kept) |x, y| compare(CompareOp::Ne, x, y);
    /// `x < y`.
    #[doc = example!(less(array![1, 2], 2) => "[ True False]")]
    less(Kept) |x, y| compare(CompareOp::Lt, x, y);
    /// `x <= y`.
    #[doc = example!(less_equal(array![2, 3], 2) => "[ True False]")]
    less_equal(Kept) |x, y| compare(CompareOp::Le, x, y);
    /// `x > y`.
    #[doc = example!(greater(array![2, 3], 2) => "[False  True]")]
    greater(Kept) |x, y| compare(CompareOp::Gt, x, y);
    /// `x >= y`.
    #[doc = example!(greater_equal(array![1, 2], 2) => "[False  True]")]
    greater_equal(Kept) |x, y| compare(CompareOp::Ge, x, y);
}

/// When two numbers are close: `abs(x - y) <= atol + rtol * abs(y)`.
#[derive(Clone, Copy, Debug)]
pub struct Tolerance {
    /// The relative tolerance: `1e-5` by default.
    pub rtol: f64,
    /// The absolute tolerance: `1e-8` by default.
    pub atol: f64,
    /// Whether NaN is close to NaN.
    pub equal_nan: bool,
}

impl Default for Tolerance {
    fn default() -> Self {
        Self { rtol: 1e-5, atol: 1e-8, equal_nan: false }
    }
}

/// Whether `x` is within the default [`Tolerance`] of `y`. An infinity is close only to itself.
#[doc = example!(isclose(array![1.000001, 1.001], 1.0) => "[ True False]")]
#[track_caller]
pub fn isclose(x: impl Operand, y: impl Operand) -> Array {
    isclose_with(x, y, Tolerance::default())
}

/// As [`isclose`], with another tolerance.
#[doc = example!(isclose_with(1.001, 1.0, jnp::Tolerance { atol: 0.01, ..Default::default() }) => "True")]
#[track_caller]
pub fn isclose_with(x: impl Operand, y: impl Operand, tolerance: Tolerance) -> Array {
    let Tolerance { rtol, atol, equal_nan } = tolerance;
    let parameters = ([rtol, atol].map(f64::to_bits), equal_nan);
    fused(parameters, [x.unsettled(), y.unsettled()], |(limits, equal_nan), operands| {
        let ([rtol, atol], [x, y]) = (limits.map(f64::from_bits), to_common_inexact(operands));
        let is_close = x.eq(&y) | (y.is_finite() & (&x - &y).abs().le(atol + rtol * y.abs()));
        if equal_nan { is_close | (x.is_nan() & y.is_nan()) } else { is_close }
    })
}

/// Whether [`isclose`] holds for every element.
#[doc = example!(allclose(array![1.000001, 1.0], 1.0) => "True")]
#[track_caller]
pub fn allclose(x: impl Operand, y: impl Operand) -> Array {
    isclose(x, y).all(..)
}

/// Whether [`isclose_with`] holds for every element.
#[doc = example!(allclose_with(1.1, 1.0, jnp::Tolerance { rtol: 0.2, ..Default::default() }) => "True")]
#[track_caller]
pub fn allclose_with(x: impl Operand, y: impl Operand, tolerance: Tolerance) -> Array {
    isclose_with(x, y, tolerance).all(..)
}

/// Whether the shapes and all the elements are equal.
#[doc = example!(array_equal(array![1, 1], array![1]) => "False")]
#[track_caller]
pub fn array_equal(x: impl Operand, y: impl Operand) -> Array {
    let (x, y) = (x.unsettled(), y.unsettled());
    if x.shape() == y.shape() { array_equiv(x, y) } else { Array::from(false) }
}

/// Whether the shapes broadcast together, and all the elements are then equal.
#[doc = example!(array_equiv(array![1, 1], array![1]) => "True")]
#[track_caller]
pub fn array_equiv(x: impl Operand, y: impl Operand) -> Array {
    let (x, y) = (x.unsettled(), y.unsettled());
    match broadcast_shapes(x.shape(), y.shape()) {
        Some(_) => equal(x, y).all(..),
        None => Array::from(false),
    }
}

pub use {
    bitwise_not as bitwise_invert, bitwise_not as invert, left_shift as bitwise_left_shift,
    right_shift as bitwise_right_shift,
};

methods! {
    eq(other: impl Operand) => equal;
    ne(other: impl Operand) => not_equal;
    lt(other: impl Operand) => less;
    le(other: impl Operand) => less_equal;
    gt(other: impl Operand) => greater;
    ge(other: impl Operand) => greater_equal;
}
