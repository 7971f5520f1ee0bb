//! Gradients of scalar functions.

use std::borrow::Borrow;

use super::function::{Site, check_inexact, operands, specs_of};
use crate::Array;
use crate::array::Spec;
use crate::error::error;
use crate::sharding::cotangents;
use crate::trace::Closed;
use crate::transform::linearize::{linearize, pull_back};
use crate::tree::{self, OwnedTree, Tree};

/// The results of `closed`, then the gradient of the first in each input after the captures.
#[track_caller]
fn results_and_gradients(
    site: Site,
    closed: &Closed,
    operands: &[&Array],
    inputs: &[Spec],
) -> Vec<Array> {
    site.apply(operands, closed.results.iter().chain(inputs), |b, arguments| {
        let ty = &closed.results[0].ty;
        if ty.ndim() > 0 || !ty.dtype.is_float() {
            return Err(error!(Type, "the function must give a floating-point scalar, got {ty}; reduce it, or use `vjp` or `jacrev`"));
        }
        let point = linearize(b, &closed.graph, arguments, closed.captures.len(), 1)?;
        let one = b.full(ty, 1.0);
        let seed = cotangents::part(b, one, point.outputs[0]);
        let parts = pull_back(b, &point.linear, &point.residuals, &[seed])?;
        let parts = parts.into_iter().zip(&arguments[closed.captures.len()..]);
        let gradients = parts.map(|(part, &x)| cotangents::total(b, part, x));
        Ok(point.outputs.into_iter().chain(gradients).collect())
    })
}

#[track_caller]
fn differentiate<X: Tree + ?Sized, Aux: OwnedTree>(
    site: Site,
    x: &X,
    f: impl FnOnce(&X::Owned) -> (Array, Aux),
) -> ((Array, Aux), X::Owned) {
    site.unwrap(check_inexact(x));
    let (closed, y) = site.record(x, |x| f(&x));
    tree::with_leaves(
        &(&y, x),
        results_and_gradients(site, &closed, &operands(&closed, x), &specs_of(x)),
    )
}

/// The gradient of a function from a tree of arrays to a floating-point scalar.
///
/// Several arguments are a tuple, and what is not differentiated is captured. The gradient has the
/// structure of the argument, in its owned form.
///
/// ```
/// use jax::prelude::*;
///
/// let slope = grad(|x: &Array| (x * x).sum(..));
/// assert_eq!(slope(&array![1.0, 3.0]).to_string(), "[2. 6.]");
/// ```
///
/// # Panics
///
/// The returned function panics if a leaf is not floating-point or complex, or the result is not a
/// real scalar.
#[track_caller]
pub fn grad<P: ?Sized, X>(f: impl Fn(&P) -> Array) -> impl Fn(&X) -> X::Owned
where
    X: Tree<Owned: Borrow<P>> + ?Sized,
{
    let site = Site::new("grad");
    move |x| differentiate(site, x, |x| (f(x.borrow()), ())).1
}

/// As [`grad`], with the function's value too.
///
/// ```
/// use jax::prelude::*;
///
/// let (value, gradient) = value_and_grad(|x: &Array| (x * x).sum(..))(&array![3.0]);
/// assert_eq!((value.to_string(), gradient.to_string()), ("9.0".into(), "[6.]".into()));
/// ```
#[track_caller]
pub fn value_and_grad<P: ?Sized, X>(f: impl Fn(&P) -> Array) -> impl Fn(&X) -> (Array, X::Owned)
where
    X: Tree<Owned: Borrow<P>> + ?Sized,
{
    let site = Site::new("value_and_grad");
    move |x| {
        let ((value, ()), gradient) = differentiate(site, x, |x| (f(x.borrow()), ()));
        (value, gradient)
    }
}

/// As [`grad`], for a function that also gives results that are not differentiated.
///
/// ```
/// use jax::prelude::*;
///
/// let (gradient, largest) = jax::grad_with_aux(|x: &Array| (x.sum(..), x.max(..)))(&array![1.0, 3.0]);
/// assert_eq!((gradient.to_string(), largest.to_string()), ("[1. 1.]".into(), "3.0".into()));
/// ```
#[track_caller]
pub fn grad_with_aux<P: ?Sized, X, Aux: OwnedTree>(
    f: impl Fn(&P) -> (Array, Aux),
) -> impl Fn(&X) -> (X::Owned, Aux)
where
    X: Tree<Owned: Borrow<P>> + ?Sized,
{
    let site = Site::new("grad_with_aux");
    move |x| {
        let ((_, aux), gradient) = differentiate(site, x, |x| f(x.borrow()));
        (gradient, aux)
    }
}

/// As [`value_and_grad`], for a function that also gives results that are not differentiated. The
/// returned function gives `((value, aux), gradient)`.
#[track_caller]
pub fn value_and_grad_with_aux<P: ?Sized, X, Aux: OwnedTree>(
    f: impl Fn(&P) -> (Array, Aux),
) -> impl Fn(&X) -> ((Array, Aux), X::Owned)
where
    X: Tree<Owned: Borrow<P>> + ?Sized,
{
    let site = Site::new("value_and_grad_with_aux");
    move |x| differentiate(site, x, |x| f(x.borrow()))
}

/// The gradient of `f` at `x`. Unlike that of [`grad`], the closure needs no type annotation and
/// may consume what it captures, such as a key.
///
/// ```
/// use jax::prelude::*;
///
/// let key = random::key(0);
/// let noise = grad_at(&jnp::ones([2]), |w| (w * random::normal(key, [2])).sum(..));
/// assert_eq!(format!("{noise:.4}"), "[1.6226 2.0253]");
/// ```
#[track_caller]
pub fn grad_at<X: Tree + ?Sized>(x: &X, f: impl FnOnce(&X::Owned) -> Array) -> X::Owned {
    differentiate(Site::new("grad_at"), x, |x| (f(x), ())).1
}

/// As [`grad_at`], with the function's value too.
#[track_caller]
pub fn value_and_grad_at<X: Tree + ?Sized>(
    x: &X,
    f: impl FnOnce(&X::Owned) -> Array,
) -> (Array, X::Owned) {
    let ((value, ()), gradient) = differentiate(Site::new("value_and_grad_at"), x, |x| (f(x), ()));
    (value, gradient)
}

/// As [`value_and_grad_at`], for a function that also gives results that are not differentiated.
/// Returns `((value, aux), gradient)`.
#[track_caller]
pub fn value_and_grad_with_aux_at<X: Tree + ?Sized, Aux: OwnedTree>(
    x: &X,
    f: impl FnOnce(&X::Owned) -> (Array, Aux),
) -> ((Array, Aux), X::Owned) {
    differentiate(Site::new("value_and_grad_with_aux_at"), x, f)
}
