//! Replays the expressions that are not control flow.

use proc_macro2::{Span, TokenTree};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Expr, Lit, Member, RangeLimits, UnOp};

use super::lookups::Place;
use super::{Known, Replayer, listed, or_unknown};
use crate::annotation::twins;
use crate::syntax;

/// The token that stands for a whole expression in a message.
pub fn main_token(expr: &Expr) -> Span {
    match syntax::without_parentheses(expr) {
        Expr::Binary(binary) => binary.op.span(),
        Expr::MethodCall(call) => call.method.span(),
        Expr::Call(call) => match &*call.func {
            Expr::Path(path) => path.path.segments.last().span(),
            other => other.span(),
        },
        Expr::Field(field) => field.member.span(),
        Expr::Index(index) => index.bracket_token.span.join(),
        Expr::Tuple(tuple) => tuple.paren_token.span.join(),
        other => other.span(),
    }
}

/// Finds out whether code that is not followed may be left early, closures aside.
#[derive(Default)]
pub struct Exits(bool);

impl Visit<'_> for Exits {
    fn visit_expr(&mut self, expr: &Expr) {
        match (expr, syntax::parsed_macro(expr)) {
            (Expr::Closure(_), _) => {}
            (_, Some((mac, call))) => {
                self.0 |= syntax::may_panic(mac);
                call.args.iter().for_each(|argument| self.visit_expr(argument));
            }
            _ => {
                self.0 |= syntax::is_exit(expr);
                visit::visit_expr(self, expr);
            }
        }
    }

    fn visit_macro(&mut self, mac: &syn::Macro) {
        self.0 |= !["array", "Array", "matches"].contains(&&*syntax::macro_name(mac));
    }

    fn visit_item(&mut self, _: &syn::Item) {}
}

impl Replayer<'_> {
    pub(super) fn expression(&mut self, expr: &Expr) -> Known {
        if self.is_dead {
            return None;
        }
        match expr {
            Expr::Paren(syn::ExprParen { expr, .. }) | Expr::Group(syn::ExprGroup { expr, .. }) => {
                self.expression(expr)
            }
            Expr::Reference(borrow) if borrow.mutability.is_none() => self.expression(&borrow.expr),
            Expr::Lit(literal) => match &literal.lit {
                Lit::Int(float) if float.suffix().starts_with('f') => Some(quote!(__Value::FLOAT)),
                Lit::Int(integer) => {
                    let integer = i128::from(integer.base10_parse::<i64>().ok()?);
                    Some(quote!(__Value::integer(#integer)))
                }
                Lit::Float(_) => Some(quote!(__Value::FLOAT)),
                Lit::Bool(_) => Some(quote!(__Value::BOOL)),
                _ => None,
            },
            Expr::Path(path) => match self.variable(expr) {
                Some(position) => self.variables[position].value.clone(),
                None => self.lookups.constant(path),
            },
            Expr::Field(field) => {
                let record = self.place(&field.base).and_then(|place| self.lookups.fields(&place));
                let base = record.or_else(|| self.expression(&field.base));
                self.member(base, &field.member)
            }
            Expr::Unary(syn::ExprUnary { op: UnOp::Neg(_), expr, .. })
                if let Expr::Lit(syn::ExprLit { lit: Lit::Int(integer), .. }) = &**expr
                    && integer.suffix().is_empty() =>
            {
                let integer = -i128::from(integer.base10_parse::<i64>().ok()?);
                Some(quote!(__Value::integer(#integer)))
            }
            Expr::Unary(unary) => {
                let operand = self.expression(&unary.expr);
                match unary.op {
                    UnOp::Deref(_) => operand,
                    op => self.step(
                        op.span(),
                        "unary",
                        &[&op.to_token_stream().to_string(), &operand?],
                    ),
                }
            }
            Expr::Binary(binary) if syntax::is_logical(&binary.op) => self.logical(binary),
            Expr::Binary(binary) => {
                let operands = [self.expression(&binary.left), self.expression(&binary.right)];
                let mut symbol = binary.op.to_token_stream().to_string();
                if !syntax::is_compound_assignment(&binary.op) {
                    return self.operator(&binary.op, symbol, operands);
                }
                symbol.pop();
                let value = self.operator(&binary.op, symbol, operands);
                self.store(&binary.left, value)
            }
            Expr::Assign(assignment) => {
                let value = self.expression(&assignment.right);
                self.store(&assignment.left, value)
            }
            Expr::Cast(cast) => {
                let (value, target) = (self.expression(&cast.expr)?, syntax::type_name(&cast.ty)?);
                self.step(cast.as_token.span, "cast", &[&value, &target])
            }
            Expr::Tuple(syn::ExprTuple { elems, .. })
            | Expr::Array(syn::ExprArray { elems, .. }) => {
                let items = self.each(elems);
                self.step(Span::call_site(), "list", &[&listed(&items)])
            }
            Expr::Range(range) => {
                let [start, end] = [&range.start, &range.end].map(|bound| match bound {
                    Some(bound) => {
                        let bound = or_unknown(&self.expression(bound));
                        quote!(__jax::Reached(#bound))
                    }
                    None => quote!(__jax::Missed),
                });
                let is_inclusive = matches!(range.limits, RangeLimits::Closed(_));
                Some(quote!(__Value::range(#start, #end, #is_inclusive)))
            }
            Expr::Struct(record) => {
                self.each(
                    record.fields.iter().map(|field| &field.expr).chain(record.rest.as_deref()),
                );
                None
            }
            Expr::Index(index) => self.index(index),
            Expr::MethodCall(call) => self.method_call(call),
            Expr::Call(call) => self.function_call(call),
            Expr::Macro(invocation) if syntax::macro_name(&invocation.mac) == "array" => {
                self.opaque(expr);
                let literal =
                    self.lookups.literal(&invocation.mac, &literal_shape(&invocation.mac)?)?;
                self.keep(literal)
            }
            _ => self.control(expr),
        }
    }

    fn each<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Vec<Known> {
        exprs.into_iter().map(|expr| self.expression(expr)).collect()
    }

    /// Code that is not followed.
    pub(super) fn opaque(&mut self, expr: &Expr) -> Known {
        self.skip(expr, |exits| exits.visit_expr(expr));
        None
    }

    pub(super) fn skip(&mut self, code: &dyn ToTokens, search: impl FnOnce(&mut Exits)) {
        let mut exits = Exits::default();
        search(&mut exits);
        self.forget(code, false);
        if exits.0 {
            self.step(Span::call_site(), "may_exit", &[]);
        }
    }

    /// Forgets the variables that `code` may change, or with `all` any that it mentions. While a
    /// closure or a `&mut` that it makes can change one later, Rust lets nothing else assign it.
    pub(super) fn forget(&mut self, code: &dyn ToTokens, all: bool) {
        let mut mentioned = Vec::new();
        syntax::for_each_token(code.to_token_stream(), &mut |token| {
            if let TokenTree::Ident(name) = token {
                mentioned.extend(
                    self.find(name).filter(|&position| all || self.variables[position].is_mutable),
                );
            }
        });
        mentioned.into_iter().for_each(|position| self.assign(position, None));
    }

    fn variable(&self, expr: &Expr) -> Option<usize> {
        let Expr::Path(path) = syntax::without_parentheses(expr) else { return None };
        self.find(path.path.get_ident()?)
    }

    /// The part of an argument that `expr` is.
    pub(super) fn place(&self, expr: &Expr) -> Option<Place> {
        match syntax::without_parentheses(expr) {
            Expr::Field(field) => Some(self.place(&field.base)?.member(&field.member)),
            Expr::Reference(borrow) if borrow.mutability.is_none() => self.place(&borrow.expr),
            other => self.variables[self.variable(other)?].place.clone(),
        }
    }

    pub(super) fn member(&mut self, base: Known, member: &Member) -> Known {
        match member {
            Member::Named(name) => {
                self.step(name.span(), "field", &[&base?, &twins::hash(&name.unraw().to_string())])
            }
            Member::Unnamed(index) => {
                self.step(index.span, "position", &[&base?, &(index.index as usize)])
            }
        }
    }

    fn store(&mut self, target: &Expr, value: Known) -> Known {
        match (self.variable(target), syntax::without_parentheses(target), value) {
            (Some(position), _, value) => self.assign(position, value),
            (_, Expr::Tuple(targets), Some(value))
                if !targets.elems.iter().any(|e| matches!(e, Expr::Range(_))) =>
            {
                for (position, target) in targets.elems.iter().enumerate() {
                    let part = self.step(target.span(), "position", &[&value, &position]);
                    self.store(target, part);
                }
            }
            _ => return self.opaque(target),
        }
        None
    }

    fn operator(&mut self, token: &dyn ToTokens, symbol: String, [a, b]: [Known; 2]) -> Known {
        self.step(token.span(), "binary", &[&symbol, &a?, &b?])
    }

    fn index(&mut self, index: &syn::ExprIndex) -> Known {
        let user = index.bracket_token.span.join();
        if let Expr::Field(field) = &*index.expr
            && matches!(&field.member, Member::Named(name) if name == "at")
        {
            let operands = self.each([&*field.base, &*index.index]);
            operands[0].as_ref()?;
            return self.step(user, "plain_method", &[&"at", &listed(&operands)]);
        }
        let (base, position) = (self.expression(&index.expr), self.expression(&index.index));
        self.step(user, "index", &[&base?, &or_unknown(&position)])
    }

    fn method_call(&mut self, call: &syn::ExprMethodCall) -> Known {
        let (user, name) = (call.method.span(), call.method.unraw().to_string());
        let is_followed = !self.lookups.may_be_hidden(&name);
        let place = self.place(&call.receiver).filter(|_| is_followed);
        let twin = place.and_then(|place| self.lookups.method(&place, &call.method));
        let arguments = self.each([&*call.receiver].into_iter().chain(&call.args));
        let values = listed(&arguments);
        let value = match (twin, &arguments[0]) {
            (Some(twin), _) => self.step(user, "method", &[&twin, &name, &quote!(&#values)]),
            (None, Some(_)) if is_followed => self.step(user, "plain_method", &[&name, &values]),
            (None, _) => None,
        };

        // The method may take `&mut self`.
        let root = root(&call.receiver);
        if let Some(position) =
            self.variable(root).filter(|&position| self.variables[position].is_mutable)
        {
            let before = self.variables[position].value.clone().filter(|_| is_followed);
            let after =
                before.and_then(|before| self.step(user, "after_method", &[&before, &name]));
            self.assign(position, after);
        }
        value
    }

    fn function_call(&mut self, call: &syn::ExprCall) -> Known {
        let path = match &*call.func {
            Expr::Macro(invocation) => return self.known_macro(&invocation.mac, call),
            Expr::Path(path) if self.variable(&call.func).is_none() => path,
            other => {
                self.opaque(other);
                self.each(&call.args);
                return None;
            }
        };
        let arguments = self.each(&call.args);
        let name = &path.path.segments.last()?.ident;
        let (user, text) = (name.span(), name.unraw().to_string());
        match &arguments[..] {
            [Some(field)] if syntax::is_capitalised(name) => {
                self.step(user, "wrap", &[&text, field])
            }
            _ => {
                let callee = self.lookups.function(path)?;
                self.step(user, "function", &[&callee, &text, &listed(&arguments)])
            }
        }
    }

    fn known_macro(&mut self, mac: &syn::Macro, call: &syn::ExprCall) -> Known {
        if syntax::macro_name(mac) == "vec" {
            return self.expression(call.args.first()?);
        }
        // The message of an assertion, and all of a `debug_assert!`, may not be evaluated.
        for argument in &call.args {
            self.opaque(argument);
        }
        if syntax::may_panic(mac) {
            self.step(Span::call_site(), "may_fail", &[]);
        }
        self.is_dead |= syntax::is_panic(mac);
        None
    }
}

/// The variable, if any, that `expr` is a part of.
fn root(expr: &Expr) -> &Expr {
    match syntax::without_parentheses(expr) {
        Expr::Field(syn::ExprField { base: inner, .. })
        | Expr::Index(syn::ExprIndex { expr: inner, .. })
        | Expr::Unary(syn::ExprUnary { expr: inner, op: UnOp::Deref(_), .. }) => root(inner),
        other => other,
    }
}

/// The shape of an `array!` of literal numbers.
fn literal_shape(mac: &syn::Macro) -> Option<Vec<usize>> {
    let elements = &mac.tokens;
    let whole = syn::parse2::<Expr>(quote!([#elements])).ok()?;
    let (mut lengths, mut level) = (Vec::new(), vec![&whole]);
    while let Expr::Array(first) = level.first()? {
        lengths.push(first.elems.len());
        let rows = level
            .into_iter()
            .map(|row| if let Expr::Array(row) = row { Some(&row.elems) } else { None });
        level = rows.collect::<Option<Vec<_>>>()?.into_iter().flatten().collect();
    }
    level.into_iter().all(syntax::is_literal).then_some(lengths)
}
