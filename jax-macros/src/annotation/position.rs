//! What the item that has the attribute is directly inside of.
//!
//! Rust shows an attribute only its item, yet nothing can go beside a function in the `impl` of a
//! trait, and a name there may be a generic parameter of the block. So the source file is read.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use proc_macro::{Delimiter, Span, TokenStream, TokenTree};

#[derive(Clone)]
pub enum Position {
    /// With the module's own name. That of a file is a guess, which `#[path]` can make wrong.
    Module(String),
    Function,
    /// An `impl` block, a trait, a macro, or code that has no file. It is always safe to assume this.
    Unknown,
}

/// The position of each attribute of a file, by its [`marker`].
type Positions = BTreeMap<String, Position>;

thread_local! {
    /// The last file and its text, so that its other attributes do not have it lexed again.
    static LAST: RefCell<((PathBuf, String), Positions)> = RefCell::default();
}

impl Position {
    /// That of the attribute that is being expanded.
    pub fn current() -> Self {
        of(Span::call_site()).unwrap_or(Self::Unknown)
    }
}

fn of(attribute: Span) -> Option<Position> {
    let path = attribute.local_file().filter(|path| path.extension() == Some("rs".as_ref()))?;
    let text = std::fs::read_to_string(&path).ok()?;
    let line: usize =
        text.split_inclusive('\n').take(attribute.line().checked_sub(1)?).map(str::len).sum();
    let offset = line + text[line..].char_indices().nth(attribute.column().checked_sub(1)?)?.0;
    // A doctest, or an editor's unsaved text, is not where its span says.
    text[offset..].starts_with(attribute.source_text()?.lines().next()?).then_some(())?;
    LAST.with_borrow_mut(|(last, positions)| {
        let file = (path, text);
        if *last != file {
            let (tokens, module) = (marked(&file.1).parse().ok()?, module_name(&file.0)?);
            positions.clear();
            survey(tokens, &Position::Module(module), positions);
            *last = file;
        }
        positions.get(&marker(offset)).cloned()
    })
}

fn module_name(file: &Path) -> Option<String> {
    match file.file_stem()?.to_str()? {
        "lib" => Some(std::env::var("CARGO_CRATE_NAME").unwrap_or_default()),
        "mod" => Some(file.parent()?.file_name()?.to_str()?.into()),
        stem => Some(stem.into()),
    }
}

fn marker(offset: usize) -> String {
    format!("__attribute_{offset}")
}

/// Tokens that are parsed from text have no locations, so each attribute gets its own as a first word.
fn marked(text: &str) -> String {
    let (mut marked, mut offset) = (String::new(), 0);
    for piece in text.split_inclusive("#[") {
        offset += piece.len();
        marked += piece;
        if piece.ends_with("#[") {
            marked += &(marker(offset - 2) + " ");
        }
    }
    marked
}

fn survey(tokens: TokenStream, position: &Position, positions: &mut Positions) {
    // The words since the last item or statement.
    let mut header = Vec::new();
    let mut tokens = tokens.into_iter().peekable();
    while let Some(token) = tokens.next() {
        // The generics of such a block may hold `=` and braces.
        let is_block = || header.iter().any(|word| word == "impl" || word == "trait");
        let ends_argument = matches!(
            tokens.peek(),
            Some(TokenTree::Punct(next)) if matches!(next.as_char(), ',' | '>')
        );
        match token {
            TokenTree::Ident(word) => header.push(word.to_string()),
            TokenTree::Punct(mark) if mark == ';' || (mark == '=' && !is_block()) => header.clear(),
            TokenTree::Group(group) if group.delimiter() == Delimiter::Bracket => {
                let first = group.stream().into_iter().next();
                positions.extend(first.map(|first| (first.to_string(), position.clone())));
            }
            TokenTree::Group(_) if ends_argument && is_block() => {}
            TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => {
                survey(group.stream(), &opened_by(&header), positions);
                header.clear();
            }
            _ => {}
        }
    }
}

fn opened_by(header: &[String]) -> Position {
    let keyword = header.iter().find(|word| matches!(&***word, "fn" | "impl" | "mod" | "trait"));
    match (keyword.map(String::as_str), header.last()) {
        (Some("mod"), Some(name)) => Position::Module(name.trim_start_matches("r#").into()),
        (Some("fn"), _) => Position::Function,
        _ => Position::Unknown,
    }
}
