//! `for`, `while` and `loop`.
//!
//! The generated loop has a head, which evaluates the condition, and a body. On the host it goes
//! round once for each iteration. When traced it goes round once to record the body and the next
//! test, and again only if the state's types have changed.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::visit_mut::VisitMut;
use syn::{Block, Expr, ExprForLoop, ExprWhile, Ident, RangeLimits};

use super::assumed::checked;
use super::expect::Expect;
use super::{Rewriter, first_span};
use crate::analysis::{Construct, Node, ScopeId};
use crate::syntax::{self, call_at, generated};

const SKIPPED_ROWS: &str = "a loop with a `break` or a `continue` cannot stack its rows, since a \
    skipped iteration has none; choose the row with `if`, or write `ys = ys.at[i].set(row)`";

/// What differs between the three loops.
#[derive(Default)]
struct Form {
    /// What a `for` goes over.
    source: Option<TokenStream>,
    /// The test of a `while`, which leaves the loop if it fails on the host.
    head: Option<TokenStream>,
    body: TokenStream,
    /// The last expression of a `for` that stacks it.
    row: Option<Span>,
}

impl Rewriter<'_> {
    pub(super) fn repetition(
        &mut self,
        scope: ScopeId,
        expr: &mut Expr,
        expect: Expect,
    ) -> TokenStream {
        let is_loop = matches!(expr, Expr::Loop(_));
        let value = if is_loop { expect.through(&self.whole_kind(scope)) } else { Expect::unit() };
        self.exit_values.insert(scope, value);
        let form = match expr {
            Expr::ForLoop(repeat) => self.for_loop(scope, repeat, &expect),
            Expr::While(repeat) => Ok(self.while_loop(scope, repeat)),
            Expr::Loop(repeat) => {
                Ok(Form { body: self.unit_body(scope, &mut repeat.body), ..Form::default() })
            }
            _ => unreachable!("only a loop is left"),
        };
        form.map_or_else(syn::Error::into_compile_error, |form| self.assemble(scope, form))
    }

    fn for_loop(
        &mut self,
        scope: ScopeId,
        repeat: &mut ExprForLoop,
        expect: &Expect,
    ) -> syn::Result<Form> {
        let (span, repeater) = (self.span(scope), self.local("repeater", scope));
        let is_used = !matches!(expect, Expect::Discarded) && !expect.is_unit();
        let row = syntax::tail(&repeat.body).filter(|tail| is_used && !syntax::diverges(tail));
        let (body, row) = match row {
            None => (self.unit_body(scope, &mut repeat.body), None),
            Some(row) if self.facts.is_target(scope) => {
                if matches!(expect, Expect::Type(_)) || self.is_plain_value(row) {
                    return Err(syn::Error::new_spanned(row, SKIPPED_ROWS));
                }
                let span = generated(first_span(row));
                let body = self.loop_body(scope, &mut repeat.body, Expect::Anything);
                (quote_spanned!(span=> let row = #body; __jax::no_row(row);), None)
            }
            Some(row) => {
                let span = generated(first_span(row));
                let stacking = Ident::new(&format!("stacking_{scope}"), span);
                let body = self.loop_body(
                    scope,
                    &mut repeat.body,
                    Expect::Crossing(vec![stacking.clone()]),
                );
                let body = quote_spanned! {span=>
                    let #stacking = __jax::TRACED;
                    let row = #body;
                    #repeater.push(&rows, row);
                };
                (body, Some(span))
            }
        };
        let kind = match self.facts.scopes[scope].host {
            true => quote_spanned!(span=> __jax::Kind::inferred()),
            false => self.kind(scope).to_token_stream(),
        };
        let header = self.header(&mut repeat.expr);
        let source = call_at(self.facts.scopes[scope].span, quote!(iterate), &[&kind, &header]);
        let next = self.step(scope, quote!(next), quote_spanned!(span=> &mut source));
        let (pattern, finish) = (&repeat.pat, self.finish(scope, row));
        let body = quote_spanned! {span=>
            let __jax::Reached(item) = #next else { #finish };
            let #pattern = item;
            #body
        };
        Ok(Form { source: Some(source), head: None, body, row })
    }

    fn while_loop(&mut self, scope: ScopeId, repeat: &mut ExprWhile) -> Form {
        let condition = self.within(scope, |this| this.rewritten(&mut repeat.cond));
        let (body, finish) = (self.unit_body(scope, &mut repeat.body), self.finish(scope, None));
        let (span, kind) = (self.span(scope), self.kind(scope));
        if self.facts.scopes[scope].host {
            let body = quote_spanned!(span=> if #condition { #body } else { #finish });
            return Form { body, ..Form::default() };
        }
        let test = self.step(scope, quote!(test), quote!(#kind, #condition));
        Form { head: Some(quote_spanned!(span=> if !#test { #finish })), body, ..Form::default() }
    }

    /// A call of a runtime function on the loop's repeater.
    fn step(&self, scope: ScopeId, function: TokenStream, arguments: TokenStream) -> TokenStream {
        let repeater = self.local("repeater", scope);
        let repeater = quote_spanned!(self.span(scope)=> &mut #repeater);
        call_at(self.facts.scopes[scope].span, function, &[&repeater, &arguments])
    }

    /// The value of a `for` that stacks `row`.
    fn stacked(&self, scope: ScopeId, row: Option<Span>) -> Option<TokenStream> {
        row.map(|row| self.step(scope, quote!(stacked), quote_spanned!(row=> &rows)))
    }

    /// Leaves a host loop that has run to its end.
    fn finish(&self, scope: ScopeId, row: Option<Span>) -> TokenStream {
        let stacked = self.stacked(scope, row);
        let (kind, handle, state) =
            (self.whole_kind(scope), self.local("scope", scope), self.save_state(scope));
        let (span, done, end) =
            (self.span(scope), self.label("done", scope), self.label("end", scope));
        let join_traced_exits = self.facts.is_target(scope).then(|| {
            quote_spanned! {span=>
                if #kind.is_traced() {
                    #kind.live();
                    flow.leave(#handle, #state, #kind.save_result(()));
                    break #end;
                }
            }
        });
        quote_spanned!(span=> #join_traced_exits break #done #stacked;)
    }

    fn assemble(&self, scope: ScopeId, Form { source, head, body, row }: Form) -> TokenStream {
        let this = &self.facts.scopes[scope];
        let (span, kind, whole) = (self.span(scope), self.kind(scope), self.whole_kind(scope));
        let (repeater, handle) = (self.local("repeater", scope), self.local("scope", scope));
        let [done, top, skip, end] =
            ["done", "top", "skip", "end"].map(|role| self.label(role, scope));
        let (state, restore) = (self.save_state(scope), self.restore_state(scope));
        let flow = quote_spanned!(span=> &mut flow);
        let begin =
            call_at(this.span, quote!(repeater), &[&flow, &kind, &self.facts.leaves_early(scope)]);
        let [turn, resume] =
            [quote!(turn), quote!(resume)].map(|name| self.step(scope, name, flow.clone()));

        let turn = quote_spanned! {span=>
            if #repeater.is_traced() {
                #kind.live();
                let __jax::Reached(mut saved) = #turn else { break #end };
                #restore
            }
        };
        let go_on = match self.facts.is_target(scope) {
            true => self.repeat(scope, scope, state.clone()),
            false => quote_spanned!(span=> continue #top;),
        };
        let resume = self.facts.is_target(scope).then(|| {
            quote_spanned! {span=>
                if #whole.is_traced() {
                    #whole.live();
                    if let __jax::Reached(mut saved) = #resume { #restore continue #top; }
                }
            }
        });
        // If every traced path has left the loop, the head is not reached, but the turn still is.
        let pass = match this.interrupted {
            true => quote_spanned! {span=>
                loop {
                    #turn
                    #skip: { #body #go_on }
                    #resume
                    if !#repeater.is_traced() { break #end; }
                    #kind.live();
                }
            },
            false => quote!(#turn #body),
        };
        let land = match this.construct {
            Construct::Loop if self.facts.exits_to(scope).all(|exit| exit.is_continue) => None,
            Construct::Loop => Some(self.land(scope, Some(self.load_result(scope)))),
            _ => Some(self.land(scope, self.stacked(scope, row))),
        };
        let rows = row.map(|row| quote_spanned!(row=> let rows = __jax::rows();));
        let stacks = row.is_some();
        let follow =
            source.is_some().then(|| quote_spanned!(span=> #repeater.follow(&source, #stacks);));
        let source = source.unwrap_or(quote!(()));
        let (kinds, freeze) = (self.declare_local_kinds(scope), self.freeze(scope));
        let (state_macro, onward) = (self.state_macro(scope), self.abandon_outer(scope));
        let cells = self.refuse_lent_cells(scope);
        // The `match` keeps the header's temporaries alive, as `for` does.
        quote_spanned! {span=>
            #done: {
                #kinds
                #freeze
                #state_macro
                match #source { mut source => {
                    let mut #repeater = #begin;
                    let #handle = #repeater.scope();
                    #follow
                    #rows
                    #end: { #top: loop {
                        #head
                        if #repeater.is_traced() { #kind.live(); #repeater.arrive(#flow, #state); }
                        #pass
                    } }
                    #land
                } }
                #cells
                #onward
            }
        }
    }

    fn loop_body(&mut self, scope: ScopeId, body: &mut Block, expect: Expect) -> TokenStream {
        self.expect_of_block(body, expect);
        self.within(scope, |this| this.visit_block_mut(body));
        body.to_token_stream()
    }

    fn unit_body(&mut self, scope: ScopeId, body: &mut Block) -> TokenStream {
        let body = self.loop_body(scope, body, Expect::unit());
        quote_spanned!(self.span(scope)=> let () = #body;)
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
                let bounds = range.start.as_deref().zip(range.end.as_deref());
                let check = bounds.and_then(|bounds| self.operator_check(bounds.into()));
                let [start, end] = [&mut range.start, &mut range.end]
                    .map(|bound| bound.as_deref_mut().map(|bound| self.rewritten(bound)));
                let end = match (end, &range.limits) {
                    (None, _) => quote!(__jax::End::Never),
                    (Some(end), RangeLimits::HalfOpen(_)) => quote!(__jax::End::before(#end)),
                    (Some(end), RangeLimits::Closed(_)) => quote!(__jax::End::at(#end)),
                };
                checked(span, check.as_ref(), [&start.unwrap_or_default(), &end], |[start, end]| {
                    call_at(span, quote!(steps), &[&start, &end])
                })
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
