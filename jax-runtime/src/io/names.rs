//! How the leaves of a tree correspond to a file's named arrays.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::error::{Result, ensure, error};
use crate::{Array, Tree, tree};

/// The most bytes of a name, which leaves room for the extension in zip's 16-bit length.
const MAX_NAME_BYTES: usize = 65_000;

/// Turns paths into distinct names. A bare array gets the name that NumPy gives it.
pub(super) fn named(mut leaves: Vec<(String, &Array)>) -> Result<Vec<(String, &Array)>> {
    if let [(path, _)] = &mut leaves[..]
        && path.is_empty()
    {
        *path = "arr_0".into();
    }
    let mut names = BTreeSet::new();
    for (name, _) in &leaves {
        ensure!(
            name.len() <= MAX_NAME_BYTES,
            "a path has at most {MAX_NAME_BYTES} bytes, got {}",
            name.len()
        );
        ensure!(names.insert(name), "two arrays have the path `{name}`");
    }
    Ok(leaves)
}

/// Puts the arrays that were read from `path` in the places of `like`'s leaves.
pub(super) fn into_tree<T: Tree + ?Sized>(
    path: &Path,
    arrays: BTreeMap<String, Array>,
    like: &T,
) -> Result<T::Owned> {
    let leaves = matching_leaves(arrays, tree::leaves_with_paths(like))
        .map_err(|error| error.context(format_args!("cannot load {}", path.display())))?;
    Ok(tree::with_leaves(like, leaves))
}

fn matching_leaves(
    mut arrays: BTreeMap<String, Array>,
    like: Vec<(String, &Array)>,
) -> Result<Vec<Array>> {
    let mut leaves = Vec::new();
    for (name, leaf) in named(like)? {
        let array = arrays.remove(&name).ok_or_else(|| error!(Type, "it has no array `{name}`"))?;
        let same_dtype = array.dtype() == leaf.dtype();
        let fits = array.shape() == leaf.shape() && (same_dtype || leaf.is_weak());
        ensure!(fits, "array `{name}` is {}, and the tree has {}", array.ty(), leaf.ty());
        leaves.push(array.placed_like(leaf)?.with_weakness(same_dtype && leaf.is_weak()));
    }
    match arrays.keys().next() {
        None => Ok(leaves),
        Some(name) => Err(error!(Type, "the tree has no place for array `{name}`")),
    }
}
