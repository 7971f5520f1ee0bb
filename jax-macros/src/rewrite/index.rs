//! `x[i]`.
//!
//! The brackets stay, so a host container is indexed, and can be changed, as in plain Rust. For an
//! array the index is wrapped with a slot on the stack, which holds the result that `Index` lends.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::visit_mut;
use syn::{BinOp, Expr, Ident, UnOp};

use super::refuse::{self, Refusal};
use super::{Rewriter, first_span, typed_only};
use crate::analysis::{Access, Declared, Node};
use crate::syntax::{self, generated, source_text, without_parentheses};

impl Rewriter<'_> {
    /// Rewrites `a[i]`, or a field or dereference of it.
    pub(super) fn element(&mut self, expr: &mut Expr, access: Access) -> TokenStream {
        let (node, span) = (Node::of(expr), generated(first_span(expr)));
        match expr {
            Expr::Index(element) => {
                let refusal = self.refusals.remove(&node).or_else(|| self.misuse(element, access));
                // If an inner index is refused the base has no type, which this probe leaves open.
                let is_nested = refusal.is_some() && matches!(*element.expr, Expr::Index(_));
                let probe = if is_nested { quote!(jax_kind) } else { quote!(jax_container) };
                let is_plain =
                    matches!(*element.index, Expr::Range(_)) || syntax::is_literal(&element.index);
                let (base, index) =
                    (self.rewritten(&mut element.expr), self.rewritten(&mut element.index));
                let at = generated(element.bracket_token.span.join());
                let kind = typed_only(at, &quote_spanned!(at=> __jax::Probe(&(#base)).#probe()));
                let slot = match self.slots.get(&node) {
                    Some(slot) => slot.to_token_stream(),
                    None => quote_spanned!(at=> __jax::Slot::new()),
                };
                *element.index = Expr::Verbatim(match refusal {
                    Some(refusal) => refuse::index_if_traced(at, &kind, &index, &refusal),
                    None if is_plain => quote_spanned!(at=> #kind.key(#index, &#slot)),
                    None => quote_spanned! {at=>
                        #kind.checked_key(match (#index,) {
                            (index,) => (__jax::Probe(&index).jax_kind(), index),
                        }, &#slot)
                    },
                });
            }
            _ => visit_mut::visit_expr_mut(self, expr),
        }
        match access {
            Access::Value => quote_spanned!(span=> __jax::read(&#expr)),
            _ => expr.to_token_stream(),
        }
    }

    /// Whether `expr` is `&a[i]`, where `a` is no temporary whose life the borrow might extend.
    pub(super) fn borrows_element_of_place(&self, expr: &Expr) -> bool {
        let mut base = syntax::borrowed_element(expr);
        while let Some(Expr::Index(element)) = base {
            base = Some(without_parentheses(&element.expr));
        }
        base.is_some_and(|base| self.facts.use_of(base).is_some())
    }

    /// Makes `&x[i]` an `&Array`.
    pub(super) fn lent_element(&mut self, reference: &mut Expr) -> TokenStream {
        visit_mut::visit_expr_mut(self, reference);
        quote_spanned!(generated(first_span(reference))=> __jax::Probe(#reference).jax_element())
    }

    /// A slot for `element` that lives as long as the `let` which borrows it.
    pub(super) fn hoist_slot(&mut self, element: &Expr) -> TokenStream {
        let span = generated(first_span(element));
        let slot = Ident::new(&format!("slot_{}", self.slots.len()), span);
        self.slots.insert(Node::of(element), slot.clone());
        quote_spanned!(span=> let #slot = __jax::Slot::new();)
    }

    fn misuse(&self, element: &syn::ExprIndex, access: Access) -> Option<Refusal> {
        let (base, index) = (source_text(&element.expr), source_text(&element.index));
        match access {
            Access::Assign | Access::BorrowMut => {
                Some(refuse::element_change(&base, &index, "set(value)"))
            }
            _ => self.is_mask(&element.index).then(|| refuse::mask(&base, &index)),
        }
    }

    fn is_mask(&self, index: &Expr) -> bool {
        match without_parentheses(index) {
            Expr::Binary(binary) if matches!(binary.op, BinOp::BitAnd(_) | BinOp::BitOr(_)) => {
                self.is_mask(&binary.left) || self.is_mask(&binary.right)
            }
            Expr::Binary(binary) => syntax::is_comparison(&binary.op),
            Expr::Unary(unary) => matches!(unary.op, UnOp::Not(_)) && self.is_mask(&unary.expr),
            Expr::Reference(reference) => self.is_mask(&reference.expr),
            other => {
                self.facts.variable_at(other).is_some_and(|v| v.declared == Declared::Comparison)
            }
        }
    }

    /// Notes the corrected line for an assignment, in case its left side is an element of an array.
    pub(super) fn explain_element_assignment(&mut self, assignment: &Expr) {
        let (left, op, right) = match assignment {
            Expr::Assign(assign) => (&*assign.left, None, &assign.right),
            Expr::Binary(binary) => (&*binary.left, Some(&binary.op), &binary.right),
            _ => return,
        };
        let Expr::Index(element) = left else { return };
        let value = source_text(right);
        let operand =
            if matches!(**right, Expr::Binary(_)) { &format!("({value})") } else { &value };
        let combined = |old: &dyn ToTokens| match op {
            Some(op) => {
                format!("{} {} {operand}", source_text(old), source_text(op).trim_end_matches('='))
            }
            None => value.clone(),
        };
        if self.is_mask(&element.index) {
            let (base, mask) = (source_text(&element.expr), source_text(&element.index));
            let refusal = refuse::masked_change(&base, &mask, &combined(&element.expr));
            self.refusals.insert(Node::of(left), refusal);
            return;
        }
        let update = match op {
            Some(BinOp::AddAssign(_)) => format!("add({value})"),
            Some(BinOp::SubAssign(_)) => format!("subtract({value})"),
            Some(BinOp::MulAssign(_)) => format!("multiply({value})"),
            _ => format!("set({})", combined(left)),
        };
        // In `x[i][j] = v` the inner index is refused, and the outer one then has no type to check.
        let (mut element, mut node, mut indices) = (element, Node::of(left), Vec::new());
        loop {
            indices.insert(0, source_text(&element.index));
            let index = if let [only] = &indices[..] {
                only.clone()
            } else {
                format!("({})", indices.join(", "))
            };
            self.refusals
                .insert(node, refuse::element_change(&source_text(&element.expr), &index, &update));
            let Expr::Index(inner) = &*element.expr else { break };
            (node, element) = (Node::of(&*element.expr), inner);
        }
    }
}
