//! The traced control flow of one call of a function or a closure.
//!
//! When some traced paths exit and others go on, the code that follows is recorded in a region of
//! its own, a [`Fork`], which only those others enter. The fork closes when the scope that the
//! exit leads to ends. So nothing after an exit runs, hangs or adds to a gradient once it is taken.

use std::fmt;

use super::failure;
use super::outcome::{Cargo, Edge, Outcome, Path, merge};
use super::saved::{Saved, Saves};
use crate::Array;
use crate::error::{Error, Location, caller, error, raise};
use crate::lax::assumed::Assumed;
use crate::trace::{self, Region};

/// The most forks that can be open. Each nests the graph one level deeper.
const MOST_FORKS: usize = 100;

pub struct Flow {
    function: Location,
    scopes: usize,
    forks: Vec<Fork>,
    /// How many traced branches and loops are being recorded.
    pub(super) depth: usize,
    /// Set from when the current path jumps until some scope resumes.
    pub(super) jumping: Option<Outcome>,
    pub(super) first_failure: Option<Error>,
    pub assumed: Assumed,
}

/// One run of a branch, loop, labelled block or function.
#[derive(Clone, Copy)]
pub struct Scope {
    pub(super) id: usize,
    /// How many forks were open when it began.
    forks: usize,
}

impl Scope {
    pub(super) fn end(self) -> Edge {
        Edge { scope: self.id, repeats: false }
    }

    pub(super) fn top(self) -> Edge {
        Edge { scope: self.id, repeats: true }
    }
}

pub(super) struct Fork {
    pub predicate: Array,
    /// The value of the predicate for which the open region runs.
    pub side: bool,
    pub region: Region,
    pub other: Path,
}

impl Flow {
    #[track_caller]
    pub fn here() -> Self {
        let (function, forks, assumed) = (caller(), Vec::new(), Assumed::default());
        Self { function, scopes: 0, forks, depth: 0, jumping: None, first_failure: None, assumed }
    }

    pub fn scope(&mut self) -> Scope {
        self.scopes += 1;
        Scope { id: self.scopes, forks: self.forks.len() }
    }

    /// Whether the code that is running may not run in the program, also because of a caller.
    pub fn is_conditional(&self) -> bool {
        trace::is_conditional()
    }

    pub fn leave<const N: usize>(&mut self, scope: Scope, state: [Saved; N], result: Saved) {
        let cargo = [(Cargo::State, state.into()), (Cargo::Result, vec![result])];
        self.jumping = Some(Outcome::jump(scope.end(), cargo));
    }

    pub fn repeat<const N: usize>(&mut self, scope: Scope, state: [Saved; N]) {
        self.jumping = Some(Outcome::jump(scope.top(), [(Cargo::State, state.into())]));
    }

    /// Closes the forks that are inside `scope`, and returns where all the paths through it go.
    #[track_caller]
    pub(super) fn close(&mut self, scope: Scope) -> Outcome {
        let mut outcome = self.jumping.take().expect("a scope ends in a jump");
        for Fork { predicate, side, mut region, other } in
            self.forks.split_off(scope.forks).into_iter().rev()
        {
            region.suspend();
            let own = Path { region, outcome };
            let (on_true, on_false) = if side { (own, other) } else { (other, own) };
            outcome = merge(&predicate, on_true, on_false, self.assumed);
        }
        outcome
    }

    #[track_caller]
    pub(super) fn fork(&mut self, fork: Fork) {
        if self.forks.len() == MOST_FORKS {
            raise(error!(
                Trace,
                "more than {MOST_FORKS} traced exits follow one another; if a host loop can only \
                 end on a traced condition, make it a `loop`, or a `for` over a range or an array"
            ));
        }
        self.forks.push(fork);
    }

    /// Goes on with the paths that take `edge`. If there are none, the jump continues.
    #[track_caller]
    pub(super) fn follow(&mut self, edge: Edge, mut outcome: Outcome) -> Option<Saves> {
        let Some((predicate, values)) = outcome.remove(edge) else {
            self.jumping = Some(outcome);
            return None;
        };
        if !outcome.edges.is_empty() {
            let other = Path::empty(outcome);
            self.fork(Fork { predicate, side: true, region: Region::open_conditional(), other });
        }
        Some(values.into_iter())
    }

    pub(super) fn has_forked_in(&self, scope: Scope) -> bool {
        self.forks.len() > scope.forks
    }
}

impl Drop for Flow {
    fn drop(&mut self) {
        if (self.depth > 0 || !self.forks.is_empty()) && !std::thread::panicking() {
            raise(error!(
                Trace,
                "a `?`, or a `return` inside a macro, left the function where a traced condition \
                 decides whether it is reached; check the condition with `assert!` instead"
            ).at(self.function));
        }
    }
}

#[track_caller]
pub fn land(flow: &mut Flow, scope: Scope) -> Option<Saves> {
    let outcome = flow.close(scope);
    flow.follow(scope.end(), outcome)
}

/// A panic that happens only if the program gets here.
#[track_caller]
pub fn fail(message: fmt::Arguments<'_>, flow: &mut Flow) {
    failure::record(true.into(), message);
    flow.first_failure.get_or_insert(error!(Assertion, "{message}").at(caller()));
    flow.jumping = Some(Outcome::default());
}

/// No traced path gets to the end of the function, so it has no result to give a type.
#[track_caller]
pub fn never_ends(flow: &Flow) -> ! {
    raise(flow.first_failure.clone().unwrap_or_else(|| error!(Trace, "this loop can never end")))
}
