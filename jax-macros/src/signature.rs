//! Checks a function's signature, and sorts its parameters.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Error, FnArg, Ident, Pat, ReceiverKind, Signature, Type, TypeReference, parse_quote};

use crate::attr::Options;
use crate::syntax::{self, call_at, generated};

pub const NO_ASYNC: &str = "an array program cannot be `async`; call it from an `async` function";

pub struct Parameter {
    /// What the emitted signature calls it.
    pub name: Ident,
    /// What the body calls it.
    pub pattern: Pat,
    /// As written.
    pub ty: Type,
    pub passing: Passing,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Passing {
    /// A number, which the body sees as an array.
    Number,
    Static,
    /// Traced if its type is a tree, and otherwise static.
    ByType,
}

/// Refuses what no trace could honour.
pub fn validate(signature: &Signature, options: &Options) -> syn::Result<()> {
    if let Some(keyword) = &signature.asyncness {
        return Err(Error::new(keyword.span, NO_ASYNC));
    }
    if let Some(keyword) = &signature.constness {
        return Err(Error::new(keyword.span, "an array program cannot be `const`"));
    }
    for input in &signature.inputs {
        let (name, ty) = name_and_type(input);
        if let Some(borrowed) = find_reference(&ty, |to| to.mutability.is_some()) {
            let name = syntax::source_text(&name);
            let owned = match borrowed {
                Type::Slice(slice) => format!("Vec<{}>", syntax::source_text(&slice.elem)),
                other => syntax::source_text(other),
            };
            let parameter = if name == "self" { name.clone() } else { format!("{name}: {owned}") };
            let message = format!(
                "an array program cannot change `{name}` in place; take it by value and return the \
                 new one: `fn {}(mut {parameter}) -> {owned}`",
                signature.ident
            );
            return Err(Error::new_spanned(input, message));
        }
    }
    let declares = |name: &Ident| {
        let is_named = |input| matches!(name_and_type(input).0, Pat::Ident(p) if p.ident == *name);
        signature.inputs.iter().any(is_named)
    };
    match options.names().find(|name| !declares(name)) {
        Some(name) => Err(Error::new(name.span(), format!("there is no argument `{name}`"))),
        None => Ok(()),
    }
}

/// Refuses a parameter that is plainly a closure, for which Rust would suggest a useless bound.
pub fn refuse_closures(signature: &Signature) -> syn::Result<()> {
    let calls = |tokens: &dyn ToTokens| {
        ["Fn", "FnMut", "FnOnce"].iter().any(|name| syntax::mentions(tokens, name))
    };
    let is_closure = |ty: &Type| {
        let mut parameters = signature.generics.type_params();
        calls(ty) || parameters.any(|p| calls(p) && syntax::mentions(ty, &p.ident.to_string()))
    };
    let message = "a `#[jit]` function cannot take a closure, which it could not compare with those \
        of earlier calls; make the function `#[traced]`, and call it from a `#[jit]` one";
    match signature.inputs.iter().find(|input| is_closure(&name_and_type(input).1)) {
        Some(input) => Err(Error::new_spanned(input, message)),
        None => Ok(()),
    }
}

/// Whether `ty` holds a reference that a cache could not keep.
pub fn borrows(ty: &Type) -> bool {
    find_reference(ty, |to| to.lifetime.as_ref().is_none_or(|life| life.ident != "static"))
        .is_some()
}

/// What a reference in `ty` that passes `test` refers to, unless that is the argument of a function.
fn find_reference(ty: &Type, test: fn(&TypeReference) -> bool) -> Option<&Type> {
    struct Search<'a>(Option<&'a Type>, fn(&TypeReference) -> bool);
    impl<'a> syn::visit::Visit<'a> for Search<'a> {
        fn visit_type(&mut self, ty: &'a Type) {
            match ty {
                Type::Reference(to) if self.1(to) => self.0 = Some(&to.elem),
                Type::FnPtr(_) | Type::ImplTrait(_) | Type::TraitObject(_) => {}
                _ => syn::visit::visit_type(self, ty),
            }
        }
    }
    let mut search = Search(None, test);
    syn::visit::Visit::visit_type(&mut search, ty);
    search.0
}

fn name_and_type(input: &FnArg) -> (Pat, Type) {
    match input {
        FnArg::Typed(typed) => ((*typed.pat).clone(), (*typed.ty).clone()),
        FnArg::Receiver(receiver) => {
            let ty = match &receiver.kind {
                ReceiverKind::Reference(_, _, mutability) => parse_quote!(&#mutability Self),
                ReceiverKind::Typed(_, ty) => (**ty).clone(),
                _ => parse_quote!(Self),
            };
            let name = Ident::new("self", receiver.self_token.span);
            (binding(receiver.mutability, name), ty)
        }
    }
}

pub fn binding(mutability: Option<syn::Token![mut]>, ident: Ident) -> Pat {
    Pat::Ident(syn::PatIdent { attrs: Vec::new(), by_ref: None, mutability, ident, subpat: None })
}

/// Sorts the parameters, and leaves a plain name for each in the signature.
/// Unless the signature is a trait's, a number's type is widened to take a traced one as well.
pub fn take_parameters(
    signature: &mut Signature,
    options: &Options,
    widen: bool,
) -> Vec<Parameter> {
    let take = |(position, input): (usize, &mut FnArg)| {
        let (pattern, ty) = name_and_type(input);
        let name = match &pattern {
            Pat::Ident(plain) if plain.by_ref.is_none() => plain.ident.clone(),
            other => name_of_pattern(other, position),
        };
        let is_float = matches!(syntax::type_name(&ty).as_deref(), Some("f32" | "f64"));
        let passing = match () {
            () if options.fixed.contains(&name) => Passing::Static,
            () if is_float || options.traced.contains(&name) => Passing::Number,
            () => Passing::ByType,
        };
        match input {
            FnArg::Receiver(receiver) => receiver.mutability = None,
            FnArg::Typed(typed) => {
                *typed.pat = binding(None, name.clone());
                if passing == Passing::Number && widen {
                    *typed.ty = parse_quote!(impl ::jax::ScalarOf<#ty>);
                }
            }
        }
        Parameter { name, pattern, ty, passing }
    };
    signature.inputs.iter_mut().enumerate().map(take).collect()
}

/// What documentation and logs call a destructured parameter: `x_and_y` for `(x, y)`.
fn name_of_pattern(pattern: &Pat, position: usize) -> Ident {
    let parts = syntax::bindings(pattern).into_iter().map(|part| part.ident.unraw().to_string());
    let parts: Vec<_> = parts.filter(|part| !part.starts_with('_')).collect();
    let name = if parts.len() > 1 { parts.join("_and_") } else { format!("argument_{position}") };
    Ident::new(&name, generated(pattern.span()))
}

impl Parameter {
    /// The parameter as the body sees it.
    pub fn typed_pattern(&self) -> Pat {
        match self.passing {
            Passing::Number => self.pattern_of_type(parse_quote!(::jax::Array)),
            Passing::Static | Passing::ByType => self.written_pattern(),
        }
    }

    /// The parameter as plain Rust would see it.
    pub fn written_pattern(&self) -> Pat {
        self.pattern_of_type(self.ty.clone())
    }

    fn pattern_of_type(&self, ty: Type) -> Pat {
        let (pat, ty) = (Box::new(self.pattern.clone()), Box::new(ty));
        Pat::Type(syn::PatType { attrs: Vec::new(), pat, colon_token: Default::default(), ty })
    }

    /// Turns a number into an array.
    pub fn conversion(&self) -> Option<TokenStream> {
        let (name, ty) = (&self.name, &self.ty);
        let convert = call_at(name.span(), quote!(number::<#ty>), &[&name.to_string(), name]);
        (self.passing == Passing::Number).then(|| quote!(let #name = #convert;))
    }
}
