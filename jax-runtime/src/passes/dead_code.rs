//! Removes equations whose results nothing uses, and unused operands, results and carries of
//! branches and loops.

use std::sync::Arc;

use crate::ir::mask::{count, include, kept};
use crate::ir::{Graph, Op, Scan, ValueMap, While};

pub(crate) fn remove_dead_code(graph: &Graph) -> Arc<Graph> {
    prune(graph, &vec![true; graph.inputs().len()], &vec![true; graph.outputs().len()])
}

/// A graph that computes the same results, and neither prints nor asserts. It is for computing
/// again what has had its effects already.
pub(crate) fn without_effects(graph: &Arc<Graph>) -> Arc<Graph> {
    if !graph.has_effects() {
        return graph.clone();
    }
    let stripped = graph.rewrite(|b, equation, inputs| match &equation.op {
        op if op.has_effects() && op.bodies().is_empty() && equation.outputs.is_empty() => {
            Ok(Default::default())
        }
        op => Ok(b.emit_many(op.map_bodies(|body| Ok(without_effects(body)))?, inputs)),
    });
    remove_dead_code(&stripped.expect("the rule cannot fail"))
}

/// Which operands an equation needs, and which results it still has.
struct Use {
    operands: Vec<bool>,
    results: Vec<bool>,
}

/// What each equation is used for, if anything, and which inputs are used.
fn analyse(graph: &Graph, used_outputs: &[bool]) -> (Vec<Option<Use>>, Vec<bool>) {
    let mut live = vec![false; graph.value_count()];
    kept(graph.outputs(), used_outputs).iter().for_each(|output| live[output.index()] = true);
    let mut uses: Vec<_> = graph
        .equations()
        .iter()
        .rev()
        .map(|equation| {
            let results: Vec<_> =
                equation.outputs.iter().map(|output| live[output.index()]).collect();
            if !results.contains(&true) && !equation.op.has_effects() {
                return None;
            }
            let usage = use_of(&equation.op, equation.inputs.len(), results);
            equation
                .inputs
                .iter()
                .zip(&usage.operands)
                .for_each(|(input, used)| live[input.index()] |= used);
            Some(usage)
        })
        .collect();
    uses.reverse();
    (uses, graph.inputs().iter().map(|input| live[input.index()]).collect())
}

/// Which inputs of `graph` its effects and the given outputs depend on.
pub(crate) fn used_inputs(graph: &Graph, used_outputs: &[bool]) -> Vec<bool> {
    analyse(graph, used_outputs).1
}

fn use_of(op: &Op, operand_count: usize, mut results: Vec<bool>) -> Use {
    let mut operands = vec![false; operand_count];
    match op {
        Op::Cond(branches) => {
            operands[0] = true;
            for branch in branches {
                include(&mut operands[1..], &used_inputs(branch, &results));
            }
        }
        Op::Scan(Scan { body, constants, carries, .. }) => {
            use_of_loop(body, *constants..constants + carries, &mut operands, &mut results);
        }
        Op::While(While { condition, body, constants }) => {
            operands = used_inputs(condition, &[true]);
            use_of_loop(body, *constants..operand_count, &mut operands, &mut results);
        }
        Op::Checkpoint { body, .. } => operands = used_inputs(body, &results),
        Op::Barrier => operands.clone_from(&results),
        Op::Sort { keys, .. } => {
            results[..*keys].fill(true);
            operands.clone_from(&results);
        }
        _ => {
            operands.fill(true);
            results.fill(true);
        }
    }
    Use { operands, results }
}

/// A carry is needed if its final value is, or if the next step reads it.
fn use_of_loop(
    body: &Graph,
    carry: std::ops::Range<usize>,
    operands: &mut [bool],
    results: &mut [bool],
) {
    include(results, &operands[carry.clone()]);
    loop {
        include(operands, &used_inputs(body, results));
        if !include(results, &operands[carry.clone()]) {
            break;
        }
    }
    include(&mut operands[carry], results);
}

/// `graph` with only the flagged inputs, which include all that are used, and the flagged outputs.
pub(crate) fn prune(graph: &Graph, inputs: &[bool], outputs: &[bool]) -> Arc<Graph> {
    let mut b = graph.builder();
    let mut values = ValueMap::new(graph);
    for input in kept(graph.inputs(), inputs) {
        values.set(input, b.input(graph.ty(input).clone()));
    }
    for (equation, usage) in graph.equations().iter().zip(analyse(graph, outputs).0) {
        let Some(usage) = usage else { continue };
        b.location = equation.location;
        let operands = values.get_all(&kept(&equation.inputs, &usage.operands));
        let results = b.emit_many(pruned_op(&equation.op, &usage), &operands);
        values.set_all(&kept(&equation.outputs, &usage.results), results);
    }
    b.finish(values.get_all(&kept(graph.outputs(), outputs)).into_vec())
}

fn pruned_op(op: &Op, Use { operands, results }: &Use) -> Op {
    match op {
        Op::Cond(branches) => {
            Op::Cond(branches.iter().map(|branch| prune(branch, &operands[1..], results)).collect())
        }
        Op::Scan(scan) => {
            let (constants, carry, _) = scan.split(operands);
            let body = prune(&scan.body, operands, results);
            Op::Scan(Scan { body, constants: count(constants), carries: count(carry), ..*scan })
        }
        Op::While(params) => Op::While(While {
            condition: prune(&params.condition, operands, &[true]),
            body: prune(&params.body, operands, results),
            constants: count(&operands[..params.constants]),
        }),
        Op::Checkpoint { body, recomputing } => {
            Op::Checkpoint { body: prune(body, operands, results), recomputing: *recomputing }
        }
        other => other.clone(),
    }
}
