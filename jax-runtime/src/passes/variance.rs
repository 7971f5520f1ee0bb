//! Finds along which axes of its mesh each value in a [`ShardMap`] may vary, and acts on that.
//!
//! It refuses what would give a wrong result (an output that varies but is declared replicated) or
//! hang (a collective that only some devices reach), and settles [`Exchange::Total`] and
//! [`Exchange::Part`].

use std::ops::Range;
use std::ptr;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::dtype::Scalar;
use crate::error::{Result, ensure, error};
use crate::ir::{
    AxisSet, BinaryOp, Builder, Collective, Exchange, Graph, Layout, Mesh, Op, Reducer, Scan,
    ShardMap, Value, Values, While, axis_set,
};

/// The axes along which each output of a map's `body` varies.
pub(crate) fn varying_outputs(body: &Graph, inputs: &[Layout]) -> Vec<AxisSet> {
    Search::default().through(body, &Vec::from_iter(inputs.iter().map(Layout::varying_axes)))
}

/// The map, checked, and with no exchange that depends on what varies.
pub(crate) fn settle(map: &ShardMap) -> Result<ShardMap> {
    Settler { mesh: map.mesh, search: Search::default(), shares_assertions: false }.map(map)
}

/// As [`settle`], and every device learns whether an assertion failed on any, so all stop alike.
pub(super) fn settle_with_assertions(map: &ShardMap) -> Result<ShardMap> {
    Settler { mesh: map.mesh, search: Search::default(), shares_assertions: true }.map(map)
}

fn union(sets: &[AxisSet]) -> AxisSet {
    sets.iter().fold(0, |all, set| all | set)
}

/// Adds each of `other` to its counterpart, and says whether that changed any.
fn include(sets: &mut [AxisSet], other: impl IntoIterator<Item = AxisSet>) -> bool {
    let grow = |(set, added): (&mut AxisSet, _)| std::mem::replace(set, *set | added) != *set;
    sets.iter_mut().zip(other).map(grow).fold(false, |any, grew| any | grew)
}

/// The outputs of a body for given inputs. Each loop goes over its body several times, so without
/// this the time would be exponential in their nesting.
#[derive(Default)]
struct Search(FxHashMap<(*const Graph, Vec<AxisSet>), Vec<AxisSet>>);

impl Search {
    fn through(&mut self, graph: &Graph, inputs: &[AxisSet]) -> Vec<AxisSet> {
        let key = (ptr::from_ref(graph), inputs.to_vec());
        if let Some(outputs) = self.0.get(&key) {
            return outputs.clone();
        }
        let mut sets = vec![0; graph.value_count()];
        let of = |sets: &[AxisSet], values: &[Value]| {
            Vec::from_iter(values.iter().map(|value| sets[value.index()]))
        };
        graph.inputs().iter().zip(inputs).for_each(|(input, &set)| sets[input.index()] = set);
        for equation in graph.equations() {
            let (outputs, operands) = (&equation.outputs, &mut of(&sets, &equation.inputs));
            let results = self.across(&equation.op, operands, outputs.len());
            outputs.iter().zip(results).for_each(|(output, set)| sets[output.index()] = set);
        }
        self.0.entry(key).or_insert(of(&sets, graph.outputs())).clone()
    }

    /// What each result varies along. What a loop's carry comes to vary along is added to `operands`.
    fn across(&mut self, op: &Op, operands: &mut [AxisSet], result_count: usize) -> Vec<AxisSet> {
        match op {
            Op::Cond(branches) => {
                let mut results = vec![operands[0]; result_count];
                for branch in branches {
                    include(&mut results, self.through(branch, &operands[1..]));
                }
                results
            }
            Op::Scan(Scan { body, constants, carries, .. }) => {
                self.around(body, operands, *constants..constants + carries)
            }
            Op::While(While { condition, body, constants }) => loop {
                let results = self.around(body, operands, *constants..operands.len());
                let steps = self.through(condition, operands)[0];
                if !include(&mut operands[*constants..], std::iter::repeat(steps)) {
                    break results;
                }
            },
            Op::Checkpoint { body, .. } => self.through(body, operands),
            Op::CustomJvp(custom) => self.through(&custom.primal, operands),
            Op::Barrier => operands.to_vec(),
            Op::Collective(collective) => vec![match collective.exchange {
                Exchange::Reduce(_) => operands[0] & !axis_set(&collective.axes),
                Exchange::Total => union(&operands[1..]),
                Exchange::Part => operands[0],
                _ => union(operands) | axis_set(&collective.axes),
            }],
            _ => vec![union(operands); result_count],
        }
    }

    fn around(
        &mut self,
        body: &Graph,
        inputs: &mut [AxisSet],
        carry: Range<usize>,
    ) -> Vec<AxisSet> {
        loop {
            let mut results = self.through(body, inputs);
            if !include(&mut inputs[carry.clone()], results.iter().copied()) {
                include(&mut results, inputs[carry].iter().copied());
                return results;
            }
        }
    }
}

struct Settler {
    mesh: &'static Mesh,
    search: Search,
    shares_assertions: bool,
}

impl Settler {
    fn map(&mut self, map: &ShardMap) -> Result<ShardMap> {
        let inputs = Vec::from_iter(map.inputs.iter().map(Layout::varying_axes));
        let outputs = self.search.through(&map.body, &inputs);
        for (position, (varying, layout)) in outputs.iter().zip(&map.outputs).enumerate() {
            let unnamed = self.mesh.axes_in(varying & !layout.varying_axes());
            ensure!(
                unnamed.is_empty(),
                "result {position} may vary along {}, but its partition spec {layout} declares it \
                 replicated there; name the axis in the spec, or reduce with `psum` or `pmean`",
                self.mesh.describe(&unnamed)
            );
        }
        Ok(ShardMap { body: self.body(&map.body, &inputs, 0)?, ..map.clone() })
    }

    /// Whether a device runs `graph` at all varies along `divergence`.
    fn body(
        &mut self,
        graph: &Graph,
        inputs: &[AxisSet],
        divergence: AxisSet,
    ) -> Result<Arc<Graph>> {
        let mut b = graph.builder();
        let inputs =
            Vec::from_iter(b.inputs(&graph.input_types()).into_iter().zip(inputs.to_vec()));
        let outputs = b.interpret(graph, &inputs, |b, equation, operands| {
            let (values, mut sets): (Values, Vec<_>) = operands.iter().copied().unzip();
            let results = self.search.across(&equation.op, &mut sets, equation.outputs.len());
            Ok(self.equation(b, &equation.op, &values, &sets, divergence)?.into_iter().zip(results))
        })?;
        Ok(b.finish(outputs.into_iter().map(|(value, _)| value).collect()))
    }

    fn equation(
        &mut self,
        b: &mut Builder,
        op: &Op,
        values: &[Value],
        sets: &[AxisSet],
        divergence: AxisSet,
    ) -> Result<Values> {
        let (sets, choice) = match op {
            Op::Collective(collective) => {
                return Ok(Values::from_elem(
                    self.collective(b, collective, values, sets, divergence)?,
                    1,
                ));
            }
            Op::Assert(_) if self.shares_assertions && union(sets) | divergence != 0 => {
                self.ensure_together("an assertion", divergence)?;
                let lanes: Values = values.iter().map(|&x| self.on_lanes(b, x)).collect();
                return Ok(b.emit_many(op.clone(), &lanes));
            }
            Op::Cond(_) => (&sets[1..], sets[0]),
            Op::While(params) => (sets, self.search.through(&params.condition, sets)[0]),
            _ => (sets, 0),
        };
        let op = op.map_bodies(|body| self.body(body, sets, divergence | choice))?;
        Ok(b.emit_many(op, values))
    }

    fn collective(
        &self,
        b: &mut Builder,
        collective: &Collective,
        values: &[Value],
        sets: &[AxisSet],
        divergence: AxisSet,
    ) -> Result<Value> {
        let (mesh, name) = (self.mesh, format!("`{}`", collective.exchange.name()));
        // Along an axis on which the terms are equal, a sum needs no communication.
        let sum = |b: &mut Builder, axes: AxisSet| {
            let (varying, equal) = (mesh.axes_in(axes & sets[0]), mesh.axes_in(axes & !sets[0]));
            if !varying.is_empty() {
                self.ensure_together(&name, divergence)?;
            }
            let total = b.sum_along(mesh, &varying, values[0]);
            let copies = Scalar::from_integer(b.dtype(total), mesh.size_of(&equal) as i128);
            let copies = b.splat(copies, &b.shape(total));
            Ok(if equal.is_empty() { total } else { b.binary(BinaryOp::Mul, total, copies) })
        };
        match collective.exchange {
            Exchange::Reduce(Reducer::Sum) => sum(b, axis_set(&collective.axes)),
            Exchange::Total => {
                let witnessed = union(&sets[1..]);
                let total = sum(b, !witnessed)?;
                Ok(b.collective(mesh, &mesh.axes_in(witnessed), Exchange::Vary, &[total]))
            }
            Exchange::Part => {
                Ok(b.part_of(values[0], mesh.size_of(&mesh.axes_in(!union(&sets[1..])))))
            }
            _ => {
                if collective.communicates() {
                    self.ensure_together(&name, divergence)?;
                }
                Ok(collective.emit(b, collective.exchange.clone(), values))
            }
        }
    }

    /// Every device's `x`, along a new first axis.
    fn on_lanes(&self, b: &mut Builder, x: Value) -> Value {
        let lane = b.repeat(x, 0, 1);
        b.collective(self.mesh, &self.mesh.all_axes(), Exchange::Gather { axis: 0 }, &[lane])
    }

    fn ensure_together(&self, what: &str, divergence: AxisSet) -> Result<()> {
        if divergence == 0 {
            return Ok(());
        }
        Err(error!(
            Unsupported,
            "{what} needs every device, but it is in a branch or loop whose condition may vary \
             along {}; move it out, or make the condition the same everywhere with `pmax`",
            self.mesh.describe(&self.mesh.axes_in(divergence))
        ))
    }
}
