//! `for`, `while` and `loop`.
//!
//! The generated loop has a head, which evaluates the condition, and a body. On the host it goes
//! round once for each iteration. When traced it goes round once to record the body and the next
//! test, and again only if the state's types have changed.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::visit_mut::VisitMut;
use syn::{Block, Expr, RangeLimits};

use super::expect::Expect;
use super::{Rewriter, first_span};
use crate::analysis::{Construct, Node, ScopeId};
use crate::signature::call_at;
use crate::syntax::{self, generated};

const SKIPPED_ROWS: &str = "a loop with a `break` or a `continue` cannot stack its rows, since a \
    skipped iteration has none; choose the row with `if`, or write `ys = ys.at[i].set(row)`";

impl Rewriter<'_> {
    pub(super) fn repetition(
        &mut self,
        scope: ScopeId,
        expr: &mut Expr,
        expect: Expect,
    ) -> TokenStream {
        let this = &self.facts.scopes[scope];
        let (span, kind, handle) = (self.span(scope), self.kind(scope), self.local("scope", scope));
        let (repeater, flow) = (self.local("repeater", scope), quote_spanned!(span=> &mut flow));
        let by_mut = quote_spanned!(span=> &mut #repeater);
        let [done, top, skip, end] =
            ["done", "top", "skip", "end"].map(|role| self.label(role, scope));
        let is_loop = this.construct == Construct::Loop;
        let value = if is_loop { expect.through(&self.whole_kind(scope)) } else { Expect::unit() };
        self.exit_values.insert(scope, value);
        let is_target = self.facts.exits_to(scope).next().is_some();
        let has_break = self.facts.exits_to(scope).any(|exit| !exit.is_continue);
        let may_stack = !matches!(expect, Expect::Discarded) && !expect.is_unit();
        let (state, restore) = (self.save_state(scope), self.restore_state(scope));

        if let Expr::ForLoop(repeat) = expr
            && let Some(row) = syntax::tail(&repeat.body).filter(|_| is_target && may_stack)
            && (matches!(expect, Expect::Type(_)) || self.is_plain_value(row))
        {
            return syn::Error::new_spanned(row, SKIPPED_ROWS).into_compile_error();
        }

        let mut stacks = false;
        let finished = |this: &Self, stacks: bool| match stacks {
            true => {
                let rows = call_at(
                    this.facts.scopes[scope].span,
                    quote!(stacked),
                    &[&by_mut, &quote_spanned!(span=> &rows)],
                );
                quote_spanned!(span=> break #done #rows;)
            }
            false if is_target => {
                let whole = this.whole_kind(scope);
                quote_spanned! {span=>
                    if #whole.is_traced() {
                        #whole.live();
                        flow.leave(#handle, #state, #whole.save_result(()));
                        break #end;
                    }
                    break #done;
                }
            }
            false => quote_spanned!(span=> break #done;),
        };
        let (source, test, body) = match expr {
            Expr::ForLoop(repeat) => {
                let header = self.header(&mut repeat.expr);
                let own = if this.host {
                    quote_spanned!(span=> __jax::Kind::inferred())
                } else {
                    kind.to_token_stream()
                };
                let source = call_at(this.span, quote!(iterate), &[&own, &header]);
                stacks = may_stack
                    && syntax::tail(&repeat.body).is_some_and(|tail| !syntax::diverges(tail));
                let body = self.loop_body(scope, &mut repeat.body, stacks, is_target);
                stacks &= !is_target;
                let next = call_at(
                    this.span,
                    quote!(next),
                    &[&by_mut, &quote_spanned!(span=> &mut source)],
                );
                let (pattern, finished) = (&repeat.pat, finished(self, stacks));
                let body = quote_spanned! {span=>
                    let __jax::Reached(item) = #next else { #finished };
                    let #pattern = item;
                    #body
                };
                (Some(source), None, body)
            }
            Expr::While(repeat) => {
                let condition = self.within(scope, |this| this.rewritten(&mut repeat.cond));
                let body = self.loop_body(scope, &mut repeat.body, false, is_target);
                let finished = finished(self, false);
                if this.host {
                    (None, None, quote_spanned!(span=> if #condition { #body } else { #finished }))
                } else {
                    let test = call_at(this.span, quote!(test), &[&by_mut, &kind, &condition]);
                    (None, Some(quote_spanned!(span=> if !#test { #finished })), body)
                }
            }
            Expr::Loop(repeat) => {
                (None, None, self.loop_body(scope, &mut repeat.body, false, is_target))
            }
            _ => unreachable!("only a loop is left"),
        };

        let leaves_early = self.facts.exits.iter().any(|exit| {
            let is_inside = self.facts.enclosing(exit.from).contains(&scope);
            is_inside && (exit.target < scope || (exit.target == scope && !exit.is_continue))
        });
        let begin = call_at(this.span, quote!(repeater), &[&flow, &kind, &leaves_early]);
        let step = |name| call_at(this.span, name, &[&flow, &by_mut]);
        let (turn, resume) = (step(quote!(turn)), step(quote!(resume)));
        let start = source.is_some().then(|| quote_spanned!(span=> #repeater.follow(&source);));
        let source = source.unwrap_or(quote!(()));
        let rows = stacks.then(|| quote_spanned!(span=> let rows = __jax::Rows::new();));
        let (whole, repeat) = (self.whole_kind(scope), self.repeat(scope, scope, state.clone()));
        let (go_on, resume) = match is_target {
            true => (
                repeat,
                Some(quote_spanned! {span=>
                    if #whole.is_traced() {
                        #whole.live();
                        if let __jax::Reached(mut saved) = #resume { #restore continue #top; }
                    }
                }),
            ),
            false => (quote_spanned!(span=> continue #top;), None),
        };
        let land = match stacks {
            true => {
                let (land, stacked) =
                    (call_at(this.span, quote!(land), &[&flow, &handle]), finished(self, true));
                Some(quote_spanned! {span=>
                    if #kind.is_traced() {
                        #kind.live();
                        if let __jax::Reached(mut saved) = #land { #restore #stacked }
                    }
                })
            }
            false => (!is_loop || has_break).then(|| self.land(scope, is_loop)),
        };
        let (kinds, freeze) = (self.declare_local_kinds(scope), self.freeze(scope));
        let (state_macro, onward) = (self.state_macro(scope), self.abandon_outer(scope));
        // The `match` keeps the header's temporaries alive, as `for` does.
        quote_spanned! {span=>
            #done: {
                #kinds
                #freeze
                #state_macro
                match #source { mut source => {
                    let mut #repeater = #begin;
                    let #handle = #repeater.scope();
                    #start
                    #rows
                    #end: { #top: loop {
                        #test
                        if #repeater.is_traced() { #kind.live(); #repeater.arrive(#flow, #state); }
                        loop {
                            if #repeater.is_traced() {
                                #kind.live();
                                let __jax::Reached(mut saved) = #turn else { break #end };
                                #restore
                            }
                            #skip: { #body #go_on }
                            #resume
                            if !#repeater.is_traced() { break #end; }
                            #kind.live();
                        }
                    } }
                    #land
                } }
                #onward
            }
        }
    }

    fn loop_body(
        &mut self,
        scope: ScopeId,
        body: &mut Block,
        stacks: bool,
        is_target: bool,
    ) -> TokenStream {
        let span = generated(syntax::tail(body).map_or(self.span(scope), first_span));
        let expect = match stacks {
            true if is_target => Expect::Anything,
            true => Expect::Crossing(vec![syn::Ident::new("TRACED", span)]),
            false => Expect::unit(),
        };
        self.expect_of_block(body, expect);
        self.within(scope, |this| this.visit_block_mut(body));
        let repeater = self.local("repeater", scope);
        match stacks {
            true if is_target => quote_spanned!(span=> let row = #body; __jax::no_row(row);),
            true => {
                quote_spanned!(span=> let row = { use __jax::TRACED; #body }; #repeater.push(&rows, row);)
            }
            false => quote_spanned!(span=> let () = #body;),
        }
    }

    /// Goes on to the next iteration of `target` from inside `from`.
    pub(super) fn repeat(&self, from: ScopeId, target: ScopeId, state: TokenStream) -> TokenStream {
        let (kind, handle) = (self.whole_kind(target), self.local("scope", target));
        let (top, skip) = (self.label("top", target), self.label("skip", from));
        quote_spanned! {self.span(target)=>
            if #kind.is_traced() { #kind.live(); flow.repeat(#handle, #state); break #skip; }
            continue #top;
        }
    }

    /// Rewrites what a `for` iterates over. Unless it is unrolled, a range there counts in the program.
    fn header(&mut self, header: &mut Expr) -> TokenStream {
        let node = Node::of(header);
        if !self.facts.counters.contains(&node) {
            return self.rewritten(header);
        }
        self.replays.insert(node, counter_of_same_type(header));
        self.counter(header)
    }

    fn counter(&mut self, header: &mut Expr) -> TokenStream {
        match header {
            Expr::Paren(syn::ExprParen { expr, .. }) | Expr::Group(syn::ExprGroup { expr, .. }) => {
                self.counter(expr)
            }
            Expr::MethodCall(call) => {
                *call.receiver = Expr::Verbatim(self.counter(&mut call.receiver));
                call.args.iter_mut().for_each(|argument| self.visit_expr_mut(argument));
                call.to_token_stream()
            }
            Expr::Range(range) => {
                let span = syn::spanned::Spanned::span(&range.limits);
                let [start, end] = [&mut range.start, &mut range.end]
                    .map(|bound| bound.as_deref_mut().map(|bound| self.rewritten(bound)));
                let end = match (end, &range.limits) {
                    (None, _) => quote!(__jax::End::Never),
                    (Some(end), RangeLimits::HalfOpen(_)) => quote!(__jax::End::before(#end)),
                    (Some(end), RangeLimits::Closed(_)) => quote!(__jax::End::at(#end)),
                };
                call_at(span, quote!(steps), &[&start, &end])
            }
            _ => unreachable!("`is_counting` allows nothing else"),
        }
    }
}

fn counter_of_same_type(header: &Expr) -> TokenStream {
    match syntax::without_parentheses(header) {
        Expr::MethodCall(call) => {
            let inner = counter_of_same_type(&call.receiver);
            if call.method == "enumerate" { quote!(#inner.enumerate()) } else { inner }
        }
        _ => quote!(__jax::steps(0, __jax::End::Never)),
    }
}
