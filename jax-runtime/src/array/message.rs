//! Turns a format string into a message whose arrays are filled in when the program runs.
//!
//! The arguments are formatted as usual, so an array may be anywhere, even inside a struct. While
//! that goes on, a traced one leaves a hole instead of text.

use std::cell::RefCell;
use std::fmt;

use crate::Array;
use crate::ir::{Format, Message, Piece};

thread_local! {
    static DRAFT: RefCell<Option<(Message, Vec<Array>)>> = const { RefCell::new(None) };
}

struct Draft;

impl fmt::Write for Draft {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        DRAFT.with_borrow_mut(|draft| {
            let (Message(pieces), _) = draft.as_mut().ok_or(fmt::Error)?;
            match pieces.last_mut() {
                Some(Piece::Text(earlier)) => earlier.push_str(text),
                _ => pieces.push(Piece::Text(text.into())),
            }
            Ok(())
        })
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        DRAFT.take();
    }
}

/// The message, and an array for each of its holes.
pub(crate) fn with_holes(text: fmt::Arguments<'_>) -> (Message, Vec<Array>) {
    DRAFT.set(Some(Default::default()));
    let mut draft = Draft;
    fmt::write(&mut draft, text).expect("a formatting trait fails only if its writer does");
    DRAFT.take().unwrap_or_default()
}

/// Leaves a hole for `array`, if a message is being drafted.
pub(super) fn leave_hole(array: &Array, format: Format) -> bool {
    is_being_drafted()
        && DRAFT.with_borrow_mut(|draft| {
            let Some((Message(pieces), arrays)) = draft else { return false };
            pieces.push(Piece::Argument(format));
            arrays.push(array.clone());
            true
        })
}

pub(super) fn is_being_drafted() -> bool {
    DRAFT.try_with(|draft| draft.borrow().is_some()).unwrap_or(false)
}
