//! Work around the computation: files, conversions and large trees.

use std::hint::black_box;

use jax::io;
use jax::prelude::*;

use crate::inputs::{self, Input};

/// What is timed.
pub type Call = Box<dyn Fn() -> jax::Result<Array>>;

pub struct Task {
    /// `family/name`.
    pub name: &'static str,
    pub inputs: fn(usize) -> Vec<Input>,
    pub prepare: fn(Array) -> crate::Result<Call>,
}

#[jit]
fn double_leaves(leaves: &[Array]) -> Vec<Array> {
    tree::map(leaves, |leaf| leaf * 2)
}

pub const TASKS: &[Task] = &[
    Task {
        name: "file/load_npy",
        inputs: inputs::matrix,
        prepare: |x| {
            let file = tempfile::NamedTempFile::new()?;
            io::save_npy(&file, &x)?;
            Ok(Box::new(move || io::load_npy(&file)))
        },
    },
    Task {
        name: "file/load_npz",
        inputs: inputs::matrix,
        prepare: |x| {
            let file = tempfile::NamedTempFile::new()?;
            io::save_npz(&file, &[x][..])?;
            Ok(Box::new(move || Ok(io::load_npz(&file)?.pop_first().expect("one was saved").1)))
        },
    },
    Task {
        name: "convert/from_host",
        inputs: inputs::matrix,
        prepare: |x| {
            let host = x.to_ndarray::<f32>()?;
            Ok(Box::new(move || Ok(Array::from(&host))))
        },
    },
    Task {
        name: "convert/to_host",
        inputs: inputs::matrix,
        prepare: |x| Ok(Box::new(move || black_box(x.to_ndarray::<f32>()).map(|_| x.clone()))),
    },
    Task {
        name: "tree/map_eager",
        inputs: inputs::leaves,
        prepare: |x| {
            let leaves = jnp::unstack(x, 0);
            Ok(Box::new(move || Ok(tree::map(&leaves, |leaf| leaf * 2).swap_remove(999))))
        },
    },
    Task {
        name: "tree/map_jit",
        inputs: inputs::leaves,
        prepare: |x| {
            let leaves = jnp::unstack(x, 0);
            Ok(Box::new(move || Ok(double_leaves(&leaves).swap_remove(999))))
        },
    },
];
