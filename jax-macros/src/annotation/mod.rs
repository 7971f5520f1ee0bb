//! `Array![dtype; lengths]` annotations: their syntax, and their form as values of the runtime.
//!
//! `checks` verifies them during a trace, and `twins` lets other items see them at compile time.

pub mod checks;
pub mod signature;
pub mod twins;

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Error, Expr, GenericArgument, Ident, PathArguments, Token, Type, parse_quote};

use crate::syntax::{self, generated};

#[derive(Clone)]
pub struct Annotation {
    dtype: Option<Type>,
    is_open: bool,
    lengths: Vec<Length>,
    span: Span,
}

#[derive(Clone)]
enum Length {
    Any,
    Constant(Box<Expr>),
    /// A name, perhaps times a constant.
    Named(Ident, Option<Box<Expr>>),
}

/// Where a type has annotations. A reference has those of its referent.
#[derive(Clone)]
pub enum Declared {
    Other,
    /// With `true` it gives a weak array its dtype.
    Array(Box<Annotation>, bool),
    Tuple(Vec<Declared>),
    Inside(Box<Declared>),
}

impl Parse for Annotation {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let span = input.span();
        let expected = "expected a dtype, then the lengths: `Array![f32; batch, 3]`";
        let dtype = match input.parse().map_err(|_| Error::new(span, expected))? {
            Type::Infer(_) => None,
            // Rust's own `f16` is not stable.
            Type::Path(half) if half.path.is_ident("f16") || half.path.is_ident("bf16") => {
                Some(parse_quote!(::jax::#half))
            }
            dtype => Some(dtype),
        };
        if !input.is_empty() {
            input.parse::<Token![;]>().map_err(|error| Error::new(error.span(), expected))?;
        }
        let mut annotation = Self { dtype, is_open: false, lengths: Vec::new(), span };
        for (axis, length) in
            Punctuated::<Expr, Token![,]>::parse_terminated(input)?.iter().enumerate()
        {
            match syntax::without_parentheses(length) {
                Expr::Range(all) if axis == 0 && all.start.is_none() && all.end.is_none() => {
                    annotation.is_open = true;
                }
                length => annotation.lengths.push(Length::new(length)?),
            }
        }
        Ok(annotation)
    }
}

impl Length {
    fn new(length: &Expr) -> syn::Result<Self> {
        let name = |expr: &Expr| match expr {
            Expr::Path(path) => {
                path.path.get_ident().filter(|name| !syntax::is_capitalised(name)).cloned()
            }
            _ => None,
        };
        let is_constant = |expr: &Expr| {
            let is_constant_path =
                |expr: &Expr| matches!(expr, Expr::Path(_)) && name(expr).is_none();
            !matches!(expr, Expr::Unary(_)) && syntax::is_arithmetic_on(expr, &is_constant_path)
        };
        if let Expr::Binary(syn::ExprBinary { left, op: syn::BinOp::Mul(_), right, .. }) = length {
            for (factor, other) in [(left, right), (right, left)] {
                if let Some(name) = name(other).filter(|_| is_constant(factor)) {
                    return Ok(Self::Named(name, Some(factor.clone())));
                }
            }
        }
        match (length, name(length)) {
            (Expr::Infer(_), _) => Ok(Self::Any),
            (_, Some(name)) => Ok(Self::Named(name, None)),
            _ if is_constant(length) => Ok(Self::Constant(Box::new(length.clone()))),
            _ => Err(Error::new_spanned(
                length,
                "a length is a constant, a name, a constant times a name, `_` or a leading `..`",
            )),
        }
    }
}

/// Whether there is an `Array![..]` anywhere in `tokens`.
pub fn occurs_in(tokens: TokenStream) -> bool {
    !all_in(tokens).is_empty()
}

/// What is between the brackets of each `Array![..]` in `tokens`.
fn all_in(tokens: TokenStream) -> Vec<TokenStream> {
    let (mut follows_name, mut follows_mark) = (false, false);
    let mut found = Vec::new();
    for token in tokens {
        match &token {
            TokenTree::Group(group) if follows_mark => found.push(group.stream()),
            TokenTree::Group(group) => found.extend(all_in(group.stream())),
            _ => {}
        }
        follows_mark =
            follows_name && matches!(&token, TokenTree::Punct(mark) if mark.as_char() == '!');
        follows_name = matches!(&token, TokenTree::Ident(name) if name == "Array");
    }
    found
}

impl Declared {
    /// Takes the annotations out of `ty`, which is left with plain `Array`s.
    pub fn take(ty: &mut Type) -> syn::Result<Self> {
        let is_owned = !matches!(syntax::without_groups(ty), Type::Reference(_));
        Ok(Self::take_with(ty, None)?.settling(is_owned))
    }

    /// The same, where a plain `Array` has the annotation `implied`.
    pub fn take_with(ty: &mut Type, implied: Option<&Annotation>) -> syn::Result<Self> {
        let inside = |ty: &mut Type| {
            Self::take_with(ty, implied).map(|inner| match inner {
                Self::Other => inner,
                _ => Self::Inside(Box::new(inner)),
            })
        };
        let name = syntax::type_name(ty).unwrap_or_default();
        let declared = match ty {
            Type::Macro(syn::TypeMacro { mac, .. }) if syntax::macro_name(mac) == "Array" => {
                let (annotation, path) =
                    (Annotation { span: mac.path.span(), ..mac.parse_body()? }, &mac.path);
                *ty = parse_quote!(#path);
                Self::Array(Box::new(annotation), false)
            }
            Type::Group(syn::TypeGroup { elem, .. })
            | Type::Paren(syn::TypeParen { elem, .. })
            | Type::Reference(syn::TypeReference { elem, .. }) => Self::take_with(elem, implied)?,
            Type::Array(syn::TypeArray { elem, .. }) | Type::Slice(syn::TypeSlice { elem, .. }) => {
                inside(elem)?
            }
            Type::Tuple(tuple) => {
                let parts = tuple.elems.iter_mut().map(|part| Self::take_with(part, implied));
                let parts = parts.collect::<syn::Result<Vec<_>>>()?;
                if parts.iter().all(Self::is_other) { Self::Other } else { Self::Tuple(parts) }
            }
            Type::Path(_) if name == "Array" => implied
                .map_or(Self::Other, |annotation| Self::Array(Box::new(annotation.clone()), false)),
            Type::Path(path) if ["Option", "Result", "Vec"].contains(&&*name) => {
                match path.path.segments.last_mut().map(|last| &mut last.arguments) {
                    Some(PathArguments::AngleBracketed(list)) => match list.args.first_mut() {
                        Some(GenericArgument::Type(ty)) => inside(ty)?,
                        _ => Self::Other,
                    },
                    _ => Self::Other,
                }
            }
            _ => Self::Other,
        };
        if occurs_in(ty.to_token_stream()) {
            let message = "an annotation cannot be checked inside this type, only in a reference, a tuple, a \
                slice, an array, `Vec`, `Option` or `Result`; write `Array`";
            return Err(Error::new_spanned(ty, message));
        }
        Ok(declared)
    }

    /// Only an array that is the whole value can be given a dtype.
    pub fn settling(self, settles: bool) -> Self {
        match self {
            Self::Array(annotation, _) => Self::Array(annotation, settles),
            other => other,
        }
    }

    pub fn is_other(&self) -> bool {
        matches!(self, Self::Other)
    }

    /// Its names, each with whether every value binds it, which an empty `Vec` does not.
    pub fn names(&self) -> Vec<(&Ident, bool)> {
        match self {
            Self::Other => Vec::new(),
            Self::Array(annotation, _) => (annotation.lengths.iter())
                .filter_map(|length| {
                    if let Length::Named(name, _) = length { Some((name, true)) } else { None }
                })
                .collect(),
            Self::Tuple(parts) => parts.iter().flat_map(Self::names).collect(),
            Self::Inside(inner) => {
                inner.names().into_iter().map(|(name, _)| (name, false)).collect()
            }
        }
    }

    /// A constant of the runtime's `Declared`. What is not `visible` to that constant is unknown.
    pub fn constant(&self, names: &mut Names, visible: Visible<'_>) -> TokenStream {
        let variant = match self {
            Self::Other => quote!(Other),
            Self::Array(annotation, settles) => {
                let annotation = annotation.value(names, visible);
                if *settles { quote!(Settled(#annotation)) } else { quote!(Array(#annotation)) }
            }
            Self::Tuple(parts) => {
                let parts = parts.iter().map(|part| part.constant(names, visible));
                quote!(Tuple(&[#(#parts),*]))
            }
            Self::Inside(inner) => {
                let inner = inner.constant(names, visible);
                quote!(Inside(&#inner))
            }
        };
        quote!(::jax::__private::replay::Declared::#variant)
    }
}

/// Whether generated code can name a type or a constant.
pub type Visible<'a> = &'a dyn Fn(&dyn ToTokens) -> bool;

/// The names that are checked together, in order.
#[derive(Default)]
pub struct Names(pub Vec<Ident>);

impl Names {
    /// The position of `name`, which is added if it is new.
    pub fn add(&mut self, name: &Ident) -> usize {
        self.0.iter().position(|own| own == name).unwrap_or_else(|| {
            self.0.push(name.clone());
            self.0.len() - 1
        })
    }

    /// The runtime's `Length` for `factor` times `name`.
    pub fn length(&mut self, name: &Ident, factor: Option<&Expr>) -> TokenStream {
        let (text, position) = (name.unraw().to_string(), self.add(name));
        let factor = factor.map_or(quote!(1), ToTokens::to_token_stream);
        quote!(::jax::__private::Length::Named { name: #text, position: #position, factor: #factor })
    }
}

impl Annotation {
    fn dtype(&self) -> Option<TokenStream> {
        let dtype = self.dtype.as_ref()?;
        Some(quote_spanned!(generated(dtype.span())=> <#dtype as ::jax::Element>::DTYPE))
    }

    fn value(&self, names: &mut Names, visible: Visible<'_>) -> TokenStream {
        let dtype = match self.dtype().filter(|_| visible(&self.dtype)) {
            Some(dtype) => quote!(Some(#dtype)),
            None => quote!(None),
        };
        let lengths = self.lengths.iter().map(|length| match length {
            Length::Named(name, factor) if visible(factor) => names.length(name, factor.as_deref()),
            Length::Constant(length) if visible(length) => {
                quote!(::jax::__private::Length::Fixed(#length))
            }
            _ => quote!(::jax::__private::Length::Any),
        });
        let is_open = self.is_open;
        quote! {
            ::jax::__private::Annotation {
                dtype: ::core::option::Option::#dtype, is_open: #is_open, lengths: &[#(#lengths),*],
            }
        }
    }
}
