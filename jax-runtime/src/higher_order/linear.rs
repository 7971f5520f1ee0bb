//! A function's derivative at a point, as a linear map and as that map's transpose.

use std::borrow::Borrow;
use std::sync::Arc;

use super::function::{Site, check_inexact, matching, operands, specs_of};
use crate::Array;
use crate::array::Spec;
use crate::ir::{Builder, Graph};
use crate::jit::apply;
use crate::sharding::cotangents::{self, convert_all};
use crate::trace::Closed;
use crate::transform::jvp::{self as forward, Dual};
use crate::transform::linearize::{self as reverse, pull_back};
use crate::tree::{self, OwnedTree, Tree};

/// The function that [`linearize`] and [`vjp`] return. It can be called any number of times.
pub type LinearMap<From, To> = Box<dyn Fn(&From) -> To + Send + Sync>;

/// Forward mode: the returned function takes a point and a tangent, and gives `f`'s value there
/// with its derivative along the tangent. An integer or boolean result has a tangent of zeros.
///
/// ```
/// use jax::prelude::*;
///
/// let (y, dy) = jvp(|x: &Array| x * x)(&array![3.0], &array![0.5]);
/// assert_eq!((y.to_string(), dy.to_string()), ("[9.]".into(), "[3.]".into()));
/// ```
///
/// # Panics
///
/// The returned function panics if the tangent does not have the point's structure and types.
#[track_caller]
pub fn jvp<P: ?Sized, X, Y: OwnedTree>(f: impl Fn(&P) -> Y) -> impl Fn(&X, &X) -> (Y, Y)
where
    X: Tree<Owned: Borrow<P>> + ?Sized,
{
    let site = Site::new("jvp");
    move |x, tangent| {
        site.unwrap(check_inexact(x));
        let tangents = site.unwrap(matching(x, &specs_of(x), tangent));
        let (closed, y) = site.record(x, |x| f(x.borrow()));
        tree::with_leaves(&(&y, &y), push_forward(site, &closed, operands(&closed, x), &tangents))
    }
}

fn push_forward<'a>(
    site: Site,
    closed: &Closed,
    mut operands: Vec<&'a Array>,
    tangents: &'a [Array],
) -> Vec<Array> {
    let primals = operands.len();
    operands.extend(tangents);
    site.apply(&operands, closed.results.iter().chain(&closed.results), |b, inputs| {
        let results = forward::jvp(
            b,
            &closed.graph,
            &Dual::after_constants(&inputs[..primals], &inputs[primals..]),
        )?;
        let tangents: Vec<_> = results.iter().map(|result| result.tangent_or_zeros(b)).collect();
        Ok(results.iter().map(|result| result.primal).chain(tangents).collect())
    })
}

/// A linear graph together with the residuals that it takes first.
struct Derivative {
    site: Site,
    graph: Arc<Graph>,
    residuals: Vec<Array>,
}

impl Derivative {
    /// Runs `closed`, and returns its results and its derivative.
    fn of(site: Site, closed: &Closed, operands: &[&Array]) -> (Vec<Array>, Self) {
        let mut b = Builder::new(site.location);
        let inputs = b.inputs(&closed.graph.input_types());
        let point = site.unwrap(reverse::linearize(
            &mut b,
            &closed.graph,
            &inputs,
            closed.captures.len(),
            closed.results.len(),
        ));
        let residual_specs: Vec<_> =
            b.types(&point.residuals).into_iter().map(|ty| Spec::new(ty, false)).collect();
        let forward = b.finish([point.outputs, point.residuals].concat());
        let specs = closed.results.iter().chain(&residual_specs);
        let mut results = site.run(|| apply(&forward, operands, specs));
        let residuals = results.split_off(closed.results.len());
        (results, Self { site, graph: point.linear, residuals })
    }

    fn transposed(self) -> Self {
        let count = self.residuals.len();
        let types = [&self.graph.input_types()[..count], &self.graph.output_types()].concat();
        let graph = self.graph.builder().subgraph(&types, |b, inputs| {
            pull_back(b, &self.graph, &inputs[..count], &inputs[count..])
        });
        Self { graph: self.site.unwrap(graph), ..self }
    }

    /// The map between trees like `from` and trees like `to`, which are finished tracers.
    fn into_map<From: OwnedTree, To: OwnedTree>(self, from: From, to: To) -> LinearMap<From, To> {
        Box::new(move |argument| {
            let leaves = self.site.unwrap(matching(&from, &specs_of(&from), argument));
            let operands = Vec::from_iter(self.residuals.iter().chain(&leaves));
            tree::with_leaves(&to, self.site.run(|| apply(&self.graph, &operands, &specs_of(&to))))
        })
    }
}

/// `f`'s value at `x`, its derivative, and the structures of its argument and result.
fn at_point<X: Tree + ?Sized, Y: OwnedTree>(
    site: Site,
    x: &X,
    f: impl FnOnce(&X::Owned) -> Y,
) -> (Y, Derivative, X::Owned, Y) {
    site.unwrap(check_inexact(x));
    let mut traced_x = None;
    let (closed, traced_y) = site.record(x, |x| f(traced_x.insert(x)));
    let (results, derivative) = Derivative::of(site, &closed, &operands(&closed, x));
    (
        tree::with_leaves(&traced_y, results),
        derivative,
        traced_x.expect("the function was called"),
        traced_y,
    )
}

/// The returned function gives `f`'s value at a point, and the map from tangents there to the
/// result's. Unlike with [`jvp`], many tangents share one evaluation of `f`.
///
/// ```
/// use jax::prelude::*;
///
/// let (_, derivative) = jax::linearize(|x: &Array| x * x)(&array![3.0]);
/// assert_eq!(derivative(&array![10.0]).to_string(), "[60.]");
/// ```
#[track_caller]
pub fn linearize<P: ?Sized, X, Y: OwnedTree>(
    f: impl Fn(&P) -> Y,
) -> impl Fn(&X) -> (Y, LinearMap<X::Owned, Y>)
where
    X: Tree<Owned: Borrow<P>> + ?Sized,
{
    let site = Site::new("linearize");
    move |x| {
        let (y, derivative, from, to) = at_point(site, x, |x| f(x.borrow()));
        (y, derivative.into_map(from, to))
    }
}

/// Reverse mode: the returned function gives `f`'s value at a point, and the map from the result's
/// cotangents to the argument's.
///
/// ```
/// use jax::prelude::*;
///
/// let (_, pull_back) = vjp(|x: &Array| x.cumsum(0))(&array![1.0, 2.0]);
/// assert_eq!(pull_back(&array![1.0, 10.0]).to_string(), "[11. 10.]");
/// ```
#[track_caller]
pub fn vjp<P: ?Sized, X, Y: OwnedTree>(
    f: impl Fn(&P) -> Y,
) -> impl Fn(&X) -> (Y, LinearMap<Y, X::Owned>)
where
    X: Tree<Owned: Borrow<P>> + ?Sized,
{
    let site = Site::new("vjp");
    move |x| {
        let (y, derivative, to, from) = at_point(site, x, |x| f(x.borrow()));
        let pull_back = derivative.transposed().into_map(from, to);
        if !cotangents::are_in_parts() {
            return (y, pull_back);
        }
        let (inputs, outputs) = (tree::cloned_leaves(x), tree::cloned_leaves(&y));
        let between_totals = move |dy: &Y| {
            let parts = convert_all(cotangents::part, tree::cloned_leaves(dy), &outputs);
            let dx = pull_back(&tree::with_leaves(dy, parts));
            tree::with_leaves(
                &dx,
                convert_all(cotangents::total, tree::cloned_leaves(&dx), &inputs),
            )
        };
        (y, Box::new(between_totals))
    }
}
