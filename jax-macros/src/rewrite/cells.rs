//! Refuses the changes through a cell, a lock or an atomic that would happen once, during the trace.
//! The borrow checker sees every other change.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::Expr;

use super::refuse::{self, Refusal};
use super::{Rewriter, typed_only};
use crate::analysis::{Cell, Construct, ScopeId, Use};
use crate::syntax::{self, generated};

/// The methods that change one through a shared reference, besides those of atomics.
const CHANGES: [&str; 9] =
    ["borrow_mut", "lock", "replace", "set", "store", "swap", "take", "update", "write"];

impl Rewriter<'_> {
    /// If `receiver` is a cell: the kind that is traced if `method` is wrong here, and the reason.
    pub(super) fn cell_misuse(
        &self,
        receiver: &Expr,
        method: &str,
    ) -> Option<(TokenStream, &'static Refusal)> {
        match syntax::without_parentheses(receiver) {
            _ if syntax::is_literal(receiver) => None,
            Expr::Path(_) | Expr::Reference(_) | Expr::Unary(_)
                if self.facts.cell(receiver) == Some(Cell::Global) =>
            {
                Some((quote!(__jax::TRACED), &refuse::GLOBAL_CELL))
            }
            _ if !CHANGES.contains(&method) && !method.starts_with("fetch_") => None,
            _ if self.facts.is_captured(receiver, self.scope) => {
                Some((quote!(__jax::TRACED), &refuse::CAPTURED_CELL))
            }
            Expr::Path(_) | Expr::Field(_) => {
                let entered = self.facts.entered_since(receiver, self.scope);
                Some((self.kind_of_any(&entered)?, &refuse::CELL_CHANGE))
            }
            _ => None,
        }
    }

    /// Statements that do not compile if `scope` is traced and hands an outer cell to other code.
    pub(super) fn refuse_lent_cells(&self, scope: ScopeId) -> TokenStream {
        if self.facts.scopes[scope].construct == Construct::Function {
            return TokenStream::new();
        }
        let kind = self.whole_kind(scope);
        let check = |place: &Use| {
            let span = generated(place.name.span());
            let cell = typed_only(span, &quote_spanned!(span=> __jax::Probe(&#place).jax_cell()));
            let check = refuse::if_traced(span, quote!(#cell.and(#kind)), &refuse::LENT_CELL);
            quote_spanned!(span=> #check;)
        };
        let may_be_cell = |used: &&Use| self.facts.variables[used.place.variable].cell.is_some();
        self.facts.lent(scope).into_iter().filter(may_be_cell).map(check).collect()
    }
}
