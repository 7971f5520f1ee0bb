//! Arrays against NumPy and JAX. `scripts/record_arrays.py` records their answers.

mod conversions;
mod display;
mod indexing;
mod mistakes;
mod narrowing;
mod promotion;
mod random;

use std::collections::BTreeMap;

use jax::prelude::*;

fn recorded(name: &str) -> BTreeMap<String, Array> {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/arrays");
    jax::io::load_npz(format!("{folder}/{name}.npz")).unwrap()
}

/// The results of `f` when it runs one operation at a time, and when it is compiled.
fn eager_and_compiled<Y: OwnedTree + Send + Sync + 'static>(
    x: &Array,
    f: fn(&Array) -> Y,
) -> [Y; 2] {
    [f(x), jit(f)(x)]
}
