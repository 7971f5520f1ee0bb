//! The `.npy` format. `npyz` reads and writes the header, and the elements move in one piece.

use std::io::{Read, Write};
use std::path::Path;

use ndarray::{ArrayViewD, ArrayViewMutD, ShapeBuilder};
use npyz::{Endianness, NpyHeader, Order, TypeStr, WriteOptions, WriterBuilder};

use super::file::{self, io_error, read_error};
use crate::backend::HostBuffer;
use crate::dtype::Kind;
use crate::error::{Result, error};
use crate::{Array, ArrayType, DType};

const MAGIC: &[u8] = b"\x93NUMPY";
/// NumPy's own limit.
const MAX_HEADER_BYTES: usize = 10_000;

/// Reads the array in a `.npy` file.
///
/// ```
/// # let folder = tempfile::tempdir().unwrap();
/// let path = folder.path().join("labels.npy");
/// # jax::io::save_npy(&path, &jax::array![3, 1])?;
/// assert_eq!(jax::io::load_npy(&path)?.to_string(), "[3 1]");
/// # Ok::<(), jax::Error>(())
/// ```
///
/// # Errors
///
/// If the file cannot be read, is cut short or damaged, or holds objects, text, dates or records.
pub fn load_npy(path: impl AsRef<Path>) -> Result<Array> {
    file::load(path.as_ref(), |mut input| {
        let metadata = input.get_ref().metadata().map_err(io_error)?;
        read(&mut input, if metadata.is_file() { metadata.len() } else { u64::MAX })
    })
}

/// Writes an array to a `.npy` file.
///
/// ```
/// # let folder = tempfile::tempdir().unwrap();
/// let path = folder.path().join("mask.npy");
/// jax::io::save_npy(&path, &jax::array![true, false])?;
/// assert_eq!(jax::io::load_npy(&path)?.to_string(), "[ True False]");
/// # Ok::<(), jax::Error>(())
/// ```
///
/// # Errors
///
/// If the file cannot be written, or the array cannot be read back from its device.
pub fn save_npy(path: impl AsRef<Path>, array: &Array) -> Result<()> {
    file::save(path.as_ref(), &|output| write(output, array))
}

/// NumPy's code for a dtype, without the byte order.
fn type_code(dtype: DType) -> String {
    let letter = match dtype.kind() {
        Kind::Bool => 'b',
        Kind::Integer if dtype.is_unsigned() => 'u',
        Kind::Integer => 'i',
        Kind::Float if dtype == DType::BF16 => 'V',
        Kind::Float => 'f',
        Kind::Complex => 'c',
    };
    format!("{letter}{}", dtype.size())
}

pub(super) fn write(output: &mut dyn Write, array: &Array) -> Result<()> {
    let data = array.to_host()?;
    let order =
        if array.dtype().size() == 1 { Endianness::Irrelevant } else { Endianness::of_machine() };
    let code: TypeStr = format!("{order}{}", type_code(array.dtype())).parse().map_err(io_error)?;
    let shape: Vec<_> = array.shape().iter().map(|&length| length as u64).collect();
    let header = WriteOptions::new_header_only().dtype(npyz::DType::Plain(code)).shape(&shape);
    let output = header.writer(output).write_header_only().map_err(io_error)?;
    output.write_all(data.bytes()).map_err(io_error)
}

/// Reads an array from `input`, which holds at most `length` bytes.
pub(super) fn read(input: &mut dyn Read, length: u64) -> Result<Array> {
    let mut input = input.take(length);
    let header = read_header(&mut input)?;
    let (dtype, byte_order) = element_type(&header)?;
    let shape = header.shape().iter().map(|&length| usize::try_from(length).unwrap_or(usize::MAX));
    let ty = ArrayType { dtype, shape: shape.collect() };
    ty.check_limits().map_err(|error| io_error(error.message()))?;
    if ty.bytes() as u64 > input.limit() {
        let (needed, left) = (ty.bytes(), input.limit());
        return Err(error!(
            Io,
            "the file is cut short: {ty} takes {needed} bytes, and {left} follow the header"
        ));
    }
    let is_native = [Endianness::of_machine(), Endianness::Irrelevant].contains(&byte_order);
    let mut data = file::read_elements(&mut input, &ty, is_native)?;
    if header.order() == Order::Fortran {
        let reorder = match dtype.size() {
            1 => row_major::<u8>,
            2 => row_major::<u16>,
            4 => row_major::<u32>,
            8 => row_major::<u64>,
            _ => row_major::<u128>,
        };
        data = reorder(&ty, &data)?;
    }
    Array::from_host(ty, data)
}

/// Reorders column-major elements, each of which is the size of a `T`.
fn row_major<T: bytemuck::Pod>(ty: &ArrayType, columns: &HostBuffer) -> Result<HostBuffer> {
    let mut rows = HostBuffer::to_be_filled(ty.bytes())?;
    let source = ArrayViewD::<T>::from_shape(ty.shape().f(), bytemuck::cast_slice(columns.bytes()));
    let target = ArrayViewMutD::from_shape(ty.shape(), bytemuck::cast_slice_mut(rows.bytes_mut()));
    target.map_err(io_error)?.assign(&source.map_err(io_error)?);
    Ok(rows)
}

fn read_header(input: &mut dyn Read) -> Result<NpyHeader> {
    let mut take = |length| {
        let mut bytes = vec![0; length];
        input.read_exact(&mut bytes).map(|()| bytes).map_err(read_error)
    };
    let start = take(MAGIC.len() + 2)?;
    let size_field = match start.strip_prefix(MAGIC) {
        Some([1, _]) => take(2)?,
        Some(_) => take(4)?,
        None if start.starts_with(b"PK") => {
            return Err(error!(Io, "it is an npz file; use `load_npz`"));
        }
        None => return Err(error!(Io, "it is not an npy file")),
    };
    let size = size_field.iter().rev().fold(0, |size, &byte| size << 8 | usize::from(byte));
    if size > MAX_HEADER_BYTES {
        return Err(error!(
            Io,
            "the header claims {size} bytes, and the limit is {MAX_HEADER_BYTES}"
        ));
    }
    let text = take(size)?;
    screen(&String::from_utf8_lossy(&text))?;
    let header = NpyHeader::from_reader(&[start, size_field, text].concat()[..]);
    header.map_err(|cause| error!(Io, "the header is damaged: {cause}"))
}

/// Refuses what `npyz` cannot be given: its parser takes exponential time on nested brackets, and
/// it multiplies the lengths unchecked.
fn screen(header: &str) -> Result<()> {
    // The header of a plain array opens a dictionary and a shape, and that of a date its unit.
    if header.matches(['{', '(', '[']).count() > 3 {
        return Err(error!(Io, "it holds records, and an array holds only numbers"));
    }
    let words = header.split(|c: char| !c.is_alphanumeric() && !"_+-".contains(c));
    let mut lengths =
        words.filter(|word| word.starts_with(|c: char| c.is_ascii_digit() || "+-".contains(c)));
    let size =
        lengths.try_fold(1u64, |size, length| size.checked_mul(length.parse::<u64>().ok()?.max(1)));
    match size {
        Some(_) if !header.contains('+') => Ok(()),
        _ => Err(error!(Io, "the header claims an impossible shape")),
    }
}

fn element_type(header: &NpyHeader) -> Result<(DType, Endianness)> {
    if header.uses_pickled_array() {
        return Err(error!(Io, "it holds pickled Python objects, and an array holds only numbers"));
    }
    let described = header.dtype();
    if let npyz::DType::Plain(code) = &described {
        let bare = format!("{}{}", code.type_char(), code.size_field());
        if let Some(dtype) = DType::ALL.into_iter().find(|&dtype| type_code(dtype) == bare) {
            return Ok((dtype, code.endianness()));
        }
    }
    Err(error!(Io, "no dtype matches NumPy's {}", described.descr()))
}
