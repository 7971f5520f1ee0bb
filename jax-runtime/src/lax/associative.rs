//! Reductions and running totals by an associative function, as balanced trees of whole-array steps.

use super::{add, bitwise_and, bitwise_not, bitwise_or, cast, concatenate, eq, exp, gt, is_finite};
use super::{check_axis, log1p, pad, reshape, rev, select, slice_axis, sub, transpose};
use crate::dtype::Scalar;
use crate::error::{OrRaise, on_behalf_of_caller, require};
use crate::ir::{Padding, Sequences, Span};
use crate::jit::{apply, fused};
use crate::shape::{concatenated, joined, other_axes, picked};
use crate::trace::Region;
use crate::tree::{self, OwnedTree, Walker, cloned_leaves};
use crate::{Array, DType, Operand, vmap_at};

type Combine<'a> = &'a mut dyn FnMut(&[Array], &[Array]) -> Vec<Array>;

/// Runs `body` as one program, even when eager.
#[track_caller]
fn staged(operands: &[Array], body: &mut dyn FnMut(Vec<Array>) -> Vec<Array>) -> Vec<Array> {
    on_behalf_of_caller(|| {
        let mut region = Region::open();
        let results = body(region.inputs(operands.iter().map(|x| &x.spec)));
        let closed = region.close(&results).or_raise();
        apply(
            &closed.graph,
            &Vec::from_iter(closed.captures.iter().chain(operands)),
            &closed.results,
        )
    })
}

/// Applies the user's function to leaves, and checks that it keeps their structure and types.
fn combine_trees<T: OwnedTree>(
    name: &str,
    like: &T,
    [x, y]: [&[Array]; 2],
    combine: impl FnOnce(&T, &T) -> T,
) -> Vec<Array> {
    let result =
        combine(&tree::with_leaves(like, x.to_vec()), &tree::with_leaves(like, y.to_vec()));
    check_structure(name, like, &result);
    let results = cloned_leaves(&result);
    let types = |leaves: &[Array]| joined(leaves.iter().map(Array::ty), ", ");
    require!(
        results.iter().map(Array::ty).eq(x.iter().map(Array::ty)),
        "{name}: the function must keep the types {}, got {}",
        types(x),
        types(&results)
    );
    results
}

#[track_caller]
fn check_structure<T: OwnedTree>(name: &str, like: &T, other: &T) {
    Walker::over(like)
        .structure()
        .check(&Walker::over(other))
        .map_err(|e| e.context(name))
        .or_raise();
}

/// Reduces a tree of arrays of one shape over `axes`. `combine` is associative, and takes trees of
/// scalars, the earlier on the left. `initial` comes once, before the first element.
///
/// ```
/// use jax::prelude::*;
///
/// let (values, labels) = (array![3.0, 9.0, 4.0], array![10, 20, 30]);
/// let initial = (Array::from(f32::MIN), Array::from(-1));
/// let (_, label) = lax::reduce(&(values, labels), &initial, &[0], |a, b| {
///     tree::map2(a, b, |x, y| lax::select(a.0.ge(&b.0), x, y))
/// });
/// assert_eq!(label.to_string(), "20");
/// ```
#[track_caller]
pub fn reduce<T: OwnedTree>(
    operands: &T,
    initial: &T,
    axes: &[usize],
    mut combine: impl FnMut(&T, &T) -> T,
) -> T {
    check_structure("reduce", operands, initial);
    let leaves = [cloned_leaves(operands), cloned_leaves(initial)].concat();
    let results = staged(&leaves, &mut |leaves| {
        let (arrays, initial) = leaves.split_at(leaves.len() / 2);
        reduce_leaves(arrays, initial, axes, &mut |x, y| {
            combine_trees("reduce", operands, [x, y], &mut combine)
        })
    });
    tree::with_leaves(operands, results)
}

fn reduce_leaves(
    arrays: &[Array],
    initial: &[Array],
    axes: &[usize],
    combine: Combine,
) -> Vec<Array> {
    let Some(first) = arrays.first() else { return Vec::new() };
    for (x, start) in arrays.iter().zip(initial) {
        let (ty, first) = (x.ty(), first.ty());
        require!(
            ty.shape == first.shape,
            "reduce: the operands must have one shape, got {first} and {ty}"
        );
        require!(
            start.ndim() == 0 && (start.dtype() == x.dtype() || start.adapts_to(x.dtype())),
            "reduce: the initial value for {ty} must be a scalar of its dtype, got {}",
            start.ty()
        );
    }
    let others = other_axes(first.ndim(), axes);
    require!(
        others.len() + axes.len() == first.ndim(),
        "reduce: {axes:?} must be distinct axes of {}",
        first.ty()
    );
    let (axes, shape) = (other_axes(first.ndim(), &others), picked(first.shape(), &others));
    let mut length = picked(first.shape(), &axes).iter().product();
    let width: usize = shape.iter().product();
    let mut combine_rows = |x: &[Array], y: &[Array]| {
        vmap_at((x, y), |rows| vmap_at(rows, |(x, y): (Vec<_>, Vec<_>)| combine(&x, &y)))
    };

    let order = concatenated(&[&axes, &others]);
    let mut rows = each(arrays, |x| reshape(transpose(x, &order), &[length, width]));
    while length > 1 {
        let pairs = length / 2;
        let [even, odd] = [0, 1].map(|start| {
            each(&rows, |x| slice_axis(x, 0, Span { start, length: pairs, stride: 2 }))
        });
        let mut combined = combine_rows(&even, &odd);
        if length % 2 == 1 {
            for (x, all) in combined.iter_mut().zip(&rows) {
                *x = concatenate(
                    &[x.clone(), slice_axis(all, 0, Span::contiguous(length - 1, 1))],
                    0,
                );
            }
        }
        (rows, length) = (combined, length.div_ceil(2));
    }
    let start = |(x, start): (&Array, _)| {
        super::broadcast(super::adopt(start, x.dtype(), x.is_weak()), &[1, width])
    };
    let start: Vec<_> = arrays.iter().zip(initial).map(start).collect();
    each(&if length == 0 { start } else { combine_rows(&start, &rows) }, |x| reshape(x, &shape))
}

fn each(arrays: &[Array], f: impl FnMut(&Array) -> Array) -> Vec<Array> {
    arrays.iter().map(f).collect()
}

/// The running totals of a tree of arrays along `axis`, from its end if `reverse`, in a logarithmic
/// number of steps. `combine` is associative. It takes two slices along the axis, the one that is
/// reached first on the left, and combines them position by position.
///
/// ```
/// use jax::prelude::*;
///
/// // The recurrence h = a * h + b, for every step at once.
/// let steps = (array![2, 2, 2], array![1, 1, 1]);
/// let (_, h) = lax::associative_scan(&steps, 0, false, |(a, b), (c, d)| (a * c, b * c + d));
/// assert_eq!(h.to_string(), "[1 3 7]");
/// ```
#[track_caller]
pub fn associative_scan<T: OwnedTree>(
    elements: &T,
    axis: usize,
    reverse: bool,
    mut combine: impl FnMut(&T, &T) -> T,
) -> T {
    let results = staged(&cloned_leaves(elements), &mut |leaves| {
        scan_leaves(&leaves, axis, reverse, &mut |x, y| {
            combine_trees("associative_scan", elements, [x, y], &mut combine)
        })
    });
    tree::with_leaves(elements, results)
}

fn scan_leaves(arrays: &[Array], axis: usize, reverse: bool, combine: Combine) -> Vec<Array> {
    let Some(first) = arrays.first() else { return Vec::new() };
    let length = check_axis("associative_scan", first, axis);
    for x in arrays {
        require!(
            x.shape().get(axis) == Some(&length),
            "associative_scan: the arrays must have one length on axis {axis}, got {} and {}",
            first.ty(),
            x.ty()
        );
    }
    let orient = |arrays: &[Array]| each(arrays, |x| rev(x, reverse.then_some(axis).as_slice()));
    orient(&Leaves { axis, combine }.scan(&orient(arrays), length))
}

struct Leaves<'a> {
    axis: usize,
    combine: Combine<'a>,
}

impl Sequences for Leaves<'_> {
    type Sequence = Vec<Array>;

    fn slice(&mut self, arrays: &Vec<Array>, span: Span) -> Vec<Array> {
        each(arrays, |x| slice_axis(x, self.axis, span))
    }

    fn combine(&mut self, earlier: &Vec<Array>, later: &Vec<Array>) -> Vec<Array> {
        (self.combine)(earlier, later)
    }

    fn merge(&mut self, parts: [(&Vec<Array>, Padding); 2]) -> Vec<Array> {
        let [first, second] = parts.map(|(arrays, Padding { low, high, interior })| {
            each(arrays, |x| {
                let mut padding = vec![(0, 0, 0); x.ndim()];
                padding[self.axis] = (low, high, interior);
                // Adding a negative zero changes nothing, not even a zero's sign.
                pad(x, Array::from_scalar(Scalar::from_f64(x.dtype(), -0.0), true), &padding)
            })
        });
        let join = |(x, y): (Array, _)| {
            if x.dtype() == DType::Bool { bitwise_or(x, y) } else { add(x, y) }
        };
        first.into_iter().zip(second).map(join).collect()
    }
}

/// `log(cumsum(exp(x)))` along `axis`, from its end if `reverse`, without overflow.
///
/// ```
/// use jax::prelude::*;
///
/// let totals = lax::cumlogsumexp(array![100.0, 100.0], 0, false);
/// assert_eq!(format!("{:.3}", totals.get(1)), "100.693");
/// ```
#[track_caller]
pub fn cumlogsumexp(x: impl Operand, axis: usize, reverse: bool) -> Array {
    fused((axis, reverse), [x.to_array()], |(axis, reverse), [x]| {
        require!(
            x.dtype().is_float(),
            "cumlogsumexp: needs a floating-point dtype, got {}",
            x.ty()
        );
        check_axis("cumlogsumexp", &x, axis);
        let wide = cast(&x, x.dtype().promote(DType::F32), false);
        let totals =
            scan_leaves(&[wide], axis, reverse, &mut |x, y| vec![log_add_exp(&x[0], &y[0])]);
        cast(&totals[0], x.dtype(), x.is_weak())
    })
}

fn log_add_exp(x: &Array, y: &Array) -> Array {
    let is_first = gt(x, y);
    let (high, low) = (select(&is_first, x, y), select(is_first, y, x));
    let same_infinity = bitwise_and(eq(x, y), bitwise_not(is_finite(x)));
    add(&high, log1p(exp(select(same_infinity, f64::NEG_INFINITY, sub(low, &high)))))
}
