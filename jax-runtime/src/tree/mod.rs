//! Structures of arrays: parameters, optimiser state, carries and batches.
//!
//! ```
//! use jax::prelude::*;
//!
//! let parameters = (array![1.0, 2.0], vec![array![3.0]]);
//! let doubled = tree::map(&parameters, |leaf| leaf * 2.0);
//! assert_eq!(doubled.1[0].to_string(), "[6.]");
//! ```

mod impls;
mod statics;
mod walker;

pub use statics::{Static, Stored};
pub(crate) use walker::Structure;
pub use walker::{Leaves, Step, Walker};

use crate::Array;
use crate::error::OrRaise;

/// A value that is made of arrays, its leaves. Derive it with `#[derive(Tree)]`.
///
/// It is implemented for [`Array`], keys, tuples, arrays, `Vec`, slices, `Option`, `Box`, maps and
/// references. A borrowed form has an owned counterpart: the gradient for a `&[Layer]` is a
/// `Vec<Layer>`, and that for `(&Array, &Array)` is `(Array, Array)`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a tree of arrays",
    note = "derive `Tree` for a type of your own, and mark a field that holds no array `#[tree(static)]`",
    note = "a number becomes an array with `Array::from`"
)]
pub trait Tree {
    /// The type itself, or its owned counterpart.
    type Owned: Tree<Owned = Self::Owned> + Send + Sync + 'static;

    /// Shows `walker` each child, and anything else that two values of the type may differ in.
    fn walk<'a>(&'a self, walker: &mut Walker<'a>);

    /// Makes a value of the same structure, rebuilding the children in the order of [`Self::walk`].
    fn rebuild(&self, leaves: &mut Leaves<'_>) -> Self::Owned;
}

/// A [`Tree`] that borrows nothing: the bound for generic code that rebuilds a tree.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an array, or a tree that owns its arrays",
    note = "derive `Tree` for a type of your own; a number becomes an array with `Array::from`"
)]
pub trait OwnedTree: Tree<Owned = Self> + Sized + Send + Sync + 'static {}

#[diagnostic::do_not_recommend]
impl<T: Tree<Owned = T> + Send + Sync + 'static> OwnedTree for T {}

/// The arrays of a tree, in the order of its fields. Those of a map are in the order of its keys.
///
/// ```
/// let pair = (jax::array![1], Some(jax::array![2, 3]));
/// assert_eq!(jax::tree::leaves(&pair)[1].shape(), [2]);
/// ```
pub fn leaves<T: Tree + ?Sized>(tree: &T) -> Vec<&Array> {
    Walker::over(tree).leaves.into_vec()
}

/// The arrays of a tree, each with its path: field names, indices and keys joined by dots.
///
/// ```
/// let nested = vec![(jax::array![1], jax::array![2])];
/// assert_eq!(jax::tree::leaves_with_paths(&nested)[1].0, "0.1");
/// ```
pub fn leaves_with_paths<T: Tree + ?Sized>(tree: &T) -> Vec<(String, &Array)> {
    let mut walker = Walker::recording_paths();
    tree.walk(&mut walker);
    walker.into_paths_and_leaves()
}

/// A tree with the structure of `tree` and these leaves.
///
/// ```
/// use jax::array;
/// let (first, _) = jax::tree::with_leaves(&(array![0], array![0]), [array![1], array![2]]);
/// assert_eq!(first.to_string(), "[1]");
/// ```
///
/// # Panics
///
/// If there are more or fewer leaves than `tree` has.
#[track_caller]
pub fn with_leaves<T: Tree + ?Sized>(
    tree: &T,
    leaves: impl IntoIterator<Item = Array>,
) -> T::Owned {
    let mut leaves = leaves.into_iter();
    let mut source = Leaves::new(&mut leaves);
    let rebuilt = tree.rebuild(&mut source);
    source.finish().or_raise();
    rebuilt
}

/// Applies `f` to each leaf.
///
/// ```
/// use jax::prelude::*;
///
/// let zeros = tree::map(&(array![1.0, 2.0], array![3]), jnp::zeros_like);
/// assert_eq!(zeros.0.to_string(), "[0. 0.]");
/// ```
pub fn map<'a, T: Tree + ?Sized>(tree: &'a T, f: impl FnMut(&'a Array) -> Array) -> T::Owned {
    with_leaves(tree, Walker::over(tree).leaves.into_iter().map(f))
}

/// Applies `f` to each pair of corresponding leaves.
///
/// ```
/// use jax::prelude::*;
///
/// let (weights, grads) = (vec![array![1.0, 2.0]], vec![array![10.0, 10.0]]);
/// let updated = tree::map2(&weights, &grads, |w, g| w - g * 0.1);
/// assert_eq!(updated[0].to_string(), "[0. 1.]");
/// ```
///
/// # Panics
///
/// If the trees differ in a length, a variant, a key or a static field.
#[track_caller]
pub fn map2<'a, A, B>(
    a: &'a A,
    b: &'a B,
    mut f: impl FnMut(&'a Array, &'a Array) -> Array,
) -> A::Owned
where
    A: Tree + ?Sized,
    B: Tree<Owned = A::Owned> + ?Sized,
{
    let (left, right) = (Walker::over(a), Walker::over(b));
    left.structure().check(&right).map_err(|error| error.context("map2")).or_raise();
    with_leaves(a, left.leaves.into_iter().zip(right.leaves).map(|(x, y)| f(x, y)))
}

/// Applies `f` to each triple of corresponding leaves.
///
/// # Panics
///
/// As [`map2`] does.
#[track_caller]
pub fn map3<'a, A, B, C>(
    a: &'a A,
    b: &'a B,
    c: &'a C,
    mut f: impl FnMut(&'a Array, &'a Array, &'a Array) -> Array,
) -> A::Owned
where
    A: Tree + ?Sized,
    B: Tree<Owned = A::Owned> + ?Sized,
    C: Tree<Owned = A::Owned> + ?Sized,
{
    let third = Walker::over(c);
    Walker::over(a).structure().check(&third).map_err(|error| error.context("map3")).or_raise();
    let mut third = third.leaves.into_iter();
    map2(a, b, |x, y| f(x, y, third.next().expect("the structures are equal")))
}

/// Handles to the leaves of a tree.
pub(crate) fn cloned_leaves<T: Tree + ?Sized>(tree: &T) -> Vec<Array> {
    Walker::over(tree).leaves.into_iter().cloned().collect()
}
