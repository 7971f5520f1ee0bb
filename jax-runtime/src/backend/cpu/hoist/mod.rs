//! Moves work that is the same in every step of a loop to before the loop.
//!
//! All such work is emitted outside. The body then takes each value that it needs as a new constant,
//! or computes it again if that is free or would spare much memory. `products` lays out matrices,
//! and `deferred` moves sums of products to after a scan.
//!
//! A loop may run no steps, so nothing moves that has an effect, can fail or may not end.

mod deferred;
mod products;

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::error::Result;
use crate::ir::{BinaryOp, Builder, Equation, Graph, Op, Scan, UnaryOp, Value, Values, While};
use crate::passes::{checked, remove_dead_code, simplify};
use crate::shape::picked;

/// The elements that are worth storing to spare one cheap operation on each, in every step.
const ELEMENTS_PER_OPERATION: usize = 1 << 14;
/// More work than this earns no more memory.
const MAX_WORK: usize = 1 << 10;
/// The longest chain of equations that a body computes again.
const MAX_DEPTH: usize = 32;
/// The steps that a `while` is taken to run.
const LIKELY_STEPS: usize = 16;

/// `graph` with its invariants hoisted, unless it has no loop.
pub(super) fn with_invariants_hoisted(graph: &Graph) -> Result<Option<Arc<Graph>>> {
    if !graph.contains(&|op| matches!(op, Op::Scan(_) | Op::While(_))) {
        return Ok(None);
    }
    // Simplifying merges what several loops or products have hoisted alike.
    let hoisted = remove_dead_code(&checked(graph.rewrite(rule)?));
    Ok(Some(checked(remove_dead_code(&simplify(&hoisted)))))
}

/// Inner loops come first, so that what leaves one may leave the next too.
fn rule(b: &mut Builder, equation: &Equation, operands: &[Value]) -> Result<Values> {
    Ok(match equation.op.map_bodies(|body| body.rewrite(rule))? {
        Op::Scan(scan) if scan.length > 1 => {
            deferred::emit_with_totals_deferred(b, scan, operands, emit_scan)?
        }
        Op::While(While { condition, body, constants }) => {
            let (known, rest) = operands.split_at(constants);
            let mut parts = Loop { known, xs: &[], steps: LIKELY_STEPS, new_xs: Vec::new() };
            let ([condition, body], constants) = hoist(b, [&condition, &body], &mut parts)?;
            let params = While { condition, body, constants: constants.len() };
            b.emit_many(Op::While(params), &[&constants, rest].concat())
        }
        op => b.emit_many(op, operands),
    })
}

fn emit_scan(b: &mut Builder, scan: Scan, operands: &[Value]) -> Result<Values> {
    let (known, carry, xs) = scan.split(operands);
    let mut parts = Loop { known, xs, steps: scan.length, new_xs: Vec::new() };
    let ([body], constants) = hoist(b, [&scan.body], &mut parts)?;
    let scan = Scan { body, constants: constants.len(), ..scan };
    Ok(b.emit_many(Op::Scan(scan), &[&constants, carry, xs, &parts.new_xs].concat()))
}

/// The operands of a loop that are known before it starts.
struct Loop<'a> {
    /// The old constants.
    known: &'a [Value],
    xs: &'a [Value],
    /// Products that were computed for all steps at once.
    new_xs: Vec<Value>,
    steps: usize,
}

/// Rebuilds the graphs of one loop, and gives their new constants.
fn hoist<const N: usize>(
    outer: &mut Builder,
    graphs: [&Graph; N],
    parts: &mut Loop,
) -> Result<([Arc<Graph>; N], Vec<Value>)> {
    let Loop { known, xs, steps, .. } = *parts;
    let (mut constants, mut rebuilt) = (Vec::new(), Vec::new());
    for graph in graphs {
        let mut inner = graph.builder();
        let mut changing = inner.inputs(&graph.input_types()[known.len()..]);
        let places = known.iter().map(|&value| Place::Outside(value));
        let places: Vec<_> = places.chain(changing.iter().map(|&x| Place::Inside(x))).collect();
        let stacks = changing.iter().rev().copied().zip(xs.iter().rev().copied()).collect();
        let mut hoister = Hoister { outer, steps, seen: Seen { stacks, ..Seen::default() } };
        let results = inner.interpret(graph, &places, |b, e, x| Ok(hoister.equation(b, e, x)))?;
        let fetch = |place| hoister.fetch(&mut inner, place, Need::Fused);
        let outputs: Vec<_> = results.into_iter().map(fetch).collect();
        constants.extend(hoister.seen.inputs.keys());
        changing.extend(&hoister.seen.new_rows);
        parts.new_xs.extend(hoister.seen.new_rows.iter().map(|row| hoister.seen.stacks[row]));
        rebuilt.push((inner, hoister.seen.inputs, changing, outputs));
    }
    constants.sort_unstable();
    constants.dedup();
    let mut rebuilt = rebuilt.into_iter().map(|(mut inner, inputs, changing, outputs)| {
        let input = |constant: &Value| match inputs.get(constant) {
            Some(&input) => input,
            None => inner.input(outer.ty(*constant).clone()),
        };
        let inputs = constants.iter().map(input).chain(changing).collect();
        inner.reorder_inputs(inputs);
        inner.finish(outputs)
    });
    Ok((std::array::from_fn(|_| rebuilt.next().expect("one for each graph")), constants))
}

/// Which graph has a value of the old body.
#[derive(Clone, Copy)]
enum Place {
    Outside(Value),
    Inside(Value),
}

/// The form in which an operation takes an operand.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Need {
    Fused,
    Strided,
    RowMajor,
}

/// What it takes to compute a value from stored ones, within a consumer's nest.
#[derive(Clone, Copy)]
struct Cost {
    /// In cheap operations for each element.
    work: usize,
    /// The elements read, in all.
    loaded: usize,
    depth: usize,
}

struct Hoister<'a> {
    outer: &'a mut Builder,
    steps: usize,
    seen: Seen,
}

/// What is known of the values outside.
#[derive(Default)]
struct Seen {
    /// Only those that the body computes again have a cost.
    costs: FxHashMap<Value, Cost>,
    inputs: FxHashMap<Value, Value>,
    copies: FxHashMap<(Value, Need), Value>,
    /// For each input of a scan's body that is a row, the whole array.
    stacks: FxHashMap<Value, Value>,
    new_rows: Vec<Value>,
    /// The elements in all the stacks of the new rows.
    new_elements: usize,
}

impl Hoister<'_> {
    fn equation(&mut self, b: &mut Builder, equation: &Equation, operands: &[Place]) -> Vec<Place> {
        let op = &equation.op;
        let outside = |place: &Place| if let Place::Outside(x) = *place { Some(x) } else { None };
        let around = std::mem::replace(&mut self.outer.location, equation.location);
        let results = match (op, operands.iter().map(outside).collect::<Option<Values>>()) {
            (_, Some(operands)) if may_move(op) => {
                let results = self.outer.emit_many(op.clone(), &operands);
                if let Some(cost) = self.cost_if_fused(op, &operands, &results) {
                    self.seen.costs.insert(results[0], cost);
                }
                results.into_iter().map(Place::Outside).collect()
            }
            (Op::Dot(dot), _) if let Some(product) = self.product(b, dot, operands) => {
                vec![Place::Inside(product)]
            }
            _ => {
                let first = operands.first().map(|&place| match place {
                    Place::Outside(x) => self.outer.shape(x),
                    Place::Inside(x) => b.shape(x),
                });
                let first = first.unwrap_or_default();
                let fetch = |(number, &x)| self.fetch(b, x, need_of(op, number, &first));
                let operands: Values = operands.iter().enumerate().map(fetch).collect();
                b.emit_many(op.clone(), &operands).into_iter().map(Place::Inside).collect()
            }
        };
        self.outer.location = around;
        results
    }

    /// The cost of an invariant, unless it is better stored.
    fn cost_if_fused(&self, op: &Op, operands: &[Value], results: &[Value]) -> Option<Cost> {
        let first = operands.first().map(|&x| self.outer.shape(x)).unwrap_or_default();
        let own_work = work_of(op, &first)?;
        let repeats = if matches!(op, Op::Reduce { .. }) { own_work } else { 1 };
        let mut cost = Cost { work: own_work, loaded: 0, depth: 1 };
        let mut distinct = Values::from_slice(operands);
        distinct.sort_unstable();
        distinct.dedup();
        for Cost { work, loaded, depth } in distinct.into_iter().map(|x| self.cost(x)) {
            cost.work = cost.work.saturating_add(work.saturating_mul(repeats));
            cost.loaded = cost.loaded.saturating_add(loaded);
            cost.depth = cost.depth.max(depth + 1);
        }
        let size = self.outer.ty(results[0]).size();
        if is_view(op) {
            cost.loaded = cost.loaded.min(size);
        }
        let inflates = cost.loaded <= size / 2;
        let is_fused = match op {
            Op::Transpose(_) => inflates,
            Op::Reshape(_) => size > ELEMENTS_PER_OPERATION,
            Op::Scalar(_) | Op::Iota { .. } => true,
            _ if is_view(op) => true,
            _ if inflates => size > cost.work.min(MAX_WORK) * ELEMENTS_PER_OPERATION,
            _ => size > ELEMENTS_PER_OPERATION && cost.work <= 1 && cost.loaded <= size + size / 2,
        };
        (is_fused && cost.depth <= MAX_DEPTH).then_some(cost)
    }

    fn cost(&self, value: Value) -> Cost {
        let stored = self.broadcast_source(value).unwrap_or(value);
        let loaded = self.outer.ty(stored).size();
        self.seen.costs.get(&value).copied().unwrap_or(Cost { work: 0, loaded, depth: 0 })
    }

    fn broadcast_source(&self, value: Value) -> Option<Value> {
        let equation = self.outer.definition(value)?;
        matches!(equation.op, Op::Broadcast { .. }).then(|| equation.inputs[0])
    }

    /// The value in the new body.
    fn fetch(&mut self, b: &mut Builder, place: Place, need: Need) -> Value {
        let value = match place {
            Place::Inside(value) => return value,
            Place::Outside(value) => value,
        };
        if let Some(&copy) = self.seen.copies.get(&(value, need)) {
            return copy;
        }
        let is_fused = self.seen.costs.contains_key(&value);
        let copy = match self.outer.definition(value).cloned() {
            Some(Equation { op, inputs, .. }) if is_fused && meets(&op, need) => {
                let fetch = |x| self.fetch(b, Place::Outside(x), need);
                let operands: Values = inputs.into_iter().map(fetch).collect();
                b.emit(op, &operands)
            }
            // Even a broadcast that was made before the loop is free within it.
            Some(Equation { op: op @ Op::Broadcast { .. }, inputs, .. }) if meets(&op, need) => {
                let source = self.constant(b, inputs[0]);
                b.emit(op, &[source])
            }
            _ => self.constant(b, value),
        };
        self.seen.copies.insert((value, need), copy);
        copy
    }

    /// The input by which the body gets a value, in row-major order.
    fn constant(&mut self, b: &mut Builder, value: Value) -> Value {
        *self.seen.inputs.entry(value).or_insert_with(|| b.input(self.outer.ty(value).clone()))
    }
}

fn may_move(op: &Op) -> bool {
    let stays = |op: &Op| matches!(op, Op::While(_) | Op::HostCall(_) | Op::Barrier);
    !op.has_effects() && !op.may_run(&stays)
}

/// How `op` takes operand `number`, given the shape of its first.
fn need_of(op: &Op, number: usize, first: &[usize]) -> Need {
    match op {
        // What is updated starts as a copy.
        Op::Scan(scan) if (scan.constants..scan.constants + scan.carries).contains(&number) => {
            Need::Fused
        }
        Op::While(params) if number >= params.constants => Need::Fused,
        Op::Scatter(_) if number == 0 => Need::Fused,
        Op::Threefry => Need::Fused,
        _ if work_of(op, first).is_some() => Need::Fused,
        Op::Dot(_) | Op::Convolution(_) | Op::Gather(_) | Op::Scatter(_) => Need::Strided,
        _ => Need::RowMajor,
    }
}

/// Whether the result of `op` has a form without being stored, if its operands have it.
fn meets(op: &Op, need: Need) -> bool {
    match need {
        _ if matches!(op, Op::Scalar(_)) => true,
        Need::Fused => true,
        Need::Strided => is_view(op) && !matches!(op, Op::Reshape(_)),
        Need::RowMajor => false,
    }
}

fn is_view(op: &Op) -> bool {
    use Op::*;
    matches!(op, Broadcast { .. } | Reshape(_) | Transpose(_) | Slice(_) | Reverse(_))
}

/// The work for each element of an operation that fuses, given the shape of its first operand.
fn work_of(op: &Op, first: &[usize]) -> Option<usize> {
    use UnaryOp::{Abs, Neg, Not};
    match op {
        Op::Scalar(_) | Op::Iota { .. } => Some(0),
        _ if is_view(op) => Some(0),
        Op::Unary(Abs | Neg | Not) | Op::Pad(_) | Op::Concatenate { .. } => Some(1),
        Op::Unary(_) | Op::Binary(BinaryOp::Div | BinaryOp::Rem) => Some(8),
        Op::Binary(BinaryOp::Pow | BinaryOp::Atan2) => Some(32),
        Op::Dot(dot) => dot.contracting[0].iter().all(|&axis| first[axis] == 1).then_some(1),
        Op::Reduce { axes, .. } => Some(picked(first, axes).iter().product()),
        Op::Threefry => None,
        _ => op.is_elementwise().then_some(1),
    }
}
