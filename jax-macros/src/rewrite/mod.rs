//! Rewrites a body so that each construct works on host values and on arrays alike.
//!
//! No closure is introduced and no user code is run twice, so moves, borrows and `?` keep their
//! meaning. Each construct gets a *kind*, a value whose type is host or traced. Code that only a
//! traced construct needs follows `kind.live()`, which for the host kind returns a type with no
//! values. The borrow checker takes such code for dead, and so sees plain Rust.
//!
//! Generated blocks are labelled by the number of their scope: `'done` is left with the construct's
//! value, and `'skip` abandons the arm or body in which a traced exit was taken.

mod assumed;
mod branch;
mod cells;
mod exits;
mod expect;
mod forbidden;
mod index;
mod lift;
mod loops;
mod macros;
mod methods;
mod operators;
mod refuse;
mod state;
mod widths;

use std::collections::HashMap;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, Ident, Lifetime, Pat, Stmt, Type, parse_quote};

use crate::analysis::{self, Access, Declared, Facts, Node, Reuse, ScopeId};
use crate::desugar::desugar;
use crate::syntax::{self, generated};
use crate::widths::Ties;
use expect::Expect;

/// `written` are the `parameters` with the types that their author gave them.
pub fn function_body(
    generics: &[Ident],
    parameters: &[Pat],
    written: &[Pat],
    output: &Type,
    block: Block,
) -> syn::Result<TokenStream> {
    let mut body = Expr::Block(syn::ExprBlock { attrs: Vec::new(), label: None, block });
    desugar(&mut body);
    let ties = Ties::find(written, &mut body);
    let facts = analysis::analyse(generics, parameters, &body);
    forbidden::check_syntax(&body)?;
    forbidden::check_macros(&facts)?;
    let mut rewriter = Rewriter {
        facts: &facts,
        ties,
        scope: 0,
        expected: HashMap::new(),
        exit_values: HashMap::new(),
        replays: HashMap::new(),
        slots: HashMap::new(),
        refusals: HashMap::new(),
    };
    let mut code = rewriter.declare_assumed().unwrap_or_default();
    code.extend(rewriter.function(0, &mut body, Expect::of_type(output)));
    Ok(code)
}

struct Rewriter<'a> {
    facts: &'a Facts,
    ties: Ties,
    scope: ScopeId,
    /// What is known of the value of an expression that has not been visited yet.
    expected: HashMap<Node, Expect>,
    /// What is known of the value that a `return` or `break` gives each scope.
    exit_values: HashMap<ScopeId, Expect>,
    /// The rewritten form of each expression that a lift repeats.
    replays: HashMap<Node, TokenStream>,
    /// The slots that must outlive their statement, by the index expression that fills each.
    slots: HashMap<Node, Ident>,
    /// What to say if the base of an index expression turns out to be an array.
    refusals: HashMap<Node, refuse::Refusal>,
}

impl Rewriter<'_> {
    fn span(&self, scope: ScopeId) -> Span {
        generated(self.facts.scopes[scope].span)
    }

    /// The generated variable called `role` that belongs to `scope`.
    fn local(&self, role: &str, scope: ScopeId) -> Ident {
        Ident::new(&format!("{role}_{scope}"), self.span(scope))
    }

    fn label(&self, role: &str, scope: ScopeId) -> Lifetime {
        Lifetime::new(&format!("'{role}_{scope}"), self.span(scope))
    }

    fn within<T>(&mut self, scope: ScopeId, visit: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.scope, scope);
        let result = visit(self);
        self.scope = outer;
        result
    }

    fn rewritten(&mut self, expr: &mut Expr) -> TokenStream {
        self.visit_expr_mut(expr);
        expr.to_token_stream()
    }

    /// The code that replaces `expr`, or `None` if only its parts have changed.
    fn replacement(&mut self, expr: &mut Expr, expect: Expect) -> Option<TokenStream> {
        let node = Node::of(expr);
        if let Some(&index) = self.facts.use_at.get(&node) {
            return self.reused(index);
        }
        if let Some(&scope) = self.facts.scope_at.get(&node) {
            return Some(match expr {
                Expr::If(branch) => self.if_expression(scope, branch, expect),
                Expr::Binary(logical) => self.short_circuit(scope, logical),
                Expr::Closure(closure) => self.closure(scope, node, closure),
                Expr::Block(block) => self.labelled_block(scope, &mut block.block, expect),
                _ => self.repetition(scope, expr, expect),
            });
        }
        if let Some(&exit) = self.facts.exit_at.get(&node) {
            return Some(self.exit(&self.facts.exits[exit], expr));
        }
        if let Some(&access) = self.facts.indexed.get(&node) {
            return Some(self.element(expr, access));
        }
        self.pass_on(expr, expect);
        match expr {
            Expr::Assign(_) => self.assignment(expr),
            Expr::Binary(binary) if syntax::is_compound_assignment(&binary.op) => {
                self.compound_assignment(expr)
            }
            Expr::Binary(binary) => self.binary(binary),
            Expr::Unary(unary) => self.unary(unary),
            Expr::Cast(cast) => self.cast(cast),
            Expr::MethodCall(call) => self.method_call(call),
            Expr::Try(attempt) => self.question_mark(attempt),
            Expr::Call(call) if matches!(*call.func, Expr::Macro(_)) => {
                Some(self.known_macro(call))
            }
            Expr::Reference(_) if self.borrows_element_of_place(expr) => {
                Some(self.lent_element(expr))
            }
            Expr::Reference(borrow) if borrow.mutability.is_some() => self.mutable_borrow(borrow),
            Expr::Const(_) => None,
            Expr::Repeat(repeat) => {
                self.visit_expr_mut(&mut repeat.expr);
                None
            }
            _ => {
                if let Expr::If(syn::ExprIf { attrs, .. })
                | Expr::Match(syn::ExprMatch { attrs, .. }) = expr
                {
                    syntax::take_attribute(attrs, "host");
                }
                visit_mut::visit_expr_mut(self, expr);
                None
            }
        }
    }

    /// A use by value that leaves its place usable, if it has to.
    fn reused(&self, index: usize) -> Option<TokenStream> {
        let place = &self.facts.uses[index];
        let span = generated(place.name.span());
        let duplicate = match self.facts.reuse(index) {
            Reuse::Move => return None,
            Reuse::Copy => return Some(quote_spanned!(span=> __jax::Probe(&#place).jax_copy())),
            Reuse::Clone => {
                return Some(quote_spanned!(span=> ::core::clone::Clone::clone(&#place)));
            }
            Reuse::Share => quote_spanned!(span=> jax_share),
            Reuse::Fork => quote_spanned!(span=> jax_fork),
        };
        Some(quote_spanned! {span=>
            match __jax::Probe(&#place).#duplicate() {
                __jax::Duplicate::Made(value) => value,
                __jax::Duplicate::Refused(moves) => { moves.live(); #place }
            }
        })
    }

    fn closure(
        &mut self,
        scope: ScopeId,
        node: Node,
        closure: &mut syn::ExprClosure,
    ) -> TokenStream {
        let expect = match &closure.output {
            syn::ReturnType::Type(_, ty) => Expect::of_type(ty),
            syn::ReturnType::Default => Expect::Anything,
        };
        let body = self.function(scope, &mut closure.body, expect);
        let span = self.span(scope);
        *closure.body = Expr::Verbatim(quote_spanned!(span=> { #body }));
        let copies = self.facts.moved_into[&node].iter().filter_map(|&index| {
            let (name, copy) = (&self.facts.uses[index].name, self.reused(index)?);
            let variable = &self.facts.variables[self.facts.uses[index].place.variable];
            let mutability = variable.mutable.then(|| quote!(mut));
            Some(quote_spanned!(span=> #[allow(unused_mut)] let #mutability #name = #copy;))
        });
        match copies.collect::<TokenStream>() {
            copies if copies.is_empty() => closure.to_token_stream(),
            copies => quote_spanned!(span=> { #copies #closure }),
        }
    }

    /// Prepares a `let` for its initialiser being rewritten, and returns what must come before it.
    fn declaration(&mut self, local: &mut syn::Local) -> Option<TokenStream> {
        let pattern = match &mut local.pat {
            Pat::Type(typed) => {
                let value = local.init.as_ref().map(|init| &*init.expr);
                self.expect(value, Expect::of_type(&typed.ty));
                &mut *typed.pat
            }
            pattern => pattern,
        };
        let (mut relax, mut slot) = (false, None);
        match (&local.init, pattern) {
            // A trace assigns it in both arms of a branch.
            (None, Pat::Ident(name)) => {
                relax = name.mutability.is_none();
                name.mutability.get_or_insert(syn::Token![mut](generated(name.span())));
            }
            (None, _) => {}
            (Some(init), _) => {
                // A lift may shadow it before it is ever assigned.
                let is_number = |value: &Expr| self.facts.is_number(value);
                relax = match &*init.expr {
                    Expr::Tuple(values) => values.elems.iter().any(is_number),
                    value => is_number(value),
                };
                slot = syntax::borrowed_element(&init.expr).map(|element| self.hoist_slot(element));
            }
        }
        local.attrs.extend(relax.then(|| parse_quote!(#[allow(unused_mut)])));
        slot
    }

    /// Whether `expr` is a variable that has a value before it is assigned, or a part of one.
    fn has_settled_type(&self, expr: &Expr) -> bool {
        self.facts.use_of(expr).is_some_and(|used| {
            used.access == Access::Assign
                && self.facts.variables[used.place.variable].declared != Declared::Deferred
        })
    }
}

impl VisitMut for Rewriter<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        let (node, span) = (Node::of(expr), first_span(expr));
        let expect = self.expected.remove(&node).unwrap_or(Expect::Anything);
        let conversion = self.conversion(expr, &expect);
        let attributes = take_attributes(self.facts, expr);
        let mut replacement = self.replacement(expr, expect);
        let code = || replacement.clone().unwrap_or_else(|| expr.to_token_stream());
        replacement = self.tied(node, span, code).or(replacement);
        if let Some(convert) = conversion {
            replacement = Some(convert(replacement.unwrap_or_else(|| expr.to_token_stream())));
        }
        if let Some(code) = replacement {
            // An operator reports the location of its operands, so the parentheses are the user's.
            *expr = Expr::Verbatim(quote_spanned!(span=> #(#attributes)* (#code)));
        }
        if self.facts.replayed.contains(&node) {
            self.replays.insert(node, expr.to_token_stream());
        }
    }

    fn visit_block_mut(&mut self, block: &mut Block) {
        let count = block.stmts.len();
        let mut preludes = Vec::new();
        for (position, statement) in block.stmts.iter_mut().enumerate() {
            let node = Node::of(statement);
            let mut slot = None;
            match statement {
                Stmt::Local(local) => slot = self.declaration(local),
                Stmt::Expr(expr, Some(_)) => self.expect(Some(expr), Expect::Discarded),
                // Its replacement is in parentheses, which do not end a statement.
                Stmt::Expr(expr, semicolon) if position + 1 < count => {
                    self.expect(Some(expr), Expect::unit());
                    *semicolon = Some(syn::Token![;](generated(first_span(expr))));
                }
                _ => {}
            }
            visit_mut::visit_stmt_mut(self, statement);
            let lifts = self.lifts(node);
            preludes.push(quote!(#lifts #slot));
        }
        let prelude = |code| Stmt::Expr(Expr::Verbatim(code), None);
        let statements = preludes.into_iter().zip(std::mem::take(&mut block.stmts));
        block.stmts = statements.flat_map(|(code, statement)| [prelude(code), statement]).collect();
    }

    fn visit_pat_mut(&mut self, pattern: &mut Pat) {
        if let Pat::Guard(guarded) = pattern {
            self.visit_expr_mut(&mut guarded.guard);
        }
    }

    fn visit_field_value_mut(&mut self, field: &mut syn::FieldValue) {
        self.visit_expr_mut(&mut field.expr);
        if matches!(field.expr, Expr::Verbatim(_)) {
            field.colon_token.get_or_insert(syn::Token![:](generated(field.member.span())));
        }
    }

    fn visit_item_mut(&mut self, _: &mut syn::Item) {}

    fn visit_type_mut(&mut self, _: &mut Type) {}

    fn visit_path_mut(&mut self, _: &mut syn::Path) {}

    fn visit_attribute_mut(&mut self, _: &mut syn::Attribute) {}

    fn visit_angle_bracketed_generic_arguments_mut(
        &mut self,
        _: &mut syn::AngleBracketedGenericArguments,
    ) {
    }
}

/// The span of an expression's first token, found without printing all of it.
fn first_span(expr: &Expr) -> Span {
    match expr {
        Expr::Assign(assign) => first_span(&assign.left),
        Expr::Binary(binary) => first_span(&binary.left),
        Expr::Block(block) => block.block.brace_token.span.open(),
        Expr::Call(call) => first_span(&call.func),
        Expr::Closure(closure) => closure.inputs_begin.span,
        Expr::ForLoop(repeat) => repeat.for_token.span,
        Expr::If(branch) => branch.if_token.span,
        Expr::Loop(repeat) => repeat.loop_token.span,
        Expr::Match(choice) => choice.match_token.span,
        Expr::MethodCall(call) => first_span(&call.receiver),
        Expr::Paren(inner) => inner.paren_token.span.open(),
        Expr::While(repeat) => repeat.while_token.span,
        other => other.span(),
    }
}

/// Takes the attributes of a construct that is about to be replaced, so that the replacement has them.
fn take_attributes(facts: &Facts, expr: &mut Expr) -> Vec<syn::Attribute> {
    let is_scope = facts.scope_at.contains_key(&Node::of(expr));
    let mut attributes = match expr {
        Expr::If(syn::ExprIf { attrs, .. })
        | Expr::ForLoop(syn::ExprForLoop { attrs, .. })
        | Expr::While(syn::ExprWhile { attrs, .. })
        | Expr::Loop(syn::ExprLoop { attrs, .. })
            if is_scope =>
        {
            std::mem::take(attrs)
        }
        Expr::Call(call) if matches!(*call.func, Expr::Macro(_)) => std::mem::take(&mut call.attrs),
        Expr::Return(syn::ExprReturn { attrs, .. }) => std::mem::take(attrs),
        _ => Vec::new(),
    };
    syntax::take_attribute(&mut attributes, "unroll");
    attributes
}

/// The kind that `kind` has the type of. It is neither run nor borrow-checked.
fn typed_only(span: Span, kind: &TokenStream) -> TokenStream {
    quote_spanned!(span=> (if false { __jax::HOST.live(); #kind } else { __jax::Kind::inferred() }))
}
