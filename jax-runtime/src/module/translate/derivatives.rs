//! Reads the composites that carry a derivative of their own, which `export` writes.

use std::sync::Arc;

use super::Translator;
use super::control::with_shared_captures;
use crate::Array;
use crate::error::{Result, ensure, error};
use crate::ir::{CustomJvp, CustomTranspose, Graph, Op};
use crate::module::syntax::Operation;
use crate::passes::without_effects;
use crate::trace;

impl<'a> Translator<'a> {
    /// The decomposition, with the composite's rule for its derivative if it has one.
    pub(super) fn custom_jvp(&mut self, op: &Operation<'a>, x: &[Array]) -> Result<Vec<Array>> {
        let [captures] = parameters(op, x)?;
        let primal = op.named_function()?;
        self.with_functions(x, primal, op.rule(), |constants, primal, rule| {
            let rule = rule.as_ref().map(without_effects);
            let custom = CustomJvp { primal, rule, captures: constants + captures };
            custom.check_rule().map(|()| Op::CustomJvp(custom))
        })
    }

    /// The linear function whose transpose is the composite's rule.
    pub(super) fn custom_transpose(
        &mut self,
        op: &Operation<'a>,
        x: &[Array],
    ) -> Result<Vec<Array>> {
        let [residuals, has_forward] = parameters(op, x)?;
        let backward = op.rule().ok_or_else(|| error!(Type, "a rule must be named"))?;
        let forward = op.callee().filter(|_| has_forward == 1);
        self.with_functions(x, backward, forward, |constants, backward, forward| {
            let (backward, residuals) = (without_effects(&backward), constants + residuals);
            ensure!(residuals <= backward.inputs().len(), "the rule must take the residuals");
            let forward = forward.as_ref().map(without_effects);
            Ok(Op::CustomTranspose(CustomTranspose { forward, backward, residuals }))
        })
    }

    /// Applies the operation that `make` builds from one or two functions. It is told how many large
    /// constants they take before their own parameters.
    fn with_functions(
        &mut self,
        x: &[Array],
        first: &'a str,
        second: Option<&'a str>,
        make: impl FnOnce(usize, Arc<Graph>, Option<Arc<Graph>>) -> Result<Op>,
    ) -> Result<Vec<Array>> {
        let names = Vec::from_iter([first].into_iter().chain(second));
        for &name in &names {
            if !self.functions.contains_key(name) {
                let function = self.traced_function(name)?;
                self.functions.insert(name, function);
            }
        }
        let functions = Vec::from_iter(names.iter().map(|name| &self.functions[name]));
        let operands = functions.iter().flat_map(|function| &function.captures).chain(x);
        let results = trace::record(operands, |b, operands| {
            let (captures, own) = operands.split_at(operands.len() - x.len());
            let (shared, graphs) = with_shared_captures(b, &functions, captures)?;
            let op = make(shared.len(), graphs[0].clone(), graphs.get(1).cloned())?;
            b.try_emit(op, &[&shared, own].concat())
        });
        Ok(results?.into_vec())
    }
}

/// The first is the number of operands that have no tangent.
fn parameters<const N: usize>(op: &Operation, x: &[Array]) -> Result<[usize; N]> {
    let parameters = <[usize; N]>::try_from(&op.dims("parameters")?[..]).ok();
    parameters.filter(|all| all[0] <= x.len()).ok_or_else(|| {
        error!(Type, "there must be {N} `parameters`, the first at most the number of operands")
    })
}
