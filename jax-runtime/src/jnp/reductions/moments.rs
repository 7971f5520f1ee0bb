//! Means, variances and covariances. They are computed in at least 32 bits.

use super::{count, mask_for, reduction_with, reductions};
use crate::axes::{AxisSelection, resolve_axes};
use crate::error::{OrRaise, require};
use crate::jit::fused;
use crate::jnp::{
    example, in_full_precision, methods, on_each_part, squared_size, to_common_inexact,
    to_full_precision, where_,
};
use crate::lax::{self, cast};
use crate::shape::picked;
use crate::{Array, Axes, Keep, Operand};

reductions! {
    /// The arithmetic mean over `axes`.
    #[doc = example!(mean(array![[1, 2], [3, 4]], 0) => "[2. 3.]")]
    mean |x, axes| in_full_precision(&x, |x| x.sum(axes) / count(&x, axes));
    /// The mean squared distance from the mean.
    #[doc = example!(var(array![1, 5], ..) => "4.0")]
    var |x, axes| in_full_precision(&x, |x| squared_size(&x - x.mean(Keep(axes))).mean(axes));
    /// The square root of [`var`].
    #[doc = example!(std(array![1, 5], ..) => "2.0")]
    std |x, axes| in_full_precision(&x, |x| x.var(axes).sqrt());
    /// As [`mean`], without the NaNs.
    #[doc = example!(nanmean(array![1.0, f32::NAN, 5.0], ..) => "3.0")]
    nanmean |x, axes| mean_with(&x, axes, Mean { mask: Some(!x.is_nan()) });
    /// As [`var`], without the NaNs.
    #[doc = example!(nanvar(array![1.0, f32::NAN, 5.0], ..) => "4.0")]
    nanvar |x, axes| nanvar_with(x, axes, Variance::default());
    /// As [`std`](fn@std), without the NaNs.
    #[doc = example!(nanstd(array![1.0, f32::NAN, 5.0], ..) => "2.0")]
    nanstd |x, axes| nanstd_with(x, axes, Variance::default());
}

/// How many elements `mask` keeps for each result.
fn count_kept(x: &Array, mask: &Array, axes: &[usize]) -> Array {
    let one = cast(mask, x.dtype().real(), true);
    if mask.ndim() == 0 { one * count(x, axes) } else { one.broadcast_to(x.shape()).sum(axes) }
}

/// The options of [`mean_with`].
#[derive(Clone, Debug, Default)]
pub struct Mean {
    /// Which elements count: NumPy's `where`. It broadcasts to the operand.
    pub mask: Option<Array>,
}

/// As [`mean`], with a mask.
#[doc = example!(mean_with(array![1, 9, 5], .., jnp::Mean { mask: Some(array![true, false, true]) }) => "3.0")]
#[track_caller]
pub fn mean_with(x: impl Operand, axes: impl Axes, options: Mean) -> Array {
    let x = x.to_array();
    let mask = mask_for("mean", &x, options.mask);
    reduction_with("mean", [x, mask], axes.selection(), (), |(), [x, mask], axes| {
        in_full_precision(&x, |x| where_(&mask, &x, 0).sum(axes) / count_kept(&x, &mask, axes))
    })
}

/// The options of [`var_with`], [`std_with`], [`nanvar_with`] and [`nanstd_with`].
#[derive(Clone, Debug, Default)]
pub struct Variance {
    /// What is taken from the count before dividing by it: 1 for a sample's variance.
    pub ddof: usize,
    /// Which elements count: NumPy's `where`. It broadcasts to the operand.
    pub mask: Option<Array>,
}

macro_rules! spreads {
    ($($(#[$doc:meta])* $name:ident skips_nan: $skips_nan:literal, root: $root:literal;)*) => {$(
        $(#[$doc])*
        #[track_caller]
        pub fn $name(x: impl Operand, axes: impl Axes, options: Variance) -> Array {
            spread(stringify!($name), x.to_array(), axes.selection(), options, [$skips_nan, $root])
        }
    )*};
}

spreads! {
    /// As [`var`], with options. It is NaN unless more than `ddof` elements count.
    #[doc = example!(var_with(array![1, 5], .., jnp::Variance { ddof: 1, mask: None }) => "8.0")]
    var_with skips_nan: false, root: false;
    /// The square root of [`var_with`].
    #[doc = example!(std_with(array![1, 3, 5], .., jnp::Variance { ddof: 1, mask: None }) => "2.0")]
    std_with skips_nan: false, root: true;
    /// As [`var_with`], without the NaNs.
    #[doc = example!(nanvar_with(array![1.0, f32::NAN, 5.0], .., jnp::Variance { ddof: 1, mask: None }) => "8.0")]
    nanvar_with skips_nan: true, root: false;
    /// The square root of [`nanvar_with`].
    #[doc = example!(nanstd_with(array![1.0, f32::NAN, 5.0], .., jnp::Variance { ddof: 1, mask: None }) ~ "2.828")]
    nanstd_with skips_nan: true, root: true;
}

#[track_caller]
fn spread(
    name: &'static str,
    x: Array,
    axes: AxisSelection,
    Variance { ddof, mask }: Variance,
    form: [bool; 2],
) -> Array {
    let mask = mask_for(name, &x, mask);
    reduction_with(
        name,
        [x, mask],
        axes,
        (ddof, form),
        |(ddof, [skips_nan, root]), [x, mask], axes| {
            in_full_precision(&x, |x| {
                let mask = if skips_nan { mask & !x.is_nan() } else { mask };
                let centre = mean_with(&x, Keep(axes), Mean { mask: Some(mask.clone()) });
                let total = squared_size(where_(&mask, &x - centre, 0)).sum(axes);
                let freedom = count_kept(&x, &mask, axes) - ddof;
                let variance = where_(freedom.gt(0), total / freedom.maximum(1), f64::NAN);
                if root { variance.sqrt() } else { variance }
            })
        },
    )
}

/// The weighted mean. `weights` has the shape of `x`, or that of its reduced axes in the order named.
#[doc = example!(average(array![1, 5], array![3, 1], ..) => "2.0")]
#[track_caller]
pub fn average(x: impl Operand, weights: impl Operand, axes: impl Axes) -> Array {
    let (operands, selection) = ([x.to_array(), weights.to_array()], axes.selection());
    let named = selection.axes.clone();
    reduction_with("average", operands, selection, named, |named, operands, axes| {
        let [x, mut weights] = to_common_inexact(operands);
        if weights.shape() != x.shape() {
            let named = match named {
                Some(named) => resolve_axes(&named, x.ndim(), x.ty()).or_raise(),
                None => axes.into(),
            };
            require!(
                *weights.shape() == *picked(x.shape(), &named),
                "average: the weights must have the shape of {} or of its axes {named:?}, got {}",
                x.ty(),
                weights.ty()
            );
            let mut order = Vec::from_iter(0..named.len());
            order.sort_by_key(|&own| named[own]);
            weights = lax::broadcast_in_dim(lax::transpose(weights, &order), x.shape(), axes);
        }
        let weights = to_full_precision(&weights);
        in_full_precision(&x, |x| (x * &weights).sum(axes) / weights.sum(axes))
    })
}

/// The options of [`cov_with`].
#[derive(Clone, Debug)]
pub struct Covariance {
    /// Whether each row is a variable, the default, or each column.
    pub rowvar: bool,
    /// What is taken from the count before dividing by it: 1 by default.
    pub ddof: usize,
    /// How many times each observation occurs.
    pub fweights: Option<Array>,
    /// How much each observation matters.
    pub aweights: Option<Array>,
}

impl Default for Covariance {
    fn default() -> Self {
        Self { rowvar: true, ddof: 1, fweights: None, aweights: None }
    }
}

/// The sample covariances of the rows of a matrix, or the sample variance of a vector.
#[doc = example!(cov(array![[1, 2, 3], [6, 4, 2]]) => "[[ 1. -2.]\n [-2.  4.]]")]
#[track_caller]
pub fn cov(x: impl Operand) -> Array {
    cov_with(x, Covariance::default())
}

/// As [`cov`], with options.
#[doc = example!(cov_with(array![1, 5], jnp::Covariance { ddof: 0, ..Default::default() }) => "4.0")]
#[track_caller]
pub fn cov_with(x: impl Operand, options: Covariance) -> Array {
    let Covariance { rowvar, ddof, fweights, aweights } = options;
    let [frequency, importance] = [fweights, aweights].map(|w| w.unwrap_or_else(|| Array::from(1)));
    fused(
        (rowvar, ddof),
        [x.to_array(), frequency, importance],
        |(rowvar, ddof), [x, weights @ ..]| {
            require!(x.ndim() <= 2, "cov: needs a vector or a matrix, got {}", x.ty());
            let x = if x.ndim() < 2 {
                x.reshape([1, x.size()])
            } else if rowvar {
                x
            } else {
                x.t()
            };
            in_full_precision(&x, |x| {
                let length = x.shape()[1];
                let [frequency, importance] = weights.map(|w| {
                    require!(
                        w.ndim() == 0 || w.shape() == [length],
                        "cov: needs a weight for each of {length} observations, got {}",
                        w.ty()
                    );
                    cast(&w.abs(), x.dtype().real(), true).broadcast_to(length)
                });
                let weights = frequency * &importance;
                let total = weights.sum(..);
                let centred = &x - (&x * &weights).sum(Keep(1)) / &total;
                let freedom = &total - ddof * (&weights * importance).sum(..) / &total;
                let covariances = centred.matmul((&centred * weights).conj().t()) / freedom;
                if x.shape()[0] == 1 { covariances.reshape(()) } else { covariances }
            })
        },
    )
}

/// The Pearson correlations of the rows of a matrix. For two vectors, [`stack`](crate::jnp::stack) them.
#[doc = example!(corrcoef(array![[1, 2, 3], [6, 4, 2]]) => "[[ 1. -1.]\n [-1.  1.]]")]
#[track_caller]
pub fn corrcoef(x: impl Operand) -> Array {
    fused((), [x.to_array()], |(), [x]| {
        in_full_precision(&x, |x| {
            let covariances = cov(x);
            if covariances.ndim() == 0 {
                // 1, or NaN for a constant.
                return &covariances / covariances.abs();
            }
            let length = covariances.shape()[0];
            let diagonal = covariances.flatten().get(crate::jnp::step(.., length + 1));
            let deviations = diagonal.real().sqrt();
            let correlations = covariances / deviations.expand_dims(1) / deviations;
            on_each_part(&correlations, |part| part.clip(-1, 1))
        })
    })
}

methods! {
    mean(axes: impl Axes) => mean;
    var(axes: impl Axes) => var;
    std(axes: impl Axes) => std;
}
