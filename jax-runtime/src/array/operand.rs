//! What an operation accepts in place of an array.

use ndarray::{ArrayBase, Data, Dimension};

use super::Strength;
use crate::config::X64;
use crate::dtype::promote;
use crate::{Array, Element};

/// An [`Array`], an `ndarray`, a number, or a reference to one of them.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an array or a number",
    label = "expected an `Array`, an `ndarray` or a number",
    note = "build an `Array` first: `Array::from(vec)` or `array![1, 2, 3]`"
)]
pub trait Operand {
    /// The operand as an array. A number keeps its width and yields to any other operand, so the
    /// result must go through promotion.
    #[doc(hidden)]
    #[track_caller]
    fn unsettled(&self) -> Array;

    /// The operand as an array. An `i32` or `f64` number becomes weak, of the default width.
    #[track_caller]
    fn to_array(&self) -> Array {
        self.unsettled().settled()
    }
}

impl Array {
    /// Gives a Rust number that has met no other operand its dtype.
    pub(crate) fn settled(self) -> Self {
        if self.spec.strength != Strength::Host {
            return self;
        }
        let dtype = promote([self.spec.promotable()], X64.get()).dtype;
        self.cast_on_host(dtype).unwrap_or(self).with_weakness(true)
    }
}

#[diagnostic::do_not_recommend]
impl Operand for Array {
    fn unsettled(&self) -> Array {
        self.clone()
    }

    // This spares the clone a move.
    fn to_array(&self) -> Array {
        if self.spec.strength == Strength::Host { self.clone().settled() } else { self.clone() }
    }
}

#[diagnostic::do_not_recommend]
impl<T: Operand + ?Sized> Operand for &T {
    fn unsettled(&self) -> Array {
        (**self).unsettled()
    }

    fn to_array(&self) -> Array {
        (**self).to_array()
    }
}

#[diagnostic::do_not_recommend]
impl<S: Data<Elem: Element>, D: Dimension> Operand for ArrayBase<S, D> {
    fn unsettled(&self) -> Array {
        Array::from(self)
    }
}

/// Calls a macro with every Rust type that can be a scalar operand.
macro_rules! with_scalar_types {
    ($callback:ident) => {
        $callback!(
            bool,
            i8,
            i16,
            i32,
            i64,
            isize,
            u8,
            u16,
            u32,
            u64,
            usize,
            half::f16,
            half::bf16,
            f32,
            f64,
            num_complex::Complex<f32>,
            num_complex::Complex<f64>
        );
    };
}

pub(crate) use with_scalar_types;

macro_rules! scalar_operands {
    ($($scalar:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl Operand for $scalar {
            fn unsettled(&self) -> Array {
                host_number(Array::from(*self))
            }
        }
    )*};
}

with_scalar_types!(scalar_operands);

fn host_number(mut number: Array) -> Array {
    if number.is_weak() {
        number.spec.strength = Strength::Host;
    }
    number
}
