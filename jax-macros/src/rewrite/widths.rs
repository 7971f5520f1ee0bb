//! Ties integer literals to the values that give them their type, where only Rust can see it.

use proc_macro2::{Span, TokenStream};
use quote::quote_spanned;
use syn::Ident;

use super::Rewriter;
use crate::analysis::Node;
use crate::syntax::generated;
use crate::widths::Class;

fn name(class: Class) -> Ident {
    Ident::new(&format!("width_{class}"), Span::mixed_site())
}

impl Rewriter<'_> {
    /// What goes at the top of the function or closure with this body.
    pub(super) fn declare_widths(&self, body: Node) -> TokenStream {
        let declare = |&(class, is_negated): &(Class, bool)| {
            let name = name(class);
            quote_spanned!(name.span()=> let #name = __jax::Width::<_, #is_negated>::like(0);)
        };
        self.ties.widths.get(&body).into_iter().flatten().map(declare).collect()
    }

    /// What replaces the `code` of an expression that is a tied literal, or where one meets a value.
    pub(super) fn tied(
        &self,
        node: Node,
        user: Span,
        code: impl Fn() -> TokenStream,
    ) -> Option<TokenStream> {
        let span = generated(user);
        let literal = self.ties.literals.get(&node).map(|&class| {
            let (name, code) = (name(class), code());
            quote_spanned!(span=> #name.of(#code))
        });
        let Some(&(class, value)) = self.ties.meetings.get(&node) else { return literal };
        let value = if value == node { Some(code()) } else { self.replays.get(&value).cloned() };
        let Some(value) = value else { return literal };
        let (name, code) = (name(class), literal.unwrap_or_else(code));
        let meeting =
            quote_spanned!(span=> { __jax::Probe(&(#value)).jax_meet(#name); __jax::HOST });
        let meeting = super::typed_only(span, &meeting);
        Some(quote_spanned!(span=> { let _ = #meeting; #code }))
    }
}
