//! Partial evaluation: splits a graph into what some known inputs determine, and the rest.
//!
//! The known part is emitted at once. The values of it that the rest needs are its *residuals*.
//! Applied to a jvp with the primals known, the rest is the linear map of the tangents.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::error::Result;
use crate::ir::mask::kept;
use crate::ir::{Builder, Equation, Graph, Op, Value, Values};
use crate::passes::{prune, used_inputs};

pub(super) struct Split {
    /// `None` for an output of `rest`.
    pub known: Vec<Option<Value>>,
    pub residuals: Vec<Value>,
    /// Takes the residuals, then the unknown inputs, and gives the unknown outputs.
    pub rest: Arc<Graph>,
}

/// Splits `graph` on the `arguments` that are present. An output that is `deferred` comes from the
/// rest even if it is known.
pub(super) fn partially_evaluate(
    b: &mut Builder,
    graph: &Graph,
    arguments: &[Option<Value>],
    deferred: &[bool],
) -> Result<Split> {
    let mut splitter =
        Splitter { rest: graph.builder(), lifted: FxHashMap::default(), residuals: Vec::new() };
    let mut unknown_inputs = Vec::new();
    let arguments = arguments.iter().zip(graph.inputs()).map(|(argument, &input)| {
        argument.map(Part::Known).unwrap_or_else(|| {
            unknown_inputs.push(splitter.rest.input(graph.ty(input).clone()));
            Part::Unknown(unknown_inputs[unknown_inputs.len() - 1])
        })
    });
    let arguments: Vec<_> = arguments.collect();
    let outputs =
        b.interpret(graph, &arguments, |b, equation, inputs| splitter.rule(b, equation, inputs))?;

    let (mut known, mut unknown_outputs) = (Vec::new(), Vec::new());
    for (&output, &is_deferred) in outputs.iter().zip(deferred) {
        known.push(output.known().filter(|_| !is_deferred));
        if known[known.len() - 1].is_none() {
            unknown_outputs.push(splitter.in_rest(b, output));
        }
    }
    let (residuals, residual_inputs): (Vec<_>, Vec<_>) = splitter.residuals.into_iter().unzip();
    splitter.rest.reorder_inputs([residual_inputs, unknown_inputs].concat());
    let rest = splitter.rest.finish(unknown_outputs);

    // A residual that only dead code reads would still be stored, once for each step of a scan.
    let all_outputs = vec![true; rest.outputs().len()];
    let mut inputs = used_inputs(&rest, &all_outputs);
    inputs[residuals.len()..].fill(true);
    Ok(Split {
        known,
        residuals: kept(&residuals, &inputs[..residuals.len()]),
        rest: prune(&rest, &inputs, &all_outputs),
    })
}

/// A value of the known graph, or of the rest.
#[derive(Clone, Copy)]
pub(super) enum Part {
    Known(Value),
    Unknown(Value),
}

pub(super) type Parts = SmallVec<[Part; 2]>;

impl Part {
    pub fn known(self) -> Option<Value> {
        if let Self::Known(value) = self { Some(value) } else { None }
    }
}

pub(super) struct Splitter {
    pub rest: Builder,
    /// What stands for a known value in the rest.
    lifted: FxHashMap<Value, Value>,
    /// Each residual, and its input in the rest.
    residuals: Vec<(Value, Value)>,
}

impl Splitter {
    /// A value of the rest that equals `part`.
    fn in_rest(&mut self, b: &Builder, part: Part) -> Value {
        let value = match part {
            Part::Unknown(value) => return value,
            Part::Known(value) => value,
        };
        if let Some(&lifted) = self.lifted.get(&value) {
            return lifted;
        }
        let lifted = match b.definition(value) {
            // These cost less to make again than to store.
            Some(Equation {
                op: op @ (Op::Scalar(_) | Op::Iota { .. } | Op::Broadcast { .. }),
                inputs,
                ..
            }) => {
                let inputs = self.all_in_rest(b, inputs.iter().copied().map(Part::Known));
                self.rest.emit(op.clone(), &inputs)
            }
            _ => {
                let input = self.rest.input(b.ty(value).clone());
                self.residuals.push((value, input));
                input
            }
        };
        self.lifted.insert(value, lifted);
        lifted
    }

    pub fn all_in_rest(&mut self, b: &Builder, parts: impl IntoIterator<Item = Part>) -> Values {
        parts.into_iter().map(|part| self.in_rest(b, part)).collect()
    }

    fn rule(&mut self, b: &mut Builder, equation: &Equation, inputs: &[Part]) -> Result<Parts> {
        if let Some(operands) = inputs.iter().map(|input| input.known()).collect::<Option<Values>>()
        {
            return Ok(b
                .emit_many(equation.op.clone(), &operands)
                .into_iter()
                .map(Part::Known)
                .collect());
        }
        self.rest.location = equation.location;
        if let Some(results) = self.split_control(b, equation, inputs)? {
            return Ok(results);
        }
        let operands = self.all_in_rest(b, inputs.iter().copied());
        Ok(self
            .rest
            .emit_many(equation.op.clone(), &operands)
            .into_iter()
            .map(Part::Unknown)
            .collect())
    }
}
