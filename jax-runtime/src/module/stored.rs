//! Lowers a graph to what stored text can hold, with the rules that its derivatives need.

use std::cell::RefCell;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::config::DEBUG_NANS;
use crate::error::{Result, error};
use crate::ir::mask::kept;
use crate::ir::{CustomJvp, CustomTranspose, Graph, HostCall, Linalg, MAX_SELF_CALLS, Op};
use crate::transform::transposed;
use crate::{ArrayType, passes};

/// Refuses a graph that needs anything of this process. Its rules cannot fail that, and are skipped.
pub(super) fn check(graph: &Arc<Graph>) -> Result<()> {
    portable(graph, &|_, _| Ok(None)).map(drop)
}

/// The graph as a back end would get it, but with its `stop_gradient`s and custom derivatives.
pub(super) fn lowered(graph: &Arc<Graph>) -> Result<Arc<Graph>> {
    Lowering::default().graph(graph, 0)
}

fn portable(graph: &Arc<Graph>, keep: &passes::Keep) -> Result<Arc<Graph>> {
    let (graph, assertions) = DEBUG_NANS.with(false, || passes::lower_keeping(graph, keep))?;
    if !assertions.is_empty() {
        return Err(error!(Unsupported, "export: StableHLO cannot hold an assertion or a panic"));
    }
    refuse_host_code(&graph).map(|()| graph)
}

/// In its methods, `order` is the number of rules around what is being lowered.
#[derive(Default)]
struct Lowering {
    customs: RefCell<FxHashMap<(CustomJvp, usize), CustomJvp>>,
}

impl Lowering {
    fn graph(&self, graph: &Arc<Graph>, order: usize) -> Result<Arc<Graph>> {
        portable(graph, &|op, operands| self.kept(op, operands, order))
    }

    fn kept(&self, op: &Op, operands: &[ArrayType], order: usize) -> Result<Option<Op>> {
        Ok(Some(match op {
            Op::StopGradient => Op::StopGradient,
            Op::CustomJvp(custom) => Op::CustomJvp(self.custom(custom, order)?),
            Op::HostCall(call) if let Some(custom) = as_custom(call, operands, order) => {
                Op::CustomJvp(self.custom(&custom, order)?)
            }
            Op::CustomTranspose(custom) if order > 0 => {
                let forward = custom.forward.as_ref().map(|graph| self.graph(graph, order));
                let (forward, backward) =
                    (forward.transpose()?, self.graph(&custom.backward, order)?);
                Op::CustomTranspose(CustomTranspose { forward, backward, ..*custom })
            }
            _ => return Ok(None),
        }))
    }

    /// A rule that cannot be stored is left out, so that only the derivative is an error.
    fn custom(&self, custom: &CustomJvp, order: usize) -> Result<CustomJvp> {
        let key = (custom.clone(), order);
        if let Some(known) = self.customs.borrow().get(&key) {
            return Ok(known.clone());
        }
        let primal = self.graph(&custom.primal, order)?;
        let rule = custom.rule.as_ref().and_then(|rule| {
            let residuals = primal.inputs().len() + primal.outputs().len();
            self.graph(&with_transposes(rule, residuals), order + 1).ok()
        });
        let lowered = CustomJvp { primal, rule, ..*custom };
        self.customs.borrow_mut().insert(key, lowered.clone());
        Ok(lowered)
    }
}

/// A user's primitive may have a transposition rule, which its expansion would lose. So a rule that
/// applies one is transposed now, if it can be.
fn with_transposes(rule: &Arc<Graph>, residuals: usize) -> Arc<Graph> {
    let results = rule.outputs().len() / 2;
    let explicit = || {
        let forward = Arc::new(rule.with_outputs(rule.outputs()[results..].to_vec()));
        let backward = transposed(&forward, residuals)?;
        let custom = CustomTranspose { forward: Some(forward), backward, residuals };
        rule.builder().subgraph(&rule.input_types(), |b, inputs| {
            let values = &b.inline(rule, inputs)[..results];
            Ok([values, &b.emit_many(Op::CustomTranspose(custom), inputs)].concat())
        })
    };
    let has_primitive = rule.contains(&|op| matches!(op, Op::HostCall(_)));
    has_primitive.then(explicit).and_then(Result::ok).unwrap_or_else(|| rule.clone())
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
