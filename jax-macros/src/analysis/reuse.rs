//! Decides whether a use by value may move its place, or has to leave it for later.

use super::{Access, Declared, Facts, Role, Stretch, Use};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reuse {
    /// As written.
    Move,
    /// A tree that is `Clone` is cloned, and anything else moves.
    Share,
    /// Any tree is duplicated, even a key: plain Rust would not use it again, but a trace, which
    /// visits both branches, may.
    Fork,
    /// It is cloned or copied with no move written, which would make its closure take it away.
    Copy,
    /// It is cloned, whatever it is.
    Clone,
}

impl Facts {
    pub fn reuse(&self, index: usize) -> Reuse {
        let used = &self.uses[index];
        let variable = &self.variables[used.place.variable];
        match variable.declared {
            _ if used.access != Access::Value => Reuse::Move,
            Declared::Copy if used.place.is_whole() => Reuse::Move,
            // Asking what its type is would decide it. If plain Rust uses it again, it is `Copy`.
            Declared::Unknown if used.place.is_whole() => match self.reuse_by_position(index) {
                Reuse::Share | Reuse::Copy if !variable.mutable => Reuse::Clone,
                _ => Reuse::Move,
            },
            _ => self.reuse_by_position(index),
        }
    }

    fn reuse_by_position(&self, index: usize) -> Reuse {
        let used = &self.uses[index];
        let (variable, whole) = (&self.variables[used.place.variable], used.place.is_whole());
        let stretches = self.stretches_since_declaration(used);
        if let Some(depth) = stretches.iter().position(|stretch| stretch.is_closure()) {
            let may_take =
                (whole && variable.may_alias) || self.may_take(used, &stretches[depth..]);
            return if may_take { Reuse::Share } else { Reuse::Copy };
        }

        let others = self.other_uses(used).filter(|&(other, _)| other != index);
        let (earlier, later): (Vec<_>, Vec<_>) = others.partition(|&(other, _)| other < index);
        let ends_here = |stretch: &&Stretch| match &stretch.role {
            Role::Returns => true,
            Role::Replaces(place) => *place == used.place,
            _ => false,
        };
        let horizon = stretches.iter().position(ends_here);
        let within = &stretches[..horizon.unwrap_or(stretches.len())];
        let reachable = |&(other_index, other): &(usize, &Use)| {
            horizon.is_none_or(|depth| stretches[depth].uses.contains(&other_index))
                && !self.are_alternatives(used, other)
        };
        let may_be_borrowed = earlier.iter().any(|(_, other)| self.may_borrow(other));
        let repeats = within.iter().any(|stretch| matches!(stretch.role, Role::Repeats));
        // A traced construct reads whatever it assigns once more, when it ends.
        let read_again = variable.mutable || variable.declared == Declared::Deferred;
        if !whole || repeats || later.iter().any(reachable) {
            Reuse::Share
        } else if !later.is_empty() || (read_again && !stretches.is_empty()) || horizon.is_some() {
            Reuse::Fork
        } else if may_be_borrowed {
            Reuse::Share
        } else {
            Reuse::Move
        }
    }

    /// Whether the closure `stretches[0]` can take the place away from the code around it.
    fn may_take(&self, used: &Use, stretches: &[&Stretch]) -> bool {
        let Role::Closure { is_move, named } = stretches[0].role else { return false };
        // Rust infers `FnOnce` for a named closure that moves, whether or not the move is reached.
        if let Some(name) = named.map(|id| &self.variables[id]) {
            let [only] = name.uses[..] else { return false };
            let only = &self.uses[only];
            let repeats = self.stretches_since_declaration(only).iter().any(|s| s.can_repeat());
            if repeats || (!is_move && only.access != Access::Receiver) {
                return false;
            }
        }
        let inside = &stretches[0].uses;
        let needed_outside = self.other_uses(used).any(|(index, other)| {
            !inside.contains(&index) && (index >= inside.end || self.may_borrow(other))
        });
        let variable = &self.variables[used.place.variable];
        // A traced construct reads whatever it assigns once more, when it ends.
        let needed_again =
            stretches[1..].iter().any(|outer| variable.mutable || outer.can_repeat());
        variable.declared != Declared::Copy && (is_move || !(needed_outside || needed_again))
    }

    /// Whether a use may leave a borrow of its place behind.
    fn may_borrow(&self, used: &Use) -> bool {
        !matches!(used.access, Access::Value | Access::Assign)
            || self.stretches_since_declaration(used).into_iter().any(Stretch::is_closure)
    }

    fn other_uses<'a>(&'a self, used: &'a Use) -> impl Iterator<Item = (usize, &'a Use)> {
        let all = self.variables[used.place.variable].uses.iter();
        all.map(|&index| (index, &self.uses[index])).filter(|(_, u)| u.place.overlaps(&used.place))
    }

    /// The stretches around a use but not around its variable's declaration, from the inside out.
    fn stretches_since_declaration(&self, used: &Use) -> Vec<&Stretch> {
        let declared_in = self.variables[used.place.variable].stretch;
        let outward = std::iter::successors(used.stretch, |&id| self.stretches[id].parent);
        outward.take_while(|&id| Some(id) > declared_in).map(|id| &self.stretches[id]).collect()
    }

    /// Whether two uses of a variable are in different arms of one `if` or `match`.
    fn are_alternatives(&self, a: &Use, b: &Use) -> bool {
        let others = self.stretches_since_declaration(b);
        self.stretches_since_declaration(a).iter().any(|a| {
            others.iter().any(|b| match (&a.role, &b.role) {
                (Role::Arm(first), Role::Arm(second)) => first == second && !std::ptr::eq(*a, *b),
                _ => false,
            })
        })
    }
}

impl Stretch {
    fn is_closure(&self) -> bool {
        matches!(self.role, Role::Closure { .. })
    }

    fn can_repeat(&self) -> bool {
        matches!(self.role, Role::Repeats | Role::Closure { .. })
    }
}
