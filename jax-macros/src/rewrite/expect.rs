//! What the context shows of an expression's value, so that a number or a borrowed array can stand
//! where an array is needed.
//!
//! Only literals, places and operators are converted. A call is left alone, because its type
//! parameters may be inferred from the context.

use proc_macro2::TokenStream;
use quote::quote_spanned;
use syn::{Block, Expr, GenericArgument, Ident, PathArguments, Type, parse_quote};

use super::{Rewriter, first_span};
use crate::analysis::Node;
use crate::syntax::{self, generated};

#[derive(Clone)]
pub(super) enum Expect {
    Anything,
    /// The value is dropped at once.
    Discarded,
    Type(Box<Type>),
    /// The value leaves constructs of these kinds, so it must be an array if any is traced.
    Crossing(Vec<Ident>),
}

impl Expect {
    pub fn of_type(ty: &Type) -> Self {
        if syntax::mentions(ty, "impl") { Self::Anything } else { Self::Type(Box::new(ty.clone())) }
    }

    pub fn unit() -> Self {
        Self::Type(parse_quote!(()))
    }

    pub fn is_unit(&self) -> bool {
        matches!(self, Self::Type(ty) if matches!(&**ty, Type::Tuple(parts) if parts.elems.is_empty()))
    }

    /// The same, for a value that first leaves a construct of kind `kind`.
    pub fn through(&self, kind: &Ident) -> Self {
        match self {
            Self::Type(_) => self.clone(),
            Self::Crossing(outer) => Self::Crossing([outer, std::slice::from_ref(kind)].concat()),
            Self::Anything | Self::Discarded => Self::Crossing(vec![kind.clone()]),
        }
    }

    /// `: Type`, where that is known.
    pub fn annotation(&self) -> Option<TokenStream> {
        match self {
            Self::Type(ty) => Some(quote::quote!(: #ty)),
            _ => None,
        }
    }

    /// Whether the type, if one is expected, passes `test`.
    fn admits(&self, test: impl FnOnce(&Type) -> bool) -> bool {
        if let Self::Type(ty) = self { test(ty) } else { true }
    }

    /// What is expected of part `position` of a tuple, or of the argument of `Ok` or `Some`.
    fn part(&self, position: usize) -> Self {
        let Self::Type(ty) = self else { return self.clone() };
        let part = match &**ty {
            Type::Tuple(parts) => parts.elems.get(position),
            Type::Path(path) => match path.path.segments.last().map(|last| &last.arguments) {
                Some(PathArguments::AngleBracketed(list)) => match list.args.get(position) {
                    Some(GenericArgument::Type(ty)) => Some(ty),
                    _ => None,
                },
                _ => None,
            },
            _ => None,
        };
        part.map_or(Self::Anything, Self::of_type)
    }
}

type Conversion = Box<dyn FnOnce(TokenStream) -> TokenStream>;

impl Rewriter<'_> {
    pub(super) fn expect(&mut self, expr: Option<&Expr>, expect: Expect) {
        self.expected.extend(expr.map(|expr| (Node::of(expr), expect)));
    }

    pub(super) fn expect_of_block(&mut self, block: &Block, expect: Expect) {
        self.expect(syntax::tail(block), expect);
    }

    /// Hands `expect` to the parts that give an expression its value, if it stays as written.
    pub(super) fn pass_on(&mut self, expr: &Expr, expect: Expect) {
        match expr {
            Expr::Paren(inner) => self.expect(Some(&inner.expr), expect),
            Expr::Group(inner) => self.expect(Some(&inner.expr), expect),
            Expr::Block(block) => self.expect_of_block(&block.block, expect),
            Expr::If(branch) => match &branch.else_branch {
                Some((_, other)) => {
                    self.expect_of_block(&branch.then_branch, expect.clone());
                    self.expect(Some(other), expect);
                }
                None => self.expect_of_block(&branch.then_branch, Expect::unit()),
            },
            Expr::Match(choice) => {
                choice.arms.iter().for_each(|arm| self.expect(Some(&arm.body), expect.clone()));
            }
            Expr::Tuple(tuple) if expect.admits(|ty| matches!(ty, Type::Tuple(_))) => {
                for (position, part) in tuple.elems.iter().enumerate() {
                    self.expect(Some(part), expect.part(position));
                }
            }
            Expr::Call(call) => {
                let is_wrapper = |ty: &Type| {
                    matches!(syntax::type_name(ty).as_deref(), Some("Result" | "Option"))
                };
                if let Expr::Path(function) = &*call.func
                    && (function.path.is_ident("Ok") || function.path.is_ident("Some"))
                    && expect.admits(is_wrapper)
                {
                    self.expect(call.args.first(), expect.part(0));
                }
            }
            _ => {}
        }
    }

    /// Whether `expr` is a literal, a place or an operator.
    pub(super) fn is_plain_value(&self, expr: &Expr) -> bool {
        match expr {
            Expr::Paren(_) | Expr::Group(_) => false,
            Expr::Binary(binary) => !syntax::is_compound_assignment(&binary.op),
            Expr::Reference(reference) => reference.mutability.is_none(),
            Expr::Lit(_) | Expr::Unary(_) | Expr::Cast(_) | Expr::Field(_) | Expr::Index(_) => true,
            Expr::Path(path) if syntax::is_constant(&path.path) => true,
            _ => self.facts.use_of(expr).is_some() || syntax::is_literal(expr),
        }
    }

    /// What to wrap around `expr` to meet `expect`.
    pub(super) fn conversion(&self, expr: &Expr, expect: &Expect) -> Option<Conversion> {
        let converts = self.is_plain_value(expr);
        let span = generated(first_span(expr));
        match expect.clone() {
            Expect::Type(ty)
                if converts && syntax::type_name(&ty).is_some_and(|n| n == "Array") =>
            {
                Some(Box::new(move |value| quote_spanned!(span=> __jax::fit::<#ty, _, _>(#value))))
            }
            Expect::Crossing(kinds) if converts => Some(Box::new(move |value| {
                // Every arm's error is then at the same place, and is reported once.
                kinds.iter().rfold(value, |value, kind| {
                    quote_spanned!(kind.span()=> match (#value,) { (value,) => #kind.lift(value) })
                })
            })),
            _ => None,
        }
    }
}
