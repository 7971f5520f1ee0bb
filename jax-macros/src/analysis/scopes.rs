//! The state that crosses each scope, and what decides whether the scope is traced.

use syn::Expr;

use super::{Access, Construct, Declared, Exit, Facts, ScopeId, Use};

impl Facts {
    /// `scope` and those around it, from the inside out to its function or closure.
    pub fn enclosing(&self, scope: ScopeId) -> Vec<ScopeId> {
        let outward = |&id: &ScopeId| {
            self.scopes[id].parent.filter(|_| self.scopes[id].construct != Construct::Function)
        };
        std::iter::successors(Some(scope), outward).collect()
    }

    pub fn exits_to(&self, scope: ScopeId) -> impl Iterator<Item = &Exit> {
        self.exits.iter().filter(move |exit| exit.target == scope)
    }

    pub fn is_target(&self, scope: ScopeId) -> bool {
        self.exits_to(scope).next().is_some()
    }

    /// Whether a loop has a `break`, or an exit that goes further.
    pub fn leaves_early(&self, scope: ScopeId) -> bool {
        self.exits.iter().any(|exit| {
            (exit.target < scope || (exit.target == scope && !exit.is_continue))
                && self.enclosing(exit.from).contains(&scope)
        })
    }

    /// The scopes around `scope` that the variable at `expr` is declared outside of.
    /// For anything else, such as a static, that is all of them.
    pub fn entered_since(&self, expr: &Expr, scope: ScopeId) -> Vec<ScopeId> {
        let declared_in = self.use_of(expr).map(|used| self.variables[used.place.variable].scope);
        let is_entered = |&id: &ScopeId| {
            Some(id) > declared_in && self.scopes[id].construct != Construct::Function
        };
        self.enclosing(scope).into_iter().filter(is_entered).collect()
    }

    /// The scopes inside `scope` that make it traced if they are.
    ///
    /// They are those that an exit passes on its way to it. A `loop` has no condition of its own,
    /// so the exits that go further count as well.
    pub fn deciders(&self, scope: ScopeId) -> Vec<ScopeId> {
        let this = &self.scopes[scope];
        let any_exit = this.construct == Construct::Loop && !this.host;
        let mut deciders = Vec::new();
        for exit in &self.exits {
            if exit.target == scope || (any_exit && exit.target < scope && scope <= exit.from) {
                let path = self.enclosing(exit.from);
                deciders.extend(&path[..path.iter().position(|&id| id == scope).unwrap_or(0)]);
            }
        }
        deciders.sort_unstable();
        deciders.dedup();
        deciders
    }

    pub(super) fn outer_uses(&self, scope: ScopeId) -> impl Iterator<Item = &Use> {
        let scope = &self.scopes[scope];
        self.uses[scope.uses.clone()].iter().filter(|Use { place, .. }| {
            place.variable < scope.first_variable || self.variables[place.variable].calls_out
        })
    }

    /// Whether `expr` is a part of a variable from outside the closure that `scope` is in.
    pub fn is_captured(&self, expr: &Expr, scope: ScopeId) -> bool {
        let function = *self.enclosing(scope).last().expect("a scope encloses itself");
        let first_own = self.scopes[function].first_variable;
        self.use_of(expr).is_some_and(|used| used.place.variable < first_own)
    }

    /// Whether only types can tell if `used` changes its place, or the syntax says that it does.
    fn may_mutate(&self, used: &Use) -> bool {
        let variable = &self.variables[used.place.variable];
        match used.access {
            Access::BorrowMut => true,
            Access::Receiver => {
                variable.mutable || variable.may_alias || variable.declared == Declared::Parameter
            }
            Access::Value => variable.may_alias,
            Access::Borrow | Access::Assign => false,
        }
    }

    /// The outer places that `scope` assigns, none inside another.
    ///
    /// If a method may change the whole of something whose field is assigned, the whole is carried.
    pub fn state(&self, scope: ScopeId) -> Vec<&Use> {
        if self.scopes[scope].construct == Construct::Function {
            return Vec::new();
        }
        let assigned: Vec<_> =
            self.outer_uses(scope).filter(|used| used.access == Access::Assign).collect();
        let wholes = self.outer_uses(scope).filter(|used| {
            self.variables[used.place.variable].mutable
                && self.may_mutate(used)
                && assigned.iter().any(|part| used.place.contains(&part.place))
        });
        outermost(assigned.iter().copied().chain(wholes).collect())
    }

    /// The outer places that `scope` must not change when it is traced. With each comes whether it
    /// is certainly mutable, or only if it is a `&mut`.
    pub fn frozen(&self, scope: ScopeId) -> Vec<(&Use, bool)> {
        let state = self.state(scope);
        let is_closure = self.scopes[scope].construct == Construct::Function;
        let at_risk = self.outer_uses(scope).filter(|used| {
            (self.may_mutate(used) || (is_closure && used.access == Access::Assign))
                && !state.iter().any(|carried| carried.place.overlaps(&used.place))
        });
        let certain = |used: &Use| match used.access {
            Access::Receiver => self.variables[used.place.variable].mutable,
            access => access != Access::Value,
        };
        let (mutable, lent): (Vec<_>, Vec<_>) = at_risk.partition(|used| certain(used));
        let mutable = outermost(mutable).into_iter().map(|used| (used, true));
        mutable.chain(distinct(lent).into_iter().map(|used| (used, false))).collect()
    }

    /// The scopes around `scope` that freeze the place `expr`.
    pub fn freezing(&self, expr: &Expr, scope: ScopeId) -> Vec<ScopeId> {
        let Some(Use { place, .. }) = self.use_of(expr) else { return Vec::new() };
        let is_it = |(used, _): &(&Use, bool)| used.place.contains(place);
        let mut scopes = self.entered_since(expr, scope);
        scopes.retain(|&id| self.frozen(id).iter().any(is_it));
        scopes
    }
}

fn distinct(uses: Vec<&Use>) -> Vec<&Use> {
    let mut kept: Vec<&Use> = Vec::new();
    for used in uses {
        if kept.iter().all(|earlier| earlier.place != used.place) {
            kept.push(used);
        }
    }
    kept
}

fn outermost(uses: Vec<&Use>) -> Vec<&Use> {
    let all = distinct(uses);
    let is_inner = |inner: &Use| {
        all.iter().any(|outer| outer.place != inner.place && outer.place.contains(&inner.place))
    };
    all.iter().copied().filter(|used| !is_inner(used)).collect()
}
