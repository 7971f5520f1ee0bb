//! Elementwise functions: promotion and broadcasting around the primitives of `lax`.

use super::{default_float, methods};
use crate::dtype::Promotable;
use crate::error::{OrRaise, require};
use crate::ir::{BinaryOp, CompareOp, Op, UnaryOp};
use crate::jit::{bind, fused};
use crate::lax::{self, adopt_numbers, align, cast, promoted};
use crate::{Array, DType, Operand};

/// The floating-point type in which integers and booleans are computed.
pub(crate) fn inexact(x: Promotable) -> Promotable {
    let dtype = match x.dtype {
        dtype if dtype.is_inexact() => dtype,
        DType::I64 | DType::U64 if !x.is_weak() => DType::F64,
        _ => default_float(),
    };
    Promotable { dtype, ..x }
}

#[track_caller]
pub(crate) fn to_inexact(x: &Array) -> Array {
    cast(x, inexact(x.spec.promotable()).dtype, x.is_weak())
}

/// Runs `body` on two operands that have been promoted and broadcast.
#[track_caller]
pub(crate) fn pairwise(
    name: &'static str,
    mut operands: [Array; 2],
    body: fn(Array, Array) -> Array,
) -> Array {
    adopt_numbers(&mut operands).or_raise();
    fused((name, body), operands, |(name, body), operands| {
        let common = promoted(&operands);
        let [x, y] = align(name, operands, common);
        body(x, y)
    })
}

/// Applies a primitive to operands of one type. Booleans add by `or` and multiply by `and`.
pub(crate) fn arithmetic(op: BinaryOp, x: Array, y: Array) -> Array {
    let op = match (op, x.dtype()) {
        (BinaryOp::Add | BinaryOp::Max, DType::Bool) => BinaryOp::Or,
        (BinaryOp::Mul | BinaryOp::Min, DType::Bool) => BinaryOp::And,
        (BinaryOp::ShiftRightArithmetic, dtype) if dtype.is_unsigned() => {
            BinaryOp::ShiftRightLogical
        }
        _ => op,
    };
    bind(Op::Binary(op), &[&x, &y])
}

fn compare(op: CompareOp, x: Array, y: Array) -> Array {
    bind(Op::Compare(op), &[&x, &y])
}

macro_rules! unary {
    ($($(#[$doc:meta])* $name:ident |$x:ident| $body:expr;)*) => {$(
        $(#[$doc])*
        #[track_caller]
        pub fn $name(x: impl Operand) -> Array {
            fused((), [x.to_array()], |(), [$x]| $body)
        }
    )*};
}

macro_rules! binary {
    ($($(#[$doc:meta])* $name:ident |$x:ident, $y:ident| $body:expr;)*) => {$(
        $(#[$doc])*
        #[track_caller]
        pub fn $name(x: impl Operand, y: impl Operand) -> Array {
            pairwise(stringify!($name), [x.unsettled(), y.unsettled()], |$x, $y| $body)
        }
    )*};
}

fn floating(op: UnaryOp, x: Array) -> Array {
    bind(Op::Unary(op), &[&to_inexact(&x)])
}

/// Integers and booleans are already round.
fn rounding(op: UnaryOp, x: Array) -> Array {
    if x.dtype().is_inexact() { floating(op, x) } else { x }
}

fn truth(x: Array) -> Array {
    x.astype(DType::Bool)
}

unary! {
    /// `-x`.
    negative |x| lax::neg(x);
    /// The absolute value.
    abs |x| if x.dtype() == DType::Bool || x.dtype().is_unsigned() { x } else { lax::abs(x) };
    /// -1, 0 or 1, by the sign of `x`.
    sign |x| lax::sign(x);
    /// Rounds down.
    floor |x| rounding(UnaryOp::Floor, x);
    /// Rounds up.
    ceil |x| rounding(UnaryOp::Ceil, x);
    /// Rounds to the nearest integer, ties to even.
    round |x| rounding(UnaryOp::RoundEven, x);
    /// Rounds towards zero.
    trunc |x| if x.dtype().is_inexact() { where_(x.lt(0), x.ceil(), x.floor()) } else { x };
    /// `x * x`.
    square |x| &x * &x;
    /// `1 / x`.
    reciprocal |x| divide(1, x);
    /// The square root.
    sqrt |x| floating(UnaryOp::Sqrt, x);
    /// The cube root.
    cbrt |x| floating(UnaryOp::Cbrt, x);
    /// `e` to the power `x`.
    exp |x| floating(UnaryOp::Exp, x);
    /// `exp(x) - 1`, accurate near zero.
    expm1 |x| floating(UnaryOp::Expm1, x);
    /// The natural logarithm.
    log |x| floating(UnaryOp::Log, x);
    /// `log(1 + x)`, accurate near zero.
    log1p |x| floating(UnaryOp::Log1p, x);
    /// The sine.
    sin |x| floating(UnaryOp::Sin, x);
    /// The cosine.
    cos |x| floating(UnaryOp::Cos, x);
    /// The tangent.
    tan |x| floating(UnaryOp::Tan, x);
    /// The hyperbolic tangent.
    tanh |x| floating(UnaryOp::Tanh, x);
    /// Whether `x` is NaN.
    isnan |x| x.ne(&x);
    /// Whether `x` is neither infinite nor NaN.
    isfinite |x| if x.dtype().is_complex() {
        lax::is_finite(lax::real(&x)) & lax::is_finite(lax::imag(x))
    } else {
        lax::is_finite(to_inexact(&x))
    };
    /// Flips every bit.
    bitwise_not |x| lax::bitwise_not(x);
    /// Whether `x` is zero.
    logical_not |x| !truth(x);
}

binary! {
    /// `x + y`.
    add |x, y| arithmetic(BinaryOp::Add, x, y);
    /// `x - y`.
    subtract |x, y| arithmetic(BinaryOp::Sub, x, y);
    /// `x * y`.
    multiply |x, y| arithmetic(BinaryOp::Mul, x, y);
    /// `x / y` in floating point. The `/` operator truncates integers, as in Rust.
    divide |x, y| lax::div(to_inexact(&x), to_inexact(&y));
    /// `x / y`, rounded down.
    floor_divide |x, y| {
        let rest = &x % &y;
        let quotient = if x.dtype().is_integer() { x / &y } else { lax::round((x - &rest) / &y) };
        where_(opposes(&rest, &y), &quotient - 1, &quotient)
    };
    /// What [`floor_divide`] leaves, with the sign of `y`. The `%` operator is [`fmod`].
    remainder |x, y| {
        let y = if y.dtype().is_integer() { where_(y.eq(0), 1, y) } else { y };
        let rest = x % &y;
        where_(opposes(&rest, &y), &rest + &y, &rest)
    };
    /// What truncated division leaves, with the sign of `x`.
    fmod |x, y| arithmetic(BinaryOp::Rem, x, y);
    /// The larger operand, or NaN if either is.
    maximum |x, y| arithmetic(BinaryOp::Max, x, y);
    /// The smaller operand, or NaN if either is.
    minimum |x, y| arithmetic(BinaryOp::Min, x, y);
    /// The angle whose tangent is `x / y`, in the quadrant of the point `(y, x)`.
    arctan2 |x, y| lax::atan2(to_inexact(&x), to_inexact(&y));
    /// `x & y`.
    bitwise_and |x, y| arithmetic(BinaryOp::And, x, y);
    /// `x | y`.
    bitwise_or |x, y| arithmetic(BinaryOp::Or, x, y);
    /// `x ^ y`.
    bitwise_xor |x, y| arithmetic(BinaryOp::Xor, x, y);
    /// `x << y`.
    left_shift |x, y| arithmetic(BinaryOp::ShiftLeft, x, y);
    /// `x >> y`, keeping the sign of a signed integer.
    right_shift |x, y| arithmetic(BinaryOp::ShiftRightArithmetic, x, y);
    /// Whether both operands are nonzero.
    logical_and |x, y| truth(x) & truth(y);
    /// Whether either operand is nonzero.
    logical_or |x, y| truth(x) | truth(y);
    /// `x == y`.
    equal |x, y| compare(CompareOp::Eq, x, y);
    /// `x != y`.
    not_equal |x, y| compare(CompareOp::Ne, x, y);
    /// `x < y`.
    less |x, y| compare(CompareOp::Lt, x, y);
    /// `x <= y`.
    less_equal |x, y| compare(CompareOp::Le, x, y);
    /// `x > y`.
    greater |x, y| compare(CompareOp::Gt, x, y);
    /// `x >= y`.
    greater_equal |x, y| compare(CompareOp::Ge, x, y);
}

/// Whether a truncated division left something whose sign is not the divisor's.
fn opposes(rest: &Array, divisor: &Array) -> Array {
    rest.ne(0) & rest.sign().ne(divisor.sign())
}

/// `x` to the power `y`. A Rust integer as the exponent becomes repeated multiplication.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(jnp::power(array![2, 3], array![10, 2]).to_string(), "[1024    9]");
/// ```
#[track_caller]
pub fn power(x: impl Operand, y: impl Operand) -> Array {
    let (x, y) = (x.unsettled(), y.unsettled());
    match y.host_integer().map(i64::try_from) {
        Some(Ok(exponent)) => lax::integer_pow(x.settled(), exponent),
        _ if y.dtype().is_inexact() => pairwise("power", [x, y], lax::pow),
        _ if x.dtype().is_inexact() => pairwise("power", [x, y], |x, y| {
            // The derivative of a constant must not become `0 * 0^-1`.
            lax::pow(where_(y.eq(0), 1, x), y)
        }),
        _ => pairwise("power", [x, y], |mut square, mut exponent| {
            require!(
                square.dtype() != DType::Bool,
                "power: needs a numeric dtype, got {}",
                square.ty()
            );
            let mut power = lax::full_like(&square, 1);
            for _ in 0..8 * square.dtype().size() {
                power = where_((&exponent & 1).eq(1), &power * &square, &power);
                (square, exponent) = (&square * &square, lax::shift_right_logical(exponent, 1));
            }
            power
        }),
    }
}

/// `x` where `condition` is nonzero, and `y` elsewhere.
///
/// Both are computed, so a NaN in the derivative of the one that is not chosen still reaches the
/// gradient. An `if` in a `#[jit]` body does not have that trap.
///
/// ```
/// use jax::prelude::*;
///
/// let x = array![-1.0, 2.0];
/// assert_eq!(jnp::where_(x.gt(0.0), &x, 0.0).to_string(), "[0. 2.]");
/// ```
#[track_caller]
pub fn where_(condition: impl Operand, x: impl Operand, y: impl Operand) -> Array {
    let mut operands = [condition.to_array(), x.unsettled(), y.unsettled()];
    adopt_numbers(&mut operands[1..]).or_raise();
    fused((), operands, |(), operands| {
        let (shape, common) =
            (lax::common_shape("where", &operands).or_raise(), promoted(&operands[1..]));
        let [condition, x, y] = operands;
        let [x, y] = [x, y]
            .map(|x| lax::broadcast_trailing(&cast(&x, common.dtype, common.is_weak()), &shape));
        lax::select(truth(condition), x, y)
    })
}

/// `x` limited to the range from `low` to `high`.
///
/// ```
/// assert_eq!(jax::array![-3, 1, 7].clip(0, 5).to_string(), "[0 1 5]");
/// ```
#[track_caller]
pub fn clip(x: impl Operand, low: impl Operand, high: impl Operand) -> Array {
    let mut operands = [x.unsettled(), low.unsettled(), high.unsettled()];
    adopt_numbers(&mut operands).or_raise();
    fused((), operands, |(), operands| {
        let common = promoted(&operands);
        let [x, low, high] = align("clip", operands, common);
        minimum(maximum(x, low), high)
    })
}

/// `x` converted to `dtype`, as by [`lax::convert_element_type`].
#[track_caller]
pub fn astype(x: impl Operand, dtype: DType) -> Array {
    lax::convert_element_type(x, dtype)
}

methods! {
    astype(dtype: DType) => astype;
    abs() => abs;
    sign() => sign;
    floor() => floor;
    ceil() => ceil;
    trunc() => trunc;
    square() => square;
    recip() => reciprocal;
    sqrt() => sqrt;
    cbrt() => cbrt;
    exp() => exp;
    exp_m1() => expm1;
    ln() => log;
    log() => log;
    ln_1p() => log1p;
    sin() => sin;
    cos() => cos;
    tan() => tan;
    tanh() => tanh;
    is_nan() => isnan;
    is_finite() => isfinite;
    pow(exponent: impl Operand) => power;
    powi(exponent: impl Operand) => power;
    powf(exponent: impl Operand) => power;
    atan2(other: impl Operand) => arctan2;
    maximum(other: impl Operand) => maximum;
    minimum(other: impl Operand) => minimum;
    clip(low: impl Operand, high: impl Operand) => clip;
    clamp(low: impl Operand, high: impl Operand) => clip;
    eq(other: impl Operand) => equal;
    ne(other: impl Operand) => not_equal;
    lt(other: impl Operand) => less;
    le(other: impl Operand) => less_equal;
    gt(other: impl Operand) => greater;
    ge(other: impl Operand) => greater_equal;
}

impl Array {
    /// Rounds to the nearest integer with ties away from zero, as `f32::round` does.
    /// [`jnp::round`](round) sends ties to even.
    #[track_caller]
    pub fn round(&self) -> Self {
        fused((), [self.clone()], |(), [x]| rounding(UnaryOp::Round, x))
    }
}
