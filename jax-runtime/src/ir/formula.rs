//! Elementwise formulas in ordinary notation, which emit equations as they are evaluated.

use std::cell::RefCell;
use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Not, Shl, Shr, Sub};

use super::{BinaryOp, Builder, CompareOp, UnaryOp, Value};
use crate::DType;
use crate::dtype::Scalar;

/// A value of the graph that is being built.
#[derive(Clone, Copy)]
pub(crate) struct Term<'a> {
    pub(super) builder: &'a RefCell<Builder>,
    pub value: Value,
}

impl Builder {
    /// Evaluates `formula`, in which this builder's values can be terms.
    pub fn formula<R>(&mut self, formula: impl for<'a> FnOnce(Terms<'a>) -> R) -> R {
        let builder = RefCell::new(std::mem::replace(self, Self::new(self.location)));
        let result = formula(Terms(&builder));
        *self = builder.into_inner();
        result
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Terms<'a>(&'a RefCell<Builder>);

impl<'a> Terms<'a> {
    pub fn of(self, value: Value) -> Term<'a> {
        Term { builder: self.0, value }
    }
}

/// A term, or a number that takes the type of the term that it meets.
pub(crate) trait IntoTerm<'a> {
    fn like(self, other: Term<'a>) -> Term<'a>;
}

impl<'a> IntoTerm<'a> for Term<'a> {
    fn like(self, _: Self) -> Self {
        self
    }
}

impl<'a> IntoTerm<'a> for f64 {
    fn like(self, other: Term<'a>) -> Term<'a> {
        other.emit(|b| b.full_like(other.value, self))
    }
}

impl<'a> IntoTerm<'a> for u64 {
    fn like(self, other: Term<'a>) -> Term<'a> {
        let scalar = Scalar::from_integer(other.dtype(), self.into());
        other.emit(|b| b.splat(scalar, &b.shape(other.value)))
    }
}

macro_rules! methods {
    ($emit:ident $family:ident: $($name:ident $op:ident),*) => {$(
        pub fn $name(self, other: impl IntoTerm<'a>) -> Self {
            let other = other.like(self).value;
            self.emit(|b| b.$emit($family::$op, self.value, other))
        }
    )*};
    ($($name:ident $op:ident),*) => {$(
        pub fn $name(self) -> Self {
            self.emit(|b| b.unary(UnaryOp::$op, self.value))
        }
    )*};
}

impl<'a> Term<'a> {
    methods!(abs Abs, sqrt Sqrt, exp Exp, expm1 Expm1, log Log, log1p Log1p, sin Sin, cos Cos);
    methods!(finite IsFinite, round RoundEven, real Real, imag Imag);
    methods!(binary BinaryOp: max Max, min Min, atan2 Atan2, complex Complex);
    methods!(compare CompareOp: eq Eq, ne Ne, lt Lt, gt Gt, ge Ge);

    pub(super) fn emit(self, emit: impl FnOnce(&mut Builder) -> Value) -> Self {
        Self { value: emit(&mut self.builder.borrow_mut()), ..self }
    }

    pub fn dtype(self) -> DType {
        self.builder.borrow().dtype(self.value)
    }

    pub fn convert(self, dtype: DType) -> Self {
        self.emit(|b| b.convert(self.value, dtype))
    }

    pub fn bitcast(self, dtype: DType) -> Self {
        self.emit(|b| b.bitcast(self.value, dtype))
    }

    /// A number of this term's type.
    pub fn constant(self, number: f64) -> Self {
        number.like(self)
    }

    /// This term, but `exception` where `condition` holds.
    pub fn unless(self, condition: Self, exception: impl IntoTerm<'a>) -> Self {
        let exception = exception.like(self).value;
        self.emit(|b| b.select(condition.value, exception, self.value))
    }

    pub fn nan(self) -> Self {
        self.ne(self)
    }

    pub fn infinite(self) -> Self {
        self.abs().eq(f64::INFINITY)
    }

    fn has_sign_bit(self) -> Self {
        self.bitcast(self.dtype().unsigned()).ge(1u64 << (8 * self.dtype().size() - 1))
    }

    /// This term, negated where the sign bit of `sign` is set.
    pub fn times_sign_of(self, sign: Self) -> Self {
        self.unless(sign.has_sign_bit(), -self)
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $op:ident),*) => {$(
        impl<'a, T: IntoTerm<'a>> $trait<T> for Term<'a> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                let other = other.like(self).value;
                self.emit(|b| b.binary(BinaryOp::$op, self.value, other))
            }
        }

        impl<'a> $trait<Term<'a>> for f64 {
            type Output = Term<'a>;

            fn $method(self, other: Term<'a>) -> Term<'a> {
                self.like(other).$method(other)
            }
        }
    )*};
}

operators!(Add add Add, Sub sub Sub, Mul mul Mul, Div div Div, BitAnd bitand And, BitOr bitor Or);
operators!(BitXor bitxor Xor, Shl shl ShiftLeft, Shr shr ShiftRightLogical);

impl Neg for Term<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.emit(|b| b.unary(UnaryOp::Neg, self.value))
    }
}

impl Not for Term<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.emit(|b| b.unary(UnaryOp::Not, self.value))
    }
}
