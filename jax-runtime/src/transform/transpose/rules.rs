//! The transposes of the linear operations. `ct` is the result's cotangent.
//!
//! A known operand of a sum is a tangent that was found to be zero, and is ignored. Complex
//! cotangents are not conjugated, as in JAX.

use super::{Argument, collectives, control, linalg, while_loop, windows};
use crate::ArrayType;
use crate::error::{Error, Result, error};
use crate::ir::{BinaryOp, Builder, Dot, Op, Padding, Reducer, Scatter, Span, UnaryOp, Value};
use crate::shape::{Dims, concatenated, inverse, other_axes, picked};

pub(super) fn rule(
    b: &mut Builder,
    op: &Op,
    operands: &mut [Argument],
    types: &[ArrayType],
    cotangents: &[Option<Value>],
) -> Result<()> {
    let ct = cotangents.iter().flatten().copied().next().expect("a result has a cotangent");
    let (ty, x) = (&types[0], &mut operands[0]);
    match op {
        Op::Unary(op) => {
            let term = unary(b, *op, ct).ok_or_else(|| not_linear(op.name()))?;
            x.accumulate(b, |_| term);
        }
        Op::Binary(op) => binary(b, *op, operands, ct)?,
        Op::Select => {
            let (predicate, zeros) =
                (x.known().ok_or_else(|| not_linear("select"))?, b.full_like(ct, 0.0));
            operands[1].accumulate(b, |b| b.select(predicate, ct, zeros));
            operands[2].accumulate(b, |b| b.select(predicate, zeros, ct));
        }
        Op::Convert(_) => x.accumulate(b, |b| b.convert(ct, ty.dtype)),
        Op::Broadcast { shape, axes } => x.accumulate(b, |b| {
            let kept: Dims = axes
                .iter()
                .zip(&ty.shape)
                .filter(|(axis, length)| shape[**axis] == **length)
                .map(|(axis, _)| *axis)
                .collect();
            let total = b.reduce(Reducer::Sum, ct, &other_axes(shape.len(), &kept));
            b.reshape(total, &ty.shape)
        }),
        Op::Reshape(_) => x.accumulate(b, |b| b.reshape(ct, &ty.shape)),
        Op::Transpose(permutation) => x.accumulate(b, |b| b.transpose(ct, &inverse(permutation))),
        Op::Reverse(_) | Op::Constrain(_) => x.accumulate(b, |b| b.emit(op.clone(), &[ct])),
        Op::Slice(spans) => x.accumulate(b, |b| {
            let padding = spans.iter().zip(&ty.shape).map(|(span, &length)| Padding {
                low: span.start as isize,
                high: (length - span.limit()) as isize,
                interior: span.stride - 1,
            });
            pad_with_zeros(b, ct, padding.collect())
        }),
        Op::Pad(padding) => {
            let inner = unpad(b, ct, padding, &ty.shape);
            x.accumulate(b, |_| inner);
            operands[1].accumulate(b, |b| {
                let (zeros, one) = (b.zeros(ty), b.full(&types[1], 1.0));
                let is_padding = b.emit(op.clone(), &[zeros, one]);
                let is_padding = b.convert(is_padding, crate::DType::Bool);
                let outer = b.mask(is_padding, ct);
                b.reduce(Reducer::Sum, outer, &other_axes(ty.ndim(), &[]))
            });
        }
        Op::Concatenate { axis } => {
            let mut start = 0;
            for (operand, ty) in operands.iter_mut().zip(types) {
                operand.accumulate(b, |b| {
                    b.slice_axis(ct, *axis, Span::contiguous(start, ty.shape[*axis]))
                });
                start += ty.shape[*axis];
            }
        }
        Op::Reduce { reducer: Reducer::Sum, axes } => {
            x.accumulate(b, |b| b.expand(ct, &ty.shape, axes))
        }
        Op::Cumulative { reducer: Reducer::Sum, axis, reverse } => {
            x.accumulate(b, |b| {
                b.emit(
                    Op::Cumulative { reducer: Reducer::Sum, axis: *axis, reverse: !reverse },
                    &[ct],
                )
            });
        }
        Op::Dot(dot) => {
            let (side, other) = linear_factor(operands).ok_or_else(|| not_linear("dot_general"))?;
            operands[side].accumulate(b, |b| product(b, dot, side, types[side].ndim(), other, ct));
        }
        Op::Convolution(axes) => {
            let (side, other) = linear_factor(operands).ok_or_else(|| not_linear(op.name()))?;
            operands[side]
                .accumulate(b, |b| windows::convolution(b, axes, (side, &types[side]), other, ct));
        }
        Op::ReduceWindow { reducer: Reducer::Sum, slides } => {
            x.accumulate(b, |b| windows::sum(b, slides, ty, ct))
        }
        Op::Gather(window) => {
            let total = x.cotangent().unwrap_or_else(|| b.zeros(ty));
            let total =
                b.scatter(window, Some(Reducer::Sum), [total, ct], &known_indices(&operands[1..])?);
            operands[0] = Argument::Linear(Some(total));
        }
        Op::Linalg(solve) => {
            linalg::solve(b, *solve, operands, ct).ok_or_else(|| not_linear(op.name()))?
        }
        Op::Fft(op, library) => x.accumulate(b, |b| linalg::fft(b, *op, *library, ty, ct)),
        Op::Scatter(params) => scatter(b, params, operands, &types[1], ct)?,

        Op::Cond(branches) => control::cond(b, branches, operands, types, cotangents)?,
        Op::Scan(scan) => control::scan(b, scan, operands, types, cotangents)?,
        Op::While(params) => while_loop::transpose_while(b, params, operands, types, cotangents)?,
        Op::Checkpoint { body, .. } => control::checkpoint(b, body, operands, types, cotangents)?,
        Op::ShardMap(map) => collectives::shard_map(b, map, operands, cotangents)?,
        Op::Collective(op) => collectives::collective(b, op, operands, ct)?,
        // A linear function is its own derivative, so its custom one does not matter.
        Op::CustomJvp(custom) => {
            let totals = super::transpose(b, &custom.primal, operands, cotangents)?;
            control::store(operands, totals);
        }
        Op::CustomTranspose(custom) => control::custom(b, custom, operands, cotangents)?,
        Op::HostCall(call) => control::host_call(b, call, operands, types, cotangents)?,
        Op::Barrier | Op::StopGradient => {
            for (operand, ct) in operands.iter_mut().zip(cotangents) {
                ct.iter().for_each(|&ct| operand.accumulate(b, |b| b.emit(op.clone(), &[ct])));
            }
        }

        Op::Scalar(_)
        | Op::Constant(_)
        | Op::Iota { .. }
        | Op::Compare(_)
        | Op::Bitcast(_)
        | Op::Threefry
        | Op::Reduce { .. }
        | Op::ArgReduce { .. }
        | Op::Cumulative { .. }
        | Op::ReduceWindow { .. }
        | Op::ArgReduceWindow { .. }
        | Op::Sort { .. }
        | Op::TopK { .. }
        | Op::Assert(_)
        | Op::Print(_) => return Err(not_linear(op.name())),
    }
    Ok(())
}

/// Only a user's derivative rule can cause this.
pub(super) fn not_linear(name: &str) -> Error {
    error!(
        Unsupported,
        "reverse mode needs a custom derivative to be linear in its tangents, but this one applies `{name}` to them"
    )
}

fn unary(b: &mut Builder, op: UnaryOp, ct: Value) -> Option<Value> {
    let (zeros, negated) = (b.full_like(ct, 0.0), b.unary(UnaryOp::Neg, ct));
    match op {
        UnaryOp::Neg => Some(negated),
        UnaryOp::Real => Some(b.binary(BinaryOp::Complex, ct, zeros)),
        UnaryOp::Imag => Some(b.binary(BinaryOp::Complex, zeros, negated)),
        _ => None,
    }
}

/// Which factor of a product is the linear one, and the other factor.
fn linear_factor(operands: &[Argument]) -> Option<(usize, Value)> {
    (0..2).find_map(|side| Some((side, operands[1 - side].known()?)))
}

fn binary(b: &mut Builder, op: BinaryOp, operands: &mut [Argument], ct: Value) -> Result<()> {
    match (op, linear_factor(operands)) {
        (BinaryOp::Add, _) => operands.iter_mut().for_each(|operand| operand.accumulate(b, |_| ct)),
        (BinaryOp::Sub, _) => {
            operands[0].accumulate(b, |_| ct);
            operands[1].accumulate(b, |b| b.unary(UnaryOp::Neg, ct));
        }
        (BinaryOp::Complex, _) => {
            operands[0].accumulate(b, |b| b.unary(UnaryOp::Real, ct));
            operands[1].accumulate(b, |b| {
                let imaginary = b.unary(UnaryOp::Imag, ct);
                b.unary(UnaryOp::Neg, imaginary)
            });
        }
        (BinaryOp::Mul, Some((side, other))) | (BinaryOp::Div, Some((side @ 0, other))) => {
            operands[side].accumulate(b, |b| b.binary(op, ct, other));
        }
        _ => return Err(not_linear(op.name())),
    }
    Ok(())
}

fn pad_with_zeros(b: &mut Builder, x: Value, padding: Box<[Padding]>) -> Value {
    let zero = b.zeros(&ArrayType::scalar(b.dtype(x)));
    b.emit(Op::Pad(padding), &[x, zero])
}

/// The elements of `padded` that came from an operand of `shape`, with zeros for those it lost.
fn unpad(b: &mut Builder, padded: Value, padding: &[Padding], shape: &[usize]) -> Value {
    let lost = |edge: isize| (-edge).max(0);
    let restored = if padding.iter().any(|p| p.low < 0 || p.high < 0) {
        pad_with_zeros(
            b,
            padded,
            padding
                .iter()
                .map(|p| Padding { low: lost(p.low), high: lost(p.high), interior: 0 })
                .collect(),
        )
    } else {
        padded
    };
    let spans = padding.iter().zip(shape).map(|(p, &length)| Span {
        start: p.low.max(0) as usize,
        length,
        stride: p.interior + 1,
    });
    b.emit(Op::Slice(spans.collect()), &[restored])
}

/// The cotangent of operand `side` of a product, which has `rank` axes.
fn product(b: &mut Builder, dot: &Dot, side: usize, rank: usize, other: Value, ct: Value) -> Value {
    let (own_free, other_free) =
        (dot.free_axes(side, rank), dot.free_axes(1 - side, b.ty(other).ndim()));
    let batch = dot.batch[side].len();
    let other_start = if side == 0 { batch + own_free.len() } else { batch };
    let backward = Dot {
        contracting: [(other_start..other_start + other_free.len()).collect(), other_free],
        batch: [(0..batch).collect(), dot.batch[1 - side].clone()],
    };
    // The contracted axes come out in the order in which the other operand has them.
    let mut pairs: Dims = (0..dot.contracting[side].len()).collect();
    pairs.sort_unstable_by_key(|&pair| dot.contracting[1 - side][pair]);
    let axes =
        concatenated(&[&dot.batch[side], &own_free, &picked(&dot.contracting[side], &pairs)]);
    b.transposed_dot(backward, [ct, other], &inverse(&axes))
}

fn known_indices(indices: &[Argument]) -> Result<Vec<Value>> {
    indices.iter().map(|index| index.known().ok_or_else(|| not_linear("indexing"))).collect()
}

fn scatter(
    b: &mut Builder,
    scatter: &Scatter,
    operands: &mut [Argument],
    updates: &ArrayType,
    ct: Value,
) -> Result<()> {
    let (window, indices) = (&scatter.window, &known_indices(&operands[2..])?);
    match (scatter.combiner, operands[1].known()) {
        (Some(Reducer::Sum), _) => operands[0].accumulate(b, |_| ct),
        (None, known) if window.unique || known.is_some() => {}
        (Some(Reducer::Product), Some(factors)) => operands[0]
            .accumulate(b, |b| b.scatter(window, scatter.combiner, [ct, factors], indices)),
        _ => return Err(not_linear("an update that is neither a sum nor at unique indices")),
    }
    // The read comes before the overwrite, so that the overwrite can be done in place.
    operands[1].accumulate(b, |b| b.gather(window, ct, indices));
    if scatter.combiner.is_none() {
        let zeros = b.zeros(updates);
        operands[0].accumulate(b, |b| b.scatter(window, None, [ct, zeros], indices));
    }
    Ok(())
}
