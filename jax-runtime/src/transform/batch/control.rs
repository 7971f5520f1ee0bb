//! Batching of operations with bodies, where all the lanes take the same path.

use std::sync::Arc;

use super::collectives::with_lanes;
use super::{Batch, Lanes, Results, batchedness, lanes};
use crate::error::Result;
use crate::ir::mask::kept;
use crate::ir::{
    Builder, CustomJvp, CustomTranspose, Equation, Graph, HostCall, Op, Scan, ShardMap, Value,
    While,
};
use crate::transform::flow::Flow;

impl Batch {
    /// The values, with the flagged ones batched.
    fn spread_some(self, b: &mut Builder, all: &[Lanes], batched: &[bool]) -> Vec<Value> {
        all.iter()
            .zip(batched)
            .map(|(&x, &is_batched)| if is_batched { self.spread(b, x) } else { x.value })
            .collect()
    }

    /// `body` with the flagged inputs and outputs batched.
    fn body(
        self,
        b: &Builder,
        body: &Graph,
        inputs: &[bool],
        outputs: &[bool],
    ) -> Result<Arc<Graph>> {
        let types = body.input_types().into_iter().zip(inputs);
        let types: Vec<_> = types
            .map(|(ty, &is_batched)| if is_batched { ty.stacked(self.0) } else { ty })
            .collect();
        b.subgraph(&types, |b, arguments| {
            let results = self.apply(b, body, &lanes(arguments, inputs))?;
            Ok(self.spread_some(b, &results, outputs))
        })
    }

    pub(super) fn with_bodies(
        self,
        b: &mut Builder,
        equation: &Equation,
        inputs: &[Lanes],
    ) -> Result<Results> {
        let mut batched = batchedness(inputs);
        let batched_results = Flow::Data.across(&equation.op, &mut batched, equation.outputs.len());
        let mut operands = self.spread_some(b, inputs, &batched);
        let op = match &equation.op {
            Op::Cond(branches) if batched[0] => return self.diverging_cond(b, branches, inputs),
            Op::Cond(_) => equation
                .op
                .map_bodies(|branch| self.body(b, branch, &batched[1..], &batched_results))?,
            Op::While(params) if Flow::Data.through(&params.condition, &batched)[0] => {
                return self.diverging_while(b, params, &lanes(&operands, &batched));
            }
            Op::While(params) => Op::While(While {
                condition: self.body(b, &params.condition, &batched, &[false])?,
                body: self.body(b, &params.body, &batched, &batched_results)?,
                ..*params
            }),
            Op::Scan(scan) => {
                let body = self.body(b, &scan.body, &batched, &batched_results)?;
                swap_lanes_and_steps(b, &mut operands, &batched, scan.constants + scan.carries);
                let mut results = b.emit_many(Op::Scan(Scan { body, ..*scan }), &operands);
                swap_lanes_and_steps(b, &mut results, &batched_results, scan.carries);
                return Ok(lanes(&results, &batched_results));
            }
            Op::ShardMap(map) => Op::from(ShardMap {
                mesh: map.mesh,
                body: self.body(b, &map.body, &batched, &batched_results)?,
                inputs: with_lanes(&map.inputs, &batched),
                outputs: with_lanes(&map.outputs, &batched_results),
            }),
            op => op.map_bodies(|body| self.body(b, body, &batched, &batched_results))?,
        };
        Ok(lanes(&b.emit_many(op, &operands), &batched_results))
    }

    /// Batches the function and its derivative rule alike.
    pub(super) fn custom_jvp(
        self,
        b: &mut Builder,
        custom: &CustomJvp,
        inputs: &[Lanes],
    ) -> Result<Results> {
        let (batched, results) = (batchedness(inputs), vec![true; custom.primal.outputs().len()]);
        let primal = self.body(b, &custom.primal, &batched, &results)?;
        let is_inexact: Vec<_> =
            inputs[custom.captures..].iter().map(|x| b.dtype(x.value).is_inexact()).collect();
        let rule_inputs =
            [&batched[..], &results, &kept(&batched[custom.captures..], &is_inexact)].concat();
        let rule = custom
            .rule
            .as_ref()
            .map(|rule| self.body(b, rule, &rule_inputs, &vec![true; rule.outputs().len()]))
            .transpose()?;
        Ok(lanes(
            &b.emit_many(
                Op::CustomJvp(CustomJvp { primal, rule, ..*custom }),
                &super::values(inputs),
            ),
            &results,
        ))
    }

    pub(super) fn host_call(
        self,
        b: &mut Builder,
        call: &HostCall,
        inputs: &[Lanes],
    ) -> Result<Results> {
        let operands = super::values(inputs);
        match call.rule(|rules| rules.batch(&b.types(&operands), &batchedness(inputs), self.0))? {
            Some(rule) => Ok(b.inline(&rule, &operands).into_iter().map(Lanes::batched).collect()),
            None => Ok(self.apply(b, call.in_place_of("batch")?, inputs)?.into()),
        }
    }

    pub(super) fn custom_transpose(
        self,
        b: &mut Builder,
        custom: &CustomTranspose,
        inputs: &[Lanes],
    ) -> Result<Results> {
        let residuals = batchedness(&inputs[..custom.residuals]);
        let then_batched =
            |length: usize| [residuals.clone(), vec![true; length - custom.residuals]].concat();
        let batched = |graph: &Arc<Graph>| {
            let results = vec![true; graph.outputs().len()];
            self.body(b, graph, &then_batched(graph.inputs().len()), &results)
        };
        let (forward, backward) =
            (custom.forward.as_ref().map(batched).transpose()?, batched(&custom.backward)?);
        let operands = self.spread_some(b, inputs, &then_batched(inputs.len()));
        Ok(b.emit_many(
            Op::CustomTranspose(CustomTranspose { forward, backward, ..*custom }),
            &operands,
        )
        .into_iter()
        .map(Lanes::batched)
        .collect())
    }
}

/// A scan goes over the first axis, so in the batched arrays from `first` on the lanes come second.
fn swap_lanes_and_steps(b: &mut Builder, arrays: &mut [Value], batched: &[bool], first: usize) {
    for (array, _) in
        arrays.iter_mut().zip(batched).skip(first).filter(|(_, is_batched)| **is_batched)
    {
        *array = b.move_axis(*array, 0, 1);
    }
}
