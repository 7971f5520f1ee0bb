//! Refuses the changes through a cell, a lock or an atomic that would happen once, during the trace.
//! The borrow checker sees every other change.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::Expr;

use super::refuse::{self, Refusal};
use super::{Rewriter, typed_only};
use crate::analysis::{Access, Cell, Construct, ScopeId, Use};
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
        let check = |place: &Use, is_receiver: bool| {
            let span = generated(place.name.span());
            let probe = quote_spanned!(span=> __jax::Probe(&#place));
            let variable = &self.facts.variables[place.place.variable];
            let cell = match (variable.is_settled && !place.place.may_be_update(), is_receiver) {
                // The methods of a standard cell are checked by name.
                (true, true) => {
                    quote_spanned!(span=> #probe.jax_holds_cell().unless(#probe.jax_cell()))
                }
                (true, false) => {
                    quote_spanned!(span=> #probe.jax_cell().or(#probe.jax_holds_cell()))
                }
                (false, false) if variable.cell.is_some() => {
                    quote_spanned!(span=> #probe.jax_cell())
                }
                (false, _) => return None,
            };
            let cell = typed_only(span, &cell);
            Some(quote_spanned!(span=> __jax::refuse_lent_cell(#cell.and(#kind));))
        };
        let lent = self.facts.used_as(scope, &[Access::Value, Access::Borrow]).into_iter();
        let receivers = self.facts.used_as(scope, &[Access::Receiver]).into_iter();
        let checks =
            lent.map(|place| check(place, false)).chain(receivers.map(|place| check(place, true)));
        checks.flatten().collect()
    }
}
