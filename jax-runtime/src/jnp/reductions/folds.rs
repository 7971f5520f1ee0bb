//! Sums, products, extremes and their positions.

use super::{count, mask_for, reduction_with, reductions, widened};
use crate::axes::AxisSelection;
use crate::error::{OrRaise, require};
use crate::ir::{Extremum, Op, Reducer};
use crate::jit::bind;
use crate::jnp::{arithmetic, default_integer, example, methods, truth, where_};
use crate::lax::{self, reduce_by};
use crate::{Array, Axes, DType, Operand};

reductions! {
    /// The sum over `axes`. Booleans and narrow integers are added at the default width.
    #[doc = example!(sum(array![[1, 2], [3, 4]], 0) => "[4 6]")]
    sum |x, axes| lax::reduce_sum(widened(&x), axes);
    /// The product over `axes`.
    #[doc = example!(prod(array![[1, 2], [3, 4]], ..) => "24")]
    prod |x, axes| lax::reduce_prod(widened(&x), axes);
    /// The maximum over `axes`, or NaN if any element is.
    #[doc = example!(max(array![[1, 2], [3, 4]], -1) => "[2 4]")]
    max |x, axes| extreme(Reducer::Max, &x, axes);
    /// The minimum over `axes`, or NaN if any element is.
    #[doc = example!(min(array![[1, 2], [3, 4]], -1) => "[1 3]")]
    min |x, axes| extreme(Reducer::Min, &x, axes);
    /// The maximum less the minimum.
    #[doc = example!(ptp(array![4, 9, 2], ..) => "7")]
    ptp |x, axes| x.max(axes) - x.min(axes);
    /// Whether any element is nonzero.
    #[doc = example!(any(array![0, 3], ..) => "True")]
    any |x, axes| lax::reduce_or(truth(x), axes);
    /// Whether every element is nonzero.
    #[doc = example!(all(array![0, 3], ..) => "False")]
    all |x, axes| lax::reduce_and(truth(x), axes);
    /// The number of nonzero elements.
    #[doc = example!(count_nonzero(array![0, 3, 5], ..) => "2")]
    count_nonzero |x, axes| truth(x).sum(axes);
    /// The index of the first NaN or maximum along one axis, or with `..` in the flattened array.
    #[doc = example!(argmax(array![4, 9, 2], ..) => "1")]
    argmax |x, axes| position(Extremum::Max, x, axes);
    /// The index of the first NaN or minimum along one axis, or with `..` in the flattened array.
    #[doc = example!(argmin(array![4, 9, 2], ..) => "2")]
    argmin |x, axes| position(Extremum::Min, x, axes);
    /// As [`sum`], without the NaNs.
    #[doc = example!(nansum(array![2.0, f32::NAN, 3.0], ..) => "5.0")]
    nansum |x, axes| without_nan(&x, Reducer::Sum).sum(axes);
    /// As [`prod`], without the NaNs.
    #[doc = example!(nanprod(array![2.0, f32::NAN, 3.0], ..) => "6.0")]
    nanprod |x, axes| without_nan(&x, Reducer::Product).prod(axes);
    /// As [`max`], without the NaNs unless there is nothing else.
    #[doc = example!(nanmax(array![2.0, f32::NAN, 3.0], ..) => "3.0")]
    nanmax |x, axes| unless_all_nan(without_nan(&x, Reducer::Max).max(axes), &x, axes, f64::NAN);
    /// As [`min`], without the NaNs unless there is nothing else.
    #[doc = example!(nanmin(array![2.0, f32::NAN, 3.0], ..) => "2.0")]
    nanmin |x, axes| unless_all_nan(without_nan(&x, Reducer::Min).min(axes), &x, axes, f64::NAN);
    /// As [`argmax`], without the NaNs. It is -1 if there is nothing else.
    #[doc = example!(nanargmax(array![2.0, f32::NAN, 3.0], ..) => "2")]
    nanargmax |x, axes| unless_all_nan(without_nan(&x, Reducer::Max).argmax(axes), &x, axes, -1);
    /// As [`argmin`], without the NaNs. It is -1 if there is nothing else.
    #[doc = example!(nanargmin(array![2.0, f32::NAN, 3.0], ..) => "0")]
    nanargmin |x, axes| unless_all_nan(without_nan(&x, Reducer::Min).argmin(axes), &x, axes, -1);
}

fn extreme(reducer: Reducer, x: &Array, axes: &[usize]) -> Array {
    require!(count(x, axes) > 0, "{}: cannot reduce an empty axis of {}", reducer.name(), x.ty());
    reduce_by(for_dtype(reducer, x.dtype()), x, axes)
}

/// The extremes of booleans are logical.
fn for_dtype(reducer: Reducer, dtype: DType) -> Reducer {
    match (reducer, dtype) {
        (Reducer::Max, DType::Bool) => Reducer::Or,
        (Reducer::Min, DType::Bool) => Reducer::And,
        _ => reducer,
    }
}

fn position(extremum: Extremum, x: Array, axes: &[usize]) -> Array {
    let (x, axis) = match *axes {
        [axis] => (x, axis),
        _ => {
            require!(
                axes.len() == x.ndim(),
                "argmax and argmin take one axis or all, got {axes:?} of {}",
                x.ty()
            );
            (x.flatten(), 0)
        }
    };
    let x = if x.dtype() == DType::Bool { x.astype(DType::I32) } else { x };
    bind(Op::ArgReduce { extremum, axis, dtype: default_integer() }, &[&x])
}

/// The element that `reducer` ignores.
pub(crate) fn neutral(reducer: Reducer, dtype: DType) -> Array {
    Array::from_scalar(for_dtype(reducer, dtype).identity(dtype), true)
}

pub(super) fn without_nan(x: &Array, reducer: Reducer) -> Array {
    where_(x.is_nan(), neutral(reducer, x.dtype()), x)
}

fn unless_all_nan(result: Array, x: &Array, axes: &[usize], otherwise: impl Operand) -> Array {
    if x.dtype().is_inexact() { where_(x.is_nan().all(axes), otherwise, result) } else { result }
}

/// The options of [`sum_with`], [`prod_with`], [`max_with`] and [`min_with`].
#[derive(Clone, Debug, Default)]
pub struct Fold {
    /// Which elements count: NumPy's `where`. It broadcasts to the operand.
    pub mask: Option<Array>,
    /// A scalar that counts once in each result. An extreme needs it if there is a mask.
    pub initial: Option<Array>,
}

macro_rules! folds {
    ($($(#[$doc:meta])* $name:ident $reducer:ident;)*) => {$(
        $(#[$doc])*
        #[track_caller]
        pub fn $name(x: impl Operand, axes: impl Axes, options: Fold) -> Array {
            fold(Reducer::$reducer, x.to_array(), axes.selection(), options)
        }
    )*};
}

folds! {
    /// As [`sum`], with a mask or an initial value.
    #[doc = example!(sum_with(array![2, 3], .., jnp::Fold { mask: Some(array![false, true]), initial: None }) => "3")]
    sum_with Sum;
    /// As [`prod`], with a mask or an initial value.
    #[doc = example!(prod_with(array![2, 3], .., jnp::Fold { mask: None, initial: Some(10.into()) }) => "60")]
    prod_with Product;
    /// As [`max`], with a mask or an initial value.
    #[doc = example!(max_with(jnp::ones(0), .., jnp::Fold { mask: None, initial: Some(7.into()) }) => "7.0")]
    max_with Max;
    /// As [`min`], with a mask or an initial value.
    #[doc = example!(min_with(array![2, 3], .., jnp::Fold { mask: None, initial: Some(1.into()) }) => "1")]
    min_with Min;
}

#[track_caller]
fn fold(reducer: Reducer, x: Array, axes: AxisSelection, Fold { mask, initial }: Fold) -> Array {
    let (name, is_extreme) = (reducer.name(), matches!(reducer, Reducer::Max | Reducer::Min));
    if is_extreme && initial.is_none() {
        require!(mask.is_none(), "{name}: a mask needs an initial value too");
        let reduced = axes.resolve(x.ty()).or_raise();
        require!(count(&x, &reduced) > 0, "{name}: cannot reduce an empty axis of {}", x.ty());
    }
    let (mask, initial) =
        (mask_for(name, &x, mask), initial.unwrap_or_else(|| neutral(reducer, x.dtype())));
    require!(
        initial.ndim() == 0,
        "{name}: the initial value must be a scalar, got {}",
        initial.ty()
    );
    let (operands, parameters) = ([x, mask, initial], (reducer, is_extreme));
    reduction_with(
        name,
        operands,
        axes,
        parameters,
        |(reducer, is_extreme), [x, mask, initial], axes| {
            let x = if is_extreme { x } else { widened(&x) };
            let reducer = for_dtype(reducer, x.dtype());
            let reduced = reduce_by(reducer, &where_(mask, &x, neutral(reducer, x.dtype())), axes);
            let initial = lax::adopt(&initial, x.dtype(), true).broadcast_to(reduced.shape());
            arithmetic(reducer.binary(), reduced, initial)
        },
    )
}

pub use {max as amax, min as amin};

methods! {
    sum(axes: impl Axes) => sum;
    prod(axes: impl Axes) => prod;
    max(axes: impl Axes) => max;
    min(axes: impl Axes) => min;
    any(axes: impl Axes) => any;
    all(axes: impl Axes) => all;
    argmax(axes: impl Axes) => argmax;
    argmin(axes: impl Axes) => argmin;
}
