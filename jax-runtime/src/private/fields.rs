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

#[diagnostic::on_unimplemented(
    message = "a static field of type `{Self}` cannot be compared with those of earlier calls",
    label = "this field is part of the tree's structure",
    note = "derive `Clone`, `PartialEq` and `Debug` for it"
)]
pub trait StaticField: Sized {
    fn walk<'a>(&'a self, walker: &mut Walker<'a>);
    fn rebuild(&self) -> Self;
}

#[diagnostic::do_not_recommend]
impl<T: Static + Clone> StaticField for T {
    fn walk<'a>(&'a self, walker: &mut Walker<'a>) {
        walker.fixed(self);
    }

    fn rebuild(&self) -> T {
        self.clone()
    }
}
