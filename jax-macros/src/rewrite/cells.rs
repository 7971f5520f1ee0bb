//! Refuses the changes through a cell, a lock or an atomic that would happen once, during the trace.
//! The borrow checker sees every other change.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::Expr;

use super::refuse::{self, Refusal};
use super::{Rewriter, typed_only};
use crate::analysis::{Access, Cell, Construct, ScopeId, Typing, Use};
use crate::syntax::{self, generated};

/// The methods that change one through a shared reference, besides the `fetch_` ones of atomics.
#[rustfmt::skip]
const CHANGES: [&str; 19] = [
    "borrow_mut", "compare_and_swap", "compare_exchange", "compare_exchange_weak", "get_or_init",
    "get_or_try_init", "lock", "replace", "replace_with", "set", "store", "swap", "take",
    "try_borrow_mut", "try_lock", "try_update", "try_write", "update", "write",
];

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
            _ => {
                let place = self.place_around(receiver)?;
                if self.facts.is_captured(place, self.scope) {
                    return Some((quote!(__jax::TRACED), &refuse::CAPTURED_CELL));
                }
                let entered = self.facts.entered_since(place, self.scope);
                Some((self.kind_of_any(&entered)?, &refuse::CELL_CHANGE))
            }
        }
    }

    /// The place or static that `expr` is, is a part of, or refers to.
    fn place_around<'e>(&self, expr: &'e Expr) -> Option<&'e Expr> {
        match syntax::without_parentheses(expr) {
            place if self.facts.use_of(place).is_some() => Some(place),
            place @ Expr::Path(_) => Some(place),
            field @ Expr::Field(syn::ExprField { base, .. }) => {
                self.place_around(base).or(Some(field))
            }
            Expr::Index(syn::ExprIndex { expr, .. })
            | Expr::Reference(syn::ExprReference { expr, .. })
            | Expr::Unary(syn::ExprUnary { expr, .. }) => self.place_around(expr),
            _ => None,
        }
    }

    /// Statements that do not compile if `scope` is traced and hands an outer cell to other code.
    /// They go at its end, where Rust has inferred the most.
    pub(super) fn refuse_lent_cells(&self, scope: ScopeId) -> TokenStream {
        if self.facts.scopes[scope].construct == Construct::Function {
            return TokenStream::new();
        }
        let kind = self.whole_kind(scope);
        let check = |place: &Use| {
            let span = generated(place.name.span());
            let cell = typed_only(span, &self.lent_cell(scope, place)?);
            Some(quote_spanned!(span=> __jax::refuse_lent_cell(#cell.and(#kind));))
        };
        self.facts.lent(scope).into_iter().filter_map(check).collect()
    }

    /// The kind that is traced if `scope` could change a cell by this use.
    fn lent_cell(&self, scope: ScopeId, used: &Use) -> Option<TokenStream> {
        let (span, kind) = (generated(used.name.span()), self.whole_kind(scope));
        // Rust would take a copy with the use's own span for the use, when it explains a move.
        let place = syntax::respanned(used, self.facts.scopes[scope].span);
        let variable = &self.facts.variables[used.place.variable];
        let is_named = variable.cell.is_some();
        let holds = |kind| quote_spanned!(span=> __jax::Lent(#kind, &#place).jax_holds_cell());
        let holder = match variable.typing {
            _ if used.place.may_be_update() => return None,
            Typing::Written => holds(quote_spanned!(span=> __jax::TRACED)),
            Typing::Inferred => holds(quote_spanned!(span=> #kind)),
            Typing::Opaque if is_named => quote_spanned!(span=> __jax::HOST),
            Typing::Opaque => return None,
        };
        if variable.typing == Typing::Inferred && !is_named && used.place.is_whole() {
            return Some(holder);
        }
        let probe = quote_spanned!(span=> __jax::Probe(&#place));
        let holder = quote_spanned!(span=> #holder.or(#probe.jax_cells()));
        Some(match used.access {
            // The methods of a standard cell are checked by name.
            Access::Receiver => quote_spanned!(span=> #holder.unless(#probe.jax_cell())),
            _ => quote_spanned!(span=> #holder.or(#probe.jax_cell())),
        })
    }
}
