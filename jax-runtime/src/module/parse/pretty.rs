//! Parses the short syntax that each operation has of its own, into the generic form.
//!
//! Nearly all are operands and `name = value` pairs, then a type. Loops and reductions differ.

use super::{Parameter, Parser, is_return};
use crate::ArrayType;
use crate::error::{Result, error};
use crate::module::syntax::{Attribute, Block, Operation, excerpt};

/// The generic name of an attribute. A value that stands alone has the name `""`.
fn generic_name<'a>(op: &Operation<'a>, short: &'a str) -> &'a str {
    match (op.name.strip_prefix("stablehlo.").unwrap_or(op.name), short) {
        ("broadcast_in_dim", "dims") => "broadcast_dimensions",
        ("broadcast", "sizes") => "broadcast_sizes",
        ("transpose", "dims") => "permutation",
        ("reverse", "dims") => "dimensions",
        ("iota", "dim") => "iota_dimension",
        (_, "dim") => "dimension",
        ("pad", "low") => "edge_padding_low",
        ("pad", "high") => "edge_padding_high",
        ("pad", "interior") => "interior_padding",
        ("dynamic_slice", "sizes") => "slice_sizes",
        ("fft", "type") => "fft_type",
        ("fft", "length") => "fft_length",
        ("rng_bit_generator", "algorithm") => "rng_algorithm",
        ("convolution", "dim_numbers") => "dimension_numbers",
        ("convolution", "stride") => "window_strides",
        ("convolution", "pad") => "padding",
        ("convolution", "lhs_dilate") => "lhs_dilation",
        ("convolution", "rhs_dilate") => "rhs_dilation",
        ("convolution", "reverse") => "window_reversal",
        ("compare", "") if op.attributes.is_empty() => "comparison_direction",
        ("compare", "") => "compare_type",
        ("custom_call", "") => "call_target_name",
        ("composite", "") => "name",
        ("func.call", "") => "callee",
        _ => short,
    }
}

impl<'a> Parser<'a> {
    /// Parses what follows the name of an operation with `count` results, and returns their types.
    pub(super) fn pretty(
        &mut self,
        op: &mut Operation<'a>,
        count: usize,
    ) -> Result<Vec<ArrayType>> {
        match op.name {
            "stablehlo.while" => return self.while_loop(op),
            "stablehlo.reduce" => return self.reduce(op),
            "stablehlo.constant" | "chlo.constant" => return self.constant(op),
            name if is_return(name) && !self.lexer.is_at("%") => return Ok(Vec::new()),
            "func.call" | "func.return" | "sdy.sharding_constraint" | "sdy.reshard" => {}
            name if name.starts_with("stablehlo.") || name.starts_with("chlo.") => {}
            name => {
                let unknown =
                    error!(Unsupported, "the operation `{}` is not supported", excerpt(name));
                return Err(self.lexer.error(unknown));
            }
        }
        while !self.lexer.eat(":") {
            self.count_item()?;
            self.item(op)?;
        }
        if self.lexer.is_at("(") {
            return self.signature(op);
        }
        let (start, mut types) = (self.lexer, self.bare_types()?);
        let has_arrow = self.lexer.eat("->");
        if has_arrow || is_return(op.name) {
            self.check_types(start, "operands", &op.operands, &types)?;
        }
        if has_arrow {
            return self.result_types();
        }
        Ok(types.split_off(types.len().saturating_sub(count)))
    }

    fn bare_types(&mut self) -> Result<Vec<ArrayType>> {
        let mut types = Vec::new();
        while types.is_empty() || self.lexer.eat(",") {
            self.count_item()?;
            types.push(self.lexer.tensor_type()?);
        }
        Ok(types)
    }

    fn item(&mut self, op: &mut Operation<'a>) -> Result<()> {
        match self.lexer.peek() {
            Some(b'%') => op.operands.push(self.operand()?),
            Some(b'{') => self.dictionary(&mut op.attributes)?,
            Some(b'[') if op.name == "stablehlo.slice" => self.ranges(op)?,
            _ if ["(", ")", ","].iter().any(|punctuation| self.lexer.eat(punctuation)) => {}
            _ => match self.attribute()? {
                Attribute::Word(name) if self.lexer.eat("=") => self.named_item(op, name)?,
                value => op.attributes.push((generic_name(op, ""), value)),
            },
        }
        Ok(())
    }

    fn named_item(&mut self, op: &mut Operation<'a>, name: &'a str) -> Result<()> {
        let start = self.lexer;
        let entries = match (name, self.attribute()?) {
            ("window", Attribute::Group(entries)) => entries,
            entry => vec![entry],
        };
        for (name, value) in entries {
            let names = match name {
                "batching_dims" => ["lhs_batching_dimensions", "rhs_batching_dimensions"],
                "contracting_dims" => ["lhs_contracting_dimensions", "rhs_contracting_dimensions"],
                "format" => ["exponent_bits", "mantissa_bits"],
                _ => {
                    op.attributes.push((generic_name(op, name), value));
                    continue;
                }
            };
            let halves = match value {
                Attribute::List(sides) => sides.try_into().ok(),
                Attribute::Word(format) => {
                    (format.strip_prefix('e').and_then(|f| f.split_once('m')))
                        .map(|bits| <[_; 2]>::from(bits).map(Attribute::Word))
                }
                _ => None,
            };
            let halves = halves.ok_or_else(|| start.expected("a value with two parts"))?;
            op.attributes.extend(names.into_iter().zip(halves));
        }
        Ok(())
    }

    /// `[start:limit:stride, ..]`.
    fn ranges(&mut self, op: &mut Operation<'a>) -> Result<()> {
        self.lexer.expect("[")?;
        let ranges = self.list("]", |Self { lexer, .. }| {
            let start = lexer.word()?;
            lexer.expect(":")?;
            Ok([start, lexer.word()?, if lexer.eat(":") { lexer.word()? } else { "1" }])
        })?;
        for (part, name) in ["start_indices", "limit_indices", "strides"].into_iter().enumerate() {
            let numbers = ranges.iter().map(|range| Attribute::Word(range[part]));
            op.attributes.push((name, Attribute::List(numbers.collect())));
        }
        Ok(())
    }

    fn constant(&mut self, op: &mut Operation<'a>) -> Result<Vec<ArrayType>> {
        self.dictionary(&mut op.attributes)?;
        let start = self.lexer;
        let Attribute::Dense(dense) = self.attribute()? else {
            return Err(start.expected("a `dense` literal"));
        };
        let ty = dense.ty().clone();
        op.attributes.push(("value", Attribute::Dense(dense)));
        Ok(vec![ty])
    }

    /// `(%name = %initial, ..) : types cond {..} do {..}`.
    fn while_loop(&mut self, op: &mut Operation<'a>) -> Result<Vec<ArrayType>> {
        self.lexer.expect("(")?;
        let names = self.list(")", |parser| {
            let name = parser.lexer.value_name()?;
            parser.lexer.expect("=")?;
            op.operands.push(parser.operand()?);
            Ok(name)
        })?;
        let start = self.lexer;
        let types = if self.lexer.eat(":") { self.bare_types()? } else { Vec::new() };
        self.check_types(start, "operands", &op.operands, &types)?;
        self.skip_attributes()?;
        for keyword in ["cond", "do"] {
            self.lexer.expect(keyword)?;
            op.regions.push(self.region(names.iter().copied().zip(types.clone()).collect())?);
        }
        Ok(types)
    }

    /// `(%x init: %initial), .. across dimensions = [..] : type`, with the name of an operation
    /// before `across` or a region at the end.
    fn reduce(&mut self, op: &mut Operation<'a>) -> Result<Vec<ArrayType>> {
        let mut initial = Vec::new();
        while initial.is_empty() || self.lexer.eat(",") {
            self.count_item()?;
            self.lexer.expect("(")?;
            op.operands.push(self.operand()?);
            self.lexer.expect("init:")?;
            initial.push(self.operand()?);
            self.lexer.expect(")")?;
        }
        op.operands.extend(&initial);
        let applied = self.lexer.eat_word("applies").then(|| self.lexer.word()).transpose()?;
        self.lexer.expect("across")?;
        while !self.lexer.eat(":") {
            self.count_item()?;
            self.item(op)?;
        }
        let types = self.signature(op)?;
        op.regions.push(match applied {
            Some(name) => self.applying(name, op.offset, self.types[initial[0]].clone()),
            None => self.reducer()?,
        });
        Ok(types)
    }

    /// A region that is one binary operation.
    fn applying(&mut self, name: &'a str, offset: usize, ty: ArrayType) -> Block<'a> {
        let first = self.types.len();
        self.types.extend(std::iter::repeat_n(ty, 3));
        let (parameters, results) = (vec![first, first + 1], vec![first + 2]);
        let (operands, own) = (parameters.clone(), results.clone());
        let only = Operation { name, offset, operands, results: own, ..Default::default() };
        Block { parameters, operations: vec![only], results }
    }

    /// `reducer(%left, %right) .. {..}`, whose block takes every left and then every right.
    fn reducer(&mut self) -> Result<Block<'a>> {
        self.lexer.expect("reducer")?;
        let mut sides: [Vec<Parameter>; 2] = Default::default();
        while self.lexer.is_at("(") {
            let start = self.lexer;
            let pair = <[_; 2]>::try_from(self.parameters()?);
            let pair = pair.map_err(|_| start.expected("two parameters"))?;
            sides.iter_mut().zip(pair).for_each(|(side, parameter)| side.push(parameter));
        }
        self.region(sides.concat())
    }
}
