//! `#[derive(Tree)]`.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Field, Fields, Ident, Member, parse_quote};

use crate::annotation::checks::{Group, Subject};
use crate::annotation::{Annotation, Declared, Names, twins};
use crate::syntax;

struct Child<'a> {
    field: &'a Field,
    member: Member,
    binding: Ident,
    is_static: bool,
    declared: Declared,
}

pub fn tree(input: DeriveInput) -> syn::Result<TokenStream> {
    let variants: Vec<(TokenStream, &Fields)> = match &input.data {
        Data::Struct(data) => vec![(quote!(Self), &data.fields)],
        Data::Enum(data) => {
            let path = |name| quote!(Self::#name);
            data.variants.iter().map(|variant| (path(&variant.ident), &variant.fields)).collect()
        }
        Data::Union(data) => {
            return Err(syn::Error::new(data.union_token.span, "a union cannot be a tree"));
        }
    };
    if let Some(lifetime) = input.generics.lifetimes().next() {
        let message = "a tree owns its arrays, which are cheap to clone; remove the lifetime";
        return Err(syn::Error::new_spanned(lifetime, message));
    }

    let mut generics = input.generics.clone();
    let parameters: Vec<_> = input.generics.type_params().map(|p| p.ident.to_string()).collect();
    let bounds = &mut generics.make_where_clause().predicates;
    for syn::TypeParam { ident, .. } in input.generics.type_params() {
        bounds.push(parse_quote!(#ident: ::core::marker::Send + ::core::marker::Sync + 'static));
    }
    let (mut walks, mut rebuilds, mut twin) = (Vec::new(), Vec::new(), None);
    for (index, (path, fields)) in variants.iter().enumerate() {
        let children = children(fields)?;
        for Child { field: Field { ty, .. }, is_static, .. } in &children {
            let mentions = |word: &str| syntax::mentions(ty, word);
            // A bound on a field that holds the type itself would be circular.
            if parameters.iter().any(|p| mentions(p)) && !mentions(&input.ident.to_string()) {
                bounds.push(match is_static {
                    true => parse_quote!(#ty: ::jax::tree::Static + ::core::clone::Clone),
                    false => parse_quote!(#ty: ::jax::tree::OwnedTree),
                });
            }
        }
        let members: Vec<_> = children.iter().map(|child| &child.member).collect();
        let bindings = children.iter().map(|child| &child.binding);
        let pattern = quote!(#path { #(#members: ref #bindings),* });
        let variant = (variants.len() > 1).then(|| quote!(walker.variant(#index);));
        let (walk, rebuilt): (Vec<_>, Vec<_>) = children.iter().map(Child::code).unzip();
        let is_annotated = children.iter().any(|child| !child.declared.is_other());
        let check = is_annotated.then(|| {
            let mut group = Group::default();
            if let Data::Struct(_) = input.data {
                let mut names = Names::default();
                twin = Some(twin_of(&input, &children, &mut names));
                group =
                    Group::new(names, Some(quote!(::jax::__private::replay::fields_of::<Self>())));
            }
            check_annotations(&children, group)
        });
        walks.push(quote!(#pattern => { #variant #check #(#walk)* }));
        rebuilds.push(quote!(#pattern => #path { #(#members: #rebuilt),* }));
    }

    let name = &input.ident;
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    Ok(quote! {
        #[automatically_derived]
        #[allow(unused_variables)]
        impl #impl_generics ::jax::Tree for #name #type_generics #where_clause {
            type Owned = Self;

            fn walk<'tree>(&'tree self, walker: &mut ::jax::tree::Walker<'tree>) {
                match *self { #(#walks,)* }
            }

            fn rebuild(&self, leaves: &mut ::jax::tree::Leaves<'_>) -> Self {
                match *self { #(#rebuilds,)* }
            }
        }
        #twin
    })
}

/// The fields of one value share their names.
fn check_annotations(children: &[Child<'_>], mut group: Group) -> TokenStream {
    let checks: TokenStream = (children.iter())
        .map(|child| {
            let binding = &child.binding;
            child.declared.checks(&quote!(#binding), Subject::Field, &child.name(), &mut group)
        })
        .collect();
    let (count, walker) = (group.names.0.len(), quote!(walker));
    quote_spanned! {Span::mixed_site()=>
        if let ::jax::__private::Reached(mut check) = ::jax::__private::FieldCheck::new(#walker, #count) {
            #checks
        }
    }
}

fn twin_of(input: &DeriveInput, children: &[Child<'_>], names: &mut Names) -> TokenStream {
    let labels = Vec::from_iter(children.iter().map(Child::name));
    let parts =
        Vec::from_iter(children.iter().map(|child| child.declared.constant(names, &|_| true)));
    let declaration =
        twins::declaration(&labels, &parts, &Declared::Other.constant(names, &|_| true));
    let (name, (_, arguments, _)) = (&input.ident, input.generics.split_for_impl());
    let owner = (&input.generics, &quote!(#name #arguments));
    twins::member(owner, &parse_quote!(pub), (&twins::of_fields(), &quote!(())), &declaration)
}

fn declared(field: &Field) -> syn::Result<Declared> {
    let attribute = field.attrs.iter().find(|attribute| attribute.path().is_ident("shape"));
    let implied = attribute.map(syn::Attribute::parse_args::<Annotation>).transpose()?;
    match (Declared::take_with(&mut field.ty.clone(), implied.as_ref())?, attribute) {
        (Declared::Other, Some(attribute)) => Err(syn::Error::new_spanned(
            attribute,
            "`#[shape]` goes on a field whose type has an `Array`",
        )),
        (declared, _) => Ok(declared),
    }
}

fn children<'a>(fields: &'a Fields) -> syn::Result<Vec<Child<'a>>> {
    let child = |(index, (field, member)): (usize, (&'a Field, Member))| {
        let span = syntax::generated(field.ty.span());
        let binding = Ident::new(&format!("child_{index}"), span);
        Ok(Child {
            field,
            member,
            binding,
            is_static: is_static(field)?,
            declared: declared(field)?,
        })
    };
    fields.iter().zip(fields.members()).enumerate().map(child).collect()
}

fn is_static(field: &Field) -> syn::Result<bool> {
    let mut is_static = false;
    for attribute in field.attrs.iter().filter(|attribute| attribute.path().is_ident("tree")) {
        attribute.parse_nested_meta(|option| {
            is_static = option.path.is_ident("static");
            if is_static { Ok(()) } else { Err(option.error("expected `#[tree(static)]`")) }
        })?;
    }
    Ok(is_static)
}

impl Child<'_> {
    fn name(&self) -> String {
        match &self.member {
            Member::Named(name) => name.unraw().to_string(),
            Member::Unnamed(position) => position.index.to_string(),
        }
    }

    /// The code that walks the child, and the code that rebuilds it. Both name the same trait
    /// at the same place, so that a field of the wrong type gives one error.
    fn code(&self) -> (TokenStream, TokenStream) {
        let (binding, span) = (&self.binding, self.binding.span());
        let (walker, leaves) = (quote!(walker), quote!(leaves));
        let ty = &self.field.ty;
        if self.is_static {
            let field = quote_spanned!(span=> <#ty as ::jax::__private::StaticField>);
            return (quote!(#field::walk(#binding, #walker);), quote!(#field::rebuild(#binding)));
        }
        let step = match &self.member {
            Member::Named(_) => {
                let name = self.name();
                quote!(::jax::tree::Step::Field(#name))
            }
            Member::Unnamed(position) => quote!(::jax::tree::Step::Index(#position)),
        };
        let field = quote_spanned!(span=> <#ty as ::jax::__private::Field>);
        (
            quote!(#field::walk(#binding, #step, #walker);),
            quote!(#field::rebuild(#binding, #leaves)),
        )
    }
}
