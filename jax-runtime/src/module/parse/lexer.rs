//! Reads MLIR's tokens on demand, since what a token is depends on where it stands: `2x3xf32` is
//! five of them.
//!
//! The cursor always rests on the start of a token, or at the end of the text.

use crate::Error;
use crate::error::{Result, error};
use crate::module::syntax::{excerpt, located};

#[derive(Clone, Copy)]
pub(super) struct Lexer<'a> {
    text: &'a str,
    offset: usize,
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$')
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut lexer = Self { text, offset: 0 };
        lexer.advance(0);
        lexer
    }

    pub fn offset(&self) -> usize {
        self.offset
    }

    pub fn rest(&self) -> &'a str {
        &self.text[self.offset..]
    }

    pub fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.offset).copied()
    }

    /// Takes `length` bytes, and moves past the spaces and comments after them.
    fn advance(&mut self, length: usize) -> &'a str {
        let (token, mut rest) = self.rest().split_at(length);
        rest = rest.trim_start();
        while rest.starts_with("//") {
            rest = rest.split_once(['\n', '\r']).map_or("", |(_, after)| after).trim_start();
        }
        self.offset = self.text.len() - rest.len();
        token
    }

    pub fn take_while(&mut self, test: impl Fn(u8) -> bool) -> &'a str {
        self.advance(self.rest().bytes().take_while(|&byte| test(byte)).count())
    }

    pub fn is_at(&self, punctuation: &str) -> bool {
        self.rest().starts_with(punctuation)
    }

    pub fn eat(&mut self, punctuation: &str) -> bool {
        let is_here = self.is_at(punctuation);
        if is_here {
            self.advance(punctuation.len());
        }
        is_here
    }

    pub fn expect(&mut self, punctuation: &str) -> Result<()> {
        if self.eat(punctuation) { Ok(()) } else { Err(self.expected(&format!("`{punctuation}`"))) }
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        let after = self.rest().strip_prefix(word);
        after.is_some_and(|after| !after.bytes().next().is_some_and(is_in_word)) && self.eat(word)
    }

    /// An identifier or a number.
    pub fn word(&mut self) -> Result<&'a str> {
        let bytes = self.rest().as_bytes();
        let sign = usize::from(bytes.first() == Some(&b'-'));
        let is_number = bytes.get(sign).is_some_and(u8::is_ascii_digit);
        let continues = |&i: &usize| match bytes[i] {
            b'+' | b'-' => is_number && i > 0 && matches!(bytes[i - 1], b'e' | b'E'),
            byte => is_in_word(byte),
        };
        match (sign..bytes.len()).take_while(continues).count() {
            0 => Err(self.expected("a name or a number")),
            length => Ok(self.advance(sign + length)),
        }
    }

    pub fn natural(&mut self) -> Result<usize> {
        let start = *self;
        let digits = self.take_while(|byte| byte.is_ascii_digit());
        digits.parse().map_err(|_| start.expected("a count"))
    }

    /// The inside of a string, with its escapes as they are.
    pub fn string(&mut self) -> Result<&'a str> {
        let inside = self.rest().strip_prefix('"').ok_or_else(|| self.expected("a string"))?;
        let mut end = 0;
        loop {
            let next = inside[end..].find('"');
            end += next.ok_or_else(|| self.error(error!(Syntax, "the string does not end")))?;
            if inside[..end].bytes().rev().take_while(|&byte| byte == b'\\').count() % 2 == 0 {
                self.advance(end + 2);
                return Ok(&inside[..end]);
            }
            end += 1;
        }
    }

    pub fn word_or_string(&mut self) -> Result<&'a str> {
        if self.is_at("\"") { self.string() } else { self.word() }
    }

    /// The name of a value, without its `%`.
    pub fn value_name(&mut self) -> Result<&'a str> {
        self.expect("%")?;
        match self.take_while(|byte| is_in_word(byte) || byte == b'-') {
            "" => Err(self.expected("the name of a value")),
            name => Ok(name),
        }
    }

    /// Moves past a bracket and all that it holds, to any depth.
    pub fn skip_brackets(&mut self) -> Result<()> {
        let (start, mut depth) = (*self, 0usize);
        loop {
            match self.rest().chars().next() {
                None => return Err(start.error(error!(Syntax, "the bracket is not closed"))),
                Some('"') => drop(self.string()?),
                Some('-') if self.eat("->") => {}
                Some(next) => {
                    depth += usize::from("([{<".contains(next));
                    depth = depth.saturating_sub(")]}>".contains(next).into());
                    self.advance(next.len_utf8());
                }
            }
            if depth == 0 {
                return Ok(());
            }
        }
    }

    pub fn skip_location(&mut self) -> Result<()> {
        if self.eat_word("loc") { self.skip_brackets() } else { Ok(()) }
    }

    /// Gives an error the cursor's position.
    pub fn error(&self, error: Error) -> Error {
        located(error, self.text, self.offset)
    }

    pub fn expected(&self, wanted: &str) -> Error {
        self.error(match self.rest().split_whitespace().next() {
            Some(found) => error!(Syntax, "expected {wanted}, got `{}`", excerpt(found)),
            None => error!(Syntax, "expected {wanted}, got the end of the text"),
        })
    }
}
