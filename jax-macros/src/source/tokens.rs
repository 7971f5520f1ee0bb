//! Splits a source file into tokens and items.
//!
//! The compiler's lexer will not do: it gives no offsets, and it reports its complaints as errors of
//! the attribute, also for a file that `cfg` leaves out. This one accepts any text.

/// Groups that are nested deeper are flattened, so that no walk overflows the stack.
const MOST_DEPTH: usize = 256;

pub enum Token<'a> {
    /// A name without its `r#`, a keyword or a number.
    Word(&'a str),
    /// The inside of a string, with its escapes as they are written.
    Text(&'a str),
    /// Punctuation, and its offset.
    Mark(u8, usize),
    /// The opening bracket, and what is inside.
    Group(u8, Vec<Token<'a>>),
}

use Token::*;

impl<'a> Token<'a> {
    pub fn word(&self) -> Option<&'a str> {
        if let Word(word) = self { Some(word) } else { None }
    }
}

pub fn lex(text: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut open, mut at) = (Vec::new(), Vec::new(), 0);
    let bytes = text.as_bytes();
    while at < bytes.len() {
        let start = at;
        at += 1;
        match bytes[start..] {
            [b' ' | b'\t' | b'\r' | b'\n', ..] => {}
            [b'/', b'/', ..] => at = past(text, start, "\n"),
            [b'/', b'*', ..] => at = past_comment(bytes, start),
            [b'\'', b'\\', ..128, ..] => at = past(text, start + 3, "'"),
            [b'\'', ..] if text[at..].chars().nth(1) == Some('\'') => at = past(text, at, "'"),
            [b'"', ..] => {
                while at < bytes.len() && bytes[at] != b'"' {
                    at += if bytes[at] == b'\\' { 2 } else { 1 };
                }
                tokens.extend(text.get(start + 1..at).map(Text));
                at += 1;
            }
            [bracket @ (b'(' | b'[' | b'{'), ..] if open.len() < MOST_DEPTH => {
                open.push((bracket, std::mem::take(&mut tokens)));
            }
            [b')' | b']' | b'}', ..] if let Some((bracket, outer)) = open.pop() => {
                let inner = std::mem::replace(&mut tokens, outer);
                tokens.push(Group(bracket, inner));
            }
            [first, ..] if is_in_word(first) => {
                while at < bytes.len() && is_in_word(bytes[at]) {
                    at += 1;
                }
                match bytes[start..] {
                    [b'r', b'#' | b'"', ..] | [b'b' | b'c', b'r', b'#' | b'"', ..] => {
                        at = past_raw_prefix(text, at);
                    }
                    _ => tokens.push(Word(&text[start..at])),
                }
            }
            _ => tokens.push(Mark(bytes[start], start)),
        }
    }
    tokens
}

fn is_in_word(byte: u8) -> bool {
    matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | 128..)
}

/// The offset after the next `end`.
fn past(text: &str, from: usize, end: &str) -> usize {
    text[from..].find(end).map_or(text.len(), |found| from + found + end.len())
}

fn past_comment(bytes: &[u8], mut at: usize) -> usize {
    let mut depth = 0;
    loop {
        (depth, at) = match bytes[at..] {
            [b'/', b'*', ..] => (depth + 1, at + 2),
            [b'*', b'/', ..] => (depth - 1, at + 2),
            [_, ..] => (depth, at + 1),
            [] => (0, at),
        };
        if depth == 0 {
            return at;
        }
    }
}

/// From the end of an `r`, skips a raw string or the `#` of a raw name.
fn past_raw_prefix(text: &str, at: usize) -> usize {
    let rest = text[at..].trim_start_matches('#');
    let quote = text.len() - rest.len();
    match rest.starts_with('"') {
        true => past(text, quote + 1, &format!("\"{}", &text[at..quote])),
        false => quote,
    }
}

/// An item or a statement, up to its semicolon or its first braces.
pub struct Item<'a> {
    pub header: &'a [Token<'a>],
    /// What is in the braces, if it has any.
    pub body: Option<&'a [Token<'a>]>,
    /// The first that the header has of `fn`, `impl`, `mod`, `trait` and `use`, unless `=` ends its meaning.
    pub keyword: Option<&'a str>,
}

impl<'a> Item<'a> {
    pub fn module(&self) -> Option<&'a str> {
        if let [.., Word("mod"), Word(name)] = self.header { Some(name) } else { None }
    }
}

pub fn items<'a>(mut tokens: &'a [Token<'a>]) -> impl Iterator<Item = Item<'a>> {
    std::iter::from_fn(move || {
        let (all, mut keyword) = (Some(tokens).filter(|all| !all.is_empty())?, None);
        let (header, body) = loop {
            let [token, rest @ ..] = tokens else { break (all, None) };
            let header = &all[..all.len() - tokens.len()];
            tokens = rest;
            // The generics of such a block may hold `=` and braces.
            let is_block = matches!(keyword, Some("impl" | "trait"));
            match token {
                Word(word @ ("fn" | "impl" | "mod" | "trait" | "use")) => {
                    keyword = keyword.or(Some(*word));
                }
                Mark(b'=', _) if !is_block => keyword = None,
                Mark(b';', _) => break (header, None),
                Group(b'{', _) if is_block && matches!(rest, [Mark(b',' | b'>', _), ..]) => {}
                Group(b'{', body) => break (header, Some(&body[..])),
                _ => {}
            }
        };
        Some(Item { header, body, keyword })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outline(tokens: &[Token<'_>]) -> String {
        let parts = tokens.iter().map(|token| match token {
            Word(word) => word.to_string(),
            Text(text) => format!("<{text}>"),
            Mark(mark, _) => char::from(*mark).to_string(),
            Group(_, inner) => format!("[{}]", outline(inner)),
        });
        Vec::from_iter(parts).join(" ")
    }

    #[test]
    fn brackets_in_comments_and_literals_open_nothing() {
        for (text, expected) in [
            ("a // {\n{b}", "a [b]"),
            ("a /* { /* } */ { */ b", "a b"),
            (r#"("\"}" "\\")"#, r#"[<\"}> <\\>]"#),
            (r###"r##"a"#}"## br"\" cr#"}"# r#mod"###, "mod"),
            (r#"('}' '\'' '"' '\\' '\u{7b}' 'é','{' b'{' x)"#, "[, b x]"),
            ("f<'a>(é: &'a u8)", "f < ' a > [é : & ' a u8]"),
        ] {
            assert_eq!(outline(&lex(text)), expected);
        }
    }

    #[test]
    fn any_text_is_accepted() {
        let pieces = ["'", "\"", "\\", "é", "r#", "/*", "//", "{", ")", "\n"];
        for number in 0..100_000 {
            let digits = format!("{number:05}").into_bytes();
            let text =
                String::from_iter(digits.iter().map(|digit| pieces[usize::from(digit - b'0')]));
            assert!(items(&lex(&text)).count() <= text.len());
        }
        let deep = "(".repeat(1_000_000) + &")".repeat(1_000_000);
        assert!(matches!(lex(&deep)[..], [Group(b'(', _), ..]));
    }
}
