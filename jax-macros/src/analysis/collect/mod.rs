//! The walk that gathers [`Facts`]. It visits expressions in the order in which they are evaluated.

mod control;
mod macros;

use std::collections::HashMap;
use std::ops::Range;

use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::{Block, Expr, Ident, Pat, Stmt, Type, UnOp};

use super::cells::{self, Typing};
use super::lift::{Origin, Sources};
use super::patterns::{destructure, is_copy, pair_up, takes_whole};
use super::{
    Access, Construct, Declared, Facts, Node, Place, Role, ScopeId, Step, Stretch, Use, Variable,
    VariableId,
};
use crate::syntax::{self, borrows_mutably, without_parentheses};

/// Analyses a desugared function body. Scope 0 is the function.
pub fn analyse(generics: &[Ident], parameters: &[Pat], body: &Expr) -> Facts {
    let can_repeat_places = cells::can_repeat_places(body);
    let mut collector = Collector { generics, can_repeat_places, ..Collector::default() };
    collector.scope(None, Construct::Function, body.span(), None, |this| {
        parameters.iter().for_each(|pattern| this.declare(pattern, None, Declared::Other));
        this.facts.variables.iter_mut().for_each(|variable| variable.is_argument = true);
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
    /// The names that stand for types which the caller chooses.
    generics: &'a [Ident],
    can_repeat_places: bool,
    scope: Option<ScopeId>,
    stretch: Option<usize>,
    /// The closures that initialise a `let`, with the stretch of each once it is visited.
    named_closures: HashMap<Node, usize>,
}

impl<'a> Collector<'a> {
    fn current_scope(&self) -> ScopeId {
        self.scope.expect("the function is a scope")
    }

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
            _ => borrows_mutably(pattern) || value.is_some_and(|value| self.may_lend(value)),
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
                scope: self.current_scope(),
                stretch: self.stretch,
                uses: Vec::new(),
                is_argument: false,
                mutable: binding.mutability.is_some() && binding.by_ref.is_none(),
                declared,
                cell: self.facts.declared_cell(pattern, own_value.or(value)),
                typing: match self.can_repeat_places {
                    true => self.facts.typing(self.generics, pattern, own_value.or(value)),
                    false => Typing::Opaque,
                },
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
                let access = reference.mutability.map_or(Access::Borrow, |_| Access::BorrowMut);
                self.expr(&reference.expr, access);
            }
            Expr::RawAddr(address) => self.expr(&address.expr, Access::Receiver),
            Expr::Assign(assign) => self.assignment(&assign.left, &assign.right, true),
            Expr::Binary(binary) => self.binary(expr, binary),
            Expr::Call(call) => match syntax::parsed_macro(expr) {
                Some((mac, _)) => self.known_macro(mac, call),
                None => {
                    if let Some((callee, _)) = self.place(&call.func) {
                        let variable = &mut self.facts.variables[callee.variable];
                        variable.calls_out = variable.mutable && variable.is_argument;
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
                self.sources.assignments.insert(index, (self.current_scope(), value));
            }
        }
    }

    fn scrutinee(&mut self, expr: &'a Expr, patterns: impl IntoIterator<Item = &'a Pat>) {
        let mutable = patterns.into_iter().any(borrows_mutably);
        let shared = if self.may_lend(expr) { Access::Receiver } else { Access::Borrow };
        self.expr(expr, if mutable { Access::BorrowMut } else { shared });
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
        let returns = matches!(block.stmts.last(), Some(Stmt::Expr(Expr::Return(_), _)))
            && !syntax::block_contains(block, &syntax::is_loop_exit);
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
            self.macro_definition(&definition.mac);
        }
    }

    fn visit_type(&mut self, _: &'a Type) {}

    fn visit_path(&mut self, _: &'a syn::Path) {}

    fn visit_attribute(&mut self, _: &'a syn::Attribute) {}
}
