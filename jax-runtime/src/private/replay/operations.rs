//! Calls, methods and operators of the library, and the rules of those that compute.

use super::Replay;
use super::element::{Element, Gives};
use super::lookup::{Callee, Declaration};
use super::table::{self, Rule};
use super::value::{Form, Group, Items, Shape, Type, Value};
use crate::dtype::{Kind, join};
use crate::rules::{Conflict, UNKNOWN};

impl Replay<'_> {
    /// `name(arguments)` or `module::name(arguments)`.
    #[track_caller]
    pub const fn function<const N: usize>(
        &mut self,
        callee: Callee,
        name: &str,
        arguments: [Value; N],
    ) -> Value {
        if let Callee::In(_, library, module) = callee
            && let Some(rule) = library.rule(module, name)
        {
            return self.operation(rule, name, &arguments);
        }
        self.call(callee.declaration(), name, &arguments)
    }

    /// A method, whose receiver is the first of `arguments`.
    #[track_caller]
    pub const fn method(
        &mut self,
        declaration: Option<&'static Declaration>,
        name: &str,
        arguments: &[Value],
    ) -> Value {
        let receiver = arguments[0];
        match (declaration, receiver.0) {
            (Some(_), _) => return self.call(declaration, name, arguments),
            (None, Form::Unknown) => return receiver,
            (None, _) => {}
        }
        match (receiver.0, table::method(name), arguments) {
            (Form::Array(_), Some(rule), _)
            | (
                Form::Group(Group::Rows, _),
                Some(rule @ (Rule::Rows | Rule::Zip | Rule::Enumerate)),
                _,
            ) => self.operation(rule, name, arguments),
            (Form::Array(_), None, [_]) if matches!(name.as_bytes(), b"clone") => receiver,
            // Rust's floats have these methods too.
            (Form::Scalar(element), Some(Rule::Elementwise(Gives::Inexact)), [_])
                if element.is_of(Kind::Float) =>
            {
                receiver
            }
            (Form::Group(Group::Place, items), _, [_, _]) if table::is_update(name) => {
                let (x, part) = (self.values[items.start].ty(), self.values[items.start + 1]);
                self.broadcast(part.ty().shape, arguments[1].ty().shape);
                self.report(name, &[part, arguments[1]]);
                let is_settled = matches!(x.element, Element::Exact(_));
                Type::new(if is_settled { x.element } else { Element::Unknown }, x.shape).value()
            }
            _ => Value::UNKNOWN,
        }
    }

    /// [`Self::method`] of a value that is no part of an argument. The compiler takes far longer
    /// over a call that borrows its operands.
    #[track_caller]
    pub const fn plain_method<const N: usize>(
        &mut self,
        name: &str,
        arguments: [Value; N],
    ) -> Value {
        self.method(None, name, &arguments)
    }

    /// A `let mut` after one of its methods was called, which may have changed it.
    pub const fn after_method(&mut self, receiver: Value, name: &str) -> Value {
        let only_reads = table::method(name).is_some()
            || matches!(name.as_bytes(), b"clone" | b"ndim" | b"size" | b"dtype");
        if receiver.is_array() && only_reads { receiver } else { Value::UNKNOWN }
    }

    /// `-value` or `!value`.
    pub const fn unary(&mut self, symbol: &str, value: Value) -> Value {
        match value.0 {
            Form::Integer(integer) if matches!(symbol.as_bytes(), b"-") => Value::integer(-integer),
            Form::Array(_) | Form::Scalar(_) | Form::Integer(_) | Form::Length(_) => value.lifted(),
            _ => Value::UNKNOWN,
        }
    }

    /// With an operand of unknown type, an operator may be the user's own.
    #[track_caller]
    pub const fn binary(&mut self, symbol: &str, first: Value, last: Value) -> Value {
        let (Some(a), Some(b)) = (first.operand(), last.operand()) else { return Value::UNKNOWN };
        let gives = table::operator(symbol);
        if matches!(first.0, Form::Array(_)) || matches!(last.0, Form::Array(_)) {
            let result = Type {
                element: a.element.promote(b.element).giving(gives),
                shape: self.broadcast(a.shape, b.shape),
                is_computed: a.is_computed || b.is_computed || matches!(gives, Gives::Bool),
            };
            self.report(symbol, &[first, last]);
            return Value(Form::Array(result));
        }
        let exact = match (symbol.as_bytes(), first.0, last.0) {
            (b"+", Form::Integer(a), Form::Integer(b)) => a.checked_add(b),
            (b"-", Form::Integer(a), Form::Integer(b)) => a.checked_sub(b),
            (b"*", Form::Integer(a), Form::Integer(b)) => a.checked_mul(b),
            (b"/", Form::Integer(a), Form::Integer(b)) => a.checked_div(b),
            _ => None,
        };
        match exact {
            Some(integer) if integer.unsigned_abs() < 1 << 64 => Value::integer(integer),
            _ => Value(Form::Scalar(a.element.promote(b.element).giving(gives))),
        }
    }

    /// `value as target`.
    pub const fn cast(&mut self, value: Value, target: &str) -> Value {
        let Form::DType(dtype) = table::dtype(target.as_bytes()).0 else { return Value::UNKNOWN };
        // A number or a weak scalar stays weak.
        let of_scalar = match Element::requested(dtype) {
            Element::Exact(dtype) => Element::loose(dtype),
            other => other,
        };
        match value.0 {
            Form::Array(x) if x.may_spread() => Type::new(of_scalar, x.shape).value(),
            Form::Array(x) => Type::new(Element::requested(dtype), x.shape).value(),
            Form::Integer(integer)
                if dtype.is_integer()
                    && *dtype.integer_range().start() <= integer
                    && integer <= *dtype.integer_range().end() =>
            {
                value
            }
            Form::Length(_) if dtype.is_integer() && dtype.size() == 8 => value,
            Form::Integer(_) | Form::Length(_) | Form::Scalar(_) => Value(Form::Scalar(of_scalar)),
            _ => Value::UNKNOWN,
        }
    }

    #[track_caller]
    pub(super) const fn operation(&mut self, rule: Rule, name: &str, arguments: &[Value]) -> Value {
        // Rust reports a call with the wrong number of arguments.
        let (first, second, third) = match *arguments {
            [] => return Value::UNKNOWN,
            [first] => (first, Value::UNKNOWN, Value::UNKNOWN),
            [first, second] => (first, second, Value::UNKNOWN),
            [first, second, third, ..] => (first, second, third),
        };
        let (x, y) = (first.ty(), second.ty());
        let result = match rule {
            Rule::Elementwise(gives) => self.elementwise(gives, arguments).value(),
            Rule::Strict(gives) => {
                self.require_alike(x, y);
                self.elementwise(gives, arguments).value()
            }
            Rule::Where => {
                let chosen = self.elementwise(Gives::Same, &[second, third]);
                Type::new(chosen.element, self.broadcast(x.shape, chosen.shape)).value()
            }
            Rule::Like(gives) => Type::new(x.element.giving(gives), x.shape).value(),
            Rule::Along(gives) => {
                self.reduce(x.shape, second);
                Type::new(x.element.giving(gives), x.shape).value()
            }
            Rule::Reduce(gives) => {
                Type { element: x.element.giving(gives), shape: self.reduce(x.shape, second), ..x }
                    .value()
            }
            Rule::Matmul | Rule::Dot | Rule::Outer => {
                Type::new(x.element.promote(y.element), self.product(rule, x.shape, y.shape))
                    .value()
            }
            Rule::Solve => match (x.shape.lengths(), y.shape.lengths()) {
                (&[rows, columns], &[given] | &[given, _])
                    if !x.shape.is_open && !y.shape.is_open =>
                {
                    self.solver.equal(rows, columns);
                    self.solver.equal(rows, given);
                    Type::new(Element::Unknown, y.shape).value()
                }
                _ => Type::UNKNOWN.value(),
            },
            Rule::AsType => Type::new(requested(second, Element::Unknown), x.shape).value(),
            Rule::Zeros => {
                let default =
                    if arguments.len() == 1 { Element::Of(Kind::Float) } else { Element::Unknown };
                Type::new(requested(second, default), self.lengths(first).0).value()
            }
            Rule::Full => Type::new(y.element, self.lengths(first).0).value(),
            Rule::Sample => {
                let is_pair = matches!(second.0, Form::Group(Group::List, Items { count: 2, .. }));
                let may_have_dtype = is_pair && self.position(second, 1).operand().is_none();
                match self.lengths(second).0 {
                    shape if shape.is_open || may_have_dtype => Type::UNKNOWN.value(),
                    shape => Type::new(Element::Of(Kind::Float), shape).value(),
                }
            }
            Rule::Eye => created(Kind::Float, &[first.length(), first.length()]),
            Rule::Arange if x.element.is_of(Kind::Integer) => {
                created(Kind::Integer, &[first.length()])
            }
            Rule::Arange => Type::new(Element::Unknown, Shape::new(&[UNKNOWN], false)).value(),
            Rule::Linspace if x.shape.is_scalar() && y.shape.is_scalar() => {
                Type::new(Element::Unknown, Shape::new(&[third.length()], false)).value()
            }
            Rule::Linspace => Type::UNKNOWN.value(),
            Rule::OneHot => {
                self.solver.extend(x.shape.lengths());
                self.solver.push(second.length());
                Type::new(Element::Of(Kind::Float), self.shape(x.shape.is_open)).value()
            }
            _ => self.layout(rule, first, second, third),
        };
        self.report(name, arguments);
        result
    }

    const fn elementwise(&mut self, gives: Gives, operands: &[Value]) -> Type {
        let [first, others @ ..] = operands else { return Type::UNKNOWN };
        let (first, mut others) = (first.ty(), others);
        let mut result = first;
        while let [next, rest @ ..] = others {
            let next = next.ty();
            others = rest;
            result.element = result.element.promote(next.element);
            result.shape = self.broadcast(result.shape, next.shape);
            result.is_computed |= next.is_computed;
        }
        result.element = match gives {
            Gives::Numeric if first.element.is_of(Kind::Bool) => Element::Unknown,
            _ => result.element.giving(gives),
        };
        result.is_computed |= matches!((gives, operands), (Gives::Bool, [_, _]));
        result
    }

    pub(super) const fn broadcast(&mut self, a: Shape, b: Shape) -> Shape {
        match (a, b) {
            (other, Shape { rank: 0, is_open: false, .. })
            | (Shape { rank: 0, is_open: false, .. }, other) => return other,
            (
                Shape { rank: ..=2, lengths: [a0, a1, ..], .. },
                Shape { lengths: [b0, b1, ..], .. },
            ) if a.rank == b.rank && a0 == b0 && (a.rank < 2 || a1 == b1) && !b.is_open => {
                return a;
            }
            _ if a.rank == b.rank => self.solver.broadcast(a.lengths(), b.lengths()),
            _ => self.solver.broadcast(a.padded(b.rank).lengths(), b.padded(a.rank).lengths()),
        }
        self.shape(a.is_open || b.is_open)
    }

    /// The rule of `lax`.
    const fn require_alike(&mut self, x: Type, y: Type) {
        if let (Some(a), Some(b)) = (x.element.most_yielding(), y.element.most_yielding()) {
            let common = join(a, b, false).dtype;
            if !a.passes_for(common) || !b.passes_for(common) {
                self.solver.refuse(Conflict::DTypes);
            }
        }
        let (a, b) = (x.shape, y.shape);
        if !a.is_open && !b.is_open && a.rank != b.rank && a.rank > 0 && b.rank > 0 {
            self.solver.refuse(Conflict::Ranks(a.rank, b.rank));
        }
    }

    const fn product(&mut self, rule: Rule, x: Shape, y: Shape) -> Shape {
        match rule {
            Rule::Outer => return Shape::new(&[self.size(x), self.size(y)], false),
            Rule::Dot if x.is_scalar() || y.is_scalar() => return self.broadcast(x, y),
            Rule::Dot if x.rank == 0 => return Shape::UNKNOWN,
            _ => {}
        }
        // An open shape that may be a vector or a matrix has no one rule.
        let mut x = if x.rank == 0 { x.padded(1) } else { x };
        if (y.is_open && y.rank < 2) || (x.is_open && x.rank < 2 && (y.is_open || y.rank > 2)) {
            return Shape::UNKNOWN;
        }
        let (left, right) = self.solver.inner_axes(x.lengths(), y.lengths());
        match (self.solver.conflict, y) {
            (Some(_), _) => return Shape::UNKNOWN,
            (None, Shape { rank: 1, is_open: false, .. }) => return Shape { rank: left, ..x },
            (None, Shape { rank: 2, is_open: false, lengths: [_, columns, ..] }) => {
                x.lengths[left] = columns;
                return x;
            }
            (None, _) => {}
        }
        let is_batched = matches!(rule, Rule::Matmul) && x.rank > 1 && (y.rank > 2 || y.is_open);
        if is_batched {
            let rank = if x.rank > y.rank { x.rank } else { y.rank };
            let (x, y) = (x.padded(rank), y.padded(rank));
            let (x_batch, x_matrix) = x.lengths().split_at(x.rank - 2);
            let (y_batch, y_matrix) = y.lengths().split_at(y.rank - 2);
            self.solver.broadcast(x_batch, y_batch);
            self.solver.extend(&[x_matrix[0], y_matrix[1]]);
        } else {
            if !y.is_open {
                self.solver.reduce(x.lengths(), &[left], false);
            }
            self.solver.reduce(y.lengths(), &[right], false);
        }
        self.shape(x.is_open || y.is_open)
    }
}

const fn requested(dtype: Value, otherwise: Element) -> Element {
    match dtype.0 {
        Form::DType(dtype) => Element::requested(dtype),
        _ => otherwise,
    }
}

const fn created(kind: Kind, lengths: &[usize]) -> Value {
    Type::new(Element::Of(kind), Shape::new(lengths, false)).value()
}
