//! Whole matrices of derivatives: a linear map applied to every basis vector at once.

use std::borrow::Borrow;

use super::function::{Site, check_inexact, operands, specs_of};
use crate::error::{Result, ensure};
use crate::ir::{Builder, CompareOp, Graph, Span, Value};
use crate::shape::concatenated;
use crate::sharding::cotangents;
use crate::trace::Closed;
use crate::transform::batch::{Batch, Lanes};
use crate::transform::jvp::{Dual, jvp};
use crate::transform::linearize::{linearize, pull_back};
use crate::tree::{self, Tree};
use crate::{Array, ArrayType, DType};

/// Applies `map`, which takes `shared` and then arrays of `types`, to each vector of the basis of
/// those arrays taken together. Each result has one row for each basis vector.
fn on_basis(
    b: &mut Builder,
    map: &Graph,
    shared: &[Value],
    types: &[ArrayType],
) -> Result<Vec<Value>> {
    let batch = Batch(types.iter().map(ArrayType::size).sum());
    let mut arguments: Vec<_> = shared.iter().copied().map(Lanes::shared).collect();
    let mut offset = 0;
    for ty in types {
        let [rows, columns] = [0, 1].map(|axis| b.iota(DType::I32, &[batch.0, ty.size()], axis));
        let diagonal = b.sub(rows, columns);
        let is_one = b.compare_with(CompareOp::Eq, diagonal, offset as f64);
        let vectors = b.convert(is_one, ty.dtype);
        arguments.push(Lanes::batched(b.reshape(vectors, ty.stacked(batch.0).shape())));
        offset += ty.size();
    }
    let results = batch.apply(b, map, &arguments)?;
    Ok(batch.spread_all(b, &results))
}

/// Emits the Jacobian of a function with one result, in each input after the captures.
type Jacobian = fn(&mut Builder, &Closed, &[Value]) -> Result<Vec<Value>>;

fn by_columns(b: &mut Builder, closed: &Closed, inputs: &[Value]) -> Result<Vec<Value>> {
    let (types, result) = (b.types(&inputs[closed.captures.len()..]), &closed.results[0].ty);
    ensure!(
        types.iter().all(|ty| ty.dtype.is_float()),
        "the argument must be real; use `jvp` for a complex one"
    );
    let push_forward = b.subgraph(&[b.types(inputs), types.clone()].concat(), |b, all| {
        let results = jvp(
            b,
            &closed.graph,
            &Dual::after_constants(&all[..inputs.len()], &all[inputs.len()..]),
        )?;
        Ok(vec![results[0].tangent_or_zeros(b)])
    })?;
    let (columns, mut offset) = (on_basis(b, &push_forward, inputs, &types)?[0], 0);
    let block = |ty: &ArrayType| {
        let own = b.slice_axis(columns, 0, Span::contiguous(offset, ty.size()));
        offset += ty.size();
        let own = b.move_axis(own, 0, result.ndim());
        b.reshape(own, &concatenated(&[&result.shape, &ty.shape]))
    };
    Ok(types.iter().map(block).collect())
}

fn by_rows(b: &mut Builder, closed: &Closed, inputs: &[Value]) -> Result<Vec<Value>> {
    let result = &closed.results[0].ty;
    ensure!(
        result.dtype.is_float(),
        "the function must give a real floating-point array, got {result}; use `vjp`"
    );
    let point = linearize(b, &closed.graph, inputs, closed.captures.len(), 1)?;
    let shared = [&point.outputs[..1], &point.residuals].concat();
    let count = shared.len();
    let types = [b.types(&shared), vec![result.clone()]].concat();
    let backward = b.subgraph(&types, |b, all| {
        let seed = cotangents::part(b, all[count], all[0]);
        pull_back(b, &point.linear, &all[1..count], &[seed])
    })?;
    let parts = on_basis(b, &backward, &shared, &types[count..])?;
    let parts = parts.into_iter().zip(&inputs[closed.captures.len()..]);
    let rows = Vec::from_iter(parts.map(|(part, &x)| cotangents::total(b, part, x)));
    Ok(rows
        .into_iter()
        .map(|rows| b.reshape(rows, &concatenated(&[&result.shape, &b.shape(rows)[1..]])))
        .collect())
}

fn jacobian<X: Tree + ?Sized>(
    site: Site,
    emit: Jacobian,
    x: &X,
    f: impl FnOnce(&X::Owned) -> Array,
) -> X::Owned {
    site.unwrap(check_inexact(x));
    let (closed, _) = site.record(x, |x| f(&x));
    tree::with_leaves(
        x,
        site.apply(&operands(&closed, x), &specs_of(x), |b, inputs| emit(b, &closed, inputs)),
    )
}

/// The Jacobian by forward mode, which suits a function with more outputs than inputs.
///
/// It has the structure of the argument. Each leaf has the result's axes, then its own.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(jacfwd(|x: &Array| x.cumsum(0))(&array![1.0, 2.0]).to_string(), "[[1. 0.]\n [1. 1.]]");
/// ```
#[track_caller]
pub fn jacfwd<P: ?Sized, X>(f: impl Fn(&P) -> Array) -> impl Fn(&X) -> X::Owned
where
    X: Tree<Owned: Borrow<P>> + ?Sized,
{
    let site = Site::new("jacfwd");
    move |x| jacobian(site, by_columns, x, |x| f(x.borrow()))
}

/// As [`jacfwd`], by reverse mode, which suits a function with more inputs than outputs.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(jacrev(|x: &Array| x * x)(&array![1.0, 2.0]).to_string(), "[[2. 0.]\n [0. 4.]]");
/// ```
#[track_caller]
pub fn jacrev<P: ?Sized, X>(f: impl Fn(&P) -> Array) -> impl Fn(&X) -> X::Owned
where
    X: Tree<Owned: Borrow<P>> + ?Sized,
{
    let site = Site::new("jacrev");
    move |x| jacobian(site, by_rows, x, |x| f(x.borrow()))
}

/// The second derivatives: the result's axes, then the argument's twice.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(hessian(|x: &Array| x.prod(..))(&array![2.0, 3.0]).to_string(), "[[0. 1.]\n [1. 0.]]");
/// ```
#[track_caller]
pub fn hessian(f: impl Fn(&Array) -> Array) -> impl Fn(&Array) -> Array {
    let site = Site::new("hessian");
    move |x| jacobian(site, by_columns, x, |x| jacobian(site, by_rows, x, &f))
}
