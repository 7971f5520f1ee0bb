//! Reads the composites that carry a derivative of their own, which `export` writes.

use super::control::with_shared_captures;
use super::{Step, Translator};
use crate::Array;
use crate::error::{Result, ensure, error};
use crate::ir::{CustomJvp, CustomTranspose, Op};
use crate::passes::without_effects;
use crate::trace::{self, Closed};

impl Translator<'_> {
    /// The decomposition, with the composite's rule for its derivative if it has one.
    pub(super) fn custom_jvp(&mut self, step: &Step) -> Result<Vec<Array>> {
        let primal = step.op.callee().ok_or_else(|| error!(Type, "a function must be named"))?;
        let functions = [primal].into_iter().chain(step.op.rule());
        let functions: Result<Vec<_>> = functions.map(|name| self.traced_function(name)).collect();
        let (functions, stored) = (functions?, leading_operands(step)?);
        let operands = functions.iter().flat_map(|function| &function.captures).chain(step.x);
        let results = trace::record(operands, |b, operands| {
            let (captures, own) = operands.split_at(operands.len() - step.x.len());
            let (shared, graphs) = with_shared_captures(b, &Vec::from_iter(&functions), captures)?;
            let (primal, rule) = (graphs[0].clone(), graphs.get(1).map(without_effects));
            let custom = CustomJvp { primal, rule, captures: shared.len() + stored };
            custom.check_rule()?;
            b.try_emit(Op::CustomJvp(custom), &[&shared, own].concat())
        });
        Ok(results?.into_vec())
    }

    /// The linear function whose transpose is the composite's rule.
    pub(super) fn custom_transpose(&mut self, step: &Step) -> Result<Vec<Array>> {
        let name = step.op.rule().ok_or_else(|| error!(Type, "a rule must be named"))?;
        let Closed { graph, captures, .. } = self.traced_function(name)?;
        let residuals = captures.len() + leading_operands(step)?;
        ensure!(residuals <= graph.inputs().len(), "the rule must take the residuals");
        let custom = CustomTranspose { backward: without_effects(&graph), residuals };
        super::emit_many(Op::CustomTranspose(custom), &[&captures, step.x].concat())
    }
}

/// The number of captures or residuals.
fn leading_operands(step: &Step) -> Result<usize> {
    match step.op.dims("parameters")?[..] {
        [count] if count <= step.x.len() => Ok(count),
        _ => Err(error!(Type, "`parameters` must be one number, at most that of the operands")),
    }
}
