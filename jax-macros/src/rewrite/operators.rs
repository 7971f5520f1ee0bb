//! Comparisons, arithmetic, casts and assignments, on host values and arrays alike.

use std::collections::HashMap;

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit_mut;
use syn::{BinOp, Expr, ExprBinary, ExprCast, ExprUnary, UnOp};

use super::assumed::{applied, checked};
use super::{Rewriter, first_span};
use crate::analysis::{self, Declared, Node};
use crate::syntax::{self, call_at, generated};

impl Rewriter<'_> {
    pub(super) fn binary(&mut self, binary: &mut ExprBinary) -> Option<TokenStream> {
        let is_number = [&binary.left, &binary.right].map(|side| self.facts.is_number(side));
        let is_literal = [&binary.left, &binary.right].map(|side| syntax::is_literal(side));
        let binds = syntax::has_let(&binary.left) || syntax::has_let(&binary.right);
        let check =
            self.operator_check([&binary.left, &binary.right]).filter(|_| !is_shift(&binary.op));
        let (left, right) = (self.rewritten(&mut binary.left), self.rewritten(&mut binary.right));
        let (op, user) = (&binary.op, binary.op.span());
        let span = generated(user);
        let compare = |name: TokenStream| {
            let [left, right] = [&left, &right].map(|side| quote_spanned!(user=> &(#side)));
            let apply = |[left, right]: [TokenStream; 2]| call_at(user, name, &[&left, &right]);
            Some(checked(user, check.as_ref(), [&left, &right], apply))
        };
        match op {
            _ if binds || is_literal == [true; 2] => None,
            BinOp::Eq(_) => compare(quote!(Equality::eq)),
            BinOp::Ne(_) => compare(quote!(Equality::ne)),
            BinOp::Lt(_) => compare(quote!(Order::lt)),
            BinOp::Le(_) => compare(quote!(Order::le)),
            BinOp::Gt(_) => compare(quote!(Order::gt)),
            BinOp::Ge(_) => compare(quote!(Order::ge)),
            // The right side is cheap, or this would be a branch: only a host value skips it.
            BinOp::And(_) | BinOp::Or(_) => {
                let is_or = matches!(op, BinOp::Or(_));
                let [left, right] =
                    [&left, &right].map(|side| call_at(user, quote!(truth), &[side]));
                let right = quote_spanned! {span=>
                    if __jax::is_known(&left, #is_or) { __jax::Missed } else { __jax::Reached(#right) }
                };
                let operands: [&dyn quote::ToTokens; 3] =
                    [&is_or, &quote_spanned!(span=> &left), &right];
                let combine = call_at(user, quote!(combine), &operands);
                Some(quote_spanned!(span=> { let left = #left; #combine }))
            }
            // Rust cannot tell the type of `2.0 * x` before it has chosen one for `2.0`.
            _ if is_number[0] && !is_literal[1] => {
                Some(applied(user, check.as_ref(), [&left, &right], |[left, right]| {
                    let result = quote_spanned!(user=> #left #op #right);
                    quote_spanned!(span=> __jax::Probe(&#right).jax_kind().hint(#result))
                }))
            }
            _ => {
                let apply = |[left, right]: [TokenStream; 2]| quote!(#left #op #right);
                Some(applied(user, Some(&check?), [&left, &right], apply))
            }
        }
    }

    /// The traits, unlike the operators, accept an operand whose type is inferred later.
    pub(super) fn unary(&mut self, unary: &mut ExprUnary) -> Option<TokenStream> {
        let is_number = self.facts.is_number(&unary.expr);
        let operand = self.rewritten(&mut unary.expr);
        let function = match unary.op {
            UnOp::Not(_) if !is_number => quote!(Not::not),
            UnOp::Neg(_) if !is_number => quote!(Neg::neg),
            _ => return None,
        };
        Some(call_at(unary.op.span(), function, &[&operand]))
    }

    pub(super) fn cast(&mut self, cast: &mut ExprCast) -> Option<TokenStream> {
        let is_element =
            |name: String| syntax::is_primitive(&name) || name == "f16" || name == "bf16";
        let converts =
            syntax::type_name(&cast.ty).is_some_and(is_element) && !syntax::is_literal(&cast.expr);
        let (operand, ty, user) = (self.rewritten(&mut cast.expr), &cast.ty, cast.as_token.span);
        let span = generated(user);
        // A real `as` remains, so that Rust checks a host cast. For an array it gets a dummy.
        let operands = [quote_spanned!(span=> rest), quote_spanned!(span=> host as #ty)];
        let finish = call_at(user, quote!(Cast::finish), &[&operands[0], &operands[1]]);
        converts.then(|| {
            quote_spanned! {span=>
                match (#operand,) { (operand,) => {
                    let (host, rest) = __jax::Probe(&operand).jax_kind().split::<#ty, _>(operand);
                    #finish
                } }
            }
        })
    }

    /// Lets a number be assigned to an array, and refuses assignment to an array's elements.
    pub(super) fn assignment(&mut self, expr: &mut Expr) -> Option<TokenStream> {
        self.explain_element_assignment(expr);
        let mut fitted = HashMap::new();
        if let Expr::Assign(assign) = &*expr {
            let mut targets = Vec::new();
            analysis::destructure(&assign.left, Some(&assign.right), &mut targets);
            for (target, value) in targets.into_iter().filter(|(t, _)| self.has_settled_type(t)) {
                let variable = self.facts.variable_at(target);
                let may_be_lifted = variable.is_some_and(|v| v.declared == Declared::Number);
                // Any other value might need a coercion, which `fit` would prevent.
                let fits = |value: &&Expr| match syntax::without_parentheses(value) {
                    Expr::Binary(_) => true,
                    Expr::Cast(cast) => {
                        syntax::type_name(&cast.ty).is_some_and(|n| syntax::is_primitive(&n))
                    }
                    other => {
                        self.facts.is_number(other) || (may_be_lifted && !syntax::diverges(other))
                    }
                };
                let is_checked =
                    may_be_lifted && value.is_some_and(|value| self.is_doubtful(value));
                let old =
                    self.assumed().filter(|_| is_checked).map(|assumed| quote!(&#target, #assumed));
                fitted.extend(value.filter(fits).map(|value| (Node::of(value), old)));
            }
        }
        visit_mut::visit_expr_mut(self, expr);
        if let Expr::Assign(assign) = expr {
            fit(&mut assign.right, &fitted);
        }
        None
    }

    pub(super) fn compound_assignment(&mut self, expr: &mut Expr) -> Option<TokenStream> {
        let Expr::Binary(ExprBinary { left, op, right, .. }) = &*expr else { return None };
        // Only a plain place can be evaluated after the value with no change of meaning.
        let is_checked = self.facts.use_of(left).is_some() && !is_shift(op);
        let check = self.operator_check([left, right]).filter(|_| is_checked);
        self.assignment(expr);
        let Expr::Binary(ExprBinary { left, op, right, .. }) = &*expr else { return None };
        let apply = |[right]: [TokenStream; 1]| quote!(#left #op #right);
        Some(applied(op.span(), Some(&check?), [&right.to_token_stream()], apply))
    }
}

/// Its count may have any type.
fn is_shift(op: &BinOp) -> bool {
    matches!(op, BinOp::Shl(_) | BinOp::Shr(_) | BinOp::ShlAssign(_) | BinOp::ShrAssign(_))
}

/// `fitted` has the values to convert, each with the other arguments of `replacing` if it needs that.
fn fit(value: &mut Expr, fitted: &HashMap<Node, Option<TokenStream>>) {
    if let Some(old) = fitted.get(&Node::of(value)) {
        let user = first_span(value);
        let new = quote_spanned!(generated(user)=> __jax::fit(#value));
        let replacing = |old: &TokenStream| call_at(user, quote!(replacing), &[&new, old]);
        *value = Expr::Verbatim(old.as_ref().map_or(new.clone(), replacing));
    } else if let Expr::Tuple(values) = value {
        values.elems.iter_mut().for_each(|value| fit(value, fitted));
    }
}
