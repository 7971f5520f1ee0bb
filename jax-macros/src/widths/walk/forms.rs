//! The types of literals, operators, tuples, collections, `Option`s and references.

use syn::{BinOp, Expr, Lit, Member, UnOp};

use super::{Variable, Walk};
use crate::analysis::Node;
use crate::syntax;
use crate::widths::unify::{Literal, Type};

impl<'a> Walk<'a> {
    pub(super) fn form(&mut self, expr: &'a Expr) -> Type {
        match expr {
            Expr::Lit(syn::ExprLit { lit: Lit::Int(literal), .. }) => {
                if !literal.suffix().is_empty() {
                    return self.named(Some(literal.suffix().into()));
                }
                let (class, node, body) = (self.found.fresh(None), Node::of(expr), self.body);
                self.found.literals.push(Literal {
                    class,
                    span: literal.span(),
                    digits: node,
                    signed: node,
                    body,
                });
                self.seen.entry(node).or_insert(Type::Integer(class)).clone()
            }
            Expr::Path(path) => {
                match (self.variable(expr), &Vec::from_iter(&path.path.segments)[..]) {
                    (Some(position), _) => match &self.variables[position].1 {
                        Variable::Typed(ty) => ty.clone(),
                        _ => Type::Unknown,
                    },
                    (_, [.., ty, limit]) if limit.ident == "MAX" || limit.ident == "MIN" => {
                        self.named(Some(ty.ident.to_string()))
                    }
                    (_, [_, bits]) if bits.ident == "BITS" && syntax::is_literal(expr) => {
                        self.named(Some("u32".into()))
                    }
                    (_, [only]) if only.ident == "None" => Type::many(Type::Never),
                    _ => Type::Unknown,
                }
            }
            Expr::Paren(syn::ExprParen { expr, .. }) | Expr::Group(syn::ExprGroup { expr, .. }) => {
                match self.expr(expr) {
                    Type::Of(_) => Type::Unknown,
                    ty => ty,
                }
            }
            Expr::Cast(cast) => {
                self.expr(&cast.expr);
                let name = syntax::type_name(&cast.ty);
                let ty = self.named(name.clone());
                let is_dtype =
                    |name: &String| matches!(ty, Type::Integer(_)) && !name.ends_with("128");
                self.found.casts.extend(name.filter(is_dtype));
                ty
            }
            Expr::Unary(unary) => {
                let ty = self.expr(&unary.expr).detached();
                if let Type::Integer(class) = ty {
                    self.found.class_mut(class).is_negated |= matches!(unary.op, UnOp::Neg(_));
                    let last = self.found.literals.last_mut();
                    if let Some(literal) = last.filter(|last| last.signed == Node::of(&*unary.expr))
                    {
                        literal.signed = Node::of(expr);
                    }
                }
                ty
            }
            Expr::Binary(binary) => self.binary(binary),
            Expr::Assign(assign) => {
                let value = self.expr(&assign.right);
                self.assign(&assign.left, value);
                Type::Unknown
            }
            _ => self.container(expr),
        }
    }

    fn binary(&mut self, syn::ExprBinary { left, op, right, .. }: &'a syn::ExprBinary) -> Type {
        let types = [self.expr(left), self.expr(right)];
        let is_native = |side, ty: &Type| matches!(ty, Type::Of(_)) || syntax::is_literal(side);
        let are_native = is_native(left, &types[0]) && is_native(right, &types[1]);
        let has_value = types.iter().any(|ty| matches!(ty, Type::Of(_)));
        let [a, b] = types;
        match op {
            BinOp::And(_) | BinOp::Or(_) | BinOp::ShlAssign(_) | BinOp::ShrAssign(_) => {}
            BinOp::Shl(_) | BinOp::Shr(_) if are_native && !matches!(b, Type::Of(_)) => {
                return a.detached();
            }
            // The count may make an array of a value whose type is still its own.
            BinOp::Shl(_) | BinOp::Shr(_) => {
                self.found.mark_liftable(&a);
                return a.hidden();
            }
            _ if are_native && has_value => {}
            _ if syntax::is_comparison(op) => self.compare([(left, a), (right, b)]),
            _ if syntax::is_compound_assignment(op) => drop(self.found.unify(a.detached(), b)),
            _ => return self.found.unify(a, b),
        }
        Type::Unknown
    }

    fn compare(&mut self, sides: [(&Expr, Type); 2]) {
        for (side, ty) in &sides {
            if let &Type::Of(value) = ty {
                let value = &mut self.found.values[value];
                value.is_borrowed = value.node == Node::of(*side);
            }
        }
        let [(_, a), (_, b)] = sides;
        self.found.unify(a, b);
    }

    fn assign(&mut self, place: &'a Expr, value: Type) {
        match (place, self.variable(place), value) {
            (Expr::Tuple(places), _, Type::Tuple(values)) if places.elems.len() == values.len() => {
                places
                    .elems
                    .iter()
                    .zip(values)
                    .for_each(|(place, value)| self.assign(place, value));
            }
            (_, Some(position), value)
                if matches!(self.variables[position].1, Variable::Deferred) =>
            {
                self.found.mark_liftable(&value);
                self.variables[position].1 = Variable::Typed(value.detached());
            }
            (_, _, value) => {
                let place = self.expr(place).detached();
                self.found.unify(place, value);
            }
        }
    }

    fn container(&mut self, expr: &'a Expr) -> Type {
        match expr {
            Expr::Tuple(tuple) => {
                Type::Tuple(tuple.elems.iter().map(|part| self.expr(part)).collect())
            }
            Expr::Field(field) => match (self.expr(&field.base).detached(), &field.member) {
                (Type::Tuple(parts), Member::Unnamed(at)) => {
                    parts.into_iter().nth(at.index as usize).unwrap_or(Type::Unknown)
                }
                _ => Type::Unknown,
            },
            // Rust gives the elements one type, whatever this pass makes of them.
            Expr::Array(array) => {
                Type::many(array.elems.iter().fold(Type::Never, |others, item| {
                    let item = self.expr(item).detached();
                    self.found.unify(others, item)
                }))
            }
            Expr::Repeat(repeat) => Type::many(self.expr(&repeat.expr).detached()),
            Expr::Index(index) => match (self.expr(&index.expr), self.expr(&index.index)) {
                (base, Type::Integer(_) | Type::Like(_)) => base.item(),
                (base, _) => self.found.lost(&[base]),
            },
            Expr::Reference(reference) if self.is_promotable(&reference.expr) => Type::Unknown,
            Expr::Reference(reference) => self.expr(&reference.expr).detached(),
            Expr::Range(range) => {
                let bounds = range.start.iter().chain(&range.end);
                Type::many(bounds.fold(Type::Never, |start, bound| {
                    let ty = self.expr(bound);
                    // The bounds promote each other, so a bare number needs no tie to the other.
                    if !syntax::is_literal(bound) {
                        self.found.mark_liftable(&ty);
                    }
                    self.found.unify(start, ty).hidden()
                }))
            }
            Expr::MethodCall(call) => self.method_call(call),
            Expr::Call(call) => self.call(expr, call),
            Expr::Struct(literal) => {
                let values =
                    literal.fields.iter().map(|field| &field.expr).chain(literal.rest.as_deref());
                let types: Vec<_> = values.map(|value| self.expr(value)).collect();
                self.found.lost(&types)
            }
            _ => self.control(expr),
        }
    }

    /// Whether Rust may promote `expr` to a static when it is borrowed, which a tie would prevent.
    fn is_promotable(&self, expr: &Expr) -> bool {
        !syntax::contains(expr, &|inner| match inner {
            Expr::Path(_) => self.variable(inner).is_some(),
            Expr::Call(_) => syntax::parsed_macro(inner).is_some(),
            Expr::Closure(_) | Expr::If(_) | Expr::Match(_) | Expr::MethodCall(_) => true,
            Expr::Block(_) | Expr::ForLoop(_) | Expr::Loop(_) | Expr::While(_) => true,
            _ => false,
        })
    }

    fn receiver(&mut self, call: &'a syn::ExprMethodCall) -> Type {
        let is_compound = syntax::contains(&call.receiver, &|inner| {
            matches!(inner, Expr::Array(_) | Expr::Call(_) | Expr::Repeat(_) | Expr::Tuple(_))
        });
        let may_borrow = !matches!(&*call.method.to_string(), "clone" | "into_iter" | "map");
        if is_compound && may_borrow && self.is_promotable(&call.receiver) {
            return Type::Unknown;
        }
        self.expr(&call.receiver).detached()
    }

    fn method_call(&mut self, call: &'a syn::ExprMethodCall) -> Type {
        let receiver = self.receiver(call);
        let mut arguments: Vec<_> = call.args.iter().map(|argument| self.expr(argument)).collect();
        let is_integer = matches!(receiver, Type::Integer(_) | Type::Like(_));
        let is_many = matches!(receiver, Type::Many(_));
        match (&*call.method.to_string(), arguments.len()) {
            ("clone", 0) => receiver,
            ("abs" | "pow", _) if is_integer => receiver,
            ("clamp", _) if is_integer => {
                arguments.into_iter().fold(receiver, |ty, bound| self.found.unify(ty, bound))
            }
            (
                "cloned" | "copied" | "into_iter" | "iter" | "rev" | "skip" | "step_by" | "take",
                _,
            ) if is_many => receiver,
            ("map", 1) if let (true, Expr::Closure(closure)) = (is_many, &call.args[0]) => {
                Type::many(self.closure(closure, vec![receiver.item()]).detached())
            }
            ("expect" | "unwrap", _) => receiver.item(),
            ("unwrap_or", 1) => self.found.unify(receiver.item(), arguments.remove(0).detached()),
            ("enumerate", 0) => {
                Type::many(Type::Tuple(vec![self.named(Some("usize".into())), receiver.item()]))
            }
            ("zip", 1) => {
                Type::many(Type::Tuple(vec![receiver.item(), arguments.remove(0).item()]))
            }
            // No Rust integer has these.
            ("maximum" | "minimum", _) if is_integer => Type::Unknown,
            ("at" | "get", _) => self.found.lost(&[receiver]),
            _ => self.found.lost(&[&[receiver][..], &arguments].concat()),
        }
    }

    fn call(&mut self, expr: &'a Expr, call: &'a syn::ExprCall) -> Type {
        self.expr(&call.func);
        let arguments: Vec<_> = call.args.iter().map(|argument| self.expr(argument)).collect();
        let invoked = syntax::parsed_macro(expr).map(|(mac, _)| mac);
        let name = invoked.map(syntax::macro_name);
        let is_some = matches!(&*call.func, Expr::Path(function) if function.path.is_ident("Some"));
        match (name.as_deref().map(|name| name.trim_start_matches("debug_")), &arguments[..]) {
            _ if invoked.is_some_and(syntax::is_panic) => Type::Never,
            (Some("vec"), [items]) => items.clone().detached(),
            (Some("assert_eq" | "assert_ne"), [a, b, ..]) => {
                self.compare([(&call.args[0], a.clone()), (&call.args[1], b.clone())]);
                Type::Unknown
            }
            (None, [value]) if is_some => Type::many(value.clone()),
            _ if invoked.is_some() || is_of_library(&call.func) => Type::Unknown,
            _ => match self.variable(&call.func) {
                Some(position) => self.call_closure(position, arguments),
                None => self.found.lost(&arguments),
            },
        }
    }
}

/// Whether `function` is one of the library's, which Rust infers nothing through.
fn is_of_library(function: &Expr) -> bool {
    let Expr::Path(syn::ExprPath { path, .. }) = function else { return false };
    let modules = ["Array", "fft", "jax", "jnp", "lax", "linalg", "nn", "random", "special"];
    path.segments.len() > 1 && modules.iter().any(|module| path.segments[0].ident == module)
}
