//! The `.npz` format: a zip archive with one `.npy` file for each name.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use super::file::{self, io_error};
use super::names::{self, named};
use super::npy;
use crate::error::{Result, error};
use crate::{Array, Tree, tree};

/// Reads every array in a `.npz` file, compressed or not, by name.
///
/// ```
/// use std::collections::BTreeMap;
///
/// # let folder = tempfile::tempdir().unwrap();
/// let path = folder.path().join("data.npz");
/// jax::io::save_npz(&path, &BTreeMap::from([("labels", jax::array![3, 1])]))?;
/// assert_eq!(jax::io::load_npz(&path)?["labels"].to_string(), "[3 1]");
/// # Ok::<(), jax::Error>(())
/// ```
///
/// # Errors
///
/// If the archive is damaged, and as for [`load_npy`](super::load_npy) on each array.
pub fn load_npz(path: impl AsRef<Path>) -> Result<BTreeMap<String, Array>> {
    file::load(path.as_ref(), |input| {
        let mut archive = ZipArchive::new(input)
            .map_err(|cause| error!(Io, "it is cut short or is not an npz file ({cause})"))?;
        let mut arrays = BTreeMap::new();
        for index in 0..archive.len() {
            let mut entry = archive.by_index(index).map_err(io_error)?;
            if entry.is_dir() {
                continue;
            }
            let name = entry.name().map_err(io_error)?;
            let (name, length) =
                (name.strip_suffix(".npy").unwrap_or(&name).to_owned(), entry.size());
            let array = npy::read(&mut entry, length).and_then(|array| {
                // The checksum is compared only at the end of the entry.
                io::copy(&mut entry, &mut io::sink()).map(|_| array).map_err(io_error)
            });
            let array = array.map_err(|error| error.context(format_args!("array `{name}`")))?;
            if arrays.insert(name.clone(), array).is_some() {
                return Err(error!(Io, "two arrays are named `{name}`"));
            }
        }
        Ok(arrays)
    })
}

/// Reads a tree that [`save_npz`] wrote, taking its structure and static fields from `like`.
/// Where an array of `like` is committed to a device or sharded, so is the one that is read.
///
/// ```
/// use jax::prelude::*;
///
/// # let folder = tempfile::tempdir().unwrap();
/// let path = folder.path().join("layers.npz");
/// jax::io::save_npz(&path, &vec![(array![1.0, 2.0], array![3.0])])?;
/// let layers = jax::io::load_npz_like(&path, &vec![(jnp::zeros([2]), jnp::zeros([1]))])?;
/// assert_eq!(layers[0].1.to_string(), "[3.]");
/// # Ok::<(), jax::Error>(())
/// ```
///
/// # Errors
///
/// As for [`load_npz`], and unless the file has exactly the paths, shapes and dtypes of `like`.
/// A weak leaf of `like` accepts any dtype.
pub fn load_npz_like<T: Tree + ?Sized>(path: impl AsRef<Path>, like: &T) -> Result<T::Owned> {
    names::into_tree(path.as_ref(), load_npz(&path)?, like)
}

/// Writes the arrays of a tree to an uncompressed `.npz` file, each under its path, such as
/// `layers.0.w`. Those of a map are under their keys.
///
/// ```
/// # let folder = tempfile::tempdir().unwrap();
/// let path = folder.path().join("layers.npz");
/// jax::io::save_npz(&path, &vec![(jax::array![1.0], jax::array![2.0])])?;
/// assert!(jax::io::load_npz(&path)?.keys().eq(["0.0", "0.1"]));
/// # Ok::<(), jax::Error>(())
/// ```
///
/// # Errors
///
/// If two arrays have one path, and as for [`save_npy`](super::save_npy).
pub fn save_npz<T: Tree + ?Sized>(path: impl AsRef<Path>, arrays: &T) -> Result<()> {
    save(path.as_ref(), &tree::leaves_with_paths(arrays))
}

fn save(path: &Path, leaves: &[(String, &Array)]) -> Result<()> {
    file::save(path, &|output| {
        let mut archive = ZipWriter::new(output);
        let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
        for (name, array) in named(leaves.to_vec())? {
            archive.start_file(name + ".npy", options.large_file(true)).map_err(io_error)?;
            npy::write(&mut archive, array)?;
        }
        archive.finish().map(drop).map_err(io_error)
    })
}
