//! What a `for` loop goes over: a host iterator, or a sequence that can be traced.

use super::kind::{Host, Kind, Traced};
use super::repeater::Repeater;
use super::sequence::{Batch, Each, Length, Sequence};
use crate::tree::{self, OwnedTree};

#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an iterator or an array",
    label = "a `for` loop cannot go over this"
)]
pub trait Iterable<K> {
    type Source: Source;

    #[track_caller]
    fn source(self) -> Self::Source;
}

#[diagnostic::do_not_recommend]
impl<I: IntoIterator> Iterable<Host> for I {
    type Source = OnHost<I::IntoIter>;

    fn source(self) -> Self::Source {
        OnHost(self.into_iter())
    }
}

#[diagnostic::do_not_recommend]
impl<B: Batch> Iterable<Traced> for B {
    type Source = Each<B::Item>;

    fn source(self) -> Self::Source {
        self.into_each()
    }
}

pub struct OnHost<I>(I);

pub trait Source {
    type Item;

    /// `None` on the host.
    fn sequence(&self) -> Option<&Sequence>;

    /// Whether it is known to end.
    fn is_finite(&self) -> bool;

    #[track_caller]
    fn next(&mut self, repeater: &mut Repeater) -> Option<Self::Item>;
}

impl<I: Iterator> Source for OnHost<I> {
    type Item = I::Item;

    fn sequence(&self) -> Option<&Sequence> {
        None
    }

    fn is_finite(&self) -> bool {
        self.0.size_hint().1.is_some()
    }

    fn next(&mut self, _: &mut Repeater) -> Option<I::Item> {
        self.0.next()
    }
}

impl<T: OwnedTree> Source for Each<T> {
    type Item = T;

    fn sequence(&self) -> Option<&Sequence> {
        Some(&self.sequence)
    }

    fn is_finite(&self) -> bool {
        !matches!(self.sequence.length, Length::Endless)
    }

    fn next(&mut self, repeater: &mut Repeater) -> Option<T> {
        let leaves = repeater.traced_item().or_else(|| self.sequence.item(repeater.advance()))?;
        Some(tree::with_leaves(&self.template, leaves))
    }
}

#[track_caller]
pub fn iterate<K, I: Iterable<K>>(_: Kind<K>, iterable: I) -> I::Source {
    iterable.source()
}

#[track_caller]
pub fn next<S: Source>(repeater: &mut Repeater, source: &mut S) -> Option<S::Item> {
    source.next(repeater)
}

pub fn kind_of_iterable<K, I: Iterable<K>>(_: I) -> Kind<K> {
    Kind::inferred()
}

pub fn item_of<K, I: Iterable<K>>(_: I) -> <I::Source as Source>::Item {
    unreachable!("this is called only for its type")
}
