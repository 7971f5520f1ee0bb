//! Checks that every public function of the array library has a row.
//!
//! The functions are found in the source: after `pub fn`, or at the start of a documented row of a
//! macro's table. An alias needs no row of its own.

use std::fs;
use std::path::{Path, PathBuf};

const MODULES: [&str; 7] = ["jnp", "nn", "random", "linalg", "fft", "special", "ops"];

/// The Rust files of a module, whether it is a file or a folder.
fn files(module: &Path) -> Vec<PathBuf> {
    match fs::read_dir(module) {
        Ok(entries) => entries.flat_map(|entry| files(&entry.unwrap().path())).collect(),
        Err(_) => Vec::from_iter(Some(module.with_extension("rs")).filter(|file| file.exists())),
    }
}

fn is_in_name(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn first_name(text: &str) -> &str {
    text.split(|character| !is_in_name(character)).next().unwrap_or_default()
}

fn public_functions(source: &str) -> Vec<&str> {
    let (mut names, mut is_table, mut is_documented) = (Vec::new(), false, false);
    for line in source.lines() {
        if let Some(rest) = line.strip_prefix("pub fn ").or(line.strip_prefix("pub const fn ")) {
            names.push(first_name(rest));
        } else if line.starts_with(|character| character != ' ') {
            is_table =
                line.strip_prefix(first_name(line)).is_some_and(|rest| rest.starts_with("! {"));
        } else if is_table && is_documented {
            let name = line.strip_prefix("    ").map(first_name);
            names.extend(name.filter(|name| name.starts_with(char::is_lowercase)));
        }
        is_documented = line.starts_with("    ///") || line.starts_with("    #[doc");
    }
    names
}

/// Whether a family names `function`: through its module, as a method, or after importing it.
fn uses(family: &str, module: &str, function: &str) -> bool {
    let is_imported = family.contains(&format!("use jax::{module}::"));
    let prefix = format!("{module}::");
    family.match_indices(function).any(|(start, _)| {
        let (before, rest) = family.split_at(start);
        let path = before.rsplit(|c| !is_in_name(c) && c != ':').next().unwrap_or_default();
        let is_whole = first_name(rest) == function && !before.ends_with(is_in_name);
        let is_method = module == "jnp" && before.ends_with('.');
        is_whole && (path.contains(&prefix) || is_method || is_imported)
    })
}

#[test]
fn every_public_function_has_a_row() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let read = |file| fs::read_to_string(file).unwrap();
    let without_python = |source: String| source.split('"').step_by(2).collect::<String>();
    let families = files(&root.join("tests/suite/recorded")).into_iter().map(read);
    let families: Vec<_> =
        families.filter(|source| source.contains("\nfamily! {")).map(without_python).collect();

    let (mut count, mut missing) = (0, Vec::new());
    for module in MODULES {
        for source in files(&root.join("jax-runtime/src").join(module)).into_iter().map(read) {
            let is_lent_to_jnp =
                source.lines().next().is_some_and(|job| job.ends_with(" in `jnp`."));
            let module = if is_lent_to_jnp { "jnp" } else { module };
            for function in public_functions(&source) {
                count += 1;
                if !families.iter().any(|family| uses(family, module, function)) {
                    missing.push(format!("{module}::{function}"));
                }
            }
        }
    }
    assert!(count > 250, "only {count} functions were found");
    assert!(missing.is_empty(), "these functions have no row: {}", missing.join(", "));
}
