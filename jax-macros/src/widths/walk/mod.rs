//! Finds which integers of a desugared body have one type.
//!
//! It sees through variables, branches, exits, the closures that a `let` names, and the expressions
//! of `forms`. Any other is a value that Rust types for itself.

mod forms;

use std::collections::HashMap;

use syn::visit::{self, Visit};
use syn::{Block, Expr, ExprClosure, Ident, Lifetime, Pat, Stmt};

use super::unify::{Constraints, Type, Value};
use crate::analysis::Node;
use crate::syntax::{self, without_parentheses};

pub fn constraints(parameters: &[Pat], body: &Expr) -> Constraints {
    let mut passed = Passed(Vec::new());
    passed.visit_expr(body);
    let mut walk = Walk {
        passed,
        found: Constraints::default(),
        variables: Vec::new(),
        targets: Vec::new(),
        body: Node::of(body),
        seen: HashMap::new(),
    };
    parameters.iter().for_each(|pattern| walk.declare(pattern, Type::Unknown));
    walk.expr(body);
    walk.found
}

struct Walk<'a> {
    found: Constraints,
    /// The variables in scope, innermost last.
    variables: Vec<(&'a Ident, Variable<'a>)>,
    targets: Vec<Target<'a>>,
    /// The body of the innermost function or closure.
    body: Node,
    /// The literals and values so far, since a closure is walked again at its first call.
    seen: HashMap<Node, Type>,
    passed: Passed<'a>,
}

/// The names that are used other than by calling them.
struct Passed<'a>(Vec<&'a Ident>);

impl<'a> Visit<'a> for Passed<'a> {
    fn visit_expr(&mut self, expr: &'a Expr) {
        match expr {
            Expr::Path(path) => self.0.extend(path.path.get_ident()),
            Expr::Call(call) if matches!(*call.func, Expr::Path(_)) => {
                call.args.iter().for_each(|argument| self.visit_expr(argument));
            }
            _ => visit::visit_expr(self, expr),
        }
    }
}

#[derive(Clone)]
enum Variable<'a> {
    Typed(Type),
    Deferred,
    Uncalled(&'a ExprClosure),
    /// A closure's parameters, as a tuple, and its result.
    Called(Type, Type),
}

/// What an exit can leave, with the type of the values that exits have given it.
struct Target<'a> {
    exit: Exit,
    label: Option<&'a Lifetime>,
    ty: Type,
}

#[derive(Clone, Copy, PartialEq)]
enum Exit {
    Return,
    Break,
    LabelledBreak,
}

impl<'a> Walk<'a> {
    fn named(&mut self, name: Option<String>) -> Type {
        match name.filter(|name| syntax::is_primitive(name) && name.starts_with(['i', 'u'])) {
            Some(name) => Type::Integer(self.found.fresh(Some(name))),
            None => Type::Unknown,
        }
    }

    /// The type of a value for which `ty` is written.
    fn ascribed(&mut self, ty: &syn::Type, value: Type) -> Type {
        let written = self.named(syntax::type_name(ty));
        self.found.unify(written.clone(), value.detached());
        written
    }

    fn declare(&mut self, pattern: &'a Pat, ty: Type) {
        match (pattern, ty.detached()) {
            (Pat::Ident(name), ty) if name.subpat.is_none() => {
                match name.mutability {
                    Some(_) => self.found.mark_liftable(&ty),
                    None => self.found.mark(&ty, |class| class.is_liftable = true),
                }
                self.variables.push((&name.ident, Variable::Typed(ty)));
            }
            (Pat::Type(typed), ty) => {
                let ty = self.ascribed(&typed.ty, ty);
                self.declare(&typed.pat, ty);
            }
            (Pat::Paren(inner), ty) => self.declare(&inner.pat, ty),
            (Pat::Reference(inner), ty) => self.declare(&inner.pat, ty),
            (Pat::Guard(guarded), ty) => {
                self.declare(&guarded.pat, ty);
                self.expr(&guarded.guard);
            }
            (Pat::Tuple(tuple), Type::Tuple(parts)) if tuple.elems.len() == parts.len() => {
                tuple.elems.iter().zip(parts).for_each(|(pattern, ty)| self.declare(pattern, ty));
            }
            (Pat::TupleStruct(some), Type::Many(item)) if some.path.is_ident("Some") => {
                some.elems.iter().for_each(|pattern| self.declare(pattern, (*item).clone()));
            }
            (Pat::Slice(slice), Type::Many(item)) => {
                slice.elems.iter().for_each(|pattern| self.declare(pattern, (*item).clone()));
            }
            (_, ty) => {
                if !syntax::bindings(pattern).is_empty() {
                    self.found.lost(&[ty]);
                }
                let unknown =
                    |name: &'a syn::PatIdent| (&name.ident, Variable::Typed(Type::Unknown));
                self.variables.extend(syntax::bindings(pattern).into_iter().map(unknown));
            }
        }
    }

    /// The position of the variable that `expr` names.
    fn variable(&self, expr: &Expr) -> Option<usize> {
        let Expr::Path(path) = without_parentheses(expr) else { return None };
        self.variables.iter().rposition(|(name, _)| path.path.is_ident(*name))
    }

    fn with_own_names<T>(&mut self, visit: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.variables.len();
        let result = visit(self);
        self.variables.truncate(outer);
        result
    }

    /// The type of a value that comes from either of two paths.
    fn either(&mut self, a: Type, b: Type) -> Type {
        self.found.mark_liftable(&a);
        self.found.mark_liftable(&b);
        self.found.unify(a, b)
    }

    /// The type of what `visit` walks, or of the exits from it.
    fn target(
        &mut self,
        exit: Exit,
        label: Option<&'a syn::Label>,
        visit: impl FnOnce(&mut Self) -> Type,
    ) -> Type {
        self.targets.push(Target { exit, label: label.map(|label| &label.name), ty: Type::Never });
        let own = self.with_own_names(visit);
        match self.targets.pop().expect("it was pushed above").ty {
            Type::Never => own,
            left => self.either(left, own),
        }
    }

    fn leave(&mut self, value: Option<&'a Expr>, is_target: impl Fn(&Target) -> bool) -> Type {
        if let Some(value) = value.map(|value| self.expr(value))
            && let Some(position) = self.targets.iter().rposition(is_target)
        {
            self.targets[position].ty = self.either(self.targets[position].ty.clone(), value);
        }
        Type::Never
    }

    fn expr(&mut self, expr: &'a Expr) -> Type {
        let node = Node::of(expr);
        if let (Expr::Lit(_), Some(known)) = (expr, self.seen.get(&node)) {
            return known.clone();
        }
        match self.form(expr) {
            Type::Unknown => {
                let (values, body) = (&mut self.found.values, self.body);
                let new = || {
                    values.push(Value { node, body, is_borrowed: false });
                    Type::Of(values.len() - 1)
                };
                self.seen.entry(node).or_insert_with(new).clone()
            }
            ty => ty,
        }
    }

    /// Whether a closure may be coerced to a `fn`, which it cannot be if it captures a tie.
    fn may_become_pointer(&self, name: &Ident, closure: &ExprClosure) -> bool {
        let parameters: Vec<_> = closure.inputs.iter().flat_map(syntax::bindings).collect();
        let is_captured = |word: &Ident| {
            parameters.iter().all(|parameter| parameter.ident != *word)
                && self.variables.iter().any(|(outer, _)| *outer == word)
        };
        self.passed.0.contains(&name) && !syntax::mentions_any(&closure.body, &is_captured)
    }

    /// A closure has one type, so its first call says what its parameters are.
    fn call_closure(&mut self, position: usize, arguments: Vec<Type>) -> Type {
        let given = Type::Tuple(arguments.clone());
        match self.variables[position].1.clone() {
            Variable::Uncalled(closure) => {
                let later = self.variables.split_off(position);
                let result = self.closure(closure, arguments).detached();
                self.variables.extend(later);
                self.variables[position].1 = Variable::Called(given.detached(), result.clone());
                result
            }
            Variable::Called(parameters, result) => {
                self.found.unify(parameters, given.detached());
                result
            }
            _ => self.found.lost(&arguments),
        }
    }

    fn closure(&mut self, closure: &'a ExprClosure, arguments: Vec<Type>) -> Type {
        let around = std::mem::replace(&mut self.body, Node::of(&*closure.body));
        let result = self.target(Exit::Return, None, |this| {
            let arguments = arguments.into_iter().chain(std::iter::repeat(Type::Unknown));
            closure.inputs.iter().zip(arguments).for_each(|(input, ty)| this.declare(input, ty));
            this.expr(&closure.body)
        });
        self.body = around;
        match &closure.output {
            syn::ReturnType::Type(_, ty) => self.ascribed(ty, result),
            syn::ReturnType::Default => result,
        }
    }

    fn control(&mut self, expr: &'a Expr) -> Type {
        match expr {
            Expr::Block(block) => {
                let visit = |this: &mut Self| this.block(&block.block);
                return self.target(Exit::LabelledBreak, block.label.as_ref(), visit);
            }
            Expr::If(branch) => {
                let first = self.with_own_names(|this| {
                    this.expr(&branch.cond);
                    this.block(&branch.then_branch)
                });
                if let Some((_, other)) = &branch.else_branch {
                    let second = self.expr(other);
                    return self.either(first, second);
                }
            }
            Expr::Match(choice) => {
                let matched = self.expr(&choice.expr);
                return choice.arms.iter().fold(Type::Never, |others, arm| {
                    let own = self.with_own_names(|this| {
                        this.declare(&arm.pat, matched.clone());
                        this.expr(&arm.body)
                    });
                    self.either(others, own)
                });
            }
            Expr::Let(binding) => {
                let ty = self.expr(&binding.expr);
                self.declare(&binding.pat, ty);
            }
            Expr::Loop(repeat) => {
                return self.target(Exit::Break, repeat.label.as_ref(), |this| {
                    this.block(&repeat.body);
                    Type::Never
                });
            }
            Expr::While(repeat) => self.with_own_names(|this| {
                this.expr(&repeat.cond);
                this.block(&repeat.body);
            }),
            Expr::ForLoop(repeat) => {
                let item = self.expr(&repeat.expr).item();
                if syntax::is_counting(&repeat.expr) {
                    self.found.mark(&item, |class| class.is_variable = true);
                }
                self.with_own_names(|this| {
                    this.declare(&repeat.pat, item);
                    this.block(&repeat.body);
                });
            }
            Expr::Break(exit) => {
                return self.leave(exit.expr.as_deref(), |target| match &exit.label {
                    Some(label) => target.label.is_some_and(|own| own.ident == label.ident),
                    None => target.exit == Exit::Break,
                });
            }
            Expr::Return(exit) => {
                return self.leave(exit.expr.as_deref(), |target| target.exit == Exit::Return);
            }
            Expr::Continue(_) => return Type::Never,
            Expr::Closure(closure) => {
                let result = self.closure(closure, Vec::new());
                return self.found.lost(&[result]);
            }
            Expr::Const(_) => {}
            _ => visit::visit_expr(self, expr),
        }
        Type::Unknown
    }

    fn block(&mut self, block: &'a Block) -> Type {
        let tail = self.with_own_names(|this| {
            block.stmts.iter().fold(Type::Unknown, |_, statement| match statement {
                Stmt::Expr(expr, None) => this.expr(expr),
                _ => {
                    this.visit_stmt(statement);
                    Type::Unknown
                }
            })
        });
        if syntax::block_diverges(block) { Type::Never } else { tail }
    }
}

impl<'a> Visit<'a> for Walk<'a> {
    fn visit_expr(&mut self, expr: &'a Expr) {
        self.expr(expr);
    }

    fn visit_block(&mut self, block: &'a Block) {
        self.block(block);
    }

    fn visit_local(&mut self, local: &'a syn::Local) {
        let value = local.init.as_ref().map(|init| {
            init.diverge.iter().for_each(|(_, otherwise)| self.visit_expr(otherwise));
            (&*init.expr, self.expr(&init.expr))
        });
        match (&local.pat, value) {
            (Pat::Ident(name), None) => self.variables.push((&name.ident, Variable::Deferred)),
            (Pat::Ident(name), Some((Expr::Closure(closure), _)))
                if !self.may_become_pointer(&name.ident, closure) =>
            {
                self.variables.push((&name.ident, Variable::Uncalled(closure)));
            }
            (pattern, value) => self.declare(pattern, value.map_or(Type::Unknown, |(_, ty)| ty)),
        }
    }

    fn visit_macro(&mut self, mac: &'a syn::Macro) {
        for (name, variable) in &self.variables {
            if let Variable::Typed(ty) = variable
                && syntax::mentions_any(&mac.tokens, &|word| word == *name)
            {
                self.found.lost(std::slice::from_ref(ty));
            }
        }
    }

    fn visit_item(&mut self, _: &'a syn::Item) {}

    fn visit_type(&mut self, _: &'a syn::Type) {}

    fn visit_path(&mut self, _: &'a syn::Path) {}

    fn visit_attribute(&mut self, _: &'a syn::Attribute) {}
}
