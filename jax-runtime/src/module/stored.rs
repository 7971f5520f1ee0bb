//! Lowers a graph to what stored text can hold, with the rules that its derivatives need.

use std::sync::Arc;

use crate::config::DEBUG_NANS;
use crate::error::{Result, error};
use crate::ir::mask::kept;
use crate::ir::{CustomJvp, CustomTranspose, Graph, HostCall, Linalg, MAX_SELF_CALLS, Op};
use crate::{ArrayType, passes};

/// The graph as a back end would get it, if that needs nothing of this process, but with its
/// `stop_gradient`s and custom derivatives.
pub(super) fn lowered(graph: &Arc<Graph>) -> Result<Arc<Graph>> {
    DEBUG_NANS.with(false, || lowered_within(graph, 0))
}

/// `order` is the number of rules that the graph is inside.
fn lowered_within(graph: &Arc<Graph>, order: usize) -> Result<Arc<Graph>> {
    let (graph, assertions) = passes::lower_keeping(graph, &|op, operands| {
        Ok(match op {
            Op::StopGradient => Some(Op::StopGradient),
            Op::CustomJvp(custom) => Some(lowered_custom(custom, order)?),
            Op::CustomTranspose(custom) if order > 0 => {
                let backward = lowered_within(&custom.backward, order)?;
                Some(Op::CustomTranspose(CustomTranspose { backward, ..*custom }))
            }
            Op::HostCall(call) => as_custom(call, operands, order)
                .map(|custom| lowered_custom(&custom, order))
                .transpose()?,
            _ => None,
        })
    })?;
    if !assertions.is_empty() {
        return Err(error!(Unsupported, "export: StableHLO cannot hold an assertion or a panic"));
    }
    refuse_host_code(&graph).map(|()| graph)
}

/// A rule that cannot be stored is left out, so that only the derivative is an error.
fn lowered_custom(custom: &CustomJvp, order: usize) -> Result<Op> {
    let primal = lowered_within(&custom.primal, order)?;
    let rule = custom.rule.as_ref().and_then(|rule| lowered_within(rule, order + 1).ok());
    Ok(Op::CustomJvp(CustomJvp { primal, rule, ..*custom }))
}

/// The expansion of a user's primitive with its derivative, if it has both.
fn as_custom(call: &HostCall, operands: &[ArrayType], order: usize) -> Option<CustomJvp> {
    let is_inexact =
        |types: &[ArrayType]| Vec::from_iter(types.iter().map(|ty| ty.dtype.is_inexact()));
    let active = is_inexact(operands);
    let primal = call.expansion().filter(|_| active.contains(&true))?.clone();
    let tangents = call.rule(|rules| rules.jvp(operands, &active)).transpose()?;
    let rule = tangents.and_then(|tangents| {
        tangents.builder().subgraph(&tangents.input_types(), |b, inputs| {
            let results = &inputs[operands.len()..][..call.results.len()];
            Ok([kept(results, &is_inexact(&call.results)), b.inline(&tangents, inputs)].concat())
        })
    });
    // The rule may apply the primitive again.
    let rule = rule.ok().filter(|_| order < MAX_SELF_CALLS);
    Some(CustomJvp { primal, rule: rule.as_ref().map(passes::without_effects), captures: 0 })
}

fn refuse_host_code(graph: &Graph) -> Result<()> {
    for equation in graph.equations() {
        let name = match &equation.op {
            Op::HostCall(call) => call.kernel.name(),
            Op::Linalg(Linalg::Eig { .. }) => "eig",
            Op::Constrain(_) | Op::ShardMap(_) | Op::Collective(_) => {
                let refusal =
                    error!(Unsupported, "export: a module runs on one device, not a mesh");
                return Err(refusal.at(equation.location));
            }
            op => {
                op.bodies().iter().try_for_each(|body| refuse_host_code(body))?;
                continue;
            }
        };
        return Err(runs_on_host(name).at(equation.location));
    }
    Ok(())
}

pub(super) fn runs_on_host(name: &str) -> crate::Error {
    error!(Unsupported, "export: `{name}` runs Rust code on the host, which StableHLO cannot hold")
}
