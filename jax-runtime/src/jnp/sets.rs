//! Distinct elements, and arrays as sets.
//!
//! Each function sorts its elements and marks those that it keeps, then counts the marks unless it
//! was given a size, and gathers the marked elements.

use super::arguments::{axis_of, index_dtype_for, listed, part};
use super::searching::{gathered, positions};
use super::{SizeOptions, concatenate, moveaxis, ones_with, searchsorted, unstack, zeros_like};
use crate::array::Arrays;
use crate::error::on_behalf_of_caller;
use crate::jit::{fused, fused_list, fused_many};
use crate::{Array, DType, Operand, lax};

/// [`isin`] compares with each member of a set up to this size, and searches a larger one.
const MOST_COMPARED: usize = 32;

/// How [`unique_with`] and [`unique_all_with`] work. They also take what converts to [`SizeOptions`].
#[derive(Clone, Debug)]
pub struct UniqueOptions {
    /// Finds distinct slices along this axis. By default the array is flattened.
    pub axis: Option<isize>,
    /// Whether all NaNs count as one element, as by default.
    pub equal_nan: bool,
    /// The number of elements in the result.
    pub size: SizeOptions,
}

impl Default for UniqueOptions {
    fn default() -> Self {
        SizeOptions::default().into()
    }
}

impl<S: Into<SizeOptions>> From<S> for UniqueOptions {
    fn from(size: S) -> Self {
        Self { axis: None, equal_nan: true, size: size.into() }
    }
}

/// Sorts `x` along its first axis. Gives the sorted slices, whether each differs from the one
/// before, and the indices that they had if `with_order`.
fn runs(x: &Array, equal_nan: bool, with_order: bool) -> Arrays {
    let (length, width) = (x.shape()[0], x.shape()[1..].iter().product());
    let order = lax::iota(index_dtype_for(length), length);
    let (sorted, order) = if x.ndim() == 1 {
        let mut sorted = lax::sort(&[x.clone(), order][..=usize::from(with_order)], 0, 1);
        (sorted.remove(0), sorted.pop())
    } else {
        let keys = [unstack(x.reshape([length, width]), 1), vec![order]].concat();
        let order = lax::sort(&keys, 0, width.max(1)).remove(width);
        (x.get(&order), with_order.then_some(order))
    };
    let rows = sorted.reshape([length, width]);
    let (earlier, later) = (rows.get(..-1), rows.get(1..));
    let differs = earlier.ne(&later) & !(earlier.is_nan() & later.is_nan() & equal_nan);
    let is_first = concatenate([ones_with(length.min(1), DType::Bool), differs.any(1)], 0);
    [sorted, is_first].into_iter().chain(order).collect()
}

/// The slices of `sorted` along its first axis that `is_kept` marks.
#[track_caller]
fn kept(name: &str, sorted: Array, is_kept: Array, options: &SizeOptions) -> Array {
    let parameters = (options.size_for(name, &is_kept), options.fill_value.is_some());
    fused(
        parameters,
        [sorted, is_kept, options.fill(name)],
        |(size, has_fill), [sorted, is_kept, fill]| {
            let places = positions(&is_kept, size);
            let smallest = || gathered(&sorted, &places.get(..1), 0, &fill);
            gathered(&sorted, &places, 0, &if has_fill { fill.clone() } else { smallest() })
        },
    )
}

/// The distinct elements or slices, followed by the results of [`runs`] but the first.
#[track_caller]
fn distinct(name: &str, x: &Array, options: &UniqueOptions, with_order: bool) -> Arrays {
    let axis = on_behalf_of_caller(|| options.axis.map(|axis| axis_of(name, x, axis)));
    let parameters = (axis, options.equal_nan, with_order);
    let mut results =
        fused_many(parameters, std::slice::from_ref(x), |(axis, equal_nan, with_order), x| {
            runs(
                &axis.map_or_else(|| x[0].flatten(), |axis| moveaxis(&x[0], axis, 0)),
                equal_nan,
                with_order,
            )
        });
    let values = kept(name, results[0].clone(), results[1].clone(), &options.size);
    results[0] = moveaxis(values, 0, axis.unwrap_or(0));
    results
}

/// The distinct elements of `x`, in increasing order. All NaNs count as one.
///
/// ```
/// assert_eq!(jax::jnp::unique(jax::array![3, 1, 3, 2]).to_string(), "[1 2 3]");
/// ```
#[track_caller]
pub fn unique(x: impl Operand) -> Array {
    unique_with(x, UniqueOptions::default())
}

/// [`unique`] with options. With a size it can be traced.
///
/// ```
/// assert_eq!(jax::jnp::unique_with(jax::array![3, 1, 3], (3, 0)).to_string(), "[1 3 0]");
/// ```
#[track_caller]
pub fn unique_with(x: impl Operand, options: impl Into<UniqueOptions>) -> Array {
    distinct("unique", &x.to_array(), &options.into(), false).remove(0)
}

/// The array API standard counts each NaN as distinct.
fn standard() -> UniqueOptions {
    UniqueOptions { equal_nan: false, ..UniqueOptions::default() }
}

/// [`unique`], but each NaN is distinct.
///
/// ```
/// assert_eq!(jax::jnp::unique_values(jax::array![3, 1, 3]).to_string(), "[1 3]");
/// ```
#[track_caller]
pub fn unique_values(x: impl Operand) -> Array {
    unique_with(x, standard())
}

/// The [`unique_values`], and how often each occurs.
///
/// ```
/// let (values, counts) = jax::jnp::unique_counts(jax::array![3, 1, 3]);
/// assert_eq!(format!("{values} {counts}"), "[1 3] [1 2]");
/// ```
#[track_caller]
pub fn unique_counts(x: impl Operand) -> (Array, Array) {
    let (values, _, _, counts) = unique_all(x);
    (values, counts)
}

/// The [`unique_values`], and the indices into them that give `x` back.
///
/// ```
/// let (values, inverse) = jax::jnp::unique_inverse(jax::array![3, 1, 3]);
/// assert_eq!(format!("{values} {inverse}"), "[1 3] [1 0 1]");
/// ```
#[track_caller]
pub fn unique_inverse(x: impl Operand) -> (Array, Array) {
    let (values, _, inverse, _) = unique_all(x);
    (values, inverse)
}

/// The [`unique_values`], where each first occurs, the indices into them that give `x` back, and
/// how often each occurs.
///
/// ```
/// let (values, first, inverse, counts) = jax::jnp::unique_all(jax::array![3, 1, 3]);
/// assert_eq!(format!("{values} {first} {inverse} {counts}"), "[1 3] [1 0] [1 0 1] [1 2]");
/// ```
#[track_caller]
pub fn unique_all(x: impl Operand) -> (Array, Array, Array, Array) {
    unique_all_with(x, standard())
}

/// [`unique_all`] with options. With a size it can be traced, and padding has a count of zero.
///
/// ```
/// let (.., counts) = jax::jnp::unique_all_with(jax::array![3, 1, 3], 3);
/// assert_eq!(counts.to_string(), "[1 2 0]");
/// ```
#[track_caller]
pub fn unique_all_with(
    x: impl Operand,
    options: impl Into<UniqueOptions>,
) -> (Array, Array, Array, Array) {
    let (x, options) = (x.to_array(), options.into());
    let found = distinct("unique_all", &x, &options, true);
    let size = found[0].shape()[options.axis.map_or(0, |axis| axis_of("unique_all", &x, axis))];
    let facts = fused_many(size, &found[1..], |size, operands| {
        let (is_first, order) = (&operands[0], &operands[1]);
        let bounds = positions(is_first, size.saturating_add(1));
        let (starts, ends) = (part(&bounds, 0, 0..size), bounds.get(1..));
        let first = gathered(order, &starts, 0, &order.get(..1).sum(0));
        let ranks = is_first.astype(order.dtype()).cumsum(0) - 1;
        Arrays::from_iter([
            first,
            zeros_like(order).at(order).unique_indices().set(ranks),
            ends - starts,
        ])
    });
    let inverse =
        if options.axis.is_none() { facts[1].reshape(x.shape()) } else { facts[1].clone() };
    (found[0].clone(), facts[0].clone(), inverse, facts[2].clone())
}

/// Whether each element of `x` equals one of `members`.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(jnp::isin(array![1, 2, 3], array![3, 1]).to_vec::<bool>()?, [true, false, true]);
/// # Ok::<(), jax::Error>(())
/// ```
#[track_caller]
pub fn isin(x: impl Operand, members: impl Operand) -> Array {
    fused_list((), &listed("isin", [x.unsettled(), members.unsettled()]), |(), operands| {
        let (x, members) = (&operands[0], operands[1].flatten());
        if members.size().min(x.size()) <= MOST_COMPARED {
            return x.expand_dims(-1).eq(members).any(-1);
        }
        let members = members.sort(0);
        members.get(searchsorted(&members, x)).eq(x)
    })
}

/// The distinct elements of `x` in order, and which of them are, or are not, in `y`.
fn marked(x: &Array, y: &Array, wanted: bool) -> Arrays {
    let mut runs = runs(x, true, false);
    runs[1] = &runs[1] & isin(&runs[0], y).eq(wanted);
    runs
}

/// Keeps the elements that `mark` sorts and marks, given two vectors of one dtype.
#[track_caller]
fn combined(
    name: &str,
    mut operands: [Array; 2],
    options: &SizeOptions,
    mark: fn(Array, Array) -> Arrays,
) -> Array {
    lax::adopt_numbers(&mut operands, lax::Excess::Refused);
    let marked = fused_many(mark, &operands, |mark, operands| {
        let dtype = lax::promoted(operands).dtype;
        let [x, y] = [0, 1].map(|i| lax::cast(&operands[i], dtype, false).flatten());
        mark(x, y)
    });
    kept(name, marked[0].clone(), marked[1].clone(), options)
}

macro_rules! operations {
    ($(
        $(#[$doc:meta])* $name:ident = $result:literal, $with:ident = $padded:literal,
        |$x:ident, $y:ident| $mark:expr $(, fill $fill:literal)?;
    )*) => {$(
        $(#[$doc])*
        ///
        /// ```
        /// use jax::prelude::*;
        #[doc = concat!("let set = jnp::", stringify!($name), "(array![3, 1, 3], array![2, 3]);")]
        #[doc = concat!("assert_eq!(set.to_string(), \"", $result, "\");")]
        /// ```
        #[track_caller]
        pub fn $name(x: impl Operand, y: impl Operand) -> Array {
            $with(x, y, SizeOptions::default())
        }

        #[doc = concat!("[`", stringify!($name), "`] with a size, so that it can be traced.")]
        ///
        /// ```
        /// use jax::prelude::*;
        #[doc = concat!("let set = jnp::", stringify!($with), "(array![3, 1, 3], array![2, 3], (4, 0));")]
        #[doc = concat!("assert_eq!(set.to_string(), \"", $padded, "\");")]
        /// ```
        #[track_caller]
        pub fn $with(x: impl Operand, y: impl Operand, options: impl Into<SizeOptions>) -> Array {
            let options: SizeOptions = options.into();
            $(let options = SizeOptions { fill_value: options.fill_value.or(Some($fill.into())), ..options };)?
            combined(stringify!($name), [x.unsettled(), y.unsettled()], &options, |$x, $y| $mark)
        }
    )*};
}

operations! {
    /// The distinct elements that are in either array, in increasing order.
    union1d = "[1 2 3]", union1d_with = "[1 2 3 0]",
    |x, y| runs(&concatenate([x, y], 0), true, false);
    /// The distinct elements that are in both arrays, in increasing order.
    intersect1d = "[3]", intersect1d_with = "[3 0 0 0]", |x, y| marked(&x, &y, true);
    /// The distinct elements of `x` that are not in `y`, in increasing order.
    setdiff1d = "[1]", setdiff1d_with = "[1 0 0 0]", |x, y| marked(&x, &y, false), fill 0;
    /// The distinct elements that are in just one of the arrays, in increasing order.
    setxor1d = "[1 2]", setxor1d_with = "[1 2 0 0]", |x, y| {
        let sides = [marked(&x, &y, false), marked(&y, &x, false)];
        lax::sort(&[0, 1].map(|i| concatenate([&sides[0][i], &sides[1][i]], 0)), 0, 1).into()
    };
}
