//! Arrays in files: NumPy's `.npy` for one array, and `.npz` or `.safetensors` for named arrays or
//! a whole tree. This module needs the cargo feature `io`, which is on by default.
//!
//! ```
//! use jax::prelude::*;
//!
//! # let folder = tempfile::tempdir().unwrap();
//! let path = folder.path().join("weights.npy");
//! jax::io::save_npy(&path, &array![[1.5, 2.0]])?;
//! assert_eq!(jax::io::load_npy(&path)?.to_string(), "[[1.5 2. ]]");
//! # Ok::<(), jax::Error>(())
//! ```
//!
//! Arrays load onto the default device with the file's dtype, from either byte order and either
//! axis order. `bfloat16` is stored as two raw bytes, as JAX stores it. A save replaces its file
//! all at once, so one that fails leaves the old file. Every error names the file.

mod file;
mod names;
mod npy;
mod npz;
mod safetensors;

pub use self::safetensors::{
    load_safetensors, load_safetensors_like, load_safetensors_where, save_safetensors,
};
pub use npy::{load_npy, save_npy};
pub use npz::{load_npz, load_npz_like, save_npz};
