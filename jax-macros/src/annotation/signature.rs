//! The annotations of a function's arguments and result.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Block, FnArg, Generics, Ident, Pat, ReturnType, Signature, Type, parse_quote};

use super::checks::{Checked, Scope, Subject};
use super::{Annotation, Declared, Names, Visible, twins};
use crate::signature::{self, Parameter, Passing, call_at};
use crate::syntax;

pub struct Annotated {
    /// One for each parameter.
    pub parameters: Vec<Declared>,
    pub result: Declared,
}

/// What goes around the body of an annotated function.
pub struct Checks {
    before: TokenStream,
    /// The names of lengths that are variables of the body, with their types.
    pub lengths: Vec<Pat>,
    after: Option<TokenStream>,
}

impl Annotated {
    /// Takes the annotations out of a signature.
    pub fn take(signature: &mut Signature) -> syn::Result<Self> {
        let (mut result, mut may_borrow) = (Declared::Other, false);
        if let ReturnType::Type(_, ty) = &mut signature.output {
            result = Declared::take(ty)?;
            may_borrow = ty.to_token_stream().to_string().contains(['&', '\''])
                || syntax::mentions(ty, "impl");
        }
        // A result cannot borrow from the copy that gives an argument its dtype.
        let parameters = signature.inputs.iter_mut().map(|input| match input {
            FnArg::Receiver(_) => Ok(Declared::Other),
            FnArg::Typed(typed) => Ok(Declared::take(&mut typed.ty)?.settling(!may_borrow)),
        });
        Ok(Self { parameters: parameters.collect::<syn::Result<_>>()?, result })
    }

    pub fn is_empty(&self) -> bool {
        self.parameters.iter().chain([&self.result]).all(Declared::is_other)
    }

    /// Adds the checks of `body`, and returns the others, which bind the patterns of the annotated
    /// parameters. The cache of a `#[jit]` function checks the fields of its arguments, so only
    /// other functions have `checks_fields`.
    pub fn checks(
        &self,
        parameters: &mut [Parameter],
        body: &mut Block,
        checks_fields: bool,
    ) -> syn::Result<Checks> {
        let (mut scope, mut values) = (Scope::default(), Vec::new());
        let (mut fields, mut bindings) = (TokenStream::new(), Vec::new());
        for (Parameter { name, pattern, .. }, declared) in
            parameters.iter_mut().zip(&self.parameters)
        {
            if !declared.is_other() || !matches!(pattern, Pat::Ident(_)) {
                let plain = signature::binding(None, name.clone());
                bindings.push((std::mem::replace(pattern, plain), name.clone()));
            }
        }
        for (Parameter { name, pattern, ty, .. }, declared) in
            parameters.iter().zip(&self.parameters)
        {
            scope.declare(pattern);
            let (path, variable) = (name.to_string(), &syntax::all_bindings(pattern)[0].ident);
            let outcome = quote!(__jax::Probe(&#variable).jax_check_fields(#path));
            let check = call_at(name.span(), quote!(require), &[&outcome]);
            if name == "self" {
                fields.extend(scope.share(&check, &self.names_in(body)));
            } else if checks_fields && !matches!(declared, Declared::Array(..)) {
                fields.extend(quote!(#check;));
            }
            if !declared.is_other() {
                let is_borrowed = matches!(syntax::without_groups(ty), Type::Reference(_));
                values.push(Checked { variable: name, path, declared, is_borrowed });
            }
        }
        let steps = scope.check(Subject::Variable, &values);
        let lengths =
            (steps.lengths.iter()).map(|(name, _)| Pat::Type(parse_quote!(#name: usize))).collect();
        let after = (!self.result.is_other()).then(|| {
            let (variable, declared) = (&result(), &self.result);
            let checked = Checked { variable, path: "result".into(), declared, is_borrowed: false };
            scope.clone().without_variables().check(Subject::Result, &[checked]).into_token_stream()
        });
        let mut before = quote!(#fields #steps);
        for (pattern, name) in bindings {
            scope.declare(&pattern);
            before.extend(quote_spanned!(Span::mixed_site()=> let #pattern = #name;));
        }
        scope.add_checks(body)?;
        Ok(Checks { before, lengths, after })
    }

    /// The names in the signature and in `body`.
    fn names_in(&self, body: &Block) -> Vec<Ident> {
        let inner =
            super::all_in(body.to_token_stream()).into_iter().flat_map(syn::parse2::<Annotation>);
        let inner =
            Vec::from_iter(inner.map(|annotation| Declared::Array(Box::new(annotation), false)));
        let all = self.parameters.iter().chain([&self.result]).chain(&inner);
        all.flat_map(Declared::names).map(|(name, _)| name.clone()).collect()
    }

    /// What a twin declares. That cannot name the function's own generic parameters.
    pub fn declaration(&self, parameters: &[Parameter], generics: &Generics) -> TokenStream {
        let own = syntax::generic_names(generics);
        let visible =
            |tokens: &dyn ToTokens| !syntax::mentions_any(tokens, &|name| own.contains(name));
        let mut names = Names::default();
        let parts = self.constants(parameters, &mut names, &visible);
        let labels: Vec<_> =
            parameters.iter().map(|parameter| parameter.name.to_string()).collect();
        twins::declaration(&labels, &parts, &self.result.constant(&mut names, &visible))
    }

    /// A constant of the runtime's `Declared` for each parameter.
    pub fn constants(
        &self,
        parameters: &[Parameter],
        names: &mut Names,
        visible: Visible<'_>,
    ) -> Vec<TokenStream> {
        let constant = |(parameter, declared): (&Parameter, &Declared)| {
            let is_length = syntax::type_name(&parameter.ty).is_some_and(|name| name == "usize");
            if is_length && parameter.passing != Passing::Number {
                let length = names.length(&parameter.name, None);
                return quote!(::jax::__private::replay::Declared::Length(#length));
            }
            declared.constant(names, visible)
        };
        parameters.iter().zip(&self.parameters).map(constant).collect()
    }
}

fn result() -> Ident {
    Ident::new("result", Span::mixed_site())
}

impl Checks {
    pub fn around(&self, body: &TokenStream, output: &Type) -> TokenStream {
        let (before, result) = (&self.before, result());
        let Some(after) = &self.after else { return quote!(#before #body) };
        let output = (!syntax::mentions(output, "impl")).then(|| quote!(-> #output));
        quote!(#before let #result = __jax::once(move || #output { #body }); #after #result)
    }
}
