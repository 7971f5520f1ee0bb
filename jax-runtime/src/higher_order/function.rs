//! A user's function, recorded and ready to transform.

use crate::Array;
use crate::array::Spec;
use crate::error::{Location, Result, ensure, on_behalf_of, raise};
use crate::ir::{Builder, Value};
use crate::jit::apply;
use crate::passes::{checked, remove_dead_code};
use crate::trace::{Closed, Region};
use crate::tree::{self, Tree, Walker};

/// The place that errors are reported at. A returned closure cannot see its own caller, so this is
/// where the transformation was named.
#[derive(Clone, Copy)]
pub(crate) struct Site {
    pub name: &'static str,
    pub location: Location,
}

impl Site {
    #[track_caller]
    pub fn new(name: &'static str) -> Self {
        Self { name, location: crate::error::caller() }
    }

    #[track_caller]
    pub fn unwrap<T>(self, result: Result<T>) -> T {
        match result {
            Ok(value) => value,
            Err(error) => raise(error.context(self.name).at(self.location)),
        }
    }

    /// Runs library code, attributing its operations and errors to this place.
    pub fn run<T>(self, body: impl FnOnce() -> T) -> T {
        on_behalf_of(Some(self.location), body)
    }

    /// Records `f` on a tree like `x` whose leaves have the types `specs`. The result holds
    /// tracers that have ended, and serves only for its structure.
    #[track_caller]
    pub fn record_as<X: Tree + ?Sized, Y: Tree>(
        self,
        x: &X,
        specs: &[Spec],
        f: impl FnOnce(X::Owned) -> Y,
    ) -> (Closed, Y) {
        let mut region = self.run(Region::open);
        let y = f(tree::with_leaves(x, region.inputs(specs)));
        (self.unwrap(region.close(tree::leaves(&y))), y)
    }

    /// Records `f` on a tree of the type of `x`.
    #[track_caller]
    pub fn record<X: Tree + ?Sized, Y: Tree>(
        self,
        x: &X,
        f: impl FnOnce(X::Owned) -> Y,
    ) -> (Closed, Y) {
        self.record_as(x, &specs_of(x), f)
    }

    /// Builds a graph on `operands` and applies it. Its results take the weakness of `specs`.
    #[track_caller]
    pub fn apply<'a>(
        self,
        operands: &[&Array],
        specs: impl IntoIterator<Item = &'a Spec>,
        build: impl FnOnce(&mut Builder, &[Value]) -> Result<Vec<Value>>,
    ) -> Vec<Array> {
        let types: Vec<_> = operands.iter().map(|operand| operand.ty().clone()).collect();
        let graph = self.unwrap(Builder::new(self.location).subgraph(&types, build));
        self.run(|| apply(&checked(remove_dead_code(&graph)), operands, specs))
    }
}

pub(super) fn specs_of<X: Tree + ?Sized>(x: &X) -> Vec<Spec> {
    tree::leaves(x).into_iter().map(|leaf| leaf.spec.clone()).collect()
}

/// The operands of a recorded function: its captures, then the leaves of its argument.
pub(super) fn operands<'a, X: Tree + ?Sized>(closed: &'a Closed, x: &'a X) -> Vec<&'a Array> {
    closed.captures.iter().chain(tree::leaves(x)).collect()
}

/// Checks that every leaf of `x` can have a derivative.
pub(super) fn check_inexact<X: Tree + ?Sized>(x: &X) -> Result<()> {
    if tree::leaves(x).iter().all(|leaf| leaf.dtype().is_inexact()) {
        return Ok(());
    }
    for (path, leaf) in tree::leaves_with_paths(x) {
        let place = if path.is_empty() { String::new() } else { format!(" at `{path}`") };
        ensure!(
            leaf.dtype().is_inexact(),
            "the argument must be floating-point or complex, got {}{place}; let the function capture what is not differentiated",
            leaf.ty()
        );
    }
    Ok(())
}

/// The leaves of `given`, which are tangents or cotangents for the leaves of `like`, in the types
/// `specs` of those.
#[track_caller]
pub(super) fn matching<A: Tree + ?Sized, B: Tree + ?Sized>(
    like: &A,
    specs: &[Spec],
    given: &B,
) -> Result<Vec<Array>> {
    let given = Walker::over(given);
    Walker::over(like).structure().check(&given)?;
    let mut leaves = Vec::new();
    for (leaf, spec) in given.leaves.iter().zip(specs) {
        let adapts = leaf.shape() == spec.ty.shape()
            && (leaf.is_weak() || spec.is_weak())
            && leaf.dtype().kind() <= spec.ty.dtype.kind();
        ensure!(
            *leaf.ty() == spec.ty || adapts,
            "a derivative must have the type of its value, {}, got {}",
            spec.ty,
            leaf.ty()
        );
        leaves.push(crate::lax::cast(leaf, spec.ty.dtype, spec.is_weak()));
    }
    Ok(leaves)
}
