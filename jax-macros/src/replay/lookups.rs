//! The code with which a replay asks Rust what the body's paths, fields and methods stand for.
//!
//! It must compile wherever the body does. A constant cannot name generic parameters, nor the items
//! of the body, so whatever may be one of those is unknown.

use std::collections::BTreeMap;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, ExprPath, Generics, Ident, Item, Member, Signature, Stmt, Type};

use super::{Known, context};
use crate::annotation::twins;
use crate::signature::Parameter;
use crate::source::{Position, Source};
use crate::syntax::{self, mentions_any};

/// An `impl` block that has the attribute.
#[derive(Clone, Copy)]
pub struct Owner<'a> {
    pub generics: &'a Generics,
    pub ty: &'a Type,
    pub implemented: Option<&'a syn::Path>,
}

/// What the function is inside of.
pub struct Surroundings {
    generics: Vec<Ident>,
    /// The type of the `impl` block, if the attribute is on that.
    owner: Option<Type>,
    pub source: Source,
}

impl Surroundings {
    pub fn new(signature: &Signature, block: Option<Owner<'_>>) -> Self {
        let generics = [Some(&signature.generics), block.map(|block| block.generics)];
        let names = generics.into_iter().flatten().flat_map(syntax::generic_names);
        let owner = block.map(|block| block.ty.clone());
        Self { generics: names.collect(), owner, source: Source::current() }
    }

    /// Whether an item in the function can name a type or a constant.
    pub fn sees(&self, tokens: &dyn ToTokens) -> bool {
        let may_be_in_block =
            self.owner.is_none() && matches!(self.source.position, Position::Unknown);
        !mentions_any(tokens, &|name| {
            let may_be_generic = may_be_in_block && syntax::is_capitalised(name);
            may_be_generic || name == "Self" || name == "impl" || self.generics.contains(name)
        })
    }
}

/// An argument, or a field of one at any depth.
#[derive(Clone)]
pub struct Place {
    argument: String,
    ty: TokenStream,
    members: TokenStream,
}

impl Place {
    pub fn member(mut self, member: &Member) -> Self {
        self.members.extend(quote!(.#member));
        self
    }
}

/// What each module of the library calls its marker. The function imports the fallback.
const LIBRARY: &str = "__JAX_LIBRARY";

/// What the body calls into.
struct Module {
    path: TokenStream,
    /// Whether the path may be that of a type in lower case.
    may_be_type: bool,
    /// The hidden names that are looked up in it, each with its variable.
    names: Vec<(Ident, Ident)>,
}

pub struct Lookups<'a> {
    surroundings: &'a Surroundings,
    /// The names that the items of the enclosing blocks declare. `None` may be any name.
    items: Vec<Option<Ident>>,
    /// The variable and the code of each lookup, by its text.
    found: BTreeMap<String, (Ident, TokenStream)>,
    /// The twins of the methods that are looked up.
    methods: Vec<Ident>,
    /// By the text of their paths.
    modules: BTreeMap<String, Module>,
}

impl<'a> Lookups<'a> {
    pub fn new(surroundings: &'a Surroundings) -> Self {
        Self {
            surroundings,
            items: Vec::new(),
            found: BTreeMap::new(),
            methods: Vec::new(),
            modules: BTreeMap::new(),
        }
    }

    /// Notes the items of a block. Returns what [`Self::leave`] takes at its end.
    pub fn enter(&mut self, block: &Block) -> usize {
        let outer = self.items.len();
        for statement in &block.stmts {
            match statement {
                Stmt::Item(
                    Item::Const(syn::ItemConst { ident, .. })
                    | Item::Enum(syn::ItemEnum { ident, .. })
                    | Item::Fn(syn::ItemFn { sig: Signature { ident, .. }, .. })
                    | Item::Mod(syn::ItemMod { ident, .. })
                    | Item::Static(syn::ItemStatic { ident, .. })
                    | Item::Struct(syn::ItemStruct { ident, .. })
                    | Item::Type(syn::ItemType { ident, .. }),
                ) => self.items.push(Some(ident.clone())),
                Stmt::Item(_) | Stmt::Macro(_) => self.items.push(None),
                Stmt::Local(_) | Stmt::Expr(..) => {}
            }
        }
        outer
    }

    pub fn leave(&mut self, outer: usize) {
        self.items.truncate(outer);
    }

    pub fn sees(&self, tokens: &dyn ToTokens) -> bool {
        let is_declared = |name: &Ident| {
            let may_be = |item: &Option<Ident>| item.as_ref().is_none_or(|item| item == name);
            !syntax::is_primitive(&name.to_string()) && self.items.iter().any(may_be)
        };
        self.surroundings.sees(tokens) && !mentions_any(tokens, &is_declared)
    }

    fn find(&mut self, key: String, code: impl FnOnce() -> TokenStream) -> TokenStream {
        let name = format_ident!("__found_{}", self.found.len(), span = Span::mixed_site());
        self.found.entry(key).or_insert_with(|| (name, code())).0.to_token_stream()
    }

    /// The code of the lookups.
    pub fn finish(self) -> TokenStream {
        let modules = self.modules.values().map(Module::code);
        let lookups = self.found.into_values().map(|(name, code)| quote!(let #name = #code;));
        let methods = &self.methods;
        let fallback = (!methods.is_empty()).then(|| {
            quote! {
                trait __Fallback {
                    #(fn #methods(&self) -> __jax::replay::NoTwin { ::core::marker::PhantomData })*
                }
                impl<T: ?::core::marker::Sized> __Fallback for T {}
            }
        });
        quote!(#fallback #(#modules)* #(#lookups)*)
    }

    /// The place of an argument that may be a struct of the user's.
    pub fn argument(&self, parameter: &Parameter) -> Option<Place> {
        struct Nameable<'a>(Option<&'a Type>);
        impl VisitMut for Nameable<'_> {
            fn visit_type_mut(&mut self, ty: &mut Type) {
                if let (Type::Path(path), Some(owner)) = (&*ty, self.0)
                    && path.path.is_ident("Self")
                {
                    *ty = owner.clone();
                }
                visit_mut::visit_type_mut(self, ty);
            }

            fn visit_lifetime_mut(&mut self, lifetime: &mut syn::Lifetime) {
                lifetime.ident = Ident::new("static", lifetime.ident.span());
            }
        }

        let mut ty = syntax::without_groups(&parameter.ty);
        while let Type::Reference(reference) = ty {
            ty = syntax::without_groups(&reference.elem);
        }
        let name = syntax::type_name(ty)?;
        let mut ty = ty.clone();
        Nameable(self.surroundings.owner.as_ref()).visit_type_mut(&mut ty);
        let is_candidate =
            name != "Array" && !syntax::is_primitive(&name) && !syntax::mentions(&ty, "for");
        (is_candidate && self.surroundings.sees(&ty)).then(|| Place {
            argument: parameter.name.to_string(),
            ty: ty.into_token_stream(),
            members: TokenStream::new(),
        })
    }

    fn member(place: &Place, twin: &Ident) -> TokenStream {
        let Place { ty, members, .. } = place;
        quote_spanned!(Span::mixed_site()=> __jax::replay::of_member(|__this: &#ty| __this #members.#twin()))
    }

    /// The struct at `place`, if its fields have annotations.
    pub fn fields(&mut self, place: &Place) -> Known {
        let (replay, fields) = (context(), Self::member(place, &twins::of_fields()));
        Some(self.find(
            format!("fields {}{}", place.argument, place.members),
            || quote!(#replay.record(#fields)),
        ))
    }

    /// Whether a trait's method may hide the one of this name. All that are followed take `&self`.
    pub fn may_be_hidden(&self, method: &str) -> bool {
        self.surroundings.source.may_hide(method)
    }

    /// The declaration of a method of the value at `place`.
    pub fn method(&mut self, place: &Place, name: &Ident) -> Known {
        let twin = twins::of_method(name);
        let found = self.find(format!("method {}{} {name}", place.argument, place.members), || {
            Self::member(place, &twin)
        });
        if !self.methods.contains(&twin) {
            self.methods.push(twin);
        }
        Some(found)
    }

    /// The names of a path that has no generic arguments but at its end, and may be looked up.
    fn plain(&self, path: &ExprPath) -> Option<(Vec<Ident>, Ident)> {
        let segments = &path.path.segments;
        let mut names = Vec::from_iter(segments.iter().map(|segment| segment.ident.clone()));
        let last = names.pop()?;
        let is_plain = path.qself.is_none()
            && segments.iter().take(names.len()).all(|segment| segment.arguments.is_none());
        (is_plain && self.sees(names.first().unwrap_or(&last))).then_some((names, last))
    }

    /// The variable that holds `name` of the module at `path`, or else a fallback.
    fn in_module(&mut self, path: &TokenStream, may_be_type: bool, name: Ident) -> Ident {
        let count: usize = self.modules.values().map(|module| module.names.len()).sum();
        let module = (self.modules.entry(path.to_string())).or_insert_with(|| Module {
            path: path.clone(),
            may_be_type,
            names: Vec::new(),
        });
        if let Some((_, variable)) = module.names.iter().find(|(own, _)| *own == name) {
            return variable.clone();
        }
        let variable = format_ident!("__item_{count}", span = Span::mixed_site());
        module.names.push((name, variable.clone()));
        variable
    }

    /// The runtime's `Callee` for a function.
    pub fn function(&mut self, path: &ExprPath) -> Known {
        let (mut modules, name) = self.plain(path)?;
        if syntax::is_capitalised(&name) || !modules.iter().all(may_be_module) {
            return None;
        }
        let Some(module) = modules.last() else {
            // Inside a function, items that are out of sight may shadow those of the module.
            let Position::Module(own) = &self.surroundings.source.position else { return None };
            let twin = twins::of_function(own, &name);
            let twin = self.in_module(&quote!(self), false, twin);
            return Some(quote!(__jax::replay::Callee::Beside(#twin, ::core::module_path!())));
        };
        let (root, module) = (path.path.leading_colon, module.unraw().to_string());
        let is_relative = ["self", "super", "crate", "$crate"].contains(&&*module);
        if is_relative || is_constructor(&name) || self.surroundings.source.may_mislead(&module) {
            return None;
        }
        // An import of a name alone must not find an argument of that name.
        if let [only] = &mut modules[..] {
            only.set_span(syntax::generated(only.span()));
        }
        let path = quote!(#root #(#modules)::*);
        let is_library = ["jnp", "lax", "linalg", "nn", "random"].contains(&&*module);
        let twin = twins::of_function(&module, &name);
        let twin = self.in_module(&path, !is_library, twin);
        let library = match is_library {
            true => self.in_module(&path, false, format_ident!("{LIBRARY}")).into_token_stream(),
            false => quote!(__jax::replay::NO_LIBRARY),
        };
        Some(quote!(__jax::replay::Callee::In(#twin, #library, #module)))
    }

    /// An `array!` of literals, which may be that of another library.
    pub fn literal(&mut self, mac: &syn::Macro, shape: &[usize]) -> Known {
        self.sees(&mac.path).then(|| {
            quote!(__jax::replay::reader(|| __jax::Probe(&#mac).jax_reader()).literal(&[#(#shape),*]))
        })
    }

    /// A path that is not a variable.
    pub fn constant(&mut self, path: &ExprPath) -> Known {
        let (modules, name) = self.plain(path)?;
        let (owner, text) =
            (modules.last().map(Ident::to_string).unwrap_or_default(), name.to_string());
        if ["f32", "f64"].contains(&&*owner)
            && ["INFINITY", "NEG_INFINITY", "MIN", "MAX", "EPSILON"].contains(&&*text)
        {
            return Some(quote!(__Value::FLOAT));
        } else if !syntax::is_constant_name(&text) || !modules.iter().all(may_be_module) {
            return syntax::is_capitalised(&name).then(|| quote!(__Value::word(#owner, #text)));
        }
        Some(self.find(format!("constant {}", path.to_token_stream()), || {
            quote!(__jax::replay::reader(|| __jax::Probe(&#path).jax_reader()).read(const { &#path }))
        }))
    }
}

impl Module {
    fn code(&self) -> TokenStream {
        let (path, names) = (&self.path, Vec::from_iter(self.names.iter().map(|(name, ..)| name)));
        let twins = names.iter().filter(|name| **name != LIBRARY);
        let variables = self.names.iter().map(|(_, variable)| variable);
        let found = match self.may_be_type {
            // If a module that is named like a primitive type lacks a name, Rust looks in that type.
            true => quote! {
                trait __Fallback { #(const #twins: __jax::replay::Function = __jax::replay::NO_FUNCTION;)* }
                impl<T: ?::core::marker::Sized> __Fallback for T {}
                use #path as u8;
                (#(u8::#names,)*)
            },
            // A glob hides the fallbacks of the names that the module has, and perhaps its path.
            false => quote! {
                #(use __jax::replay::NO_FUNCTION as #twins;)*
                use #path as __module;
                { use __module::*; (#(#names,)*) }
            },
        };
        quote!(let (#(#variables,)*) = { #found };)
    }
}

fn may_be_module(name: &Ident) -> bool {
    !syntax::is_capitalised(name) && !syntax::is_primitive(&name.to_string())
}

/// Whether a function of this name is likely to be one of a dependency's type. If that were generic,
/// a lookup in it would not compile.
fn is_constructor(name: &Ident) -> bool {
    let text = name.to_string();
    ["new", "default", "from", "try_from"].contains(&&*text) || text.starts_with("from_")
}
