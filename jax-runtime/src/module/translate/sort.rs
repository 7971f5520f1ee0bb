//! Translates sorts, by finding the keys that a comparator compares.

use super::combiner::{Combiner, one_shape};
use super::elementwise::total_order_key;
use super::matching::{Expression, Numbering, operands_of};
use super::{Step, emit, emit_many, unsupported};
use crate::array::Spec;
use crate::error::{Result, ensure};
use crate::ir::{BinaryOp, Builder, CompareOp, Graph, Op, Span, Value};
use crate::passes::remove_dead_code;
use crate::trace::Closed;
use crate::{Array, ArrayType, DType, lax};

pub(super) fn sort(step: &Step) -> Result<Vec<Array>> {
    let rank = one_shape(step.x)?.len() as isize;
    let axis = step.op.integers("dimension")?.first().copied().unwrap_or(-1);
    ensure!((-rank..rank).contains(&axis), "the operands have no axis {axis}");
    sorted(&step.combiners::<1>()?[0], step.x, axis.rem_euclid(rank) as usize)
}

pub(super) fn top_k(step: &Step) -> Result<Vec<Array>> {
    let ([x], k) = (step.operands()?, step.op.natural("k")?);
    let keys = if x.dtype() == DType::Bool { DType::U8 } else { x.dtype() };
    Op::TopK { k }.infer(&[&x.ty().with_dtype(keys)])?;
    let (values, indices) = lax::top_k(x, k);
    Ok(vec![values, indices])
}

/// The exact answer, as XLA gives on a CPU.
pub(super) fn approximate_top_k(step: &Step) -> Result<Vec<Array>> {
    let ([x, indices, _, _], axis) = (step.operands()?, step.op.natural("reduction_dim")?);
    let sorted = sorted(&step.combiners::<1>()?[0], &[x.clone(), indices.clone()], axis)?;
    let spans: Box<[_]> =
        step.result()?.shape().iter().map(|&length| Span::contiguous(0, length)).collect();
    sorted.iter().map(|x| emit(Op::Slice(spans.clone()), &[x])).collect()
}

fn sorted(comparator: &Combiner, operands: &[Array], axis: usize) -> Result<Vec<Array>> {
    let pairs: Vec<_> = operands.iter().flat_map(|x| [x.clone(), x.clone()]).collect();
    comparator.check(&pairs)?;
    let Closed { graph, captures, .. } = &comparator.0;
    let keys = Keys::of(graph, captures.len()).ok_or_else(|| {
        unsupported("a comparator that does not compare keys in turn by `LT` or `GT`")
    })?;
    let count = keys.keys.len();
    if keys.keys.iter().all(|key| key.is_operand && !key.descends) {
        return emit_many(Op::Sort { axis, keys: count }, operands);
    }
    let results = keys.graph.output_types().into_iter().map(|ty| Spec::new(ty, false)).collect();
    let computed =
        Combiner(Closed { graph: keys.graph, captures: captures.clone(), results }).map(&pairs)?;
    let arrays = keys.keys.iter().zip(computed).map(|(key, x)| match key.descends {
        true if x.dtype().is_float() => lax::neg(x),
        true => lax::bitwise_not(x),
        false => x,
    });
    let all: Vec<_> = arrays.chain(operands.iter().cloned()).collect();
    Ok(emit_many(Op::Sort { axis, keys: count }, &all)?.split_off(count))
}

struct Key {
    /// Whether the primitive puts the operand at the key's position in the key's order.
    is_operand: bool,
    descends: bool,
}

struct Keys {
    /// Computes each key, given an element as both sides of the comparator.
    graph: std::sync::Arc<Graph>,
    keys: Vec<Key>,
}

impl Keys {
    /// Takes apart `less(first) | (equal(first) & rest)`, where `rest` has the same form.
    fn of(comparator: &Graph, captures: usize) -> Option<Self> {
        let mut b = comparator.builder();
        let inputs = b.inputs(&comparator.input_types());
        let [mut rest] = b.inline(comparator, &inputs)[..] else { return None };
        // For each key: the smaller side, the larger, and the two sides of the test for a tie.
        let mut sides = Vec::new();
        while let Some([less, tied]) = operands_of(&b, rest, &Op::Binary(BinaryOp::Or)) {
            let [equal, next] = operands_of(&b, tied, &Op::Binary(BinaryOp::And))?;
            sides.extend(ordered(&b, less)?);
            sides.extend(operands_of::<2>(&b, equal, &Op::Compare(CompareOp::Eq))?);
            rest = next;
        }
        sides.extend([ordered(&b, rest)?; 2].as_flattened());
        let graph = b.finish(sides);

        // Parameters alternate between the left element and the right one.
        let mut numbering = Numbering::exact();
        let side = |i: usize, right| {
            if i < captures { i } else { captures + ((i - captures) & !1) + right }
        };
        let own = numbering.outputs(&graph, |i| i);
        let [as_left, as_right] = [0, 1].map(|right| numbering.outputs(&graph, |i| side(i, right)));
        let mut keys = Vec::new();
        for (position, &[smaller, larger, first, second]) in own.as_chunks().0.iter().enumerate() {
            let (left, right) = (as_left[4 * position], as_right[4 * position]);
            let is_of_both = |x, y| [x, y] == [left, right] || [x, y] == [right, left];
            (is_of_both(smaller, larger) && is_of_both(first, second)).then_some(())?;
            let input = captures + 2 * position;
            let is_operand = graph.inputs().get(input).is_some_and(|&x| {
                left == Expression::Input(input)
                    || Some(left) == float_key(&mut numbering, graph.ty(x), input)
            });
            keys.push(Key { is_operand, descends: smaller != left });
        }
        let chosen = graph.builder().subgraph(&graph.input_types(), |b, inputs| {
            Ok(b.inline(&graph, inputs).into_iter().step_by(4).collect())
        });
        Some(Self { graph: remove_dead_code(&*chosen.ok()?), keys })
    }
}

/// The sides of a strict comparison, with the smaller first.
fn ordered(b: &Builder, comparison: Value) -> Option<[Value; 2]> {
    let swapped = || operands_of(b, comparison, &Op::Compare(CompareOp::Gt)).map(|[x, y]| [y, x]);
    operands_of(b, comparison, &Op::Compare(CompareOp::Lt)).or_else(swapped)
}

/// JAX's key for a float, which has the primitive's order: one zero, and every NaN last.
fn float_key(numbering: &mut Numbering, ty: &ArrayType, input: usize) -> Option<Expression> {
    ty.dtype.is_float().then_some(())?;
    let key = Builder::new(crate::error::caller()).subgraph(std::slice::from_ref(ty), |b, x| {
        let standard = b.formula(|terms| {
            let x = terms.of(x[0]);
            x.unless(x.eq(0.0), 0.0).unless(x.nan(), f64::NAN).value
        });
        Ok(vec![total_order_key(b, standard)])
    });
    Some(numbering.outputs(&*key.ok()?, |_| input)[0])
}
