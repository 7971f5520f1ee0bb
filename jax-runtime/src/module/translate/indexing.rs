//! Translates gathers, scatters and their forms with one window.
//!
//! As in XLA, a read that does not fit is clamped, and a scatter drops a whole window that does not.

use super::combiner::{Combiner, one_shape};
use super::{Step, emit, splat, zeros};
use crate::dtype::Scalar;
use crate::error::{OrRaise, Result, ensure};
use crate::ir::{BinaryOp, Op, OutOfBounds, Reducer, Scatter, Window, position_dtype};
use crate::lax::{self, GatherDimensionNumbers, Mode, ScatterDimensionNumbers, cast};
use crate::module::limits::{MAX_AXES, check_room};
use crate::shape::{Dims, concatenated, inserted, moving_axis, other_axes};
use crate::{Array, DType};

/// The window of `sizes` at `starts`, indexed only on the axes along which it can move.
fn one_window<'a>(
    x: &Array,
    starts: &'a [Array],
    sizes: &[usize],
) -> Result<(Window, Vec<&'a Array>)> {
    let is_index = |start: &Array| start.ndim() == 0 && start.dtype().is_integer();
    let fits = [starts.len(), sizes.len()] == [x.ndim(); 2] && starts.iter().all(is_index);
    ensure!(fits, "there must be a length and an integer scalar for each axis of {}", x.ty());
    let axes: Dims = (0..x.ndim()).filter(|&axis| sizes[axis] != x.shape()[axis]).collect();
    let indices = axes.iter().map(|&axis| &starts[axis]).collect();
    Ok((
        Window { axes, sizes: sizes.into(), out_of_bounds: OutOfBounds::Clamp, unique: true },
        indices,
    ))
}

pub(super) fn dynamic_slice(step: &Step) -> Result<Array> {
    ensure!(!step.x.is_empty(), "there must be an operand");
    let x = &step.x[0];
    match one_window(x, &step.x[1..], &step.op.dims("slice_sizes")?)? {
        (_, indices) if indices.is_empty() => Ok(x.clone()),
        (window, indices) => emit(Op::Gather(Box::new(window)), &[vec![x], indices].concat()),
    }
}

pub(super) fn dynamic_update_slice(step: &Step) -> Result<Array> {
    ensure!(step.x.len() >= 2, "there must be an operand and an update");
    let (x, update) = (&step.x[0], &step.x[1]);
    let (window, indices) = one_window(x, &step.x[2..], update.shape())?;
    if indices.is_empty() {
        return Ok(update.clone());
    }
    let scatter = Op::Scatter(Box::new(Scatter { window, combiner: None }));
    emit(scatter, &[vec![x, update], indices].concat())
}

/// The indices with their components along the last axis, and their batching axes after that move.
fn index_vectors(step: &Step, indices: &Array, batching: &str) -> Result<(Array, Dims)> {
    let (axis, rank) = (step.op.natural_or("index_vector_dim", 0)?, indices.ndim());
    ensure!(axis <= rank, "the indices, {}, have no axis {axis}", indices.ty());
    let vectors = match axis == rank {
        true => lax::reshape(indices, &inserted(indices.shape(), rank, 1)),
        false => lax::transpose(indices, &moving_axis(rank, axis, rank - 1)),
    };
    Ok((
        vectors,
        step.op.dims(batching)?.iter().map(|&own| own - usize::from(own > axis)).collect(),
    ))
}

pub(super) fn gather(step: &Step) -> Result<Array> {
    let ([x, indices], op) = (step.operands()?, step.op);
    let (indices, batching) = index_vectors(step, indices, "start_indices_batching_dims")?;
    let numbers = GatherDimensionNumbers {
        offset_dims: &op.dims("offset_dims")?,
        collapsed_slice_dims: &op.dims("collapsed_slice_dims")?,
        start_index_map: &op.dims("start_index_map")?,
        operand_batching_dims: &op.dims("operand_batching_dims")?,
        start_indices_batching_dims: &batching,
    };
    let (sizes, result) = (op.dims("slice_sizes")?, step.result()?);
    let batch = &indices.shape()[..indices.ndim() - 1];
    check_room(&concatenated(&[batch, &sizes]), MAX_AXES)?;
    let unused = splat(Scalar::from_integer(result.dtype, 0), &[]);
    lax::try_gather([x.clone(), indices, unused], numbers, &sizes, Mode::Clip, false)
}

pub(super) fn scatter(step: &Step) -> Result<Vec<Array>> {
    let (op, [combiner], count) = (step.op, step.combiners()?, step.results.len());
    ensure!(step.x.len() == 2 * count + 1, "each result must have an operand and its updates");
    let widened = |arrays: &[Array]| -> Vec<_> {
        arrays.iter().zip(step.results).map(|(x, ty)| cast(x, ty.dtype, false)).collect()
    };
    let (targets, updates) = (widened(&step.x[..count]), widened(&step.x[count + 1..]));
    combiner.check(targets.iter().chain(&updates))?;
    one_shape(&targets).and(one_shape(&updates))?;
    let (indices, batching) = index_vectors(step, &step.x[count], "scatter_indices_batching_dims")?;
    let numbers = ScatterDimensionNumbers {
        update_window_dims: &op.dims("update_window_dims")?,
        inserted_window_dims: &op.dims("inserted_window_dims")?,
        scatter_dims_to_operand_dims: &op.dims("scatter_dims_to_operand_dims")?,
        operand_batching_dims: &op.dims("input_batching_dims")?,
        scatter_indices_batching_dims: &batching,
    };
    let unique = op.flag("unique_indices")?;
    let apply = |reducer, x: &Array, update: &Array| {
        let operands = [x.clone(), indices.clone(), update.clone()];
        lax::try_scatter("scatter", reducer, operands, numbers.of_gather(), Mode::Drop, unique)
    };

    let (x, update, dtype) = (&targets[0], &updates[0], targets[0].dtype());
    let overwrites = combiner.graph().is_some_and(|graph| graph.outputs() == &graph.inputs()[1..]);
    let bytes = |x| cast(x, DType::U8, false);
    let result = match combiner.reducer() {
        _ if overwrites && count == 1 => apply(None, x, update),
        reducer @ Some(Reducer::Sum | Reducer::Product | Reducer::Max | Reducer::Min) => {
            apply(reducer, x, update)
        }
        Some(Reducer::Or) if dtype == DType::Bool => {
            apply(Some(Reducer::Max), &bytes(x), &bytes(update))
        }
        Some(Reducer::And) if dtype == DType::Bool => {
            apply(Some(Reducer::Min), &bytes(x), &bytes(update))
        }
        _ if combiner.only_operation() == Some(&Op::Binary(BinaryOp::Sub)) => {
            apply(Some(Reducer::Sum), x, &lax::neg(update))
        }
        _ => {
            let positions = destinations(x, &indices, update, numbers)?;
            return scatter_elements(combiner, &targets, &positions, &updates);
        }
    };
    Ok(vec![cast(&result?, dtype, false)])
}

/// The row-major position of each element of `x`.
pub(super) fn positions(x: &Array) -> Array {
    lax::reshape(lax::iota(position_dtype(x.ty()), x.size()), x.shape())
}

/// For each element of `updates`, the position in `x` that it goes to, or -1.
fn destinations(
    x: &Array,
    indices: &Array,
    updates: &Array,
    numbers: ScatterDimensionNumbers,
) -> Result<Array> {
    let left_out = concatenated(&[numbers.inserted_window_dims, numbers.operand_batching_dims]);
    let mut sizes: Dims = x.shape().iter().map(|&length| length.min(1)).collect();
    for (axis, &own) in other_axes(x.ndim(), &left_out).into_iter().zip(numbers.update_window_dims)
    {
        ensure!(own < updates.ndim(), "the updates, {}, have no axis {own}", updates.ty());
        sizes[axis] = updates.shape()[own];
    }
    if x.size() == 0 {
        return Ok(lax::full_like(positions(updates), -1));
    }
    check_room(&concatenated(&[&indices.shape()[..indices.ndim() - 1], &sizes]), MAX_AXES)?;
    let operands = [positions(x), indices.clone(), (-1).into()];
    lax::try_gather(operands, numbers.of_gather(), &sizes, Mode::Fill, false)
}

/// Combines each update into the element at its position, unless that is negative. A region that
/// is not a plain sum takes them one at a time.
pub(super) fn scatter_elements(
    combiner: &Combiner,
    targets: &[Array],
    positions: &Array,
    updates: &[Array],
) -> Result<Vec<Array>> {
    let (shape, wanted) = (one_shape(targets)?, positions.shape());
    ensure!(one_shape(updates)? == wanted, "the updates must have shape {wanted:?}");
    if targets[0].size() == 0 {
        return Ok(targets.to_vec());
    }
    let flat = |arrays: &[Array]| Vec::from_iter(arrays.iter().map(Array::flatten));
    let (axes, sizes) = ([0][..].into(), [1][..].into());
    let element = Window { axes, sizes, out_of_bounds: OutOfBounds::Drop, unique: false };
    let write = |x: &Array, positions: &Array, values: &Array, reducer| {
        let values = lax::reshape(values, &inserted(values.shape(), values.ndim(), 1));
        lax::scatter_windows(x, &values, std::slice::from_ref(positions), element.clone(), reducer)
    };
    combiner.check(targets.iter().chain(updates))?;
    let results = if combiner.reducer() == Some(Reducer::Sum) {
        vec![write(&targets[0].flatten(), positions, &updates[0], Some(Reducer::Sum))]
    } else {
        combiner.check_combines(&Vec::from_iter(
            targets.iter().map(|x| zeros(&x.ty().with_shape(&[]))),
        ))?;
        let step = |targets: Vec<Array>, (at, updates): (Array, Vec<Array>)| {
            let read = |x| lax::gather_windows(x, std::slice::from_ref(&at), element.clone());
            let old: Vec<_> = targets.iter().map(|x| lax::reshape(read(x), &[])).collect();
            let new = combiner.combine(&old, &updates).or_raise();
            (targets.iter().zip(&new).map(|(x, new)| write(x, &at, new, None)).collect(), ())
        };
        lax::scan(flat(targets), &(positions.flatten(), flat(updates)), step).0
    };
    Ok(results.iter().map(|x| lax::reshape(x, shape)).collect())
}
