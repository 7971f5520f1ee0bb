//! Exporting functions, and loading StableHLO. The tables of `transforms` also write and read back
//! every primitive and random programs.

mod derivatives;
mod exporting;
mod from_jax;
mod reading;
mod refusals;

use std::path::PathBuf;

use jax::Module;
use jax::prelude::*;

fn data(name: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/data/modules").join(name)
}

fn text_of(name: &str) -> String {
    std::fs::read_to_string(data(name)).unwrap()
}

/// The name and text of each stored module.
fn stored() -> Vec<(String, String)> {
    let names = data("").read_dir().unwrap().map(|entry| entry.unwrap().file_name());
    let mut names: Vec<_> = names.map(|name| name.into_string().unwrap()).collect();
    names.retain(|name| name.ends_with(".mlir"));
    names.sort();
    names.into_iter().map(|name| (name.clone(), text_of(&name))).collect()
}

fn primitives(module: &Module) -> Vec<String> {
    let like = |ty: &jax::ArrayType| jax::placeholder(ty.dtype(), ty.shape());
    let inputs: Vec<_> = module.input_types().iter().map(like).collect();
    make_jaxpr(|x: &[Array]| module.call(x).unwrap())(&inputs).primitives()
}

fn count(names: &[String], wanted: &str) -> usize {
    names.iter().filter(|name| *name == wanted).count()
}
