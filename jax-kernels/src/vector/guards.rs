//! Finds the work that only one side of a selection needs.
//!
//! Special cases are often costly and rare. A block in which no lane takes a side jumps over its
//! work. Whatever is then left in its slots goes only to lanes that are not selected. All the sides
//! with one guard must be skipped together: they may share work, such as the index of a lookup.

use super::expand::{Node, NodeId};

/// Testing a mask takes about three instructions, so cheaper work is always done.
const CHEAPEST_SKIPPED: usize = 20;

type GuardId = usize;
/// The guard of what is always needed.
const ALWAYS: GuardId = 0;

/// The lanes in which `mask` is `side`, among those of the guard `outer`, which is an earlier one.
#[derive(Clone, Copy, Default, PartialEq)]
struct Guard {
    outer: GuardId,
    mask: NodeId,
    side: bool,
}

#[derive(Default)]
pub(super) struct Guards {
    guards: Vec<Guard>,
    /// The work under each guard, inner ones included.
    costs: Vec<usize>,
    /// The innermost guard around all the uses of each node.
    of_node: Vec<Option<GuardId>>,
}

impl Guards {
    pub fn new(nodes: &[Node], costs: &[usize], roots: impl Iterator<Item = NodeId>) -> Self {
        if costs.iter().sum::<usize>() < CHEAPEST_SKIPPED {
            return Self::default();
        }
        let mut this = Self {
            guards: vec![Guard::default()],
            costs: vec![0],
            of_node: vec![None; nodes.len()],
        };
        roots.for_each(|root| this.note_use(root, ALWAYS));
        for (id, node) in nodes.iter().enumerate().rev() {
            // Both words come from one instruction, whichever is asked for first.
            if let Node::Threefry(_) | Node::SecondWord = node {
                this.note_use(id, ALWAYS);
            }
            let Some(outer) = this.of_node[id] else { continue };
            this.costs[outer] += costs[id];
            if let Node::Select(_, [mask, on_true, on_false]) = *node {
                this.note_use(mask, outer);
                for (value, side) in [(on_true, true), (on_false, false)] {
                    let guard = this.intern(Guard { outer, mask, side });
                    this.note_use(value, guard);
                }
            } else {
                node.operands().iter().for_each(|&operand| this.note_use(operand, outer));
            }
        }
        for inner in (1..this.guards.len()).rev() {
            this.costs[this.guards[inner].outer] += this.costs[inner];
        }
        this
    }

    /// Whether to jump over `value`, which is a side of the node `selection`.
    pub fn is_worth_skipping(&self, selection: NodeId, value: NodeId) -> bool {
        let guard = |id: NodeId| self.of_node.get(id).copied().flatten();
        guard(value) > guard(selection)
            && guard(value).is_some_and(|guard| self.costs[guard] >= CHEAPEST_SKIPPED)
    }

    /// Whether a node is needed only where `value` is.
    pub fn is_skipped_with(&self, id: NodeId, value: NodeId) -> bool {
        let [inner, guard] = [id, value].map(|id| self.of_node[id].expect("the node is used"));
        self.around_both(inner, guard) == guard
    }

    fn intern(&mut self, guard: Guard) -> GuardId {
        // The first guard is no selection's.
        (1..self.guards.len()).find(|&id| self.guards[id] == guard).unwrap_or_else(|| {
            self.guards.push(guard);
            self.costs.push(0);
            self.guards.len() - 1
        })
    }

    fn note_use(&mut self, id: NodeId, guard: GuardId) {
        self.of_node[id] =
            Some(self.of_node[id].map_or(guard, |other| self.around_both(guard, other)));
    }

    fn around_both(&self, mut a: GuardId, mut b: GuardId) -> GuardId {
        while a != b {
            (a, b) = (a.min(b), self.guards[a.max(b)].outer);
        }
        a
    }
}
