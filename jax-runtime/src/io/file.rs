//! Opening, reading and replacing files, with errors that name them.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::Path;

use crate::backend::HostBuffer;
use crate::error::{Result, error};
use crate::{ArrayType, DType, Error};

pub(super) fn io_error(cause: impl Display) -> Error {
    error!(Io, "{cause}")
}

pub(super) fn read_error(cause: io::Error) -> Error {
    match cause.kind() {
        io::ErrorKind::UnexpectedEof => error!(Io, "the file is cut short"),
        _ => io_error(cause),
    }
}

/// Reads the elements of an array straight into the memory that it will have.
pub(super) fn read_elements(
    input: &mut dyn Read,
    ty: &ArrayType,
    has_native_byte_order: bool,
) -> Result<HostBuffer> {
    let mut data = HostBuffer::to_be_filled(ty.bytes())?;
    input.read_exact(data.bytes_mut()).map_err(read_error)?;
    if ty.dtype == DType::Bool {
        data.bytes_mut().iter_mut().for_each(|byte| *byte = u8::from(*byte != 0));
    } else if !has_native_byte_order {
        data.bytes_mut().chunks_exact_mut(ty.dtype.real().size()).for_each(<[u8]>::reverse);
    }
    Ok(data)
}

pub(super) fn load<T>(path: &Path, read: impl FnOnce(BufReader<File>) -> Result<T>) -> Result<T> {
    let loaded = File::open(path).map_err(io_error).and_then(|file| read(BufReader::new(file)));
    loaded.map_err(|error| error.context(format_args!("cannot load {}", path.display())))
}

pub(super) type Output<'a> = BufWriter<&'a File>;

/// Has `write` fill a temporary file, which then takes the place of `path`.
pub(super) fn save(path: &Path, write: &dyn Fn(&mut Output<'_>) -> Result<()>) -> Result<()> {
    replace(path, write)
        .map_err(|error| error.context(format_args!("cannot save {}", path.display())))
}

fn replace(path: &Path, write: &dyn Fn(&mut Output<'_>) -> Result<()>) -> Result<()> {
    // Renaming would replace a symbolic link, not the file that it names.
    let path = path.canonicalize().or_else(|_| std::path::absolute(path)).map_err(io_error)?;
    let old = fs::metadata(&path).ok();
    if old.as_ref().is_some_and(|old| !old.is_file() || old.permissions().readonly()) {
        return Err(error!(Io, "it exists and is not a writable regular file"));
    }
    // A temporary file is otherwise private to its owner.
    let create = |path: &Path| File::create_new(path);
    let folder = path.parent().unwrap_or(&path);
    let new = tempfile::Builder::new().make_in(folder, create).map_err(io_error)?;
    if let Some(old) = old {
        new.as_file().set_permissions(old.permissions()).map_err(io_error)?;
    }
    let mut output = BufWriter::new(new.as_file());
    write(&mut output)?;
    output.flush().and_then(|()| new.as_file().sync_all()).map_err(io_error)?;
    drop(output);
    new.persist(&path).map(drop).map_err(|failure| io_error(failure.error))
}
