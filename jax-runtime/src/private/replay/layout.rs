//! The rules that move, select and join elements, and the reading of their axes and shapes.

use super::Replay;
use super::table::Rule;
use super::value::{Form, Group, Items, MOST_AXES, Shape, Type, Value};
use crate::dtype::Kind;
use crate::jnp::Indexer;
use crate::rules::{self, Conflict, UNKNOWN, each};

impl Replay<'_> {
    pub(super) const fn layout(
        &mut self,
        rule: Rule,
        first: Value,
        second: Value,
        third: Value,
    ) -> Value {
        let x = first.ty();
        let shape = match rule {
            Rule::Concatenate | Rule::Stack => return self.join(rule, first, second).value(),
            Rule::Split => return self.group(Group::Parts, &[x.value(), second]),
            Rule::At => {
                let part = Type::new(x.element, self.select(x.shape, second));
                return self.group(Group::Place, &[first, part.value()]);
            }
            Rule::Shape => return self.shape_as_list(x.shape),
            Rule::Rows | Rule::Zip | Rule::Enumerate => return self.rows(rule, first, second),
            Rule::Get => self.select(x.shape, second),
            Rule::Flatten => Shape::new(&[self.size(x.shape)], false),
            Rule::Reshape => self.reshape(x.shape, second),
            Rule::BroadcastTo => {
                let target = self.lengths(second).0;
                self.broadcast(x.shape, target);
                target
            }
            _ => self.rearrange(rule, x.shape, second, third),
        };
        Type::new(x.element, shape).value()
    }

    /// `base[index]`.
    #[track_caller]
    pub const fn index(&mut self, base: Value, index: Value) -> Value {
        match (base.0, index.0) {
            (Form::Array(_), _) => self.operation(Rule::Get, "index", &[base, index]),
            (Form::Group(Group::List, _), Form::Integer(_)) => self.position(base, index.length()),
            _ => Value::UNKNOWN,
        }
    }

    /// What one of the `count` parts of a tuple or slice pattern binds.
    #[track_caller]
    pub const fn part(&mut self, value: Value, position: usize, count: usize) -> Value {
        let Form::Group(Group::Parts, items) = value.0 else {
            return self.position(value, position);
        };
        let x = self.values[items.start].ty();
        let mut shape = Shape::UNKNOWN;
        if let Some(axes) = self.axes(self.values[items.start + 1], x.shape, 0)
            && let [axis] = *axes.lengths()
        {
            let length = self.solver.divide(x.shape.lengths()[axis], count);
            shape = x.shape.with_length(axis, length);
        }
        self.report("split", &[x.value()]);
        Type::new(x.element, shape).value()
    }

    /// The items of a list, or else the value itself as the only one.
    const fn listed(&self, value: Value) -> Option<([Value; MOST_AXES], usize)> {
        let mut values = [value; MOST_AXES];
        match value.0 {
            Form::Group(Group::List, Items { count, .. }) if count > MOST_AXES => None,
            Form::Group(Group::List, Items { start, count }) => {
                each!(i in 0, count => { values[i] = self.values[start + i] });
                Some((values, count))
            }
            _ => Some((values, 1)),
        }
    }

    /// A shape as an argument gives it, and the position of its `-1`.
    pub(super) const fn lengths(&mut self, value: Value) -> (Shape, Option<usize>) {
        let Some((values, count)) = self.listed(value) else { return (Shape::UNKNOWN, None) };
        let (mut lengths, mut inferred, mut has_integer) = ([UNKNOWN; MOST_AXES], None, count == 0);
        each!(i in 0, count => {
            lengths[i] = values[i].length();
            has_integer |= values[i].operand().is_some();
            if matches!(values[i].0, Form::Integer(-1)) {
                inferred = Some(i);
            }
        });
        // A value of unknown type may be a list itself.
        if !has_integer {
            return (Shape::UNKNOWN, None);
        }
        (Shape::from_buffer((&lengths, count), false), inferred)
    }

    /// Distinct axes of `shape` with `added` more, in place of a shape's lengths.
    const fn axes(&mut self, value: Value, shape: Shape, added: usize) -> Option<Shape> {
        let Some((values, count)) = self.listed(value) else { return None };
        let mut axes = [UNKNOWN; MOST_AXES];
        each!(i in 0, count => {
            let Form::Integer(given) = values[i].0 else { return None };
            match rules::axis(given, shape.rank + added) {
                Some(_) if shape.is_open && given >= 0 => return None,
                None if shape.is_open => return None,
                Some(axis) if !rules::contains(&axes, axis) => axes[i] = axis,
                found => {
                    let twice = Conflict::Other("an axis is named twice");
                    self.solver.refuse(if found.is_some() { twice } else { Conflict::NoAxis(given) });
                    return None;
                }
            }
        });
        Some(Shape::from_buffer((&axes, count), false))
    }

    pub(super) const fn reduce(&mut self, shape: Shape, axes: Value) -> Shape {
        let (axes, keep) = match axes.0 {
            Form::Group(Group::Keep, items) => (self.values[items.start], true),
            _ => (axes, false),
        };
        // The only range that names axes is `..`.
        if matches!(axes.0, Form::Indexer(Indexer::Range(_))) {
            each!(_axis in 0, if keep { shape.rank } else { 0 } => { self.solver.push(1) });
            return self.shape(keep && shape.is_open);
        }
        let Some(axes) = self.axes(axes, shape, 0) else { return Shape::UNKNOWN };
        self.solver.reduce(shape.lengths(), axes.lengths(), keep);
        self.shape(shape.is_open)
    }

    pub(super) const fn size(&mut self, shape: Shape) -> usize {
        self.reshape(shape, Value::integer(-1)).lengths()[0]
    }

    const fn reshape(&mut self, shape: Shape, asked: Value) -> Shape {
        let (asked, inferred) = self.lengths(asked);
        if shape.is_open || asked.is_open {
            return asked;
        }
        self.solver.reshape(shape.lengths(), asked.lengths(), inferred);
        self.shape(false)
    }

    const fn rearrange(&mut self, rule: Rule, x: Shape, second: Value, third: Value) -> Shape {
        let (axes, added) = match (rule, second.0) {
            (Rule::Transpose | Rule::Permute, _) if x.is_open => return Shape::UNKNOWN,
            (Rule::Transpose, _) => (self.list([]), 0),
            (Rule::MatrixTranspose, _) => (self.list([Value::integer(-2), Value::integer(-1)]), 0),
            (Rule::Swap, Form::Integer(_)) => {
                let (a, b) = (self.axes(second, x, 0), self.axes(third, x, 0));
                let (Some(a), Some(b)) = (a, b) else { return Shape::UNKNOWN };
                return swapped(x, a.lengths()[0], b.lengths()[0]);
            }
            (Rule::Expand, Form::Group(_, items)) => (second, items.count),
            (Rule::Expand, _) => (second, 1),
            _ => (second, 0),
        };
        let Some(axes) = self.axes(axes, x, added) else { return Shape::UNKNOWN };
        let (lengths, axes) = (x.lengths(), axes.lengths());
        match rule {
            Rule::Transpose => {
                each!(i in 0, x.rank => { self.solver.push(lengths[x.rank - 1 - i]) })
            }
            Rule::MatrixTranspose => return swapped(x, axes[0], axes[1]),
            Rule::Permute => self.solver.permute(lengths, axes),
            Rule::Expand => self.solver.expand(lengths, axes),
            Rule::Squeeze => {
                each!(i in 0, axes.len() => { self.solver.equal(lengths[axes[i]], 1); });
                self.solver.reduce(lengths, axes, false);
            }
            _ => return Shape::UNKNOWN,
        }
        self.shape(x.is_open)
    }

    const fn join(&mut self, rule: Rule, arrays: Value, axis: Value) -> Type {
        let Form::Group(Group::List, Items { start, count: count @ 1.. }) = arrays.0 else {
            return Type::UNKNOWN;
        };
        let (mut element, mut shape) = (self.values[start].ty().element, Shape::UNKNOWN);
        each!(i in 0, count => {
            let next = self.values[start + i].ty();
            element = if i == 0 { element } else { element.promote(next.element) };
            shape = if shape.is_open { next.shape } else { shape };
        });
        let stacks = matches!(rule, Rule::Stack);
        let axis = match self.axes(axis, shape, stacks as usize) {
            Some(axes) if !shape.is_open && axes.rank == 1 => axes.lengths()[0],
            _ => return Type::new(element, Shape::UNKNOWN),
        };
        let joined = if stacks { None } else { Some(axis) };
        shape = if stacks { shape } else { shape.with_length(axis, 0) };
        each!(i in 0, count => {
            let next = self.values[start + i].ty().shape.padded(shape.rank);
            self.solver.join(shape.lengths(), next.lengths(), joined);
            shape = self.shape(false);
            if self.solver.conflict.is_some() {
                return Type::UNKNOWN;
            }
        });
        if stacks {
            self.solver.expand(shape.lengths(), &[axis]);
            shape = self.shape(false);
            shape = if shape.is_open { shape } else { shape.with_length(axis, count) };
        }
        Type::new(element, shape)
    }

    const fn select(&mut self, shape: Shape, index: Value) -> Shape {
        let Some((values, count)) = self.listed(index) else { return Shape::UNKNOWN };
        let (mut items, mut arrays) = ([Indexer::Array; MOST_AXES], Shape::SCALAR);
        each!(i in 0, count => {
            match (values[i].0, values[i].operand()) {
                (Form::Indexer(item), _) => items[i] = item,
                // A mask, or a value that may be one, takes as many axes as it has.
                (_, Some(ty)) if ty.element.is_of(Kind::Integer) => arrays = self.broadcast(arrays, ty.shape),
                _ => return Shape::UNKNOWN,
            }
        });
        if shape.is_open || arrays.is_open {
            return Shape::UNKNOWN;
        }
        let before = Indexer::select(&mut self.solver, shape.lengths(), items.split_at(count).0);
        let rest = self.shape(false);
        if rest.is_open || arrays.rank == 0 {
            return rest;
        }
        let (before, after) = rest.lengths().split_at(before);
        self.solver.extend(before);
        self.solver.extend(arrays.lengths());
        self.solver.extend(after);
        self.shape(false)
    }

    const fn shape_as_list(&mut self, shape: Shape) -> Value {
        let mut lengths = [Value::UNKNOWN; MOST_AXES];
        each!(axis in 0, shape.rank => { lengths[axis] = self.length(shape.lengths()[axis]) });
        if shape.is_open {
            Value::UNKNOWN
        } else {
            self.group(Group::List, lengths.split_at(shape.rank).0)
        }
    }

    const fn rows(&mut self, rule: Rule, first: Value, second: Value) -> Value {
        let item = self.item(first);
        let item = match rule {
            Rule::Zip => {
                let other = self.item(second);
                self.list([item, other])
            }
            Rule::Enumerate => self.list([Value::COUNTER, item]),
            _ => item,
        };
        self.group(Group::Rows, &[item])
    }

    /// What a `for` over `sequence` binds.
    pub const fn item(&mut self, sequence: Value) -> Value {
        match sequence.0 {
            Form::Array(Type { element, shape, .. }) => match shape.lengths() {
                [_, row @ ..] => Type::new(element, Shape::new(row, shape.is_open)).value(),
                [] => Type::new(element, Shape::UNKNOWN).value(),
            },
            Form::Group(Group::Rows, items) => self.values[items.start],
            _ => Value::UNKNOWN,
        }
    }
}

const fn swapped(shape: Shape, a: usize, b: usize) -> Shape {
    shape.with_length(a, shape.lengths()[b]).with_length(b, shape.lengths()[a])
}
