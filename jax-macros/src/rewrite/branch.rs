//! `if`, `&&` and `||`. On a host condition one arm runs; on a traced one, each in its own region.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::visit_mut::VisitMut;
use syn::{BinOp, ExprBinary, ExprIf};

use super::Rewriter;
use super::expect::Expect;
use crate::analysis::ScopeId;
use crate::syntax::{self, call_at};

struct Arm {
    code: TokenStream,
    diverges: bool,
}

impl Rewriter<'_> {
    pub(super) fn if_expression(
        &mut self,
        scope: ScopeId,
        branch: &mut ExprIf,
        expect: Expect,
    ) -> TokenStream {
        let condition = self.rewritten(&mut branch.cond);
        let expect = match branch.else_branch {
            Some(_) => expect.through(&self.kind(scope)),
            None => Expect::unit(),
        };
        let arms = self.within(scope, |this| {
            let diverges = syntax::block_diverges(&branch.then_branch);
            this.expect_of_block(&branch.then_branch, expect.clone());
            this.visit_block_mut(&mut branch.then_branch);
            let first = Arm { code: branch.then_branch.to_token_stream(), diverges };
            let Some((_, other)) = &mut branch.else_branch else {
                return [first, Arm { code: quote!(()), diverges: false }];
            };
            let diverges = syntax::diverges(other);
            this.expect(Some(other), expect.clone());
            [first, Arm { code: this.rewritten(other), diverges }]
        });
        self.branch(scope, &condition, arms, &expect)
    }

    pub(super) fn short_circuit(
        &mut self,
        scope: ScopeId,
        logical: &mut ExprBinary,
    ) -> TokenStream {
        let (span, kind) = (self.span(scope), self.kind(scope));
        let condition = self.rewritten(&mut logical.left);
        let diverges = syntax::diverges(&logical.right);
        let right = self.within(scope, |this| this.rewritten(&mut logical.right));
        let truth = call_at(self.facts.scopes[scope].span, quote!(truth), &[&right]);
        let code = if diverges { right } else { quote_spanned!(span=> #kind.lift(#truth)) };
        let is_or = matches!(logical.op, BinOp::Or(_));
        let decided = match diverges {
            true => quote_spanned!(span=> #kind.lift(#is_or)),
            false => quote_spanned!(span=> __jax::fit(#is_or)),
        };
        let mut arms = [Arm { code, diverges }, Arm { code: decided, diverges: false }];
        arms.rotate_left(is_or.into());
        self.branch(scope, &condition, arms, &Expect::Anything)
    }

    fn branch(
        &self,
        scope: ScopeId,
        condition: &TokenStream,
        arms: [Arm; 2],
        expect: &Expect,
    ) -> TokenStream {
        let this = &self.facts.scopes[scope];
        let (span, kind, branch) =
            (self.span(scope), self.kind(scope), self.local("branch", scope));
        let (done, skip) = (self.label("done", scope), self.label("skip", scope));
        let (flow, state) = (quote_spanned!(span=> &mut flow), self.save_state(scope));
        let is_reached = arms.iter().any(|arm| !arm.diverges);
        let annotation = expect.annotation();
        let [first, second] = arms.map(|Arm { code, diverges }| match diverges {
            true => quote_spanned!(span=> #skip: { #code; }),
            false => quote_spanned! {span=>
                #skip: {
                    let value #annotation = #code;
                    if !#branch.is_traced() { break #done value; }
                    #kind.live();
                    flow.leave(#branch.scope(), #state, #kind.save_result(value));
                }
            },
        });
        let initial = self.initial_state(scope);
        let (save, reset) = (self.save(scope, &initial), self.restore(scope, &initial));
        let begin = (!initial.is_empty()).then(|| {
            quote_spanned!(span=> if #branch.is_traced() { #kind.live(); #branch.begin(#save); })
        });
        let step = |name| call_at(this.span, name, &[&flow, &quote_spanned!(span=> &mut #branch)]);
        let (switch, join) = (step(quote!(switch)), step(quote!(join)));
        let open = call_at(this.span, quote!(branch), &[condition, &kind, &flow]);
        let (kinds, freeze) = (self.declare_local_kinds(scope), self.freeze(scope));
        let (restore, onward) = (self.restore_state(scope), self.abandon_outer(scope));
        let cells = self.refuse_lent_cells(scope);
        let abandon =
            this.interrupted.then(|| quote_spanned!(span=> if !#branch.is_traced() { #onward }));
        let resume = match is_reached {
            true => quote_spanned! {span=>
                if let __jax::Reached(mut saved) = #join {
                    #restore
                    break #done #kind.load_result(&mut saved);
                }
            },
            false => quote_spanned!(span=> #join;),
        };
        quote_spanned! {span=>
            #done: {
                #kinds
                let mut #branch = #open;
                #freeze
                #begin
                if #branch.takes_first() {
                    #first
                    #abandon
                    #kind.live();
                    let mut saved = #switch;
                    #reset
                }
                #second
                #cells
                if #branch.is_traced() { #kind.live(); #resume }
                #onward
            }
        }
    }
}
