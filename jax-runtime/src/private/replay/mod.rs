//! The compile-time check of shapes and dtypes.
//!
//! For a function with annotations, the macro emits a constant that replays the body: one call here
//! for each operation, on what is known of its operands. A mistake is a panic, which the compiler
//! reports at the caller, and so at the user's token.
//!
//! A mistake is reported only if every trace of the function meets it. What is not sure is unknown.

mod control;
mod declared;
mod element;
mod layout;
mod lookup;
mod message;
mod operations;
mod table;
mod value;

pub use control::Scope;
pub use lookup::{
    Callee, Declaration, Declared, Declares, Function, HasNoFields, NO_FUNCTION, NO_LIBRARY,
    NoTwin, Readable, Twin, fields_of, of_member, reader,
};
pub use value::Value;

pub use crate::rules::Library;

use crate::rules::{Solver, UNKNOWN, each};
use value::{Form, Group, Items, MOST_AXES, Shape};

/// The memory of a replay, with room for `N` names and as many values. Any beyond are unknown.
pub struct Storage<const N: usize = 256> {
    bindings: [usize; N],
    names: [Option<&'static str>; N],
    values: [Value; N],
    result: [usize; 2 * MOST_AXES],
}

pub struct Replay<'a> {
    solver: Solver<'a>,
    /// The length of `names` and of `values`.
    room: usize,
    /// What the user calls each name. The first is `UNKNOWN`.
    names: &'a mut [Option<&'static str>],
    names_used: usize,
    /// The items of every group and record.
    values: &'a mut [Value],
    values_used: usize,
    reach: control::Reach,
}

impl<const N: usize> Storage<N> {
    /// Not a constant, of which the compiler would validate each item.
    pub const fn empty() -> Self {
        Self {
            bindings: [UNKNOWN; N],
            names: [None; N],
            values: [Value::UNKNOWN; N],
            result: [0; 2 * MOST_AXES],
        }
    }

    /// A function that `is_compiled` is always traced. Any other may also run eagerly.
    pub const fn replay(&mut self, is_compiled: bool) -> Replay<'_> {
        Replay {
            solver: Solver::new(&mut self.bindings, &mut self.result),
            room: N,
            names: &mut self.names,
            names_used: 1,
            values: &mut self.values,
            values_used: 0,
            reach: control::Reach::new(is_compiled),
        }
    }
}

impl Replay<'_> {
    /// A length that is not yet known to equal any other.
    const fn new_name(&mut self, name: &'static str) -> usize {
        if self.names_used == self.room {
            return UNKNOWN;
        }
        self.names[self.names_used] = Some(name);
        self.names_used += 1;
        UNKNOWN - (self.names_used - 1)
    }

    /// The shape that the rules have just given.
    const fn shape(&mut self, is_open: bool) -> Shape {
        Shape::from_buffer(self.solver.take(), is_open)
    }

    const fn length(&self, length: usize) -> Value {
        match self.solver.number(length) {
            Some(number) => Value::integer(number as i128),
            None => Value(Form::Length(length)),
        }
    }

    /// Room for `count` values, which are unknown until they are set.
    const fn reserve(&mut self, count: usize) -> Option<Items> {
        if self.values_used + count > self.room {
            return None;
        }
        self.values_used += count;
        Some(Items { start: self.values_used - count, count })
    }

    const fn group(&mut self, group: Group, values: &[Value]) -> Value {
        let Some(items) = self.reserve(values.len()) else { return Value::UNKNOWN };
        each!(i in 0, items.count => { self.values[items.start + i] = values[i] });
        Value(Form::Group(group, items))
    }

    const fn items(&self, items: Items) -> &[Value] {
        self.values.split_at(items.start).1.split_at(items.count).0
    }

    /// A tuple, a Rust array or a `vec!`.
    pub const fn list<const N: usize>(&mut self, values: [Value; N]) -> Value {
        self.group(Group::List, &values)
    }

    /// `Name(value)`.
    pub const fn wrap(&mut self, name: &str, value: Value) -> Value {
        match table::wrapper(name) {
            Some(group) => self.group(group, &[value]),
            None => Value::UNKNOWN,
        }
    }

    /// `value.0`, and so on.
    pub const fn position(&mut self, value: Value, position: usize) -> Value {
        match value.0 {
            Form::Group(Group::List, items) | Form::Record(_, items) if position < items.count => {
                self.values[items.start + position]
            }
            _ => Value::UNKNOWN,
        }
    }

    /// The field whose name has this hash.
    pub const fn field(&mut self, value: Value, hash: u64) -> Value {
        let Form::Record(fields, items) = value.0 else { return Value::UNKNOWN };
        each!(i in 0, items.count => {
            if fields[i].1 == hash {
                return self.values[items.start + i];
            }
        });
        Value::UNKNOWN
    }
}

/// Gives a list its type, which an empty one needs, without a length for the compiler to evaluate.
pub const fn lengths<const N: usize>(lengths: [Value; N]) -> [Value; N] {
    lengths
}

const fn is_same_text(a: &str, b: &str) -> bool {
    let mut rest = (a.as_bytes(), b.as_bytes());
    while let ([x, a @ ..], [y, b @ ..]) = rest
        && *x == *y
    {
        rest = (a, b);
    }
    matches!(rest, ([], []))
}
