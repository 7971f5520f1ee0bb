//! The rows of arrays and the ranges that a traced `for` loop goes over, and their adapters.

use std::ops::{Range, RangeFrom};

use super::condition::known;
use super::kind::{IsArray, Number};
use crate::array::Bounds;
use crate::dtype::{Number as Value, Scalar};
use crate::error::{error, raise, require};
use crate::tree::{self, OwnedTree};
use crate::{Array, DType, Key, Operand, jnp, lax};

/// One leaf of each item.
#[derive(Clone)]
pub(super) enum Column {
    Rows(Array),
    /// `first`, `first + step`, ... in wrapping arithmetic.
    Counter {
        first: Array,
        step: i128,
    },
}

#[derive(Clone)]
pub(super) enum Length {
    Known(usize),
    /// Whether there are any items, and if so the position of the last. That is a `uint64`, which
    /// the number of items in `0..=u64::MAX` is not.
    Traced {
        any: Array,
        last: Array,
    },
    Endless,
}

impl Length {
    /// The traced form of a positive length.
    pub(super) fn traced(length: i128) -> Self {
        let last = Array::from_scalar(Scalar::from_integer(DType::U64, length - 1), false);
        Self::Traced { any: true.into(), last }
    }

    /// The bounds of a counter of this length.
    pub(super) fn bounds(&self, first: &Array, step: i128) -> Option<Bounds> {
        let start = first.bounds()?;
        match *self {
            Self::Known(length) => {
                let distance = step.checked_mul(length.saturating_sub(1) as i128)?;
                let [low, high] = [start.low, start.high].map(|x| x.saturating_add(distance));
                Some(start.union(Bounds { low, high }))
            }
            Self::Traced { .. } if step > 0 => {
                Some(Bounds { low: start.low, ..Bounds::of(first.dtype()) })
            }
            _ => None,
        }
    }
}

#[derive(Clone)]
pub struct Sequence {
    pub(super) columns: Vec<Column>,
    pub(super) length: Length,
}

/// A sequence whose items are trees of type `T`. It is no `Iterator`: a trace visits it only once.
pub struct Each<T> {
    pub(super) template: T,
    pub(super) sequence: Sequence,
}

/// `x + amount` in the dtype of `x`, wrapping.
#[track_caller]
pub(super) fn offset(x: &Array, amount: i128) -> Array {
    let number = |value| Array::from_scalar(Scalar::from_integer(x.dtype(), value), x.is_weak());
    known_integer(x).map_or_else(|| x + number(amount), |x| number(x.wrapping_add(amount)))
}

#[track_caller]
fn known_integer(x: &Array) -> Option<i128> {
    match known(x)?.number() {
        Value::Integer(integer) => Some(integer),
        _ => None,
    }
}

pub enum End {
    Before(Array),
    At(Array),
    Never,
}

#[diagnostic::on_unimplemented(
    message = "the bound of a range must be an integer or an `Array`, not `{Self}`"
)]
pub trait Bound {
    fn bound(&self) -> Array;
}

#[diagnostic::do_not_recommend]
impl<T: Operand> Bound for T {
    fn bound(&self) -> Array {
        let bound = self.unsettled();
        let is_weak = bound.is_weak();
        bound.with_weakness(is_weak)
    }
}

impl End {
    pub fn before(bound: impl Bound) -> Self {
        Self::Before(bound.bound())
    }

    pub fn at(bound: impl Bound) -> Self {
        Self::At(bound.bound())
    }
}

/// The range from `start` to `end`.
#[track_caller]
pub fn steps(start: impl Bound, end: End) -> Each<Array> {
    let start = start.bound();
    let (stop, extra) = match &end {
        End::Before(stop) => (stop, 0),
        End::At(stop) => (stop, 1),
        End::Never => (&start, 0),
    };
    let is_index = |x: &Array| x.ndim() == 0 && x.dtype().is_integer();
    require!(
        is_index(&start) && is_index(stop),
        "a range needs integer scalars, got {} and {}",
        start.ty(),
        stop.ty()
    );
    lax::assumed::check_assumed(&start, stop);
    let common = lax::promoted(&[start.clone(), stop.clone()]);
    let [first, stop] = [&start, stop].map(|x| lax::adopt(x, common.dtype, common.is_weak()));
    let length = match (&end, known_integer(&first).zip(known_integer(&stop))) {
        (End::Never, _) => Length::Endless,
        (_, Some((first, stop))) => {
            let length = (stop - first + extra).max(0);
            usize::try_from(length).map_or_else(|_| Length::traced(length), Length::Known)
        }
        (_, None) => {
            let wide = |x| lax::cast(x, DType::U64, false);
            let any = if extra == 0 { first.lt(&stop) } else { first.le(&stop) };
            Length::Traced { any, last: offset(&(wide(&stop) - wide(&first)), extra - 1) }
        }
    };
    let columns = vec![Column::Counter { first: first.clone(), step: 1 }];
    Each { template: first, sequence: Sequence { columns, length } }
}

impl Sequence {
    /// Keeps `length` items, `stride` apart, from item `start` on.
    #[track_caller]
    fn select(&mut self, start: usize, stride: usize, length: Length) {
        for column in &mut self.columns {
            match (column, &length) {
                (Column::Counter { first, step }, _) => {
                    *first = offset(first, step.wrapping_mul(start as i128));
                    *step = step.wrapping_mul(stride as i128);
                }
                (Column::Rows(rows), &Length::Known(length)) if length < rows.shape()[0] => {
                    let end = (start + length * stride).min(rows.shape()[0]);
                    *rows = rows.get(jnp::step(start.min(end)..end, stride));
                }
                (Column::Rows(_), _) => {}
            }
        }
        self.length = length;
    }

    /// The leaves of one item, for a loop that is not traced.
    #[track_caller]
    pub(super) fn item(&self, position: usize) -> Option<Vec<Array>> {
        let leaf = |column: &Column| match column {
            Column::Rows(rows) => rows.get(position),
            Column::Counter { first, step } => offset(first, step.wrapping_mul(position as i128)),
        };
        let is_over = match &self.length {
            &Length::Known(length) => position >= length,
            Length::Traced { last, .. } => known_integer(last) < Some(position as i128),
            Length::Endless => false,
        };
        (!is_over).then(|| self.columns.iter().map(leaf).collect())
    }
}

impl<T: OwnedTree> Each<T> {
    #[track_caller]
    fn rows_of(template: T) -> Self {
        let rows = tree::cloned_leaves(&template);
        require!(
            rows[0].ndim() > 0,
            "a `for` loop goes over the first axis, and {} has none",
            rows[0].ty()
        );
        let length = Length::Known(rows[0].shape()[0]);
        Self {
            template,
            sequence: Sequence { columns: rows.into_iter().map(Column::Rows).collect(), length },
        }
    }

    /// Pairs the items with those of `other`, as far as the shorter goes.
    #[track_caller]
    pub fn zip<U: IntoEach>(self, other: U) -> Each<(T, U::Item)> {
        let (mut sequence, other) = (self.sequence, other.into_each());
        let length = match (&sequence.length, other.sequence.length) {
            (&Length::Known(a), Length::Known(b)) => Length::Known(a.min(b)),
            (Length::Endless, length) => length,
            (length, _) => length.clone(),
        };
        sequence.columns.extend(other.sequence.columns);
        sequence.select(0, 1, length);
        Each { template: (self.template, other.template), sequence }
    }

    #[track_caller]
    pub fn enumerate(self) -> Each<(Array, T)> {
        steps(0usize, End::Never).zip(self)
    }

    #[track_caller]
    pub fn rev(mut self) -> Self {
        for column in &mut self.sequence.columns {
            match (column, &self.sequence.length) {
                (_, Length::Endless) => {
                    raise(error!(Type, "a range with no end cannot be reversed"))
                }
                (Column::Rows(rows), _) => *rows = lax::rev(&*rows, &[0]),
                (Column::Counter { first, step }, length) => {
                    *first = match length {
                        Length::Traced { last, .. } => {
                            let distance = last * (*step as u64);
                            &*first + lax::cast(&distance, first.dtype(), first.is_weak())
                        }
                        &Length::Known(length) => {
                            offset(first, step.wrapping_mul(length as i128 - 1))
                        }
                        Length::Endless => unreachable!("it was refused above"),
                    };
                    *step = step.wrapping_neg();
                }
            }
        }
        self
    }

    #[track_caller]
    pub fn step_by(mut self, stride: usize) -> Self {
        require!(stride > 0, "step_by: the step must not be 0");
        let length = match &self.sequence.length {
            Length::Known(length) => Length::Known(length.div_ceil(stride)),
            Length::Traced { any, last } => {
                Length::Traced { any: any.clone(), last: last / stride }
            }
            Length::Endless => Length::Endless,
        };
        self.sequence.select(0, stride, length);
        self
    }

    #[track_caller]
    pub fn skip(mut self, count: usize) -> Self {
        let Length::Known(length) = self.sequence.length else {
            unreachable!("only rows can be skipped")
        };
        self.sequence.select(count.min(length), 1, Length::Known(length.saturating_sub(count)));
        self
    }

    #[track_caller]
    pub fn take(self, count: usize) -> Self {
        let Each { template: (template, _), mut sequence } = self.zip(0..count);
        sequence.columns.pop();
        Self { template, sequence }
    }
}

#[diagnostic::on_unimplemented(
    message = "the rows of an array cannot be paired with a `{Self}`",
    label = "expected an `Array`, a batch of keys or a range"
)]
pub trait IntoEach {
    type Item: OwnedTree;

    #[track_caller]
    fn into_each(self) -> Each<Self::Item>;
}

impl<T: OwnedTree> IntoEach for Each<T> {
    type Item = T;

    fn into_each(self) -> Self {
        self
    }
}

impl IntoEach for Array {
    type Item = Self;

    fn into_each(self) -> Each<Self> {
        Each::rows_of(self)
    }
}

impl<A: IsArray> IntoEach for &A {
    type Item = Array;

    fn into_each(self) -> Each<Array> {
        Each::rows_of(self.unsettled())
    }
}

impl IntoEach for Key {
    type Item = Self;

    fn into_each(self) -> Each<Self> {
        require!(
            !self.shape().is_empty(),
            "a `for` loop needs a batch of keys; see `random::split_many`"
        );
        Each::rows_of(self)
    }
}

impl<N: Number> IntoEach for Range<N> {
    type Item = Array;

    fn into_each(self) -> Each<Array> {
        steps(self.start, End::before(self.end))
    }
}

impl<N: Number> IntoEach for RangeFrom<N> {
    type Item = Array;

    fn into_each(self) -> Each<Array> {
        steps(self.start, End::Never)
    }
}

/// A tree of arrays whose rows a `for` loop can go over.
pub trait Batch: IntoEach {}

impl Batch for Array {}
impl Batch for Key {}
impl<A: IsArray> Batch for &A {}
impl<T: OwnedTree> Batch for Each<T> {}

/// The iterator methods that an array has inside a body.
pub trait Adapters: Batch + Sized {
    #[track_caller]
    fn iter(self) -> Each<Self::Item> {
        self.into_each()
    }

    #[track_caller]
    fn zip<U: IntoEach>(self, other: U) -> Each<(Self::Item, U::Item)> {
        self.into_each().zip(other)
    }

    #[track_caller]
    fn enumerate(self) -> Each<(Array, Self::Item)> {
        self.into_each().enumerate()
    }

    #[track_caller]
    fn rev(self) -> Each<Self::Item> {
        self.into_each().rev()
    }
}

impl Adapters for &Array {}
impl Adapters for Key {}
