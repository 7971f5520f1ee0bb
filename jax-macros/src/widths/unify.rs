//! As much of a value's type as the syntax shows, and what it means for two types to be one.

use std::collections::BTreeSet;

use proc_macro2::Span;

use crate::analysis::Node;

/// Integers that must have one type, as a node of a union-find forest.
pub type Class = usize;
/// An index into [`Constraints::values`].
pub type ValueId = usize;

#[derive(Clone)]
pub enum Type {
    Unknown,
    /// That of an expression which Rust types as it would without arrays.
    Of(ValueId),
    Integer(Class),
    /// An integer with the type of these values if they are all integers, and otherwise unknown.
    /// Rust may see an array here in either case.
    Like(Vec<ValueId>),
    Tuple(Vec<Type>),
    /// A collection, an iterator or an `Option`.
    Many(Box<Type>),
    /// That of an expression which never ends.
    Never,
}

impl Type {
    pub fn many(item: Self) -> Self {
        Self::Many(Box::new(item))
    }

    pub fn item(self) -> Self {
        if let Self::Many(item) = self { item.detached() } else { Self::Unknown }
    }

    /// The type of a value that may have become an array.
    pub fn hidden(self) -> Self {
        if let Self::Of(value) = self { Self::Like(vec![value]) } else { self }
    }

    /// The type of a value that has moved on from its expression, where Rust can still see it.
    pub fn detached(self) -> Self {
        match self {
            Self::Of(_) | Self::Never => Self::Unknown,
            Self::Tuple(parts) => Self::Tuple(parts.into_iter().map(Self::detached).collect()),
            Self::Many(item) => Self::many(item.detached()),
            other => other,
        }
    }
}

#[derive(Default)]
pub struct ClassFacts {
    parent: Option<Class>,
    /// The types that are written for its members.
    pub written: BTreeSet<String>,
    pub is_negated: bool,
    /// Whether a member may become an array, and so hide the others from Rust.
    pub is_liftable: bool,
    /// Whether a member is assigned, counts a loop or depends on a branch. A literal that merely has
    /// a name is liftable, but stays on the host unless it meets such a member.
    pub is_variable: bool,
    /// Whether one goes where this pass cannot follow it.
    pub escapes: bool,
}

/// An unsuffixed integer literal.
pub struct Literal {
    pub class: Class,
    pub span: Span,
    pub digits: Node,
    /// With its sign, if it has one.
    pub signed: Node,
    /// The body of the function or closure that it is in.
    pub body: Node,
}

pub struct Value {
    pub node: Node,
    pub body: Node,
    pub is_borrowed: bool,
}

#[derive(Default)]
pub struct Constraints {
    classes: Vec<ClassFacts>,
    pub literals: Vec<Literal>,
    pub values: Vec<Value>,
    pub casts: BTreeSet<String>,
    /// The classes that have the type of some values, if those are all integers.
    pub meetings: Vec<(Class, Vec<ValueId>)>,
}

impl Constraints {
    pub fn fresh(&mut self, written: Option<String>) -> Class {
        let written = written.into_iter().collect();
        self.classes.push(ClassFacts { written, ..ClassFacts::default() });
        self.classes.len() - 1
    }

    pub fn root(&self, mut class: Class) -> Class {
        while let Some(parent) = self.classes[class].parent {
            class = parent;
        }
        class
    }

    pub fn class(&self, class: Class) -> &ClassFacts {
        &self.classes[self.root(class)]
    }

    pub fn class_mut(&mut self, class: Class) -> &mut ClassFacts {
        let root = self.root(class);
        &mut self.classes[root]
    }

    /// Applies `note` to the class of each integer in a value of type `ty`.
    pub fn mark(&mut self, ty: &Type, note: fn(&mut ClassFacts)) {
        match ty {
            Type::Integer(class) => note(self.class_mut(*class)),
            Type::Tuple(parts) => parts.iter().for_each(|part| self.mark(part, note)),
            Type::Many(item) => self.mark(item, note),
            _ => {}
        }
    }

    pub fn mark_liftable(&mut self, ty: &Type) {
        self.mark(ty, |class| (class.is_liftable, class.is_variable) = (true, true));
    }

    /// The type of what unknown code makes of values of these types.
    pub fn lost(&mut self, types: &[Type]) -> Type {
        types.iter().for_each(|ty| self.mark(ty, |class| class.escapes = true));
        Type::Unknown
    }

    fn join(&mut self, a: Class, b: Class) -> Class {
        let (a, b) = (self.root(a), self.root(b));
        let (root, other) = (a.min(b), a.max(b));
        if root != other {
            let child = ClassFacts { parent: Some(root), ..ClassFacts::default() };
            let other = std::mem::replace(&mut self.classes[other], child);
            let class = &mut self.classes[root];
            class.written.extend(other.written);
            class.is_negated |= other.is_negated;
            class.is_liftable |= other.is_liftable;
            class.is_variable |= other.is_variable;
            class.escapes |= other.escapes;
        }
        root
    }

    /// The type of two values that have one type if both are integers.
    pub fn unify(&mut self, a: Type, b: Type) -> Type {
        let values = |ty| match ty {
            Type::Of(value) => vec![value],
            Type::Like(values) => values,
            _ => Vec::new(),
        };
        match (a, b) {
            (Type::Never, other) | (other, Type::Never) => other,
            (Type::Integer(a), Type::Integer(b)) => Type::Integer(self.join(a, b)),
            (Type::Integer(class), other @ (Type::Of(_) | Type::Like(_)))
            | (other @ (Type::Of(_) | Type::Like(_)), Type::Integer(class)) => {
                if matches!(other, Type::Like(_)) {
                    self.mark_liftable(&Type::Integer(class));
                }
                let values = values(other);
                self.meetings.push((class, values.clone()));
                Type::Like(values)
            }
            (a @ (Type::Of(_) | Type::Like(_)), b @ (Type::Of(_) | Type::Like(_))) => {
                let all: BTreeSet<_> = values(a).into_iter().chain(values(b)).collect();
                Type::Like(all.into_iter().collect())
            }
            (Type::Tuple(a), Type::Tuple(b)) if a.len() == b.len() => {
                Type::Tuple(a.into_iter().zip(b).map(|(a, b)| self.unify(a, b)).collect())
            }
            (Type::Many(a), Type::Many(b)) => Type::many(self.unify(*a, *b)),
            (a, b) => self.lost(&[a, b]),
        }
    }
}
