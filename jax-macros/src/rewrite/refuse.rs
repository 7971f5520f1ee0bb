//! What a body may not do, and what to tell its author.
//!
//! Some things are refused by their syntax. Others are wrong only for an array or under a traced
//! condition; for those the generated code has a trait bound that only the host kind meets.

use std::borrow::Cow;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote_spanned};
use syn::visit::{self, Visit};
use syn::{Error, Expr};

use crate::syntax;

pub(super) struct Refusal {
    message: Cow<'static, str>,
    label: &'static str,
    note: Cow<'static, str>,
}

pub(super) const QUESTION_MARK: Refusal = Refusal {
    message: Cow::Borrowed("`?` cannot depend on a traced condition"),
    label: "this would return while the function is being traced, whatever the condition",
    note: Cow::Borrowed("move it out of the traced branch or loop, or check with `assert!`"),
};

pub(super) const READING_BACK: Refusal = Refusal {
    message: Cow::Borrowed("a traced array has no value to read"),
    label: "this runs while the function is being traced, before any value exists",
    note: Cow::Borrowed(
        "use the array itself in conditions and arithmetic, return it, or print it with `jax::debug::print!`",
    ),
};

pub(super) const CELL_CHANGE: Refusal = Refusal {
    message: Cow::Borrowed("a traced branch or loop cannot change a cell, a lock or an atomic"),
    label: WHATEVER_THE_CONDITION,
    note: Cow::Borrowed("keep the value in a `let mut` array, and assign to that"),
};

pub(super) const LENT_CELL: Refusal = Refusal {
    message: Cow::Borrowed("a traced branch or loop cannot pass on a cell, a lock or an atomic"),
    label: "a change to it would happen once, while the function is being traced, whatever the condition",
    note: Cow::Borrowed("pass its value, or keep that in a `let mut` array and assign to it"),
};

pub(super) const CAPTURED_CELL: Refusal = Refusal {
    message: Cow::Borrowed("a closure cannot change a cell, a lock or an atomic that it captures"),
    label: "if a traced branch, loop or transformation calls the closure, this happens just once",
    note: Cow::Borrowed("return the new value from the closure"),
};

pub(super) const GLOBAL_CELL: Refusal = Refusal {
    message: Cow::Borrowed("a compiled function cannot use a global cell, lock or atomic"),
    label: "this would happen only once, while the function is being traced",
    note: Cow::Borrowed("take the value as an argument and return the new one"),
};

const WHATEVER_THE_CONDITION: &str =
    "this would happen once, while the function is being traced, whatever the condition";

pub(super) fn collection_change(name: &str, method: &str) -> Refusal {
    Refusal {
        message: format!("a traced branch or loop cannot change `{name}` with `{method}`").into(),
        label: WHATEVER_THE_CONDITION,
        note: "to collect a loop's values, end its body with one: `let ys = for x in xs { f(x) };`; \
            otherwise assign to a `let mut` array, or put `#[unroll]` before a `for` to keep it on the host"
            .into(),
    }
}

pub(super) fn mutable_borrow(name: &str) -> Refusal {
    Refusal {
        message: format!("a traced branch or loop cannot borrow `{name}` mutably").into(),
        label: WHATEVER_THE_CONDITION,
        note: format!("only assignment changes outer state: write `{name} = f({name})`").into(),
    }
}

pub(super) fn masked_change(base: &str, mask: &str, value: &str) -> Refusal {
    Refusal {
        note: format!("write `{base} = jnp::where_({mask}, {value}, {base})`").into(),
        ..element_change(base, mask, value)
    }
}

pub(super) fn element_change(base: &str, index: &str, update: &str) -> Refusal {
    Refusal {
        message: "an array cannot be changed in place".into(),
        label: "arrays are immutable",
        note: format!(
            "write `{base} = {base}.at[{index}].{update}`, which compiles to an update in place"
        )
        .into(),
    }
}

pub(super) fn mask(base: &str, mask: &str) -> Refusal {
    Refusal {
        message: "a boolean mask cannot index a traced array".into(),
        label: "the length of the result would depend on the data",
        note: format!(
            "keep the shape with `jnp::where_({mask}, {base}, 0)`, or pad to a fixed length: \
             `{base}[jnp::argsort(!({mask}), 0)]` puts the selected elements first"
        )
        .into(),
    }
}

/// Defines `check`, which passes a value through for the host kind, and fails to compile otherwise.
fn check(span: Span, Refusal { message, label, note }: &Refusal) -> TokenStream {
    let [message, note] = [message, note].map(|text| text.replace('{', "{{").replace('}', "}}"));
    quote_spanned! {span=>
        #[diagnostic::on_unimplemented(message = #message, label = #label, note = #note)]
        trait Allowed<T> { type Same; fn pass(value: T) -> Self::Same; }
        #[diagnostic::do_not_recommend]
        impl<K: __jax::IsHost, T> Allowed<T> for K {
            type Same = K::Only<T>;
            fn pass(value: T) -> Self::Same { K::only(value) }
        }
        fn check<K: Allowed<T>, T>(_: __jax::Kind<K>, value: T) -> K::Same { K::pass(value) }
    }
}

/// A block that does not compile if `kind` is traced.
pub(super) fn if_traced(span: Span, kind: TokenStream, refusal: &Refusal) -> TokenStream {
    let check = check(span, refusal);
    quote_spanned!(span=> { let kind = #kind; { #check check(kind, ()); } })
}

/// `index` itself, in code that does not compile if `kind` is traced.
pub(super) fn index_if_traced(
    span: Span,
    kind: &TokenStream,
    index: &TokenStream,
    refusal: &Refusal,
) -> TokenStream {
    let check = check(span, refusal);
    quote_spanned!(span=> match (#kind, #index) { (kind, index) => { #check check(kind, index) } })
}

/// Refuses what would act once, while the function is traced, instead of each time that it runs.
pub(super) fn check_syntax(body: &Expr) -> syn::Result<()> {
    let mut checker = Checker { error: None, in_unsafe: false };
    checker.visit_expr(body);
    checker.error.map_or(Ok(()), Err)
}

/// A macro's own names are out of sight where it is used, so a traced branch could not carry them.
pub(super) fn check_macros(facts: &crate::analysis::Facts) -> syn::Result<()> {
    let Some(name) = facts.changeable_in_macros.first() else { return Ok(()) };
    let message = format!(
        "a macro that is defined here cannot name `{name}`, which can change; pass it as an argument"
    );
    Err(Error::new(name.span(), message))
}

struct Checker {
    error: Option<Error>,
    in_unsafe: bool,
}

const ONLY_ONCE: &str = "only once, while the function is being traced";
const PRINT_INSTEAD: &str = "use `jax::debug::print!` to print each time that it runs";
const STATIC_MUT: &str = "a compiled function cannot use a `static mut`; take the value as an argument and return the new one";

impl Checker {
    fn refuse(&mut self, tokens: &dyn ToTokens, message: impl std::fmt::Display) {
        let error = Error::new_spanned(tokens, message);
        match &mut self.error {
            Some(first) => first.combine(error),
            None => self.error = Some(error),
        }
    }

    /// The message of a traced assertion is computed whether or not the assertion fails.
    fn assertion(&mut self, name: &str, call: &syn::ExprCall) {
        let assigns = |expr: &Expr| match expr {
            Expr::Binary(binary) => syntax::is_compound_assignment(&binary.op),
            other => matches!(other, Expr::Assign(_)),
        };
        for argument in call.args.iter().skip(if name.ends_with("assert") { 1 } else { 2 }) {
            let value = if let Expr::Assign(named) = argument { &named.right } else { argument };
            if syntax::contains(value, &assigns) {
                self.refuse(value, "the message of an assertion cannot assign to a variable");
            }
        }
    }

    fn path(&mut self, path: &syn::Path) {
        let names: Vec<_> = path.segments.iter().map(|segment| segment.ident.to_string()).collect();
        match names.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            [.., "Instant" | "SystemTime" | "Utc" | "Local", "now"] => self.refuse(
                path,
                format!("the clock would be read {ONLY_ONCE}; pass the time as an argument"),
            ),
            [.., "thread_rng" | "OsRng"]
            | ["rand", "rng" | "random" | "random_range" | "random_bool"]
            | ["fastrand", _] => {
                let advice = "take a `Key` and draw from it, as in `random::normal(key, shape)`";
                self.refuse(
                    path,
                    format!("a global generator would be used {ONLY_ONCE}; {advice}"),
                );
            }
            [.., "io", "stdout" | "stderr"] => {
                self.refuse(path, format!("this would print {ONLY_ONCE}; {PRINT_INSTEAD}"))
            }
            [.., name] if self.in_unsafe && syntax::is_constant_name(name) => {
                self.refuse(path, STATIC_MUT)
            }
            _ => {}
        }
    }
}

impl Visit<'_> for Checker {
    fn visit_expr(&mut self, expr: &Expr) {
        const ASYNC: &str = "an array program cannot be `async`; call it from an `async` function";
        let was_unsafe = self.in_unsafe;
        match expr {
            Expr::Async(block) => return self.refuse(&block.async_token, ASYNC),
            Expr::Await(wait) => return self.refuse(&wait.await_token, ASYNC),
            Expr::Path(path) if !syntax::is_literal(expr) => self.path(&path.path),
            Expr::Call(call) => {
                if let Expr::Macro(callee) = &*call.func
                    && let name = syntax::macro_name(&callee.mac)
                    && name.contains("assert")
                {
                    self.assertion(&name, call);
                }
            }
            Expr::Unsafe(_) => self.in_unsafe = true,
            _ => {}
        }
        visit::visit_expr(self, expr);
        self.in_unsafe = was_unsafe;
    }

    fn visit_macro(&mut self, mac: &syn::Macro) {
        let name = syntax::macro_name(mac);
        let is_ours = mac.path.segments.iter().any(|segment| segment.ident == "debug");
        if ["dbg", "eprint", "eprintln", "print", "println"].contains(&&*name) && !is_ours {
            self.refuse(&mac.path, format!("`{name}!` would print {ONLY_ONCE}; {PRINT_INSTEAD}"));
        }
    }

    fn visit_item(&mut self, _: &syn::Item) {}
}
