//! The code that checks annotations during a trace.
//!
//! Each name of a length has a hidden variable, so Rust's scopes are those of the names.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Error, Expr, Ident, Pat, ReturnType, Stmt, Token, parse_quote};

use super::{Annotation, Declared, Names};
use crate::syntax::{self, call_at};

/// What an annotation is on.
#[derive(Clone, Copy)]
pub enum Subject {
    Variable,
    Result,
    /// Its checks go through the runtime's `FieldCheck` in the variable `check`.
    Field,
}

/// The annotations that are checked together, in the order in which they are written.
#[derive(Default)]
pub struct Group {
    pub names: Names,
    /// A `Declaration` that has them all, which saves the compiler from reading them twice.
    declaration: Option<TokenStream>,
    count: usize,
}

impl Group {
    pub fn new(names: Names, declaration: Option<TokenStream>) -> Self {
        Self { names, declaration, count: 0 }
    }

    fn next(&mut self, annotation: &Annotation) -> TokenStream {
        let number = self.count;
        self.count += 1;
        match &self.declaration {
            Some(declaration) => quote!(#declaration.annotation(#number)),
            None => annotation.value(&mut self.names, &|_| true),
        }
    }
}

impl Declared {
    /// Statements that check `value`, which a message calls `path`, against the variable `__names`.
    pub fn checks(
        &self,
        value: &TokenStream,
        subject: Subject,
        path: &str,
        group: &mut Group,
    ) -> TokenStream {
        let hidden = Span::mixed_site();
        match self {
            Self::Other => TokenStream::new(),
            Self::Array(annotation, _) => {
                let (names, expected) =
                    (quote_spanned!(hidden=> &mut __names), group.next(annotation));
                let function = match subject {
                    Subject::Variable => quote!(check_variable),
                    Subject::Result => quote!(check_result),
                    Subject::Field => {
                        return quote_spanned!(hidden=> check.field(&#value, #path, #expected););
                    }
                };
                let check = call_at(
                    annotation.span,
                    function,
                    &[&names, &quote!(&#value), &path, &expected],
                );
                quote!(#check;)
            }
            Self::Tuple(parts) => (parts.iter().enumerate())
                .map(|(position, part)| {
                    let member = syn::Index::from(position);
                    part.checks(
                        &quote!(#value.#member),
                        subject,
                        &format!("{path}.{position}"),
                        group,
                    )
                })
                .collect(),
            Self::Inside(inner) => {
                let checks = inner.checks(&quote_spanned!(hidden=> item), subject, path, group);
                quote_spanned!(hidden=> for item in #value.iter() { #checks })
            }
        }
    }
}

/// The variables and the names of lengths that are in scope, innermost last.
#[derive(Clone, Default)]
pub struct Scope {
    bindings: Vec<(Ident, Role)>,
    error: Option<Error>,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Variable,
    Length,
}

/// A variable to check.
pub struct Checked<'a> {
    pub variable: &'a Ident,
    /// What a message calls it.
    pub path: String,
    pub declared: &'a Declared,
    pub is_borrowed: bool,
}

/// The steps that check `values` and give the weak ones their dtypes, each without its semicolon.
pub fn verify(subject: Subject, values: &[Checked<'_>], group: &mut Group) -> Vec<TokenStream> {
    let (mut checks, mut settled) = (TokenStream::new(), Vec::new());
    for Checked { variable, path, declared, is_borrowed } in values {
        checks.extend(declared.checks(&quote!(#variable), subject, path, group));
        if let Declared::Array(annotation, true) = declared
            && let Some(dtype) = annotation.dtype()
        {
            let value = quote_spanned!(annotation.span=> __jax::settled(&#variable, #dtype));
            let borrow = is_borrowed.then(|| quote!(&));
            settled.push(quote_spanned!(Span::mixed_site()=> #[allow(unused_variables)] let #variable = #borrow #value));
        }
    }
    [vec![quote!({ #checks })], settled].concat()
}

/// The steps of a check, each without its semicolon.
pub struct Steps {
    /// It reads the variables that are named like lengths.
    start: TokenStream,
    /// These mention only hidden variables and those that are checked.
    hidden: Vec<TokenStream>,
    /// The `usize` variables that the names become, with their values.
    pub lengths: Vec<(Ident, TokenStream)>,
}

impl ToTokens for Steps {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let (start, hidden) = (&self.start, &self.hidden);
        let lengths = self.lengths.iter().map(|(_, definition)| definition);
        tokens.extend(quote!(#start; #(#hidden;)* #(#lengths;)*));
    }
}

/// The variable that holds what a name stands for.
fn hidden(name: &Ident) -> Ident {
    format_ident!("__length_{}", name.unraw(), span = Span::mixed_site())
}

impl Scope {
    fn has(&self, name: &Ident, role: Role) -> bool {
        self.bindings.iter().any(|(own, own_role)| own == name && *own_role == role)
    }

    pub fn declare(&mut self, pattern: &Pat) {
        let names = syntax::all_bindings(pattern).into_iter();
        self.bindings.extend(names.map(|name| (name.ident.clone(), Role::Variable)));
    }

    /// Gives `names` the lengths that they have in `fields`, the runtime's `FieldLengths`.
    pub fn share(&mut self, fields: &TokenStream, names: &[Ident]) -> TokenStream {
        let mut code = quote_spanned!(Span::mixed_site()=> let __fields = #fields;);
        for name in names {
            if !self.has(name, Role::Length) {
                let (variable, text) = (hidden(name), name.unraw().to_string());
                code.extend(
                    quote_spanned!(Span::mixed_site()=> let #variable = __fields.dimension(#text);),
                );
                self.bindings.push((name.clone(), Role::Length));
            }
        }
        code
    }

    /// Checks variables together, and binds their new names.
    pub fn check(&mut self, values: &[Checked<'_>], group: &mut Group) -> Steps {
        let span = Span::mixed_site();
        let (checks, names) = (verify(Subject::Variable, values, group), &group.names);
        let before = names.0.iter().map(|name| {
            let known = match self.has(name, Role::Length) {
                true => hidden(name).into_token_stream(),
                false => quote!(__jax::Dimension::UNBOUND),
            };
            match self.has(name, Role::Variable) {
                true => quote_spanned!(span=> __jax::Probe(&#name).jax_dimension(#known)),
                false => known,
            }
        });
        let start = quote_spanned!(span=> let __names = __jax::dimensions([#(#before),*]));
        let uses: Vec<_> = values.iter().flat_map(|value| value.declared.names()).collect();
        let is_used = |name: &&Ident| uses.iter().any(|(own, _)| own == name);
        let after = names.0.iter().map(|name| match is_used(&name) {
            true => hidden(name).into_token_stream(),
            false => quote!(_),
        });
        let mut steps = [vec![quote_spanned!(span=> let mut __names = __names)], checks].concat();
        steps.push(quote_spanned!(span=> let [#(#after),*] = __names));

        let is_free =
            |name: &&Ident| uses.contains(&(name, true)) && !self.has(name, Role::Variable);
        let define = |name: &Ident| {
            let length = hidden(name);
            (
                name.clone(),
                quote_spanned!(span=> #[allow(unused_variables)] let #name = #length.length()),
            )
        };
        let lengths = names.0.iter().filter(is_free).map(define).collect();
        self.bindings
            .extend(names.0.iter().filter(is_used).map(|name| (name.clone(), Role::Length)));
        Steps { start, hidden: steps, lengths }
    }

    /// Replaces each annotation of a `let` or a closure in `body` by a check.
    pub fn add_checks(mut self, body: &mut Block) -> syn::Result<()> {
        self.visit_block_mut(body);
        self.error.map_or(Ok(()), Err)
    }

    fn within(&mut self, visit: impl FnOnce(&mut Self)) {
        let outer = self.bindings.len();
        visit(self);
        self.bindings.truncate(outer);
    }

    /// The statements that go before a `let`, which is left to take the checked value.
    fn checked_let(&mut self, local: &mut syn::Local) -> syn::Result<Vec<Stmt>> {
        let Pat::Type(typed) = &mut local.pat else { return Ok(Vec::new()) };
        let declared = Declared::take(&mut typed.ty)?;
        if declared.is_other() {
            return Ok(Vec::new());
        }
        let Some(init) = &mut local.init else {
            let message = "an annotation is checked against the value of its `let`; give it one, or write `Array`";
            return Err(Error::new_spanned(local, message));
        };
        let (variable, ty) = (Ident::new("__annotated", Span::mixed_site()), &typed.ty);
        let value = std::mem::replace(&mut *init.expr, parse_quote!(#variable));
        let path = match &*typed.pat {
            Pat::Ident(name) => name.ident.to_string(),
            pattern => syntax::source_text(pattern),
        };
        let checked =
            Checked { variable: &variable, path, declared: &declared, is_borrowed: false };
        let Steps { start, hidden, lengths } = self.check(&[checked], &mut Group::default());
        let attributes = &local.attrs;
        let mut first: Stmt = parse_quote!(#(#attributes)* let #variable: #ty = _;);
        if let Stmt::Local(syn::Local { init: Some(init), .. }) = &mut first {
            *init.expr = value;
        }
        let mut statements = vec![first];
        statements.push(parse_quote!(#(#attributes)* #start;));
        // These are not in the language, so the later passes leave them alone.
        let verbatim = |step| {
            Stmt::Expr(Expr::Verbatim(quote!(#(#attributes)* #step)), Some(<Token![;]>::default()))
        };
        statements.extend(hidden.iter().map(verbatim));
        statements.extend(lengths.iter().map(|(_, length)| parse_quote!(#(#attributes)* #length;)));
        Ok(statements)
    }
}

/// Moves the annotations of a closure to `let`s in its body.
fn annotate_body(closure: &mut syn::ExprClosure) -> syn::Result<()> {
    let span = Span::mixed_site();
    let mut lets = TokenStream::new();
    for (position, input) in closure.inputs.iter_mut().enumerate() {
        let Pat::Type(typed) = input else { continue };
        let original = typed.clone();
        if !Declared::take(&mut typed.ty)?.is_other() {
            let name = format_ident!("__argument_{position}", span = span);
            *typed.pat = parse_quote!(#name);
            lets.extend(quote!(let #original = #name;));
        }
    }
    let mut body = closure.body.to_token_stream();
    let mut is_annotated = !lets.is_empty();
    if let ReturnType::Type(_, ty) = &mut closure.output {
        let original = ty.clone();
        if !Declared::take(ty)?.is_other() {
            is_annotated = true;
            body =
                quote_spanned!(span=> let result: #original = __jax::once(|| -> #ty #body); result);
        }
    }
    if is_annotated {
        *closure.body = parse_quote!({ #lets #body });
    }
    Ok(())
}

impl VisitMut for Scope {
    fn visit_block_mut(&mut self, block: &mut Block) {
        self.within(|this| {
            for mut statement in std::mem::take(&mut block.stmts) {
                if let Stmt::Local(local) = &mut statement {
                    local.init.iter_mut().for_each(|init| this.visit_local_init_mut(init));
                    match this.checked_let(local) {
                        Ok(checks) => block.stmts.extend(checks),
                        Err(error) => this.error = Some(error),
                    }
                    this.declare(&local.pat);
                } else {
                    this.visit_stmt_mut(&mut statement);
                }
                block.stmts.push(statement);
            }
        });
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match expr {
            Expr::Closure(closure) => {
                self.error = annotate_body(closure).err().or(self.error.take());
                self.within(|this| visit_mut::visit_expr_closure_mut(this, closure));
            }
            Expr::ForLoop(repeat) => {
                self.visit_expr_mut(&mut repeat.expr);
                self.within(|this| {
                    this.declare(&repeat.pat);
                    this.visit_block_mut(&mut repeat.body);
                });
            }
            Expr::If(branch) => {
                self.within(|this| {
                    this.visit_expr_mut(&mut branch.cond);
                    this.visit_block_mut(&mut branch.then_branch);
                });
                branch.else_branch.iter_mut().for_each(|(_, other)| self.visit_expr_mut(other));
            }
            Expr::Let(test) => {
                self.visit_expr_mut(&mut test.expr);
                self.declare(&test.pat);
            }
            Expr::While(repeat) => {
                self.within(|this| visit_mut::visit_expr_while_mut(this, repeat))
            }
            Expr::Const(_) => {}
            _ => visit_mut::visit_expr_mut(self, expr),
        }
    }

    fn visit_arm_mut(&mut self, arm: &mut syn::Arm) {
        self.within(|this| visit_mut::visit_arm_mut(this, arm));
    }

    fn visit_pat_ident_mut(&mut self, binding: &mut syn::PatIdent) {
        self.bindings.push((binding.ident.clone(), Role::Variable));
        visit_mut::visit_pat_ident_mut(self, binding);
    }

    fn visit_item_mut(&mut self, _: &mut syn::Item) {}
}
