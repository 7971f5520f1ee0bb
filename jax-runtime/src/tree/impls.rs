//! [`Tree`] for arrays and for the standard containers.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Display;
use std::hash::{BuildHasher, Hash};

use super::{Leaves, Static, Step, Tree, Walker};
use crate::Array;

impl Tree for Array {
    type Owned = Self;

    #[inline]
    fn walk<'a>(&'a self, walker: &mut Walker<'a>) {
        walker.leaf(self);
    }

    #[inline]
    fn rebuild(&self, leaves: &mut Leaves<'_>) -> Self {
        leaves.replace(self)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Tree + ?Sized> Tree for &T {
    type Owned = T::Owned;

    fn walk<'a>(&'a self, walker: &mut Walker<'a>) {
        (**self).walk(walker);
    }

    fn rebuild(&self, leaves: &mut Leaves<'_>) -> T::Owned {
        (**self).rebuild(leaves)
    }
}

impl<T: Tree> Tree for Box<T> {
    type Owned = Box<T::Owned>;

    fn walk<'a>(&'a self, walker: &mut Walker<'a>) {
        (**self).walk(walker);
    }

    fn rebuild(&self, leaves: &mut Leaves<'_>) -> Self::Owned {
        Box::new((**self).rebuild(leaves))
    }
}

impl<T: Tree> Tree for Option<T> {
    type Owned = Option<T::Owned>;

    fn walk<'a>(&'a self, walker: &mut Walker<'a>) {
        walker.variant(self.is_some().into());
        if let Some(child) = self {
            child.walk(walker);
        }
    }

    fn rebuild(&self, leaves: &mut Leaves<'_>) -> Self::Owned {
        self.as_ref().map(|child| child.rebuild(leaves))
    }
}

impl<T: Tree> Tree for [T] {
    type Owned = Vec<T::Owned>;

    fn walk<'a>(&'a self, walker: &mut Walker<'a>) {
        walker.variant(self.len());
        for (index, child) in self.iter().enumerate() {
            walker.child(Step::Index(index), child);
        }
    }

    fn rebuild(&self, leaves: &mut Leaves<'_>) -> Self::Owned {
        self.iter().map(|child| child.rebuild(leaves)).collect()
    }
}

impl<T: Tree> Tree for Vec<T> {
    type Owned = Vec<T::Owned>;

    fn walk<'a>(&'a self, walker: &mut Walker<'a>) {
        self[..].walk(walker);
    }

    fn rebuild(&self, leaves: &mut Leaves<'_>) -> Self::Owned {
        self[..].rebuild(leaves)
    }
}

impl<T: Tree, const N: usize> Tree for [T; N] {
    type Owned = [T::Owned; N];

    fn walk<'a>(&'a self, walker: &mut Walker<'a>) {
        self[..].walk(walker);
    }

    fn rebuild(&self, leaves: &mut Leaves<'_>) -> Self::Owned {
        self.each_ref().map(|child| child.rebuild(leaves))
    }
}

fn walk_entries<'a, K: Static + Display + 'a, V: Tree + 'a>(
    entries: impl ExactSizeIterator<Item = (&'a K, &'a V)>,
    walker: &mut Walker<'a>,
) {
    walker.variant(entries.len());
    for (key, child) in entries {
        walker.fixed(key);
        walker.child(Step::Key(key), child);
    }
}

impl<K: Static + Display + Ord + Clone + Send + Sync + 'static, V: Tree> Tree for BTreeMap<K, V> {
    type Owned = BTreeMap<K, V::Owned>;

    fn walk<'a>(&'a self, walker: &mut Walker<'a>) {
        walk_entries(self.iter(), walker);
    }

    fn rebuild(&self, leaves: &mut Leaves<'_>) -> Self::Owned {
        self.iter().map(|(key, child)| (key.clone(), child.rebuild(leaves))).collect()
    }
}

/// The entries are visited in the order of their keys, so equal maps have one structure.
impl<K, V, S> Tree for HashMap<K, V, S>
where
    K: Static + Display + Ord + Hash + Clone + Send + Sync + 'static,
    V: Tree,
    S: BuildHasher + Default + Send + Sync + 'static,
{
    type Owned = HashMap<K, V::Owned, S>;

    fn walk<'a>(&'a self, walker: &mut Walker<'a>) {
        walk_entries(BTreeMap::from_iter(self).into_iter(), walker);
    }

    fn rebuild(&self, leaves: &mut Leaves<'_>) -> Self::Owned {
        let sorted = BTreeMap::from_iter(self).into_iter();
        sorted.map(|(key, child)| (key.clone(), child.rebuild(leaves))).collect()
    }
}

impl Tree for () {
    type Owned = ();

    fn walk<'a>(&'a self, _: &mut Walker<'a>) {}

    fn rebuild(&self, _: &mut Leaves<'_>) {}
}

macro_rules! tuples {
    ([$($done:ident $done_index:tt)*]) => {};
    ([$($done:ident $done_index:tt)*] $next:ident $next_index:tt $($rest:tt)*) => {
        tuples!(@implement $($done $done_index)* $next $next_index);
        tuples!([$($done $done_index)* $next $next_index] $($rest)*);
    };
    (@implement $($child:ident $index:tt)*) => {
        impl<$($child: Tree),*> Tree for ($($child,)*) {
            type Owned = ($($child::Owned,)*);

            fn walk<'a>(&'a self, walker: &mut Walker<'a>) {
                $(walker.child(Step::Index($index), &self.$index);)*
            }

            fn rebuild(&self, leaves: &mut Leaves<'_>) -> Self::Owned {
                ($(self.$index.rebuild(leaves),)*)
            }
        }
    };
}

tuples!([] A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11);
