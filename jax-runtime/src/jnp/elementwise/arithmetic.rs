//! Sums, products, quotients, powers and extremes of pairs of elements.

use super::{arithmetic, binary, pairwise, require_real, to_inexact, unary, where_};
use crate::error::require;
use crate::ir::BinaryOp;
use crate::jnp::{default_integer, example, fused_pair, methods};
use crate::lax::Excess;
use crate::{Array, DType, Operand, lax};

unary! {
    /// `-x`.
    #[doc = example!(negative(array![1, -2]) => "[-1  2]")]
    negative |x| lax::neg(x);
    /// `x` itself.
    #[doc = example!(positive(array![1, -2]) => "[ 1 -2]")]
    positive |x| x;
    /// The absolute value.
    #[doc = example!(abs(array![1, -2]) => "[1 2]")]
    abs |x| if x.dtype() == DType::Bool || x.dtype().is_unsigned() { x } else { lax::abs(x) };
    /// The absolute value, in floating point.
    #[doc = example!(fabs(array![1, -2]) => "[1. 2.]")]
    fabs |x| lax::abs(to_inexact(&x));
    /// -1, 0 or 1, by the sign of `x`. For a complex number, `x / abs(x)`.
    #[doc = example!(sign(array![5, 0, -2]) => "[ 1  0 -1]")]
    sign |x| lax::sign(x);
    /// `x * x`.
    #[doc = example!(square(array![3, -2]) => "[9 4]")]
    square |x| numeric(&x) * &x;
    /// `1 / x` in floating point.
    #[doc = example!(reciprocal(4) => "0.25")]
    reciprocal |x| divide(1, x);
}

binary! {
    /// `x + y`.
    #[doc = example!(add(array![1, 2], 0.5) => "[1.5 2.5]")]
    add(Wraps) |x, y| arithmetic(BinaryOp::Add, x, y);
    /// `x - y`.
    #[doc = example!(subtract(array![5, 7], 2) => "[3 5]")]
    subtract(Wraps) |x, y| arithmetic(BinaryOp::Sub, x, y);
    /// `x * y`.
    #[doc = example!(multiply(array![1, 2], 3) => "[3 6]")]
    multiply(Wraps) |x, y| arithmetic(BinaryOp::Mul, x, y);
    /// `x / y` in floating point. The `/` operator truncates integers, as in Rust.
    #[doc = example!(divide(7, 2) => "3.5")]
    divide(inexact) |x, y| lax::div(to_inexact(&x), to_inexact(&y));
    /// `x / y`, rounded down.
    #[doc = example!(floor_divide(array![7, -7], 2) => "[ 3 -4]")]
    floor_divide(Kept) |x, y| {
        let (x, y) = (numeric(&x), numeric(&y));
        if x.dtype().is_unsigned() && y.dtype().is_unsigned() {
            return x / y;
        }
        let rest = &x % &y;
        let quotient = match x.dtype().is_integer() {
            true => &x / &y,
            false => lax::round(where_(y.eq(0), &x, &x - &rest) / &y),
        };
        where_(opposes(&rest, &x, &y), &quotient - 1, &quotient)
    };
    /// What [`floor_divide`] leaves, with the sign of `y`: NumPy's `mod`. The `%` operator is [`fmod`].
    #[doc = example!(remainder(array![7, -7], 3) => "[1 2]")]
    remainder(Kept) |x, y| {
        let (x, y) = (numeric(&x), nonzero_if_integer(numeric(&y)));
        let rest = &x % &y;
        where_(opposes(&rest, &x, &y), &rest + &y, &rest)
    };
    /// What truncated division leaves, with the sign of `x`.
    #[doc = example!(fmod(array![7, -7], 3) => "[ 1 -1]")]
    fmod(Kept) |x, y| x % nonzero_if_integer(numeric(&y));
    /// `x` to the power `y`, in floating point.
    #[doc = example!(float_power(2, -1) => "0.5")]
    float_power(inexact) |x, y| lax::pow(to_inexact(&x), to_inexact(&y));
    /// The larger operand, or NaN if either is.
    #[doc = example!(maximum(array![1, 5], 3) => "[3 5]")]
    maximum(Kept) |x, y| arithmetic(BinaryOp::Max, x, y);
    /// The smaller operand, or NaN if either is.
    #[doc = example!(minimum(array![1, 5], 3) => "[1 3]")]
    minimum(Kept) |x, y| arithmetic(BinaryOp::Min, x, y);
    /// The larger operand, or the one that is not NaN.
    #[doc = example!(fmax(array![f32::NAN, 5.0], 3.0) => "[3. 5.]")]
    fmax |x, y| where_(x.gt(&y) | y.is_nan(), &x, &y);
    /// The smaller operand, or the one that is not NaN.
    #[doc = example!(fmin(array![f32::NAN, 1.0], 3.0) => "[3. 1.]")]
    fmin |x, y| where_(x.lt(&y) | y.is_nan(), &x, &y);
    /// 0 where `x` is negative, `y` where it is zero, and 1 where it is positive.
    #[doc = example!(heaviside(array![-3, 0, 2], 0.5) => "[0.  0.5 1. ]")]
    heaviside(inexact) |x, y| {
        require_real("heaviside", &x);
        let x = to_inexact(&x);
        where_(x.lt(0), 0, where_(x.gt(0), 1, where_(x.is_nan(), &x, y)))
    };
    /// The greatest common divisor of integers.
    #[doc = example!(gcd(array![12, -20], 8) => "[4 4]")]
    gcd |x, y| euclid("gcd", &x, &y);
    /// The least common multiple of integers.
    #[doc = example!(lcm(array![12, -20], 8) => "[24 40]")]
    lcm |x, y| (&x * (&y / nonzero_if_integer(euclid("lcm", &x, &y)))).abs();
}

/// Booleans as integers, for the functions that have no logical meaning.
pub(super) fn numeric(x: &Array) -> Array {
    if x.dtype() == DType::Bool { x.astype(default_integer()) } else { x.clone() }
}

/// An integer modulo zero is zero in NumPy, as it is modulo one.
fn nonzero_if_integer(divisor: Array) -> Array {
    if divisor.dtype().is_integer() { where_(divisor.eq(0), 1, &divisor) } else { divisor }
}

/// Whether a truncated division left something whose sign is not the divisor's.
fn opposes(rest: &Array, dividend: &Array, divisor: &Array) -> Array {
    rest.ne(0) & dividend.sign().ne(divisor.sign())
}

fn euclid(name: &str, x: &Array, y: &Array) -> Array {
    require!(x.dtype().is_integer(), "{name}: needs an integer dtype, got {}", x.ty());
    let (divisor, _) = lax::while_loop(
        (x.clone(), y.clone()),
        |(_, y)| y.any(..),
        |(x, y)| (where_(y.eq(0), &x, &y), fmod(&x, &y)),
    );
    divisor.abs()
}

/// [`floor_divide`] and [`remainder`] together.
#[doc = example!(divmod(-7, 2).0 => "-4")]
#[track_caller]
pub fn divmod(x: impl Operand, y: impl Operand) -> (Array, Array) {
    let mut operands = [x.unsettled(), y.unsettled()];
    lax::adopt_numbers(&mut operands, Excess::Kept);
    fused_pair((), operands, |(), [x, y]| (floor_divide(&x, &y), remainder(x, y)))
}

/// `x` to the power `y`. A Rust integer as the exponent becomes repeated multiplication.
#[doc = example!(power(array![2, 3], array![10, 2]) => "[1024    9]")]
#[track_caller]
pub fn power(x: impl Operand, y: impl Operand) -> Array {
    let (x, y) = (x.unsettled(), y.unsettled());
    match y.host_integer().map(i64::try_from) {
        Some(Ok(exponent)) => lax::integer_pow(numeric(&x.settled()), exponent),
        _ if y.dtype().is_inexact() => pairwise("power", Excess::Refused, [x, y], lax::pow),
        _ if x.dtype().is_inexact() => pairwise("power", Excess::Refused, [x, y], |x, y| {
            // The derivative of a constant must not become `0 * 0^-1`.
            lax::pow(where_(y.eq(0), 1, x), y)
        }),
        _ => pairwise("power", Excess::Refused, [x, y], |base, exponent| {
            let (mut square, mut exponent) = (numeric(&base), numeric(&exponent));
            let mut power = lax::full_like(&square, 1);
            for _ in 0..8 * base.dtype().size() {
                power = where_((&exponent & 1).eq(1), &power * &square, &power);
                (square, exponent) = (&square * &square, lax::shift_right_logical(exponent, 1));
            }
            power
        }),
    }
}

pub use {abs as absolute, divide as true_divide, power as pow};

methods! {
    abs() => abs;
    sign() => sign;
    square() => square;
    recip() => reciprocal;
    pow(exponent: impl Operand) => power;
    powi(exponent: impl Operand) => power;
    powf(exponent: impl Operand) => power;
    maximum(other: impl Operand) => maximum;
    minimum(other: impl Operand) => minimum;
}
