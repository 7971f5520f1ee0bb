//! Method calls: updates through `x.at[i]`, and the methods that would act only while tracing.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, ExprMethodCall, Member};

use super::{Rewriter, refuse, typed_only};
use crate::syntax::{generated, source_text};

/// The methods of the value that `x.at(i)` returns.
const UPDATES: [&str; 13] = [
    "add",
    "apply",
    "divide",
    "fill_value",
    "get",
    "max",
    "min",
    "mode",
    "multiply",
    "power",
    "set",
    "subtract",
    "unique_indices",
];

/// The methods that need an array's value.
const READS: [&str; 4] = ["block_until_ready", "item", "to_ndarray", "to_vec"];

/// The methods that change a standard collection. The borrow checker refuses the others.
const COLLECTION_CHANGES: [&str; 10] = [
    "append",
    "clear",
    "extend",
    "insert",
    "pop",
    "push",
    "push_back",
    "push_front",
    "push_str",
    "remove",
];

impl Rewriter<'_> {
    pub(super) fn method_call(&mut self, call: &mut ExprMethodCall) -> Option<TokenStream> {
        let name = call.method.to_string();
        if let Expr::Index(element) = &mut *call.receiver
            && let Expr::Field(field) = &mut *element.expr
            && let Member::Named(at) = &field.member
            && at == "at"
            && UPDATES.contains(&&*name)
        {
            let (base, index) =
                (self.rewritten(&mut field.base), self.rewritten(&mut element.index));
            *call.receiver = Expr::Verbatim(quote_spanned!(at.span()=> #base.#at(#index)));
            call.args.iter_mut().for_each(|argument| self.visit_expr_mut(argument));
            return None;
        }
        let cell = self.cell_misuse(&call.receiver, &name);
        let frozen = Some(&call.receiver).filter(|_| COLLECTION_CHANGES.contains(&&*name));
        let frozen = frozen.and_then(|place| Some((self.frozen_kind(place)?, source_text(place))));
        let bound = call.args.last().filter(|_| name == "clamp");
        let assumption = bound.and_then(|bound| self.operator_check([&call.receiver, bound]));
        visit_mut::visit_expr_method_call_mut(self, call);
        if let Some((bound, check)) = call.args.last_mut().zip(assumption) {
            *bound = Expr::Verbatim(quote!((#bound, #check).0));
        }
        let (span, receiver) = (generated(call.method.span()), &call.receiver);
        let probe =
            |method| typed_only(span, &quote_spanned!(span=> __jax::Probe(&(#receiver)).#method()));
        let check = if READS.contains(&&*name) {
            refuse::if_traced(span, probe(quote!(jax_container)), &refuse::READING_BACK)
        } else if let Some((kind, place)) = frozen {
            let (collection, refusal) =
                (probe(quote!(jax_collection)), refuse::collection_change(&place, &name));
            refuse::if_traced(span, quote!(#collection.and(#kind)), &refusal)
        } else if let Some((kind, refusal)) = cell {
            let cell = probe(quote!(jax_cell));
            refuse::if_traced(span, quote!(#cell.and(#kind)), refusal)
        } else {
            return None;
        };
        // Unlike a block, a tuple leaves the call's temporaries alive.
        Some(quote!((#check, #call).1))
    }
}
