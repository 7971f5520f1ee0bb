//! Forward-mode differentiation.
//!
//! A tangent has the type of its primal. `None` is a tangent known to be zero, which costs nothing
//! and cannot make a NaN; integers and booleans have no other. Every rule is linear in the tangents,
//! so that it can be transposed.

mod collectives;
mod control;
mod elementwise;
mod indexing;
mod linalg;
mod reductions;
mod windows;

use smallvec::{SmallVec, smallvec};

use crate::error::{Result, error};
use crate::ir::{Builder, Equation, Graph, Op, Reducer, Value, Values};

#[derive(Clone, Copy)]
pub(crate) struct Dual {
    pub primal: Value,
    pub tangent: Option<Value>,
}

type Duals = SmallVec<[Dual; 2]>;

impl Dual {
    pub fn constant(primal: Value) -> Self {
        Self { primal, tangent: None }
    }

    /// Gives the last of `primals` these tangents, and the first ones none.
    pub fn after_constants(primals: &[Value], tangents: &[Value]) -> Vec<Self> {
        let tangents = std::iter::repeat_n(None, primals.len() - tangents.len())
            .chain(tangents.iter().copied().map(Some));
        primals.iter().zip(tangents).map(|(&primal, tangent)| Self { primal, tangent }).collect()
    }

    /// The tangent, with real zeros in place of symbolic ones.
    pub fn tangent_or_zeros(self, b: &mut Builder) -> Value {
        self.tangent.unwrap_or_else(|| b.full_like(self.primal, 0.0))
    }
}

/// Applies `graph` to `arguments`, carrying their tangents along.
pub(crate) fn jvp(b: &mut Builder, graph: &Graph, arguments: &[Dual]) -> Result<Vec<Dual>> {
    b.interpret(graph, arguments, |b, equation, inputs| {
        let has_inexact_result =
            equation.outputs.iter().any(|&output| graph.ty(output).dtype.is_inexact());
        if has_inexact_result && inputs.iter().any(|input| input.tangent.is_some()) {
            rule(b, equation, inputs)
        } else {
            Ok(b.emit_many(equation.op.clone(), &primals(inputs))
                .into_iter()
                .map(Dual::constant)
                .collect())
        }
    })
}

fn primals(duals: &[Dual]) -> Values {
    duals.iter().map(|dual| dual.primal).collect()
}

fn tangents_or_zeros(b: &mut Builder, duals: &[Dual]) -> Values {
    duals.iter().map(|dual| dual.tangent_or_zeros(b)).collect()
}

fn sum(b: &mut Builder, first: Option<Value>, second: Option<Value>) -> Option<Value> {
    first.into_iter().chain(second).reduce(|first, second| b.add(first, second))
}

/// The rule for an equation with an inexact result and an operand that has a tangent.
fn rule(b: &mut Builder, equation: &Equation, inputs: &[Dual]) -> Result<Duals> {
    let (op, x) = (&equation.op, inputs[0]);
    let mut with_result =
        |tangent: &mut dyn FnMut(&mut Builder, Value) -> Result<Option<Value>>| {
            let primal = b.emit(op.clone(), &primals(inputs));
            Ok(smallvec![Dual { primal, tangent: tangent(b, primal)? }])
        };
    // For an operation that is linear in these operands together, and takes the others as they are.
    let linear_in = |b: &mut Builder, linear: std::ops::Range<usize>| {
        let mut operands = primals(inputs);
        operands[linear.clone()].copy_from_slice(&tangents_or_zeros(b, &inputs[linear]));
        Ok(Some(b.emit(op.clone(), &operands)))
    };
    match op {
        Op::Scalar(_)
        | Op::Constant(_)
        | Op::Iota { .. }
        | Op::Compare(_)
        | Op::Bitcast(_)
        | Op::Threefry
        | Op::ArgReduce { .. }
        | Op::TopK { .. }
        | Op::ArgReduceWindow { .. }
        | Op::StopGradient
        | Op::Assert(_)
        | Op::Print(_) => with_result(&mut |_, _| Ok(None)),

        Op::Convert(_)
        | Op::Broadcast { .. }
        | Op::Reshape(_)
        | Op::Transpose(_)
        | Op::Slice(_)
        | Op::Pad(_)
        | Op::Reverse(_)
        | Op::Fft(..)
        | Op::Constrain(_)
        | Op::Concatenate { .. } => with_result(&mut |b, _| linear_in(b, 0..inputs.len())),
        Op::Select => with_result(&mut |b, _| linear_in(b, 1..3)),
        Op::Gather(_) => with_result(&mut |b, _| linear_in(b, 0..1)),
        Op::Dot(_) | Op::Convolution(_) => with_result(&mut |b, _| {
            let y = inputs[1];
            let left = x.tangent.map(|tangent| b.emit(op.clone(), &[tangent, y.primal]));
            let right = y.tangent.map(|tangent| b.emit(op.clone(), &[x.primal, tangent]));
            Ok(sum(b, left, right))
        }),

        Op::Unary(op) => with_result(&mut |b, result| {
            Ok(x.tangent.and_then(|t| elementwise::unary(b, *op, x.primal, result, t)))
        }),
        Op::Binary(op) => {
            with_result(&mut |b, result| Ok(elementwise::binary(b, *op, x, inputs[1], result)))
        }
        Op::Reduce { reducer, axes } => with_result(&mut |b, result| {
            Ok(x.tangent.map(|t| reductions::reduce(b, *reducer, axes, x.primal, result, t)))
        }),
        Op::Cumulative { reducer: Reducer::Sum, .. } => with_result(&mut |b, _| linear_in(b, 0..1)),
        Op::Cumulative { reducer, axis, reverse } => {
            with_result(&mut |b, _| reductions::cumulative(b, *reducer, *axis, *reverse, x))
        }
        Op::ReduceWindow { reducer: Reducer::Sum, .. } => {
            with_result(&mut |b, _| linear_in(b, 0..1))
        }
        Op::ReduceWindow { reducer, slides } => with_result(&mut |b, _| {
            Ok(x.tangent.and_then(|t| windows::extremum(b, *reducer, slides, x.primal, t)))
        }),
        Op::Scatter(scatter) => {
            with_result(&mut |b, result| indexing::scatter(b, scatter, inputs, result))
        }
        Op::Linalg(op) => linalg::rule(b, *op, inputs),
        Op::Sort { axis, keys } => Ok(indexing::sort(b, *axis, *keys, inputs)),

        Op::Cond(_) | Op::Scan(_) | Op::While(_) | Op::Checkpoint { .. } | Op::ShardMap(_) => {
            control::with_bodies(b, equation, inputs)
        }
        Op::Collective(op) => {
            with_result(&mut |b, result| Ok(collectives::tangent(b, op, inputs, result)))
        }
        Op::Barrier => Ok(control::barrier(b, inputs)),
        Op::CustomJvp(custom) => control::custom(b, custom, inputs),
        Op::CustomTranspose(custom) if let Some(forward) = &custom.forward => {
            Ok(jvp(b, forward, inputs)?.into())
        }
        Op::CustomTranspose(_) => {
            Err(error!(Unsupported, "a function made by `custom_vjp` has no forward derivative"))
        }
        Op::HostCall(call) => control::host_call(b, call, inputs),
    }
}
