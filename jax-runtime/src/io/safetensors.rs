//! The `.safetensors` format: the length of a JSON header, the header, then each array's bytes.
//!
//! The `safetensors` crate checks and writes the header. The arrays move one at a time, so a file
//! is never in memory beside them.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::path::Path;

use safetensors::Dtype;
use safetensors::tensor::{Metadata, TensorInfo};

use super::file::{self, io_error, read_error};
use super::names::{self, named};
use crate::error::{Result, ensure, error};
use crate::{Array, ArrayType, DType, Tree, tree};

/// The format's own limit.
const MAX_HEADER_BYTES: u64 = 100_000_000;
const IS_NATIVE: bool = cfg!(target_endian = "little");

const DTYPES: [(DType, Dtype); 14] = [
    (DType::Bool, Dtype::BOOL),
    (DType::I8, Dtype::I8),
    (DType::I16, Dtype::I16),
    (DType::I32, Dtype::I32),
    (DType::I64, Dtype::I64),
    (DType::U8, Dtype::U8),
    (DType::U16, Dtype::U16),
    (DType::U32, Dtype::U32),
    (DType::U64, Dtype::U64),
    (DType::F16, Dtype::F16),
    (DType::BF16, Dtype::BF16),
    (DType::F32, Dtype::F32),
    (DType::F64, Dtype::F64),
    (DType::C64, Dtype::C64),
];

/// Reads every array in a `.safetensors` file, by name.
///
/// ```
/// use std::collections::BTreeMap;
///
/// # let folder = tempfile::tempdir().unwrap();
/// let path = folder.path().join("model.safetensors");
/// jax::io::save_safetensors(&path, &BTreeMap::from([("bias", jax::array![0.5, 2.0])]))?;
/// assert_eq!(jax::io::load_safetensors(&path)?["bias"].to_string(), "[0.5 2. ]");
/// # Ok::<(), jax::Error>(())
/// ```
///
/// # Errors
///
/// If the file cannot be read, is cut short or damaged, or holds floats of 8 bits or fewer.
pub fn load_safetensors(path: impl AsRef<Path>) -> Result<BTreeMap<String, Array>> {
    load_safetensors_where(path, |_| true)
}

/// Reads the arrays whose names are wanted. The others take no memory, and may have any dtype.
///
/// ```
/// # let folder = tempfile::tempdir().unwrap();
/// let path = folder.path().join("layers.safetensors");
/// jax::io::save_safetensors(&path, &vec![jax::array![1.0, 2.0], jax::array![3.0]])?;
/// assert!(jax::io::load_safetensors_where(&path, |name| name != "0")?.keys().eq(["1"]));
/// # Ok::<(), jax::Error>(())
/// ```
///
/// # Errors
///
/// As for [`load_safetensors`].
pub fn load_safetensors_where(
    path: impl AsRef<Path>,
    is_wanted: impl Fn(&str) -> bool,
) -> Result<BTreeMap<String, Array>> {
    file::load(path.as_ref(), |mut input| {
        let metadata = input.get_ref().metadata().map_err(io_error)?;
        let header = read_header(&mut input, metadata.is_file().then_some(metadata.len()))?;
        let mut entries = Vec::new();
        for name in header.offset_keys().into_iter().filter(|name| is_wanted(name)) {
            let info = header.info(&name).expect("the header lists this name");
            let ty =
                array_type(info).map_err(|error| error.context(format_args!("array `{name}`")))?;
            entries.push((name, ty, info.data_offsets));
        }
        let mut position = 0;
        let read = |(name, ty, (start, end))| {
            // A pipe cannot seek, and has no need to if every array is wanted.
            if start != position {
                input.seek_relative((start - position) as i64).map_err(io_error)?;
            }
            position = end;
            let data = file::read_elements(&mut input, &ty, IS_NATIVE)?;
            Ok((name, Array::from_host(ty, data)?))
        };
        entries.into_iter().map(read).collect()
    })
}

/// Reads a tree that [`save_safetensors`] wrote, taking its structure and static fields from `like`.
/// Where an array of `like` is committed to a device or sharded, so is the one that is read.
///
/// ```
/// use jax::prelude::*;
///
/// # let folder = tempfile::tempdir().unwrap();
/// let path = folder.path().join("layers.safetensors");
/// jax::io::save_safetensors(&path, &vec![array![1.0, 2.0], array![3.0]])?;
/// let layers = jax::io::load_safetensors_like(&path, &vec![jnp::zeros([2]), jnp::zeros([1])])?;
/// assert_eq!(layers[1].to_string(), "[3.]");
/// # Ok::<(), jax::Error>(())
/// ```
///
/// # Errors
///
/// As for [`load_safetensors`], and unless the file has exactly the paths, shapes and dtypes of
/// `like`. A weak leaf of `like` accepts any dtype.
pub fn load_safetensors_like<T: Tree + ?Sized>(
    path: impl AsRef<Path>,
    like: &T,
) -> Result<T::Owned> {
    names::into_tree(path.as_ref(), load_safetensors(&path)?, like)
}

/// Writes the arrays of a tree to a `.safetensors` file, each under its path, such as `layers.0.w`.
/// Those of a map are under their keys.
///
/// ```
/// # let folder = tempfile::tempdir().unwrap();
/// let path = folder.path().join("layers.safetensors");
/// jax::io::save_safetensors(&path, &vec![(jax::array![1.0], jax::array![2.0])])?;
/// assert!(jax::io::load_safetensors(&path)?.keys().eq(["0.0", "0.1"]));
/// # Ok::<(), jax::Error>(())
/// ```
///
/// # Errors
///
/// If two arrays have one path, one is `complex128`, which the format lacks, or the file cannot be
/// written.
pub fn save_safetensors<T: Tree + ?Sized>(path: impl AsRef<Path>, arrays: &T) -> Result<()> {
    let leaves = tree::leaves_with_paths(arrays);
    file::save(path.as_ref(), &|output| write(output, named(leaves.clone())?))
}

/// Reads the header of a file of `length` bytes, if that is known, and checks it against them.
fn read_header(input: &mut dyn Read, length: Option<u64>) -> Result<Metadata> {
    let mut size = [0; 8];
    input.read_exact(&mut size).map_err(read_error)?;
    let size = u64::from_le_bytes(size);
    if size > MAX_HEADER_BYTES {
        return Err(error!(
            Io,
            "it is not a safetensors file: its header claims {size} bytes, and the limit is {MAX_HEADER_BYTES}"
        ));
    }
    let mut text = Vec::new();
    let found = input.take(size).read_to_end(&mut text).map_err(io_error)?;
    if found as u64 != size {
        return Err(error!(
            Io,
            "the file is cut short: the header takes {size} bytes, and has {found}"
        ));
    }
    let header: Metadata = serde_json::from_slice(&text)
        .map_err(|cause| error!(Io, "the header is damaged: {cause}"))?;
    let needed = header.data_len() as u64;
    match length.map(|length| length.saturating_sub(8 + size)) {
        Some(left) if left != needed => Err(error!(
            Io,
            "the file is {}: its arrays take {needed} bytes, and {left} follow the header",
            if left < needed { "cut short" } else { "too long" }
        )),
        _ => Ok(header),
    }
}

fn array_type(info: &TensorInfo) -> Result<ArrayType> {
    let pair = DTYPES.iter().find(|pair| pair.1 == info.dtype);
    let (dtype, _) = pair.ok_or_else(|| error!(Io, "no dtype matches {}", info.dtype))?;
    let ty = ArrayType::new(*dtype, &info.shape);
    ty.check_limits().map_err(|error| io_error(error.message()))?;
    Ok(ty)
}

fn write(output: &mut dyn Write, mut arrays: Vec<(String, &Array)>) -> Result<()> {
    // With the widest elements first, every array is aligned for readers that map the file.
    arrays.sort_by_key(|(_, array)| Reverse(array.dtype().size()));
    let (mut entries, mut end) = (Vec::new(), 0);
    for (name, array) in &arrays {
        ensure!(name != "__metadata__", "the format reserves the name `{name}`");
        let pair = DTYPES.iter().find(|pair| pair.0 == array.dtype());
        let lacking =
            || error!(Type, "array `{name}` is {}, which the format lacks", array.dtype());
        let (dtype, start) = (pair.ok_or_else(lacking)?.1, end);
        end += array.ty().bytes();
        let info = TensorInfo { dtype, shape: array.shape().into(), data_offsets: (start, end) };
        entries.push((name.clone(), info));
    }
    let header = Metadata::new(None, entries).map_err(io_error)?;
    let mut text = serde_json::to_vec(&header).map_err(io_error)?;
    text.resize(text.len().next_multiple_of(8), b' ');
    let size = text.len() as u64;
    ensure!(size <= MAX_HEADER_BYTES, "a header has at most {MAX_HEADER_BYTES} bytes, got {size}");
    output
        .write_all(&size.to_le_bytes())
        .and_then(|()| output.write_all(&text))
        .map_err(io_error)?;
    for (_, array) in arrays {
        let mut data = array.to_host()?;
        if !IS_NATIVE {
            data = file::read_elements(&mut data.bytes(), array.ty(), false)?.into();
        }
        output.write_all(data.bytes()).map_err(io_error)?;
    }
    Ok(())
}
