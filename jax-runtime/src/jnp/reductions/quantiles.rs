//! Medians, quantiles and percentiles, by sorting.

use super::{count, reduction_with, reductions};
use crate::axes::AxisSelection;
use crate::error::require;
use crate::jnp::{
    Ellipsis, arange, default_integer, example, in_full_precision, inexact, require_real, where_,
};
use crate::lax::{self, cast};
use crate::shape::{concatenated, other_axes, without};
use crate::{Array, Axes, DType, Operand};

/// What a quantile is when it falls between two elements.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum QuantileMethod {
    /// On the line between them.
    #[default]
    Linear,
    /// The lower one.
    Lower,
    /// The higher one.
    Higher,
    /// The nearer one, or at a tie the lower.
    Nearest,
    /// Their mean.
    Midpoint,
}

reductions! {
    /// The middle element over `axes`, or the mean of the two in the middle.
    #[doc = example!(median(array![7, 1, 4, 2], ..) => "3.0")]
    median |x, axes| quantile_with(x, 0.5, axes, QuantileMethod::Midpoint);
    /// As [`median`], without the NaNs.
    #[doc = example!(nanmedian(array![7.0, f32::NAN, 1.0], ..) => "4.0")]
    nanmedian |x, axes| nanquantile_with(x, 0.5, axes, QuantileMethod::Midpoint);
}

macro_rules! quantiles {
    ($($(#[$doc:meta])* $name:ident $(($method:ident))? out_of: $whole:literal, skips_nan: $skips_nan:literal;)*) => {$(
        $(#[$doc])*
        #[track_caller]
        pub fn $name(
            x: impl Operand,
            q: impl Operand,
            axes: impl Axes,
            $($method: QuantileMethod)?
        ) -> Array {
            let method = None$(.or(Some($method)))?.unwrap_or_default();
            let query = Query { name: stringify!($name), whole: $whole, skips_nan: $skips_nan, method };
            query.run(x.to_array(), &q.unsettled(), axes.selection())
        }
    )*};
}

quantiles! {
    /// The value below which a fraction `q` of the elements lie, or NaN if any element is. If `q`
    /// is a vector, its axis comes first in the result.
    #[doc = example!(quantile(array![0, 4, 8], array![0.25, 1.0], ..) => "[2. 8.]")]
    quantile out_of: 1, skips_nan: false;
    /// As [`quantile`], by another method.
    #[doc = example!(quantile_with(array![0, 4, 8], 0.25, .., jnp::QuantileMethod::Higher) => "4.0")]
    quantile_with(method) out_of: 1, skips_nan: false;
    /// As [`quantile`], without the NaNs.
    #[doc = example!(nanquantile(array![0.0, f32::NAN, 8.0], 0.25, ..) => "2.0")]
    nanquantile out_of: 1, skips_nan: true;
    /// As [`nanquantile`], by another method.
    #[doc = example!(nanquantile_with(array![0.0, f32::NAN, 8.0], 0.25, .., jnp::QuantileMethod::Higher) => "8.0")]
    nanquantile_with(method) out_of: 1, skips_nan: true;
    /// As [`quantile`], with `q` out of 100.
    #[doc = example!(percentile(array![0, 4, 8], 25, ..) => "2.0")]
    percentile out_of: 100, skips_nan: false;
    /// As [`percentile`], by another method.
    #[doc = example!(percentile_with(array![0, 4, 8], 25, .., jnp::QuantileMethod::Lower) => "0.0")]
    percentile_with(method) out_of: 100, skips_nan: false;
    /// As [`percentile`], without the NaNs.
    #[doc = example!(nanpercentile(array![0.0, f32::NAN, 8.0], 25, ..) => "2.0")]
    nanpercentile out_of: 100, skips_nan: true;
    /// As [`nanpercentile`], by another method.
    #[doc = example!(nanpercentile_with(array![0.0, f32::NAN, 8.0], 25, .., jnp::QuantileMethod::Midpoint) => "4.0")]
    nanpercentile_with(method) out_of: 100, skips_nan: true;
}

#[derive(Clone, Copy, Hash)]
struct Query {
    name: &'static str,
    /// The `q` of the maximum.
    whole: u8,
    skips_nan: bool,
    method: QuantileMethod,
}

impl Query {
    #[track_caller]
    fn run(self, x: Array, q: &Array, axes: AxisSelection) -> Array {
        let name = self.name;
        require_real(name, &x);
        require!(q.ndim() <= 1, "{name}: `q` must be a scalar or a vector, got {}", q.ty());
        let q = cast(q, inexact(x.spec.promotable()).dtype.promote(DType::F32), true);
        reduction_with(name, [x, q], axes, self, |query, [x, q], axes| {
            let (kept, length) = (without(x.shape(), axes), count(&x, axes));
            let rows = lax::transpose(&x, &concatenated(&[&other_axes(x.ndim(), axes), axes]))
                .reshape([kept.iter().product(), length]);
            let shape = concatenated(&[q.shape(), &kept]);
            in_full_precision(&rows, |rows| match length {
                0 => cast(&f64::NAN.unsettled(), rows.dtype(), false).broadcast_to(&*shape),
                _ => query.of_rows(&rows.sort(1), &q.expand_dims(-1)).reshape(&*shape),
            })
        })
    }

    /// `sorted` has its NaNs last in each row.
    fn of_rows(self, sorted: &Array, q: &Array) -> Array {
        let (rows, length) = (sorted.shape()[0], sorted.shape()[1]);
        let last = match self.skips_nan {
            true => (!sorted.is_nan()).sum(1).maximum(1) - 1,
            false => crate::jnp::full(rows, length - 1).astype(default_integer()),
        };
        // A float may not hold the length, so the indices are limited as integers.
        let place = q * &last / self.whole;
        let at =
            |place: Array| sorted.get((arange(rows), place.astype(last.dtype()).clip(0, &last)));
        let (low, high, fraction) = (at(place.floor()), at(place.ceil()), &place - place.floor());
        let value = match self.method {
            QuantileMethod::Linear => low * (1 - &fraction) + high * fraction,
            QuantileMethod::Lower => low,
            QuantileMethod::Higher => high,
            QuantileMethod::Nearest => where_(fraction.le(0.5), low, high),
            QuantileMethod::Midpoint => (low + high) * 0.5,
        };
        if self.skips_nan {
            value
        } else {
            where_(sorted.get((Ellipsis, -1)).is_nan(), f64::NAN, value)
        }
    }
}
