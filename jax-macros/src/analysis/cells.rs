//! Which variables may be a cell, a lock or an atomic, as far as their declarations show.
//!
//! Asking Rust whether a value is one would settle a type that it has not inferred yet, so the
//! only other variables that are asked about are those whose types are settled.

use quote::ToTokens;
use syn::visit::Visit;
use syn::{Expr, Ident, Pat, UnOp};

use super::Facts;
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

/// Standard types and traits whose constructors may leave a type for later uses to decide.
#[rustfmt::skip]
const GENERIC: [&str; 25] = [
    "Arc", "BTreeMap", "BTreeSet", "BinaryHeap", "Box", "Cell", "Default", "Err", "From",
    "FromIterator", "FromStr", "HashMap", "HashSet", "Into", "LinkedList", "Mutex", "Ok", "OnceCell",
    "OnceLock", "Rc", "RefCell", "RwLock", "Some", "Vec", "VecDeque",
];

/// Whether each place that `body` uses can also be named ahead of the statement that does so.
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

    /// Whether Rust knows the types of the variables of `pattern` once it is matched against `value`.
    pub(super) fn is_settled(
        &self,
        generics: &[Ident],
        pattern: &Pat,
        value: Option<&Expr>,
    ) -> bool {
        // The bounds of such a type may say `Send` and leave out `Sync`.
        let is_abstract = |word: &Ident| {
            generics.contains(word) || ["_", "dyn", "impl"].iter().any(|other| word == other)
        };
        let names_own_type = |path: &syn::Path| {
            let mut names = path.segments.iter().map(|segment| &segment.ident);
            names
                .find(|name| syntax::is_capitalised(name))
                .is_some_and(|name| GENERIC.iter().all(|other| name != other))
        };
        let value = match (pattern, value.map(without_parentheses)) {
            (Pat::Type(typed), _) => return !syntax::mentions_any(&typed.ty, &is_abstract),
            (_, Some(Expr::Reference(reference))) => &*reference.expr,
            (_, Some(value)) => value,
            (_, None) => return false,
        };
        let is_made = match value {
            Expr::Struct(literal) => names_own_type(&literal.path),
            Expr::Call(call) => {
                matches!(&*call.func, Expr::Path(function) if names_own_type(&function.path))
            }
            _ => self.use_of(value).is_some(),
        };
        // What a closure captures is inferred last of all.
        let is_open = |inner: &Expr| match self.use_of(inner) {
            Some(used) => !self.variables[used.place.variable].is_settled && !self.is_number(inner),
            None => matches!(inner, Expr::Closure(_) | Expr::Macro(_)),
        };
        is_made
            && !self.is_number(value)
            && !syntax::mentions_any(value, &is_abstract)
            && !syntax::contains(value, &is_open)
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
