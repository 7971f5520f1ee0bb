//! Removes equations whose results nothing uses, and unused operands, results and carries of
//! branches and loops.

use std::ptr;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::ir::mask::{count, include, kept};
use crate::ir::{Graph, Op, Scan, ShardMap, ValueMap, While};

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

/// What a graph needs for some of its outputs and for its effects.
struct Liveness {
    inputs: Vec<bool>,
    /// `None` for a dead equation.
    equations: Vec<Option<Use>>,
    /// Whether nothing in it is dead, at any depth, apart from inputs and outputs.
    is_whole: bool,
}

/// Which operands an equation needs, and which results it still has.
struct Use {
    operands: Vec<bool>,
    results: Vec<bool>,
    /// For each body that is pruned too.
    bodies: Vec<Rc<Liveness>>,
}

/// The liveness of a body for given outputs. Each loop goes over its body several times, so without
/// this the time would be exponential in their nesting.
#[derive(Default)]
struct Analysed(FxHashMap<(*const Graph, Vec<bool>), Rc<Liveness>>);

impl Analysed {
    fn body(&mut self, body: &Graph, used_outputs: &[bool]) -> Rc<Liveness> {
        let key = (ptr::from_ref(body), used_outputs.to_vec());
        let known = self.0.get(&key).cloned();
        let liveness = known.unwrap_or_else(|| Rc::new(analyse(body, used_outputs, self)));
        self.0.insert(key, liveness.clone());
        liveness
    }
}

fn analyse(graph: &Graph, used_outputs: &[bool], analysed: &mut Analysed) -> Liveness {
    let mut live = vec![false; graph.value_count()];
    kept(graph.outputs(), used_outputs).iter().for_each(|output| live[output.index()] = true);
    let mut equations = Vec::with_capacity(graph.equations().len());
    for equation in graph.equations().iter().rev() {
        let results: Vec<_> = equation.outputs.iter().map(|output| live[output.index()]).collect();
        if !results.contains(&true) && !equation.op.has_effects() {
            equations.push(None);
            continue;
        }
        let usage = use_of(&equation.op, equation.inputs.len(), results, analysed);
        equation
            .inputs
            .iter()
            .zip(&usage.operands)
            .for_each(|(input, used)| live[input.index()] |= used);
        equations.push(Some(usage));
    }
    equations.reverse();
    let inputs = graph.inputs().iter().map(|input| live[input.index()]).collect();
    let is_whole = equations.iter().all(|usage| usage.as_ref().is_some_and(Use::is_whole));
    Liveness { inputs, equations, is_whole }
}

/// Which inputs of `graph` its effects and the given outputs depend on.
pub(crate) fn used_inputs(graph: &Graph, used_outputs: &[bool]) -> Vec<bool> {
    analyse(graph, used_outputs, &mut Analysed::default()).inputs
}

fn use_of(op: &Op, operand_count: usize, results: Vec<bool>, analysed: &mut Analysed) -> Use {
    let mut usage = Use { operands: vec![false; operand_count], results, bodies: Vec::new() };
    match op {
        Op::Cond(branches) => {
            usage.operands[0] = true;
            branches
                .iter()
                .for_each(|branch| usage.add_body(analysed.body(branch, &usage.results)));
        }
        Op::Scan(Scan { body, constants, carries, .. }) => {
            usage.add_loop(body, *constants..constants + carries, analysed)
        }
        Op::While(While { condition, body, constants }) => {
            usage.add_body(analysed.body(condition, &[true]));
            usage.add_loop(body, *constants..operand_count, analysed);
        }
        Op::Checkpoint { body, .. } => usage.add_body(analysed.body(body, &usage.results)),
        Op::ShardMap(map) => usage.add_body(analysed.body(&map.body, &usage.results)),
        Op::Barrier => usage.operands.clone_from(&usage.results),
        Op::Sort { keys, .. } => {
            usage.results[..*keys].fill(true);
            usage.operands.clone_from(&usage.results);
        }
        _ => {
            usage.operands.fill(true);
            usage.results.fill(true);
        }
    }
    usage
}

impl Use {
    fn is_whole(&self) -> bool {
        !self.operands.contains(&false)
            && !self.results.contains(&false)
            && self.bodies.iter().all(|body| body.is_whole)
    }

    /// Adds a body whose inputs are the last operands.
    fn add_body(&mut self, body: Rc<Liveness>) {
        let first = self.operands.len() - body.inputs.len();
        include(&mut self.operands[first..], &body.inputs);
        self.bodies.push(body);
    }

    /// A carry is needed if its final value is, or if the next step reads it.
    fn add_loop(&mut self, body: &Graph, carry: std::ops::Range<usize>, analysed: &mut Analysed) {
        include(&mut self.results, &self.operands[carry.clone()]);
        let settled = loop {
            let liveness = analysed.body(body, &self.results);
            if !include(&mut self.results, &liveness.inputs[carry.clone()]) {
                break liveness;
            }
        };
        self.add_body(settled);
        include(&mut self.operands[carry], &self.results);
    }
}

/// `graph` with only the flagged inputs, which include all that are used, and the flagged outputs.
pub(crate) fn prune(graph: &Graph, inputs: &[bool], outputs: &[bool]) -> Arc<Graph> {
    rebuild(graph, &analyse(graph, outputs, &mut Analysed::default()), inputs, outputs)
}

fn rebuild(graph: &Graph, liveness: &Liveness, inputs: &[bool], outputs: &[bool]) -> Arc<Graph> {
    let mut b = graph.builder();
    let mut values = ValueMap::new(graph);
    for input in kept(graph.inputs(), inputs) {
        values.set(input, b.input(graph.ty(input).clone()));
    }
    for (equation, usage) in graph.equations().iter().zip(&liveness.equations) {
        let Some(usage) = usage else { continue };
        b.location = equation.location;
        let operands = values.get_all(&kept(&equation.inputs, &usage.operands));
        // Transformations prune at each level of nesting, so a body that loses nothing is shared.
        let op =
            if usage.is_whole() { equation.op.clone() } else { pruned_op(&equation.op, usage) };
        let results = b.emit_many(op, &operands);
        values.set_all(&kept(&equation.outputs, &usage.results), results);
    }
    let rebuilt = b.finish(values.get_all(&kept(graph.outputs(), outputs)).into_vec());
    let Some(scan) = graph.by_lanes() else { return rebuilt };
    let liveness = analyse(scan, outputs, &mut Analysed::default());
    let has_inputs = liveness.inputs.iter().zip(inputs).all(|(&used, &given)| given || !used);
    if has_inputs {
        rebuilt.or_by_lanes(rebuild(scan, &liveness, inputs, outputs))
    } else {
        rebuilt
    }
}

fn pruned_op(op: &Op, Use { operands, results, bodies }: &Use) -> Op {
    let pruned = |body: &Graph, index: usize| rebuild(body, &bodies[index], operands, results);
    match op {
        Op::Cond(branches) => {
            let branch = |(branch, liveness): (&Arc<Graph>, &Rc<_>)| {
                rebuild(branch, liveness, &operands[1..], results)
            };
            Op::Cond(branches.iter().zip(bodies).map(branch).collect())
        }
        Op::Scan(scan) => {
            let (constants, carry, _) = scan.split(operands);
            Op::Scan(Scan {
                body: pruned(&scan.body, 0),
                constants: count(constants),
                carries: count(carry),
                ..*scan
            })
        }
        Op::While(params) => Op::While(While {
            condition: rebuild(&params.condition, &bodies[0], operands, &[true]),
            body: pruned(&params.body, 1),
            constants: count(&operands[..params.constants]),
        }),
        Op::Checkpoint { body, recomputing } => {
            Op::Checkpoint { body: pruned(body, 0), recomputing: *recomputing }
        }
        Op::ShardMap(map) => {
            let (inputs, outputs) = (kept(&map.inputs, operands), kept(&map.outputs, results));
            ShardMap { mesh: map.mesh, body: pruned(&map.body, 0), inputs, outputs }.into()
        }
        other => other.clone(),
    }
}
