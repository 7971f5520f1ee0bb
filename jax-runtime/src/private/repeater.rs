//! The steps of a `for`, `while` or `loop`, on the host or traced.

use std::any::Any;

use super::condition::{Condition, Decision};
use super::flow::{Flow, Scope};
use super::iterable::Source;
use super::kind::{Kind, Mode};
use super::outcome::{Cargo, Outcome};
use super::recording::Recording;
use super::saved::{Saved, Saves};
use super::sequence::{Column, Length, Sequence};
use crate::error::{OrRaise, error, raise};
use crate::tree::OwnedTree;
use crate::{Array, jnp, trace};

/// The most iterations that a host loop with no known end may make while a traced exit is pending.
const MOST_UNDECIDED_ITERATIONS: usize = 1000;

/// The longest range with an exit that is a `scan`, which goes through every step even after the exit.
const LONGEST_GUARDED_RANGE: usize = 1 << 20;

pub struct Repeater {
    scope: Scope,
    is_traced: bool,
    plan: Plan,
    recording: Option<Box<Recording>>,
    /// The latest test of a traced `while`.
    test: Option<Array>,
    /// The rows so far; when traced, the one row of the body, and then all of them stacked.
    rows: Vec<Saved>,
    iterations: usize,
    undecided_iterations: Option<usize>,
}

/// What is known of a traced loop before its body is recorded.
pub(super) struct Plan {
    pub sequence: Sequence,
    pub initial: Vec<Saved>,
    /// The first test of a `while`.
    pub test: Option<Array>,
    /// Whether the body has a `break`, or an exit that goes further.
    pub leaves_early: bool,
}

pub fn repeater<K: Mode>(flow: &mut Flow, kind: Kind<K>, leaves_early: bool) -> Repeater {
    let sequence = Sequence { columns: Vec::new(), length: Length::Endless };
    Repeater {
        scope: flow.scope(),
        is_traced: kind.is_traced() && trace::is_active(),
        plan: Plan { sequence, initial: Vec::new(), test: None, leaves_early },
        recording: None,
        test: None,
        rows: Vec::new(),
        iterations: 0,
        undecided_iterations: Some(0),
    }
}

/// What a loop needs of the type of its rows. Only [`rows`] has the bound, so it fails once.
pub struct Rows<T> {
    save: fn(T) -> Option<Saved>,
    load: fn(Option<Saved>) -> Option<T>,
}

pub fn rows<T: Row>() -> Rows<T> {
    Rows { save: T::saved, load: T::from_saved }
}

impl Repeater {
    pub fn scope(&self) -> Scope {
        self.scope
    }

    pub fn is_traced(&self) -> bool {
        self.is_traced
    }

    pub fn follow(&mut self, source: &impl Source, stacks: bool) {
        self.undecided_iterations.take_if(|_| source.is_finite());
        if let Some(sequence) = source.sequence().filter(|_| self.is_traced) {
            self.plan.sequence = sequence.clone();
            if self.plan.leaves_early && !stacks {
                self.stop_at_exit();
            }
        }
    }

    /// Makes a long range a `while`.
    fn stop_at_exit(&mut self) {
        let Sequence { columns, length } = &mut self.plan.sequence;
        if let Length::Known(steps) = *length
            && steps > LONGEST_GUARDED_RANGE
            && columns.iter().all(|column| matches!(column, Column::Counter { .. }))
        {
            *length = Length::traced(steps as i128);
        }
    }

    /// A traced path has got to the head of the loop: from before it, or from the end of the body.
    pub fn arrive<const N: usize>(&mut self, flow: &mut Flow, state: [Saved; N]) {
        let (state, test) = (state.into(), self.test.take());
        if self.recording.is_none() {
            (self.plan.initial, self.plan.test) = (state, test);
            return;
        }
        let test = Vec::from_iter(test.map(|test| Saved::new(None, test)));
        let cargo = [
            (Cargo::State, state),
            (Cargo::Test, test),
            (Cargo::Row, std::mem::take(&mut self.rows)),
        ];
        flow.jumping = Some(Outcome::jump(self.scope.top(), cargo));
    }

    pub fn push<T>(&mut self, rows: &Rows<T>, row: T) {
        self.rows.extend((rows.save)(row));
    }

    pub(super) fn traced_item(&self) -> Option<Vec<Array>> {
        Some(self.recording.as_ref()?.item.clone())
    }

    /// The number of the iteration that begins.
    pub(super) fn advance(&mut self) -> usize {
        self.iterations += 1;
        self.iterations - 1
    }
}

/// Whether to run, or to record, the body of a `while`.
#[track_caller]
pub fn test<K>(repeater: &mut Repeater, _: Kind<K>, condition: impl Condition<Kind = K>) -> bool {
    let decision = condition.decide();
    if repeater.is_traced {
        repeater.test = Some(decision.into_array());
        return true;
    }
    matches!(decision, Decision::Known(true))
}

/// Returns the state to record the body from, or `None` once the loop is in the graph.
#[track_caller]
pub fn turn(repeater: &mut Repeater, flow: &mut Flow) -> Option<Saves> {
    let Repeater { scope, plan, recording, .. } = repeater;
    let specs = match recording.take() {
        None => {
            flow.depth += 1;
            plan.initial.iter().flat_map(|saved| &saved.leaves).map(|x| x.spec.clone()).collect()
        }
        Some(recorded) => {
            let outcome = flow.close(*scope);
            let Some(wider) = recorded.wider_types(plan, *scope, &outcome, flow.assumed).or_raise()
            else {
                let (outcome, rows) = recorded.finish(plan, *scope, outcome);
                (flow.jumping, repeater.rows) = (Some(outcome), rows);
                flow.depth -= 1;
                return None;
            };
            wider
        }
    };
    Some(recording.insert(Box::new(Recording::open(plan, specs))).state(plan).into_iter())
}

/// Returns the state for the next iteration, if any path through the body gets to one.
#[track_caller]
pub fn resume(repeater: &mut Repeater, flow: &mut Flow) -> Option<Saves> {
    // The forks of earlier iterations close too, so that an unrolled loop does not nest.
    let outcome = flow.close(repeater.scope);
    let state = flow.follow(repeater.scope.top(), outcome)?;
    if let Some(count) = &mut repeater.undecided_iterations
        && !repeater.is_traced
        && flow.has_forked_in(repeater.scope)
    {
        *count += 1;
        if *count > MOST_UNDECIDED_ITERATIONS {
            raise(error!(
                Trace,
                "this host loop has been unrolled {MOST_UNDECIDED_ITERATIONS} times and may end \
                 only on a traced condition; make it a `loop`, or a `for` over a range or an array"
            ));
        }
    }
    Some(state)
}

#[diagnostic::on_unimplemented(
    message = "a loop cannot stack a `{Self}`",
    label = "the last expression of the body is stacked, so it must be an array or a tree of them",
    note = "end it with `;` if the loop is to have no value"
)]
pub trait Row: Sized {
    /// `None` for `()`.
    fn saved(self) -> Option<Saved>;

    fn from_saved(saved: Option<Saved>) -> Option<Self>;
}

#[diagnostic::do_not_recommend]
impl<T: OwnedTree> Row for T {
    fn saved(self) -> Option<Saved> {
        (!(&self as &dyn Any).is::<()>()).then(|| Saved::new(None, self))
    }

    fn from_saved(saved: Option<Saved>) -> Option<T> {
        let unit = || (Box::new(()) as Box<dyn Any>).downcast().ok().map(|unit| *unit);
        saved.map(Saved::into_tree).or_else(unit)
    }
}

/// The value of a `for` loop.
#[track_caller]
pub fn stacked<T>(repeater: &mut Repeater, Rows { load, .. }: &Rows<T>) -> T {
    let rows = std::mem::take(&mut repeater.rows);
    let mut stacked = rows.first().cloned();
    if let Some(stacked) = stacked.as_mut().filter(|_| !repeater.is_traced) {
        rows.iter().try_for_each(|row| stacked.check_structure(row)).or_raise();
        for (position, leaf) in stacked.leaves.iter_mut().enumerate() {
            *leaf = jnp::stack(rows.iter().map(|row| &row.leaves[position]), 0);
        }
    }
    match load(stacked) {
        Some(rows) => rows,
        None => raise(error!(Type, "a loop that never finishes an iteration has no rows to stack")),
    }
}

#[diagnostic::on_unimplemented(
    message = "a loop with a `break` or a `continue` cannot stack its rows",
    label = "a skipped iteration would have no value for this",
    note = "choose the row with `if`, or fill an array with `ys = ys.at[i].set(row)`"
)]
pub trait NoRow {}

#[diagnostic::do_not_recommend]
impl NoRow for () {}

pub fn no_row(_: impl NoRow) {}
