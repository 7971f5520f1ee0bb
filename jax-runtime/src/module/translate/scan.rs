//! Finds the scan in a counted loop.
//!
//! Its `xs` are the captured arrays that the body reads row by row, and its `ys` the carried arrays
//! of which it only overwrites each row in turn. Any other use of an array stays as it is.

use rustc_hash::FxHashMap;

use super::control::Loop;
use super::matching::integer;
use crate::Array;
use crate::dtype::Scalar;
use crate::error::Result;
use crate::ir::mask::{kept, negated, spread};
use crate::ir::{BinaryOp, CompareOp, Equation, Graph, Op, Scan, Value, ValueMap, Values, Window};
use crate::trace;

/// No axis is longer, and a step times a length then fits in an `i128`.
const MAX_LENGTH: i128 = 1 << 56;

/// The equation that computes each value.
fn definitions(graph: &Graph) -> ValueMap<&Equation> {
    let mut definitions = ValueMap::new(graph);
    for equation in graph.equations() {
        definitions.set_all(&equation.outputs, std::iter::repeat(equation));
    }
    definitions
}

fn constant(definitions: &ValueMap<&Equation>, value: Value) -> Option<i128> {
    if let Op::Scalar(scalar) = definitions.get(value)?.op { integer(scalar) } else { None }
}

/// An integer that is `first + step * turn` on each turn of the loop.
#[derive(Clone, Copy, PartialEq)]
struct Ramp {
    first: i128,
    step: i128,
}

impl Ramp {
    fn ends(self, length: usize) -> [i128; 2] {
        [self.first, self.first + self.step * (length as i128 - 1)]
    }
}

/// For each of the carry, its ramp if it starts at a constant and the body adds a constant to it.
fn counters(Loop { body, initial, .. }: &Loop) -> Vec<Option<Ramp>> {
    let (graph, definitions) = (&body.graph, definitions(&body.graph));
    let counter = |position: usize| {
        let (own, next) =
            (graph.inputs()[body.captures.len() + position], graph.outputs()[position]);
        let sum = definitions.get(next).filter(|sum| sum.op == Op::Binary(BinaryOp::Add))?;
        let side = sum.inputs.iter().position(|&operand| operand == own)?;
        let step = constant(&definitions, sum.inputs[1 - side])?;
        Some(Ramp { first: integer(initial[position].literal()?)?, step })
    };
    (0..initial.len()).map(counter).collect()
}

/// How often the body runs, if the condition is that a counter is below a constant.
pub(super) fn trip_count(traced: &Loop) -> Option<usize> {
    let (graph, definitions) = (&traced.condition.graph, definitions(&traced.condition.graph));
    let test = definitions.get(graph.outputs()[0]).filter(|_| !graph.has_effects())?;
    let (Op::Compare(CompareOp::Lt), &[counter, limit]) = (&test.op, &test.inputs[..]) else {
        return None;
    };
    let carry = &graph.inputs()[traced.condition.captures.len()..];
    let ramp = counters(traced)[carry.iter().position(|&own| own == counter)?]?;
    let length = (constant(&definitions, limit)? - ramp.first).max(0);
    (ramp.step == 1 && length <= MAX_LENGTH).then(|| usize::try_from(length).ok())?
}

/// The ramps among the body's scalars, none of which wraps. A comparison that is the same on every
/// turn is a ramp too, so the wrapping and clamping of indices that are in range is seen through.
fn ramps(traced: &Loop, length: usize) -> ValueMap<Ramp> {
    let graph = &traced.body.graph;
    let mut ramps = ValueMap::new(graph);
    if length < 2 {
        // Nothing would bound a step.
        return ramps;
    }
    let note = |ramps: &mut ValueMap<Ramp>, value, ramp: Option<Ramp>| {
        let ty = graph.ty(value);
        let range = if ty.dtype.is_integer() { ty.dtype.integer_range() } else { 0..=1 };
        let fits = |ramp: &Ramp| ramp.ends(length).iter().all(|end| range.contains(end));
        if let Some(ramp) = ramp.filter(fits).filter(|_| ty.ndim() == 0 && !ty.dtype.is_inexact()) {
            ramps.set(value, ramp);
        }
    };
    for (&input, ramp) in graph.inputs()[traced.body.captures.len()..].iter().zip(counters(traced))
    {
        note(&mut ramps, input, ramp);
    }
    for equation in graph.equations().iter().filter(|equation| equation.outputs.len() == 1) {
        let operands: Option<Vec<_>> = equation.inputs.iter().map(|&x| ramps.get(x)).collect();
        let ramp = operands.and_then(|operands| apply(&equation.op, &operands, length));
        note(&mut ramps, equation.outputs[0], ramp);
    }
    ramps
}

fn apply(op: &Op, operands: &[Ramp], length: usize) -> Option<Ramp> {
    let fixed = |first| Ramp { first, step: 0 };
    let is_at_most =
        |x: Ramp, y: Ramp| (0..2).all(|end| x.ends(length)[end] <= y.ends(length)[end]);
    let in_order = |x, y| [[x, y], [y, x]].into_iter().find(|&[x, y]| is_at_most(x, y));
    Some(match (op, operands) {
        (Op::Scalar(scalar), []) => fixed(integer(*scalar)?),
        (Op::Convert(_), &[x]) => x,
        (Op::Binary(BinaryOp::Add), [x, y]) => {
            Ramp { first: x.first + y.first, step: x.step + y.step }
        }
        (Op::Binary(BinaryOp::Sub), [x, y]) => {
            Ramp { first: x.first - y.first, step: x.step - y.step }
        }
        (Op::Binary(BinaryOp::Min), &[x, y]) => in_order(x, y)?[0],
        (Op::Binary(BinaryOp::Max), &[x, y]) => in_order(x, y)?[1],
        (Op::Compare(CompareOp::Eq), [x, y]) if x == y => fixed(1),
        (Op::Compare(CompareOp::Lt), [x, y]) => {
            let [first, last] = [0, 1].map(|end| x.ends(length)[end] < y.ends(length)[end]);
            (first == last).then(|| fixed(first.into()))?
        }
        (Op::Select, &[Ramp { first, step: 0 }, x, y]) => {
            if first == 1 {
                x
            } else {
                y
            }
        }
        _ => return None,
    })
}

/// The equations of a body that read the rows of `xs` and write those of `ys`, by their results.
#[derive(Default)]
struct Rows {
    reverse: Option<bool>,
    /// Each gives the position of a capture.
    reads: FxHashMap<Value, usize>,
    /// Each gives the position of one of the carry.
    writes: FxHashMap<Value, usize>,
}

impl Rows {
    fn of(traced: &Loop, ramps: &ValueMap<Ramp>, length: usize) -> Self {
        let (graph, captures, mut rows) =
            (&traced.body.graph, traced.body.captures.len(), Self::default());
        let positions: FxHashMap<_, usize> = graph.inputs().iter().copied().zip(0..).collect();
        let mut uses = vec![0usize; graph.value_count()];
        let operands = graph.equations().iter().flat_map(|equation| &equation.inputs);
        operands.chain(graph.outputs()).for_each(|value| uses[value.index()] += 1);

        for Equation { op, inputs, outputs, .. } in graph.equations() {
            let Some(&position) = inputs.first().and_then(|x| positions.get(x)) else { continue };
            let (window, found, position) = match (op, position.checked_sub(captures)) {
                (Op::Gather(window), None) => (&**window, &mut rows.reads, position),
                (Op::Scatter(scatter), Some(carry))
                    if scatter.combiner.is_none()
                        && graph.outputs()[carry] == outputs[0]
                        && [inputs[0], outputs[0]].map(|value| uses[value.index()]) == [1, 1] =>
                {
                    (&scatter.window, &mut rows.writes, carry)
                }
                _ => continue,
            };
            let reverse = match ramps.get(inputs[inputs.len() - 1]) {
                Some(Ramp { first: 0, step: 1 }) => false,
                Some(Ramp { first, step: -1 }) if first == length as i128 - 1 => true,
                _ => continue,
            };
            if is_row(window, graph.ty(inputs[0]).shape(), length)
                && *rows.reverse.get_or_insert(reverse) == reverse
            {
                found.insert(outputs[0], position);
            }
        }
        rows
    }
}

fn is_row(Window { axes, sizes, .. }: &Window, shape: &[usize], length: usize) -> bool {
    axes[..] == [0] && (shape[0], sizes[0]) == (length, 1) && sizes[1..] == shape[1..]
}

pub(super) fn emit(traced: &Loop, length: usize) -> Result<Vec<Array>> {
    let (Loop { body, initial, .. }, ramps) = (traced, ramps(traced, length));
    let rows = Rows::of(traced, &ramps, length);
    let (graph, constants) = (&body.graph, body.captures.len());
    let (mut xs, mut ys) = (Vec::new(), vec![None; initial.len()]);

    let mut b = graph.builder();
    let mut is_carried = vec![true; initial.len()];
    rows.writes.values().for_each(|&position| is_carried[position] = false);
    let is_input = std::iter::repeat_n(&true, constants).chain(&is_carried);
    let arguments: Vec<_> = (graph.input_types().into_iter().zip(is_input))
        .map(|(ty, &is_input)| if is_input { b.input(ty) } else { b.zeros(&ty) })
        .collect();
    let outputs = b.interpret(graph, &arguments, |b, equation, inputs| {
        let result = equation.outputs.first();
        if let Some(&position) = result.and_then(|result| rows.reads.get(result)) {
            xs.push(&body.captures[position]);
            let row = b.input(b.ty(inputs[0]).unstacked());
            return Ok(Values::from_slice(&[b.repeat(row, 0, 1)]));
        }
        if let Some(&position) = result.and_then(|result| rows.writes.get(result)) {
            ys[position] = Some(b.reshape(inputs[1], &b.shape(inputs[1])[1..]));
            return Ok(Values::from_slice(&inputs[..1]));
        }
        if let Some((ty, ramp)) = result.and_then(|&y| Some((graph.ty(y), ramps.get(y)?))) {
            let is_same = |&x: &Value| graph.ty(x) == ty && ramps.get(x) == Some(ramp);
            if let Some(operand) = equation.inputs.iter().position(is_same) {
                return Ok(Values::from_slice(&[inputs[operand]]));
            } else if ramp.step == 0 {
                let constant = b.splat(Scalar::from_integer(ty.dtype, ramp.first), &[]);
                return Ok(Values::from_slice(&[constant]));
            }
        }
        b.try_emit(equation.op.clone(), inputs)
    })?;
    let carry = kept(initial, &is_carried);
    let outputs = kept(&outputs, &is_carried).into_iter().chain(ys.iter().flatten().copied());
    let scan = Scan {
        body: b.finish(outputs.collect()),
        constants,
        carries: carry.len(),
        length,
        reverse: rows.reverse == Some(true),
    };
    let operands: Vec<_> = body.captures.iter().chain(&carry).chain(xs).collect();
    let mut results = trace::emit(Op::Scan(scan), &operands)?.into_vec();
    let stacked = spread(results.split_off(carry.len()), &negated(&is_carried));
    let results = spread(results, &is_carried).into_iter().zip(stacked);
    Ok(results.filter_map(|(carried, stacked)| carried.or(stacked)).collect())
}
