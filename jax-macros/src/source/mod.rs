//! What only the crate's source files can tell: Rust shows an attribute nothing but its item.

mod position;
mod reused;
mod tokens;

use std::cell::{LazyCell, RefCell};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use proc_macro::Span;

pub use position::Position;
use reused::Reused;

/// The source around the attribute that is being expanded.
pub struct Source {
    pub position: Position,
    /// The crate's names, and those of the attribute's file, which its modules may not lead to.
    reused: Vec<Rc<Reused>>,
}

struct File {
    path: PathBuf,
    text: String,
    /// By the offset of each attribute.
    positions: BTreeMap<usize, Position>,
    reused: Rc<Reused>,
}

thread_local! {
    /// Only a compiler has a root among its arguments, and it does not outlive an edit.
    static CRATE: LazyCell<Option<Rc<Reused>>> = const {
        LazyCell::new(|| crate_root().map(|root| Rc::new(Reused::in_crate(&root))))
    };
    /// Kept so that the file's other attributes do not have it lexed again.
    static LAST: RefCell<Option<Rc<File>>> = const { RefCell::new(None) };
}

impl Source {
    pub fn current() -> Self {
        let attribute = Span::call_site();
        let file = attribute.local_file().and_then(File::open);
        let position = file.as_ref().and_then(|file| file.position(attribute));
        let reused = [CRATE.with(|all| (**all).clone()), file.map(|file| file.reused.clone())];
        Self {
            position: position.unwrap_or(Position::Unknown),
            reused: reused.into_iter().flatten().collect(),
        }
    }

    /// Whether a trait's method may be called in place of a type's own that takes `&self`.
    pub fn may_hide(&self, method: &str) -> bool {
        self.reused.iter().any(|reused| reused.may_hide(method))
    }

    /// Whether `qualifier::function` may not be the function that a lookup in that module finds.
    pub fn may_mislead(&self, qualifier: &str) -> bool {
        self.reused.iter().any(|reused| reused.may_mislead(qualifier))
    }
}

impl File {
    fn open(path: PathBuf) -> Option<Rc<Self>> {
        let text = is_rust(&path).then(|| read(&path))??;
        LAST.with_borrow_mut(|last| {
            if !last.as_ref().is_some_and(|last| last.path == path && last.text == text) {
                let (tokens, module) = (tokens::lex(&text), module_name(&path)?);
                let reused = Rc::new(Reused::in_file(&tokens, &module));
                let positions = position::of_attributes(&tokens, module);
                *last = Some(Rc::new(Self { path, text, positions, reused }));
            }
            last.clone()
        })
    }

    fn position(&self, attribute: Span) -> Option<Position> {
        let lines = self.text.split_inclusive('\n').take(attribute.line().checked_sub(1)?);
        let line: usize = lines.map(str::len).sum();
        let column = self.text[line..].char_indices().nth(attribute.column().checked_sub(1)?)?.0;
        // A doctest, or an editor's unsaved text, is not where its span says.
        let written = attribute.source_text()?;
        self.text[line + column..].starts_with(written.lines().next()?).then_some(())?;
        self.positions.get(&(line + column)).cloned()
    }
}

fn crate_root() -> Option<PathBuf> {
    std::env::args_os().map(PathBuf::from).find(|path| is_rust(path) && path.is_file())
}

fn is_rust(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "rs")
}

/// The text as Rust sees it, without a byte order mark.
fn read(path: &Path) -> Option<String> {
    Some(std::fs::read_to_string(path).ok()?.trim_start_matches('\u{feff}').into())
}

fn module_name(file: &Path) -> Option<String> {
    match file.file_stem()?.to_str()? {
        "lib" => Some(std::env::var("CARGO_CRATE_NAME").unwrap_or_default()),
        "mod" => Some(file.parent()?.file_name()?.to_str()?.into()),
        stem => Some(stem.into()),
    }
}
