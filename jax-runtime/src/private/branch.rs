//! An `if`. On a traced condition both arms are recorded, one after the other, from the same state.

use super::condition::{Condition, Decision};
use super::flow::{Flow, Fork, Scope};
use super::kind::Kind;
use super::outcome::{Path, merge};
use super::saved::{Saved, Saves};
use crate::Array;
use crate::trace::Region;

pub struct Branch {
    scope: Scope,
    takes_first: bool,
    recording: Option<Box<Recording>>,
}

struct Recording {
    predicate: Array,
    initial: Vec<Saved>,
    /// That of the current arm.
    region: Region,
    first: Option<Path>,
}

#[track_caller]
pub fn branch<K>(condition: impl Condition<Kind = K>, _: Kind<K>, flow: &mut Flow) -> Branch {
    Branch::new(flow, condition.decide())
}

impl Branch {
    #[track_caller]
    fn new(flow: &mut Flow, decision: Decision) -> Self {
        let scope = flow.scope();
        let predicate = match decision {
            Decision::Known(takes_first) => return Self { scope, takes_first, recording: None },
            Decision::Traced(predicate) => predicate,
        };
        flow.depth += 1;
        let recording = Recording {
            predicate,
            initial: Vec::new(),
            region: Region::open_conditional(),
            first: None,
        };
        Self { scope, takes_first: true, recording: Some(Box::new(recording)) }
    }

    pub fn scope(&self) -> Scope {
        self.scope
    }

    pub fn is_traced(&self) -> bool {
        self.recording.is_some()
    }

    pub fn takes_first(&self) -> bool {
        self.takes_first
    }

    pub fn begin<const N: usize>(&mut self, state: [Saved; N]) {
        self.recording.as_mut().expect("the branch is traced").initial = state.into();
    }
}

/// Ends the first arm, and returns the state that the second starts from.
#[track_caller]
pub fn switch(flow: &mut Flow, branch: &mut Branch) -> Saves {
    let recording = branch.recording.as_mut().expect("the branch is traced");
    let outcome = flow.close(branch.scope);
    recording.region.suspend();
    let region = std::mem::replace(&mut recording.region, Region::open_conditional());
    recording.first = Some(Path { region, outcome });
    std::mem::take(&mut recording.initial).into_iter()
}

/// Ends the second arm, and returns the state and the value after the branch if any path gets there.
#[track_caller]
pub fn join(flow: &mut Flow, branch: &mut Branch) -> Option<Saves> {
    let Recording { predicate, mut region, first, .. } =
        *branch.recording.take().expect("the branch is traced");
    let (end, outcome) = (branch.scope.end(), flow.close(branch.scope));
    region.suspend();
    flow.depth -= 1;
    let (first, second) = (first.expect("the first arm has ended"), Path { region, outcome });
    let goes_on = |path: &Path| path.outcome.edges.contains_key(&end);
    let exits = |path: &Path| !goes_on(path) && !path.outcome.edges.is_empty();
    let (side, Path { mut region, outcome }, other) = match () {
        () if goes_on(&first) && exits(&second) => (true, first, second),
        () if exits(&first) && goes_on(&second) => (false, second, first),
        () => {
            let outcome = merge(&predicate, first, second, flow.assumed);
            return flow.follow(end, outcome);
        }
    };
    // What follows belongs to the one arm that reaches it, so an early exit costs no second `cond`.
    region.resume();
    flow.fork(Fork { predicate, side, region, other });
    flow.follow(end, outcome)
}
