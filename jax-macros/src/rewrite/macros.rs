//! The standard macros whose arguments are rewritten: assertions, panics, formatting and `vec!`.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{Expr, ExprCall};

use super::Rewriter;
use super::assumed::checked;
use crate::syntax::{self, call_at, generated};

impl Rewriter<'_> {
    pub(super) fn known_macro(&mut self, call: &mut ExprCall) -> TokenStream {
        let Expr::Macro(invocation) = &*call.func else { unreachable!("the callee is a macro") };
        let mut mac = invocation.mac.clone();
        let (name, user) = (syntax::macro_name(&mac), mac.path.span());
        let condition =
            call.args.first().map(|first| syntax::source_text(first)).unwrap_or_default();
        let sides = call.args.first().zip(call.args.get(1));
        let held = sides.and_then(|sides| self.operator_check(sides.into()));
        for argument in &mut call.args {
            match argument {
                Expr::Assign(named) => self.visit_expr_mut(&mut named.right),
                argument => self.visit_expr_mut(argument),
            }
        }
        let arguments: Vec<_> = call.args.iter().collect();
        mac.tokens = match arguments[..] {
            [Expr::Array(list)] if name == "vec" => list.elems.to_token_stream(),
            [Expr::Repeat(syn::ExprRepeat { expr, len, .. })] if name == "vec" => {
                quote!(#expr; #len)
            }
            _ => call.args.to_token_stream(),
        };
        let span = generated(user);
        let check = match (name.trim_start_matches("debug_"), &arguments[..]) {
            ("assert", [test, message @ ..]) => {
                let default = quote!("assertion failed: {}", #condition);
                let message = if message.is_empty() { default } else { quote!(#(#message),*) };
                self.assertion(
                    user,
                    &test.to_token_stream(),
                    &quote_spanned!(span=> format_args!(#message)),
                )
            }
            (name @ ("assert_eq" | "assert_ne"), [left, right, message @ ..]) => {
                self.comparison(user, name == "assert_eq", [left, right], held, message)
            }
            _ if syntax::is_panic(&mac) => return self.panic(&mac),
            _ => return mac.to_token_stream(),
        };
        match name.starts_with("debug_") {
            true => quote_spanned!(span=> if ::core::cfg!(debug_assertions) { #check }),
            false => check,
        }
    }

    /// Under a traced condition, a panic is an assertion that fails if the program gets there.
    fn panic(&self, mac: &syn::Macro) -> TokenStream {
        let (user, arguments) = (mac.path.span(), &mac.tokens);
        let span = generated(user);
        let prefix = match &*syntax::macro_name(mac) {
            "todo" => "not yet implemented",
            "unimplemented" => "not implemented",
            "unreachable" => "internal error: entered unreachable code",
            _ if arguments.is_empty() => "explicit panic",
            _ => "",
        };
        let message = match prefix {
            "" => quote_spanned!(span=> format_args!(#arguments)),
            _ if arguments.is_empty() => quote_spanned!(span=> format_args!(#prefix)),
            _ => quote_spanned!(span=> format_args!("{}: {}", #prefix, format_args!(#arguments))),
        };
        self.failure(user, &message, mac)
    }

    fn failure(&self, user: Span, message: &TokenStream, panic: &dyn ToTokens) -> TokenStream {
        let (span, skip) = (generated(user), self.label("skip", self.scope));
        let fail = call_at(user, quote!(fail), &[message, &quote_spanned!(span=> &mut flow)]);
        quote_spanned!(span=> { if flow.is_conditional() { #fail; break #skip; } #panic })
    }

    /// As in Rust, the message is not evaluated if the test is known to pass.
    fn assertion(&self, user: Span, test: &TokenStream, message: &TokenStream) -> TokenStream {
        let span = generated(user);
        let [holds, text] = [quote_spanned!(span=> holds), quote_spanned!(span=> message)];
        let truth = call_at(user, quote!(truth), &[test]);
        let check = call_at(user, quote!(assert), &[&holds, &text]);
        let failure = self.failure(user, &text, &check);
        quote_spanned! {span=>
            {
                let holds = #truth;
                if !__jax::is_known(&holds, true) {
                    match #message {
                        message if __jax::is_known(&holds, false) => #failure
                        message => #check,
                    }
                }
            }
        }
    }

    fn comparison(
        &self,
        user: Span,
        equal: bool,
        sides: [&Expr; 2],
        held: Option<TokenStream>,
        message: &[&Expr],
    ) -> TokenStream {
        let (span, [left, right]) = (generated(user), sides);
        let operands = quote_spanned!(span=> left, right);
        let same =
            call_at(user, quote!(all), &[&call_at(user, quote!(Equality::eq), &[&operands])]);
        let same = checked(user, held.as_ref(), [], |[]| same);
        let (test, symbol) = match equal {
            true => (same, "=="),
            false => (call_at(user, quote!(Not::not), &[&same]), "!="),
        };
        let reason = match message {
            [] => quote!(""),
            _ => quote_spanned!(span=> format_args!(": {}", format_args!(#(#message),*))),
        };
        let message = quote_spanned! {span=>
            format_args!("assertion `left {} right` failed{}\n  left: {:?}\n right: {:?}", #symbol, #reason, left, right)
        };
        let check = self.assertion(user, &test, &message);
        quote_spanned!(span=> match (&(#left), &(#right)) { (left, right) => #check })
    }
}
