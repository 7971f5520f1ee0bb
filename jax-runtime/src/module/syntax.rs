//! A parsed module: functions of operations, all in one generic form.
//!
//! Names of values are resolved to slots, so each use has a definition that is in scope. Attributes
//! have the names of MLIR's generic syntax.

use std::fmt::Display;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::backend::stablehlo::RULE_ATTRIBUTE;
use crate::dtype::{Number, Scalar};
use crate::error::{Result, ensure, error};
use crate::ir::Constant;
use crate::shape::{Dims, MAX_RANK};
use crate::{ArrayType, Error};

/// The largest number in an attribute. No axis is longer, and sums of a few do not overflow.
const MAX_INTEGER: i128 = 1 << 56;

/// The attributes that hold others. [`Operation::find`] looks inside them last, since a user may
/// choose the names there.
pub(super) const GROUPS: [&str; 7] = [
    "backend_config",
    "composite_attributes",
    "dimension_numbers",
    "dot_dimension_numbers",
    "mhlo.attributes",
    "mhlo.backend_config",
    "scatter_dimension_numbers",
];

/// Numbers the values of one function.
pub(super) type Slot = usize;

pub(super) struct Program<'a> {
    pub functions: FxHashMap<&'a str, Function<'a>>,
    pub entry: &'a str,
}

pub(super) struct Function<'a> {
    pub body: Block<'a>,
    /// The type of each slot.
    pub types: Vec<ArrayType>,
    /// How often each slot is an operand.
    pub uses: Vec<usize>,
}

pub(super) struct Block<'a> {
    pub parameters: Vec<Slot>,
    pub operations: Vec<Operation<'a>>,
    pub results: Vec<Slot>,
}

#[derive(Default)]
pub(super) struct Operation<'a> {
    pub name: &'a str,
    /// Where it starts in the text, in bytes.
    pub offset: usize,
    pub operands: Vec<Slot>,
    pub results: Vec<Slot>,
    pub attributes: Attributes<'a>,
    pub regions: Vec<Block<'a>>,
}

pub(super) type Attributes<'a> = Vec<(&'a str, Attribute<'a>)>;

pub(super) enum Attribute<'a> {
    /// A number, a keyword, a symbol or the inside of a string.
    Word(&'a str),
    List(Vec<Attribute<'a>>),
    Group(Attributes<'a>),
    Dense(Box<Dense>),
    /// Something that no operation reads.
    Opaque,
}

pub(super) enum Dense {
    Splat(Scalar, ArrayType),
    Elements(Arc<Constant>),
}

impl<'a> Function<'a> {
    pub fn new(body: Block<'a>, types: Vec<ArrayType>) -> Self {
        let (mut uses, mut blocks) = (vec![0; types.len()], vec![&body]);
        while let Some(Block { operations, results, .. }) = blocks.pop() {
            operations
                .iter()
                .flat_map(|op| &op.operands)
                .chain(results)
                .for_each(|&slot| uses[slot] += 1);
            blocks.extend(operations.iter().flat_map(|op| &op.regions));
        }
        Self { body, types, uses }
    }
}

impl Dense {
    pub fn ty(&self) -> &ArrayType {
        match self {
            Self::Splat(_, ty) => ty,
            Self::Elements(constant) => &constant.ty,
        }
    }
}

/// Puts the line and column of `offset` before the message.
pub(super) fn located(error: Error, text: &str, offset: usize) -> Error {
    let before = &text[..text.floor_char_boundary(offset)];
    let line = before.bytes().filter(|&byte| byte == b'\n').count() + 1;
    let column = before.rsplit('\n').next().map_or(0, |start| start.chars().count()) + 1;
    error.context(format_args!("line {line}, column {column}"))
}

/// As much of the user's text as a message should repeat.
pub(super) fn excerpt(text: &str) -> impl Display {
    text[..text.floor_char_boundary(60)].escape_debug()
}

impl<'a> Attribute<'a> {
    pub fn word(&self) -> Option<&'a str> {
        if let Self::Word(word) = self { Some(word) } else { None }
    }

    pub fn list(&self) -> Option<&[Self]> {
        if let Self::List(items) = self { Some(items) } else { None }
    }

    /// Appends its integers in row-major order, up to a few for each axis that an array can have.
    fn flatten(&self, integers: &mut Vec<isize>) -> Option<()> {
        let mut push = |integer: i128| {
            let fits = integer.unsigned_abs() <= MAX_INTEGER as u128;
            (fits && integers.len() < 4 * MAX_RANK).then_some(())?;
            isize::try_from(integer).ok().map(|integer| integers.push(integer))
        };
        let integer = |scalar: Scalar| match scalar.number() {
            Number::Integer(integer) => Some(integer),
            _ => None,
        };
        match self {
            Self::Word("true") => push(1),
            Self::Word("false") => push(0),
            Self::Word(word) => push(word.parse().ok()?),
            Self::List(items) => items.iter().try_for_each(|item| item.flatten(integers)),
            Self::Dense(dense) => match &**dense {
                Dense::Splat(scalar, ty) => {
                    (0..ty.size()).try_for_each(|_| push(integer(*scalar)?))
                }
                Dense::Elements(constant) => (constant.bytes.chunks(constant.ty.dtype.size()))
                    .try_for_each(|x| push(integer(Scalar::from_bytes(constant.ty.dtype, x))?)),
            },
            Self::Group(_) | Self::Opaque => None,
        }
    }
}

impl<'a> Operation<'a> {
    /// Its own attributes, then those inside its [`GROUPS`].
    pub fn all_attributes(&self) -> impl Iterator<Item = &(&'a str, Attribute<'a>)> {
        let grouped = self.attributes.iter().flat_map(|(own, value)| match value {
            Attribute::Group(inner) if GROUPS.contains(own) => &inner[..],
            _ => &[],
        });
        self.attributes.iter().chain(grouped)
    }

    pub fn find(&self, name: &str) -> Option<&Attribute<'a>> {
        self.all_attributes().find(|(own, _)| *own == name).map(|(_, value)| value)
    }

    pub fn word(&self, name: &str) -> Result<&'a str> {
        self.find(name).and_then(Attribute::word).ok_or_else(|| missing(name, "a word"))
    }

    /// The integers of an attribute. One that is absent has none.
    pub fn integers(&self, name: &str) -> Result<Vec<isize>> {
        let mut integers = Vec::new();
        let read = self.find(name).map_or(Some(()), |value| value.flatten(&mut integers));
        read.map(|()| integers).ok_or_else(|| missing(name, "a short list of integers below 2^56"))
    }

    /// Axes or lengths.
    pub fn dims(&self, name: &str) -> Result<Dims> {
        let natural = |n| usize::try_from(n).map_err(|_| missing(name, "at least 0"));
        self.integers(name)?.into_iter().map(natural).collect()
    }

    pub fn natural_or(&self, name: &str, default: usize) -> Result<usize> {
        self.find(name).map_or(Ok(default), |_| self.natural(name))
    }

    pub fn natural(&self, name: &str) -> Result<usize> {
        if let [only] = self.dims(name)?[..] { Ok(only) } else { Err(missing(name, "an integer")) }
    }

    /// A boolean, which is false if it is absent.
    pub fn flag(&self, name: &str) -> Result<bool> {
        Ok(self.natural_or(name, 0)? != 0)
    }

    /// A positive number for each of `count` axes. They are 1 if the attribute is absent.
    pub fn steps(&self, name: &str, count: usize) -> Result<Dims> {
        let steps = self.find(name).map_or(Ok(Dims::from_elem(1, count)), |_| self.dims(name))?;
        let fits = steps.len() == count && !steps.contains(&0);
        ensure!(fits, "`{name}` must be {count} positive numbers, got {steps:?}");
        Ok(steps)
    }

    /// The padding before and after each of `count` axes.
    pub fn padding(&self, count: usize) -> Result<Vec<(isize, isize)>> {
        let edges =
            self.find("padding").map_or(Ok(vec![0; 2 * count]), |_| self.integers("padding"))?;
        ensure!(edges.len() == 2 * count, "`padding` must have {count} pairs");
        Ok(edges.chunks(2).map(|pair| (pair[0], pair[1])).collect())
    }

    /// The function that the operation names, if it names one.
    pub fn callee(&self) -> Option<&'a str> {
        match self.name {
            "func.call" => self.find("callee"),
            "stablehlo.composite" => self.find("decomposition"),
            _ => self.find("called_computations")?.list()?.first(),
        }?
        .word()
    }

    /// The [callee](Self::callee) of an operation that must have one.
    pub fn named_function(&self) -> Result<&'a str> {
        self.callee().ok_or_else(|| error!(Type, "a function must be named"))
    }

    /// The function that gives the derivative of a composite that `export` wrote.
    pub fn rule(&self) -> Option<&'a str> {
        self.find(RULE_ATTRIBUTE)?.word()
    }
}

fn missing(name: &str, kind: &str) -> Error {
    error!(Type, "the attribute `{name}` must be {kind}")
}
