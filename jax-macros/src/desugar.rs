//! Reduces a body to fewer forms, so that the later passes have fewer cases.
//!
//! - A macro whose arguments are known to be expressions becomes a call whose callee is the macro
//!   with no tokens. Later passes see its arguments; `rewrite::macros` puts it back together.
//! - A `match` on literals becomes a chain of `if`, which can be traced.
//! - `while true`, and a `while` whose condition can exit, become `loop`.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};
use syn::{Arm, Expr, ExprMacro, ExprMatch, Ident, Lit, Pat, RangeLimits, Stmt, Token};

use crate::syntax::{self, generated, has_attribute, macro_name};

pub fn desugar(body: &mut Expr) {
    // Splicing goes through tokens, which would undo the parsing of macros, so that comes second.
    Simplify.visit_expr_mut(body);
    ParseMacros.visit_expr_mut(body);
}

struct Simplify;

impl VisitMut for Simplify {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        if matches!(expr, Expr::Const(_)) {
            return;
        }
        visit_mut::visit_expr_mut(self, expr);
        let simpler = match expr {
            Expr::Match(choice) if !has_attribute(&choice.attrs, "host") => if_chain(choice),
            Expr::While(repeat) => endless_loop(repeat),
            _ => None,
        };
        if let Some(simpler) = simpler.and_then(|tokens| syn::parse2(tokens).ok()) {
            *expr = simpler;
        }
    }

    fn visit_item_mut(&mut self, _: &mut syn::Item) {}

    fn visit_type_mut(&mut self, _: &mut syn::Type) {}
}

fn endless_loop(repeat: &syn::ExprWhile) -> Option<TokenStream> {
    let syn::ExprWhile { attrs, label, cond, body, while_token } = repeat;
    let is_true =
        matches!(&**cond, Expr::Lit(l) if matches!(&l.lit, Lit::Bool(flag) if flag.value));
    let mut parsed = cond.clone();
    ParseMacros.visit_expr_mut(&mut parsed);
    (is_true || syntax::contains(&parsed, &syntax::is_exit)).then(
        || quote_spanned!(while_token.span=> #(#attrs)* #label loop { if #cond #body else { break } }),
    )
}

/// An arm's pattern as a test of the scrutinee.
#[derive(Default)]
struct Test {
    /// `None` if the pattern always matches.
    condition: Option<TokenStream>,
    binding: Option<TokenStream>,
}

/// Converts a `match` with literal patterns, if it is plainly exhaustive.
fn if_chain(choice: &ExprMatch) -> Option<TokenStream> {
    let span = generated(choice.match_token.span);
    let (matched, value) = (Ident::new("__matched", span), Ident::new("__value", span));
    let (last, earlier) = choice.arms.split_last()?;
    let is_literal = |arm: &Arm| has_literal(&arm.pat);
    let is_flag = |arm: &Arm, flag: &str| arm.pat.to_token_stream().to_string() == flag;
    let covers = |flag| choice.arms.iter().any(|arm| is_flag(arm, flag));
    let otherwise = test(&last.pat, &matched, &value)?;
    let exhaustive = otherwise.condition.is_none() || (covers("true") && covers("false"));
    let has_attributes = choice.arms.iter().any(|arm| !arm.attrs.is_empty());
    if !exhaustive || has_attributes || !earlier.iter().any(is_literal) {
        return None;
    }

    let arm_block = |binding: Option<TokenStream>, arm: &Arm| match (&binding, &*arm.body) {
        (None, Expr::Block(block)) if block.label.is_none() => quote!(#block),
        (_, body) => quote_spanned!(span=> { #binding #body }),
    };
    let mut chain = TokenStream::new();
    for arm in earlier {
        let Test { condition, binding } = test(&arm.pat, &matched, &value)?;
        let (condition, block) = (condition?, arm_block(binding, arm));
        chain.extend(quote_spanned!(choice.match_token.span=> if #condition #block else));
    }
    let (scrutinee, last) = (&choice.expr, arm_block(otherwise.binding, last));
    // `clone` sees through references, as a literal pattern does.
    let arms = quote_spanned!(span=> let #value = #matched.clone(); #chain #last);
    Some(match has_temporaries(scrutinee) {
        true => quote_spanned!(span=> match (#scrutinee,) { (#matched,) => { #arms } }),
        false => quote_spanned!(span=> { let #matched = #scrutinee; #arms }),
    })
}

/// Whether a call inside `expr` may leave a value that a `match` drops only after its arm.
fn has_temporaries(expr: &Expr) -> bool {
    syntax::contains(expr, &|inner| {
        !std::ptr::eq(inner, expr)
            && matches!(inner, Expr::Call(_) | Expr::MethodCall(_) | Expr::Struct(_))
    })
}

fn has_literal(pattern: &Pat) -> bool {
    match pattern {
        Pat::Lit(_) | Pat::Range(_) => true,
        Pat::Or(cases) => cases.cases.iter().any(has_literal),
        Pat::Paren(inner) => has_literal(&inner.pat),
        Pat::Guard(guarded) => has_literal(&guarded.pat),
        Pat::Ident(name) => name.subpat.as_ref().is_some_and(|(_, inner)| has_literal(inner)),
        _ => false,
    }
}

/// `None` for a pattern that no integer or boolean could match.
fn test(pattern: &Pat, matched: &Ident, value: &Ident) -> Option<Test> {
    let span = matched.span();
    let when = |condition| Some(Test { condition: Some(condition), binding: None });
    let is_number = |lit: &Lit| matches!(lit, Lit::Int(_) | Lit::Bool(_));
    match pattern {
        Pat::Wild(_) => Some(Test::default()),
        Pat::Paren(inner) => test(&inner.pat, matched, value),
        Pat::Lit(literal) if is_number(&literal.lit) => {
            when(quote_spanned!(span=> #value == #literal))
        }
        Pat::Path(constant) => when(quote_spanned!(span=> #value == #constant)),
        Pat::Ident(constant) if syntax::bindings(pattern).is_empty() => {
            when(quote_spanned!(span=> #value == #constant))
        }
        Pat::Ident(name) if name.by_ref.is_none() => {
            let inner = match &name.subpat {
                Some((_, inner)) => test(inner, matched, value)?,
                None => Test::default(),
            };
            let (mutability, name, others) = (name.mutability, &name.ident, inner.binding);
            let binding = quote_spanned! {span=>
                #others #[allow(unused_variables, unused_mut)] let #mutability #name = #matched;
            };
            Some(Test { condition: inner.condition, binding: Some(binding) })
        }
        Pat::Range(range) => {
            let mut ends = range.start.iter().chain(&range.end);
            if ends.any(|end| matches!(&**end, Expr::Lit(literal) if !is_number(&literal.lit))) {
                return None;
            }
            let low = range.start.iter().map(|low| quote_spanned!(span=> #value >= #low));
            let high = range.end.iter().map(|high| match range.limits {
                RangeLimits::HalfOpen(_) => quote_spanned!(span=> #value < #high),
                RangeLimits::Closed(_) => quote_spanned!(span=> #value <= #high),
            });
            let bounds = low.chain(high);
            when(quote_spanned!(span=> #(#bounds)&&*))
        }
        Pat::Or(cases) => {
            let conditions = cases.cases.iter().map(|case| {
                test(case, matched, value).filter(|test| test.binding.is_none())?.condition
            });
            let conditions = conditions.collect::<Option<Vec<_>>>()?;
            when(quote_spanned!(span=> #(#conditions)||*))
        }
        Pat::Guard(guarded) if !syntax::has_let(&guarded.guard) => {
            let Test { condition, binding } = test(&guarded.pat, matched, value)?;
            let (condition, guard) = (condition.iter(), &guarded.guard);
            let condition = quote_spanned!(span=> #((#condition) &&)* ({ #binding #guard }));
            Some(Test { condition: Some(condition), binding })
        }
        _ => None,
    }
}

struct ParseMacros;

const KNOWN_MACROS: [&str; 16] = [
    "assert",
    "assert_eq",
    "assert_ne",
    "debug_assert",
    "debug_assert_eq",
    "debug_assert_ne",
    "format",
    "format_args",
    "panic",
    "print",
    "todo",
    "unimplemented",
    "unreachable",
    "vec",
    "write",
    "writeln",
];

impl VisitMut for ParseMacros {
    fn visit_stmt_mut(&mut self, statement: &mut Stmt) {
        if let Stmt::Macro(syn::StmtMacro { attrs, mac, semi_token }) = statement
            && KNOWN_MACROS.contains(&&*macro_name(mac))
        {
            let invocation = ExprMacro { attrs: attrs.clone(), mac: mac.clone() };
            *statement = Stmt::Expr(Expr::Macro(invocation), *semi_token);
        }
        visit_mut::visit_stmt_mut(self, statement);
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match expr {
            Expr::Const(_) => {}
            Expr::Macro(invocation) => {
                if let Some(call) = as_call(invocation) {
                    *expr = call;
                }
            }
            _ => visit_mut::visit_expr_mut(self, expr),
        }
    }

    fn visit_item_mut(&mut self, _: &mut syn::Item) {}

    fn visit_type_mut(&mut self, _: &mut syn::Type) {}
}

fn as_call(invocation: &ExprMacro) -> Option<Expr> {
    let mut mac = invocation.mac.clone();
    let (name, tokens) = (macro_name(&mac), std::mem::take(&mut mac.tokens));
    let mut args: Punctuated<Expr, Token![,]> = match &*name {
        "vec" => Punctuated::from_iter([syn::parse2::<Expr>(quote!([#tokens])).ok()?]),
        name if KNOWN_MACROS.contains(&name) => {
            invocation.mac.parse_body_with(Punctuated::parse_terminated).ok()?
        }
        _ => return None,
    };
    args.iter_mut().for_each(desugar);
    Some(Expr::Call(syn::ExprCall {
        attrs: invocation.attrs.clone(),
        func: Box::new(Expr::Macro(ExprMacro { attrs: Vec::new(), mac })),
        paren_token: Default::default(),
        args,
    }))
}
