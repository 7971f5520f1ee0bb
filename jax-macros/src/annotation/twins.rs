//! The hidden items through which a replay finds the annotations of a function, a method or a struct.

use std::hash::{DefaultHasher, Hash, Hasher};

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{Generics, Ident, Visibility};

/// The name of the twin of a function. It has that of the module, because globs carry twins into
/// other modules, where they would be ambiguous or private.
pub fn of_function(module: &str, name: &Ident) -> Ident {
    let module = module.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    format_ident!("__jax_{module}_function_{}", name.unraw(), span = Span::call_site())
}

/// The name of the twin of a method.
pub fn of_method(name: &Ident) -> Ident {
    format_ident!("__jax_method_{}", name.unraw(), span = Span::call_site())
}

/// The name of the twin of a struct's fields.
pub fn of_fields() -> Ident {
    Ident::new("__jax_fields", Span::call_site())
}

/// What the runtime knows a field by.
pub fn hash(name: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    name.hash(&mut hasher);
    hasher.finish()
}

/// A reference to the runtime's `Declaration`, from constants of its `Declared`.
pub fn declaration(names: &[String], parts: &[TokenStream], result: &TokenStream) -> TokenStream {
    let hashes = names.iter().map(|name| hash(name));
    quote!(&::jax::__private::replay::Declaration { parts: &[#((#names, #hashes, #parts)),*], result: #result })
}

pub fn function(visibility: &Visibility, name: &Ident, declaration: &TokenStream) -> TokenStream {
    quote! {
        #[doc(hidden)]
        #visibility const #name: ::jax::__private::replay::Function = (::core::module_path!(), #declaration);
    }
}

/// A method called `name` of the type `owner`, which `marker` tells from its other twins.
pub fn member(
    (generics, owner): (&Generics, &TokenStream),
    visibility: &Visibility,
    (name, marker): (&Ident, &TokenStream),
    declaration: &TokenStream,
) -> TokenStream {
    let (generics, _, bounds) = generics.split_for_impl();
    quote! {
        #[allow(non_local_definitions)]
        impl #generics #owner #bounds {
            #[doc(hidden)]
            #visibility fn #name(&self) -> ::jax::__private::replay::Twin<Self, #marker> {
                ::core::marker::PhantomData
            }
        }

        impl #generics ::jax::__private::replay::Declares<#marker> for #owner #bounds {
            const DECLARATION: ::core::option::Option<&'static ::jax::__private::replay::Declaration> =
                ::core::option::Option::Some(#declaration);
        }
    }
}
