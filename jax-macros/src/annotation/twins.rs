//! The hidden items through which a replay finds the annotations of a function, a method or a struct.
//!
//! An attribute cannot tell a free function from an associated one, so whatever goes beside a
//! function is a constant, which is valid in both places. Its name is none that a user would write.

use std::hash::{DefaultHasher, Hash, Hasher};

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::{Generics, Ident, Visibility};

/// The name of the twin of a function. Its own module has a private one, since the globs of that
/// module may bring in several public ones of one name.
pub fn of_function(name: &Ident, is_private: bool) -> Ident {
    let kind = if is_private { "own" } else { "function" };
    format_ident!("__jax_{kind}_{}", name.unraw(), span = Span::call_site())
}

/// The name of a constant that tells whether the item with this header is directly in a module.
pub fn anchor(header: &dyn ToTokens) -> Ident {
    let mut hasher = DefaultHasher::new();
    header.to_token_stream().to_string().hash(&mut hasher);
    format_ident!("__jax_anchor_{:x}", hasher.finish())
}

/// The name of the twin of a method.
pub fn of_method(name: &Ident) -> Ident {
    format_ident!("__jax_method_{}", name.unraw(), span = Span::call_site())
}

/// The name of the twin of a struct's fields.
pub fn of_fields() -> Ident {
    Ident::new("__jax_fields", Span::call_site())
}

/// A reference to the runtime's `Declaration`, from constants of its `Declared`.
pub fn declaration(names: &[String], parts: &[TokenStream], result: &TokenStream) -> TokenStream {
    quote!(&::jax::__private::replay::Declaration { parts: &[#((#names, #parts)),*], result: #result })
}

pub fn function(visibility: &Visibility, name: &Ident, declaration: &TokenStream) -> TokenStream {
    let twin = |visibility: &Visibility, name: Ident| {
        quote! {
            #[doc(hidden)]
            #visibility const #name: ::jax::__private::replay::Function =
                ::core::option::Option::Some((::core::module_path!(), #declaration));
        }
    };
    let own = twin(&Visibility::Inherited, of_function(name, true));
    let is_private = matches!(visibility, Visibility::Inherited);
    let public = (!is_private).then(|| twin(visibility, of_function(name, false)));
    quote!(#own #public)
}

/// A method called `name` of the type `owner`.
pub fn member(
    (generics, owner): (&Generics, &TokenStream),
    visibility: &Visibility,
    name: &Ident,
    declaration: &TokenStream,
) -> TokenStream {
    let (generics, _, bounds) = generics.split_for_impl();
    quote! {
        const _: () = {
            pub enum __Marker {}

            impl #generics #owner #bounds {
                #[doc(hidden)]
                #visibility fn #name(&self) -> ::jax::__private::replay::Twin<Self, __Marker> {
                    ::core::marker::PhantomData
                }
            }

            impl #generics ::jax::__private::replay::Declares<__Marker> for #owner #bounds {
                const DECLARATION: ::core::option::Option<&'static ::jax::__private::replay::Declaration> =
                    ::core::option::Option::Some(#declaration);
            }
        };
    }
}
