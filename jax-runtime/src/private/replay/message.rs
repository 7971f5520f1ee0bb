//! The words of a compile-time error. A `const fn` cannot format, so they are put in a buffer.

use super::super::annotation::{Annotation, Length};
use super::Replay;
use super::element::Element;
use super::value::{Form, Group, Type, Value};
use crate::dtype::Kind;
use crate::rules::{Conflict, UNKNOWN, each};

struct Message {
    bytes: [u8; 1024],
    length: usize,
}

impl Message {
    const fn new(words: &[&str]) -> Self {
        let mut message = Self { bytes: [0; 1024], length: 0 };
        each!(i in 0, words.len() => { message.text(words[i]); });
        message
    }

    /// Adds `text` if all of it fits.
    const fn text(&mut self, text: &str) -> &mut Self {
        if self.length + text.len() <= self.bytes.len() {
            each!(i in 0, text.len() => { self.bytes[self.length + i] = text.as_bytes()[i] });
            self.length += text.len();
        }
        self
    }

    const fn number(&mut self, number: i128) -> &mut Self {
        if number < 0 {
            return self.text("-").number(-number);
        } else if number >= 10 {
            self.number(number / 10);
        }
        self.text("0123456789".split_at((number % 10) as usize).1.split_at(1).0)
    }

    const fn unequal(&mut self, a: usize, b: usize) -> &mut Self {
        self.number(a as i128).text(" != ").number(b as i128)
    }

    const fn element(&mut self, element: Element) {
        self.text(match element {
            Element::Unknown => "",
            Element::Exact(dtype) | Element::Loose(dtype) => dtype.name(),
            Element::Of(kind) | Element::Weak(kind) => match kind {
                Kind::Bool => "bool",
                Kind::Integer => "int",
                Kind::Float => "float",
                Kind::Complex => "complex",
            },
        });
    }
}

impl Replay<'_> {
    /// Forgets the conflict that the rules have found, and says whether every trace would meet it.
    const fn is_mistake(&mut self) -> bool {
        self.solver.conflict = None;
        self.reach.is_certain()
    }

    #[track_caller]
    pub(super) const fn report(&mut self, operation: &str, operands: &[Value]) {
        let Some(_) = self.solver.conflict else { return };
        let quote = if operation.as_bytes()[0].is_ascii_alphabetic() { "" } else { "`" };
        self.report_all(&[quote, operation, quote], operands);
    }

    #[track_caller]
    pub(super) const fn report_all(&mut self, subject: &[&str], operands: &[Value]) {
        let Some(conflict) = self.solver.conflict else { return };
        if !self.is_mistake() {
            return;
        }
        let is_product = subject.len() == 3 && matches!(subject[1].as_bytes(), b"matmul" | b"dot");
        let (mut message, mut separator) = (Message::new(subject), ": ");
        each!(i in 0, operands.len() => {
            let listed = match operands[i].0 {
                Form::Group(Group::List, items) => self.items(items),
                _ => &[],
            };
            let is_shape = !matches!(conflict, Conflict::NoAxis(_) | Conflict::Indices(_))
                && matches!(listed, [Value(Form::Integer(_) | Form::Length(_) | Form::Scalar(_)), ..]);
            let arrays = if listed.is_empty() { std::slice::from_ref(&operands[i]) } else { listed };
            each!(i in 0, arrays.len() => {
                let has_dtype = matches!(conflict, Conflict::DTypes);
                if arrays[i].is_array() || (has_dtype && arrays[i].operand().is_some()) {
                    self.write_type(message.text(separator), arrays[i].ty(), has_dtype);
                    separator = if is_product { " x " } else { " and " };
                }
            });
            if is_shape {
                self.write_integers(message.text(separator), listed);
            }
        });
        self.raise(&mut message, conflict)
    }

    #[track_caller]
    pub(super) const fn report_misfit(
        &mut self,
        conflict: Conflict,
        subject: &[&str],
        found: Type,
        annotation: &Annotation<'_>,
        names: &[Value],
    ) {
        if !self.is_mistake() {
            return;
        }
        let mut message = Message::new(subject);
        message.text(" is declared ");
        if let Some(dtype) = annotation.dtype {
            message.text(dtype.name());
        }
        message.text(if annotation.is_open { "[.." } else { "[" });
        each!(axis in 0, annotation.lengths.len() => {
            message.text(if axis > 0 || annotation.is_open { ", " } else { "" });
            match annotation.lengths[axis] {
                Length::Any => message.text("_"),
                Length::Fixed(length) => message.number(length as i128),
                Length::Named { name, position, factor } => {
                    let length = if position < names.len() { names[position].length() } else { UNKNOWN };
                    self.write_name(&mut message, factor, name, length)
                }
            };
        });
        self.write_type(message.text("], but is "), found, true);
        self.raise(&mut message, conflict)
    }

    #[track_caller]
    const fn raise(&self, message: &mut Message, conflict: Conflict) -> ! {
        message.text(": ");
        match conflict {
            Conflict::Lengths(a, b) => {
                self.write_length(self.write_length(message, a).text(" != "), b)
            }
            Conflict::Broadcast(a, b) => message.unequal(a, b).text(", and neither is 1"),
            Conflict::Ranks(a, b) => message.text("rank ").unequal(a, b),
            Conflict::Sizes(a, b) => message.unequal(a, b).text(" elements"),
            Conflict::Indivisible(a, b) => {
                message.number(a as i128).text(" is not a multiple of ").number(b as i128)
            }
            Conflict::NoAxis(axis) => message.text("there is no axis ").number(axis),
            Conflict::Indices(count) => message.number(count as i128).text(" indices are too many"),
            Conflict::DTypes => message.text("the dtypes differ"),
            Conflict::Other(reason) => message.text(reason),
        };
        match str::from_utf8(message.bytes.split_at(message.length).0) {
            Ok(text) => panic!("{}", text),
            Err(_) => unreachable!(),
        }
    }

    const fn write_type(&self, message: &mut Message, ty: Type, has_dtype: bool) {
        if has_dtype {
            message.element(ty.element);
        }
        message.text(if ty.shape.is_open { "[.." } else { "[" });
        each!(axis in 0, ty.shape.rank => {
            message.text(if axis > 0 || ty.shape.is_open { ", " } else { "" });
            self.write_length(message, ty.shape.lengths()[axis]);
        });
        message.text("]");
    }

    const fn write_integers(&self, message: &mut Message, integers: &[Value]) {
        each!(i in 0, integers.len() => {
            message.text(if i > 0 { ", " } else { "[" });
            match integers[i].0 {
                Form::Integer(integer) => message.number(integer),
                _ => self.write_length(message, integers[i].length()),
            };
        });
        message.text("]");
    }

    const fn write_length<'m>(&self, message: &'m mut Message, length: usize) -> &'m mut Message {
        match self.solver.factored(length) {
            (number, 1) => message.number(number as i128),
            (factor, name) => {
                let text = if let Some(text) = self.names[UNKNOWN - name] { text } else { "_" };
                self.write_name(message, factor, text, name)
            }
        }
    }

    /// A multiple of a name that stands for `length`, with the number that it has turned out to be.
    const fn write_name<'m>(
        &self,
        message: &'m mut Message,
        factor: usize,
        name: &str,
        length: usize,
    ) -> &'m mut Message {
        if factor != 1 {
            message.number(factor as i128).text(" * ");
        }
        match self.solver.number(length) {
            Some(number) => message.text(name).text("=").number(number as i128),
            None => message.text(name),
        }
    }
}
