//! Parses attributes, and skips the kinds that no operation reads.

use super::Parser;
use crate::error::{Result, error};
use crate::module::syntax::{Attribute, Attributes, GROUPS};

impl<'a> Parser<'a> {
    /// Appends the entries of `{name = value, ..}`, if that is next.
    pub(super) fn dictionary(&mut self, attributes: &mut Attributes<'a>) -> Result<()> {
        let start = self.lexer;
        if self.lexer.eat("{") {
            for (name, value) in self.entries("}")? {
                if GROUPS.contains(&name) && matches!(value, Attribute::Opaque) {
                    return Err(start.error(error!(Syntax, "`{name}` must be written out in full")));
                }
                attributes.push((name, value));
            }
        }
        Ok(())
    }

    fn entries(&mut self, end: &str) -> Result<Attributes<'a>> {
        self.list(end, |parser| {
            let name = parser.lexer.word_or_string()?;
            let value =
                if parser.lexer.eat("=") { parser.attribute()? } else { Attribute::Word("true") };
            parser.skip_type().map(|()| (name, value))
        })
    }

    /// Moves past the type of a number.
    fn skip_type(&mut self) -> Result<()> {
        if self.lexer.eat(":") { self.lexer.word().map(drop) } else { Ok(()) }
    }

    pub(super) fn attribute(&mut self) -> Result<Attribute<'a>> {
        match self.lexer.peek() {
            Some(b'[') => self.lists(),
            Some(b'{') if self.lexer.eat("{") => self.entries("}").map(Attribute::Group),
            Some(b'"') => self.lexer.string().map(Attribute::Word),
            Some(b'@') if self.lexer.eat("@") => self.lexer.word_or_string().map(Attribute::Word),
            Some(b'#') if self.lexer.eat("#") => self.dialect_attribute(),
            Some(b'(') => self.function_type().map(|_| Attribute::Opaque),
            Some(b'<') => self.lexer.skip_brackets().map(|()| Attribute::Opaque),
            _ => self.keyword_attribute(),
        }
    }

    /// One list, or a list of those that `x` and `->` join.
    fn lists(&mut self) -> Result<Attribute<'a>> {
        let mut lists = Vec::new();
        loop {
            self.lexer.expect("[")?;
            lists.push(Attribute::List(self.list("]", |parser| {
                let item = parser.attribute()?;
                parser.skip_type().map(|()| item)
            })?));
            if !(self.lexer.eat_word("x") || self.lexer.eat("->")) {
                return Ok(if lists.len() == 1 { lists.remove(0) } else { Attribute::List(lists) });
            }
        }
    }

    fn keyword_attribute(&mut self) -> Result<Attribute<'a>> {
        let start = self.lexer;
        match self.lexer.word()? {
            "dense" => Ok(Attribute::Dense(Box::new(self.lexer.dense()?))),
            "dense_resource" => {
                Err(start
                    .error(error!(Unsupported, "the text leaves out this constant's elements")))
            }
            "array" => {
                self.lexer.expect("<")?;
                self.lexer.word()?;
                self.lexer.eat(":");
                let items = self.list(">", |parser| parser.lexer.word().map(Attribute::Word))?;
                Ok(Attribute::List(items))
            }
            word if word == "loc" || self.lexer.is_at("<") => {
                self.lexer.skip_brackets().map(|()| Attribute::Opaque)
            }
            word => Ok(Attribute::Word(word)),
        }
    }

    fn dialect_attribute(&mut self) -> Result<Attribute<'a>> {
        let name = self.lexer.word()?;
        let attribute = match name {
            "stablehlo.dot" | "stablehlo.gather" | "stablehlo.scatter" if self.lexer.eat("<") => {
                return self.entries(">").map(Attribute::Group);
            }
            "stablehlo.conv" if self.lexer.eat("<") => self.lists()?,
            // The name of an enumeration, then one of its cases.
            "stablehlo" if self.lexer.eat("<") => {
                self.lexer.word()?;
                Attribute::Word(self.lexer.word()?)
            }
            _ if self.lexer.is_at("<") => return self.attribute(),
            _ => return Ok(Attribute::Opaque),
        };
        self.lexer.expect(">").map(|()| attribute)
    }
}
