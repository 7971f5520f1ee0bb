//! Which variables may be a cell, a lock or an atomic, as far as their declarations show.
//!
//! Asking Rust whether a value is one would settle a type that it has not inferred yet, so the
//! only other variables that are asked about are those whose types are settled.

use quote::ToTokens;
use syn::{Expr, Pat, PatIdent, UnOp};

use super::{Declared, Facts, Variable};
use crate::syntax::{self, without_parentheses};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cell {
    /// Its type or its initialiser names one.
    Named,
    /// It borrows a constant or a static.
    Global,
}

fn is_named_in(code: &dyn ToTokens) -> bool {
    syntax::mentions_any(code, &|name| {
        let name = name.to_string();
        ["Cell", "RefCell", "Mutex", "RwLock"].contains(&&*name) || name.starts_with("Atomic")
    })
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

    /// For `binding` in `pattern`, when that is matched against `value`.
    pub(super) fn is_settled(
        &self,
        pattern: &Pat,
        binding: &PatIdent,
        value: Option<&Expr>,
    ) -> bool {
        if let Pat::Type(typed) = pattern {
            let is_primitive =
                syntax::type_name(&typed.ty).is_some_and(|n| syntax::is_primitive(&n));
            return !is_primitive && !syntax::mentions(&typed.ty, "_");
        }
        let is_known =
            |v: &Variable| v.is_settled || matches!(v.declared, Declared::Copy | Declared::Number);
        // What a closure captures is inferred last of all.
        let is_open = |inner: &Expr| match inner {
            Expr::Closure(_) | Expr::Macro(_) => true,
            _ => self
                .use_of(inner)
                .is_some_and(|used| !is_known(&self.variables[used.place.variable])),
        };
        // A value that can change may get its type from what is put in it, as may a standard cell.
        let may_be_filled = |value: &Expr| {
            binding.mutability.is_some()
                || matches!(value, Expr::Call(call) if is_named_in(&call.func))
        };
        value.is_some_and(|value| {
            !self.is_number(value) && !may_be_filled(value) && !syntax::contains(value, &is_open)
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
            Expr::Call(_) | Expr::Struct(_) | Expr::Tuple(_) => {
                is_named_in(value).then_some(Cell::Named)
            }
            _ => None,
        }
    }
}
