//! Chooses the batched paths that are to run one lane at a time.
//!
//! Under `vmap`, a loop waits for its slowest lane and masks every value that it carries, and a few
//! lanes are too many for registers but too few for vectors. One lane alone has none of these costs.

use std::sync::Arc;

use super::scalars::register_type;
use super::{MOST_WORK, SMALL};
use crate::error::Result;
use crate::ir::{Equation, Graph, Op};

/// The most elements, of all lanes together, in an average operation of a path that runs by lanes.
const MOST_ELEMENTS: usize = 6;
/// The same if the lanes diverge again inside a loop. Most of a vector is then idle, so batching pays
/// only once threads share each operation.
const MOST_NESTED_ELEMENTS: usize = 8192;
/// A lane with more elements than this in an average operation may not become machine code.
const MOST_LANE_ELEMENTS: usize = 8;

/// `graph` with bodies replaced by their [forms for single lanes](Graph::by_lanes) where that pays,
/// unless it has none.
pub(in crate::backend::cpu) fn with_lanes_apart(graph: &Graph) -> Result<Option<Arc<Graph>>> {
    fn rewritten(graph: &Graph) -> Result<Arc<Graph>> {
        let graph = graph.by_lanes().filter(|form| pays(graph, form)).unwrap_or(graph);
        graph.rewrite(|b, equation, inputs| {
            Ok(b.emit_many(equation.op.map_bodies(|body| rewritten(body))?, inputs))
        })
    }
    diverges(graph).then(|| rewritten(graph)).transpose()
}

fn diverges(graph: &Graph) -> bool {
    graph.contains(&|op| op.bodies().iter().any(|body| body.by_lanes().is_some()))
}

fn pays(batched: &Graph, by_lanes: &Graph) -> bool {
    let [Equation { op: Op::Scan(scan), .. }] = by_lanes.equations() else { return false };
    let Some([equations, elements]) = size_in_registers(&scan.body) else { return false };
    let is_nested = batched.contains(&|op| matches!(op, Op::While(each) if diverges(&each.body)));
    let most = if is_nested { MOST_NESTED_ELEMENTS } else { MOST_ELEMENTS };
    elements <= (MOST_LANE_ELEMENTS * equations).min(MOST_WORK)
        && elements.saturating_mul(scan.length) <= most * equations
}

/// The number of operations and of the elements of their results, if all values fit in registers.
fn size_in_registers(graph: &Graph) -> Option<[usize; 2]> {
    let [mut equations, mut elements] = [0; 2];
    for Equation { op, inputs, outputs, .. } in graph.equations() {
        let mut types = inputs.iter().chain(outputs).map(|&value| graph.ty(value));
        if !types.all(|ty| ty.size() <= SMALL && register_type(ty.dtype).is_some()) {
            return None;
        }
        if op.bodies().is_empty() {
            equations += 1;
            elements += outputs.iter().map(|&value| graph.ty(value).size()).sum::<usize>();
        }
        for body in op.bodies() {
            let inner = size_in_registers(body)?;
            [equations, elements] = [equations + inner[0], elements + inner[1]];
        }
    }
    Some([equations, elements])
}
