//! The fields of a derived [`Tree`].

use crate::tree::{Leaves, Static, Step, Tree, Walker};

#[diagnostic::on_unimplemented(
    message = "a field of type `{Self}` is not a tree of arrays",
    label = "this field holds no array, or borrows one",
    note = "mark it `#[tree(static)]` to make it part of the structure, compared by value",
    note = "a number that is trained, or that changes between calls, should be an `Array`"
)]
pub trait Field: Sized {
    fn walk<'a>(&'a self, step: Step<'_>, walker: &mut Walker<'a>);
    fn rebuild(&self, leaves: &mut Leaves<'_>) -> Self;
}

#[diagnostic::do_not_recommend]
impl<T: Tree<Owned = T>> Field for T {
    fn walk<'a>(&'a self, step: Step<'_>, walker: &mut Walker<'a>) {
        walker.child(step, self);
    }

    fn rebuild(&self, leaves: &mut Leaves<'_>) -> T {
        Tree::rebuild(self, leaves)
    }
}

pub fn walk_field<'a, T: Field>(walker: &mut Walker<'a>, step: Step<'_>, field: &'a T) {
    field.walk(step, walker);
}

pub fn rebuild_field<T: Field>(leaves: &mut Leaves<'_>, field: &T) -> T {
    field.rebuild(leaves)
}

#[diagnostic::on_unimplemented(
    message = "a static field of type `{Self}` cannot be compared with those of earlier calls",
    note = "derive `Clone`, `PartialEq` and `Debug` for it"
)]
pub trait StaticField: Sized {
    fn as_static(&self) -> &dyn Static;
    fn copy(&self) -> Self;
}

#[diagnostic::do_not_recommend]
impl<T: Static + Clone> StaticField for T {
    fn as_static(&self) -> &dyn Static {
        self
    }

    fn copy(&self) -> T {
        self.clone()
    }
}

pub fn walk_static<'a, T: StaticField>(walker: &mut Walker<'a>, field: &'a T) {
    walker.fixed(field.as_static());
}

pub fn rebuild_static<T: StaticField>(field: &T) -> T {
    field.copy()
}
