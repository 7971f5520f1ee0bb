//! Annotations at compile time: what they promise of a value, and whether it can keep the promise.
//!
//! `names` holds the length of each name that is checked together, or is unknown where the name is
//! not bound yet.

use super::super::annotation::{Annotation, Length};
use super::element::Element;
use super::lookup::{Declaration, Declared};
use super::value::{Form, Group, MOST_AXES, Shape, Type, Value};
use super::{Replay, is_same_text};
use crate::rules::{Conflict, UNKNOWN, each};

/// The most names of a signature or a struct that are followed.
const MOST_NAMES: usize = 32;

impl Replay<'_> {
    /// A struct with these fields, each of whose names is new.
    pub const fn record(&mut self, declaration: Option<&'static Declaration>) -> Value {
        let Some(Declaration { parts, .. }) = declaration else { return Value::UNKNOWN };
        let Some(items) = self.reserve(parts.len()) else { return Value::UNKNOWN };
        let names = &mut [Value::UNKNOWN; MOST_NAMES];
        each!(i in 0, parts.len() => {
            self.values[items.start + i] = self.declared(&[], Value::UNKNOWN, &parts[i].2, names);
        });
        Value(Form::Record(parts, items))
    }

    /// The length that `name` has in the fields of `record`.
    pub const fn length_in(&mut self, record: Value, name: &str) -> Value {
        let Form::Record(parts, items) = record.0 else { return Value::UNKNOWN };
        each!(i in 0, parts.len() => {
            let Declared::Array(Annotation { lengths, .. }) = parts[i].2 else { continue };
            let Form::Array(Type { shape, .. }) = self.values[items.start + i].0 else { continue };
            each!(axis in 0, shape.rank => {
                if matches!(lengths[axis], Length::Named { name: own, factor: 1, .. } if is_same_text(own, name)) {
                    return self.length(shape.lengths[axis]);
                }
            });
        });
        Value::UNKNOWN
    }

    /// A call of a function that may have annotations.
    #[track_caller]
    pub const fn call(
        &mut self,
        declaration: Option<&'static Declaration>,
        name: &str,
        arguments: &[Value],
    ) -> Value {
        let Some(Declaration { parts, result }) = declaration else { return Value::UNKNOWN };
        if parts.len() != arguments.len() {
            return Value::UNKNOWN;
        }
        let names = &mut [Value::UNKNOWN; MOST_NAMES];
        each!(i in 0, parts.len() => {
            self.declared(&["`", parts[i].0, "` of `", name, "`"], arguments[i], &parts[i].2, names);
        });
        self.declared(&[], Value::UNKNOWN, result, names)
    }

    /// What the function that is replayed knows of one of its arguments.
    pub const fn argument(
        &mut self,
        own: &Declaration,
        position: usize,
        names: &mut [Value],
    ) -> Value {
        self.declared(&[], Value::UNKNOWN, &own.parts[position].2, names)
    }

    /// Checks a value that it returns. Only the exit that is taken binds the result's own names.
    #[track_caller]
    pub const fn result<const N: usize>(
        &mut self,
        own: &Declaration,
        value: Value,
        mut names: [Value; N],
    ) {
        self.declared(&["the result"], value, &own.result, &mut names);
    }

    /// Checks `value`, which a message calls `subject`, and returns what is then known of it.
    #[track_caller]
    pub const fn declared(
        &mut self,
        subject: &[&str],
        value: Value,
        declared: &Declared,
        names: &mut [Value],
    ) -> Value {
        match (declared, value.0) {
            (Declared::Array(annotation) | Declared::Settled(annotation), form) => {
                let (found, shape) = match form {
                    Form::Unknown => (Type::UNKNOWN, self.promised(annotation, names)),
                    _ => {
                        let found = value.ty();
                        (found, self.conform(&found, annotation, names))
                    }
                };
                if let Some(conflict) = self.solver.conflict {
                    self.report_misfit(conflict, subject, found, annotation, names);
                }
                let element = match (annotation.dtype, declared, found.element) {
                    (None, ..) => found.element,
                    (Some(dtype), Declared::Settled(_), _)
                    | (Some(dtype), _, Element::Exact(_)) => Element::Exact(dtype),
                    (Some(dtype), ..) => Element::loose(dtype),
                };
                Value(Form::Array(Type { element, shape, ..found }))
            }
            (Declared::Length(length), _) => {
                let length = self.bind(*length, value.length(), names);
                self.report_all(subject, &[]);
                self.length(length)
            }
            (Declared::Tuple(parts), _) => {
                let Some(items) = self.reserve(parts.len()) else { return Value::UNKNOWN };
                each!(i in 0, parts.len() => {
                    let part = self.position(value, i);
                    self.values[items.start + i] = self.declared(subject, part, &parts[i], names);
                });
                Value(Form::Group(Group::List, items))
            }
            (Declared::Inside(inner), Form::Group(Group::Wrapper | Group::List, items)) => {
                each!(i in items.start, items.start + items.count => {
                    self.declared(subject, self.values[i], inner, names);
                });
                value
            }
            (Declared::Inside(_) | Declared::Other, _) => value,
        }
    }

    /// The shape of an array of which nothing else is known.
    const fn promised(&mut self, annotation: &Annotation<'_>, names: &mut [Value]) -> Shape {
        let mut shape = Shape { is_open: annotation.is_open, ..Shape::SCALAR };
        let mut lengths = annotation.lengths;
        while let [length, rest @ ..] = lengths {
            shape.lengths[shape.rank] = match *length {
                _ if shape.rank == MOST_AXES => return Shape::UNKNOWN,
                Length::Fixed(length) => length,
                other => self.bind(other, UNKNOWN, names),
            };
            shape.rank += 1;
            lengths = rest;
        }
        shape
    }

    const fn conform(
        &mut self,
        found: &Type,
        annotation: &Annotation<'_>,
        names: &mut [Value],
    ) -> Shape {
        if let Some(dtype) = annotation.dtype
            && !matches!(found.element, Element::Exact(own) if own as u8 == dtype as u8)
            && let Some(example) = found.element.most_yielding()
            && !example.passes_for(dtype)
        {
            self.solver.refuse(Conflict::DTypes);
        }
        let rank = annotation.lengths.len();
        let mut shape =
            if found.shape.rank < rank { found.shape.padded(rank) } else { found.shape };
        if rank > MOST_AXES {
            return Shape::UNKNOWN;
        } else if shape.rank < rank || (shape.rank > rank && !annotation.is_open) {
            self.solver.refuse(Conflict::Ranks(shape.rank, rank));
            return Shape::UNKNOWN;
        }
        each!(i in 0, rank => {
            let axis = shape.rank - rank + i;
            shape.lengths[axis] = self.bind(annotation.lengths[i], shape.lengths[axis], names);
        });
        shape.is_open &= annotation.is_open;
        shape
    }

    const fn bind(&mut self, declared: Length, found: usize, names: &mut [Value]) -> usize {
        let promised = match declared {
            Length::Fixed(length) => length,
            Length::Named { name, position, factor } if position < MOST_NAMES => {
                let mut length = names[position].length();
                if length == UNKNOWN {
                    (length, names[position]) = if found == UNKNOWN || factor != 1 {
                        let new = self.new_name(name);
                        (new, Value(Form::Length(new)))
                    } else {
                        (found, self.length(found))
                    };
                }
                if factor == 1 { length } else { self.solver.multiple(factor, length) }
            }
            Length::Named { .. } | Length::Any => return found,
        };
        if found == UNKNOWN || found == promised {
            promised
        } else {
            self.solver.equal(found, promised)
        }
    }
}
