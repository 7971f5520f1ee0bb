//! Running sums and products.

use super::folds::{neutral, without_nan};
use super::widened;
use crate::ir::{Op, Reducer};
use crate::jit::{bind, fused};
use crate::jnp::arguments::axis_of;
use crate::jnp::{example, methods};
use crate::shape::replaced;
use crate::{Array, DType, Integer, Operand, lax};

macro_rules! running {
    ($($(#[$doc:meta])* $name:ident $(($options:ident))? |$x:ident, $axis:ident| $body:expr;)*) => {$(
        $(#[$doc])*
        #[track_caller]
        pub fn $name(x: impl Operand, axis: impl Integer $(, $options: Cumulative)?) -> Array {
            let x = x.to_array();
            let axis = axis_of(stringify!($name), &x, axis);
            fused((axis, $($options)?), [x], |($axis, $($options)?), [$x]| $body)
        }
    )*};
}

/// The options of [`cumulative_sum_with`] and [`cumulative_prod_with`].
#[derive(Clone, Copy, Debug, Default, Hash)]
pub struct Cumulative {
    /// Whether the result for no elements comes first, which makes the axis one longer.
    pub include_initial: bool,
}

running! {
    /// The running sum along `axis`. Booleans become integers.
    #[doc = example!(cumsum(array![1, 2, 3], 0) => "[1 3 6]")]
    cumsum |x, axis| accumulate(Reducer::Sum, x, axis);
    /// The running product along `axis`. Booleans become integers.
    #[doc = example!(cumprod(array![2, 3, 4], 0) => "[ 2  6 24]")]
    cumprod |x, axis| accumulate(Reducer::Product, x, axis);
    /// As [`cumsum`], with NaN as zero.
    #[doc = example!(nancumsum(array![2.0, f32::NAN, 3.0], 0) => "[2. 2. 5.]")]
    nancumsum |x, axis| cumsum(without_nan(&x, Reducer::Sum), axis);
    /// As [`cumprod`], with NaN as one.
    #[doc = example!(nancumprod(array![2.0, f32::NAN, 3.0], 0) => "[2. 2. 6.]")]
    nancumprod |x, axis| cumprod(without_nan(&x, Reducer::Product), axis);
    /// As [`cumsum`], but narrow integers are added at the default width.
    #[doc = example!(cumulative_sum(array![200_u8, 200], 0) => "[200 400]")]
    cumulative_sum |x, axis| cumsum(widened(&x), axis);
    /// As [`cumprod`], but narrow integers are multiplied at the default width.
    #[doc = example!(cumulative_prod(array![200_u8, 2], 0) => "[200 400]")]
    cumulative_prod |x, axis| cumprod(widened(&x), axis);
    /// As [`cumulative_sum`], with options.
    #[doc = example!(cumulative_sum_with(array![2, 3], 0, jnp::Cumulative { include_initial: true }) => "[0 2 5]")]
    cumulative_sum_with(options) |x, axis| options.accumulate(Reducer::Sum, &x, axis);
    /// As [`cumulative_prod`], with options.
    #[doc = example!(cumulative_prod_with(array![2, 3], 0, jnp::Cumulative { include_initial: true }) => "[1 2 6]")]
    cumulative_prod_with(options) |x, axis| options.accumulate(Reducer::Product, &x, axis);
}

fn accumulate(reducer: Reducer, x: Array, axis: usize) -> Array {
    let x = if x.dtype() == DType::Bool { widened(&x) } else { x };
    bind(Op::Cumulative { reducer, axis, reverse: false }, &[&x])
}

impl Cumulative {
    fn accumulate(self, reducer: Reducer, x: &Array, axis: usize) -> Array {
        let totals = accumulate(reducer, widened(x), axis);
        let shape = replaced(x.shape(), axis, self.include_initial.into());
        lax::concatenate(&[neutral(reducer, totals.dtype()).broadcast_to(&*shape), totals], axis)
    }
}

methods! {
    cumsum(axis: impl Integer) => cumsum;
    cumprod(axis: impl Integer) => cumprod;
}
