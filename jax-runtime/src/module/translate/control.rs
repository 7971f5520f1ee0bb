//! Translates branches and loops. A loop that counts to a constant becomes a scan.

use std::sync::Arc;

use super::matching::{inspect, operands_of};
use super::{Frame, Translator, lanes, random, scan};
use crate::error::{Result, ensure, error};
use crate::ir::mask::{kept, spread};
use crate::ir::{Builder, Graph, Op, Value, While};
use crate::module::limits::{MAX_WEIGHT, too_large};
use crate::module::syntax::{Operation, Slot};
use crate::trace::{self, Closed};
use crate::{Array, ArrayType, DType};

/// A loop, with only the values that it changes as its carry.
pub(super) struct Loop {
    pub condition: Closed,
    pub body: Closed,
    pub initial: Vec<Array>,
}

impl<'a> Translator<'a> {
    pub(super) fn branch(
        &mut self,
        frame: &mut Frame<'a>,
        op: &'a Operation<'a>,
    ) -> Result<Vec<Array>> {
        let is_if = op.name == "stablehlo.if";
        let wanted = ArrayType::scalar(if is_if { DType::Bool } else { DType::I32 });
        let index = frame.get(&op.operands)?;
        ensure!(index.iter().map(Array::ty).eq([&wanted]), "the operand must be {wanted}");
        let mut branches = Vec::new();
        for region in &op.regions {
            ensure!(region.parameters.is_empty(), "a branch must have no parameters");
            branches.push(self.traced(frame, region, &[], &region.results)?);
        }
        if is_if {
            branches.reverse();
        }
        let is_boolean = branches.len() == 2
            && inspect(&[&index[0]], |b, x| {
                operands_of(b, x[0], &Op::Convert(DType::I32))
                    .is_some_and(|[x]| b.dtype(x) == DType::Bool)
            })?;
        let operands = index.iter().chain(branches.iter().flat_map(|branch| &branch.captures));
        let results = trace::record(operands, |b, operands| {
            let (index, captures) = (operands[0], &operands[1..]);
            let index = match b.definition(index) {
                Some(conversion) if is_boolean => conversion.inputs[0],
                _ if is_if => index,
                // Every index out of range takes the last branch.
                _ => b.formula(|terms| {
                    terms.of(index).unless(terms.of(index).lt(0), f64::INFINITY).value
                }),
            };
            let (shared, graphs) = with_shared_captures(b, &Vec::from_iter(&branches), captures)?;
            b.try_emit(Op::Cond(graphs), &[&[index], &shared[..]].concat())
        });
        Ok(results?.into_vec())
    }

    pub(super) fn while_loop(
        &mut self,
        frame: &mut Frame<'a>,
        op: &'a Operation<'a>,
    ) -> Result<Vec<Array>> {
        let [condition, body] = &op.regions[..] else {
            return Err(error!(Type, "there must be a condition and a body"));
        };
        let types = |slots: &'a [Slot]| slots.iter().map(|&slot| &frame.types[slot]);
        let all = [&condition.parameters, &body.parameters, &body.results];
        ensure!(
            all.iter().all(|slots| types(slots).eq(types(&op.operands))),
            "the regions must keep the operands' types"
        );
        let gives_boolean = types(&condition.results).eq([&ArrayType::scalar(DType::Bool)]);
        ensure!(gives_boolean, "the condition must give a boolean scalar");

        // What the body only passes on is the same value inside the loop as outside.
        let changes: Vec<_> =
            body.parameters.iter().zip(&body.results).map(|(x, y)| x != y).collect();
        for position in (0..changes.len()).filter(|&position| !changes[position]) {
            let outer = frame.values[&op.operands[position]].clone();
            frame
                .values
                .extend([condition, body].map(|block| (block.parameters[position], outer.clone())));
        }
        let carried = |slots: &[Slot]| kept(slots, &changes);
        let traced = Loop {
            condition: self.traced(
                frame,
                condition,
                &carried(&condition.parameters),
                &condition.results,
            )?,
            body: self.traced(frame, body, &carried(&body.parameters), &carried(&body.results))?,
            initial: frame.get(&carried(&op.operands))?,
        };
        let results = spread(traced.results()?, &changes).into_iter().zip(frame.get(&op.operands)?);
        Ok(results.map(|(changed, initial)| changed.unwrap_or(initial)).collect())
    }
}

impl Loop {
    fn results(&self) -> Result<Vec<Array>> {
        let Self { condition, body, initial } = self;
        if let Some(length) = scan::trip_count(self) {
            return random::threefry(self, length)?.map_or_else(|| scan::emit(self, length), Ok);
        }
        let operands = condition.captures.iter().chain(&body.captures).chain(initial);
        let results = trace::record(operands, |b, operands| {
            let (captures, carry) = operands.split_at(operands.len() - initial.len());
            let (shared, graphs) = with_shared_captures(b, &[condition, body], captures)?;
            let (condition, body) = (graphs[0].clone(), graphs[1].clone());
            let params = While { condition, body, constants: shared.len() };
            let operands = [&shared, carry].concat();
            match lanes::emit(b, &params, &operands)? {
                Some(results) => Ok(results.into()),
                None => b.try_emit(Op::While(params), &operands),
            }
        });
        Ok(results?.into_vec())
    }
}

/// Makes regions take all that any of them captures, once each, before their own parameters.
/// `captures` are those of each region in turn.
pub(super) fn with_shared_captures(
    b: &Builder,
    regions: &[&Closed],
    mut captures: &[Value],
) -> Result<(Vec<Value>, Vec<Arc<Graph>>)> {
    let mut shared = captures.to_vec();
    shared.sort_unstable();
    shared.dedup();
    if regions.len().saturating_mul(shared.len()) > MAX_WEIGHT {
        return Err(too_large());
    }
    let graphs = regions.iter().map(|Closed { graph, captures: own, .. }| {
        let own = captures.split_off(..own.len()).expect("each region has its captures");
        let types = [b.types(&shared), graph.input_types().split_off(own.len())].concat();
        b.subgraph(&types, |b, all| {
            let own = own.iter().map(|x| all[shared.partition_point(|other| other < x)]);
            Ok(b.inline(graph, &Vec::from_iter(own.chain(all[shared.len()..].iter().copied()))))
        })
    });
    let graphs = graphs.collect::<Result<_>>()?;
    Ok((shared, graphs))
}
