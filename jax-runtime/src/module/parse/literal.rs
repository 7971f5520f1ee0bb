//! Parses tensor types and `dense` literals.

use std::sync::Arc;

use super::lexer::Lexer;
use crate::backend::stablehlo::element_type;
use crate::dtype::Scalar;
use crate::error::{Result, error};
use crate::ir::Constant;
use crate::module::limits::{MAX_AXES, check_room};
use crate::module::syntax::{Dense, excerpt};
use crate::shape::Dims;
use crate::{ArrayType, DType};

impl Lexer<'_> {
    pub fn tensor_type(&mut self) -> Result<ArrayType> {
        let start = *self;
        let refuse = |what: &str| Err(start.error(error!(Unsupported, "{what}")));
        if self.is_at("!") || self.is_at("tuple") {
            return refuse("only tensors are supported, not tuples or the tokens of effects");
        }
        if !(self.eat_word("tensor") && self.eat("<")) {
            return Err(start.expected("a tensor type"));
        }
        let mut shape = Dims::new();
        while self.peek().is_some_and(|byte| byte.is_ascii_digit()) {
            shape.push(self.natural()?);
            self.expect("x")?;
        }
        if self.is_at("?") || self.is_at("*") {
            return refuse("dynamic shapes are not supported; export with fixed lengths");
        }
        let ty = ArrayType { dtype: self.dtype()?, shape };
        self.expect(">")?;
        ty.check_limits()
            .and_then(|()| check_room(&ty.shape, MAX_AXES))
            .map_err(|error| start.error(error))?;
        Ok(ty)
    }

    fn dtype(&mut self) -> Result<DType> {
        let start = *self;
        let is_complex = self.eat("complex<");
        let name = self.word_or_string().unwrap_or("quantized");
        let dtype = match (is_complex && self.eat(">"), name) {
            (true, "f32") => Some(DType::C64),
            (true, "f64") => Some(DType::C128),
            _ if is_complex => None,
            (_, "index") => Some(DType::I64),
            _ => DType::ALL.into_iter().find(|&dtype| element_type(dtype) == name),
        };
        dtype.ok_or_else(|| {
            start.error(error!(
                Unsupported,
                "the element type `{}` is not supported",
                excerpt(name)
            ))
        })
    }

    /// `<elements> : type`, after the word `dense`.
    pub fn dense(&mut self) -> Result<Dense> {
        // The type comes last, and says how to read the elements.
        let mut elements = *self;
        elements.expect("<")?;
        self.skip_brackets()?;
        self.expect(":")?;
        let (start, ty) = (elements, self.tensor_type()?);
        let (mut bytes, may_repeat) = (Vec::new(), !elements.is_at("["));
        if elements.is_at("\"") {
            let read = hexadecimal(elements.string()?, &ty);
            bytes = read.ok_or_else(|| start.expected("pairs of hexadecimal digits after `0x`"))?;
        } else if !elements.is_at(">") {
            elements.rows(ty.dtype, if may_repeat { &[] } else { &ty.shape }, &mut bytes)?;
        }
        elements.expect(">")?;
        if bytes.len() == ty.dtype.size() && (may_repeat || ty.size() == 1) {
            Ok(Dense::Splat(Scalar::from_bytes(ty.dtype, &bytes), ty))
        } else if bytes.len() == ty.bytes() {
            Ok(Dense::Elements(Arc::new(Constant { ty, bytes })))
        } else {
            let (wanted, got) = (ty.bytes(), bytes.len());
            Err(start.error(error!(Type, "a literal of {ty} must have {wanted} bytes, got {got}")))
        }
    }

    fn rows(&mut self, dtype: DType, shape: &[usize], bytes: &mut Vec<u8>) -> Result<()> {
        let Some((&length, inner)) = shape.split_first() else { return self.element(dtype, bytes) };
        self.expect("[")?;
        for row in 0..length {
            if row > 0 {
                self.expect(",")?;
            }
            self.rows(dtype, inner, bytes)?;
        }
        self.expect("]")
    }

    fn element(&mut self, dtype: DType, bytes: &mut Vec<u8>) -> Result<()> {
        if dtype.is_complex() {
            for before in ["(", ","] {
                self.expect(before)?;
                self.element(dtype.real(), bytes)?;
            }
            return self.expect(")");
        }
        let start = *self;
        let scalar = self.word().ok().and_then(|word| number(word, dtype));
        bytes.extend(scalar.ok_or_else(|| start.expected(&format!("a {dtype}")))?.bytes());
        Ok(())
    }
}

fn number(word: &str, dtype: DType) -> Option<Scalar> {
    let bits = 8 * dtype.size();
    if dtype == DType::Bool {
        let truth = ["false", "true", "0", "1"].iter().position(|&known| known == word)?;
        return Some(Scalar::new(truth % 2 == 1));
    }
    if let Some(digits) = word.strip_prefix("0x") {
        let pattern = i128::from_str_radix(digits, 16).ok().filter(|&n| n >> bits == 0)?;
        let unsigned = Scalar::from_integer(dtype.unsigned(), pattern);
        return Some(Scalar::from_bytes(dtype, unsigned.bytes()));
    }
    match dtype {
        DType::F32 => word.parse::<f32>().ok().map(Scalar::new),
        _ if dtype.is_float() => word.parse().ok().map(|float| Scalar::from_f64(dtype, float)),
        _ => {
            // An integer type without a `u` has no sign, so it takes either reading of its bits.
            let range = *dtype.integer_range().start()..1 << bits;
            let integer = word.parse().ok().filter(|integer| range.contains(integer))?;
            Some(Scalar::from_integer(dtype, integer))
        }
    }
}

fn hexadecimal(text: &str, ty: &ArrayType) -> Option<Vec<u8>> {
    let bytes = hex::decode(text.strip_prefix("0x")?).ok()?;
    if ty.dtype != DType::Bool {
        return Some(bytes);
    }
    // Versions of MLIR give a boolean either a bit or a byte.
    Some(if bytes.len() == ty.size().div_ceil(8) && bytes != [0xFF] {
        (0..ty.size()).map(|i| bytes[i / 8] >> (i % 8) & 1).collect()
    } else {
        bytes.iter().map(|&byte| u8::from(byte != 0)).collect()
    })
}
