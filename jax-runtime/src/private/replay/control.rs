//! Branches, loops and exits: whether every trace gets to a point, and what is known after it.
//!
//! A trace records both arms of a traced branch and the body of a traced loop. Any other arm or
//! body is *in doubt*, as is what follows an exit from one, and nothing is reported or learnt there.
//! A loop is replayed once, from the state that enters it.

use super::Replay;
use super::element::Element;
use super::value::{Form, Group, Shape, Type, Value};
use crate::dtype::Kind;
use crate::rules::{Conflict, UNKNOWN, each};

/// Scopes are known by their depth. That of the function is 0.
#[derive(Clone, Copy)]
pub(super) struct Reach {
    is_compiled: bool,
    depth: usize,
    is_in_doubt: bool,
    /// The innermost scope that is traced, and the innermost loop that may not be.
    traced: usize,
    host_loop: usize,
    /// The outermost scope that an exit in doubt may have left.
    escaped: Option<usize>,
}

impl Reach {
    pub const fn new(is_compiled: bool) -> Self {
        Self { is_compiled, depth: 0, is_in_doubt: false, traced: 0, host_loop: 0, escaped: None }
    }

    pub const fn is_certain(&self) -> bool {
        !self.is_in_doubt && self.escaped.is_none()
    }
}

/// A branch or a loop.
pub struct Scope {
    outside: Reach,
    is_traced: bool,
    /// Whether every trace has got to the end of each arm so far, or of the body.
    arrives: bool,
    /// Whether one iteration leaves the state as it was.
    is_stable: bool,
    /// The number of iterations.
    length: usize,
}

impl Replay<'_> {
    const fn set_reach(&mut self, reach: Reach) {
        self.reach = reach;
        self.solver.learns = reach.is_certain();
    }

    const fn open(&mut self, may_be_traced: bool, is_entered: bool, repeats: bool) -> Scope {
        let (outside, depth) = (self.reach, self.reach.depth + 1);
        let is_traced = may_be_traced && outside.is_compiled;
        self.set_reach(Reach {
            depth,
            is_in_doubt: outside.is_in_doubt || !(is_traced || is_entered),
            traced: if is_traced { depth } else { outside.traced },
            host_loop: if repeats && !is_traced { depth } else { outside.host_loop },
            ..outside
        });
        Scope { outside, is_traced, arrives: true, is_stable: true, length: UNKNOWN }
    }

    /// Begins an `if`, or a `while` if it `repeats`.
    #[track_caller]
    pub const fn test(&mut self, condition: Value, repeats: bool) -> Scope {
        let Form::Array(ty) = condition.0 else { return self.open(false, false, repeats) };
        if ty.shape.rank > 0 {
            self.solver.refuse(Conflict::Other(
                "it must be a scalar; `jnp::where_` chooses for each element",
            ));
        } else if ty.element.kind().is_some() && !ty.element.is_of(Kind::Bool) {
            self.solver.refuse(Conflict::DTypes);
        }
        match self.solver.conflict {
            Some(Conflict::DTypes) => self.report("condition", &[condition, Value::BOOL]),
            _ => self.report("condition", &[condition]),
        }
        // A trace takes one arm if the caller has passed a literal.
        self.open(ty.is_computed || repeats, false, repeats)
    }

    /// Begins a `for` over a value.
    pub const fn iterate(&mut self, sequence: Value, is_unrolled: bool) -> Scope {
        let is_rows = matches!(sequence.0, Form::Array(_) | Form::Group(Group::Rows, _));
        let length = match sequence.ty().shape {
            shape if !shape.is_open && shape.rank > 0 => shape.lengths()[0],
            _ => UNKNOWN,
        };
        let is_entered = matches!(self.solver.number(length), Some(1..));
        Scope { length, ..self.open(is_rows && !is_unrolled, is_entered, true) }
    }

    /// Begins a `for` over `start..end`, or over another range if these are unknown.
    pub const fn count(&mut self, start: Value, end: Value, is_unrolled: bool) -> Scope {
        let length = match (start.0, end.0) {
            (Form::Integer(start), Form::Integer(end)) => Value::integer(end - start).length(),
            (Form::Integer(0), _) => end.length(),
            _ => UNKNOWN,
        };
        let is_entered = matches!(self.solver.number(length), Some(1..));
        Scope { length, ..self.open(!is_unrolled, is_entered, true) }
    }

    /// Begins a `loop`.
    pub const fn repeat(&mut self) -> Scope {
        self.open(false, true, true)
    }

    /// Ends an arm or a body. The next arm begins as the first did.
    pub const fn end_arm(&mut self, scope: &mut Scope) {
        scope.arrives &= self.reach.is_certain();
        if matches!(self.reach.escaped, Some(depth) if depth > scope.outside.depth) {
            self.set_reach(Reach { escaped: None, ..self.reach });
        }
    }

    pub const fn close(&mut self, scope: &mut Scope) {
        self.end_arm(scope);
        self.set_reach(Reach { escaped: self.reach.escaped, ..scope.outside });
    }

    const fn escape(&mut self, depth: usize) {
        if !matches!(self.reach.escaped, Some(outer) if outer < depth) {
            self.set_reach(Reach { escaped: Some(depth), ..self.reach });
        }
    }

    /// A `break` or a `continue` of `target`, or else a `return`.
    pub const fn exit(&mut self, target: Option<&mut Scope>) {
        let mut depth = 0;
        if let Some(target) = target {
            (depth, target.is_stable) = (target.outside.depth + 1, false);
        }
        if !self.reach.is_certain() || self.reach.host_loop > depth {
            self.escape(depth);
        }
    }

    /// Code that is not followed, and may leave the function or any loop.
    pub const fn may_exit(&mut self) {
        self.escape(0);
    }

    /// An assertion or a panic. A function goes on after one only outside its traced scope.
    pub const fn may_fail(&mut self) {
        if self.reach.traced > 0 {
            self.escape(self.reach.traced);
        }
    }

    /// What is left of a value that meets those of other exits, whose type it takes if it is weak.
    pub const fn leaving(&mut self, value: Value) -> Value {
        match (value.0, value.operand()) {
            (Form::Group(group @ (Group::List | Group::Wrapper), items), _) => {
                let Some(left) = self.reserve(items.count) else { return Value::UNKNOWN };
                each!(i in 0, items.count => {
                    self.values[left.start + i] = self.leaving(self.values[items.start + i]);
                });
                Value(Form::Group(group, left))
            }
            (_, Some(ty)) => firm_part(ty).value(),
            _ => Value::UNKNOWN,
        }
    }

    /// What `subject` is after a branch whose arms give it these values.
    #[track_caller]
    pub const fn merge(&mut self, scope: &Scope, subject: &str, a: Value, b: Value) -> Value {
        if let (
            Form::Group(group @ (Group::List | Group::Wrapper), left),
            Form::Group(other, right),
        ) = (a.0, b.0)
        {
            let Some(items) = self.reserve(left.count) else { return Value::UNKNOWN };
            if left.count != right.count || group as u8 != other as u8 {
                return Value::UNKNOWN;
            }
            each!(i in 0, items.count => {
                let (a, b) = (self.values[left.start + i], self.values[right.start + i]);
                self.values[items.start + i] = self.merge(scope, subject, a, b);
            });
            return Value(Form::Group(group, items));
        }
        match (a.operand(), b.operand()) {
            (Some(x), Some(y)) if scope.is_traced && scope.arrives => {
                let joined = self.meet(x, y);
                self.report_all(&[subject, " must have one type in both arms"], &[a, b]);
                joined.value()
            }
            (Some(x), Some(y)) if a.is_array() || b.is_array() => self.either(x, y).value(),
            (Some(x), Some(y)) => Value(Form::Scalar(x.element.or(y.element))),
            _ => Value::UNKNOWN,
        }
    }

    /// `a && b` or `a || b`, where `b` is the arm of `scope`.
    pub const fn logical(&mut self, scope: &Scope, b: Value) -> Value {
        if scope.is_traced && b.is_array() && b.ty().is_computed { b } else { Value::UNKNOWN }
    }

    /// Compares a variable at the end of a loop's body with what it was at the start.
    #[track_caller]
    pub const fn carry(&mut self, scope: &mut Scope, subject: &str, before: Value, after: Value) {
        let (Some(x), Some(y)) = (before.operand(), after.operand()) else {
            scope.is_stable &= matches!(before.0, Form::Unknown);
            return;
        };
        if scope.is_traced && scope.arrives {
            self.meet(x, y);
            self.report_all(&["a traced loop must keep the type of ", subject], &[before, after]);
        }
        let either = self.either(x, y);
        scope.is_stable &= either.element.is(x.element)
            && either.shape.is_open == x.shape.is_open
            && either.shape.rank == x.shape.rank;
        each!(axis in 0, if scope.is_stable { x.shape.rank } else { 0 } => {
            scope.is_stable &= either.shape.lengths()[axis] == x.shape.lengths()[axis];
        });
    }

    /// Notes that an iteration changes something that is not followed as a variable.
    pub const fn unsettle(&mut self, scope: &mut Scope) {
        scope.is_stable = false;
    }

    /// What a variable is after a loop, once all of them have been through [`Self::carry`].
    pub const fn carried(&mut self, scope: &Scope, before: Value, after: Value) -> Value {
        match (before.0, before.operand()) {
            (Form::Array(x), _) if scope.is_stable => Type::new(x.element, x.shape).value(),
            _ if scope.is_stable => before,
            (_, Some(x)) if scope.is_traced && scope.arrives && x.may_spread() => {
                firm_part(after.ty()).value()
            }
            (_, Some(x)) if scope.is_traced => firm_part(x).value(),
            _ => Value::UNKNOWN,
        }
    }

    /// The value of a `for` whose body ends in `row`. A body whose state widens is recorded again.
    pub const fn stacked(&mut self, scope: &Scope, row: Value) -> Value {
        match row.0 {
            Form::Array(x) if scope.is_traced && scope.is_stable => {
                if !x.shape.is_open {
                    self.solver.push(scope.length);
                }
                self.solver.extend(x.shape.lengths());
                Type::new(x.element, self.shape(x.shape.is_open)).value()
            }
            _ => Value::UNKNOWN,
        }
    }

    /// The one type of two traced paths.
    const fn meet(&mut self, x: Type, y: Type) -> Type {
        let element = match (x.element, y.element) {
            (Element::Exact(a), Element::Exact(b)) if !a.is(b) => {
                self.solver.refuse(Conflict::DTypes);
                Element::Unknown
            }
            (exact @ Element::Exact(_), _) | (_, exact @ Element::Exact(_)) => exact,
            _ => x.element.promote(y.element),
        };
        let shape = match (x.may_spread(), y.may_spread()) {
            (true, true) => self.either(x, y).shape,
            (true, false) => y.shape,
            (false, true) => x.shape,
            (false, false) => {
                let (a, b) = (x.shape.padded(y.shape.rank), y.shape.padded(x.shape.rank));
                self.solver.join(a.lengths(), b.lengths(), None);
                self.shape(a.is_open && b.is_open)
            }
        };
        Type::new(element, shape)
    }

    /// What is known of an array that is one or the other.
    const fn either(&mut self, x: Type, y: Type) -> Type {
        let (a, b) = (x.shape, y.shape);
        let rank = if a.rank < b.rank { a.rank } else { b.rank };
        each!(i in 0, rank => {
            let (a, b) = (a.lengths()[a.rank - rank + i], b.lengths()[b.rank - rank + i]);
            let are_equal = self.solver.resolve(a) == self.solver.resolve(b);
            self.solver.push(if are_equal { a } else { UNKNOWN });
        });
        Type::new(x.element.or(y.element), self.shape(a.is_open || b.is_open || a.rank != b.rank))
    }
}

/// What an array keeps of its type when it meets those of other traced paths.
const fn firm_part(ty: Type) -> Type {
    let element =
        if matches!(ty.element, Element::Exact(_)) { ty.element } else { Element::Unknown };
    Type::new(element, if ty.may_spread() { Shape::UNKNOWN } else { ty.shape })
}
