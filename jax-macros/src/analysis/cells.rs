//! Which variables may be a cell, a lock or an atomic, as far as their declarations show, and
//! what Rust can be asked about each.
//!
//! To ask whether a type is one makes it one, if Rust has not inferred it yet.

use std::collections::VecDeque;

use quote::ToTokens;
use syn::visit::Visit;
use syn::{Expr, Ident, Pat, UnOp};

use super::{Access, Declared, Facts, Role, ScopeId, Use, VariableId};
use crate::syntax::{self, without_parentheses};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cell {
    /// Its type or its initialiser names one.
    Named,
    /// It borrows a constant or a static.
    Global,
}

/// What a declaration tells Rust of a variable's type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Typing {
    Written,
    /// Part of it may be left to later uses.
    Inferred,
    /// It may be a type parameter, a trait object or a closure, or be wholly unknown as yet.
    Opaque,
}

fn is_named_in(code: &dyn ToTokens) -> bool {
    syntax::mentions_any(code, &|name| {
        let name = name.to_string();
        let cells = ["Cell", "Mutex", "OnceCell", "OnceLock", "RefCell", "RwLock"];
        cells.contains(&&*name) || name.starts_with("Atomic")
    })
}

/// Whether each place that `body` uses can also be named outside the statement that does so.
pub(super) fn can_repeat_places(body: &Expr) -> bool {
    struct Obstacle(bool);

    impl Visit<'_> for Obstacle {
        fn visit_attribute(&mut self, attribute: &syn::Attribute) {
            self.0 |= attribute.path().is_ident("cfg");
        }

        fn visit_expr_unsafe(&mut self, _: &syn::ExprUnsafe) {
            self.0 = true;
        }
    }

    let mut obstacle = Obstacle(false);
    obstacle.visit_expr(body);
    !obstacle.0
}

impl Facts {
    /// For the variables of `pattern`, when it is matched against `value`.
    pub(super) fn declared_cell(&self, pattern: &Pat, value: Option<&Expr>) -> Option<Cell> {
        let is_written = matches!(pattern, Pat::Type(typed) if is_named_in(&typed.ty));
        // A constant's value is the variable's own.
        let is_copy = |value: &Expr| matches!(value, Expr::Path(_)) && self.use_of(value).is_none();
        let given = value.filter(|value| !is_copy(value)).and_then(|value| self.cell(value));
        given.or(is_written.then_some(Cell::Named))
    }

    /// For the variables of `pattern`, when it is matched against `value`.
    pub(super) fn typing(&self, generics: &[Ident], pattern: &Pat, value: Option<&Expr>) -> Typing {
        // The bounds of such a type may say `Send` and leave out `Sync`.
        let is_abstract = |word: &Ident| generics.contains(word) || word == "dyn" || word == "impl";
        // What a closure captures is inferred last of all.
        let is_opaque = |inner: &Expr| match self.use_of(inner) {
            Some(used) => self.variables[used.place.variable].typing == Typing::Opaque,
            None => matches!(inner, Expr::Closure(_)),
        };
        match (pattern, value) {
            (Pat::Type(typed), _) if syntax::mentions_any(&typed.ty, &is_abstract) => {
                Typing::Opaque
            }
            (Pat::Type(typed), _) if !syntax::mentions(&typed.ty, "_") => Typing::Written,
            (_, None) => Typing::Opaque,
            (_, Some(value)) if syntax::mentions_any(value, &is_abstract) => Typing::Opaque,
            (_, Some(value)) if syntax::contains(value, &is_opaque) => Typing::Opaque,
            _ => Typing::Inferred,
        }
    }

    /// The outer places that `scope` lets other code see, itself or through a closure that a `let` names.
    pub fn lent(&self, scope: ScopeId) -> Vec<&Use> {
        let is_receiver = |used: &Use| used.access == Access::Receiver;
        let (mut lent, mut pending) =
            (Vec::<&Use>::new(), VecDeque::from_iter(self.outer_uses(scope)));
        while let Some(used) = pending.pop_front() {
            let is_same =
                |other: &&Use| other.place == used.place && is_receiver(other) == is_receiver(used);
            if matches!(used.access, Access::Value | Access::Borrow | Access::Receiver)
                && self.variables[used.place.variable].declared != Declared::Number
                && !lent.iter().any(is_same)
            {
                lent.push(used);
                pending.extend(self.captures(used.place.variable, scope));
            }
        }
        lent
    }

    /// If `id` names a closure, the places that it captures and that `scope` can name as well.
    fn captures(&self, id: VariableId, scope: ScopeId) -> impl Iterator<Item = &Use> {
        // In another closure, a name would be one more capture.
        let is_near = self.enclosing(scope).contains(&self.variables[id].scope);
        let body = self.stretches.iter().find(|stretch| {
            is_near && matches!(stretch.role, Role::Closure { named, .. } if named == Some(id))
        });
        let uses = body.map_or(&[][..], |body| &self.uses[body.uses.clone()]);
        uses.iter().filter(move |used| {
            let (own, later) = (&self.variables[used.place.variable], used.place.variable + 1);
            let others = &self.variables[later..self.scopes[scope].first_variable];
            self.enclosing(scope).contains(&own.scope)
                && others.iter().all(|other| other.name != own.name)
        })
    }

    /// What `value` may be or borrow.
    pub fn cell(&self, value: &Expr) -> Option<Cell> {
        if let Some(used) = self.use_of(value) {
            return self.variables[used.place.variable].cell;
        }
        match without_parentheses(value) {
            Expr::Path(path) => syntax::is_constant(&path.path).then_some(Cell::Global),
            Expr::Reference(reference) => self.cell(&reference.expr),
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => self.cell(&unary.expr),
            Expr::MethodCall(call) if call.method == "clone" => self.cell(&call.receiver),
            Expr::Call(call) if syntax::mentions(&call.func, "clone") => {
                self.cell(call.args.first()?)
            }
            Expr::Array(_) | Expr::Call(_) | Expr::Repeat(_) | Expr::Struct(_) | Expr::Tuple(_) => {
                is_named_in(value).then_some(Cell::Named)
            }
            _ => None,
        }
    }
}
