//! What no body may contain, whatever the types in it.

use quote::ToTokens;
use syn::visit::{self, Visit};
use syn::{Error, Expr};

use crate::analysis::Facts;
use crate::signature::NO_ASYNC;
use crate::syntax;

/// Refuses what would act once, while the function is traced, instead of each time that it runs.
pub(super) fn check_syntax(body: &Expr) -> syn::Result<()> {
    let mut checker = Checker { error: None, in_unsafe: false };
    checker.visit_expr(body);
    checker.error.map_or(Ok(()), Err)
}

/// A macro's own names are out of sight where it is used, so a traced branch could not carry them.
pub(super) fn check_macros(facts: &Facts) -> syn::Result<()> {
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
        let was_unsafe = self.in_unsafe;
        match expr {
            Expr::Async(block) => return self.refuse(&block.async_token, NO_ASYNC),
            Expr::Await(wait) => return self.refuse(&wait.await_token, NO_ASYNC),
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
