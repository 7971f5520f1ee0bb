//! The walk that gathers [`Facts`]. It visits expressions in the order in which they are evaluated.

use std::collections::HashMap;
use std::ops::Range;

use proc_macro2::{Span, TokenTree};
use quote::ToTokens;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Block, Expr, Ident, Label, Lifetime, Pat, Stmt, Type, UnOp};

use super::lift::{Origin, Sources};
use super::patterns::{binds_ref_mut, destructure, is_copy, pair_up, takes_whole};
use super::{
    Access, Construct, Declared, Exit, Facts, Node, Place, Role, Scope, ScopeId, Step, Stretch,
    Use, Variable, VariableId,
};
use crate::syntax::{self, has_attribute, without_parentheses};

/// Analyses a desugared function body. Scope 0 is the function.
pub fn analyse(parameters: &[Pat], body: &Expr) -> Facts {
    let mut collector = Collector::default();
    collector.scope(None, Construct::Function, body.span(), None, |this| {
        parameters.iter().for_each(|pattern| this.declare(pattern, None, Declared::Other));
        this.parameters = this.facts.variables.len();
        this.expr(body, Access::Value);
    });
    let Collector { mut facts, sources, .. } = collector;
    sources.plan_lifts(&mut facts);
    facts
}

#[derive(Default)]
struct Collector<'a> {
    facts: Facts,
    sources: Sources<'a>,
    /// The variables in scope, latest last.
    visible: Vec<(String, VariableId)>,
    /// How many of the variables are the function's parameters.
    parameters: usize,
    scope: Option<ScopeId>,
    stretch: Option<usize>,
    /// The closures that initialise a `let`, with the stretch of each once it is visited.
    named_closures: HashMap<Node, usize>,
}

impl<'a> Collector<'a> {
    fn resolve(&self, name: &str) -> Option<VariableId> {
        self.visible.iter().rev().find(|(visible, _)| visible == name).map(|&(_, id)| id)
    }

    fn place(&self, expr: &Expr) -> Option<(Place, Ident)> {
        let (base, step) = match without_parentheses(expr) {
            Expr::Path(path) if path.qself.is_none() => {
                let name = path.path.get_ident()?;
                let variable = self.resolve(&name.to_string())?;
                return Some((Place { variable, steps: Vec::new() }, name.clone()));
            }
            Expr::Field(field) => (&field.base, Step::Field(field.member.clone())),
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => (&unary.expr, Step::Deref),
            _ => return None,
        };
        let (mut place, name) = self.place(base)?;
        place.steps.push(step);
        Some((place, name))
    }

    fn record(&mut self, place: Place, access: Access, name: Ident) -> usize {
        let index = self.facts.uses.len();
        self.facts.variables[place.variable].uses.push(index);
        self.facts.uses.push(Use { place, access, name, stretch: self.stretch });
        index
    }

    /// Brings the variables of `pattern` into scope. `origin` is what it is matched against.
    fn declare(&mut self, pattern: &'a Pat, origin: Option<Origin<'a>>, declared: Declared) {
        let value = origin.map(|origin| origin.expr);
        let may_alias = match pattern {
            Pat::Type(typed) => syntax::mentions(&typed.ty, "mut"),
            _ => binds_ref_mut(pattern) || value.is_some_and(|value| self.may_lend(value)),
        };
        for binding in syntax::bindings(pattern) {
            let own_value = origin.filter(|origin| !origin.iterated).and_then(|origin| {
                let (_, value) = pair_up(pattern, origin.expr).into_iter().find(
                    |(part, _)| matches!(part, Pat::Ident(name) if std::ptr::eq(name, binding)),
                )?;
                Some(value)
            });
            let declared = match (pattern, own_value.map(without_parentheses)) {
                _ if declared == Declared::Deferred => declared,
                (Pat::Type(typed), _) if is_copy(&typed.ty) => Declared::Copy,
                (Pat::Type(_), _) => Declared::Other,
                (_, Some(value)) if self.facts.is_number(value) => Declared::Number,
                (_, Some(Expr::Binary(b))) if syntax::is_comparison(&b.op) => Declared::Comparison,
                (_, Some(value)) if self.facts.has_unknown_type(value) => Declared::Unknown,
                _ => declared,
            };
            let id = self.facts.variables.len();
            self.facts.variables.push(Variable {
                name: binding.ident.clone(),
                scope: self.scope.expect("the function is a scope"),
                stretch: self.stretch,
                uses: Vec::new(),
                mutable: binding.mutability.is_some() && binding.by_ref.is_none(),
                declared,
                cell: self.facts.declared_cell(pattern, own_value.or(value)),
                may_alias,
                calls_out: false,
            });
            self.sources.declare(origin, own_value);
            self.visible.push((binding.ident.to_string(), id));
        }
    }

    /// Whether the value of `expr` may hold a `&mut`, by the words in it.
    fn may_lend(&self, expr: &Expr) -> bool {
        syntax::contains(expr, &|inner| match inner {
            Expr::Reference(reference) => reference.mutability.is_some(),
            Expr::MethodCall(call) => call.method.to_string().contains("mut"),
            Expr::Path(_) => {
                self.place(inner).is_some_and(|(p, _)| self.facts.variables[p.variable].may_alias)
            }
            _ => false,
        })
    }

    fn with_own_names(&mut self, visit: impl FnOnce(&mut Self)) {
        let visible = self.visible.len();
        visit(self);
        self.visible.truncate(visible);
    }

    fn uses_of(&mut self, visit: impl FnOnce(&mut Self)) -> Range<usize> {
        let start = self.facts.uses.len();
        visit(self);
        start..self.facts.uses.len()
    }

    fn stretch(&mut self, role: Role, visit: impl FnOnce(&mut Self)) -> usize {
        let (id, parent) = (self.facts.stretches.len(), self.stretch);
        self.facts.stretches.push(Stretch { role, parent, uses: 0..0 });
        self.stretch = Some(id);
        self.facts.stretches[id].uses = self.uses_of(visit);
        self.stretch = parent;
        id
    }

    fn scope(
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
        let from = self.scope.expect("the function is a scope");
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

    fn expr(&mut self, expr: &'a Expr, access: Access) {
        let uses = self.uses_of(|this| match this.place(expr) {
            Some((place, name)) => {
                let index = this.record(place, access, name);
                this.facts.use_at.insert(Node::of(expr), index);
                this.facts.use_at.insert(Node::of(without_parentheses(expr)), index);
            }
            None => this.compound(expr, access),
        });
        self.sources.uses.insert(Node::of(expr), uses);
    }

    fn compound(&mut self, expr: &'a Expr, access: Access) {
        match expr {
            Expr::Paren(inner) => self.expr(&inner.expr, access),
            Expr::Group(inner) => self.expr(&inner.expr, access),
            Expr::Field(field) => self.projection(expr, &field.base, access),
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => {
                self.projection(expr, &unary.expr, access);
            }
            Expr::Index(index) => {
                self.projection(expr, &index.expr, access);
                self.expr(&index.index, Access::Value);
            }
            Expr::Reference(reference) => {
                let mutable = reference.mutability.is_some();
                self.expr(
                    &reference.expr,
                    if mutable { Access::BorrowMut } else { Access::Borrow },
                );
            }
            Expr::RawAddr(address) => self.expr(&address.expr, Access::Receiver),
            Expr::Assign(assign) => self.assignment(&assign.left, &assign.right, true),
            Expr::Binary(binary) => self.binary(expr, binary),
            Expr::Call(call) => match syntax::parsed_macro(expr) {
                Some((mac, _)) => self.known_macro(mac, call),
                None => {
                    if let Some((callee, _)) = self.place(&call.func) {
                        let variable = &mut self.facts.variables[callee.variable];
                        variable.calls_out = variable.mutable && callee.variable < self.parameters;
                    }
                    self.expr(&call.func, Access::Receiver);
                    call.args.iter().for_each(|argument| self.expr(argument, Access::Value));
                }
            },
            Expr::MethodCall(call) => {
                let name = call.method.to_string();
                let consumes = name.starts_with("into_") && self.place(&call.receiver).is_some();
                self.expr(&call.receiver, if consumes { Access::Value } else { Access::Receiver });
                call.args.iter().for_each(|argument| self.expr(argument, Access::Value));
            }
            Expr::Struct(literal) => {
                literal.fields.iter().for_each(|field| self.expr(&field.expr, Access::Value));
                literal.rest.iter().for_each(|rest| self.expr(rest, Access::Borrow));
            }
            Expr::Repeat(repeat) => self.expr(&repeat.expr, Access::Value),
            Expr::Const(_) => {}
            Expr::Closure(closure) => self.closure(expr, closure),
            Expr::Let(binding) => {
                self.scrutinee(&binding.expr, [&*binding.pat]);
                let origin = Origin::matching(&binding.pat, &binding.expr);
                self.declare(&binding.pat, Some(origin), Declared::Other);
            }
            _ => self.control(expr),
        }
    }

    fn control(&mut self, expr: &'a Expr) {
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
        if syntax::contains(expr, &|inner| matches!(inner, Expr::Break(_) | Expr::Continue(_))) {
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

    fn binary(&mut self, expr: &'a Expr, binary: &'a syn::ExprBinary) {
        let syn::ExprBinary { left, op, right, .. } = binary;
        if syntax::is_compound_assignment(op) {
            return self.assignment(left, right, false);
        }
        let access = if syntax::is_comparison(op) { Access::Borrow } else { Access::Value };
        self.expr(left, access);
        if syntax::is_logical(op) && !syntax::has_let(expr) && !syntax::is_cheap(right) {
            self.scope(Some(expr), Construct::Branch, op.span(), None, |this| {
                this.visit_expr(right)
            });
        } else {
            self.expr(right, access);
        }
    }

    /// Visits a field, dereference or index of something that is not a plain place.
    fn projection(&mut self, expr: &'a Expr, base: &'a Expr, access: Access) {
        let is_element = matches!(expr, Expr::Index(_));
        let root = self.place(base).map(|(place, _)| &self.facts.variables[place.variable]);
        self.expr(
            base,
            match access {
                Access::Value => Access::Borrow,
                // Only a `mut` variable can be assigned whole when a traced construct ends.
                Access::Assign if root.is_some_and(|root| !root.mutable) => Access::BorrowMut,
                other => other,
            },
        );
        if is_element || self.facts.indexed.contains_key(&Node::of(without_parentheses(base))) {
            self.facts.indexed.insert(Node::of(expr), access);
        }
    }

    fn assignment(&mut self, left: &'a Expr, right: &'a Expr, replaces: bool) {
        let mut targets = Vec::new();
        destructure(left, Some(right), &mut targets);
        let visit_right = |this: &mut Self| this.visit_expr(right);
        match self.place(left) {
            Some((place, _)) if replaces && !syntax::contains(right, &syntax::is_exit) => {
                self.stretch(Role::Replaces(place), visit_right);
            }
            _ => visit_right(self),
        }
        for (target, value) in targets {
            self.expr(target, Access::Assign);
            if let Some(&index) = self.facts.use_at.get(&Node::of(target)) {
                let scope = self.scope.expect("the function is a scope");
                self.sources.assignments.insert(index, (scope, value));
            }
        }
    }

    fn scrutinee(&mut self, expr: &'a Expr, patterns: impl IntoIterator<Item = &'a Pat>) {
        let mutable = patterns.into_iter().any(binds_ref_mut);
        let shared = if self.may_lend(expr) { Access::Receiver } else { Access::Borrow };
        self.expr(expr, if mutable { Access::BorrowMut } else { shared });
    }

    fn closure(&mut self, expr: &'a Expr, closure: &'a syn::ExprClosure) {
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

    fn known_macro(&mut self, mac: &'a syn::Macro, call: &'a syn::ExprCall) {
        let name = syntax::macro_name(mac);
        for (position, argument) in call.args.iter().enumerate() {
            match (&*name, position, argument) {
                ("vec" | "assert" | "debug_assert", 0, _) => self.expr(argument, Access::Value),
                ("write" | "writeln", 0, _) => self.expr(argument, Access::Receiver),
                (_, _, Expr::Assign(named)) => self.expr(&named.right, Access::Borrow),
                (_, _, Expr::Lit(format)) => self.opaque(format.to_token_stream()),
                _ => self.expr(argument, Access::Borrow),
            }
        }
        if syntax::may_panic(mac) {
            for id in self.facts.enclosing(self.scope.expect("the function is a scope")) {
                self.facts.scopes[id].interrupted = true;
            }
        }
    }

    /// Records every variable that some tokens may name, also inside a format string.
    fn opaque(&mut self, tokens: proc_macro2::TokenStream) {
        syntax::for_each_token(tokens, &mut |token| {
            let text = token.to_string();
            let (names, access): (Vec<_>, _) = match token {
                TokenTree::Ident(_) => (vec![&*text], Access::Receiver),
                _ => {
                    let holes = text.split('{').skip(1);
                    (
                        holes.filter_map(|hole| hole.split(['}', ':']).next()).collect(),
                        Access::Borrow,
                    )
                }
            };
            for variable in names.iter().filter_map(|name| self.resolve(name)).collect::<Vec<_>>() {
                let mut name = self.facts.variables[variable].name.clone();
                name.set_span(name.span().located_at(token.span()));
                self.record(Place { variable, steps: Vec::new() }, access, name);
            }
        });
    }
}

impl<'a> Visit<'a> for Collector<'a> {
    fn visit_expr(&mut self, expr: &'a Expr) {
        self.expr(expr, Access::Value);
    }

    fn visit_block(&mut self, block: &'a Block) {
        let visit = |this: &mut Self| {
            let first_variable = this.visible.len();
            for statement in &block.stmts {
                let own = this.visible[first_variable..].iter().map(|&(_, id)| id).collect();
                let outer_variables = this.facts.variables.len();
                let uses = this.uses_of(|this| this.visit_stmt(statement));
                this.sources.statement(statement, own, outer_variables, uses);
            }
        };
        let jumps = |inner: &Expr| matches!(inner, Expr::Break(_) | Expr::Continue(_));
        let returns = matches!(block.stmts.last(), Some(Stmt::Expr(Expr::Return(_), _)))
            && !syntax::block_contains(block, &jumps);
        self.with_own_names(|this| {
            if returns {
                this.stretch(Role::Returns, visit);
            } else {
                visit(this);
            }
        });
    }

    fn visit_local(&mut self, local: &'a syn::Local) {
        let Some(init) = &local.init else {
            return self.declare(&local.pat, None, Declared::Deferred);
        };
        let closure = matches!(*init.expr, Expr::Closure(_)).then(|| Node::of(&*init.expr));
        self.named_closures.extend(closure.map(|node| (node, 0)));
        if takes_whole(&local.pat) {
            self.visit_expr(&init.expr);
        } else {
            self.scrutinee(&init.expr, [&local.pat]);
        }
        init.diverge.iter().for_each(|(_, otherwise)| self.visit_expr(otherwise));
        let first = self.facts.variables.len();
        self.declare(&local.pat, Some(Origin::matching(&local.pat, &init.expr)), Declared::Other);
        if let Some(node) = closure.filter(|_| first < self.facts.variables.len())
            && let Role::Closure { named, .. } =
                &mut self.facts.stretches[self.named_closures[&node]].role
        {
            *named = Some(first);
        }
    }

    fn visit_macro(&mut self, mac: &'a syn::Macro) {
        self.opaque(mac.tokens.clone());
    }

    fn visit_item(&mut self, item: &'a syn::Item) {
        if let syn::Item::Macro(definition) = item {
            let uses = self
                .uses_of(|this| this.opaque(syntax::without_parameters(&definition.mac.tokens)));
            for Use { place, name, .. } in &self.facts.uses[uses] {
                let variable = &self.facts.variables[place.variable];
                if variable.mutable || variable.may_alias {
                    self.facts.changeable_in_macros.push(name.clone());
                }
            }
        }
    }

    fn visit_type(&mut self, _: &'a Type) {}

    fn visit_path(&mut self, _: &'a syn::Path) {}

    fn visit_attribute(&mut self, _: &'a syn::Attribute) {}
}
