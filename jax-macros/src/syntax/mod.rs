//! Questions about Rust syntax that need no knowledge of names or types.

mod tokens;

use quote::ToTokens;
use syn::visit::{self, Visit};
use syn::{Attribute, BinOp, Block, Expr, Ident, Lit, Macro, Pat, PatIdent, Stmt, Type, UnOp};

pub use tokens::{
    call_at, for_each_token, generated, mentions, mentions_any, respanned, source_text,
    without_parameters,
};

/// Removes the attribute `#[name]` and says whether it was there.
pub fn take_attribute(attributes: &mut Vec<Attribute>, name: &str) -> bool {
    let had = has_attribute(attributes, name);
    attributes.retain(|attribute| !attribute.path().is_ident(name));
    had
}

pub fn has_attribute(attributes: &[Attribute], name: &str) -> bool {
    attributes.iter().any(|attribute| attribute.path().is_ident(name))
}

pub fn without_parentheses(expr: &Expr) -> &Expr {
    match expr {
        Expr::Paren(inner) => without_parentheses(&inner.expr),
        Expr::Group(inner) => without_parentheses(&inner.expr),
        other => other,
    }
}

pub fn without_groups(ty: &Type) -> &Type {
    match ty {
        Type::Group(inner) => without_groups(&inner.elem),
        Type::Paren(inner) => without_groups(&inner.elem),
        other => other,
    }
}

/// The last name of a plain type such as `jax::Array`.
pub fn type_name(ty: &Type) -> Option<String> {
    let Type::Path(path) = without_groups(ty) else { return None };
    Some(path.path.segments.last()?.ident.to_string())
}

/// The parameters that are types or constants.
pub fn generic_names(generics: &syn::Generics) -> Vec<Ident> {
    let types = generics.type_params().map(|parameter| &parameter.ident);
    types.chain(generics.const_params().map(|parameter| &parameter.ident)).cloned().collect()
}

/// Whether `name` is a Rust type that an array can hold.
pub fn is_primitive(name: &str) -> bool {
    const INTEGERS: [&str; 10] =
        ["i8", "i16", "i32", "i64", "isize", "u8", "u16", "u32", "u64", "usize"];
    INTEGERS.contains(&name) || ["bool", "f32", "f64"].contains(&name)
}

pub fn macro_name(mac: &Macro) -> String {
    mac.path.segments.last().map(|segment| segment.ident.to_string()).unwrap_or_default()
}

/// The macro and arguments of an invocation that `desugar` has parsed.
pub fn parsed_macro(expr: &Expr) -> Option<(&Macro, &syn::ExprCall)> {
    match expr {
        Expr::Call(call) => match &*call.func {
            Expr::Macro(invocation) => Some((&invocation.mac, call)),
            _ => None,
        },
        _ => None,
    }
}

pub fn is_panic(mac: &Macro) -> bool {
    ["panic", "unreachable", "todo", "unimplemented"].contains(&&*macro_name(mac))
}

pub fn may_panic(mac: &Macro) -> bool {
    is_panic(mac) || macro_name(mac).contains("assert")
}

pub fn is_comparison(op: &BinOp) -> bool {
    use BinOp::{Eq, Ge, Gt, Le, Lt, Ne};
    matches!(op, Eq(_) | Ne(_) | Lt(_) | Le(_) | Gt(_) | Ge(_))
}

pub fn is_logical(op: &BinOp) -> bool {
    matches!(op, BinOp::And(_) | BinOp::Or(_))
}

pub fn is_compound_assignment(op: &BinOp) -> bool {
    !is_comparison(op) && op.to_token_stream().to_string().ends_with('=')
}

/// Whether `expr` is arithmetic on numbers, such as `-1.0 / 3.0`, with `is_number` judging the rest.
pub fn is_arithmetic_on(expr: &Expr, is_number: &dyn Fn(&Expr) -> bool) -> bool {
    match without_parentheses(expr) {
        Expr::Lit(literal) => matches!(literal.lit, Lit::Int(_) | Lit::Float(_) | Lit::Bool(_)),
        Expr::Unary(unary) if !matches!(unary.op, UnOp::Deref(_)) => {
            is_arithmetic_on(&unary.expr, is_number)
        }
        Expr::Binary(binary) if !is_compound_assignment(&binary.op) => {
            is_arithmetic_on(&binary.left, is_number) && is_arithmetic_on(&binary.right, is_number)
        }
        other => is_number(other),
    }
}

/// Whether `expr` is made of numeric literals and constants such as `f32::INFINITY`.
pub fn is_literal(expr: &Expr) -> bool {
    is_arithmetic_on(expr, &|expr| match expr {
        Expr::Path(path) => {
            let names: Vec<_> = path.path.segments.iter().map(|s| s.ident.to_string()).collect();
            names.split_last().is_some_and(|(last, modules)| {
                is_constant_name(last) && modules.iter().any(|module| is_primitive(module))
            })
        }
        _ => false,
    })
}

pub fn is_capitalised(name: &Ident) -> bool {
    name.to_string().starts_with(char::is_uppercase)
}

pub fn is_constant_name(name: &str) -> bool {
    name.starts_with(char::is_uppercase) && !name.contains(char::is_lowercase)
}

/// Whether `path` is spelt as a constant or a static is.
pub fn is_constant(path: &syn::Path) -> bool {
    path.segments.last().is_some_and(|last| is_constant_name(&last.ident.to_string()))
}

/// Whether evaluating `expr` needlessly can be neither seen nor slow: it has no call and no index.
pub fn is_cheap(expr: &Expr) -> bool {
    match without_parentheses(expr) {
        Expr::Lit(_) | Expr::Path(_) => true,
        Expr::Field(field) => is_cheap(&field.base),
        Expr::Unary(unary) => is_cheap(&unary.expr),
        Expr::Cast(cast) => is_cheap(&cast.expr),
        Expr::Binary(binary) if !is_compound_assignment(&binary.op) => {
            is_cheap(&binary.left) && is_cheap(&binary.right)
        }
        _ => false,
    }
}

/// Whether a condition binds names, as in `if let` and its chains.
pub fn has_let(condition: &Expr) -> bool {
    match condition {
        Expr::Let(_) => true,
        Expr::Binary(binary) => has_let(&binary.left) || has_let(&binary.right),
        _ => false,
    }
}

/// Whether control plainly never passes the end of `expr`.
pub fn diverges(expr: &Expr) -> bool {
    match without_parentheses(expr) {
        Expr::Return(_) | Expr::Break(_) | Expr::Continue(_) => true,
        Expr::Block(block) => block.label.is_none() && block_diverges(&block.block),
        Expr::If(branch) => {
            block_diverges(&branch.then_branch)
                && branch.else_branch.as_ref().is_some_and(|(_, other)| diverges(other))
        }
        Expr::Match(choice) => choice.arms.iter().all(|arm| diverges(&arm.body)),
        Expr::Loop(_) => !contains(expr, &|inner| matches!(inner, Expr::Break(_))),
        other => parsed_macro(other).is_some_and(|(mac, _)| is_panic(mac)),
    }
}

pub fn block_diverges(block: &Block) -> bool {
    block.stmts.iter().any(|statement| matches!(statement, Stmt::Expr(expr, _) if diverges(expr)))
}

/// The expression that gives a block its value.
pub fn tail(block: &Block) -> Option<&Expr> {
    match block.stmts.last()? {
        Stmt::Expr(expr, None) => Some(expr),
        _ => None,
    }
}

/// Whether `test` holds for `expr` or anything in it, closures and items aside.
pub fn contains(expr: &Expr, test: &dyn Fn(&Expr) -> bool) -> bool {
    let mut search = Search { test, found: false };
    search.visit_expr(expr);
    search.found
}

pub fn block_contains(block: &Block, test: &dyn Fn(&Expr) -> bool) -> bool {
    let mut search = Search { test, found: false };
    search.visit_block(block);
    search.found
}

struct Search<'a> {
    test: &'a dyn Fn(&Expr) -> bool,
    found: bool,
}

impl Visit<'_> for Search<'_> {
    fn visit_expr(&mut self, expr: &Expr) {
        self.found |= (self.test)(expr);
        if !self.found && !matches!(expr, Expr::Closure(_)) {
            visit::visit_expr(self, expr);
        }
    }

    fn visit_item(&mut self, _: &syn::Item) {}
}

pub fn is_loop_exit(expr: &Expr) -> bool {
    matches!(expr, Expr::Break(_) | Expr::Continue(_))
}

/// Whether `expr` itself may jump, return or panic.
pub fn is_exit(expr: &Expr) -> bool {
    matches!(expr, Expr::Return(_) | Expr::Break(_) | Expr::Continue(_) | Expr::Try(_))
        || parsed_macro(expr).is_some_and(|(mac, _)| may_panic(mac))
}

/// Whether the header of a `for` is a range of numbers, perhaps reversed, stepped or enumerated.
pub fn is_counting(header: &Expr) -> bool {
    let is_character = |end: &Expr| matches!(end, Expr::Lit(l) if matches!(l.lit, Lit::Char(_)));
    match without_parentheses(header) {
        Expr::Range(range) => range.start.as_ref().is_some_and(|start| !is_character(start)),
        Expr::MethodCall(call) => {
            ["rev", "step_by", "enumerate"].iter().any(|name| call.method == name)
                && is_counting(&call.receiver)
        }
        _ => false,
    }
}

/// The `a[i]` in `&a[i]`.
pub fn borrowed_element(expr: &Expr) -> Option<&Expr> {
    match without_parentheses(expr) {
        Expr::Reference(reference) if reference.mutability.is_none() => {
            Some(without_parentheses(&reference.expr)).filter(|e| matches!(e, Expr::Index(_)))
        }
        _ => None,
    }
}

/// The variables that a pattern binds. A capitalised name is taken for a constant or a variant.
pub fn bindings(pattern: &Pat) -> Vec<&PatIdent> {
    all_bindings(pattern).into_iter().filter(|binding| !is_capitalised(&binding.ident)).collect()
}

/// The names in a pattern that may be variables.
pub fn all_bindings(pattern: &Pat) -> Vec<&PatIdent> {
    struct Collect<'a>(Vec<&'a PatIdent>);
    impl<'a> Visit<'a> for Collect<'a> {
        fn visit_pat_ident(&mut self, binding: &'a PatIdent) {
            self.0.push(binding);
            visit::visit_pat_ident(self, binding);
        }

        fn visit_expr(&mut self, _: &'a Expr) {}
    }
    let mut collect = Collect(Vec::new());
    collect.visit_pat(pattern);
    collect.0
}

/// Whether a part of a tuple or slice pattern stands for any number of items.
pub fn has_rest(part: &Pat) -> bool {
    match part {
        Pat::Ident(name) => name.subpat.as_ref().is_some_and(|(_, inner)| has_rest(inner)),
        other => matches!(other, Pat::Rest(_)),
    }
}

pub fn borrows_mutably(pattern: &Pat) -> bool {
    all_bindings(pattern).iter().any(|name| name.by_ref.is_some() && name.mutability.is_some())
}
