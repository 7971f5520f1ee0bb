//! The language of `#[jit]` and `#[traced]`.

mod examples;

use jax::prelude::*;

/// How often `primitive` occurs in the graph of `f`, at any depth.
fn count<X: OwnedTree, Y: Tree>(primitive: &str, f: impl Fn(&X) -> Y, x: &X) -> usize {
    make_jaxpr(f)(x).primitives().iter().filter(|name| *name == primitive).count()
}
