//! Translates reductions over axes.
//!
//! Sums and the like, and `argmax`, become primitives. Any other region is applied in a balanced
//! tree, which keeps the elements' order. A few floats are combined one at a time in their own
//! dtype, which is how XLA rounds them on a CPU.

use super::combiner::{Combiner, one_shape};
use super::matching::{are_alike, inspect};
use super::{Step, emit};
use crate::dtype::Scalar;
use crate::error::{OrRaise, Result, ensure};
use crate::ir::{CompareOp, Extremum, Op, Reducer};
use crate::lax::{self, cast};
use crate::shape::{Dims, concatenated, inserted, other_axes, picked};
use crate::{Array, DType};

/// The most floats that are combined one at a time. XLA too splits only longer reductions.
pub(super) const FEW: usize = 32;

/// The operands of a reduction and their initial values, in the dtypes of the results.
pub(super) fn operands(step: &Step) -> Result<[Vec<Array>; 2]> {
    let ([combiner], count) = (step.combiners()?, step.results.len());
    ensure!(step.x.len() == 2 * count, "each result must have an operand and an initial value");
    let [arrays, initial] = [&step.x[..count], &step.x[count..]].map(|all| {
        Vec::from_iter(all.iter().zip(step.results).map(|(x, ty)| cast(x, ty.dtype, false)))
    });
    one_shape(&arrays)?;
    ensure!(one_shape(&initial)?.is_empty(), "the initial values must be scalars");
    combiner.check(arrays.iter().chain(&initial)).map(|()| [arrays, initial])
}

fn is_identity(reducer: Reducer, initial: &Array) -> bool {
    initial.literal() == Some(reducer.identity(initial.dtype()))
}

/// Combines the initial values with each of the totals, unless that changes nothing.
pub(super) fn with_initial(
    combiner: &Combiner,
    initial: &[Array],
    totals: Vec<Array>,
) -> Result<Vec<Array>> {
    if combiner.reducer().is_some_and(|reducer| is_identity(reducer, &initial[0])) {
        return Ok(totals);
    }
    let spread = |x| lax::broadcast_in_dim(x, totals[0].shape(), &[]);
    combiner.combine(&Vec::from_iter(initial.iter().map(spread)), &totals)
}

/// Whether the order of the steps shows in the result.
pub(super) fn rounds(combiner: &Combiner, initial: &[Array]) -> bool {
    initial[0].dtype().is_inexact()
        && !matches!(combiner.reducer(), Some(Reducer::Max | Reducer::Min))
}

/// Whether a primitive would round in a way of its own along one axis: it keeps a 16-bit total in
/// `f32`, and takes the initial value last.
pub(super) fn rounds_otherwise(combiner: &Combiner, initial: &[Array]) -> bool {
    let is_plain = |reducer| is_identity(reducer, &initial[0]) && initial[0].dtype().size() > 2;
    rounds(combiner, initial) && !combiner.reducer().is_some_and(is_plain)
}

pub(super) fn in_order(
    combiner: &Combiner,
    initial: &[Array],
    shape: &[usize],
    mut terms: impl Iterator<Item = Result<Vec<Array>>>,
) -> Result<Vec<Array>> {
    let start = initial.iter().map(|x| lax::broadcast_in_dim(x, shape, &[])).collect();
    terms.try_fold(start, |totals: Vec<_>, term| combiner.combine(&totals, &term?))
}

pub(super) fn reduce(step: &Step) -> Result<Vec<Array>> {
    let ([arrays, initial], mut axes) = (operands(step)?, step.op.dims("dimensions")?);
    let combiner = &step.combiners[0];
    axes.sort_unstable();
    match arg_reduce(combiner, &arrays, &initial, &axes)? {
        Some(results) => Ok(results),
        None => fold(combiner, arrays, initial, axes),
    }
}

pub(super) fn fold(
    combiner: &Combiner,
    arrays: Vec<Array>,
    initial: Vec<Array>,
    axes: Dims,
) -> Result<Vec<Array>> {
    let x = &arrays[0];
    let (others, reducer) = (other_axes(x.ndim(), &axes), combiner.reducer());
    ensure!(others.len() + axes.len() == x.ndim(), "{axes:?} must be distinct axes of {}", x.ty());
    let (shape, length) = (picked(x.shape(), &others), picked(x.shape(), &axes).iter().product());
    if length <= FEW && rounds_otherwise(combiner, &initial) {
        let order = concatenated(&[&axes, &others]);
        let rows = |x| lax::reshape(lax::transpose(x, &order), &inserted(&shape, 0, length));
        let rows: Vec<_> = arrays.iter().map(rows).collect();
        let row = |i| Ok(rows.iter().map(|x| lax::index_in_dim(x, i, 0, false)).collect());
        return in_order(combiner, &initial, &shape, (0..length).map(row));
    }
    match reducer {
        Some(reducer) => with_initial(
            combiner,
            &initial,
            vec![emit(Op::Reduce { reducer, axes }, &[&arrays[0]])?],
        ),
        None => combiner.check_combines(&arrays).map(|()| {
            lax::reduce(&arrays, &initial, &axes, |x, y| combiner.combine(x, y).or_raise())
        }),
    }
}

/// JAX's `argmax` and `argmin` reduce the elements beside their indices.
fn arg_reduce(
    combiner: &Combiner,
    arrays: &[Array],
    initial: &[Array],
    axes: &[usize],
) -> Result<Option<Vec<Array>>> {
    let ([x, indices], &[axis], Some(region)) = (arrays, axes, combiner.graph()) else {
        return Ok(None);
    };
    let (iota, dtype) = (Op::Iota { ty: indices.ty().clone(), axis }, indices.dtype());
    let counts = inspect(&[indices], |b, v| b.definition(v[0]).is_some_and(|own| own.op == iota))?;
    if !counts || x.dtype().is_complex() || !initial[1].literal().is_some_and(Scalar::is_zero) {
        return Ok(None);
    }
    let numbers = if x.dtype() == DType::Bool { cast(x, DType::U8, false) } else { x.clone() };
    for (extremum, reducer, direction) in
        [(Extremum::Max, Reducer::Max, CompareOp::Gt), (Extremum::Min, Reducer::Min, CompareOp::Lt)]
    {
        let template = region.builder().subgraph(&region.input_types(), |b, v| {
            let further = b.compare(direction, v[0], v[2]);
            Ok(b.formula(|terms| {
                let [x, i, y, j] = [v[0], v[1], v[2], v[3]].map(|value| terms.of(value));
                let wins = terms.of(further) | x.nan();
                vec![y.unless(wins, x).value, j.unless(wins | (x.eq(y) & i.lt(j)), i).value]
            }))
        })?;
        let op = Op::ArgReduce { extremum, axis, dtype };
        if is_identity(reducer, &initial[0])
            && are_alike(region, &template)
            && op.infer(&[numbers.ty()]).is_ok()
        {
            let extreme = emit(Op::Reduce { reducer, axes: axes.into() }, &[&numbers])?;
            return Ok(Some(vec![cast(&extreme, x.dtype(), false), emit(op, &[&numbers])?]));
        }
    }
    Ok(None)
}
