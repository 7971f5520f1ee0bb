//! Each module of `jax-runtime` uses only its own layer and those before it, as
//! `docs/architecture.md` lists them.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The layer of each module, from the rows that begin with a number.
fn layers() -> BTreeMap<String, usize> {
    let page = fs::read_to_string(Path::new(ROOT).join("docs/architecture.md")).unwrap();
    let rows = page.lines().filter_map(|line| {
        let mut cells = line.split('|').skip(1);
        Some((cells.next()?.trim().parse().ok()?, cells.next()?))
    });
    let modules = |(layer, cell): (usize, &str)| {
        Vec::from_iter(cell.split('`').skip(1).step_by(2).map(|module| (module.into(), layer)))
    };
    rows.flat_map(modules).collect()
}

/// A file without its comments and its tests, which may use anything.
fn code_of(path: &Path) -> String {
    let text = fs::read_to_string(path).unwrap();
    let lines = text.lines().take_while(|line| *line != "mod tests {");
    lines.filter(|line| !line.trim_start().starts_with("//")).collect()
}

fn source_files(path: PathBuf) -> Vec<PathBuf> {
    match path.read_dir() {
        _ if path.file_stem().unwrap() == "tests" => Vec::new(),
        Ok(entries) => entries.flat_map(|entry| source_files(entry.unwrap().path())).collect(),
        Err(_) => vec![path],
    }
}

/// The first name of each path that `text` begins with: `a` of `a::b`; `a` and `c` of `{a::b, c}`.
fn heads(text: &str) -> Vec<&str> {
    fn name(text: &str) -> &str {
        text.trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap()
    }
    if !text.starts_with('{') {
        return vec![name(text)];
    }
    let (mut names, mut depth) = (Vec::new(), 0);
    for (position, character) in text.char_indices() {
        depth += i32::from(character == '{') - i32::from(character == '}');
        match (character, depth) {
            (_, 0) => break,
            ('{' | ',', 1) => names.push(name(&text[position + 1..])),
            _ => {}
        }
    }
    names
}

#[test]
fn no_module_uses_a_later_layer() {
    let (source, modules) = (Path::new(ROOT).join("jax-runtime/src"), layers());
    let mut layers = modules.clone();
    layers.insert("__private".into(), modules["private"]);
    // A name at the crate's root belongs to the module that it comes from.
    for export in code_of(&source.join("lib.rs")).split("pub use ").skip(1) {
        let (module, items) = export.split_once("::").unwrap();
        if let Some(&layer) = modules.get(module) {
            layers.extend(heads(items).into_iter().map(|item| (item.into(), layer)));
        }
    }
    // The root takes all the other names from here, with a glob.
    let of_other_names = modules["higher_order"];

    let (mut paths, mut faults) = (0, Vec::new());
    for file in source_files(source.clone()) {
        let file = file.strip_prefix(&source).unwrap();
        let module = Path::new(file.iter().next().unwrap()).file_stem().unwrap().to_str().unwrap();
        if module == "lib" {
            continue;
        }
        let own = *modules.get(module).unwrap_or_else(|| panic!("`{module}` is in no layer"));
        let code = code_of(&source.join(file));
        for (start, root) in code.match_indices("crate::") {
            // A re-export only lends a name, and a macro's paths are those of its caller.
            if ["pub use ", "$"].iter().any(|before| code[..start].ends_with(before)) {
                continue;
            }
            for name in
                heads(&code[start + root.len()..]).into_iter().filter(|name| !name.is_empty())
            {
                paths += 1;
                if *layers.get(name).unwrap_or(&of_other_names) > own {
                    faults.push(format!("{} uses {name}", file.display()));
                }
            }
        }
    }
    assert!(paths > 1000, "only {paths} paths were found");
    assert!(faults.is_empty(), "{faults:#?}");
}
