//! The language of `#[jit]` and `#[traced]`.

#[macro_use]
mod harness;

mod annotations;
mod cache;
mod effects;
mod examples;
mod exits;
mod functions;
mod gradual;
mod host;
mod names;
mod numbers;
mod porting;
mod quiet;
mod reused;
mod rules;
mod values;
mod widths;

use jax::prelude::*;

const BATCHES_ON_EVERY_BACKEND: bool = true;

/// How often `primitive` occurs in the graph of `f`, at any depth.
fn count<X: OwnedTree, Y: Tree>(primitive: &str, f: impl Fn(&X) -> Y, x: &X) -> usize {
    make_jaxpr(f)(x).primitives().iter().filter(|name| *name == primitive).count()
}

/// The message of an error, and the line of `source` that it points to.
fn error_of(result: jax::Result<Array>, source: &str) -> (String, &str) {
    let error = result.unwrap_err();
    let location = error.location().expect("the error has a location");
    assert!(location.file().contains("language"), "{error}");
    (error.message().into(), source.lines().nth(location.line() as usize - 1).unwrap())
}
