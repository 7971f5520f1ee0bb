//! The first two steps of reverse mode together.

use std::sync::Arc;

use super::jvp::{Dual, jvp};
use super::partial::partially_evaluate;
use super::transpose::{Argument, transpose_linear};
use crate::error::Result;
use crate::ir::{Builder, Graph, Value};

/// A function's outputs at one point, and its derivative there.
pub(crate) struct Linearized {
    pub outputs: Vec<Value>,
    pub residuals: Vec<Value>,
    /// Takes the residuals, then the input tangents, and gives the output tangents.
    pub linear: Arc<Graph>,
}

/// Emits `graph` on `arguments`. The derivative is that of its first `outputs` outputs, in all its
/// inputs after the first `constants`.
pub(crate) fn linearize(
    b: &mut Builder,
    graph: &Graph,
    arguments: &[Value],
    constants: usize,
    outputs: usize,
) -> Result<Linearized> {
    let types = graph.input_types();
    let both = b.subgraph(&[&types[..], &types[constants..]].concat(), |b, inputs| {
        let (primals, tangents) = inputs.split_at(types.len());
        let results = jvp(b, graph, &Dual::after_constants(primals, tangents))?;
        let tangents: Vec<_> =
            results[..outputs].iter().map(|result| result.tangent_or_zeros(b)).collect();
        Ok(results.iter().map(|result| result.primal).chain(tangents).collect())
    })?;
    let mut known: Vec<_> = arguments.iter().copied().map(Some).collect();
    known.resize(both.inputs().len(), None);
    let is_tangent: Vec<_> =
        (0..both.outputs().len()).map(|output| output >= graph.outputs().len()).collect();
    let split = partially_evaluate(b, &both, &known, &is_tangent)?;
    let outputs = split.known[..graph.outputs().len()]
        .iter()
        .map(|output| output.expect("no primal depends on a tangent"));
    Ok(Linearized { outputs: outputs.collect(), residuals: split.residuals, linear: split.rest })
}

/// Applies the transpose of a [`Linearized::linear`] to the output cotangents.
pub(crate) fn pull_back(
    b: &mut Builder,
    linear: &Graph,
    residuals: &[Value],
    cotangents: &[Value],
) -> Result<Vec<Value>> {
    let mut arguments: Vec<_> = residuals.iter().copied().map(Argument::Known).collect();
    arguments.resize(linear.inputs().len(), Argument::Linear(None));
    let totals = transpose_linear(
        b,
        linear,
        &arguments,
        &cotangents.iter().copied().map(Some).collect::<Vec<_>>(),
    )?;
    Ok(super::transpose::or_zeros(b, totals, &linear.input_types()[residuals.len()..]))
}
