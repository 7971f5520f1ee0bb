//! Finds the loop that JAX's `vmap` makes of a `while`, and gives it the form that ours makes.
//!
//! JAX's loop runs while any lane passes the test, and its body repeats the test to keep the idle
//! lanes as they are. Ours carries the outcome, which lets the engine set finished lanes aside.

use super::matching::{Numbering, operands_of};
use crate::error::Result;
use crate::ir::{Builder, Equation, Graph, Op, Reducer, Span, Value, While};
use crate::passes::remove_dead_code;

/// The results of the loop, if it is of that kind.
pub(super) fn emit(
    b: &mut Builder,
    params: &While,
    operands: &[Value],
) -> Result<Option<Vec<Value>>> {
    if !is_batched(params) {
        return Ok(None);
    }
    let found = "the loop is batched";
    let (constants, carry) = operands.split_at(params.constants);
    let active = test(b, params, operands).expect(found);
    let results = b.while_loop(
        constants,
        &[&[active], carry].concat(),
        |b, _, state| b.any(state[0]),
        |b, constants, state| {
            let (active, carry) = (state[0], &state[1..]);
            let steps = steps(b, params, &[constants, carry].concat()).expect(found);
            let kept = steps.iter().zip(carry).map(|(&[_, new], &old)| b.select(active, new, old));
            let next: Vec<_> = kept.collect();
            let passes = test(b, params, &[constants, &next].concat()).expect(found);
            Ok([vec![b.and(active, passes)], next].concat())
        },
    );
    Ok(Some(results?.split_off(1)))
}

/// Which lanes pass, if the condition is that any does.
fn test(b: &mut Builder, params: &While, operands: &[Value]) -> Option<Value> {
    let any = b.inline(&params.condition, operands)[0];
    operands_of(b, any, &Op::Reduce { reducer: Reducer::Or, axes: [0][..].into() })
        .map(|[lanes]| lanes)
}

/// For each of the carry, the lanes that change and their new value, if the others keep theirs.
fn steps(b: &mut Builder, params: &While, operands: &[Value]) -> Option<Vec<[Value; 2]>> {
    let results = b.inline(&params.body, operands);
    let step = |(result, &own): (Value, &Value)| {
        let [predicate, new, _] =
            operands_of(b, result, &Op::Select).filter(|[_, _, old]| *old == own)?;
        let spread = Op::Broadcast { shape: b.shape(predicate), axes: [0][..].into() };
        Some([operands_of(b, predicate, &spread).map_or(predicate, |[lanes]| lanes), new])
    };
    results.into_iter().zip(&operands[params.constants..]).map(step).collect()
}

fn is_batched(params: &While) -> bool {
    let mut b = params.body.builder();
    let inputs = b.inputs(&params.body.input_types());
    let Some(active) = test(&mut b, params, &inputs) else { return false };
    let Some(steps) = steps(&mut b, params, &inputs) else { return false };
    let tests = [active].into_iter().chain(steps.iter().map(|step| step[0]));
    let graph = remove_dead_code(&b.finish(tests.collect()));
    let tests = Numbering::exact().outputs(&graph, |i| i);
    !graph.has_effects()
        && tests.iter().all(|&test| test == tests[0])
        && keeps_lanes_apart(&graph, params.constants)
}

/// Whether no lane reads the carry of another, so that one that is idle stays so.
fn keeps_lanes_apart(graph: &Graph, constants: usize) -> bool {
    let mut varies = vec![false; graph.value_count()];
    graph.inputs()[constants..].iter().for_each(|input| varies[input.index()] = true);
    graph.equations().iter().all(|Equation { op, inputs, outputs, .. }| {
        if !inputs.iter().any(|input| varies[input.index()]) {
            return true;
        }
        outputs.iter().for_each(|output| varies[output.index()] = true);
        let lanes = |values: &[Value]| values.first().and_then(|&x| graph.ty(x).shape().first());
        let keeps_axis = match op {
            Op::Broadcast { axes, .. } => axes.first() == Some(&0),
            Op::Reduce { axes, .. } => !axes.contains(&0),
            Op::Slice(spans) => matches!(spans.first(), Some(Span { start: 0, stride: 1, .. })),
            Op::Dot(dot) => dot.batch.iter().all(|axes| axes.first() == Some(&0)),
            Op::Reshape(_) => true,
            _ => op.is_elementwise(),
        };
        keeps_axis && lanes(inputs) == lanes(outputs)
    })
}
