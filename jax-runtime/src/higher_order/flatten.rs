//! A tree as one vector, for optimisers and samplers that want one.

use crate::error::{on_behalf_of_caller, require};
use crate::tree::{self, Tree};
use crate::{Array, jnp, lax};

/// All the elements of a tree in one vector, in the order of its leaves and in their common dtype.
///
/// ```
/// use jax::prelude::*;
///
/// let parameters = (array![[1.0, 2.0]], array![3.0]);
/// let vector = jax::ravel_tree(&parameters);
/// assert_eq!(vector.to_string(), "[1. 2. 3.]");
/// assert_eq!(jax::unravel_tree(&parameters, &(vector * 10.0)).0.to_string(), "[[10. 20.]]");
/// ```
#[track_caller]
pub fn ravel_tree<T: Tree + ?Sized>(tree: &T) -> Array {
    let leaves = tree::leaves(tree);
    if leaves.is_empty() {
        jnp::zeros([0])
    } else {
        jnp::concatenate(leaves.into_iter().map(Array::flatten), 0)
    }
}

/// Undoes [`ravel_tree`]: a tree with the structure and types of `like`, and the elements of `vector`.
///
/// # Panics
///
/// Unless `vector` has one axis, and as many elements as the tree.
#[track_caller]
pub fn unravel_tree<T: Tree + ?Sized>(like: &T, vector: &Array) -> T::Owned {
    let size: usize = tree::leaves(like).iter().map(|leaf| leaf.size()).sum();
    require!(
        vector.shape() == [size],
        "unravel_tree: the tree has {size} elements, got {}",
        vector.ty()
    );
    let mut end = 0;
    let take = |leaf: &Array| {
        end += leaf.size();
        lax::cast(
            &vector.get(end - leaf.size()..end).reshape(leaf.shape()),
            leaf.dtype(),
            leaf.is_weak(),
        )
    };
    on_behalf_of_caller(|| tree::map(like, take))
}
