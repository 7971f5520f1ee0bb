//! The hidden items through which a replay finds the annotations of a function, a method or a struct.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{Attribute, Generics, Ident, Visibility};

/// The name of the twin of a method.
pub fn of_method(name: &Ident) -> Ident {
    format_ident!("__jax_method_{}", name.unraw(), span = Span::call_site())
}

/// The name of the twin of a struct's fields.
pub fn of_fields() -> Ident {
    Ident::new("__jax_fields", Span::call_site())
}

/// The item of an `impl Declares`, from constants of the runtime's `Declared`.
pub fn declaration(names: &[String], parts: &[TokenStream], result: &TokenStream) -> TokenStream {
    let declaration = quote!(::jax::__private::replay::Declaration);
    quote! {
        const DECLARATION: ::core::option::Option<&'static #declaration> =
            ::core::option::Option::Some(&#declaration { parts: &[#((#names, #parts)),*], result: #result });
    }
}

/// `use` brings in a type with the function of its name, so this goes wherever the function does.
pub fn function(visibility: &Visibility, name: &Ident, declaration: &TokenStream) -> TokenStream {
    quote! {
        #[doc(hidden)]
        #[allow(non_camel_case_types, unused)]
        #visibility enum #name { __JAX_TWIN }

        impl ::jax::__private::replay::Declares<()> for #name { #declaration }
    }
}

/// A method called `name` of the type `owner`.
pub fn member(
    (generics, owner): (&Generics, &TokenStream),
    attributes: &[Attribute],
    visibility: &Visibility,
    name: &Ident,
    declaration: &TokenStream,
) -> TokenStream {
    let conditions = attributes.iter().filter(|attribute| attribute.path().is_ident("cfg"));
    let (generics, _, bounds) = generics.split_for_impl();
    quote! {
        #(#conditions)*
        const _: () = {
            pub enum __Marker {}

            impl #generics #owner #bounds {
                #[doc(hidden)]
                #visibility fn #name(&self) -> ::jax::__private::replay::Twin<Self, __Marker> {
                    ::core::marker::PhantomData
                }
            }

            impl #generics ::jax::__private::replay::Declares<__Marker> for #owner #bounds { #declaration }
        };
    }
}
