//! The body of a traced loop, and the `scan` or `while` that it becomes.
//!
//! A loop of known length is a `scan`, even if it can end early: a flag then guards the body.
//! Any other is a `while` on that flag. The carry is the state that the body changes, the
//! counters, the flag, and whatever an exit takes out of the loop.

use super::condition::Decision;
use super::flow::Scope;
use super::outcome::{Cargo, Outcome, Path, are_identical};
use super::repeater::Plan;
use super::saved::Saved;
use super::sequence::{Column, Length, offset};
use crate::array::Spec;
use crate::error::{Result, error, raise};
use crate::lax::assumed::Assumed;
use crate::lax::control::{Body, conform, emit_cond, join};
use crate::trace::Region;
use crate::{Array, lax};

pub(super) struct Recording {
    /// Where a scan that can end early records its body.
    guarded: Option<Region>,
    region: Region,
    /// The inputs that stand for the state's leaves.
    state: Vec<Array>,
    counters: Vec<Counter>,
    /// Whether the loop is still going, if it can stop.
    going: Option<Array>,
    rows: Vec<Array>,
    pub item: Vec<Array>,
}

struct Counter {
    input: Array,
    first: Array,
    step: i128,
}

/// One value of the carry.
struct Carried {
    input: Array,
    initial: Array,
    next: Array,
}

impl Recording {
    #[track_caller]
    pub fn open(plan: &Plan, specs: Vec<Spec>) -> Self {
        let is_scan = matches!(plan.sequence.length, Length::Known(_));
        let mut region = Region::open_conditional();
        let state = region.inputs(&specs);
        let (mut counters, mut rows, mut item) = (Vec::new(), Vec::new(), Vec::new());
        let mut count = |first: &Array, step| {
            let input = region.input(&first.spec);
            counters.push(Counter { input: input.clone(), first: first.clone(), step });
            input
        };
        let counted: Vec<_> = (plan.sequence.columns.iter())
            .map(|column| match column {
                Column::Counter { first, step } => {
                    Ok(count(first, *step).with_bounds(plan.sequence.length.bounds(first, *step)))
                }
                Column::Rows(rows) => Err(rows.spec.with_shape(&rows.shape()[1..])),
            })
            .collect();
        if let Length::Traced { last, .. } = &plan.sequence.length {
            count(last, -1);
        }
        for leaf in counted {
            item.push(leaf.unwrap_or_else(|spec| {
                rows.push(region.input(&spec));
                rows[rows.len() - 1].clone()
            }));
        }
        let going = (!is_scan || plan.leaves_early).then(|| region.input(&Array::from(true).spec));
        let guarded = if is_scan && plan.leaves_early { Some(Region::open()) } else { None };
        Self { guarded, region, state, counters, going, rows, item }
    }

    /// The state as the body sees it.
    pub fn state(&self, plan: &Plan) -> Vec<Saved> {
        with_leaves(&plan.initial, self.state.iter().cloned())
    }

    /// The types to record the body with again, if it has widened those of the state.
    #[track_caller]
    pub fn wider_types(
        &self,
        plan: &Plan,
        scope: Scope,
        outcome: &Outcome,
        assumed: Assumed,
    ) -> Result<Option<Vec<Spec>>> {
        let Some(produced) = outcome.cargo.get(&(scope.id, Cargo::State)) else { return Ok(None) };
        let mut specs = Vec::new();
        for (before, after) in self.state(plan).iter().zip(produced) {
            before.check_structure(after)?;
            for (x, y) in before.leaves.iter().zip(&after.leaves) {
                assumed.check(y, x);
                let (name, from, to) = (before.name(), x.ty(), y.ty());
                let changed = || {
                    error!(
                        Type,
                        "a traced loop must keep the type of {name}, but {from} becomes {to}"
                    )
                };
                specs.push(join(&x.spec, &y.spec).ok_or_else(changed)?);
            }
        }
        Ok((!specs.iter().eq(self.state.iter().map(|x| &x.spec))).then_some(specs))
    }

    /// Emits the loop. Returns where it goes, and its stacked rows.
    #[track_caller]
    pub fn finish(
        mut self,
        plan: &Plan,
        scope: Scope,
        mut outcome: Outcome,
    ) -> (Outcome, Vec<Saved>) {
        let mut take = |role| outcome.cargo.remove(&(scope.id, role));
        let (state, test) = (take(Cargo::State), take(Cargo::Test).unwrap_or_default());
        let rows = take(Cargo::Row).unwrap_or_default();
        let repeats = outcome.edges.remove(&scope.top());
        let ends_by_itself =
            plan.test.is_some() || !matches!(plan.sequence.length, Length::Endless);
        let ends = outcome.edges.remove(&scope.end()).is_some() || ends_by_itself;

        let next_state = state.as_deref().map_or_else(|| self.state.clone(), leaves);
        let mut carry = self.state_and_counters(plan, &next_state);
        let going = self.going.clone().map(|input| {
            let (initial, next) = self.whether_going(plan, repeats, leaves(&test).pop());
            carry.push(Carried { input, initial, next });
            carry.len() - 1
        });
        let departures = self.carry_departures(&mut outcome, &mut carry);
        let (finals, stacked) = self.emit(plan, carry, going, leaves(&rows));

        for (array, position) in outcome.arrays().zip(departures) {
            *array = position.map_or_else(|| array.clone(), |position| finals[position].clone());
        }
        if ends {
            let mut has_left = Decision::Known(false);
            for taken in outcome.edges.values() {
                has_left = has_left.combine(true, Decision::Traced(taken.clone()));
            }
            let stays =
                if let Decision::Traced(has_left) = has_left { !has_left } else { true.into() };
            outcome.edges.insert(scope.end(), stays);
            outcome.cargo.insert((scope.id, Cargo::State), with_leaves(&plan.initial, finals));
        }
        outcome.simplify();
        (outcome, with_leaves(&rows, stacked))
    }

    /// The region that the body's operations go into.
    fn inner(&mut self) -> &mut Region {
        self.guarded.as_mut().unwrap_or(&mut self.region)
    }

    /// Runs `body` with the loop's regions out of the way.
    fn outside<T>(&mut self, body: impl FnOnce() -> T) -> T {
        self.guarded.iter_mut().chain([&mut self.region]).for_each(Region::suspend);
        let result = body();
        [&mut self.region].into_iter().chain(&mut self.guarded).for_each(Region::resume);
        result
    }

    #[track_caller]
    fn state_and_counters(&mut self, plan: &Plan, next_state: &[Array]) -> Vec<Carried> {
        let mut carry = Vec::new();
        for ((input, initial), next) in self.state.iter().zip(leaves(&plan.initial)).zip(next_state)
        {
            carry.push(Carried { input: input.clone(), initial, next: conform(next, &input.spec) });
        }
        for Counter { input, first, step } in &self.counters {
            carry.push(Carried {
                input: input.clone(),
                initial: first.clone(),
                next: offset(input, *step),
            });
        }
        carry
    }

    /// Whether there is a first iteration, and whether there is another after this one.
    #[track_caller]
    fn whether_going(
        &self,
        plan: &Plan,
        repeats: Option<Array>,
        test: Option<Array>,
    ) -> (Array, Array) {
        let decision = |flag: Array| {
            flag.literal().map_or(Decision::Traced(flag), |x| Decision::Known(!x.is_zero()))
        };
        let mut next = repeats.map_or(Decision::Known(false), decision);
        next = next.combine(false, test.map_or(Decision::Known(true), decision));
        let mut initial = plan.test.clone().unwrap_or_else(|| true.into());
        if let (Length::Traced { any, .. }, Some(remaining)) =
            (&plan.sequence.length, self.counters.last())
        {
            next = next.combine(false, Decision::Traced(remaining.input.gt(0)));
            initial = any.clone();
        }
        (initial, next.into_array())
    }

    /// Carries out of the loop what its exits take along. Returns, for each array of `outcome`,
    /// its position in the carry unless the loop has no part in it.
    #[track_caller]
    fn carry_departures(
        &mut self,
        outcome: &mut Outcome,
        carry: &mut Vec<Carried>,
    ) -> Vec<Option<usize>> {
        let flags = outcome.edges.len();
        let mut positions = Vec::new();
        for (index, array) in outcome.arrays().enumerate() {
            // A flag must start as false, so it shares with nothing.
            let is_flag = index < flags;
            let shared = carry.iter().position(|carried| are_identical(&carried.next, array));
            if !is_flag && !self.region.made(array) && !self.inner().made(array) {
                positions.push(None);
            } else if !is_flag && shared.is_some() {
                positions.push(shared);
            } else {
                let initial = self.outside(|| lax::splat(&array.spec, 0.0));
                carry.push(Carried {
                    input: self.region.input(&array.spec),
                    initial,
                    next: array.clone(),
                });
                positions.push(Some(carry.len() - 1));
            }
        }
        positions
    }

    /// Returns the final carry and the stacked rows.
    #[track_caller]
    fn emit(
        mut self,
        plan: &Plan,
        carry: Vec<Carried>,
        going: Option<usize>,
        mut rows: Vec<Array>,
    ) -> (Vec<Array>, Vec<Array>) {
        // What the body leaves as it is becomes a constant of the loop.
        let changes = |(position, Carried { input, initial, next }): (usize, &Carried)| {
            !are_identical(input, next) || initial.spec != input.spec || Some(position) == going
        };
        let changes: Vec<_> = carry.iter().enumerate().map(changes).collect();
        let part = |wanted: bool| {
            carry.iter().zip(&changes).filter(move |(_, c)| **c == wanted).map(|(x, _)| x)
        };
        let (mut inputs, mut next): (Vec<_>, Vec<_>) =
            part(true).map(|x| (x.input.clone(), x.next.clone())).unzip();
        if let (Some(mut guarded), Some(going)) = (self.guarded.take(), &self.going) {
            guarded.suspend();
            let mut skipped = Path::empty(Outcome::default()).region;
            skipped.resume();
            let unchanged = inputs
                .iter()
                .cloned()
                .chain(rows.iter().map(|row| lax::splat(&row.spec, 0.0)))
                .collect();
            skipped.suspend();
            next = emit_cond(going, vec![(skipped, unchanged), (guarded, [next, rows].concat())]);
            rows = next.split_off(inputs.len());
        }
        let specs = inputs.iter().map(|input| input.spec.clone()).collect();
        let going = going.map(|going| changes[..going].iter().filter(|&&changes| changes).count());
        inputs.extend(self.rows);
        self.region.redeclare(&inputs, part(false).map(|x| (&x.input, &x.initial)));
        let body = Body {
            region: self.region,
            specs,
            initial: part(true).map(|x| x.initial.clone()).collect(),
            next,
        };

        let mut results = match (&plan.sequence.length, going) {
            (&Length::Known(length), _) => {
                let scanned = plan.sequence.columns.iter().filter_map(|column| match column {
                    Column::Rows(rows) => Some(rows.clone()),
                    Column::Counter { .. } => None,
                });
                body.emit_scan(&Vec::from_iter(scanned), &rows, length, false)
            }
            (_, Some(going)) if rows.is_empty() => body.emit_while(|carry| carry[going].clone()),
            _ => raise(error!(
                Type,
                "a loop whose length is traced cannot stack its rows; give it a host length, or \
                 fill an array with `ys = ys.at[i].set(row)`"
            )),
        }
        .into_iter();
        let finals = carry
            .iter()
            .zip(&changes)
            .map(|(x, &changes)| if changes { results.next() } else { Some(x.initial.clone()) });
        (finals.flatten().collect(), results.collect())
    }
}

fn leaves(values: &[Saved]) -> Vec<Array> {
    values.iter().flat_map(|saved| saved.leaves.clone()).collect()
}

fn with_leaves(values: &[Saved], leaves: impl IntoIterator<Item = Array>) -> Vec<Saved> {
    let mut values = values.to_vec();
    values
        .iter_mut()
        .flat_map(|saved| &mut saved.leaves)
        .zip(leaves)
        .for_each(|(old, new)| *old = new);
    values
}
