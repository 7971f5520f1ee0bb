//! Has the trace check the literals that may not be the `i32` that they were taken for.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{Expr, Ident};

use super::Rewriter;
use crate::analysis::Declared;
use crate::syntax::{self, call_at, generated};

impl Rewriter<'_> {
    /// The function's literals as a constant, if it has any.
    pub(super) fn assumed(&self) -> Option<TokenStream> {
        (!self.ties.assumed.is_empty()).then(|| quote!(__JAX_ASSUMED))
    }

    /// A body with no branch, loop or doubtful operand never reads the constant.
    pub(super) fn declare_assumed(&self) -> Option<TokenStream> {
        let place = |&literal: &Span| call_at(literal, quote!(Assumed::here), &[]);
        let (name, places) = (self.assumed()?, self.ties.assumed.iter().map(place));
        let casts = self.ties.casts.iter().map(|name| Ident::new(name, Span::call_site()));
        Some(quote! {
            #[allow(dead_code)]
            const #name: __jax::Assumed = __jax::Assumed {
                literals: &[#(#places),*],
                casts: &[#(<#casts as __jax::Target>::DTYPE),*],
            };
        })
    }

    /// Whether `expr` may be such a literal on its way back from unknown code.
    pub(super) fn is_doubtful(&self, expr: &Expr) -> bool {
        let is_plain = |expr: &Expr| match (expr, self.facts.use_of(expr)) {
            (_, Some(used)) => {
                let variable = &self.facts.variables[used.place.variable];
                variable.declared == Declared::Number || (variable.is_argument && !variable.mutable)
            }
            _ => matches!(expr, Expr::Cast(_) | Expr::Path(_) | Expr::Lit(_)),
        };
        self.assumed().is_some() && !syntax::is_arithmetic_on(expr, &is_plain)
    }

    /// What to hold while an operator is applied to `operands`, which are not rewritten yet.
    pub(super) fn operator_check(&self, operands: [&Expr; 2]) -> Option<TokenStream> {
        let (assumed, [left, right]) = (self.assumed()?, operands.map(|x| self.is_doubtful(x)));
        (left || right).then(|| quote!(#assumed.operator([#left, #right])))
    }
}

/// What `apply` makes of `operands`, under `check` if there is one.
pub(super) fn checked<const N: usize>(
    user: Span,
    check: Option<&TokenStream>,
    operands: [&TokenStream; N],
    apply: impl FnOnce([TokenStream; N]) -> TokenStream,
) -> TokenStream {
    if check.is_some() {
        applied(user, check, operands, apply)
    } else {
        apply(operands.map(Clone::clone))
    }
}

/// Evaluates `operands`, and then what `apply` makes of their names while `check` is held.
pub(super) fn applied<const N: usize>(
    user: Span,
    check: Option<&TokenStream>,
    operands: [&TokenStream; N],
    apply: impl FnOnce([TokenStream; N]) -> TokenStream,
) -> TokenStream {
    let (span, check) = (generated(user), check.into_iter());
    let names: [_; N] = std::array::from_fn(|i| Ident::new(&format!("operand_{i}"), span));
    // An operator reports the location of its operands, so the parentheses are the user's.
    let result = apply(names.each_ref().map(|name| quote_spanned!(user=> (#name))));
    quote_spanned!(span=> match (#(#operands,)*) { (#(#names,)*) => { #(let _check = #check;)* #result } })
}
