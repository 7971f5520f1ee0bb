//! What is known of a value at compile time.

use super::element::Element;
use super::lookup::Part;
use crate::DType;
use crate::dtype::Kind;
use crate::jnp::{Indexer, Stepped};
use crate::rules::{UNKNOWN, each};

/// The most axes, and the most items of a list of axes or indices, that are followed.
pub(super) const MOST_AXES: usize = 8;

/// A value, or a reference to it.
#[derive(Clone, Copy)]
pub struct Value(pub(super) Form);

#[derive(Clone, Copy)]
pub(super) enum Form {
    /// Of any type.
    Unknown,
    Array(Type),
    /// A Rust number, or the scalar array that it may have become.
    Scalar(Element),
    Integer(i128),
    /// A `usize` that has a name.
    Length(usize),
    DType(DType),
    Indexer(Indexer),
    /// Values that the replay keeps, and what they are together.
    Group(Group, Items),
    Record(&'static [Part], Items),
}

#[derive(Clone, Copy)]
pub(super) enum Group {
    /// A tuple, a Rust array or a `Vec`.
    List,
    Keep,
    /// `Ok` or `Some`.
    Wrapper,
    /// The rows of an array, by an item.
    Rows,
    /// `x.at[i]`: the array, then the selected part.
    Place,
    /// As many equal parts as a pattern asks for: an array, then the axis.
    Parts,
}

#[derive(Clone, Copy)]
pub(super) struct Items {
    pub start: usize,
    pub count: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Type {
    pub element: Element,
    pub shape: Shape,
    /// Whether an operation made it, so that a trace cannot know its value.
    pub is_computed: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Shape {
    /// Only the first `rank` count.
    pub lengths: [usize; MOST_AXES],
    pub rank: usize,
    /// Whether more axes may come before these.
    pub is_open: bool,
}

impl Shape {
    pub const SCALAR: Self = Self { lengths: [UNKNOWN; MOST_AXES], rank: 0, is_open: false };
    pub const UNKNOWN: Self = Self { is_open: true, ..Self::SCALAR };

    pub const fn new(lengths: &[usize], is_open: bool) -> Self {
        let mut shape = Self { rank: lengths.len(), is_open, ..Self::SCALAR };
        if shape.rank > MOST_AXES {
            return Self::UNKNOWN;
        }
        each!(axis in 0, shape.rank => { shape.lengths[axis] = lengths[axis] });
        shape
    }

    /// The first `rank` of `buffer`.
    pub const fn from_buffer((buffer, rank): (&[usize], usize), is_open: bool) -> Self {
        match *buffer {
            [a, b, ..] if rank <= 2 => Self { lengths: [a, b, 0, 0, 0, 0, 0, 0], rank, is_open },
            [a, b, c, d, e, f, g, h, ..] if rank <= MOST_AXES => {
                Self { lengths: [a, b, c, d, e, f, g, h], rank, is_open }
            }
            _ => Self::UNKNOWN,
        }
    }

    pub const fn lengths(&self) -> &[usize] {
        // The compiler takes many times as long to interpret `split_at` as a pattern.
        match (self.rank, &self.lengths) {
            (0, _) => &[],
            (1, [lengths @ .., _, _, _, _, _, _, _]) => lengths,
            (2, [lengths @ .., _, _, _, _, _, _]) => lengths,
            (3, [lengths @ .., _, _, _, _, _]) => lengths,
            (4, [lengths @ .., _, _, _, _]) => lengths,
            (rank, lengths) => lengths.split_at(rank).0,
        }
    }

    pub const fn is_scalar(&self) -> bool {
        self.rank == 0 && !self.is_open
    }

    /// If it is open, the same with at least `rank` axes, for a rule that needs as many.
    pub const fn padded(self, rank: usize) -> Self {
        if !self.is_open || self.rank >= rank || rank > MOST_AXES {
            return self;
        }
        let mut padded = Self { rank, ..Self::UNKNOWN };
        each!(axis in 0, self.rank => { padded.lengths[rank - self.rank + axis] = self.lengths[axis] });
        padded
    }

    pub const fn with_length(mut self, axis: usize, length: usize) -> Self {
        self.lengths[axis] = length;
        self
    }
}

impl Type {
    pub const UNKNOWN: Self = Self::new(Element::Unknown, Shape::UNKNOWN);

    pub const fn new(element: Element, shape: Shape) -> Self {
        Self { element, shape, is_computed: false }
    }

    /// Whether it may be a weak scalar, which takes the shape of what it meets on another path.
    pub const fn may_spread(&self) -> bool {
        self.shape.rank == 0 && !matches!(self.element, Element::Exact(_))
    }

    pub const fn value(self) -> Value {
        Value(Form::Array(self))
    }
}

impl Value {
    pub const UNKNOWN: Self = Self(Form::Unknown);
    pub const BOOL: Self = Self(Form::Scalar(Element::Exact(DType::Bool)));
    pub const FLOAT: Self = Self(Form::Scalar(Element::Weak(Kind::Float)));
    pub const INTEGER: Self = Self(Form::Scalar(Element::Weak(Kind::Integer)));
    /// An `f32` or `f64` argument, as the body sees it.
    pub const TRACED_FLOAT: Self = Type::new(Element::Weak(Kind::Float), Shape::SCALAR).value();
    /// That of a `for` over a range.
    pub const COUNTER: Self = Self(Form::Scalar(Element::Of(Kind::Integer)));

    pub const fn integer(integer: i128) -> Self {
        Self(Form::Integer(integer))
    }

    /// `start..end`, where a bound may be missing.
    pub const fn range(start: Option<Self>, end: Option<Self>, inclusive: bool) -> Self {
        const fn bound(value: Option<Value>) -> Option<i128> {
            match value {
                Some(Value(Form::Integer(bound))) => Some(bound),
                Some(_) => Some(Stepped::UNKNOWN_BOUND),
                None => None,
            }
        }
        Self(Form::Indexer(Indexer::Range(Stepped::new(bound(start), bound(end), inclusive, 1))))
    }

    /// The same where the language may turn a number into an array, as in a `let mut`.
    pub const fn lifted(self) -> Self {
        match self.0 {
            Form::Integer(_) | Form::Length(_) => Self::INTEGER,
            _ => self,
        }
    }

    /// Its type as an operand, if it is known to be one.
    pub(super) const fn operand(self) -> Option<Type> {
        match self.0 {
            Form::Array(ty) => Some(ty),
            Form::Scalar(_) | Form::Integer(_) | Form::Length(_) => Some(self.ty()),
            _ => None,
        }
    }

    /// Its type where Rust has checked that it is an operand.
    pub(super) const fn ty(self) -> Type {
        match self.0 {
            Form::Array(ty) => ty,
            Form::Scalar(element) => Type::new(element, Shape::SCALAR),
            Form::Integer(_) | Form::Length(_) => Self::INTEGER.ty(),
            _ => Type::UNKNOWN,
        }
    }

    pub(super) const fn is_array(self) -> bool {
        matches!(self.0, Form::Array(_))
    }

    /// Its value where a length is needed.
    pub(super) const fn length(self) -> usize {
        match self.0 {
            Form::Integer(integer) if 0 <= integer && integer < UNKNOWN as i128 / 2 => {
                integer as usize
            }
            Form::Length(length) => length,
            _ => UNKNOWN,
        }
    }
}
