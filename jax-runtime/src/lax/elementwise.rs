//! Elementwise primitives, and how operands are brought to one dtype and shape.

use super::broadcast_trailing;
use crate::array::{Spec, Strength};
use crate::config::X64;
use crate::dtype::{Promotable, promote};
use crate::error::{OrRaise, Result, ensure, error, require};
use crate::ir::{BinaryOp, CompareOp, Op, UnaryOp};
use crate::jit::{bind, fused};
use crate::shape::{Dims, broadcast_shapes, joined};
use crate::{Array, ArrayType, DType, Operand};

/// The dtype in which `operands` meet.
pub(crate) fn promoted(operands: &[Array]) -> Promotable {
    promote(operands.iter().map(|x| x.spec.promotable()), X64.get())
}

/// The shape to which `operands` broadcast.
pub(crate) fn common_shape(name: &str, operands: &[Array]) -> Result<Dims> {
    let shape =
        operands.iter().try_fold(Dims::new(), |shape, x| broadcast_shapes(&shape, x.shape()));
    shape.ok_or_else(|| {
        error!(Type, "{name}: the shapes must broadcast together, got {}", types(operands))
    })
}

fn types(operands: &[Array]) -> String {
    joined(operands.iter().map(Array::ty), " and ")
}

/// Converts Rust numbers to the dtype that they are about to take, while their values are in sight.
pub(crate) fn adopt_numbers(operands: &mut [Array]) -> Result<()> {
    if operands.iter().any(|x| x.spec.strength == Strength::Host) {
        let dtype = promoted(operands).dtype;
        for x in operands.iter_mut().filter(|x| x.spec.strength == Strength::Host) {
            if let Some(integer) = x.host_integer() {
                let fits = !dtype.is_integer() || dtype.integer_range().contains(&integer);
                ensure!(
                    fits,
                    "{integer} is out of range for {dtype}, the dtype of the array that it meets"
                );
            }
            if let Some(adopted) = x.cast_on_host(dtype) {
                *x = adopted;
            }
        }
    }
    Ok(())
}

#[track_caller]
pub(crate) fn cast(x: &Array, dtype: DType, weak: bool) -> Array {
    if x.dtype() == dtype {
        return x.clone().with_weakness(weak);
    }
    match x.cast_on_host(dtype) {
        Some(number) => number.with_weakness(weak),
        None => bind(Op::Convert(dtype), &[x]).with_weakness(weak),
    }
}

/// Converts `operands` to one dtype and broadcasts them to one shape.
#[track_caller]
pub(crate) fn align<const N: usize>(
    name: &str,
    operands: [Array; N],
    to: Promotable,
) -> [Array; N] {
    let shape = common_shape(name, &operands).or_raise();
    operands.map(|x| broadcast_trailing(&cast(&x, to.dtype, to.is_weak()), &shape))
}

/// The one dtype of `operands`, under the rule of this module.
fn strict_dtype(name: &str, lenient_name: &str, operands: &[Array]) -> Result<Promotable> {
    let common = promoted(operands);
    let fits = |x: &Array| {
        x.dtype() == common.dtype || (x.is_weak() && x.dtype().kind() == common.dtype.kind())
    };
    if !operands.iter().all(fits) {
        let types = types(&operands.iter().map(|x| x.clone().settled()).collect::<Vec<_>>());
        return Err(error!(
            Type,
            "lax::{name}: the operands must have one dtype, got {types}; `jnp::{lenient_name}` promotes them"
        ));
    }
    let rank = operands.iter().map(Array::ndim).max().unwrap_or(0);
    ensure!(
        operands.iter().all(|x| x.ndim() == 0 || x.ndim() == rank),
        "lax::{name}: the operands must have one rank, got {}; `jnp::{lenient_name}` broadcasts them",
        types(operands)
    );
    Ok(common)
}

#[track_caller]
fn strict_binary(op: Op, lenient_name: &str, mut operands: [Array; 2]) -> Array {
    strict_dtype(op.name(), lenient_name, &operands).or_raise();
    adopt_numbers(&mut operands).or_raise();
    fused(op, operands, |op, operands| {
        let common = promoted(&operands);
        let [x, y] = align(op.name(), operands, common);
        bind(op, &[&x, &y])
    })
}

macro_rules! unary {
    ($($(#[$doc:meta])* $name:ident $op:ident;)*) => {$(
        $(#[$doc])*
        #[track_caller]
        pub fn $name(x: impl Operand) -> Array {
            bind(Op::Unary(UnaryOp::$op), &[&x.to_array()])
        }
    )*};
}

macro_rules! binary {
    ($family:ident $variant:ident: $($(#[$doc:meta])* $name:ident $op:ident $lenient:ident;)*) => {$(
        $(#[$doc])*
        #[track_caller]
        pub fn $name(x: impl Operand, y: impl Operand) -> Array {
            strict_binary(Op::$variant($family::$op), stringify!($lenient), [x.unsettled(), y.unsettled()])
        }
    )*};
}

unary! {
    /// `-x`.
    neg Neg;
    /// The absolute value; for a complex number, its real magnitude.
    abs Abs;
    /// -1, 0 or 1, keeping NaN and the sign of zero; for a complex number, `x / abs(x)`.
    sign Sign;
    /// Rounds down.
    floor Floor;
    /// Rounds up.
    ceil Ceil;
    /// Rounds to the nearest integer, ties away from zero.
    round Round;
    /// Rounds to the nearest integer, ties to even.
    round_even RoundEven;
    /// The square root.
    sqrt Sqrt;
    /// `1 / sqrt(x)`.
    rsqrt Rsqrt;
    /// The cube root.
    cbrt Cbrt;
    /// `e` to the power `x`.
    exp Exp;
    /// `exp(x) - 1`, accurate near zero.
    expm1 Expm1;
    /// The natural logarithm.
    log Log;
    /// `log(1 + x)`, accurate near zero.
    log1p Log1p;
    /// `1 / (1 + exp(-x))`.
    logistic Logistic;
    /// The sine.
    sin Sin;
    /// The cosine.
    cos Cos;
    /// The tangent.
    tan Tan;
    /// The hyperbolic tangent.
    tanh Tanh;
    /// The error function.
    erf Erf;
    /// The inverse of the error function.
    erf_inv ErfInv;
    /// Flips every bit.
    bitwise_not Not;
    /// Whether `x` is neither infinite nor NaN.
    is_finite IsFinite;
    /// The number of bits that are set.
    population_count PopCount;
    /// The number of leading zero bits.
    clz Clz;
    /// The real part of a complex number.
    real Real;
    /// The imaginary part of a complex number.
    imag Imag;
}

binary! { BinaryOp Binary:
    /// `x + y`.
    add Add add;
    /// `x - y`.
    sub Sub subtract;
    /// `x * y`.
    mul Mul multiply;
    /// `x / y`. Integers truncate, and dividing one by zero sets every bit.
    div Div divide;
    /// `x % y`, with the sign of `x`. An integer modulo zero is itself.
    rem Rem fmod;
    /// `x` to the power `y`, for floating-point or complex operands.
    pow Pow power;
    /// The larger operand, or NaN if either is.
    max Max maximum;
    /// The smaller operand, or NaN if either is.
    min Min minimum;
    /// The angle whose tangent is `x / y`, in the quadrant of the point `(y, x)`.
    atan2 Atan2 arctan2;
    /// `x & y`.
    bitwise_and And bitwise_and;
    /// `x | y`.
    bitwise_or Or bitwise_or;
    /// `x ^ y`.
    bitwise_xor Xor bitwise_xor;
    /// `x << y`; zero once `y` reaches the width.
    shift_left ShiftLeft left_shift;
    /// `x >> y`, filling with zeros.
    shift_right_logical ShiftRightLogical right_shift;
    /// `x >> y`, filling with the top bit.
    shift_right_arithmetic ShiftRightArithmetic right_shift;
    /// The complex number `x + iy`.
    complex Complex add;
}

binary! { CompareOp Compare:
    /// `x == y`.
    eq Eq equal;
    /// `x != y`.
    ne Ne not_equal;
    /// `x < y`.
    lt Lt less;
    /// `x <= y`.
    le Le less_equal;
    /// `x > y`.
    gt Gt greater;
    /// `x >= y`.
    ge Ge greater_equal;
}

/// `on_true` where `predicate` is true, and `on_false` elsewhere.
#[track_caller]
pub fn select(predicate: impl Operand, on_true: impl Operand, on_false: impl Operand) -> Array {
    let mut choices = [on_true.unsettled(), on_false.unsettled()];
    strict_dtype("select", "where_", &choices).or_raise();
    adopt_numbers(&mut choices).or_raise();
    let [on_true, on_false] = choices;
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
#[track_caller]
pub fn convert_element_type(x: impl Operand, dtype: DType) -> Array {
    cast(&x.unsettled(), dtype.granted(), false)
}

/// Reinterprets the bits of an integer or a float as another of the same size.
#[track_caller]
pub fn bitcast_convert_type(x: impl Operand, dtype: DType) -> Array {
    bind(Op::Bitcast(dtype), &[&x.to_array()])
}

/// `x` to a fixed power, by repeated multiplication.
#[track_caller]
pub fn integer_pow(x: impl Operand, exponent: i64) -> Array {
    fused(exponent, [x.to_array()], |exponent, [x]| {
        let inverts = exponent < 0;
        require!(
            !inverts || x.dtype().is_inexact(),
            "integer_pow: a negative exponent needs a floating-point base, got {}",
            x.ty()
        );
        let (mut power, mut square, mut rest) = (None, x.clone(), exponent.unsigned_abs());
        while rest > 0 {
            if rest % 2 == 1 {
                power = Some(power.map_or_else(|| square.clone(), |power| mul(power, &square)));
            }
            rest /= 2;
            if rest > 0 {
                square = mul(&square, &square);
            }
        }
        let one = || full_like(&x, 1.0);
        let power = power.unwrap_or_else(one);
        if inverts { div(one(), power) } else { power }
    })
}

/// An array of the type of `x`, filled with `value`.
#[track_caller]
pub fn full_like(x: impl Operand, value: impl Operand) -> Array {
    let Spec { ty: ArrayType { dtype, shape }, strength } = x.to_array().spec;
    broadcast_trailing(&cast(&value.unsettled(), dtype, strength != Strength::Strong), &shape)
}

/// The identity, through which no derivative flows.
#[track_caller]
pub fn stop_gradient<T: crate::Tree + ?Sized>(tree: &T) -> T::Owned {
    crate::error::on_behalf_of_caller(|| {
        crate::tree::map(
            tree,
            |x| if x.is_tracer() { bind(Op::StopGradient, &[x]) } else { x.clone() },
        )
    })
}
