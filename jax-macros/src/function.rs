//! Expands `#[jit]` and `#[traced]` on a function or an `impl` block.

use proc_macro2::{Group, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Block, Ident, ImplItem, Item, Pat, ReturnType, Signature, Type, parse_quote};

use crate::annotation::checks::Group as Annotations;
use crate::annotation::signature::Annotated;
use crate::annotation::{self, Names, twins};
use crate::attr::Options;
use crate::replay::{Owner, Surroundings, replay};
use crate::rewrite;
use crate::signature::{self, Parameter, Passing};
use crate::source::Position;
use crate::syntax::{self, call_at, generated};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Attribute {
    Jit,
    Traced,
}

pub fn expand(attribute: Attribute, options: TokenStream, item: TokenStream) -> TokenStream {
    match syn::parse2(item.clone()) {
        Ok(Item::Fn(mut function)) => {
            let syn::ItemFn { attrs, vis, sig, block, .. } = &mut function;
            let twin = Function { attrs, visibility: vis, signature: sig, block, owner: None }
                .expand(attribute, options);
            quote!(#function #twin)
        }
        Ok(Item::Impl(block)) if options.is_empty() => expand_impl(attribute, block),
        Ok(other) => {
            let error = match other {
                Item::Impl(_) => syn::Error::new_spanned(options, "put options on a method"),
                _ => syn::Error::new(Span::call_site(), "expected a function or an `impl` block"),
            };
            [error.into_compile_error(), item].into_iter().collect()
        }
        // Rust's own parser explains a syntax error best.
        Err(_) => item,
    }
}

/// A method's own attribute wins over the block's.
fn expand_impl(attribute: Attribute, mut block: syn::ItemImpl) -> TokenStream {
    let implemented = block.trait_.as_ref().map(|(path, _)| path);
    let owner = Owner { generics: &block.generics, ty: &block.self_ty, implemented };
    for item in &mut block.items {
        let ImplItem::Fn(syn::ImplItemFn { attrs, vis, sig, block, .. }) = item else { continue };
        let mut chosen = Some((attribute, TokenStream::new()));
        attrs.retain(|own| {
            let options =
                own.meta.require_list().map(|list| list.tokens.clone()).unwrap_or_default();
            chosen = match own.path().segments.last().map(|last| last.ident.to_string()).as_deref()
            {
                Some("jit") => Some((Attribute::Jit, options)),
                Some("traced") => Some((Attribute::Traced, options)),
                Some("host") => None,
                _ => return true,
            };
            false
        });
        let Some((attribute, options)) = chosen else { continue };
        Function { attrs, visibility: vis, signature: sig, block, owner: Some(owner) }
            .expand(attribute, options);
    }
    block.into_token_stream()
}

struct Function<'a> {
    attrs: &'a mut Vec<syn::Attribute>,
    visibility: &'a syn::Visibility,
    signature: &'a mut Signature,
    block: &'a mut Block,
    owner: Option<Owner<'a>>,
}

/// What the compile-time check adds, and the annotations of the signature for the trace's check.
#[derive(Default)]
struct Replayed {
    inside: TokenStream,
    twin: Option<TokenStream>,
    annotations: Annotations,
}

impl Function<'_> {
    /// Returns the twin that goes beside it, if it is in a module and has one.
    fn expand(mut self, attribute: Attribute, options: TokenStream) -> Option<TokenStream> {
        // After an error the signature stays and the body goes, so that there is no cascade.
        let (body, twin) = self.body(attribute, options).unwrap_or_else(|error| {
            self.attrs.push(parse_quote!(#[allow(unused)]));
            let error = error.into_compile_error();
            (quote!(#error ::core::unreachable!()), None)
        });
        self.block.stmts = vec![syn::Stmt::Expr(syn::Expr::Verbatim(body), None)];
        // Code for the kind of value that a construct does not have is dead by design, and
        // `x[1..-1]` is not empty.
        self.attrs.push(parse_quote! {
            #[allow(unreachable_code, unused_assignments, unused_braces, unused_labels, unused_parens,
                clippy::reversed_empty_ranges)]
        });
        twin
    }

    fn body(
        &mut self,
        attribute: Attribute,
        options: TokenStream,
    ) -> syn::Result<(TokenStream, Option<TokenStream>)> {
        let options = Options::parse(options)?;
        signature::validate(self.signature, &options)?;
        if attribute == Attribute::Jit {
            signature::refuse_closures(self.signature)?;
        }
        let mut block = self.block.clone();
        let annotated = Annotated::take(self.signature)?;
        let has_annotations =
            !annotated.is_empty() || annotation::occurs_in(block.to_token_stream());
        // A trait fixes the signature.
        let is_free = self.owner.is_none_or(|owner| owner.implemented.is_none());
        let mut parameters = signature::take_parameters(self.signature, &options, is_free);
        let Replayed { inside, twin, annotations } = match has_annotations {
            true => self.compile_time_check(attribute, &annotated, &parameters),
            false => Default::default(),
        };
        // The body needs a receiver that it can rebind, which `self` is not.
        if let Some(Parameter { pattern: Pat::Ident(receiver), .. }) = parameters.first_mut()
            && receiver.ident == "self"
        {
            receiver.ident = Ident::new(RECEIVER, receiver.ident.span());
            block = syn::parse2(rename_self(block.to_token_stream()))?;
        }
        let output = match &self.signature.output {
            ReturnType::Default => parse_quote!(()),
            ReturnType::Type(_, ty) => (**ty).clone(),
        };
        let mut generics = syntax::generic_names(&self.signature.generics);
        if let Some(owner) = self.owner.filter(|owner| owner.generics.type_params().count() > 0) {
            generics.extend(syntax::generic_names(owner.generics));
            generics.push(Ident::new("Self", Span::call_site()));
        }
        let mut patterns: Vec<_> = parameters.iter().map(Parameter::typed_pattern).collect();
        let mut written: Vec<_> = parameters.iter().map(Parameter::written_pattern).collect();
        let body = if has_annotations {
            let checks = annotated.checks(
                &mut parameters,
                &mut block,
                annotations,
                attribute == Attribute::Traced,
            )?;
            patterns.splice(..0, checks.lengths.iter().cloned());
            written.splice(..0, checks.lengths.iter().cloned());
            checks.around(
                &rewrite::function_body(&generics, &patterns, &written, &output, block)?,
                &output,
            )
        } else {
            rewrite::function_body(&generics, &patterns, &written, &output, block)?
        };
        let conversions = parameters.iter().map(Parameter::conversion);
        let body = match attribute {
            Attribute::Jit => cached(&self.signature.ident, &parameters, &output, &body),
            Attribute::Traced => {
                let bindings = parameters.iter().map(|Parameter { name, pattern, .. }| {
                    quote_spanned!(generated(name.span())=> let #pattern = #name;)
                });
                quote!(#(#bindings)* #body)
            }
        };
        let body = quote_spanned! {Span::mixed_site()=>
            #[allow(unused_imports)]
            use ::jax::__private::{self as __jax, methods::*};
            #inside
            #(#conversions)*
            #body
        };
        Ok((body, twin))
    }

    fn compile_time_check(
        &self,
        attribute: Attribute,
        annotated: &Annotated,
        parameters: &[Parameter],
    ) -> Replayed {
        let surroundings = Surroundings::new(self.signature, self.owner);
        let (mut names, is_whole) = (Names::default(), std::cell::Cell::new(true));
        let declaration = annotated.declaration(parameters, &mut names, &|tokens| {
            let is_seen = surroundings.sees(tokens);
            is_whole.set(is_whole.get() && is_seen);
            is_seen
        });
        // The caller of a fallible function may go on after passing arguments that do not fit.
        let is_compiled = attribute == Attribute::Jit;
        let may_refuse = is_compiled
            && matches!(&self.signature.output, ReturnType::Type(_, ty) if is_fallible(ty));
        let is_followed = !annotated.is_empty() && !may_refuse;

        let (name, mut own) = (&self.signature.ident, quote!(__DECLARATION));
        let (mut inside, mut twin) = (TokenStream::new(), None);
        if let (None, Position::Module(module), true) =
            (self.owner, &surroundings.source.position, is_followed)
        {
            let name = twins::of_function(module, name);
            (twin, own) =
                (Some(twins::function(self.visibility, &name, &declaration)), quote!(#name.1));
        } else {
            inside = quote!(const #own: &__jax::replay::Declaration = #declaration;);
        }
        if let Some(Owner { generics, ty, implemented: None }) = self.owner
            && let Some(receiver) = self.signature.receiver()
            // Any trait of the caller's may hide a method with another receiver.
            && let syn::ReceiverKind::Reference(_, _, None) = receiver.kind
            && is_followed
        {
            let (owner, name) = ((generics, &ty.to_token_stream()), twins::of_method(name));
            let twin = twins::member(owner, self.visibility, (&name, &quote!(__Marker)), &own);
            inside.extend(quote!(pub enum __Marker {} #twin));
        }
        let block = self.block.clone();
        inside.extend(replay(
            &surroundings,
            annotated,
            (&own, &names),
            parameters,
            block,
            is_compiled,
        ));
        Replayed {
            inside,
            twin,
            annotations: Annotations::new(names, is_whole.get().then_some(own)),
        }
    }
}

fn is_fallible(output: &Type) -> bool {
    syntax::type_name(output).is_some_and(|name| name == "Result")
}

const RECEIVER: &str = "self_";

/// Renames the receiver, but not the module `self::`, nor the receiver of a nested `impl` or trait.
fn rename_self(tokens: TokenStream) -> TokenStream {
    let (mut tokens, mut renamed) = (tokens.into_iter().peekable(), TokenStream::new());
    let mut in_item_header = false;
    while let Some(token) = tokens.next() {
        let is_path =
            matches!(tokens.peek(), Some(TokenTree::Punct(next)) if next.as_char() == ':');
        renamed.extend([match token {
            TokenTree::Ident(name) if name == "self" && !is_path && !in_item_header => {
                Ident::new(RECEIVER, name.span()).into()
            }
            TokenTree::Group(group) if !in_item_header => {
                let mut inner = Group::new(group.delimiter(), rename_self(group.stream()));
                inner.set_span(group.span());
                inner.into()
            }
            other => {
                match &other {
                    TokenTree::Ident(word) => {
                        in_item_header |= ["impl", "trait", "use"].iter().any(|item| word == item);
                    }
                    TokenTree::Punct(mark) => in_item_header &= mark.as_char() != ';',
                    TokenTree::Group(group) => {
                        in_item_header &= group.delimiter() != proc_macro2::Delimiter::Brace;
                    }
                    TokenTree::Literal(_) => {}
                }
                other
            }
        }]);
    }
    renamed
}

/// Puts the compilation cache in front of `body`.
fn cached(
    name: &Ident,
    parameters: &[Parameter],
    output: &Type,
    body: &TokenStream,
) -> TokenStream {
    let (describe, rebuild): (Vec<_>, Vec<_>) = parameters.iter().map(argument).unzip();
    let is_fallible = is_fallible(output);
    let (span, text) = (Span::mixed_site(), name.to_string());
    let call = Ident::new("call", span);
    let lookup = call_at(name.span(), quote!(look_up), &[&call]);
    let annotation = (!syntax::mentions(output, "impl")).then(|| quote!(-> #output));
    let closure = quote_spanned!(span=> move |leaves| #annotation { #(#rebuild)* #body });
    let pending = Ident::new("pending", span);
    let run = match (is_fallible, &annotation) {
        (true, _) => call_at(name.span(), quote!(try_run), &[&pending, &closure]),
        (false, None) => call_at(name.span(), quote!(run), &[&pending, &closure]),
        (false, Some(_)) => quote_spanned!(name.span()=> __jax::run::<#output>(#pending, #closure)),
    };
    let steps = quote_spanned! {span=>
        let pending = {
            static CACHE: __jax::Cache = __jax::Cache::new(#text);
            #[allow(unused_mut)]
            let mut #call = __jax::Call::new(&CACHE, __jax::instance(&|| ()));
            #(#describe)*
            #lookup
        };
        #run
    };
    if is_fallible { quote_spanned!(span=> __jax::catch(move || { #steps })) } else { steps }
}

/// The code that adds an argument to the call, and the code that rebuilds it from traced leaves.
fn argument(parameter: &Parameter) -> (TokenStream, TokenStream) {
    let Parameter { name, pattern, ty, passing } = parameter;
    let (span, text) = (generated(ty.span()), name.to_string());
    let referent = match ty {
        Type::Reference(reference) => Some(&*reference.elem),
        _ => None,
    };
    let is_owned = !ty.to_token_stream().to_string().contains('&');
    let value = referent.map_or(quote_spanned!(span=> &#name), |_| quote!(#name));
    let argument = match passing {
        Passing::Static => quote_spanned!(span=> __jax::Fixed::new(#value)),
        Passing::Number | Passing::ByType => {
            quote_spanned!(span=> __jax::Probe(#value).jax_argument())
        }
    };
    let detach =
        signature::borrows(referent.unwrap_or(ty)).then(|| quote_spanned!(span=> .detached()));
    let describe = quote_spanned! {span=>
        let argument = #argument #detach;
        argument.describe(&mut call, #text, #is_owned);
    };
    // A slice of references is rebuilt as a `Vec` of them, which it can then borrow.
    let rebuild = match (passing, referent) {
        (Passing::Static, _) => quote_spanned!(span=> let #pattern = #name;),
        (_, Some(Type::Slice(slice))) if matches!(*slice.elem, Type::Reference(_)) => {
            quote_spanned! {span=>
                let items = #name.to_vec();
                let mut store = __jax::Probe(&items).jax_rebuild(leaves);
                let items = store.lend(items);
                let #pattern = &items[..];
            }
        }
        _ => quote_spanned! {span=>
            let mut store = __jax::Probe(&#name).jax_rebuild(leaves);
            let #pattern = store.lend(#name);
        },
    };
    (describe, rebuild)
}
