//! Arrays and programs on several devices.

mod automatic;
mod derivatives;
mod maps;

use jax::prelude::*;
use jax::sharding::{Mesh, PartitionSpec};
use jax_workspace::{in_child, printed_by, xla};

/// Runs `test` in a process whose default platform has four devices, and returns what it prints.
fn on_four_devices(test: impl FnOnce() -> jax::Result<()>) -> (String, String) {
    printed_by(&mut four_devices(test))
}

fn four_devices(test: impl FnOnce() -> jax::Result<()>) -> std::process::Command {
    let mut child = in_child(|| jax::with_default_device(&xla(), test).unwrap());
    child.env("JAX_NUM_CPU_DEVICES", "4").env("TF_CPP_MIN_LOG_LEVEL", "1");
    child
}

fn line() -> Mesh {
    Mesh::new([("i", 4)]).unwrap()
}

fn square() -> Mesh {
    Mesh::new([("a", 2), ("b", 2)]).unwrap()
}

/// 0, 1, 2 and so on, made without compiling.
fn counting(rows: usize, columns: usize) -> Array {
    let element = |(row, column)| (row * columns + column) as f32;
    Array::from(ndarray::Array2::from_shape_fn((rows, columns), element))
}

fn put(x: &Array, mesh: Mesh, spec: impl Into<PartitionSpec>) -> Array {
    jax::device_put(x, &mesh.sharding(spec)).unwrap()
}

#[track_caller]
fn assert_refused<T>(outcome: jax::Result<T>, cause: &str) {
    let error = outcome.err().expect(cause);
    assert!(error.message().contains(cause), "no `{cause}` in: {error}");
}
