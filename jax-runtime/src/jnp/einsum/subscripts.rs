//! Reads the subscripts of an `einsum` against the shapes of its operands.

use crate::Array;
use crate::error::{Result, ensure, error};
use crate::shape::{Dims, MAX_RANK};

/// The axes under an ellipsis take the labels below this, from the last backwards. A letter's label
/// is its ASCII code, so that an implicit output is in increasing order.
const ELLIPSIS_LABELS: usize = MAX_RANK;

/// How many labels there are.
const LABELS: usize = 128;

/// A label for each axis.
pub(super) struct Subscripts {
    pub inputs: Vec<Dims>,
    pub output: Dims,
    /// The length of each label's axes, leaving aside those that broadcast.
    pub lengths: [usize; LABELS],
}

/// The letters before a term's ellipsis, and those after it if it has one.
fn letters(term: &str) -> Result<(Dims, Option<Dims>)> {
    let labels = |text: &str| {
        let label = |c: char| match c {
            c if c.is_ascii_alphabetic() => Ok(c as usize),
            _ => Err(error!(Type, "a term has only letters and one `...`, got {term:?}")),
        };
        text.chars().map(label).collect::<Result<Dims>>()
    };
    match term.split_once("...") {
        Some((before, after)) => Ok((labels(before)?, Some(labels(after)?))),
        None => Ok((labels(term)?, None)),
    }
}

fn around_ellipsis(before: Dims, rank: usize, after: Option<Dims>) -> Dims {
    before.into_iter().chain((0..rank).rev()).chain(after.into_iter().flatten()).collect()
}

fn name(label: usize) -> String {
    if label < ELLIPSIS_LABELS { "`...`".into() } else { format!("`{}`", label as u8 as char) }
}

impl Subscripts {
    pub fn parse(text: &str, operands: &[Array]) -> Result<Self> {
        let text: String = text.split_whitespace().collect();
        let (terms, output) = text.split_once("->").map_or((&*text, None), |(a, b)| (a, Some(b)));
        let count = terms.split(',').count();
        ensure!(count == operands.len(), "{text:?} names {count} operands, got {}", operands.len());
        let mut parsed = Self { inputs: Vec::new(), output: Dims::new(), lengths: [1; LABELS] };
        for (term, x) in terms.split(',').zip(operands) {
            parsed.add_input(term, x)?;
        }
        parsed.output = parsed.output_labels(output)?;
        Ok(parsed)
    }

    fn add_input(&mut self, term: &str, x: &Array) -> Result<()> {
        let (before, after) = letters(term)?;
        let named = before.len() + after.as_ref().map_or(0, Dims::len);
        let fits = if after.is_some() { named <= x.ndim() } else { named == x.ndim() };
        ensure!(fits, "{term:?} must name each axis of {}", x.ty());
        let labels = around_ellipsis(before, x.ndim() - named, after);
        for (axis, (&label, &length)) in labels.iter().zip(x.shape()).enumerate() {
            let earlier = labels[..axis].iter().position(|&other| other == label);
            let known = earlier.map_or(self.lengths[label], |earlier| x.shape()[earlier]);
            let broadcasts = earlier.is_none() && (known == 1 || length == 1);
            ensure!(
                length == known || broadcasts,
                "the axes of {} must have one length, got {known} and then {length} in {}",
                name(label),
                x.ty()
            );
            if length != 1 {
                self.lengths[label] = length;
            }
        }
        self.inputs.push(labels);
        Ok(())
    }

    fn output_labels(&self, term: Option<&str>) -> Result<Dims> {
        let uses = |label| self.inputs.iter().flatten().filter(|&&other| other == label).count();
        let rank = (0..ELLIPSIS_LABELS).take_while(|&label| uses(label) > 0).count();
        let Some(term) = term else {
            let once = (ELLIPSIS_LABELS..LABELS).filter(|&label| uses(label) == 1);
            return Ok(around_ellipsis(Dims::new(), rank, Some(once.collect())));
        };
        let (before, after) = letters(term)?;
        let labels = around_ellipsis(before, if after.is_some() { rank } else { 0 }, after);
        for (axis, &label) in labels.iter().enumerate() {
            ensure!(uses(label) > 0, "the output's {} is in no operand", name(label));
            ensure!(!labels[..axis].contains(&label), "the output has {} twice", name(label));
        }
        Ok(labels)
    }
}
