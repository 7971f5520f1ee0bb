//! Replays the body of an annotated function in a constant, so that `cargo check` finds its mistakes.
//!
//! Each operation becomes a call of the runtime's `Replay` under the name that the user wrote, and
//! at the user's token. What the name means, and what its rule is, only the runtime knows. The
//! calls form one straight line, in which each value has a variable of its own.

mod control;
mod expressions;
mod lookups;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::{Block, Expr, Ident, Lifetime, Pat, Stmt};

use crate::annotation::signature::Annotated;
use crate::annotation::{Declared, Names};
use crate::desugar::desugar;
use crate::signature::{Parameter, Passing};
use crate::syntax;
use lookups::{Lookups, Place};
pub use lookups::{Owner, Surroundings};

/// The code for what is known of a value, or `None` if the syntax alone shows that nothing is.
type Known = Option<TokenStream>;

#[derive(Clone)]
struct Variable {
    name: Ident,
    value: Known,
    is_mutable: bool,
    /// The part of an argument that it is, while it is unchanged.
    place: Option<Place>,
}

struct Replayer<'a> {
    lookups: Lookups<'a>,
    receiver: Option<Place>,
    steps: Vec<TokenStream>,
    /// In scope, innermost last.
    variables: Vec<Variable>,
    /// The position of the variable of each assignment so far.
    assigned: Vec<usize>,
    /// The label and the scope of each enclosing loop.
    loops: Vec<(Option<Lifetime>, Ident)>,
    /// Whether control plainly never gets here.
    is_dead: bool,
    /// Whether any of the body [`is_conditional`].
    has_conditions: bool,
    /// The function's own `Declaration`, and whether that says anything of the result.
    declaration: &'a TokenStream,
    declares_result: bool,
}

/// The constant, which goes inside the function. `names` are those of its `declaration`.
pub fn replay(
    surroundings: &Surroundings,
    annotated: &Annotated,
    (declaration, names): (&TokenStream, &Names),
    parameters: &[Parameter],
    block: Block,
    is_compiled: bool,
) -> TokenStream {
    let mut this = Replayer {
        lookups: Lookups::new(surroundings),
        receiver: None,
        steps: Vec::new(),
        variables: Vec::new(),
        assigned: Vec::new(),
        loops: Vec::new(),
        is_dead: false,
        has_conditions: is_conditional(&block),
        declaration,
        declares_result: !annotated.result.is_other(),
    };
    let receiver = parameters.first().filter(|parameter| parameter.name == "self");
    this.receiver = receiver.and_then(|receiver| this.lookups.argument(receiver));
    // An argument is what its name means, if it is an integer.
    let is_argument = |name: &Ident| parameters.iter().any(|parameter| parameter.name == *name);
    let shared: Vec<_> = names
        .0
        .iter()
        .map(|name| if is_argument(name) { None } else { this.shared(name) })
        .collect();
    let signature = signature_names();
    this.steps.push(names_list(&signature, &shared));
    let values: Vec<_> = (parameters.iter().zip(&annotated.parameters).enumerate())
        .map(|(position, (parameter, own))| this.parameter(parameter, !own.is_other(), position))
        .collect();
    let uses: Vec<_> = annotated.parameters.iter().flat_map(Declared::names).collect();
    for (position, name) in
        names.0.iter().enumerate().filter(|(_, name)| uses.contains(&(name, true)))
    {
        this.declare(name, Some(quote!(#signature[#position])), false, None);
    }
    for ((parameter, value), declared) in parameters.iter().zip(values).zip(&annotated.parameters) {
        let place = declared.is_other().then(|| this.lookups.argument(parameter)).flatten();
        this.bind(&parameter.pattern, value, place);
    }

    let mut body = Expr::Block(syn::ExprBlock { attrs: Vec::new(), label: None, block });
    desugar(&mut body);
    let may_return = syntax::contains(&body, &|inner| matches!(inner, Expr::Return(_)));
    let value = this.expression(&body);
    this.leave(value, last_value(&body), may_return);

    let Replayer { lookups, steps, .. } = this;
    // The compiler evaluates a written length as a constant of its own, so most keep the default.
    let (room, replay) = (Some(3 * steps.len() + 64).filter(|&room| room > 256), context());
    let lookups = lookups.finish();
    quote_spanned! {Span::mixed_site()=>
        #[allow(unused, deprecated, long_running_const_eval, clippy::all)]
        const _: () = {
            let mut __storage = <__jax::replay::Storage<#room>>::empty();
            let #replay = &mut __storage.replay(#is_compiled);
            #lookups
            #(#steps)*
        };
    }
}

fn context() -> Ident {
    Ident::new("__replay", Span::mixed_site())
}

fn signature_names() -> Ident {
    Ident::new("__signature", Span::mixed_site())
}

/// The expression at the end of `expr`, inside any blocks.
fn last_value(expr: &Expr) -> &Expr {
    match expr {
        Expr::Block(block) => syntax::tail(&block.block).map_or(expr, last_value),
        _ => expr,
    }
}

/// Whether a part of `code` may be left out of the program.
fn is_conditional(code: &dyn ToTokens) -> bool {
    syntax::mentions(code, "cfg")
}

/// Declares `list` to hold the lengths of names.
fn names_list(list: &Ident, lengths: &[Known]) -> TokenStream {
    let lengths = lengths.iter().map(or_unknown);
    quote!(let mut #list = __jax::replay::lengths([#(#lengths),*]);)
}

fn or_unknown(value: &Known) -> TokenStream {
    value.clone().unwrap_or_else(|| quote!(__Value::UNKNOWN))
}

fn listed(values: &[Known]) -> TokenStream {
    let values = values.iter().map(or_unknown);
    quote!([#(#values),*])
}

impl Replayer<'_> {
    fn define(&mut self, code: TokenStream) -> Ident {
        let name = format_ident!("__value_{}", self.steps.len(), span = Span::mixed_site());
        self.steps.push(quote!(let mut #name = #code;));
        name
    }

    fn keep(&mut self, code: TokenStream) -> Known {
        Some(self.define(code).into_token_stream())
    }

    /// Calls a method of `Replay`, whose errors are then reported at `user`.
    fn call(&mut self, user: Span, method: &str, arguments: &[&dyn ToTokens]) -> Ident {
        let (method, replay) = (Ident::new(method, user), context());
        let arguments = [&[&replay as &dyn ToTokens], arguments].concat();
        self.define(quote_spanned!(user=> __Replay::#method(#(#arguments),*)))
    }

    fn step(&mut self, user: Span, method: &str, arguments: &[&dyn ToTokens]) -> Known {
        Some(self.call(user, method, arguments).into_token_stream())
    }

    fn parameter(&mut self, parameter: &Parameter, is_annotated: bool, position: usize) -> Known {
        match (syntax::type_name(&parameter.ty).as_deref(), parameter.passing) {
            (Some("f32" | "f64"), Passing::Number) => Some(quote!(__Value::TRACED_FLOAT)),
            (Some("f32" | "f64"), _) => Some(quote!(__Value::FLOAT)),
            (Some("i32" | "i64" | "u32" | "u64"), _) => Some(quote!(__Value::INTEGER)),
            (name, _) if !is_annotated && name != Some("usize") => None,
            _ => {
                let (own, names) = (self.declaration, signature_names());
                self.step(
                    parameter.name.span(),
                    "argument",
                    &[own, &position, &quote!(&mut #names)],
                )
            }
        }
    }

    /// Checks a value that the function returns, and that may have to meet those of other exits.
    fn leave(&mut self, value: Known, source: &Expr, meets_others: bool) {
        let Some(mut value) = value.filter(|_| self.declares_result && !self.is_dead) else {
            return;
        };
        if meets_others {
            value = self.call(source.span(), "leaving", &[&value]).into_token_stream();
        }
        let own = self.declaration;
        self.call(expressions::main_token(source), "result", &[own, &value, &signature_names()]);
    }

    /// The length that the fields of `self` give a name.
    fn shared(&mut self, name: &Ident) -> Known {
        let record = self.lookups.fields(self.receiver.as_ref()?)?;
        self.step(name.span(), "length_in", &[&record, &name.unraw().to_string()])
    }

    fn find(&self, name: &Ident) -> Option<usize> {
        self.variables.iter().rposition(|variable| variable.name.unraw() == name.unraw())
    }

    fn declare(&mut self, name: &Ident, value: Known, is_mutable: bool, place: Option<Place>) {
        let value = value.map(|value| if is_mutable { quote!(#value.lifted()) } else { value });
        self.variables.push(Variable { name: name.clone(), value, is_mutable, place });
    }

    fn assign(&mut self, position: usize, value: Known) {
        let variable = &mut self.variables[position];
        (variable.value, variable.place) = (value.map(|value| quote!(#value.lifted())), None);
        self.assigned.push(position);
    }

    fn bind(&mut self, pattern: &Pat, value: Known, place: Option<Place>) {
        let parts = match (pattern, &value) {
            (Pat::Ident(plain), _) if plain.subpat.is_none() && plain.by_ref.is_none() => {
                return self.declare(&plain.ident, value, plain.mutability.is_some(), place);
            }
            (
                Pat::Paren(syn::PatParen { pat, .. })
                | Pat::Reference(syn::PatReference { pat, .. }),
                _,
            ) => {
                return self.bind(pat, value, None);
            }
            (Pat::Struct(record), _) => {
                let record_value = value.or_else(|| self.lookups.fields(place.as_ref()?));
                for field in &record.fields {
                    let part = self.member(record_value.clone(), &field.member);
                    self.bind(&field.pat, part, None);
                }
                return;
            }
            (
                Pat::Tuple(syn::PatTuple { elems, .. }) | Pat::Slice(syn::PatSlice { elems, .. }),
                Some(value),
            ) if !elems.iter().any(syntax::has_rest) => Some((elems, value)),
            _ => None,
        };
        let Some((parts, value)) = parts else {
            for binding in syntax::all_bindings(pattern) {
                self.declare(&binding.ident, None, binding.mutability.is_some(), None);
            }
            return;
        };
        for (position, part) in parts.iter().enumerate() {
            let value = self.step(pattern.span(), "part", &[value, &position, &parts.len()]);
            self.bind(part, value, None);
        }
    }

    fn block(&mut self, block: &Block) -> Known {
        let (outer, items) = (self.variables.len(), self.lookups.enter(block));
        let mut value = None;
        for statement in &block.stmts {
            if self.is_dead {
                break;
            }
            value = self.statement(statement);
        }
        self.variables.truncate(outer);
        self.lookups.leave(items);
        value.filter(|_| !self.is_dead)
    }

    fn statement(&mut self, statement: &Stmt) -> Known {
        match statement {
            Stmt::Expr(expr, _) if self.has_conditions && is_conditional(expr) => {
                return self.opaque(expr);
            }
            Stmt::Expr(expr, semicolon) => {
                return self.expression(expr).filter(|_| semicolon.is_none());
            }
            Stmt::Local(local) => self.local(local),
            // It may declare variables of the names that it is given.
            Stmt::Macro(invocation) => {
                self.forget(&invocation.mac, true);
                self.step(invocation.span(), "may_exit", &[]);
            }
            Stmt::Item(_) => {}
        }
        None
    }

    fn local(&mut self, local: &syn::Local) {
        let (pattern, ty) = match &local.pat {
            Pat::Type(typed) => (&*typed.pat, Some(&*typed.ty)),
            pattern => (pattern, None),
        };
        let is_conditional = self.has_conditions && is_conditional(local);
        let is_plain = !is_conditional && !syntax::borrows_mutably(pattern);
        let Some(init) = local.init.as_ref().filter(|init| is_plain && init.diverge.is_none())
        else {
            self.skip(local, |search| search.visit_local(local));
            for binding in syntax::all_bindings(pattern) {
                // One with no value is assigned later, even without `mut`.
                self.declare(&binding.ident, None, true, None);
            }
            return;
        };
        // A written type may be another one, to which the value coerces or a number is lifted.
        let place = self.place(&init.expr).filter(|_| ty.is_none());
        let mut value = self.expression(&init.expr).filter(|_| !syntax::mentions(&ty, "dyn"));
        if syntax::mentions(&ty, "Array") {
            value = value.map(|value| quote!(#value.lifted()));
        }
        if let Some(Ok(declared)) = ty.map(|ty| Declared::take(&mut ty.clone()))
            && !declared.is_other()
        {
            let subject = format!("`{}`", syntax::source_text(pattern).trim_start_matches("mut "));
            value = self.annotated(expressions::main_token(&init.expr), &subject, value, &declared);
        }
        self.bind(pattern, value, place);
    }

    /// A name means the variable of that name if there is one, and otherwise becomes one.
    fn annotated(&mut self, user: Span, subject: &str, value: Known, declared: &Declared) -> Known {
        let mut names = Names::default();
        let constant = declared.constant(&mut names, &|tokens| self.lookups.sees(tokens));
        let length = |name| match self.find(name) {
            Some(position) => self.variables[position].value.clone(),
            None => self.shared(name),
        };
        let known: Vec<_> = names.0.iter().map(length).collect();
        let lengths = format_ident!("__names_{}", self.steps.len(), span = Span::mixed_site());
        self.steps.push(names_list(&lengths, &known));
        let (subject, value) = (quote!(&[#subject]), or_unknown(&value));
        let value = self.step(
            user,
            "declared",
            &[&subject, &value, &quote!(&#constant), &quote!(&mut #lengths)],
        );
        for (position, name) in names.0.iter().enumerate() {
            if self.find(name).is_none() && declared.names().contains(&(name, true)) {
                self.declare(name, Some(quote!(#lengths[#position])), false, None);
            }
        }
        value
    }
}
