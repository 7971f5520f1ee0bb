//! Decides where each buffer lives.
//!
//! First, buffers share memory where a nest can write one over another that it reads for the last
//! time, or where an output can take a dead input's place. A copy between two such buffers
//! vanishes; that is how updates and loop carries come to be in place. The rest are then packed
//! into the workspace by their lifetimes.

use std::collections::{BTreeMap, BTreeSet};

use jax_kernels::vector::{Nest, Sink};
use rustc_hash::FxHashMap;

use super::routine::aligned;
use super::schedule::{Buffer, BufferId, Home, Origin, Reuse, Schedule, Step, copied_by};

/// The steps, first and last, during which a buffer's memory is in use.
#[derive(Clone, Copy)]
struct Lifetime {
    first: usize,
    last: usize,
}

pub(super) struct Sharing {
    /// For each buffer, the one whose memory it has: the last of a chain of overwrites.
    pub owner: Vec<BufferId>,
    /// For an owner, that of its whole chain. `None` if no step uses the buffer.
    lifetimes: Vec<Option<Lifetime>>,
}

/// Chooses what overwrites what. It marks the sinks and outputs that do, and removes the copies.
pub(super) fn share(schedule: &mut Schedule, reuse: Reuse) -> Sharing {
    let Schedule { buffers, steps, outputs, .. } = schedule;
    let mut lifetimes: Vec<Option<Lifetime>> = vec![None; buffers.len()];
    for (number, step) in steps.iter().enumerate() {
        let local = if let Step::Group(group) = step { &group.local[..] } else { &[] };
        for buffer in step.reads().into_iter().chain(step.writes()).filter(|b| !local.contains(b)) {
            let mut extend = |buffer: BufferId| {
                lifetimes[buffer].get_or_insert(Lifetime { first: number, last: number }).last =
                    number;
            };
            extend(buffer);
            if let Home::Window { base, address } = buffers[buffer].home {
                extend(base);
                extend(address);
            }
        }
    }
    let mut owner: Vec<_> = (0..buffers.len()).collect();
    let mut is_given = vec![false; buffers.len()];
    for output in outputs.iter() {
        if let Origin::Forwarded(input) = output.origin {
            is_given[input] = true;
        }
    }
    // Backwards, so that a chain knows which output it ends in.
    for (number, step) in steps.iter_mut().enumerate().rev() {
        let [nest] = step.nests_mut() else { continue };
        for position in (0..nest.sinks.len()).rev() {
            let sink = &nest.sinks[position];
            let chain = owner[sink.target.buffer];
            let output =
                if let Home::Output(output) = buffers[chain].home { Some(output) } else { None };
            let copied = copied_by(nest, sink).map(|load| load.buffer);
            let is_free = |source: &BufferId| {
                !is_given[*source]
                    && lifetimes[*source].is_some_and(|lifetime| lifetime.last == number)
                    && can_overwrite(nest, sink, *source, buffers)
            };
            let is_allowed = |source: &BufferId| match (buffers[*source].home, output) {
                (Home::Input(input), Some(output)) => reuse.may_overwrite(input, output),
                // An output keeps its chain short, to leave room for an input.
                (Home::Temporary, _) => output.is_none() || copied == Some(*source),
                _ => false,
            };
            let sources = copied.into_iter().chain(nest.reads().map(|load| load.buffer));
            let Some(source) = sources.filter(is_allowed).find(is_free) else { continue };
            is_given[source] = true;
            let updates = copied == Some(source);
            if let (Home::Input(input), Some(output)) = (buffers[source].home, output) {
                outputs[output].origin = Origin::Overwrites { input, updates };
            } else if let (Some(earlier), Some(lifetime)) =
                (lifetimes[source], &mut lifetimes[chain])
            {
                lifetime.first = earlier.first;
                owner[source] = chain;
            }
            if updates {
                nest.sinks.remove(position);
            } else {
                nest.sinks[position].overwrites = Some(source);
            }
        }
    }
    let sharing = Sharing { owner, lifetimes };
    sharing.give_dead_inputs(schedule, reuse, &is_given);
    sharing
}

/// Whether a sink fills its buffer, reading `source` only at the element that it is writing.
fn can_overwrite(nest: &Nest, sink: &Sink, source: BufferId, buffers: &[Buffer]) -> bool {
    let (from, to) = (&buffers[source], &buffers[sink.target.buffer]);
    let mut loads = nest.reads().filter(|load| load.buffer == source);
    sink.reduction.is_none()
        && nest.reads().all(|load| buffers[load.buffer].base() != Some(source))
        && (to.length, from.length, from.bytes()) == (nest.points(), to.length, to.bytes())
        && loads
            .all(|load| (load.offset, &load.strides) == (sink.target.offset, &sink.target.strides))
}

impl Sharing {
    /// Lets each output that has no input's memory yet take that of one that is dead by then.
    fn give_dead_inputs(&self, schedule: &mut Schedule, reuse: Reuse, is_given: &[bool]) {
        let dead_from =
            |input: usize| self.lifetimes[input].map_or(0, |lifetime| lifetime.last + 1);
        // For each size, the donated inputs, those that die first at the end.
        let mut donated: FxHashMap<usize, Vec<usize>> = FxHashMap::default();
        if let Reuse::Donated(donatable) = reuse {
            for input in (0..donatable.len()).filter(|&input| donatable[input] && !is_given[input])
            {
                donated.entry(schedule.buffers[input].bytes()).or_default().push(input);
            }
            for inputs in donated.values_mut() {
                inputs.sort_by_key(|&input| std::cmp::Reverse(dead_from(input)));
            }
        }
        for (buffer, lifetime) in schedule.buffers.iter().zip(&self.lifetimes) {
            let (Home::Output(output), Some(lifetime)) = (buffer.home, lifetime) else { continue };
            let origin = &mut schedule.outputs[output].origin;
            let is_dead =
                |input: &mut usize| *origin == Origin::Fresh && dead_from(*input) <= lifetime.first;
            let input = match reuse {
                Reuse::Donated(_) => {
                    donated.get_mut(&buffer.bytes()).and_then(|inputs| inputs.pop_if(is_dead))
                }
                Reuse::Carried(inputs) => inputs.get(output).copied().flatten().take_if(is_dead),
            };
            if let Some(input) = input {
                *origin = Origin::Overwrites { input, updates: false };
            }
        }
    }

    /// Packs the temporary buffers, and each step's scratch memory, into a workspace.
    pub fn pack(&self, buffers: &[Buffer], scratch_bytes: &[usize]) -> Packing {
        // A step's buffers are placed before its scratch memory, and freed after it.
        const PLACE: u8 = 0;
        const FREE: u8 = 1;
        let mut events = Vec::new();
        for (id, buffer) in buffers.iter().enumerate() {
            let is_packed = buffer.home == Home::Temporary && self.owner[id] == id;
            if let Some(lifetime) = self.lifetimes[id].filter(|_| is_packed) {
                events.extend([(lifetime.first, PLACE, id), (lifetime.last, FREE, id)]);
            }
        }
        events.sort_unstable();
        let mut events = events.into_iter().peekable();
        let mut arena = Arena::default();
        let mut buffer_offsets = vec![0; buffers.len()];
        let mut scratch_offsets = Vec::with_capacity(scratch_bytes.len());
        for (step, &bytes) in scratch_bytes.iter().enumerate() {
            while let Some((.., id)) = events.next_if(|event| (event.0, event.1) == (step, PLACE)) {
                buffer_offsets[id] = arena.take(buffers[id].bytes());
            }
            let offset = arena.take(bytes);
            arena.give_back(offset, bytes);
            scratch_offsets.push(offset);
            while let Some((.., id)) = events.next_if(|event| event.0 == step) {
                arena.give_back(buffer_offsets[id], buffers[id].bytes());
            }
        }
        Packing { buffer_offsets, scratch_offsets, bytes: arena.peak }
    }
}

/// Offsets into a workspace of `bytes`. If that is `usize::MAX`, they are meaningless.
pub(super) struct Packing {
    pub buffer_offsets: Vec<usize>,
    pub scratch_offsets: Vec<usize>,
    pub bytes: usize,
}

/// A best-fit allocator of offsets. Everything from `end` on is free, and no gap touches it.
#[derive(Default)]
struct Arena {
    gaps_by_offset: BTreeMap<usize, usize>,
    gaps_by_size: BTreeSet<(usize, usize)>,
    end: usize,
    peak: usize,
}

impl Arena {
    fn take(&mut self, bytes: usize) -> usize {
        let bytes = aligned(bytes);
        let Some(&(size, offset)) = self.gaps_by_size.range((bytes, 0)..).next() else {
            let offset = self.end;
            self.end = offset.saturating_add(bytes);
            self.peak = self.peak.max(self.end);
            return offset;
        };
        self.remove_gap(offset, size);
        if size > bytes {
            self.add_gap(offset + bytes, size - bytes);
        }
        offset
    }

    fn give_back(&mut self, mut offset: usize, bytes: usize) {
        if bytes == 0 || self.peak == usize::MAX {
            return;
        }
        let mut limit = offset + aligned(bytes);
        if let Some((&start, &size)) = self.gaps_by_offset.range(..offset).next_back()
            && start + size == offset
        {
            self.remove_gap(start, size);
            offset = start;
        }
        if let Some(&size) = self.gaps_by_offset.get(&limit) {
            self.remove_gap(limit, size);
            limit += size;
        }
        if limit == self.end {
            self.end = offset;
        } else {
            self.add_gap(offset, limit - offset);
        }
    }

    fn add_gap(&mut self, offset: usize, size: usize) {
        self.gaps_by_offset.insert(offset, size);
        self.gaps_by_size.insert((size, offset));
    }

    fn remove_gap(&mut self, offset: usize, size: usize) {
        self.gaps_by_offset.remove(&offset);
        self.gaps_by_size.remove(&(size, offset));
    }
}
