//! Functions that say how they are to be differentiated.

use std::borrow::Borrow;
use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::sync::Arc;

use super::function::{Site, matching, operands, specs_of};
use crate::Array;
use crate::array::Spec;
use crate::error::{Location, Result};
use crate::ir::mask::kept;
use crate::ir::{CustomJvp, CustomTranspose, MAX_SELF_CALLS, Op};
use crate::jit::bind_many;
use crate::lax::{control, splat};
use crate::sharding::cotangents::{convert_all, part, total};
use crate::trace::{Closed, Region};
use crate::tree::{self, OwnedTree, Tree};

/// Makes reverse mode recompute `f`'s intermediate values instead of storing them.
///
/// ```
/// use jax::prelude::*;
///
/// let layer = checkpoint(|x: &Array| x.sin().sin());
/// assert_eq!(grad(|x: &Array| layer(x).sum(..))(&array![0.0]).to_string(), "[1.]");
/// ```
#[track_caller]
pub fn checkpoint<P: ?Sized, X, Y: OwnedTree>(f: impl Fn(&P) -> Y) -> impl Fn(&X) -> Y
where
    X: Tree<Owned: Borrow<P>> + ?Sized,
{
    let site = Site::new("checkpoint");
    move |x| {
        let (closed, y) = site.record(x, |x| f(x.borrow()));
        let op = Op::Checkpoint { body: closed.graph.clone(), recomputing: false };
        let results = site.run(|| control::bind_as(op, operands(&closed, x), &closed.results));
        tree::with_leaves(&y, results)
    }
}

/// Gives `f` a derivative of your own. `rule(x, y, dx)` is the tangent of the result `y`, and must
/// be linear in `dx`; reverse mode transposes it. What `f` captures is differentiated as usual.
///
/// ```
/// use jax::prelude::*;
///
/// // The automatic derivative would be `inf / inf` for a large argument.
/// let softplus = custom_jvp(|x: &Array| x.exp().ln_1p(), |x, _, dx| dx * nn::sigmoid(x));
/// assert_eq!(grad(|x: &Array| softplus(x).sum(..))(&array![100.0]).to_string(), "[1.]");
/// ```
///
/// # Panics
///
/// The returned function panics if the rule's result does not have the types of `f`'s.
#[track_caller]
pub fn custom_jvp<X: OwnedTree, Y: OwnedTree>(
    f: impl Fn(&X) -> Y,
    rule: impl Fn(&X, &Y, &X) -> Y,
) -> impl Fn(&X) -> Y {
    let site = Site::new("custom_jvp");
    move |x| {
        call_with_rule(site, x, &f, |x, y, dx| {
            Ok([tree::cloned_leaves(y), matching(y, &specs_of(y), &rule(x, y, dx))?].concat())
        })
    }
}

/// Gives `f` a reverse-mode derivative of your own, which need not be linear. `forward(x)` gives
/// `f(x)` and residuals, and `backward(residuals, dy)` the cotangent of `x`. There is no forward mode,
/// but higher derivatives, such as a Hessian, go through `forward` and `backward`.
///
/// ```
/// use jax::prelude::*;
///
/// let clip_gradient = custom_vjp(|x: &Array| x.clone(), |x| (x.clone(), ()), |(), dy| dy.clip(-1.0, 1.0));
/// assert_eq!(grad(|x: &Array| (clip_gradient(x) * 5.0).sum(..))(&array![2.0]).to_string(), "[1.]");
/// ```
///
/// # Panics
///
/// The returned function panics if the result of `backward` does not have the types of the argument.
#[track_caller]
pub fn custom_vjp<X: OwnedTree, Y: OwnedTree, Residuals: OwnedTree>(
    f: impl Fn(&X) -> Y,
    forward: impl Fn(&X) -> (Y, Residuals),
    backward: impl Fn(&Residuals, &Y) -> X,
) -> impl Fn(&X) -> Y {
    let site = Site::new("custom_vjp");
    move |x| {
        call_with_rule(site, x, &f, |x, y, dx| {
            let (value, residuals) = forward(x);
            let value = matching(y, &specs_of(y), &value)
                .map_err(|error| error.context("`forward` must give what the function gives"))?;
            let mut region = Region::open();
            let dy = tangent_inputs(&mut region, &specs_of(y));
            let dy = tree::with_leaves(y, convert_all(total, dy, &tree::cloned_leaves(y)));
            let cotangents = matching(x, &specs_of(x), &backward(&residuals, &dy))?;
            let cotangents = convert_all(part, cotangents, &tree::cloned_leaves(x));
            let backward = region.close(&inexact(&cotangents))?;
            let custom = CustomTranspose {
                forward: None,
                backward: backward.graph,
                residuals: backward.captures.len(),
            };
            let tangents = inexact(&tree::cloned_leaves(dx));
            let operands = Vec::from_iter(backward.captures.iter().chain(&tangents));
            let tangents = site.run(|| bind_many(Op::CustomTranspose(custom), &operands));
            Ok([value, tangents.into_vec()].concat())
        })
    }
}

fn inexact(leaves: &[Array]) -> Vec<Array> {
    kept(leaves, &leaves.iter().map(|leaf| leaf.dtype().is_inexact()).collect::<Vec<_>>())
}

/// An input for each tangent that can exist, and zeros for the others.
fn tangent_inputs(region: &mut Region, specs: &[Spec]) -> Vec<Array> {
    specs
        .iter()
        .map(|spec| if spec.ty.dtype.is_inexact() { region.input(spec) } else { splat(spec, 0.0) })
        .collect()
}

/// Calls `f` with a rule that gives the leaves of the result, then those of its tangent. Only
/// the inexact ones count.
fn call_with_rule<X: OwnedTree, Y: OwnedTree>(
    site: Site,
    x: &X,
    f: impl FnOnce(&X) -> Y,
    rule: impl FnOnce(&X, &Y, &X) -> Result<Vec<Array>>,
) -> Y {
    let (primal, y) = site.record(x, |x| f(&x));
    let rule = Recording::start(site.location).map(|_recording| {
        let (mut region, specs) = (Region::open(), specs_of(x));
        let point = tree::with_leaves(&(x, &y), region.inputs(specs.iter().chain(&primal.results)));
        let dx = tree::with_leaves(x, tangent_inputs(&mut region, &specs));
        site.unwrap(
            rule(&point.0, &point.1, &dx).and_then(|leaves| region.close(&inexact(&leaves))),
        )
    });
    tree::with_leaves(&y, site.run(|| bind_with_rule(primal, rule, &tree::leaves(x))))
}

fn bind_with_rule(primal: Closed, rule: Option<Closed>, arguments: &[&Array]) -> Vec<Array> {
    let regions: Vec<_> = [primal].into_iter().chain(rule).collect();
    let (captures, graphs) = control::share_captures(&regions);
    let rule = graphs.get(1).map(crate::passes::without_effects);
    let custom = CustomJvp { primal: Arc::clone(&graphs[0]), rule, captures: captures.len() };
    control::bind_as(
        Op::CustomJvp(custom),
        captures.iter().chain(arguments.iter().copied()),
        &regions[0].results,
    )
}

/// Marks the rule of one definition as being recorded.
struct Recording;

thread_local! {
    /// Like the stack of traces, it has no destructor and holds no memory when empty.
    static RECORDING: RefCell<ManuallyDrop<Vec<Location>>> = const { RefCell::new(ManuallyDrop::new(Vec::new())) };
}

impl Recording {
    fn start(definition: Location) -> Option<Self> {
        RECORDING.with_borrow_mut(|open| {
            if open.iter().filter(|&&other| other == definition).count() == MAX_SELF_CALLS {
                return None;
            }
            open.push(definition);
            Some(Self)
        })
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        RECORDING.with_borrow_mut(|open| {
            open.pop();
            open.shrink_to_fit();
        });
    }
}
