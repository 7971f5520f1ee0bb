//! Mapping a function over an axis, as one program on whole arrays.

use std::borrow::Borrow;

use super::function::{Site, operands};
use crate::array::Spec;
use crate::axes::resolve_axis;
use crate::error::{Result, ensure, error};
use crate::shape::{Dims, without};
use crate::trace::Closed;
use crate::transform::batch::{Batch, Lanes};
use crate::tree::{self, OwnedTree, Tree};
use crate::{Array, ArrayType, Shape};

/// The mapped axis of each array, given one for all or one for each. They have `extra` more axes
/// than `types` say.
fn mapped_axes(axes: &[i128], types: &[&ArrayType], extra: usize) -> Result<Dims> {
    ensure!(
        axes.len() == 1 || axes.len() == types.len(),
        "{axes:?} must be one axis, or one for each of {} arrays",
        types.len()
    );
    let resolve = |(ty, &axis): (&&ArrayType, &i128)| {
        ensure!(
            ty.ndim() + extra > 0,
            "needs an axis to map over, got {ty}; let the function capture what is not mapped"
        );
        resolve_axis(axis, ty.ndim() + extra, ty)
    };
    types.iter().zip(axes.iter().cycle()).map(resolve).collect()
}

/// The axes that `leaves` are mapped over, their one length, and the type of one lane of each leaf.
fn lanes_of(leaves: &[&Array], axes: &[i128]) -> Result<(Dims, Batch, Vec<Spec>)> {
    let first = leaves.first().ok_or_else(|| error!(Type, "there must be an array to map over"))?;
    let axes = mapped_axes(axes, &leaves.iter().map(|leaf| leaf.ty()).collect::<Vec<_>>(), 0)?;
    let (length, mut specs) = (first.shape()[axes[0]], Vec::new());
    for (leaf, &axis) in leaves.iter().zip(&axes) {
        ensure!(
            leaf.shape()[axis] == length,
            "the mapped axes must have one length, got {} and {}",
            first.ty(),
            leaf.ty()
        );
        specs.push(leaf.spec.with_shape(&without(leaf.shape(), &[axis])));
    }
    Ok((axes, Batch(length), specs))
}

#[track_caller]
fn apply_batched(
    site: Site,
    closed: &Closed,
    operands: &[&Array],
    batch: Batch,
    in_axes: &[usize],
    out_axes: &[i128],
) -> Vec<Array> {
    site.apply(operands, &closed.results, |b, inputs| {
        let out_axes = mapped_axes(
            out_axes,
            &closed.results.iter().map(|spec| &spec.ty).collect::<Vec<_>>(),
            1,
        )?;
        let (captures, mapped) = inputs.split_at(closed.captures.len());
        let mut arguments: Vec<_> = captures.iter().copied().map(Lanes::shared).collect();
        arguments.extend(
            mapped.iter().zip(in_axes).map(|(&x, &axis)| Lanes::batched(b.move_axis(x, axis, 0))),
        );
        let results = batch.apply(b, &closed.graph, &arguments)?;
        let results = batch.spread_all(b, &results);
        Ok(results.into_iter().zip(out_axes).map(|(y, axis)| b.move_axis(y, 0, axis)).collect())
    })
}

#[track_caller]
fn map_lanes<X: Tree + ?Sized, Y: OwnedTree>(
    site: Site,
    xs: &X,
    [in_axes, out_axes]: [&[i128]; 2],
    f: impl FnOnce(X::Owned) -> Y,
) -> Y {
    let (in_axes, batch, specs) = site.unwrap(lanes_of(&tree::leaves(xs), in_axes));
    let (closed, y) = site.record_as(xs, &specs, f);
    tree::with_leaves(
        &y,
        apply_batched(site, &closed, &operands(&closed, xs), batch, &in_axes, out_axes),
    )
}

/// Turns a function of one example into a function of a batch, along the first axis of every leaf.
///
/// What is the same for all the examples is captured. Each example may take its own branches and
/// leave loops in its own time.
///
/// ```
/// use jax::prelude::*;
///
/// let squared_norms = vmap(|x: &Array| x.dot(x));
/// assert_eq!(squared_norms(&array![[1, 2], [3, 4]]).to_string(), "[ 5 25]");
/// ```
///
/// # Panics
///
/// The returned function panics unless the leaves have first axes of one length.
#[track_caller]
pub fn vmap<P: ?Sized, X, Y: OwnedTree>(f: impl Fn(&P) -> Y) -> impl Fn(&X) -> Y
where
    X: Tree<Owned: Borrow<P>> + ?Sized,
{
    vmap_over(0, 0, f)
}

/// As [`vmap`], over `in_axes` of the argument and into `out_axes` of the result. Each is one axis
/// for all the leaves, or one for each leaf.
///
/// ```
/// use jax::prelude::*;
///
/// let column_sums = jax::vmap_over(1, 0, |column: &Array| column.sum(..));
/// assert_eq!(column_sums(&array![[1, 2], [3, 4]]).to_string(), "[4 6]");
/// ```
#[track_caller]
pub fn vmap_over<P: ?Sized, X, Y: OwnedTree>(
    in_axes: impl Shape,
    out_axes: impl Shape,
    f: impl Fn(&P) -> Y,
) -> impl Fn(&X) -> Y
where
    X: Tree<Owned: Borrow<P>> + ?Sized,
{
    let (site, in_axes, out_axes) = (Site::new("vmap"), in_axes.integers(), out_axes.integers());
    move |xs| map_lanes(site, xs, [&in_axes, &out_axes], |x| f(x.borrow()))
}

/// Maps `f` over the first axis of `xs`. Unlike that of [`vmap`], the closure needs no type
/// annotation and owns its example, so it can consume a key.
///
/// ```
/// use jax::prelude::*;
///
/// let keys = random::split_many(random::key(0), 3);
/// assert_eq!(vmap_at(keys, |key| random::normal(key, [2])).shape(), [3, 2]);
/// ```
#[track_caller]
pub fn vmap_at<X: Tree, Y: OwnedTree>(xs: X, f: impl FnOnce(X::Owned) -> Y) -> Y {
    map_lanes(Site::new("vmap_at"), &xs, [&[0], &[0]], f)
}
