//! Removes the operations that matter only to transformations, and expands users' primitives.

use std::sync::Arc;

use crate::ArrayType;
use crate::error::{Result, error};
use crate::ir::{Builder, CustomTranspose, Equation, Graph, Op, Value, Values};

/// Given such an operation and its operands' types, what stays in its place, if anything does.
pub(crate) type Keep<'a> = dyn Fn(&Op, &[ArrayType]) -> Result<Option<Op>> + 'a;

pub(super) fn expand(graph: &Arc<Graph>, keep: &Keep) -> Result<Arc<Graph>> {
    if !graph.contains(&is_marker) {
        return Ok(graph.clone());
    }
    graph.rewrite(|b, equation, inputs| expanded(b, &equation.op, inputs, keep))
}

fn is_marker(op: &Op) -> bool {
    match op {
        Op::HostCall(call) => call.expansion().is_some(),
        _ => matches!(
            op,
            Op::StopGradient | Op::Checkpoint { .. } | Op::CustomJvp(_) | Op::CustomTranspose(_)
        ),
    }
}

fn expanded(b: &mut Builder, op: &Op, inputs: &[Value], keep: &Keep) -> Result<Values> {
    if is_marker(op)
        && let Some(kept) = keep(op, &b.types(inputs))?
    {
        return Ok(b.emit_many(kept, inputs));
    }
    let rule = |b: &mut Builder, equation: &Equation, inputs: &[Value]| {
        expanded(b, &equation.op, inputs, keep)
    };
    match op {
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
        Op::CustomTranspose(CustomTranspose { forward: Some(forward), .. }) => {
            Ok(b.interpret(forward, inputs, rule)?.into())
        }
        Op::CustomTranspose(_) => Err(error!(
            Unsupported,
            "a function made by `custom_vjp` has no forward derivative; use `custom_jvp` for one that has both"
        )),
        op => Ok(b.emit_many(op.map_bodies(|body| expand(body, keep))?, inputs)),
    }
}
