//! Joins nests, in two rounds.
//!
//! The first merges nests over the same points into one, so that values pass in registers and
//! shared inputs are read once. The second groups nests that work row by row, so that a few rows
//! pass through all of them while they are in cache.

use jax_kernels::vector::{Nest, Sink, Term};
use smallvec::SmallVec;

use super::lower::FEW_ELEMENTS;
use super::schedule::{Buffer, BufferId, Home, Schedule, Step, copy_source};
use super::tile::Group;

/// The most terms and sinks in a merged nest.
const MAX_NEST_SIZE: usize = 160;
/// The most arrays that a large nest streams through at once.
const MAX_STREAMS: usize = 16;
/// The furthest that work moves, in steps. Moving it makes its results or inputs live longer.
const REACH: usize = 24;

pub(super) fn fuse(schedule: &mut Schedule) {
    if schedule.steps.len() > 1 {
        cluster(schedule, merge);
        remove_unread_results(schedule);
    }
    schedule.steps.iter_mut().flat_map(Step::nests_mut).for_each(Nest::collapse);
    if schedule.steps.len() > 1 {
        cluster(schedule, Group::join);
    }
}

/// Moves a nest into an earlier step, leaving it empty, or returns false.
type Join = fn(&mut Step, &mut Nest, &[Buffer]) -> bool;

struct Cluster {
    step: Step,
    position: usize,
    /// Whether a later step relies on this one's being before it.
    is_pinned: bool,
}

/// Offers each nest to the steps that it is related to.
///
/// The nest moves up to such a step if that is after all else that the nest needs. Otherwise the
/// step moves down to the nest, if nothing in between needs the step.
fn cluster(schedule: &mut Schedule, join: Join) {
    let mut clusters: Vec<Cluster> = Vec::with_capacity(schedule.steps.len());
    let mut writer: Vec<Option<usize>> = vec![None; schedule.buffers.len()];
    let mut readers: Vec<SmallVec<[usize; 2]>> = vec![SmallVec::new(); schedule.buffers.len()];
    let (mut end, mut first_movable) = (0, 0);
    for mut step in std::mem::take(&mut schedule.steps) {
        let (reads, writes) = (step.reads(), step.writes());
        let needed: SmallVec<[usize; 8]> =
            reads.iter().chain(&writes).filter_map(|&buffer| writer[buffer]).collect();
        let ready = needed.iter().map(|&id| clusters[id].position).max().unwrap_or(0);
        let mut joined = None;
        match &mut step {
            Step::Nest(nest) => {
                let mut candidates = needed.clone();
                candidates.sort_unstable_by_key(|&id| std::cmp::Reverse(clusters[id].position));
                if let Some(source) = whole_copy(nest, &schedule.buffers) {
                    // The copy is free if it stays the last reader.
                    readers[source].drain(..).for_each(|id| clusters[id].is_pinned = true);
                } else {
                    let siblings =
                        reads.iter().flat_map(|&buffer| readers[buffer].iter().rev().take(3));
                    candidates.extend(siblings.copied());
                    let is_small = nest.points() <= FEW_ELEMENTS;
                    candidates.extend((0..clusters.len()).rev().take(if is_small { 4 } else { 0 }));
                }
                joined = candidates.into_iter().find(|&id| {
                    let Cluster { ref mut step, position, is_pinned } = clusters[id];
                    let is_near = position >= first_movable && position + REACH >= end;
                    is_near
                        && (position >= ready || !is_pinned)
                        && join(step, nest, &schedule.buffers)
                });
            }
            Step::Barrier => first_movable = end,
            Step::Group(_) | Step::Call(_) => {}
        }
        let id = joined.unwrap_or(clusters.len());
        if joined.is_none() {
            clusters.push(Cluster { step, position: end, is_pinned: false });
            end += 1;
        } else if clusters[id].position < ready {
            clusters[id].position = end;
            end += 1;
        }
        needed
            .iter()
            .filter(|&&other| other != id)
            .for_each(|&other| clusters[other].is_pinned = true);
        let bases = reads.iter().filter_map(|&buffer| schedule.buffers[buffer].base());
        reads.iter().copied().chain(bases).for_each(|buffer| readers[buffer].push(id));
        writes.iter().for_each(|&buffer| writer[buffer] = Some(id));
    }
    clusters.sort_by_key(|cluster| cluster.position);
    schedule.steps = clusters.into_iter().map(|cluster| cluster.step).collect();
}

/// The buffer that a nest duplicates, if that is all it does.
fn whole_copy(nest: &Nest, buffers: &[Buffer]) -> Option<BufferId> {
    let (source, target) = (copy_source(nest)?, &nest.sinks[0].target);
    let is_whole =
        [source, target].iter().all(|access| buffers[access.buffer].length == nest.points());
    (is_whole && source.strides == target.strides).then_some(source.buffer)
}

fn merge(step: &mut Step, later: &mut Nest, _: &[Buffer]) -> bool {
    let Step::Nest(nest) = step else { return false };
    if nest.extents != later.extents {
        return false;
    }
    let size = |nest: &Nest| nest.terms.len() + nest.sinks.len();
    let has_reduction = |nest: &Nest| nest.sinks.iter().any(|sink| sink.reduction.is_some());
    let reductions_agree = !(has_reduction(nest) && has_reduction(later))
        || (0..nest.extents.len()).all(|axis| nest.reduces(axis) == later.reduces(axis));
    let is_written = |buffer| nest.sinks.iter().any(|sink| sink.target.buffer == buffer);
    let loads_agree = later.terms.iter().all(|term| {
        term.read()
            .is_none_or(|load| !is_written(load.buffer) || stored_term(&nest.sinks, term).is_some())
    });
    // A large copy has a kernel of its own, which is better at transposing.
    let is_plain_copy = |nest: &Nest| {
        nest.points() > FEW_ELEMENTS
            && copy_source(nest).is_some_and(|load| !is_written(load.buffer))
    };
    if !(reductions_agree && loads_agree) || is_plain_copy(nest) || is_plain_copy(later) {
        return false;
    }
    let is_known = |term: &&Term| {
        term.load().is_some()
            && (nest.terms.contains(term) || stored_term(&nest.sinks, term).is_some())
    };
    let known_loads = later.terms.iter().filter(is_known).count();
    let streams = nest.reads().count() + later.reads().count() - known_loads;
    if size(nest) + size(later) - known_loads > MAX_NEST_SIZE
        || streams > MAX_STREAMS && nest.points() > FEW_ELEMENTS
    {
        return false;
    }
    let mut sinks = std::mem::take(&mut nest.sinks);
    let positions = nest.absorb(std::mem::take(&mut later.terms), |term| stored_term(&sinks, term));
    sinks.extend(later.sinks.drain(..).map(|sink| Sink { term: positions[sink.term], ..sink }));
    nest.sinks = sinks;
    true
}

/// The term whose value `load` would read back, at the same point, from one of `sinks`.
fn stored_term(sinks: &[Sink], load: &Term) -> Option<usize> {
    let access = load.load()?;
    let wrote_it = |sink: &&Sink| sink.reduction.is_none() && sink.target == *access;
    sinks.iter().find(wrote_it).map(|sink| sink.term)
}

fn remove_unread_results(schedule: &mut Schedule) {
    let readers = schedule.reader_counts();
    let mut is_needed: Vec<_> = (schedule.buffers.iter().zip(readers))
        .map(|(buffer, readers)| readers > 0 || buffer.home != Home::Temporary)
        .collect();
    for call in schedule.steps.iter().filter(|step| matches!(step, Step::Call(_))) {
        call.writes().into_iter().for_each(|buffer| is_needed[buffer] = true);
    }
    schedule.steps.retain_mut(|step| {
        let Step::Nest(nest) = step else { return true };
        nest.sinks.retain(|sink| is_needed[sink.target.buffer]);
        !nest.sinks.is_empty()
    });
}
