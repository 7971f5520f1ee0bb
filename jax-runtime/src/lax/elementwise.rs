//! Elementwise primitives, and the simplest functions of them.

use super::Excess;
use super::operands::{align_or_keep, bind_aligned, strict};
use super::{adopt, align, broadcast_trailing, cast, common_shape, example, promoted};
use crate::array::{Spec, Strength};
use crate::error::{OrRaise, error, raise, require};
use crate::ir::{BinaryOp, CompareOp, Op, UnaryOp};
use crate::jit::{bind, bind_many, fused, fused_list};
use crate::{Array, ArrayType, DType, Operand, Tree, custom_jvp, tree};

#[track_caller]
fn strict_binary(op: Op, lenient_name: &str, operands: [Array; 2]) -> Array {
    let operands = strict(op.name(), lenient_name, operands, Excess::of(&op));
    fused(op, operands, |op, operands| {
        let [x, y] = align_or_keep(op.name(), operands, Excess::of(&op));
        bind_aligned(op, x, y)
    })
}

macro_rules! unary {
    ($($(#[$doc:meta])* $name:ident $op:ident $arguments:tt $relation:tt $shown:literal;)*) => {$(
        $(#[$doc])*
        #[doc = example!($name $arguments $relation $shown)]
        #[track_caller]
        pub fn $name(x: impl Operand) -> Array {
            bind(Op::Unary(UnaryOp::$op), &[&x.to_array()])
        }
    )*};
}

macro_rules! binary {
    ($family:ident $variant:ident: $($(#[$doc:meta])* $name:ident $op:ident $lenient:ident $arguments:tt $relation:tt $shown:literal;)*) => {$(
        $(#[$doc])*
        #[doc = example!($name $arguments $relation $shown)]
        #[track_caller]
        pub fn $name(x: impl Operand, y: impl Operand) -> Array {
            strict_binary(Op::$variant($family::$op), stringify!($lenient), [x.unsettled(), y.unsettled()])
        }
    )*};
}

unary! {
    /// `-x`.
    neg Neg (array![1, -2]) => "[-1  2]";
    /// The absolute value; for a complex number, its real magnitude.
    abs Abs (array![1, -2]) => "[1 2]";
    /// -1, 0 or 1, keeping NaN and the sign of zero; for a complex number, `x / abs(x)`.
    sign Sign (array![-5, 0, 7]) => "[-1  0  1]";
    /// Rounds down.
    floor Floor (array![-0.5, 1.5]) => "[-1.  1.]";
    /// Rounds up.
    ceil Ceil (array![0.5, 1.5]) => "[1. 2.]";
    /// Rounds to the nearest integer, ties away from zero.
    round Round (array![0.5, 1.5]) => "[1. 2.]";
    /// Rounds to the nearest integer, ties to even.
    round_even RoundEven (array![0.5, 1.5]) => "[0. 2.]";
    /// The square root.
    sqrt Sqrt (2.0) ~ "1.414";
    /// `1 / sqrt(x)`.
    rsqrt Rsqrt (2.0) ~ "0.707";
    /// The cube root.
    cbrt Cbrt (-2.0) ~ "-1.260";
    /// `e` to the power `x`.
    exp Exp (1.0) ~ "2.718";
    /// `exp(x) - 1`, accurate near zero.
    expm1 Expm1 (1.0) ~ "1.718";
    /// The natural logarithm.
    log Log (2.0) ~ "0.693";
    /// `log(1 + x)`, accurate near zero.
    log1p Log1p (1.0) ~ "0.693";
    /// `1 / (1 + exp(-x))`.
    logistic Logistic (1.0) ~ "0.731";
    /// The sine.
    sin Sin (1.0) ~ "0.841";
    /// The cosine.
    cos Cos (1.0) ~ "0.540";
    /// The tangent.
    tan Tan (1.0) ~ "1.557";
    /// The hyperbolic tangent.
    tanh Tanh (1.0) ~ "0.762";
    /// The error function.
    erf Erf (1.0) ~ "0.843";
    /// The inverse of the error function.
    erf_inv ErfInv (0.5) ~ "0.477";
    /// Flips every bit.
    bitwise_not Not (array![1u8, 255]) => "[254   0]";
    /// Whether `x` is neither infinite nor NaN.
    is_finite IsFinite (array![1.0, f32::NAN]) => "[ True False]";
    /// The number of bits that are set.
    population_count PopCount (0b1011) => "3";
    /// The number of leading zero bits.
    clz Clz (1) => "31";
    /// The real part of a complex number.
    real Real (lax::complex(3.0, 4.0)) ~ "3.000";
    /// The imaginary part of a complex number.
    imag Imag (lax::complex(3.0, 4.0)) ~ "4.000";
}

binary! { BinaryOp Binary:
    /// `x + y`.
    add Add add (array![1, 2], 3) => "[4 5]";
    /// `x - y`.
    sub Sub subtract (array![4, 5], 3) => "[1 2]";
    /// `x * y`.
    mul Mul multiply (array![1, 2], 3) => "[3 6]";
    /// `x / y`. Integers truncate, and dividing one by zero sets every bit.
    div Div divide (array![7, -7], 2) => "[ 3 -3]";
    /// `x % y`, with the sign of `x`. An integer modulo zero is itself.
    rem Rem fmod (array![7, -7], 2) => "[ 1 -1]";
    /// `x` to the power `y`, for floating-point or complex operands.
    pow Pow power (2.0, 0.5) ~ "1.414";
    /// The larger operand, or NaN if either is.
    max Max maximum (array![1, 5], 3) => "[3 5]";
    /// The smaller operand, or NaN if either is.
    min Min minimum (array![1, 5], 3) => "[1 3]";
    /// The angle whose tangent is `x / y`, in the quadrant of the point `(y, x)`.
    atan2 Atan2 arctan2 (1.0, -1.0) ~ "2.356";
    /// `x & y`.
    bitwise_and And bitwise_and (0b110, 0b011) => "2";
    /// `x | y`.
    bitwise_or Or bitwise_or (0b110, 0b011) => "7";
    /// `x ^ y`.
    bitwise_xor Xor bitwise_xor (0b110, 0b011) => "5";
    /// `x << y`; zero once `y` reaches the width.
    shift_left ShiftLeft left_shift (1, array![3, 32]) => "[8 0]";
    /// `x >> y`, filling with zeros.
    shift_right_logical ShiftRightLogical right_shift (-1, 28) => "15";
    /// `x >> y`, filling with the top bit.
    shift_right_arithmetic ShiftRightArithmetic right_shift (-8, 1) => "-4";
    /// The complex number `x + iy`.
    complex Complex add (array![3.0], 4.0) => "[3.+4.j]";
}

binary! { CompareOp Compare:
    /// `x == y`.
    eq Eq equal (array![1, 2], 2) => "[False  True]";
    /// `x != y`.
    ne Ne not_equal (array![1, 2], 2) => "[ True False]";
    /// `x < y`.
    lt Lt less (array![1, 2], 2) => "[ True False]";
    /// `x <= y`.
    le Le less_equal (array![2, 3], 2) => "[ True False]";
    /// `x > y`.
    gt Gt greater (array![2, 3], 2) => "[False  True]";
    /// `x >= y`.
    ge Ge greater_equal (array![1, 2], 2) => "[False  True]";
}

/// `on_true` where `predicate` is true, and `on_false` elsewhere.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(lax::select(array![true, false], array![1, 2], 0).to_string(), "[1 0]");
/// ```
#[track_caller]
pub fn select(predicate: impl Operand, on_true: impl Operand, on_false: impl Operand) -> Array {
    let [on_true, on_false] =
        strict("select", "where_", [on_true.unsettled(), on_false.unsettled()], Excess::Refused);
    fused((), [predicate.to_array(), on_true, on_false], |(), operands| {
        let (shape, common) =
            (common_shape("select", &operands).or_raise(), promoted(&operands[1..]));
        let [predicate, choices @ ..] = operands;
        let [x, y] =
            choices.map(|x| broadcast_trailing(&cast(&x, common.dtype, common.is_weak()), &shape));
        bind(Op::Select, &[&broadcast_trailing(&predicate, &shape), &x, &y])
    })
}

/// Converts as Rust's `as` does: floats saturate, NaN becomes 0 and integers wrap. Converting to
/// `bool` compares with zero, and from complex to real drops the imaginary part.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(lax::convert_element_type(array![-1.5, 300.0], DType::U8).to_string(), "[  0 255]");
/// ```
#[track_caller]
pub fn convert_element_type(x: impl Operand, dtype: DType) -> Array {
    cast(&x.unsettled(), dtype.granted(), false)
}

/// `x` to a fixed power, by repeated multiplication.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(lax::integer_pow(array![2, 3], 3).to_string(), "[ 8 27]");
/// ```
#[track_caller]
pub fn integer_pow(x: impl Operand, exponent: i64) -> Array {
    fused(exponent, [x.to_array()], |exponent, [x]| {
        require!(
            exponent >= 0 || x.dtype().is_inexact(),
            "integer_pow: a negative exponent needs a floating-point base, got {}",
            x.ty()
        );
        let power = |x: &Array| repeated_product(x, exponent.unsigned_abs());
        let inverse = |x: &Array| {
            let power = power(x);
            let quotient = div(full_like(x, 1.0), &power);
            if !x.dtype().is_complex() || exponent == -1 {
                return quotient;
            }
            // A complex product that overflows may be NaN in both parts.
            select(x.is_finite() & !power.is_finite(), full_like(x, 0.0), quotient)
        };
        match exponent {
            0.. => power(&x),
            -1 => inverse(&x),
            // The quotient rule squares the power, which leaves the range long before the slope.
            _ => custom_jvp(inverse, |x, y, dx| {
                mul(dx, mul(div(y, x), full_like(x, exponent as f64)))
            })(&x),
        }
    })
}

fn repeated_product(x: &Array, factors: u64) -> Array {
    let (mut power, mut square, mut rest) = (None, x.clone(), factors);
    while rest > 0 {
        if rest % 2 == 1 {
            power = Some(power.map_or_else(|| square.clone(), |power| mul(power, &square)));
        }
        rest /= 2;
        if rest > 0 {
            square = mul(&square, &square);
        }
    }
    power.unwrap_or_else(|| full_like(x, 1.0))
}

/// An array of the type of `x`, filled with `value`.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(lax::full_like(array![1, 2], 7).to_string(), "[7 7]");
/// ```
#[track_caller]
pub fn full_like(x: impl Operand, value: impl Operand) -> Array {
    let Spec { ty: ArrayType { dtype, shape }, strength } = x.to_array().spec;
    broadcast_trailing(&adopt(&value.unsettled(), dtype, strength != Strength::Strong), &shape)
}

/// The identity, through which no derivative flows.
///
/// ```
/// use jax::prelude::*;
///
/// let slope = grad(|x: &Array| (x * lax::stop_gradient(x)).sum(..));
/// assert_eq!(slope(&array![3.0]).to_string(), "[3.]");
/// ```
#[track_caller]
pub fn stop_gradient<T: Tree + ?Sized>(tree: &T) -> T::Owned {
    crate::error::on_behalf_of_caller(|| {
        tree::map(tree, |x| if x.is_tracer() { bind(Op::StopGradient, &[x]) } else { x.clone() })
    })
}

/// The identity, across which the compiler moves and merges no work.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(lax::optimization_barrier(&array![1, 2]).to_string(), "[1 2]");
/// ```
#[track_caller]
pub fn optimization_barrier<T: Tree + ?Sized>(tree: &T) -> T::Owned {
    let mut leaves = tree::cloned_leaves(tree);
    if crate::trace::is_active() && !leaves.is_empty() {
        let results = bind_many(Op::Barrier, &Vec::from_iter(&leaves));
        leaves = results
            .into_iter()
            .zip(&leaves)
            .map(|(x, own)| x.with_weakness(own.is_weak()))
            .collect();
    }
    tree::with_leaves(tree, leaves)
}

/// `x * x`.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(lax::square(array![2, -3]).to_string(), "[4 9]");
/// ```
#[track_caller]
pub fn square(x: impl Operand) -> Array {
    integer_pow(x, 2)
}

/// `1 / x`, for a floating-point or complex operand.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(lax::reciprocal(array![2.0]).to_string(), "[0.5]");
/// ```
#[track_caller]
pub fn reciprocal(x: impl Operand) -> Array {
    integer_pow(x, -1)
}

/// The complex conjugate. A `float32` or `float64` operand becomes complex.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(lax::conj(lax::complex(array![3.0], 4.0)).to_string(), "[3.-4.j]");
/// ```
#[track_caller]
pub fn conj(x: impl Operand) -> Array {
    fused((), [x.to_array()], |(), [x]| match x.dtype() {
        DType::C64 | DType::C128 => complex(real(&x), neg(imag(&x))),
        DType::F32 | DType::F64 => complex(x, 0.0),
        _ => raise(error!(Type, "conj: needs a complex, float32 or float64 dtype, got {}", x.ty())),
    })
}

/// `min(max(low, x), high)`. On a bound the derivative is zero.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(lax::clamp(0, array![-3, 1, 7], 5).to_string(), "[0 1 5]");
/// ```
#[track_caller]
pub fn clamp(low: impl Operand, x: impl Operand, high: impl Operand) -> Array {
    let operands = strict(
        "clamp",
        "clip",
        [low.unsettled(), x.unsettled(), high.unsettled()],
        Excess::Refused,
    );
    fused((), operands, |(), operands| {
        let common = promoted(&operands);
        let [low, x, high] = align("clamp", operands, common);
        let value = min(max(&low, &x), &high);
        if !common.dtype.is_inexact() {
            return value;
        }
        let is_inside = bitwise_and(lt(&low, &x), lt(&x, &high));
        let is_below = bitwise_and(lt(&x, &low), lt(&low, &high));
        let is_above = bitwise_and(lt(&high, &x), eq(&low, &low));
        select(is_inside, x, select(is_below, low, select(is_above, high, stop_gradient(&value))))
    })
}

/// Each element from the case that `which` names. An integer is clamped, and `false` is case 0.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(lax::select_n(array![2, 0], &[array![1, 2], array![3, 4], array![5, 6]]).to_string(), "[5 2]");
/// ```
#[track_caller]
pub fn select_n(which: impl Operand, cases: &[Array]) -> Array {
    require!(!cases.is_empty(), "select_n: there must be a case");
    let operands =
        [vec![which.to_array()], strict("select_n", "where_", cases.to_vec(), Excess::Refused)]
            .concat();
    fused_list((), &operands, |(), operands| {
        let (which, cases) = (&operands[0], &operands[1..]);
        let is_boolean = which.dtype() == DType::Bool;
        require!(
            which.dtype().is_integer() || (is_boolean && cases.len() <= 2),
            "select_n: needs an integer, or a boolean and at most two cases, got {} and {} cases",
            which.ty(),
            cases.len()
        );
        let which = if is_boolean {
            cast(which, DType::U8, false)
        } else {
            which.clone().with_weakness(false)
        };
        let first = broadcast_trailing(&cases[0], &common_shape("select_n", operands).or_raise());
        let reachable =
            (1..cases.len()).take_while(|&i| which.dtype().integer_range().contains(&(i as i128)));
        reachable.fold(first, |chosen, i| select(ge(&which, i), &cases[i], chosen))
    })
}
