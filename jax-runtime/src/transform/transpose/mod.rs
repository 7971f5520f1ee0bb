//! Transposition: runs a linear function backwards, from its results' cotangents to its inputs'.
//!
//! As with tangents, `None` is a cotangent known to be zero. A rule adds to its operands'
//! cotangents instead of returning new ones, so reading one row in each step of a loop costs one
//! row on the way back too, not one whole array.

mod collectives;
mod control;
mod linalg;
mod rules;
mod while_loop;
mod windows;

use std::sync::Arc;

pub(super) use control::or_zeros;

use super::partial::partially_evaluate;
use crate::error::Result;
use crate::ir::mask::present;
use crate::ir::{Builder, Graph, Value, ValueMap};

/// An input of a function that is being transposed.
#[derive(Clone, Copy)]
pub(super) enum Argument {
    Known(Value),
    /// The function is linear in this input. It holds the cotangent so far.
    Linear(Option<Value>),
}

impl Argument {
    fn known(self) -> Option<Value> {
        if let Self::Known(value) = self { Some(value) } else { None }
    }

    fn is_linear(self) -> bool {
        self.known().is_none()
    }

    fn cotangent(self) -> Option<Value> {
        if let Self::Linear(cotangent) = self { cotangent } else { None }
    }

    /// Adds to the cotangent. For a known operand nothing is computed.
    fn accumulate(&mut self, b: &mut Builder, term: impl FnOnce(&mut Builder) -> Value) {
        if let Self::Linear(total) = self {
            let term = term(b);
            *total = Some(total.map_or(term, |total| b.add(total, term)));
        }
    }
}

/// For a graph that is linear in all but its `known` first inputs, one from those and its results'
/// cotangents to the cotangents of the others.
pub(crate) fn transposed(graph: &Graph, known: usize) -> Result<Arc<Graph>> {
    let types = graph.input_types();
    graph.builder().subgraph(&[&types[..known], &graph.output_types()].concat(), |b, inputs| {
        let linear = Vec::from_iter((0..types.len()).map(|position| position >= known));
        let arguments = control::arguments(&linear, &inputs[..known], []);
        let cotangents = Vec::from_iter(inputs[known..].iter().copied().map(Some));
        let totals = transpose(b, graph, &arguments, &cotangents)?;
        Ok(or_zeros(b, totals, &types[known..]))
    })
}

/// Returns the cotangent of each linear argument. `graph` may also compute from known ones alone.
fn transpose(
    b: &mut Builder,
    graph: &Graph,
    arguments: &[Argument],
    cotangents: &[Option<Value>],
) -> Result<Vec<Option<Value>>> {
    let known: Vec<_> = arguments.iter().map(|argument| argument.known()).collect();
    let split = partially_evaluate(b, graph, &known, &vec![false; cotangents.len()])?;
    let linear = arguments.iter().copied().filter(|argument| argument.is_linear());
    let arguments: Vec<_> =
        split.residuals.iter().copied().map(Argument::Known).chain(linear).collect();
    let cotangents = cotangents.iter().zip(present(&split.known)).filter(|(_, is_known)| !is_known);
    transpose_linear(
        b,
        &split.rest,
        &arguments,
        &cotangents.map(|(cotangent, _)| *cotangent).collect::<Vec<_>>(),
    )
}

/// As [`transpose`], for the rest of a partial evaluation.
pub(super) fn transpose_linear(
    b: &mut Builder,
    graph: &Graph,
    arguments: &[Argument],
    cotangents: &[Option<Value>],
) -> Result<Vec<Option<Value>>> {
    let outer = b.location;
    let mut values = ValueMap::new(graph);
    values.set_all(graph.inputs(), arguments.iter().copied());
    let mut linear_equations = Vec::new();
    for equation in graph.equations() {
        b.location = equation.location;
        let operands = values.get_all(&equation.inputs);
        if let Some(known) =
            operands.iter().map(|operand| operand.known()).collect::<Option<Vec<_>>>()
        {
            values.set_all(
                &equation.outputs,
                b.emit_many(equation.op.clone(), &known).into_iter().map(Argument::Known),
            );
        } else {
            values.set_all(&equation.outputs, std::iter::repeat(Argument::Linear(None)));
            linear_equations.push(equation);
        }
    }

    for (&output, &cotangent) in graph.outputs().iter().zip(cotangents) {
        add_to(b, &mut values, output, cotangent);
    }
    for equation in linear_equations.into_iter().rev() {
        let cotangents: Vec<_> =
            values.get_all(&equation.outputs).iter().map(|result| result.cotangent()).collect();
        if cotangents.iter().all(Option::is_none) {
            continue;
        }
        // The rule takes the totals over, so an operand that occurs twice has its total only once.
        let mut operands = Vec::new();
        for &input in &equation.inputs {
            let operand = values.get_all(&[input])[0];
            if operand.is_linear() {
                values.set(input, Argument::Linear(None));
            }
            operands.push(operand);
        }
        b.location = equation.location;
        let applied = rules::rule(
            b,
            &equation.op,
            &mut operands,
            &graph.types(&equation.inputs),
            &cotangents,
        );
        applied.map_err(|error| error.at(equation.location))?;
        for (&input, operand) in equation.inputs.iter().zip(operands) {
            add_to(b, &mut values, input, operand.cotangent());
        }
    }
    b.location = outer;
    Ok(values
        .get_all(graph.inputs())
        .iter()
        .filter(|input| input.is_linear())
        .map(|input| input.cotangent())
        .collect())
}

fn add_to(b: &mut Builder, values: &mut ValueMap<Argument>, value: Value, term: Option<Value>) {
    if let (Some(mut argument), Some(term)) = (values.get(value), term) {
        argument.accumulate(b, |_| term);
        values.set(value, argument);
    }
}
