//! The annotations of a function's arguments and result.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::{Block, FnArg, Ident, Pat, ReturnType, Signature, Type, parse_quote};

use super::checks::{Checked, Group, Scope, Subject, verify};
use super::{Annotation, Declared, Names, Visible, twins};
use crate::signature::{self, Parameter, Passing};
use crate::syntax::{self, call_at};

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
    /// Whether anything in the body may be a `return`.
    may_return: bool,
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
        // A result cannot borrow from the copy that gives an argument its dtype, and `&&` would lose a level.
        let parameters = signature.inputs.iter_mut().map(|input| match input {
            FnArg::Receiver(_) => Ok(Declared::Other),
            FnArg::Typed(typed) => {
                let is_nested = matches!(&*typed.ty, Type::Reference(outer) if matches!(*outer.elem, Type::Reference(_)));
                Ok(Declared::take(&mut typed.ty)?.settling(!may_borrow && !is_nested))
            }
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
        mut group: Group,
        checks_fields: bool,
    ) -> syn::Result<Checks> {
        let code = body.to_token_stream();
        let (text, inner) = (code.to_string(), super::all_in(code));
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
                fields.extend(scope.share(&check, &self.names_in(&inner)));
            } else if checks_fields && !matches!(declared, Declared::Array(..)) {
                fields.extend(quote!(#check;));
            }
            if !declared.is_other() {
                let is_borrowed = matches!(syntax::without_groups(ty), Type::Reference(_));
                values.push(Checked { variable: name, path, declared, is_borrowed });
            }
        }
        for (name, _) in self.parameters.iter().chain([&self.result]).flat_map(Declared::names) {
            group.names.add(name);
        }
        let mut steps = scope.check(&values, &mut group);
        // A format string may mention a name too.
        steps.lengths.retain(|(name, _)| text.contains(&name.unraw().to_string()));
        let lengths =
            (steps.lengths.iter()).map(|(name, _)| Pat::Type(parse_quote!(#name: usize))).collect();
        let after = (!self.result.is_other()).then(|| {
            let (variable, declared) = (&result(), &self.result);
            let checked = Checked { variable, path: "result".into(), declared, is_borrowed: false };
            let steps = verify(Subject::Result, &[checked], &mut group);
            quote!(#(#steps;)*)
        });
        let mut before = quote!(#fields #steps);
        for (pattern, name) in bindings {
            scope.declare(&pattern);
            before.extend(quote_spanned!(Span::mixed_site()=> let #pattern = #name;));
        }
        if !inner.is_empty() {
            scope.add_checks(body)?;
        }
        // Any macro may hide a `return`.
        let mut marks = text.match_indices('!');
        let may_return = text.contains("return")
            || text.contains('?')
            || marks.any(|(at, _)| !text[..at].trim_end().ends_with("Array"));
        Ok(Checks { before, lengths, after, may_return })
    }

    /// The names in the signature and in the annotations of the body.
    fn names_in(&self, inner: &[TokenStream]) -> Vec<Ident> {
        let inner = inner.iter().cloned().flat_map(syn::parse2::<Annotation>);
        let inner =
            Vec::from_iter(inner.map(|annotation| Declared::Array(Box::new(annotation), false)));
        let all = self.parameters.iter().chain([&self.result]).chain(&inner);
        all.flat_map(Declared::names).map(|(name, _)| name.clone()).collect()
    }

    /// A reference to the runtime's `Declaration`, in which what is not `visible` is unknown.
    pub fn declaration(
        &self,
        parameters: &[Parameter],
        names: &mut Names,
        visible: Visible<'_>,
    ) -> TokenStream {
        let constant = |(parameter, declared): (&Parameter, &Declared)| {
            let is_length = syntax::type_name(&parameter.ty).is_some_and(|name| name == "usize");
            if is_length && parameter.passing != Passing::Number {
                let length = names.length(&parameter.name, None);
                return quote!(::jax::__private::replay::Declared::Length(#length));
            }
            declared.constant(names, visible)
        };
        let parts = Vec::from_iter(parameters.iter().zip(&self.parameters).map(constant));
        let labels = Vec::from_iter(parameters.iter().map(|parameter| parameter.name.to_string()));
        twins::declaration(&labels, &parts, &self.result.constant(names, visible))
    }
}

fn result() -> Ident {
    Ident::new("result", Span::mixed_site())
}

impl Checks {
    pub fn around(&self, body: &TokenStream, output: &Type) -> TokenStream {
        let (before, result) = (&self.before, result());
        let Some(after) = &self.after else { return quote!(#before #body) };
        let output = (!syntax::mentions(output, "impl")).then_some(output).into_iter();
        match self.may_return {
            true => {
                quote!(#before let #result = __jax::once(move || #(-> #output)* { #body }); #after #result)
            }
            false => quote!(#before let #result #(: #output)* = { #body }; #after #result),
        }
    }
}
