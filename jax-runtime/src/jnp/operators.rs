//! Rust's operators, with Rust's meaning: integer `/` truncates, `%` takes the dividend's sign,
//! `!` is bitwise, and a shift has the type of its left operand.

use std::ops;

use super::elementwise::{arithmetic, pairwise};
use crate::array::with_scalar_types;
use crate::error::require;
use crate::ir::BinaryOp;
use crate::jit::fused;
use crate::lax::Excess;
use crate::lax::assumed::check_assumed;
use crate::{Array, Operand, jnp, lax};

#[track_caller]
fn truncating_divide(x: impl Operand, y: impl Operand) -> Array {
    pairwise("div", Excess::Kept, [x.unsettled(), y.unsettled()], |x, y| {
        arithmetic(BinaryOp::Div, x, y)
    })
}

#[track_caller]
fn truncating_remainder(x: impl Operand, y: impl Operand) -> Array {
    pairwise("rem", Excess::Kept, [x.unsettled(), y.unsettled()], |x, y| {
        arithmetic(BinaryOp::Rem, x, y)
    })
}

#[track_caller]
fn shift(op: BinaryOp, x: Array, count: Array) -> Array {
    fused(op, [x, count], |op, [x, count]| {
        let integers = x.dtype().is_integer() && count.dtype().is_integer();
        require!(
            integers,
            "{}: needs an integer dtype, got {} and {}",
            op.name(),
            x.ty(),
            count.ty()
        );
        let own = x.spec.promotable();
        let [x, count] = lax::align(op.name(), [x, count], own);
        arithmetic(op, x, count)
    })
}

#[track_caller]
fn shift_left(x: impl Operand, count: impl Operand) -> Array {
    shift(BinaryOp::ShiftLeft, x.to_array(), count.to_array())
}

#[track_caller]
fn shift_right(x: impl Operand, count: impl Operand) -> Array {
    shift(BinaryOp::ShiftRightArithmetic, x.to_array(), count.to_array())
}

/// Calls a macro with its arguments and a row for each binary operator.
macro_rules! with_operators {
    ($callback:ident $($argument:ty)?) => {
        $callback!($($argument,)? Add add AddAssign add_assign jnp::add);
        $callback!($($argument,)? Sub sub SubAssign sub_assign jnp::subtract);
        $callback!($($argument,)? Mul mul MulAssign mul_assign jnp::multiply);
        $callback!($($argument,)? Div div DivAssign div_assign truncating_divide);
        $callback!($($argument,)? Rem rem RemAssign rem_assign truncating_remainder);
        $callback!($($argument,)? BitAnd bitand BitAndAssign bitand_assign jnp::bitwise_and);
        $callback!($($argument,)? BitOr bitor BitOrAssign bitor_assign jnp::bitwise_or);
        $callback!($($argument,)? BitXor bitxor BitXorAssign bitxor_assign jnp::bitwise_xor);
        $callback!($($argument,)? Shl shl ShlAssign shl_assign shift_left);
        $callback!($($argument,)? Shr shr ShrAssign shr_assign shift_right);
    };
}

macro_rules! operator {
    ($(#[$attribute:meta])* [$($generics:tt)*] $left:ty, $right:ty, $trait:ident $method:ident $function:path) => {
        $(#[$attribute])*
        impl<$($generics)*> ops::$trait<$right> for $left {
            type Output = Array;

            #[track_caller]
            #[inline]
            fn $method(self, other: $right) -> Array {
                check_assumed(&self, &other);
                $function(self, other)
            }
        }
    };
}

macro_rules! array_on_the_left {
    ($trait:ident $method:ident $assign_trait:ident $assign_method:ident $function:path) => {
        operator!([T: Operand] Array, T, $trait $method $function);
        operator!([T: Operand] &Array, T, $trait $method $function);

        /// Rebinds the name. Other handles to the old array keep its values.
        impl<T: Operand> ops::$assign_trait<T> for Array {
            #[track_caller]
            fn $assign_method(&mut self, other: T) {
                check_assumed(self, &other);
                *self = $function(&*self, other);
            }
        }
    };
}

macro_rules! number_on_the_left {
    ($scalar:ty, $trait:ident $method:ident $assign_trait:ident $assign_method:ident $function:path) => {
        operator!(#[doc(hidden)] [] $scalar, Array, $trait $method $function);
        operator!(#[doc(hidden)] [] $scalar, &Array, $trait $method $function);
    };
}

macro_rules! numbers_on_the_left {
    ($($scalar:ty),*) => {
        $(with_operators!(number_on_the_left $scalar);)*
    };
}

with_operators!(array_on_the_left);
with_scalar_types!(numbers_on_the_left);

macro_rules! unary_operators {
    ($($array:ty: $trait:ident $method:ident $function:path;)*) => {$(
        impl ops::$trait for $array {
            type Output = Array;

            #[track_caller]
            fn $method(self) -> Array {
                $function(self)
            }
        }
    )*};
}

unary_operators! {
    Array: Neg neg lax::neg;
    &Array: Neg neg lax::neg;
    Array: Not not lax::bitwise_not;
    &Array: Not not lax::bitwise_not;
}

/// The sum of no arrays is a weak zero.
impl<T: Operand> std::iter::Sum<T> for Array {
    #[track_caller]
    fn sum<I: Iterator<Item = T>>(mut terms: I) -> Self {
        let Some(first) = terms.next() else { return Self::from(0) };
        let mut total = first.to_array();
        for term in terms {
            total += term;
        }
        total
    }
}
