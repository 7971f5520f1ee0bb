//! Branches, loops, closures and exits: the scopes that they open and leave.

use proc_macro2::Span;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Expr, Label, Lifetime, Pat};

use super::Collector;
use crate::analysis::lift::Origin;
use crate::analysis::{Access, Construct, Declared, Exit, Node, Role, Scope, ScopeId, Use};
use crate::syntax::{self, has_attribute, without_parentheses};

impl<'a> Collector<'a> {
    pub(super) fn scope(
        &mut self,
        expr: Option<&'a Expr>,
        construct: Construct,
        span: Span,
        label: Option<&Label>,
        visit: impl FnOnce(&mut Self),
    ) -> ScopeId {
        let (id, parent) = (self.facts.scopes.len(), self.scope);
        let host = match expr {
            Some(Expr::ForLoop(repeat)) => has_attribute(&repeat.attrs, "unroll"),
            Some(Expr::Loop(repeat)) => has_attribute(&repeat.attrs, "unroll"),
            Some(Expr::While(repeat)) => syntax::has_let(&repeat.cond),
            _ => false,
        };
        self.facts.scopes.push(Scope {
            construct,
            parent,
            span,
            host,
            interrupted: false,
            label: label.map(|label| label.name.ident.clone()),
            uses: 0..0,
            first_variable: self.facts.variables.len(),
        });
        self.sources.scopes.push(expr);
        self.facts.scope_at.extend(expr.map(|expr| (Node::of(expr), id)));
        self.scope = Some(id);
        self.facts.scopes[id].uses = self.uses_of(|this| this.with_own_names(visit));
        self.scope = parent;
        id
    }

    /// Records an exit to the innermost scope that `is_target` accepts. Rust reports a missing one.
    fn exit(&mut self, expr: &Expr, is_target: impl Fn(&Scope) -> bool) {
        let from = self.current_scope();
        let enclosing = self.facts.enclosing(from);
        let Some(depth) = enclosing.iter().position(|&id| is_target(&self.facts.scopes[id])) else {
            return;
        };
        enclosing[..=depth].iter().for_each(|&id| self.facts.scopes[id].interrupted = true);
        let hidden = self.visible.iter().filter(|(name, id)| self.resolve(name) != Some(*id));
        let hidden = hidden.map(|&(_, id)| id).collect();
        let is_continue = matches!(expr, Expr::Continue(_));
        self.facts.exit_at.insert(Node::of(expr), self.facts.exits.len());
        self.facts.exits.push(Exit { from, target: enclosing[depth], is_continue, hidden });
    }

    fn loop_exit(&mut self, expr: &Expr, label: Option<&Lifetime>) {
        self.exit(expr, |scope| match label {
            Some(label) => scope.label.as_ref() == Some(&label.ident),
            None => matches!(scope.construct, Construct::For | Construct::While | Construct::Loop),
        });
    }

    pub(super) fn control(&mut self, expr: &'a Expr) {
        match expr {
            Expr::If(branch) => self.branch(expr, branch),
            Expr::Match(choice) => {
                self.scrutinee(&choice.expr, choice.arms.iter().map(|arm| &arm.pat));
                for arm in &choice.arms {
                    self.with_own_names(|this| {
                        let (pattern, guard) = match &arm.pat {
                            Pat::Guard(guarded) => (&*guarded.pat, Some(&guarded.guard)),
                            pattern => (pattern, None),
                        };
                        let origin = Origin::matching(pattern, &choice.expr);
                        this.declare(pattern, Some(origin), Declared::Other);
                        guard.iter().for_each(|guard| this.expr(guard, Access::Value));
                        this.stretch(Role::Arm(Node::of(expr)), |this| this.visit_expr(&arm.body));
                    });
                }
            }
            Expr::ForLoop(repeat) => {
                let (span, label) = (repeat.for_token.span, repeat.label.as_ref());
                if syntax::is_counting(&repeat.expr) && !has_attribute(&repeat.attrs, "unroll") {
                    self.facts.counters.insert(Node::of(&*repeat.expr));
                }
                // The header is inside, because an iterator can lend outer state to the body.
                self.scope(Some(expr), Construct::For, span, label, |this| {
                    this.outside_scope(|this| this.visit_expr(&repeat.expr));
                    this.stretch(Role::Repeats, |this| {
                        let counts = matches!(without_parentheses(&repeat.expr), Expr::Range(_));
                        let declared = if counts { Declared::Number } else { Declared::Other };
                        let origin = Origin::iterating(&repeat.pat, &repeat.expr);
                        this.declare(&repeat.pat, Some(origin), declared);
                        this.visit_block(&repeat.body);
                    });
                });
            }
            Expr::While(repeat) => {
                let (span, label) = (repeat.while_token.span, repeat.label.as_ref());
                self.scope(Some(expr), Construct::While, span, label, |this| {
                    this.stretch(Role::Repeats, |this| {
                        this.visit_expr(&repeat.cond);
                        this.visit_block(&repeat.body);
                    });
                });
            }
            Expr::Loop(repeat) => {
                let (span, label) = (repeat.loop_token.span, repeat.label.as_ref());
                self.scope(Some(expr), Construct::Loop, span, label, |this| {
                    this.stretch(Role::Repeats, |this| this.visit_block(&repeat.body));
                });
            }
            Expr::Block(syn::ExprBlock { label: Some(label), block, .. }) => {
                let visit = |this: &mut Self| this.visit_block(block);
                self.scope(Some(expr), Construct::Block, label.span(), Some(label), visit);
            }
            Expr::Return(exit) => {
                self.returning(expr, |this| exit.expr.iter().for_each(|e| this.visit_expr(e)));
                self.exit(expr, |scope| scope.construct == Construct::Function);
            }
            Expr::Break(exit) => {
                exit.expr.iter().for_each(|value| self.visit_expr(value));
                self.loop_exit(expr, exit.label.as_ref());
            }
            Expr::Continue(exit) => self.loop_exit(expr, exit.label.as_ref()),
            _ => visit::visit_expr(self, expr),
        }
    }

    /// Visits code whose exits do not belong to the current scope.
    fn outside_scope(&mut self, visit: impl FnOnce(&mut Self)) {
        let scope = self.scope;
        self.scope = scope.and_then(|id| self.facts.scopes[id].parent);
        visit(self);
        self.scope = scope;
    }

    /// Visits code that ends in `return`, which nothing else in `expr` may get around.
    fn returning(&mut self, expr: &Expr, visit: impl FnOnce(&mut Self)) {
        if syntax::contains(expr, &syntax::is_loop_exit) {
            visit(self);
        } else {
            self.stretch(Role::Returns, visit);
        }
    }

    fn branch(&mut self, expr: &'a Expr, branch: &'a syn::ExprIf) {
        let arm = || Role::Arm(Node::of(expr));
        let otherwise = |this: &mut Self| {
            this.stretch(arm(), |this| {
                branch.else_branch.iter().for_each(|(_, other)| this.visit_expr(other));
            });
        };
        if syntax::has_let(&branch.cond) || has_attribute(&branch.attrs, "host") {
            self.with_own_names(|this| {
                this.visit_expr(&branch.cond);
                this.stretch(arm(), |this| this.visit_block(&branch.then_branch));
            });
            return otherwise(self);
        }
        self.visit_expr(&branch.cond);
        self.scope(Some(expr), Construct::Branch, branch.if_token.span, None, |this| {
            this.stretch(arm(), |this| this.visit_block(&branch.then_branch));
            otherwise(this);
        });
    }

    pub(super) fn closure(&mut self, expr: &'a Expr, closure: &'a syn::ExprClosure) {
        let (node, is_move) = (Node::of(expr), closure.capture.is_some());
        let is_named = self.named_closures.contains_key(&node);
        let declared = if is_named { Declared::Unknown } else { Declared::Parameter };
        let outer_variables = self.facts.variables.len();
        let stretch = self.stretch(Role::Closure { is_move, named: None }, |this| {
            this.scope(Some(expr), Construct::Function, closure.inputs_begin.span, None, |this| {
                closure.inputs.iter().for_each(|input| this.declare(input, None, declared));
                this.visit_expr(&closure.body);
            });
        });
        self.named_closures.insert(node, stretch);
        let mut taken: Vec<usize> = Vec::new();
        for index in self.facts.stretches[stretch].uses.clone().filter(|_| is_move) {
            let Use { place, name, .. } = &self.facts.uses[index];
            let is_new = taken.iter().all(|&other| self.facts.uses[other].place != *place);
            if place.variable < outer_variables && place.is_whole() && is_new {
                taken.push(self.record(place.clone(), Access::Value, name.clone()));
            }
        }
        self.facts.moved_into.insert(node, taken);
    }
}
