//! Threads extra values through a graph, into and out of its branches and loops, so that the
//! operations with effects can read and change them. A custom derivative can only read them.

use std::sync::Arc;

use crate::error::Result;
use crate::ir::{
    Builder, CustomJvp, CustomTranspose, Equation, Graph, Layout, Op, Scan, ShardMap, Value,
    Values, While,
};

/// A rewrite that needs some state.
pub(crate) trait Threading {
    /// Whether [`Self::rewrite`] has to see `op`, which has no bodies, or whether a `while` is to
    /// be steered by [`Self::may_continue`].
    fn concerns(&self, op: &Op) -> bool;

    /// Replaces an operation that has no bodies, and may change the state.
    fn rewrite(
        &self,
        b: &mut Builder,
        op: &Op,
        inputs: &[Value],
        state: &mut [Value],
    ) -> Result<Values>;

    /// A while loop's condition, given the state and its own.
    fn may_continue(&self, _: &mut Builder, _state: &[Value], condition: Value) -> Value {
        condition
    }

    /// Applies `graph` to `arguments`, rewritten, and leaves the final state in `state`.
    fn apply(
        &self,
        b: &mut Builder,
        graph: &Graph,
        arguments: &[Value],
        state: &mut [Value],
    ) -> Result<Vec<Value>>
    where
        Self: Sized,
    {
        b.interpret(graph, arguments, |b, equation, inputs| {
            thread(self, b, equation, inputs, state)
        })
    }
}

fn thread<T: Threading>(
    rule: &T,
    b: &mut Builder,
    equation: &Equation,
    inputs: &[Value],
    state: &mut [Value],
) -> Result<Values> {
    let op = &equation.op;
    if !op.may_run(&|op| rule.concerns(op)) {
        return Ok(b.emit_many(op.clone(), inputs));
    }
    // A body gets the state as its inputs from `position` on, and gives it as its first outputs.
    let (width, types) = (state.len(), b.types(state));
    let with_state = |b: &Builder, body: &Graph, position: usize| {
        b.subgraph(&spliced(&body.input_types(), position, &types), |b, inputs| {
            let mut inputs = inputs.to_vec();
            let mut state: Vec<_> = inputs.drain(position..position + width).collect();
            let outputs = rule.apply(b, body, &inputs, &mut state)?;
            Ok([state, outputs].concat())
        })
    };
    let (threaded, position) = match op {
        Op::Cond(branches) => (
            Op::Cond(
                branches.iter().map(|branch| with_state(b, branch, 0)).collect::<Result<_>>()?,
            ),
            1,
        ),
        Op::Checkpoint { body, recomputing } => {
            (Op::Checkpoint { body: with_state(b, body, 0)?, recomputing: *recomputing }, 0)
        }
        // `variance` sees to it that an assertion changes the state alike on every device.
        Op::ShardMap(map) => {
            let whole =
                Vec::from_iter(types.iter().map(|ty| Layout::replicated(map.mesh, ty.ndim())));
            let [inputs, outputs] = [&map.inputs, &map.outputs].map(|own| spliced(own, 0, &whole));
            let body = with_state(b, &map.body, 0)?;
            (ShardMap { mesh: map.mesh, body, inputs, outputs }.into(), 0)
        }
        Op::Scan(scan) => {
            let body = with_state(b, &scan.body, scan.constants)?;
            (Op::Scan(Scan { body, carries: width + scan.carries, ..*scan }), scan.constants)
        }
        Op::While(params) if params.condition.contains(&|op| rule.concerns(op)) => {
            let wrapper =
                b.subgraph(&b.types(inputs), |b, x| Ok(b.while_tested_in_body(params, x)))?;
            return Ok(rule.apply(b, &wrapper, inputs, state)?.into());
        }
        Op::While(params) => {
            let (body, constants) =
                (with_state(b, &params.body, params.constants)?, params.constants);
            let condition = b.subgraph(&body.input_types(), |b, inputs| {
                let own = b.inline(
                    &params.condition,
                    &[&inputs[..constants], &inputs[constants + width..]].concat(),
                );
                Ok(vec![rule.may_continue(b, &inputs[constants..constants + width], own[0])])
            })?;
            (Op::While(While { condition, body, constants }), constants)
        }
        Op::CustomJvp(custom) => {
            // The state has no tangents. The rule takes it twice: as captures, and as results.
            let reading_state = |graph: &Arc<Graph>| {
                let results = width + inputs.len();
                let types = spliced(&spliced(&graph.input_types(), 0, &types), results, &types);
                b.subgraph(&types, |b, all| {
                    let arguments = [&all[width..results], &all[results + width..]].concat();
                    rule.apply(b, graph, &arguments, &mut all[..width].to_vec())
                })
            };
            let derivative = custom.rule.as_ref().map(reading_state).transpose()?;
            let primal = with_state(b, &custom.primal, 0)?;
            (
                Op::CustomJvp(CustomJvp {
                    primal,
                    rule: derivative,
                    captures: width + custom.captures,
                }),
                0,
            )
        }
        Op::CustomTranspose(CustomTranspose { forward, backward, residuals }) => {
            let reading_state = |graph: &Arc<Graph>| {
                b.subgraph(&spliced(&graph.input_types(), 0, &types), |b, all| {
                    rule.apply(b, graph, &all[width..], &mut all[..width].to_vec())
                })
            };
            let (forward, backward) =
                (forward.as_ref().map(reading_state).transpose()?, reading_state(backward)?);
            let custom = CustomTranspose { forward, backward, residuals: width + residuals };
            return Ok(b.emit_many(Op::CustomTranspose(custom), &spliced(inputs, 0, state)));
        }
        _ => return rule.rewrite(b, op, inputs, state),
    };
    let results = b.emit_many(threaded, &spliced(inputs, position, state));
    state.copy_from_slice(&results[..width]);
    Ok(results[width..].into())
}

fn spliced<T: Clone>(items: &[T], position: usize, added: &[T]) -> Vec<T> {
    [&items[..position], added, &items[position..]].concat()
}
