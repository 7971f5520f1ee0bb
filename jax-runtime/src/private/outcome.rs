//! Where the traced paths through some code go, and the `cond` that joins two sets of them.
//!
//! Every way out of a scope is a jump, reaching its end included. A jump takes the state of its
//! target along, so a path that has left carries nothing that it does not need.

use std::collections::BTreeMap;

use super::saved::Saved;
use crate::error::{OrRaise, error, raise};
use crate::lax::assumed::Assumed;
use crate::lax::control::{emit_cond, join};
use crate::trace::{Identity, Region};
use crate::{Array, lax};

/// Where a jump goes: to the end of a scope, or to the next iteration of a loop.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Edge {
    pub scope: usize,
    pub repeats: bool,
}

/// What a jump takes to its scope. A loop's two edges share its state.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Cargo {
    State,
    Result,
    /// A loop's next test.
    Test,
    /// The tail of a loop's body.
    Row,
}

/// One with no edges is that of code which always fails.
#[derive(Default)]
pub(super) struct Outcome {
    /// Whether each edge is taken. Exactly one is.
    pub edges: BTreeMap<Edge, Array>,
    /// By scope. It is meaningless unless an edge to that scope is taken.
    pub cargo: BTreeMap<(usize, Cargo), Vec<Saved>>,
}

impl Outcome {
    pub fn jump(edge: Edge, cargo: impl IntoIterator<Item = (Cargo, Vec<Saved>)>) -> Self {
        let cargo = cargo.into_iter().map(|(role, values)| ((edge.scope, role), values)).collect();
        Self { edges: [(edge, true.into())].into(), cargo }
    }

    /// Removes an edge. What is left is the outcome given that it is not taken.
    pub fn remove(&mut self, edge: Edge) -> Option<(Array, Vec<Saved>)> {
        let taken = self.edges.remove(&edge)?;
        let mut values = self.cargo.get(&(edge.scope, Cargo::State)).cloned().unwrap_or_default();
        if !edge.repeats {
            values.extend(self.cargo.remove(&(edge.scope, Cargo::Result)).unwrap_or_default());
        }
        self.cargo.retain(|(scope, _), _| self.edges.keys().any(|edge| edge.scope == *scope));
        self.simplify();
        Some((taken, values))
    }

    pub fn simplify(&mut self) {
        if self.edges.len() == 1 {
            self.edges.values_mut().for_each(|taken| *taken = true.into());
        }
    }

    /// Every array in it.
    pub fn arrays(&mut self) -> impl Iterator<Item = &mut Array> {
        let cargo = self.cargo.values_mut().flatten().flat_map(|saved| &mut saved.leaves);
        self.edges.values_mut().chain(cargo)
    }
}

/// A suspended region, and where it goes.
pub(super) struct Path {
    pub region: Region,
    pub outcome: Outcome,
}

impl Path {
    /// A path that computes nothing.
    #[track_caller]
    pub fn empty(outcome: Outcome) -> Self {
        let mut region = Region::open();
        region.suspend();
        Self { region, outcome }
    }

    /// Gives it every edge and cargo of `other`, as not taken and as stand-ins.
    #[track_caller]
    fn widen(&mut self, other: &Self) {
        self.region.resume();
        // A stand-in is never read, so one that both paths can see saves the `cond` a result.
        let stand_in =
            |x: &Array| if other.region.made(x) { lax::splat(&x.spec, 0.0) } else { x.clone() };
        let always_fails = self.outcome.edges.is_empty();
        for (&edge, taken) in &other.outcome.edges {
            let missing = || if always_fails { stand_in(taken) } else { false.into() };
            self.outcome.edges.entry(edge).or_insert_with(missing);
        }
        for (&key, values) in &other.outcome.cargo {
            self.outcome.cargo.entry(key).or_insert_with(|| {
                let mut values = values.clone();
                values
                    .iter_mut()
                    .flat_map(|saved| &mut saved.leaves)
                    .for_each(|x| *x = stand_in(x));
                values
            });
        }
        self.region.suspend();
    }
}

pub(super) fn are_identical(a: &Array, b: &Array) -> bool {
    let same_literal = a.literal().is_some() && a.literal() == b.literal();
    a.spec == b.spec
        && (same_literal || Identity::of(a).is_some_and(|a| Some(a) == Identity::of(b)))
}

/// Takes one path or the other. Only what they disagree on becomes a result of the `cond`.
#[track_caller]
pub(super) fn merge(
    predicate: &Array,
    mut on_true: Path,
    mut on_false: Path,
    assumed: Assumed,
) -> Outcome {
    for (key, values) in &on_true.outcome.cargo {
        for (a, b) in values.iter().zip(on_false.outcome.cargo.get(key).into_iter().flatten()) {
            check_types(a, b, assumed);
        }
    }
    on_true.widen(&on_false);
    on_false.widen(&on_true);
    let (mut merged, mut other) = (on_true.outcome, on_false.outcome);
    merged.simplify();
    other.simplify();

    let (mut results, mut if_true, mut if_false) = (Vec::new(), Vec::new(), Vec::new());
    for (a, b) in merged.arrays().zip(other.arrays()).filter(|(a, b)| !are_identical(a, b)) {
        match a.literal().zip(b.literal()).filter(|_| a.ty() == predicate.ty() && b.ty() == a.ty())
        {
            Some((flag, _)) => *a = if flag.is_zero() { !predicate } else { predicate.clone() },
            None => {
                if_true.push(a.clone());
                if_false.push(b.clone());
                results.push(a);
            }
        }
    }
    let outputs =
        emit_cond(predicate, vec![(on_false.region, if_false), (on_true.region, if_true)]);
    results.into_iter().zip(outputs).for_each(|(result, output)| *result = output);
    merged
}

#[track_caller]
fn check_types(a: &Saved, b: &Saved, assumed: Assumed) {
    a.check_structure(b).or_raise();
    for (x, y) in a.leaves.iter().zip(&b.leaves) {
        assumed.check(x, y);
        assumed.check(y, x);
        if join(&x.spec, &y.spec).is_none() {
            let (name, x, y) = (a.name(), x.ty(), y.ty());
            raise(error!(Type, "{name} must have one type on every traced path, got {x} and {y}"));
        }
    }
}
