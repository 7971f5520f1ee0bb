//! `return`, `break`, `continue` and `?`, and the functions and labelled blocks that they leave.
//!
//! An exit to a host scope is the plain jump. One to a traced scope records where it is going and
//! with what, then abandons one scope after another until it meets one that has another way on.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::visit_mut::VisitMut;
use syn::{Block, Expr};

use super::expect::Expect;
use super::{Rewriter, refuse};
use crate::analysis::{Construct, Exit, Node, ScopeId};
use crate::syntax::{self, call_at, generated};

impl Rewriter<'_> {
    /// The statements of a function or a closure.
    pub(super) fn function(
        &mut self,
        scope: ScopeId,
        body: &mut Expr,
        expect: Expect,
    ) -> TokenStream {
        let belongs = |&id: &ScopeId| self.facts.enclosing(id).last() == Some(&scope);
        let own: Vec<_> = (scope..self.facts.scopes.len()).filter(belongs).collect();
        let span = self.span(scope);
        let flow = {
            let new = call_at(self.facts.scopes[scope].span, quote!(Flow::here), &[]);
            let assumed = self.assumed().into_iter();
            quote_spanned!(span=> let mut flow = #new; #(flow.assumed = #assumed;)*)
        };
        // Inner kinds come first, because outer ones are made of them.
        let interrupted = own.iter().rev().filter(|&&id| self.facts.scopes[id].interrupted);
        let mut kinds: TokenStream = interrupted.map(|&id| self.declare_kinds(id)).collect();
        kinds.extend(self.declare_widths(Node::of(body)));
        if !self.facts.scopes[scope].interrupted {
            let flow = (own.len() > 1).then_some(flow);
            self.expect(Some(body), expect);
            let body = self.within(scope, |this| this.rewritten(body));
            return quote!(#flow #kinds #body);
        }
        let diverges = syntax::diverges(body);
        let body = self.landing(scope, &expect, diverges, |this, expect| {
            this.expect(Some(body), expect);
            this.rewritten(body)
        });
        quote!(#flow #kinds #body)
    }

    pub(super) fn labelled_block(
        &mut self,
        scope: ScopeId,
        block: &mut Block,
        expect: Expect,
    ) -> TokenStream {
        let kinds = self.declare_local_kinds(scope);
        let body = self.landing(scope, &expect, syntax::block_diverges(block), |this, expect| {
            this.expect_of_block(block, expect);
            this.visit_block_mut(block);
            block.to_token_stream()
        });
        quote_spanned!(self.span(scope)=> { #kinds #body })
    }

    /// Code that exits can leave with a value.
    fn landing(
        &mut self,
        scope: ScopeId,
        expect: &Expect,
        diverges: bool,
        body: impl FnOnce(&mut Self, Expect) -> TokenStream,
    ) -> TokenStream {
        let stand_in = self.stand_in(scope, expect);
        let expect = expect.through(&self.whole_kind(scope));
        self.exit_values.insert(scope, expect.clone());
        let body = self.within(scope, |this| body(this, expect));
        let (span, handle) = (self.span(scope), self.local("scope", scope));
        let (done, skip) = (self.label("done", scope), self.label("skip", scope));
        let body = match diverges {
            true => quote_spanned!(span=> #body;),
            false => self.leave(scope, scope, self.save_state(scope), Some(body)),
        };
        let (freeze, state_macro) = (self.freeze(scope), self.state_macro(scope));
        let cells = self.refuse_lent_cells(scope);
        let is_reached = !diverges || self.facts.is_target(scope);
        let (land, onward) = (
            is_reached.then(|| self.land(scope, Some(self.load_result(scope)))),
            self.abandon_outer(scope),
        );
        quote_spanned! {span=>
            #done: {
                #freeze
                #state_macro
                let #handle = flow.scope();
                #skip: { #body }
                #cells
                #land
                #stand_in
                #onward
            }
        }
    }

    /// Lets the function return after a failure that its caller's conditions may avoid.
    fn stand_in(&self, scope: ScopeId, expect: &Expect) -> Option<TokenStream> {
        let Expect::Type(output) = expect else { return None };
        let (span, done) = (self.span(scope), self.label("done", scope));
        (scope == 0 && !matches!(**output, syn::Type::Never(_))).then(|| {
            quote_spanned! {span=>
                let output = ::core::marker::PhantomData::<#output>;
                if let __jax::Reached(value) = __jax::Probe(&output).jax_stand_in(&flow) {
                    break #done value;
                }
            }
        })
    }

    /// Leaves `target` from inside `from`.
    pub(super) fn leave(
        &self,
        from: ScopeId,
        target: ScopeId,
        state: TokenStream,
        value: Option<TokenStream>,
    ) -> TokenStream {
        let (span, kind) = (self.span(target), self.whole_kind(target));
        let (done, skip) = (self.label("done", target), self.label("skip", from));
        let annotation = self.exit_values.get(&target).and_then(Expect::annotation);
        let (handle, value) = (self.local("scope", target), value.unwrap_or(quote!(())));
        quote_spanned! {span=>
            let value #annotation = #value;
            if #kind.is_traced() {
                #kind.live();
                flow.leave(#handle, #state, #kind.save_result(value));
                break #skip;
            }
            break #done value;
        }
    }

    pub(super) fn load_result(&self, scope: ScopeId) -> TokenStream {
        let kind = self.whole_kind(scope);
        quote_spanned!(self.span(scope)=> #kind.load_result(&mut saved))
    }

    /// Resumes after `scope` if any traced path has left it.
    pub(super) fn land(&self, scope: ScopeId, value: Option<TokenStream>) -> TokenStream {
        let (span, kind) = (self.span(scope), self.whole_kind(scope));
        let (done, restore) = (self.label("done", scope), self.restore_state(scope));
        let (flow, handle) = (quote_spanned!(span=> &mut flow), self.local("scope", scope));
        let land = call_at(self.facts.scopes[scope].span, quote!(land), &[&flow, &handle]);
        quote_spanned! {span=>
            if #kind.is_traced() {
                #kind.live();
                if let __jax::Reached(mut saved) = #land { #restore break #done #value; }
            }
        }
    }

    /// What follows a scope that no path has left by its end.
    pub(super) fn abandon_outer(&self, scope: ScopeId) -> TokenStream {
        let (span, this) = (self.span(scope), &self.facts.scopes[scope]);
        match this.parent.filter(|_| this.construct != Construct::Function) {
            Some(parent) if this.interrupted && self.facts.scopes[parent].interrupted => {
                let skip = self.label("skip", parent);
                quote_spanned!(span=> break #skip;)
            }
            _ => {
                let never =
                    call_at(this.span, quote!(never_ends), &[&quote_spanned!(span=> &flow)]);
                quote_spanned!(span=> #never;)
            }
        }
    }

    pub(super) fn exit(&mut self, exit: &Exit, expr: &mut Expr) -> TokenStream {
        let (span, state) = (generated(super::first_span(expr)), self.save_state_at(exit));
        let value = match expr {
            Expr::Return(syn::ExprReturn { expr, .. })
            | Expr::Break(syn::ExprBreak { expr, .. }) => expr,
            _ => {
                let repeat = self.repeat(exit.from, exit.target, state);
                return quote_spanned!(span=> { #repeat });
            }
        };
        let value = value.as_deref_mut().map(|value| {
            self.expect(Some(value), self.exit_values[&exit.target].clone());
            self.rewritten(value)
        });
        let leave = self.leave(exit.from, exit.target, state, value);
        quote_spanned!(span=> { #leave })
    }

    /// `?` returns while the function is being traced, whatever the conditions around it turn out to be.
    pub(super) fn question_mark(&mut self, attempt: &mut syn::ExprTry) -> Option<TokenStream> {
        self.visit_expr_mut(&mut attempt.expr);
        let mut enclosing = self.facts.enclosing(self.scope);
        enclosing.pop();
        let (span, mark) = (generated(attempt.question_token.span), attempt.question_token);
        let check = refuse::if_traced(span, self.kind_of_any(&enclosing)?, &refuse::QUESTION_MARK);
        let value = &attempt.expr;
        Some(quote_spanned!(span=> (#check, #value).1 #mark))
    }
}
