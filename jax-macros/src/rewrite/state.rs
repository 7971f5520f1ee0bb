//! The code that every scope needs: its kind, the state that crosses it, and guards on the rest.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::visit_mut::VisitMut;
use syn::{Expr, ExprReference, Ident};

use super::{Rewriter, refuse};
use crate::analysis::{Construct, Declared, Exit, ScopeId, Use};
use crate::syntax::{self, generated};

impl Rewriter<'_> {
    /// The kind of a scope's own condition or iterator.
    pub(super) fn kind(&self, scope: ScopeId) -> Ident {
        self.local("kind", scope)
    }

    /// The kind of the scope as a whole: traced also if a traced condition decides an exit to it.
    pub(super) fn whole_kind(&self, scope: ScopeId) -> Ident {
        if self.facts.is_target(scope) { self.local("whole_kind", scope) } else { self.kind(scope) }
    }

    /// The kinds that `code` names.
    pub(super) fn kinds_in(&self, code: &TokenStream) -> Vec<Ident> {
        let mut kinds = Vec::new();
        syntax::for_each_token(code.clone(), &mut |token| {
            if let Some((role @ ("kind" | "whole_kind"), scope)) =
                token.to_string().rsplit_once('_')
                && let Some(scope) = scope.parse().ok().filter(|&id| id < self.facts.scopes.len())
            {
                kinds.push(self.local(role, scope));
            }
        });
        kinds
    }

    /// The kind that is traced if any of `scopes` is, unless there are none.
    pub(super) fn kind_of_any(&self, scopes: &[ScopeId]) -> Option<TokenStream> {
        let kinds = scopes.iter().map(|&scope| self.whole_kind(scope));
        (!scopes.is_empty()).then(|| quote!(__jax::HOST #(.or(#kinds))*))
    }

    /// Declares the kinds of `scope`. Rust infers the type of one that has a condition later.
    pub(super) fn declare_kinds(&self, scope: ScopeId) -> TokenStream {
        let (span, this) = (self.span(scope), &self.facts.scopes[scope]);
        let deciders = self.facts.deciders(scope).into_iter().map(|inner| self.whole_kind(inner));
        let decided = quote_spanned!(span=> #(.or(#deciders))*);
        let own = match this.construct {
            Construct::Branch | Construct::For | Construct::While if !this.host => {
                quote_spanned!(span=> __jax::Kind::inferred())
            }
            Construct::Loop if !this.host => quote_spanned!(span=> __jax::HOST #decided),
            _ => quote_spanned!(span=> __jax::HOST),
        };
        let (kind, whole) = (self.kind(scope), self.whole_kind(scope));
        let whole = (whole != kind).then(|| quote_spanned!(span=> let #whole = #kind #decided;));
        quote_spanned!(span=> let #kind = #own; #whole)
    }

    /// As [`Self::declare_kinds`], unless the function has done so because outer kinds depend on them.
    pub(super) fn declare_local_kinds(&self, scope: ScopeId) -> Option<TokenStream> {
        (!self.facts.scopes[scope].interrupted).then(|| self.declare_kinds(scope))
    }

    /// Borrows what a traced `scope` must not change, until the end of the enclosing block.
    pub(super) fn freeze(&self, scope: ScopeId) -> Option<TokenStream> {
        let (span, kind) = (self.span(scope), self.whole_kind(scope));
        let frozen = self.facts.frozen(scope);
        let mut guards = frozen.iter().map(|&(place, is_mutable)| {
            let place = syntax::respanned(place, self.facts.scopes[scope].span);
            match is_mutable {
                true => quote_spanned!(span=> __jax::freeze(&#place)),
                false => quote_spanned!(span=> __jax::Probe(&#place).jax_freeze()),
            }
        });
        guards.next().map(|first| {
            quote_spanned! {span=>
                let _traced_body;
                if #kind.is_traced() { #kind.live(); _traced_body = #first #(.and(#guards))*; }
            }
        })
    }

    /// The kind that is traced if [`Self::freeze`] keeps the place `expr` from changing here.
    pub(super) fn frozen_kind(&self, expr: &Expr) -> Option<TokenStream> {
        self.kind_of_any(&self.facts.freezing(expr, self.scope))
    }

    /// Explains what is wrong with `&mut place`, before the borrow checker refuses it.
    pub(super) fn mutable_borrow(&mut self, borrow: &mut ExprReference) -> Option<TokenStream> {
        let span = generated(borrow.and_token.span);
        let check = self.frozen_kind(&borrow.expr).map(|kind| {
            let refusal = refuse::mutable_borrow(&syntax::source_text(&borrow.expr));
            refuse::if_traced(span, kind, &refusal)
        });
        self.visit_expr_mut(&mut borrow.expr);
        check.map(|check| quote_spanned!(span=> (#check, #borrow).1))
    }

    /// The places that have a value when `scope` begins.
    pub(super) fn initial_state(&self, scope: ScopeId) -> Vec<&Use> {
        let mut state = self.facts.state(scope);
        state.retain(|used| {
            let variable = &self.facts.variables[used.place.variable];
            variable.mutable || variable.declared != Declared::Deferred
        });
        state
    }

    /// An array of copies of `places`.
    pub(super) fn save(&self, scope: ScopeId, places: &[&Use]) -> TokenStream {
        let copies = places.iter().map(|place| {
            let (kind, name) = (self.kind_at(scope, place), syntax::source_text(place));
            quote_spanned!(kind.span()=> #kind.save(#name, &#place))
        });
        quote_spanned!(self.span(scope)=> [#(#copies),*])
    }

    /// Assigns `places` from the variable `saved`.
    pub(super) fn restore(&self, scope: ScopeId, places: &[&Use]) -> TokenStream {
        let assign = |place: &&Use| {
            let kind = self.kind_at(scope, place);
            quote_spanned!(kind.span()=> #place = #kind.load(&mut saved);)
        };
        places.iter().map(assign).collect()
    }

    /// The kind of `scope`, placed so that an error about the type of `place` points at it.
    fn kind_at(&self, scope: ScopeId, place: &Use) -> Ident {
        let mut kind = self.whole_kind(scope);
        kind.set_span(generated(place.name.span()));
        kind
    }

    pub(super) fn save_state(&self, scope: ScopeId) -> TokenStream {
        self.save(scope, &self.facts.state(scope))
    }

    pub(super) fn restore_state(&self, scope: ScopeId) -> TokenStream {
        self.restore(scope, &self.facts.state(scope))
    }

    /// As [`Self::save_state`], where an inner declaration may hide part of the state.
    pub(super) fn save_state_at(&self, exit: &Exit) -> TokenStream {
        let name = self.local("state", exit.target);
        if self.is_state_hidden(exit) { quote!(#name!()) } else { self.save_state(exit.target) }
    }

    /// A macro that saves the state: its names mean what they mean here, wherever it is used.
    pub(super) fn state_macro(&self, scope: ScopeId) -> Option<TokenStream> {
        let (name, save) = (self.local("state", scope), self.save_state(scope));
        let is_needed = self.facts.exits_to(scope).any(|exit| self.is_state_hidden(exit));
        is_needed.then(|| quote!(macro_rules! #name { () => { #save } }))
    }

    fn is_state_hidden(&self, exit: &Exit) -> bool {
        self.facts.state(exit.target).iter().any(|used| exit.hidden.contains(&used.place.variable))
    }
}
