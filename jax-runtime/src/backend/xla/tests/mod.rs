//! Tests of the back end on hand-built graphs, for what the public API cannot set up or observe.

mod dtypes;
mod host_calls;
mod indexing;
mod memory;

use std::sync::{Arc, LazyLock};

use crate::backend::{Backend, Buffer, Buffers, Executable, HostBuffer};
use crate::error::{Result, caller};
use crate::ir::{Builder, Graph, Value};
use crate::{ArrayType, Element};

fn device() -> &'static dyn Backend {
    static DEVICES: LazyLock<Vec<Box<dyn Backend>>> =
        LazyLock::new(|| super::open("xla-cpu", &jax_workspace::xla_plugin()).unwrap());
    &*DEVICES[0]
}

fn graph(
    inputs: &[ArrayType],
    build: impl FnOnce(&mut Builder, &[Value]) -> Vec<Value>,
) -> Arc<Graph> {
    Builder::new(caller()).subgraph(inputs, |b, inputs| Ok(build(b, inputs))).unwrap()
}

/// Compiles with every input donatable.
fn compile(graph: &Graph) -> Box<dyn Executable> {
    device().compile(graph, &vec![true; graph.inputs().len()]).unwrap()
}

fn run(program: &dyn Executable, arguments: impl IntoIterator<Item = Buffer>) -> Result<Buffers> {
    program.run(arguments.into_iter().collect())
}

fn upload<T: Element>(elements: &[T], shape: &[usize]) -> Buffer {
    let data = HostBuffer::copy_of(bytemuck::cast_slice(elements)).unwrap();
    device().upload(&ArrayType::new(T::DTYPE, shape), Arc::new(data)).unwrap()
}

fn download<T: Element>(buffer: &Buffer, shape: &[usize]) -> Vec<T> {
    let data = buffer.to_host(&ArrayType::new(T::DTYPE, shape)).unwrap();
    bytemuck::checked::cast_slice(data.bytes()).to_vec()
}
