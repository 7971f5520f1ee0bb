//! Shadows a variable that started as a literal with an array, if the next statement needs that.

use proc_macro2::TokenStream;
use quote::quote_spanned;

use super::Rewriter;
use crate::analysis::{Evidence, Lift, Node, Replayed};
use crate::syntax::generated;

impl Rewriter<'_> {
    /// What goes before a statement that has just been rewritten.
    pub(super) fn lifts(&self, statement: Node) -> TokenStream {
        let lifts = self.facts.lifts.get(&statement).map_or(&[][..], Vec::as_slice);
        lifts.iter().map(|lift| self.lift(lift)).collect()
    }

    fn lift(&self, lift: &Lift) -> TokenStream {
        let name = &self.facts.variables[lift.variable].name;
        let span = generated(name.span());
        let kinds = lift.evidence.iter().filter_map(|evidence| self.evidence(evidence, span));
        let any = quote_spanned!(span=> __jax::HOST #(.or(#kinds))*);
        // The statement has yet to declare its kinds, and its conditions are evidence of their own.
        let missing = self.kinds_in(&any);
        let kind =
            super::typed_only(span, &quote_spanned!(span=> #(let #missing = __jax::HOST;)* #any));
        quote_spanned! {span=>
            #[allow(unused, irrefutable_let_patterns)]
            let mut #name = #kind.lift(#name);
        }
    }

    fn evidence(&self, evidence: &Evidence, span: proc_macro2::Span) -> Option<TokenStream> {
        let code = |replayed: &Replayed| self.replays.get(&replayed.expr);
        let mut bindings = TokenStream::new();
        for (pattern, value) in &evidence.bindings {
            let code = code(value)?;
            let value = match value.iterated {
                true => quote_spanned!(span=> __jax::item_of(#code)),
                false => quote_spanned!(span=> (#code)),
            };
            bindings.extend(quote_spanned!(span=> let #pattern = #value else { loop {} };));
        }
        let subject = code(&evidence.subject)?;
        Some(match evidence.subject.iterated {
            true => quote_spanned!(span=> { #bindings __jax::kind_of_iterable(#subject) }),
            false => quote_spanned!(span=> { #bindings __jax::Probe(&(#subject)).jax_kind() }),
        })
    }
}
