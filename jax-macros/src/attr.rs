//! The options of `#[jit(..)]` and `#[traced(..)]`.

use proc_macro2::TokenStream;
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::{Ident, Token};

#[derive(Default)]
pub struct Options {
    /// The arguments that are not treated as their types would have it.
    pub fixed: Vec<Ident>,
    pub traced: Vec<Ident>,
}

impl Options {
    pub fn parse(tokens: TokenStream) -> syn::Result<Self> {
        let mut options = Self::default();
        let parser = syn::meta::parser(|option| {
            let list = match option.path.get_ident() {
                Some(name) if name == "static" => &mut options.fixed,
                Some(name) if name == "traced" => &mut options.traced,
                _ => return Err(option.error("expected `static(names)` or `traced(names)`")),
            };
            let names;
            syn::parenthesized!(names in option.input);
            list.extend(Punctuated::<Ident, Token![,]>::parse_terminated(&names)?);
            Ok(())
        });
        parser.parse2(tokens)?;
        match options.traced.iter().find(|name| options.fixed.contains(name)) {
            Some(name) => {
                Err(syn::Error::new(name.span(), "an argument is static or traced, not both"))
            }
            None => Ok(options),
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &Ident> {
        self.fixed.iter().chain(&self.traced)
    }
}
