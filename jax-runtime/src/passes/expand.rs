//! Removes the operations that matter only to transformations, and expands users' primitives.

use std::sync::Arc;

use crate::error::{Result, error};
use crate::ir::{Builder, Equation, Graph, Op, Value, Values};

pub(super) fn expand(graph: &Arc<Graph>) -> Result<Arc<Graph>> {
    let is_marker = |op: &Op| match op {
        Op::HostCall(call) => call.expansion().is_some(),
        _ => matches!(
            op,
            Op::StopGradient | Op::Checkpoint { .. } | Op::CustomJvp(_) | Op::CustomTranspose(_)
        ),
    };
    if graph.contains(&is_marker) { graph.rewrite(rule) } else { Ok(graph.clone()) }
}

fn rule(b: &mut Builder, equation: &Equation, inputs: &[Value]) -> Result<Values> {
    match &equation.op {
        Op::StopGradient => Ok(inputs.into()),
        Op::CustomJvp(custom) => Ok(b.interpret(&custom.primal, inputs, rule)?.into()),
        Op::HostCall(call) if let Some(expansion) = call.expansion() => {
            Ok(b.interpret(expansion, inputs, rule)?.into())
        }
        Op::Checkpoint { body, recomputing } => {
            // Without the barrier the recomputation would merge with the first computation again.
            let inputs =
                if *recomputing { b.emit_many(Op::Barrier, inputs) } else { inputs.into() };
            Ok(b.interpret(body, &inputs, rule)?.into())
        }
        Op::CustomTranspose(_) => Err(error!(
            Unsupported,
            "a function made by `custom_vjp` has no forward derivative; use `custom_jvp` for one that has both"
        )),
        op => Ok(b.emit_many(op.map_bodies(expand)?, inputs)),
    }
}
