//! The variables that macros use. Only the arguments of a known macro are expressions.

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::Expr;

use super::Collector;
use crate::analysis::{Access, Place, Use};
use crate::syntax;

impl<'a> Collector<'a> {
    pub(super) fn known_macro(&mut self, mac: &'a syn::Macro, call: &'a syn::ExprCall) {
        let name = syntax::macro_name(mac);
        for (position, argument) in call.args.iter().enumerate() {
            match (&*name, position, argument) {
                ("vec" | "assert" | "debug_assert", 0, _) => self.expr(argument, Access::Value),
                ("write" | "writeln", 0, _) => self.expr(argument, Access::Receiver),
                (_, _, Expr::Assign(named)) => self.expr(&named.right, Access::Borrow),
                (_, _, Expr::Lit(format)) => self.opaque(format.to_token_stream()),
                _ => self.expr(argument, Access::Borrow),
            }
        }
        if syntax::may_panic(mac) {
            for id in self.facts.enclosing(self.current_scope()) {
                self.facts.scopes[id].interrupted = true;
            }
        }
    }

    pub(super) fn macro_definition(&mut self, definition: &syn::Macro) {
        let uses = self.uses_of(|this| this.opaque(syntax::without_parameters(&definition.tokens)));
        for Use { place, name, .. } in &self.facts.uses[uses] {
            let variable = &self.facts.variables[place.variable];
            if variable.mutable || variable.may_alias {
                self.facts.changeable_in_macros.push(name.clone());
            }
        }
    }

    /// Records every variable that some tokens may name, also inside a format string.
    pub(super) fn opaque(&mut self, tokens: TokenStream) {
        syntax::for_each_token(tokens, &mut |token| {
            let text = token.to_string();
            let holes = text.split('{').skip(1).filter_map(|hole| hole.split(['}', ':']).next());
            let (names, access) = match token {
                TokenTree::Ident(_) => (vec![&*text], Access::Receiver),
                _ => (holes.collect(), Access::Borrow),
            };
            for variable in names.iter().filter_map(|name| self.resolve(name)).collect::<Vec<_>>() {
                let mut name = self.facts.variables[variable].name.clone();
                name.set_span(name.span().located_at(token.span()));
                self.record(Place { variable, steps: Vec::new() }, access, name);
            }
        });
    }
}
