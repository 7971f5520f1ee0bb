//! Writes out the integer types that Rust would infer for unsuffixed literals.
//!
//! Rust infers nothing through an array, so a literal that becomes one would be an `i32` whatever
//! its later uses say. This pass follows Rust's rule, that arithmetic, comparison and assignment
//! join integers of one type, through the variables that are visibly integers.

use syn::visit_mut::{self, VisitMut};
use syn::{BinOp, Block, Expr, FnArg, Ident, Lit, LitInt, Pat, Signature, UnOp};

use crate::syntax;

pub fn add_suffixes(signature: &Signature, body: &mut Block) {
    let mut walk = |solved| {
        let mut inference = Inference { solved, ..Inference::default() };
        for input in &signature.inputs {
            if let FnArg::Typed(typed) = input {
                let class = inference.named(syntax::type_name(&typed.ty));
                inference.declare(&typed.pat, class);
            }
        }
        inference.visit_block_mut(body);
        inference.solve()
    };
    // Both walks number the classes alike, so the second finds each literal's answer.
    let solved = walk(Vec::new());
    walk(solved);
}

/// Integers that must have one type, as a node of a union-find forest.
type Class = usize;

#[derive(Default)]
struct Inference {
    parents: Vec<Class>,
    /// The classes whose type is written, and those that are negated.
    written: Vec<(Class, String)>,
    negated: Vec<Class>,
    /// The variables in scope, innermost last. One with no class may be anything.
    variables: Vec<(Ident, Option<Class>)>,
    solved: Vec<Option<String>>,
}

impl Inference {
    fn fresh(&mut self) -> Class {
        self.parents.push(self.parents.len());
        self.parents.len() - 1
    }

    fn named(&mut self, name: Option<String>) -> Option<Class> {
        let name =
            name.filter(|name| syntax::is_primitive(name) && name.starts_with(['i', 'u']))?;
        let class = self.fresh();
        self.written.push((class, name));
        Some(class)
    }

    fn root(&self, mut class: Class) -> Class {
        while self.parents[class] != class {
            class = self.parents[class];
        }
        class
    }

    fn join(&mut self, a: Option<Class>, b: Option<Class>) -> Option<Class> {
        let (a, b) = (self.root(a?), self.root(b?));
        self.parents[a.max(b)] = a.min(b);
        Some(a.min(b))
    }

    /// The type of each class. One that plain Rust could not type is left to promotion.
    fn solve(&self) -> Vec<Option<String>> {
        let mut types = vec![Vec::new(); self.parents.len()];
        self.written.iter().for_each(|(class, name)| types[self.root(*class)].push(name));
        for &class in &self.negated {
            let names = &mut types[self.root(class)];
            if names.iter().any(|name| name.starts_with('u')) {
                names.clear();
            }
        }
        let agreed = |names: &Vec<&String>| {
            names
                .first()
                .filter(|first| names.iter().all(|name| name == *first))
                .map(|name| name.to_string())
        };
        let types: Vec<_> = types.iter().map(agreed).collect();
        (0..types.len()).map(|class| types[self.root(class)].clone()).collect()
    }

    fn declare(&mut self, pattern: &Pat, class: Option<Class>) {
        match pattern {
            Pat::Ident(name) if name.by_ref.is_none() && name.subpat.is_none() => {
                self.variables.push((name.ident.clone(), class))
            }
            Pat::Type(typed) => {
                let written = self.named(syntax::type_name(&typed.ty));
                self.join(written, class);
                self.declare(&typed.pat, written);
            }
            _ => self
                .variables
                .extend(syntax::bindings(pattern).iter().map(|name| (name.ident.clone(), None))),
        }
    }

    /// The class of each element of a tuple, or of any other expression alone.
    fn elements(&mut self, expr: &mut Expr) -> Vec<Option<Class>> {
        match expr {
            Expr::Tuple(tuple) if tuple.elems.len() > 1 => {
                tuple.elems.iter_mut().map(|element| self.class(element)).collect()
            }
            _ => vec![self.class(expr)],
        }
    }

    /// Visits `expr`, and returns its class if it is visibly an integer.
    fn class(&mut self, expr: &mut Expr) -> Option<Class> {
        match expr {
            Expr::Lit(syn::ExprLit { lit: Lit::Int(literal), .. }) => self.literal(literal),
            Expr::Paren(syn::ExprParen { expr, .. }) | Expr::Group(syn::ExprGroup { expr, .. }) => {
                self.class(expr)
            }
            Expr::Path(path) => match Vec::from_iter(&path.path.segments)[..] {
                [only] => self.variables.iter().rfind(|(name, _)| *name == only.ident)?.1,
                [ty, limit] if limit.ident == "MAX" || limit.ident == "MIN" => {
                    self.named(Some(ty.ident.to_string()))
                }
                _ => None,
            },
            Expr::Cast(cast) => {
                self.class(&mut cast.expr);
                self.named(syntax::type_name(&cast.ty))
            }
            Expr::Unary(unary) if !matches!(unary.op, UnOp::Deref(_)) => {
                let class = self.class(&mut unary.expr)?;
                self.negated.extend(matches!(unary.op, UnOp::Neg(_)).then_some(class));
                Some(class)
            }
            Expr::Binary(binary) => {
                let (left, right) = (self.class(&mut binary.left), self.class(&mut binary.right));
                match binary.op {
                    BinOp::Shl(_) | BinOp::Shr(_) => left,
                    BinOp::ShlAssign(_) | BinOp::ShrAssign(_) => None,
                    op => self.join(left, right).filter(|_| {
                        !syntax::is_comparison(&op) && !syntax::is_compound_assignment(&op)
                    }),
                }
            }
            Expr::Assign(assign) => {
                let (places, values) =
                    (self.elements(&mut assign.left), self.elements(&mut assign.right));
                if places.len() == values.len() {
                    places
                        .into_iter()
                        .zip(values)
                        .for_each(|(place, value)| _ = self.join(place, value));
                }
                None
            }
            _ => {
                self.other(expr);
                None
            }
        }
    }

    fn literal(&mut self, literal: &mut LitInt) -> Option<Class> {
        if !literal.suffix().is_empty() {
            return self.named(Some(literal.suffix().into()));
        }
        let class = self.fresh();
        if let Some(Some(suffix)) =
            self.solved.get(class).filter(|suffix| suffix.as_deref() != Some("i32"))
        {
            *literal = LitInt::new(&format!("{literal}_{suffix}"), literal.span());
        }
        Some(class)
    }

    /// The class of what a `for` loop yields.
    fn item(&mut self, header: &mut Expr) -> Option<Class> {
        match header {
            Expr::Paren(inner) => self.item(&mut inner.expr),
            Expr::MethodCall(call) if call.method == "rev" || call.method == "step_by" => {
                call.args.iter_mut().for_each(|argument| self.visit_expr_mut(argument));
                self.item(&mut call.receiver)
            }
            Expr::Range(syn::ExprRange { start: Some(start), end, .. }) => {
                let start = self.class(start);
                let end = end.as_mut().map_or(start, |end| self.class(end));
                self.join(start, end)
            }
            _ => self.class(header).and(None),
        }
    }

    fn other(&mut self, expr: &mut Expr) {
        let outer = self.variables.len();
        match expr {
            Expr::ForLoop(repeat) => {
                let item = self.item(&mut repeat.expr);
                self.declare(&repeat.pat, item);
                self.visit_block_mut(&mut repeat.body);
            }
            _ => visit_mut::visit_expr_mut(self, expr),
        }
        // What `if let` binds lasts until the end of the `if`.
        if !matches!(expr, Expr::Let(_)) {
            self.variables.truncate(outer);
        }
    }
}

impl VisitMut for Inference {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        self.class(expr);
    }

    fn visit_block_mut(&mut self, block: &mut Block) {
        let outer = self.variables.len();
        visit_mut::visit_block_mut(self, block);
        self.variables.truncate(outer);
    }

    fn visit_local_mut(&mut self, local: &mut syn::Local) {
        let classes = local.init.as_mut().map_or(Vec::new(), |init| {
            init.diverge.iter_mut().for_each(|(_, otherwise)| self.visit_expr_mut(otherwise));
            self.elements(&mut init.expr)
        });
        match (&local.pat, &classes[..]) {
            (Pat::Tuple(tuple), [_, _, ..]) if tuple.elems.len() == classes.len() => {
                tuple
                    .elems
                    .iter()
                    .zip(classes)
                    .for_each(|(pattern, class)| self.declare(pattern, class));
            }
            (pattern, &[class]) => self.declare(pattern, class),
            (pattern, _) => self.declare(pattern, None),
        }
    }

    fn visit_pat_mut(&mut self, pattern: &mut Pat) {
        self.variables
            .extend(syntax::bindings(pattern).iter().map(|name| (name.ident.clone(), None)));
    }

    fn visit_item_mut(&mut self, _: &mut syn::Item) {}

    fn visit_type_mut(&mut self, _: &mut syn::Type) {}
}
