//! Parses MLIR text: modules, functions, regions and the generic syntax of operations.
//!
//! Locations, aliases and whatever follows the module are passed over. Every error has its position.

mod attribute;
mod lexer;
mod literal;
mod pretty;

use rustc_hash::FxHashMap;

use self::lexer::Lexer;
use super::limits::{MAX_DEPTH, MAX_WEIGHT, too_deep, too_large};
use super::syntax::{Attributes, Block, Function, Operation, Program, Slot, excerpt, located};
use crate::ArrayType;
use crate::error::{Result, error};

pub(super) fn parse(text: &str) -> Result<Program<'_>> {
    let mut parser = Parser {
        lexer: Lexer::new(text),
        functions: FxHashMap::default(),
        types: Vec::new(),
        visible: FxHashMap::default(),
        defined: Vec::new(),
        depth: 0,
        items: 0,
    };
    parser.module().map_err(|error| match other_format(text.trim_start()) {
        Some(what) => located(error!(Syntax, "this is {what}"), text, 0),
        None => error,
    })
}

/// What the text is, if it is something that JAX or Python gives in place of a module's text.
fn other_format(text: &str) -> Option<&'static str> {
    let start = &text[..text.floor_char_boundary(400)];
    let starts = |all: &[&str]| all.iter().any(|prefix| start.starts_with(prefix));
    Some(if starts(&["ML\u{ef}R", "ML\u{fffd}R", "b'ML"]) {
        "MLIR bytecode; save the text of `as_text()` or `mlir_module()`"
    } else if starts(&["HloModule", "{ lambda"]) {
        "HLO or a jaxpr, not StableHLO; save `lower(...).as_text()`, without `compile()`"
    } else if starts(&["'", "b'", "\"module"]) || start.contains("{\\n") {
        "a string with its quotes or escapes, as `repr` shows it; write the string itself"
    } else if start.contains("\0u\0") {
        "UTF-16; save the text as UTF-8"
    } else {
        return None;
    })
}

struct Parser<'a> {
    lexer: Lexer<'a>,
    functions: FxHashMap<&'a str, Function<'a>>,
    /// The type of each slot of the current function.
    types: Vec<ArrayType>,
    /// The slots of each name that is in scope.
    visible: FxHashMap<&'a str, std::ops::Range<Slot>>,
    /// The names in scope, oldest first.
    defined: Vec<&'a str>,
    depth: usize,
    /// How many values and attributes there have been, which bounds the memory that they take.
    items: usize,
}

/// A name and the type that it is about to be given.
type Parameter<'a> = (&'a str, ArrayType);

impl<'a> Parser<'a> {
    fn module(&mut self) -> Result<Program<'a>> {
        while self.lexer.eat("#") {
            self.lexer.word()?;
            self.lexer.expect("=")?;
            self.attribute()?;
        }
        let start = self.lexer;
        let is_generic = self.lexer.eat("\"builtin.module\"");
        if is_generic {
            self.open_generic_definition()?;
            self.lexer.expect("{")?;
        } else if self.lexer.eat_word("module") {
            if self.lexer.is_at("@") {
                self.attribute()?;
            }
            self.skip_attributes()?;
            self.lexer.expect("{")?;
        }
        let is_wrapped = self.lexer.offset() != start.offset();
        while self.definition()? {}
        if is_wrapped && !self.lexer.eat("}") {
            return Err(self.lexer.expected("a function or `}`"));
        }
        if !is_wrapped && !self.functions.is_empty() && self.lexer.rest().contains("func.func") {
            return Err(self.lexer.expected("a function"));
        }
        let entry = match self.functions.keys().next() {
            None => return Err(start.expected("a StableHLO module with a function")),
            Some(&only) if self.functions.len() == 1 => only,
            _ if self.functions.contains_key("main") => "main",
            _ => return Err(start.error(error!(Syntax, "the module has no function @main"))),
        };
        Ok(Program { functions: std::mem::take(&mut self.functions), entry })
    }

    /// Parses a function or a mesh, if one is next.
    fn definition(&mut self) -> Result<bool> {
        let start = self.lexer;
        let (name, body) = if self.lexer.eat_word("func.func") {
            self.pretty_function()?
        } else if self.lexer.eat("\"func.func\"") {
            let mut header =
                Operation { attributes: self.open_generic_definition()?, ..Default::default() };
            let body = self.region(Vec::new())?;
            self.lexer.expect(")")?;
            self.close_generic_definition(&mut header.attributes)?;
            (header.word("sym_name").map_err(|error| start.error(error))?, body)
        } else {
            return self.skip_mesh();
        };
        self.lexer.skip_location()?;
        let function = Function::new(body, std::mem::take(&mut self.types));
        match self.functions.insert(name, function) {
            None => Ok(true),
            Some(_) => Err(start.error(error!(Syntax, "@{} is defined twice", excerpt(name)))),
        }
    }

    fn skip_mesh(&mut self) -> Result<bool> {
        if self.lexer.eat_word("sdy.mesh") {
            self.attribute()?;
            self.lexer.expect("=")?;
            self.attribute()?;
            self.dictionary(&mut Vec::new())?;
        } else if self.lexer.eat("\"sdy.mesh\"") {
            self.lexer.skip_brackets()?;
            self.properties()?;
            self.close_generic_definition(&mut Vec::new())?;
        } else {
            return Ok(false);
        }
        self.lexer.skip_location().map(|()| true)
    }

    fn open_generic_definition(&mut self) -> Result<Attributes<'a>> {
        self.lexer.expect("(")?;
        self.lexer.expect(")")?;
        let properties = self.properties()?;
        self.lexer.expect("(").map(|()| properties)
    }

    fn close_generic_definition(&mut self, attributes: &mut Attributes<'a>) -> Result<()> {
        self.dictionary(attributes)?;
        self.lexer.expect(":")?;
        self.function_type().map(drop)
    }

    fn properties(&mut self) -> Result<Attributes<'a>> {
        let mut properties = Attributes::new();
        if self.lexer.eat("<") {
            self.dictionary(&mut properties)?;
            self.lexer.expect(">")?;
        }
        Ok(properties)
    }

    fn skip_attributes(&mut self) -> Result<()> {
        if self.lexer.eat_word("attributes") { self.lexer.skip_brackets() } else { Ok(()) }
    }

    fn pretty_function(&mut self) -> Result<(&'a str, Block<'a>)> {
        let _visibility = self.lexer.eat_word("public") || self.lexer.eat_word("private");
        let start = self.lexer;
        self.lexer.expect("@")?;
        let (name, parameters) = (self.lexer.word_or_string()?, self.parameters()?);
        let declared = if self.lexer.eat("->") { self.result_types()? } else { Vec::new() };
        self.skip_attributes()?;
        let body = self.region(parameters)?;
        self.check_types(start, "results", &body.results, &declared)?;
        Ok((name, body))
    }

    /// The items up to `end`, with commas between them.
    fn list<T>(
        &mut self,
        end: &str,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.nested(|parser| {
            let mut items = Vec::new();
            while !parser.lexer.eat(end) {
                if !items.is_empty() && !parser.lexer.eat(",") {
                    return Err(parser.lexer.expected(&format!("`,` or `{end}`")));
                }
                parser.count_item()?;
                items.push(item(parser)?);
            }
            Ok(items)
        })
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth > MAX_DEPTH {
            return Err(self.lexer.error(too_deep()));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    fn count_item(&mut self) -> Result<()> {
        self.items += 1;
        // Types and the elements of lists count here, though they add nothing to the weight.
        if self.items > 4 * MAX_WEIGHT { Err(self.lexer.error(too_large())) } else { Ok(()) }
    }

    fn parameters(&mut self) -> Result<Vec<Parameter<'a>>> {
        self.lexer.expect("(")?;
        self.list(")", |parser| {
            let name = parser.lexer.value_name()?;
            parser.lexer.expect(":")?;
            let ty = parser.annotated_type()?;
            parser.lexer.skip_location().map(|()| (name, ty))
        })
    }

    fn annotated_type(&mut self) -> Result<ArrayType> {
        let ty = self.lexer.tensor_type()?;
        if self.lexer.is_at("{") {
            self.lexer.skip_brackets()?;
        }
        Ok(ty)
    }

    fn result_types(&mut self) -> Result<Vec<ArrayType>> {
        match self.lexer.eat("(") {
            true => self.list(")", Self::annotated_type),
            false => Ok(vec![self.lexer.tensor_type()?]),
        }
    }

    fn function_type(&mut self) -> Result<[Vec<ArrayType>; 2]> {
        self.lexer.expect("(")?;
        let operands = self.list(")", |parser| parser.lexer.tensor_type())?;
        self.lexer.expect("->")?;
        Ok([operands, self.result_types()?])
    }

    /// Parses the type of `op`, checks its operands, and returns the types of its results.
    fn signature(&mut self, op: &Operation) -> Result<Vec<ArrayType>> {
        let start = self.lexer;
        let [operands, results] = self.function_type()?;
        self.check_types(start, "operands", &op.operands, &operands).map(|()| results)
    }

    fn check_types(
        &self,
        at: Lexer,
        role: &str,
        slots: &[Slot],
        types: &[ArrayType],
    ) -> Result<()> {
        let actual = || slots.iter().map(|&slot| &self.types[slot]);
        let message = match actual().zip(types).find(|(actual, declared)| actual != declared) {
            Some((actual, declared)) => format!("one of the {role} is {actual}, not {declared}"),
            None if slots.len() == types.len() => return Ok(()),
            None => format!("there are {} {role}, not {}", slots.len(), types.len()),
        };
        Err(at.error(error!(Type, "{message}")))
    }

    fn define(
        &mut self,
        name: &'a str,
        types: impl Iterator<Item = ArrayType>,
    ) -> Result<std::ops::Range<Slot>> {
        let first = self.types.len();
        self.types.extend(types);
        self.defined.push(name);
        match self.visible.insert(name, first..self.types.len()) {
            None => Ok(first..self.types.len()),
            Some(_) => Err(error!(Syntax, "%{} is defined twice", excerpt(name))),
        }
    }

    fn operand(&mut self) -> Result<Slot> {
        let start = self.lexer;
        let name = self.lexer.value_name()?;
        let position = if self.lexer.eat("#") { self.lexer.natural()? } else { 0 };
        let slot = self.visible.get(name).and_then(|slots| slots.clone().nth(position));
        slot.ok_or_else(|| start.error(error!(Syntax, "%{} is not defined", excerpt(name))))
    }

    /// `{ operations }`. Its parameters have been named already, or follow the brace.
    fn region(&mut self, mut parameters: Vec<Parameter<'a>>) -> Result<Block<'a>> {
        let (start, outer) = (self.lexer, self.defined.len());
        self.lexer.expect("{")?;
        if parameters.is_empty() && self.lexer.eat("^") {
            self.lexer.word()?;
            if self.lexer.is_at("(") {
                parameters = self.parameters()?;
            }
            self.lexer.expect(":")?;
        }
        let mut block =
            Block { parameters: Vec::new(), operations: Vec::new(), results: Vec::new() };
        for (name, ty) in parameters {
            let slots = self.define(name, [ty].into_iter()).map_err(|error| start.error(error))?;
            block.parameters.extend(slots);
        }
        block.results = loop {
            match self.nested(Self::operation)? {
                last if is_return(last.name) => break last.operands,
                operation => block.operations.push(operation),
            }
        };
        for name in self.defined.drain(outer..) {
            self.visible.remove(name);
        }
        self.lexer.expect("}").map(|()| block)
    }

    fn operation(&mut self) -> Result<Operation<'a>> {
        self.count_item()?;
        let start = self.lexer;
        let names = match self.lexer.is_at("%") {
            true => self.list("=", |parser| {
                let name = parser.lexer.value_name()?;
                Ok((name, if parser.lexer.eat(":") { parser.lexer.natural()? } else { 1 }))
            })?,
            false => Vec::new(),
        };
        let count = names.iter().fold(0usize, |total, &(_, count)| total.saturating_add(count));
        let is_generic = self.lexer.is_at("\"");
        let name = match self.lexer.word_or_string() {
            Ok("call") => "func.call",
            Ok("return") => "func.return",
            Ok(name) => name,
            Err(_) => return Err(self.lexer.expected("an operation")),
        };
        let mut op = Operation { name, offset: start.offset(), ..Default::default() };
        let types = if is_generic { self.generic(&mut op)? } else { self.pretty(&mut op, count)? };
        self.lexer.skip_location()?;
        if types.len() != count {
            let given = types.len();
            return Err(start.error(error!(Type, "{count} results are named, and {given} typed")));
        }
        let mut types = types.into_iter();
        for (name, count) in names {
            let slots = self.define(name, types.by_ref().take(count));
            op.results.extend(slots.map_err(|error| start.error(error))?);
        }
        Ok(op)
    }

    /// `(operands) <properties> (regions) {attributes} : type`. Returns the types of the results.
    fn generic(&mut self, op: &mut Operation<'a>) -> Result<Vec<ArrayType>> {
        self.lexer.expect("(")?;
        op.operands = self.list(")", Self::operand)?;
        op.attributes = self.properties()?;
        if self.lexer.eat("(") {
            while op.regions.is_empty() || self.lexer.eat(",") {
                op.regions.push(self.region(Vec::new())?);
            }
            self.lexer.expect(")")?;
        }
        self.dictionary(&mut op.attributes)?;
        self.lexer.expect(":")?;
        self.signature(op)
    }
}

fn is_return(name: &str) -> bool {
    matches!(name, "func.return" | "stablehlo.return")
}
