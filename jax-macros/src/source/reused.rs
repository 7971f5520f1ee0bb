//! The names that a crate gives a second meaning, which the compile-time check must not follow.
//!
//! No constant can ask Rust whether a method is a trait's, whether a path is a module's, or whether a
//! glob's function was replaced: each test that compiles for one answer is an error for the other.
//! To take a name for reused is always safe, since the trace checks what the constant leaves out.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::read;
use super::tokens::Token::{self, *};
use super::tokens::{Item, items, lex};

#[derive(Default)]
pub struct Reused {
    /// The traits that have a method of each name, and whether it takes `&self`.
    methods: BTreeMap<String, Vec<(String, bool)>>,
    /// The words of each `impl` that is for references or for any type.
    broad: BTreeSet<String>,
    /// Traits, types and the new names of imports.
    others: BTreeSet<String>,
    /// How many modules have each name.
    modules: BTreeMap<String, usize>,
    /// The modules that have a glob of a module, other than the library's prelude.
    importing: BTreeSet<String>,
    /// The modules that a glob is of, or that get a new name and so may be.
    imported: BTreeSet<String>,
}

/// What some tokens are inside of.
#[derive(Clone, Copy)]
struct Scope<'a> {
    module: &'a str,
    /// Where the files of its modules are, and what their `#[path]` is relative to.
    folders: (&'a Path, &'a Path),
    in_trait: Option<&'a str>,
}

/// A file that may hold a module: its path, the module's name, and the folder of its own modules.
type Candidate = (PathBuf, String, PathBuf);

impl Reused {
    pub fn in_crate(root: &Path) -> Self {
        let (mut reused, mut seen) = (Self::default(), BTreeSet::new());
        let name = std::env::var("CARGO_CRATE_NAME").unwrap_or_default();
        reused.modules.insert(name.clone(), 1);
        let mut files = vec![(root.to_owned(), name, root.with_file_name(""))];
        while let Some((file, module, folder)) = files.pop() {
            if file.canonicalize().is_ok_and(|file| seen.insert((file, module.clone())))
                && let Some(text) = read(&file)
            {
                let folders = (&*folder, &*file.with_file_name(""));
                let scope = Scope { module: &module, folders, in_trait: None };
                reused.survey(&lex(&text), scope, &mut files);
            }
        }
        reused
    }

    pub fn in_file(tokens: &[Token<'_>], module: &str) -> Self {
        let (mut reused, folders) = (Self::default(), (Path::new(""), Path::new("")));
        reused.survey(tokens, Scope { module, folders, in_trait: None }, &mut Vec::new());
        reused
    }

    /// Of two methods that take `&self` Rust prefers the type's own, unless the trait is also
    /// implemented for a reference to the type.
    pub fn may_hide(&self, method: &str) -> bool {
        let mut traits = self.methods.get(method).into_iter().flatten();
        traits.any(|(name, borrows)| !borrows || self.broad.contains(name))
    }

    /// A glob brings the hidden items of a module into another, which may replace their functions.
    /// They bear the name of the first, so they mislead only if the two have the same.
    pub fn may_mislead(&self, qualifier: &str) -> bool {
        let may_have_namesake = self.imported.contains(qualifier)
            || self.modules.get(qualifier).is_some_and(|&count| count > 1);
        self.others.contains(qualifier) || (self.importing.contains(qualifier) && may_have_namesake)
    }

    fn survey(&mut self, tokens: &[Token<'_>], scope: Scope<'_>, files: &mut Vec<Candidate>) {
        for item in items(tokens) {
            if let Some(name) = item.module() {
                self.module(name, &item, scope, files);
                continue;
            }
            let mut rest = item.header;
            while let [token, after @ ..] = rest {
                match (token, after) {
                    (
                        Word("as" | "enum" | "struct" | "trait" | "type" | "union"),
                        [Word(name), ..],
                    ) => {
                        self.others.insert(name.to_string());
                    }
                    (Word("fn"), [Word(name), signature @ ..])
                        if let Some(owner) = scope.in_trait =>
                    {
                        self.method(owner, name, signature);
                    }
                    (Word(name), [Word("as"), ..]) => _ = self.imported.insert(name.to_string()),
                    (Word("use"), path) => self.import(path, item.body, scope.module),
                    (Group(_, inner), _) => self.survey(inner, scope, files),
                    _ => {}
                }
                rest = after;
            }
            let words = item.header.iter().filter_map(Token::word);
            if item.keyword == Some("impl") && is_broad(item.header) {
                self.broad.extend(words.clone().map(String::from));
            }
            let in_trait = words.skip_while(|word| *word != "trait").nth(1);
            self.survey(item.body.unwrap_or_default(), Scope { in_trait, ..scope }, files);
        }
    }

    fn module(
        &mut self,
        name: &str,
        item: &Item<'_>,
        outer: Scope<'_>,
        files: &mut Vec<Candidate>,
    ) {
        *self.modules.entry(name.into()).or_default() += 1;
        let folder = outer.folders.0.join(name);
        if let Some(body) = item.body {
            let inner = Scope { module: name, folders: (&folder, &folder), in_trait: None };
            return self.survey(body, inner, files);
        }
        for file in [folder.with_extension("rs"), folder.join("mod.rs")] {
            files.push((file, name.into(), folder.clone()));
        }
        for path in paths(item.header) {
            let file = outer.folders.1.join(path);
            files.push((file.clone(), name.into(), file.with_file_name("")));
        }
    }

    fn method(&mut self, owner: &str, name: &str, signature: &[Token<'_>]) {
        for token in signature {
            if let Group(b'(', parameters) = token
                && parameters.iter().any(|token| matches!(token, Word("self")))
            {
                let borrows = matches!(parameters[..], [Mark(b'&', _), Word("self"), ..]);
                self.methods.entry(name.into()).or_default().push((owner.into(), borrows));
            }
        }
    }

    fn import(&mut self, path: &[Token<'_>], braces: Option<&[Token<'_>]>, module: &str) {
        let mut sources = Vec::new();
        let last = globs(path, "", &mut sources);
        globs(braces.unwrap_or_default(), last, &mut sources);
        let is_of_library = matches!(path, [Word("jax"), ..]);
        for source in sources {
            if !(source.starts_with(char::is_uppercase) || (is_of_library && source == "prelude")) {
                self.importing.insert(module.into());
                self.imported.insert(source.into());
            }
        }
    }
}

/// Whether an `impl` is for a reference, or for one of its own parameters.
fn is_broad(header: &[Token<'_>]) -> bool {
    (0..header.len()).any(|at| match header[at..] {
        [Word("for"), Mark(b'&', _), ..] => true,
        [Word("for"), Word(ty), ..] => header[..at].iter().any(|token| token.word() == Some(ty)),
        _ => false,
    })
}

/// The value of each `path` in some attributes, also under `cfg_attr`.
fn paths<'a>(tokens: &[Token<'a>]) -> Vec<&'a str> {
    let found = (0..tokens.len()).flat_map(|at| match &tokens[at..] {
        [Word("path"), _, Text(path), ..] => vec![*path],
        [Group(_, inner), ..] => paths(inner),
        _ => Vec::new(),
    });
    found.collect()
}

/// Collects the name before each `*` in a list of paths that are in `parent`. Returns the last name.
fn globs<'a>(paths: &[Token<'a>], parent: &'a str, sources: &mut Vec<&'a str>) -> &'a str {
    let mut last = parent;
    for token in paths {
        match token {
            Word(name) => last = name,
            Mark(b',', _) => last = parent,
            Mark(b'*', _) => sources.push(last),
            Group(_, inner) => _ = globs(inner, last, sources),
            _ => {}
        }
    }
    last
}
