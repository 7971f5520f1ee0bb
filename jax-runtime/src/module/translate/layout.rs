//! Translates the operations that only move elements.

use super::{Step, emit, reshape, splat};
use crate::dtype::Scalar;
use crate::error::{Result, ensure};
use crate::ir::{Op, Padding, Span};
use crate::shape::{Dims, concatenated, picked};
use crate::{Array, lax};

pub(super) fn rule(name: &str, step: &Step) -> Result<Option<Array>> {
    let (op, all) = (step.op, Vec::from_iter(step.x));
    let operand = || step.operands().map(|[x]| x);
    let result = match name {
        "stablehlo.broadcast_in_dim" => {
            broadcast(operand()?, step.result()?.shape(), &op.dims("broadcast_dimensions")?)
        }
        "stablehlo.broadcast" => {
            let (x, sizes) = (operand()?, op.dims("broadcast_sizes")?);
            let axes = Dims::from_iter(sizes.len()..sizes.len() + x.ndim());
            broadcast(x, &concatenated(&[&sizes, x.shape()]), &axes)
        }
        "stablehlo.reshape" => reshape(operand()?, step.result()?.shape()),
        "stablehlo.transpose" => emit(Op::Transpose(op.dims("permutation")?), &all),
        "stablehlo.reverse" => emit(Op::Reverse(op.dims("dimensions")?), &all),
        "stablehlo.concatenate" => emit(Op::Concatenate { axis: op.natural("dimension")? }, &all),
        "stablehlo.slice" => emit(Op::Slice(spans(step)?), &all),
        "stablehlo.pad" => emit(Op::Pad(padding(step)?), &all),
        // One of any other dtype is a constant.
        "stablehlo.iota" => {
            let (ty, axis) = (step.result()?, op.natural("iota_dimension")?);
            let real = emit(Op::Iota { ty: ty.with_dtype(ty.dtype.real()), axis }, &[])?;
            Ok(lax::cast(&real, ty.dtype, false))
        }
        "stablehlo.get_dimension_size" => {
            let (x, axis) = (operand()?, op.natural("dimension")?);
            ensure!(axis < x.ndim(), "{} has no axis {axis}", x.ty());
            Ok(splat(Scalar::from_integer(step.result()?.dtype, x.shape()[axis] as i128), &[]))
        }
        _ => return Ok(None),
    };
    result.map(Some)
}

/// StableHLO's broadcast may reorder the axes too.
fn broadcast(x: &Array, shape: &[usize], axes: &[usize]) -> Result<Array> {
    if x.shape() == shape && axes.iter().copied().eq(0..x.ndim()) {
        return Ok(x.clone());
    }
    if axes.is_sorted() {
        return emit(Op::Broadcast { shape: shape.into(), axes: axes.into() }, &[x]);
    }
    let mut order: Dims = (0..axes.len()).collect();
    order.sort_by_key(|&axis| axes[axis]);
    let broadcast = Op::Broadcast { shape: shape.into(), axes: picked(axes, &order) };
    emit(broadcast, &[&emit(Op::Transpose(order), &[x])?])
}

fn spans(step: &Step) -> Result<Box<[Span]>> {
    let (starts, limits) = (step.op.dims("start_indices")?, step.op.dims("limit_indices")?);
    let ([x], strides) = (step.operands()?, step.op.steps("strides", starts.len())?);
    let fits = [starts.len(), limits.len()] == [x.ndim(); 2]
        && (0..x.ndim()).all(|i| (starts[i]..=x.shape()[i]).contains(&limits[i]));
    ensure!(fits, "the range from {starts:?} to {limits:?} must lie within {}", x.ty());
    let span = |i: usize| {
        let length = (limits[i] - starts[i]).div_ceil(strides[i]);
        Span { start: starts[i], length, stride: if length > 1 { strides[i] } else { 1 } }
    };
    Ok((0..x.ndim()).map(span).collect())
}

fn padding(step: &Step) -> Result<Box<[Padding]>> {
    let (low, high) =
        (step.op.integers("edge_padding_low")?, step.op.integers("edge_padding_high")?);
    let interior = step.op.dims("interior_padding")?;
    ensure!([low.len(), high.len()] == [interior.len(); 2], "the paddings must have one length");
    Ok((0..low.len())
        .map(|i| Padding { low: low[i], high: high[i], interior: interior[i] })
        .collect())
}
