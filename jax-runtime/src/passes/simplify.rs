//! Merges repeated equations and applies identities, in one forward walk.
//!
//! Every rewrite is exact: none changes a result's bits, whatever NaNs, infinities or signed zeros
//! it meets. What is left unused is for the dead-code pass.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::smallvec;

use crate::dtype::Scalar;
use crate::ir::{BinaryOp, Builder, CompareOp, Graph, Op, ShardMap, Span, UnaryOp, Value, Values};
use crate::shape::{Dims, picked};

pub(crate) fn simplify(graph: &Graph) -> Arc<Graph> {
    let mut b = graph.builder();
    let inputs = b.inputs(&graph.input_types());
    let outputs = Simplifier::default().inline(&mut b, graph, &inputs);
    b.finish(outputs)
}

/// Emits into one builder.
#[derive(Default)]
pub(super) struct Simplifier {
    emitted: FxHashMap<(Op, Values), Values>,
}

impl Simplifier {
    pub fn inline(&mut self, b: &mut Builder, graph: &Graph, arguments: &[Value]) -> Vec<Value> {
        let outputs = b.interpret(graph, arguments, |b, equation, inputs| {
            Ok(self.emit_many(b, equation.op.clone(), inputs))
        });
        outputs.expect("the rule cannot fail")
    }

    fn emit(&mut self, b: &mut Builder, op: Op, inputs: &[Value]) -> Value {
        self.emit_many(b, op, inputs)[0]
    }

    fn emit_many(&mut self, b: &mut Builder, op: Op, inputs: &[Value]) -> Values {
        match &op {
            Op::Cond(branches) => self.cond(b, branches, inputs),
            Op::Scan(scan) => self.scan(b, scan, inputs),
            Op::While(params) => self.while_loop(b, params, inputs),
            Op::ShardMap(map) => {
                let map = ShardMap { body: simplify(&map.body), ..*map.clone() };
                self.emit_once(b, map.into(), inputs)
            }
            _ => match self.rewrite(b, &op, inputs) {
                Some(value) => smallvec![value],
                None => self.emit_once(b, op, inputs),
            },
        }
    }

    /// Emits an equation as it is, unless an equal one has been.
    pub fn emit_once(&mut self, b: &mut Builder, op: Op, inputs: &[Value]) -> Values {
        // Hashing a body at each level of nesting would take quadratic time.
        if op.has_effects() || op == Op::Barrier || matches!(op, Op::Cond(_)) {
            return b.emit_many(op, inputs);
        }
        let entry = self.emitted.entry((op, inputs.into()));
        entry.or_insert_with_key(|(op, inputs)| b.emit_many(op.clone(), inputs)).clone()
    }

    pub fn splat(&mut self, b: &mut Builder, scalar: Scalar, shape: &[usize]) -> Value {
        let scalar = self.emit(b, Op::Scalar(scalar), &[]);
        self.emit(b, Op::Broadcast { shape: shape.into(), axes: Dims::new() }, &[scalar])
    }

    /// A simpler value for the equation's one result.
    fn rewrite(&mut self, b: &mut Builder, op: &Op, inputs: &[Value]) -> Option<Value> {
        match op {
            Op::Constant(constant) if constant.ty.size() == 1 => Some(self.splat(
                b,
                Scalar::from_bytes(constant.ty.dtype, &constant.bytes),
                &constant.ty.shape,
            )),
            Op::Broadcast { .. }
            | Op::Reshape(_)
            | Op::Transpose(_)
            | Op::Slice(_)
            | Op::Reverse(_) => self.layout(b, op, inputs[0]),
            Op::Concatenate { .. } if inputs.len() == 1 => Some(inputs[0]),
            Op::Reduce { axes, .. }
                if picked(&b.shape(inputs[0]), axes).iter().all(|&length| length == 1) =>
            {
                Some(self.emit(
                    b,
                    Op::Reshape(crate::shape::without(&b.shape(inputs[0]), axes)),
                    inputs,
                ))
            }
            Op::Threefry => None,
            _ if op.is_elementwise() => {
                self.identity(b, op, inputs).or_else(|| self.before_broadcast(b, op, inputs))
            }
            _ => None,
        }
    }

    fn layout(&mut self, b: &mut Builder, op: &Op, x: Value) -> Option<Value> {
        let (own, shape) = (b.shape(x), op.infer(&[b.ty(x)]).ok()?.remove(0).shape);
        let moves = matches!(op, Op::Transpose(permutation) if !permutation.is_sorted())
            || matches!(op, Op::Reverse(_));
        if shape == own && !moves {
            return Some(x);
        }
        if let Op::Slice(spans) = op
            && let Some(part) = concatenated_part(b, x, spans)
        {
            return Some(part);
        }
        let source =
            b.definition(x).map(|equation| (equation.op.clone(), equation.inputs.first().copied()));
        let (op, x) = match (op, source) {
            (_, Some((Op::Broadcast { axes, .. }, Some(scalar)))) if axes.is_empty() => {
                (Op::Broadcast { shape, axes }, scalar)
            }
            (Op::Broadcast { axes: outer, .. }, Some((Op::Broadcast { axes, .. }, Some(x)))) => {
                (Op::Broadcast { shape, axes: picked(outer, &axes) }, x)
            }
            (Op::Transpose(outer), Some((Op::Transpose(inner), Some(x)))) => {
                (Op::Transpose(picked(&inner, outer)), x)
            }
            (Op::Reshape(_), Some((Op::Reshape(_), Some(x)))) => (Op::Reshape(shape), x),
            (Op::Reshape(_), Some((Op::Broadcast { .. }, Some(inner))))
                if b.ty(inner).size() == b.ty(x).size() && !own.contains(&0) =>
            {
                (Op::Reshape(shape), inner)
            }
            // Adding axes of length 1 is a broadcast, and so merges with the one that usually follows.
            (Op::Reshape(_), _) => {
                (Op::Broadcast { axes: positions_among_unit_axes(&own, &shape)?, shape }, x)
            }
            _ => return None,
        };
        Some(self.emit(b, op, &[x]))
    }

    fn identity(&mut self, b: &mut Builder, op: &Op, inputs: &[Value]) -> Option<Value> {
        let x = inputs[0];
        match *op {
            Op::Convert(dtype) | Op::Bitcast(dtype) if b.dtype(x) == dtype => Some(x),
            Op::Convert(dtype) => Some(self.splat(b, b.splat_of(x)?.cast(dtype), &b.shape(x))),
            Op::Unary(UnaryOp::Neg | UnaryOp::Not) => {
                b.definition(x).filter(|inner| inner.op == *op).map(|inner| inner.inputs[0])
            }
            Op::Select if inputs[1] == inputs[2] => Some(inputs[1]),
            Op::Select => Some(if b.splat_of(x)?.is_zero() { inputs[2] } else { inputs[1] }),
            Op::Compare(op) if x == inputs[1] && !b.dtype(x).is_inexact() => {
                let holds = matches!(op, CompareOp::Eq | CompareOp::Le | CompareOp::Ge);
                Some(self.splat(b, Scalar::new(holds), &b.shape(x)))
            }
            Op::Binary(op) => {
                let commutes = matches!(
                    op,
                    BinaryOp::Add | BinaryOp::Mul | BinaryOp::And | BinaryOp::Or | BinaryOp::Xor
                );
                with_constant(b, op, x, inputs[1])
                    .or_else(|| with_constant(b, op, inputs[1], x).filter(|_| commutes))
            }
            _ => None,
        }
    }

    /// Does elementwise work on operands that are all broadcast alike before broadcasting them.
    fn before_broadcast(&mut self, b: &mut Builder, op: &Op, inputs: &[Value]) -> Option<Value> {
        let (mut sources, mut small_shape, mut common_axes) =
            (Values::new(), Dims::new(), Dims::new());
        for &input in inputs {
            let definition = b.definition(input)?;
            let (Op::Broadcast { axes, .. }, &[source]) = (&definition.op, &definition.inputs[..])
            else {
                return None;
            };
            if common_axes.is_empty() {
                (small_shape, common_axes) = (b.shape(source), axes.clone());
            } else if !axes.is_empty() && (*axes != common_axes || b.shape(source) != small_shape) {
                return None;
            }
            sources.push(source);
        }
        for source in sources.iter_mut() {
            if b.ty(*source).ndim() == 0 {
                *source = self.emit(
                    b,
                    Op::Broadcast { shape: small_shape.clone(), axes: Dims::new() },
                    &[*source],
                );
            }
        }
        let small = self.emit(b, op.clone(), &sources);
        Some(self.emit(b, Op::Broadcast { shape: b.shape(inputs[0]), axes: common_axes }, &[small]))
    }
}

/// The value of `x op constant`, where that is one of the two.
fn with_constant(b: &Builder, op: BinaryOp, x: Value, constant: Value) -> Option<Value> {
    let scalar = b.splat_of(constant).filter(|scalar| !scalar.dtype().is_complex())?;
    let all_ones = scalar == Scalar::from_integer(scalar.dtype(), -1);
    match op {
        BinaryOp::Mul | BinaryOp::Div if scalar.is_one() => Some(x),
        // For floats only `-0.0` is neutral: `-0.0 + 0.0` is `0.0`.
        BinaryOp::Add if scalar == Scalar::from_f64(scalar.dtype(), -0.0) => Some(x),
        BinaryOp::Sub | BinaryOp::Or | BinaryOp::Xor if scalar.is_zero() => Some(x),
        BinaryOp::And if all_ones => Some(x),
        BinaryOp::And if scalar.is_zero() => Some(constant),
        BinaryOp::Or if all_ones => Some(constant),
        _ => None,
    }
}

/// Where the axes of `own` are in `shape`, if that only adds axes of length 1.
fn positions_among_unit_axes(own: &[usize], shape: &[usize]) -> Option<Dims> {
    let mut positions = Dims::new();
    for (axis, length) in shape.iter().enumerate() {
        if own.get(positions.len()) == Some(length) {
            positions.push(axis);
        } else if *length != 1 {
            return None;
        }
    }
    (positions.len() == own.len()).then_some(positions)
}

/// The operand of the concatenation `x` that a slice takes whole.
fn concatenated_part(b: &Builder, x: Value, spans: &[Span]) -> Option<Value> {
    // Searching a long list for each of its slices would take quadratic time.
    const SEARCHED: usize = 64;
    let definition = b.definition(x)?;
    let Op::Concatenate { axis } = definition.op else { return None };
    let mut end = 0;
    definition.inputs.iter().copied().take(SEARCHED).find(|&part| {
        let (shape, start) = (b.ty(part).shape(), end);
        end += shape[axis];
        let own = |i| Span::contiguous(if i == axis { start } else { 0 }, shape[i]);
        (0..shape.len()).map(own).eq(spans.iter().copied())
    })
}
