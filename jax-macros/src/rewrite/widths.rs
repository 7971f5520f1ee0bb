//! Ties integer literals to the values that give them their type, where only Rust can see it.

use proc_macro2::{Span, TokenStream};
use quote::quote_spanned;
use syn::Ident;

use super::Rewriter;
use crate::analysis::Node;
use crate::syntax::generated;
use crate::widths::{Tie, Witness};

fn name(tie: Tie, span: Span) -> Ident {
    let name = match tie {
        Tie::Width { class, .. } => format!("width_{class}"),
        Tie::Gate(value) => format!("gate_{value}"),
    };
    Ident::new(&name, span)
}

impl Rewriter<'_> {
    /// What goes at the top of the function or closure with this body.
    pub(super) fn declare_widths(&self, body: Node) -> TokenStream {
        let declare = |&tie: &Tie| {
            let span = Span::mixed_site();
            let name = name(tie, span);
            match tie {
                Tie::Width { is_negated, .. } => {
                    quote_spanned!(span=> let #name = __jax::Width::<_, #is_negated>::like(0);)
                }
                Tie::Gate(_) => quote_spanned!(span=> let #name = __jax::Kind::inferred();),
            }
        };
        self.ties.declared.get(&body).into_iter().flatten().map(declare).collect()
    }

    /// What replaces the `code` of an expression that is a tied literal or a witness.
    pub(super) fn tied(
        &self,
        node: Node,
        user: Span,
        code: impl Fn() -> TokenStream,
    ) -> Option<TokenStream> {
        let span = generated(user);
        let name = |tie| name(tie, span);
        if let Some(&width) = self.ties.literals.get(&node) {
            let (name, code) = (name(width), code());
            return Some(quote_spanned!(span=> #name.of(#code)));
        }
        let Witness { is_borrowed, gate, meetings } = self.ties.witnesses.get(&node)?;
        let gate = gate.map(name).map(|gate| quote_spanned!(span=> jax_gate(#gate)));
        let meetings = meetings.iter().map(|(width, gates)| {
            let (width, gates) = (name(*width), gates.iter().copied().map(name));
            let pass = |width, gate| quote_spanned!(span=> #gate.pass(#width));
            let width = gates.fold(quote_spanned!(span=> #width), pass);
            quote_spanned!(span=> jax_meet(#width))
        });
        let calls = gate.into_iter().chain(meetings);
        let seen = quote_spanned!(span=> #(__jax::Probe(&value).#calls;)* value);
        let code = code();
        Some(match is_borrowed {
            true => quote_spanned!(span=> *match &(#code) { value => { #seen } }),
            false => quote_spanned!(span=> match (#code,) { (value,) => { #seen } }),
        })
    }
}
