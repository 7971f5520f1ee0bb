//! What the item that has an attribute is directly inside of.
//!
//! Nothing can go beside a function in the `impl` of a trait, and a name there may be a generic
//! parameter of the block.

use std::collections::BTreeMap;

use super::tokens::{Token, items};

#[derive(Clone)]
pub enum Position {
    /// With the module's own name. That of a file is a guess, which `#[path]` can make wrong.
    Module(String),
    Function,
    /// An `impl` block, a trait, a macro, or code that has no file. It is always safe to assume this.
    Unknown,
}

/// The position of each attribute in the file of `module`, by its offset.
pub fn of_attributes(tokens: &[Token<'_>], module: String) -> BTreeMap<usize, Position> {
    let mut positions = BTreeMap::new();
    survey(tokens, &Position::Module(module), &mut positions);
    positions
}

fn survey(tokens: &[Token<'_>], position: &Position, positions: &mut BTreeMap<usize, Position>) {
    for item in items(tokens) {
        for token in item.header {
            if let Token::Mark(b'#', offset) = token {
                positions.insert(*offset, position.clone());
            }
        }
        let inside = match (item.module(), item.keyword) {
            (Some(name), _) => Position::Module(name.into()),
            (None, Some("fn")) => Position::Function,
            (None, _) => Position::Unknown,
        };
        survey(item.body.unwrap_or_default(), &inside, positions);
    }
}
