//! Batching of branches and loops in which the lanes take different paths.
//!
//! Every path runs on all the lanes, and each lane keeps the results of its own. A lane that is not
//! on a path must not hang in it, fail its assertions, print, or get a NaN from its derivative.

use std::sync::Arc;

use super::{Batch, Lanes, Results, batchedness, lanes, values};
use crate::DType;
use crate::config::DEBUG_NANS;
use crate::error::Result;
use crate::ir::mask::{count, kept, negated};
use crate::ir::{BinaryOp, Builder, CompareOp, Graph, Op, Scan, Value, Values, While};
use crate::passes::{Threading, used_inputs};

impl Batch {
    pub(super) fn diverging_cond(
        self,
        b: &mut Builder,
        branches: &[Arc<Graph>],
        inputs: &[Lanes],
    ) -> Result<Results> {
        let mut index = inputs[0].value;
        if b.dtype(index) != DType::Bool {
            index = b.binary_with(BinaryOp::Max, index, 0.0);
            index = b.binary_with(BinaryOp::Min, index, branches.len() as f64 - 1.0);
        }
        let mut results = Vec::new();
        for (position, branch) in branches.iter().enumerate() {
            let active = if b.dtype(index) == DType::Bool && position == 1 {
                index
            } else {
                b.compare_with(CompareOp::Eq, index, position as f64)
            };
            let own = self.on_active_lanes(b, branch, &inputs[1..], active)?;
            results = if position == 0 { own } else { choose(b, active, &own, &results) };
        }
        Ok(results.into_iter().map(Lanes::batched).collect())
    }

    /// Loops while any lane does, carrying which lanes those are. The whole carry is batched.
    pub(super) fn diverging_while(
        self,
        b: &mut Builder,
        params: &While,
        inputs: &[Lanes],
    ) -> Result<Results> {
        let step = b.subgraph(&params.body.input_types(), |b, inputs| {
            let next = b.inline(&params.body, inputs);
            Ok([b.inline(&params.condition, &[&inputs[..params.constants], &next].concat()), next]
                .concat())
        })?;
        let (operands, batched) = (values(inputs), batchedness(inputs));
        let active = self.apply(b, &params.condition, inputs)?[0];
        let active = self.spread(b, active);
        let results = b.while_loop(
            &operands[..params.constants],
            &[&[active], &operands[params.constants..]].concat(),
            |b, _, carry| b.any(carry[0]),
            |b, constants, carry| {
                let next = self.on_active_lanes(
                    b,
                    &step,
                    &lanes(&[constants, &carry[1..]].concat(), &batched),
                    carry[0],
                )?;
                Ok(choose(b, carry[0], &next, carry))
            },
        )?;
        Ok(results[1..].iter().copied().map(Lanes::batched).collect())
    }

    /// Applies `graph` to the `active` lanes. The results of the others mean nothing.
    fn on_active_lanes(
        self,
        b: &mut Builder,
        graph: &Graph,
        arguments: &[Lanes],
        active: Value,
    ) -> Result<Vec<Value>> {
        let used = used_inputs(graph, &vec![true; graph.outputs().len()]);
        let is_shared_array = |(x, &is_used): (&Lanes, &bool)| {
            is_used && !x.is_batched && b.dtype(x.value).is_inexact() && b.ty(x.value).size() > 1
        };
        let shows = |op: &Op| matches!(op, Op::HostCall(_) | Op::Assert(_) | Op::Print(_));
        let may_show = graph.may_run(&shows) || DEBUG_NANS.get();
        let may_hang = graph.may_run(&|op| matches!(op, Op::While(_)));
        if !may_show && !may_hang && !arguments.iter().zip(&used).any(is_shared_array) {
            return self.with_derivatives_masked(b, graph, arguments, active);
        }
        let operands = [&[active], &values(arguments)[..]].concat();
        let types = b.types(&operands);
        let skip = b.subgraph(&types, |b, _| {
            Ok(graph.output_types().iter().map(|ty| b.zeros(&ty.stacked(self.0))).collect())
        })?;
        if self.0 == 0 {
            return Ok(b.inline(&skip, &operands));
        }
        let batched = batchedness(arguments);
        let mut run = b.subgraph(&types, |b, inputs| {
            self.with_lanes_copied(b, graph, &lanes(&inputs[1..], &batched), inputs[0])
        })?;
        if may_hang && !may_show {
            run = run.or_by_lanes(b.subgraph(&types, |b, inputs| {
                self.lane_by_lane(b, graph, &lanes(&inputs[1..], &batched), inputs[0])
            })?);
        }
        let any = b.any(active);
        Ok(b.emit_many(Op::Cond(vec![skip, run]), &[&[any], &operands[..]].concat()).into_vec())
    }

    /// Applies `graph` to one active lane after another. The idle lanes get zeros.
    fn lane_by_lane(
        self,
        b: &mut Builder,
        graph: &Graph,
        arguments: &[Lanes],
        active: Value,
    ) -> Result<Vec<Value>> {
        let (batched, types) = (batchedness(arguments), graph.input_types());
        let shared = negated(&batched);
        let branches = vec![
            b.subgraph(&types, |b, _| {
                Ok(graph.output_types().iter().map(|ty| b.zeros(ty)).collect())
            })?,
            b.subgraph(&types, |b, inputs| Ok(b.inline(graph, inputs)))?,
        ];
        // A scan takes its constants first.
        let (constants, flag) = (count(&shared), vec![b.ty(active).unstacked()]);
        let step_types = [kept(&types, &shared), flag, kept(&types, &batched)].concat();
        let body = b.subgraph(&step_types, |b, inputs| {
            let mut sources = [inputs[..constants].iter(), inputs[constants + 1..].iter()];
            let in_order = batched.iter().filter_map(|&own| sources[usize::from(own)].next());
            let operands =
                Vec::from_iter([&inputs[constants]].into_iter().chain(in_order).copied());
            Ok(b.emit_many(Op::Cond(branches), &operands).into_vec())
        })?;
        let values = values(arguments);
        let operands = [kept(&values, &shared), vec![active], kept(&values, &batched)].concat();
        let scan = Scan { body, constants, carries: 0, length: self.0, reverse: false };
        Ok(b.emit_many(Op::Scan(scan), &operands).into_vec())
    }

    /// Lets the idle lanes compute on their own values, but stops their derivatives at the inputs.
    /// That costs nothing unless differentiated, but needs a copy of each input for each lane.
    fn with_derivatives_masked(
        self,
        b: &mut Builder,
        graph: &Graph,
        arguments: &[Lanes],
        active: Value,
    ) -> Result<Vec<Value>> {
        let mask = |&x: &Lanes| {
            if !b.dtype(x.value).is_inexact() {
                return x;
            }
            let own = self.spread(b, x);
            Lanes::batched(unless_idle(b, active, own, own))
        };
        let arguments: Vec<_> = arguments.iter().map(mask).collect();
        let results = self.apply(b, graph, &arguments)?;
        Ok(self.spread_all(b, &results))
    }

    /// Gives the idle lanes the inputs of an active one, of which there must be one. They then
    /// meet only what that lane meets anyway.
    fn with_lanes_copied(
        self,
        b: &mut Builder,
        graph: &Graph,
        arguments: &[Lanes],
        active: Value,
    ) -> Result<Vec<Value>> {
        let leader = b.first_true(active);
        let follow = |&x: &Lanes| {
            if !x.is_batched {
                return x;
            }
            let row = b.row(x.value, leader);
            let copies = b.repeat(row, 0, self.0);
            Lanes::batched(unless_idle(b, active, x.value, copies))
        };
        let arguments: Vec<_> =
            [Lanes::batched(active)].into_iter().chain(arguments.iter().map(follow)).collect();
        let types = [vec![b.ty(active).unstacked()], graph.input_types()].concat();
        let silenced = b.subgraph(&types, |b, inputs| {
            PrintsIf.apply(b, graph, &inputs[1..], &mut [inputs[0]])
        })?;
        let results = self.apply(b, &silenced, &arguments)?;
        Ok(self.spread_all(b, &results))
    }
}

/// `own` in the active lanes, and `idle` without its derivative in the others.
fn unless_idle(b: &mut Builder, active: Value, own: Value, idle: Value) -> Value {
    let idle = b.emit(Op::StopGradient, &[idle]);
    b.select(active, own, idle)
}

fn choose(b: &mut Builder, active: Value, new: &[Value], old: &[Value]) -> Vec<Value> {
    new.iter().zip(old).map(|(&new, &old)| b.select(active, new, old)).collect()
}

/// Makes every print depend on the one value of the state too.
struct PrintsIf;

impl Threading for PrintsIf {
    fn concerns(&self, op: &Op) -> bool {
        matches!(op, Op::Print(_))
    }

    fn rewrite(
        &self,
        b: &mut Builder,
        op: &Op,
        inputs: &[Value],
        state: &mut [Value],
    ) -> Result<Values> {
        let enabled = b.mask(state[0], inputs[0]);
        Ok(b.emit_many(op.clone(), &[&[enabled], &inputs[1..]].concat()))
    }
}
