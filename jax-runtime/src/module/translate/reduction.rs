//! Translates reductions, over axes and over windows.
//!
//! Sums and the like, `argmax`, running totals and the gradient of pooling become primitives. Any
//! other region is applied in a balanced tree, which keeps the elements' order. A few floats are
//! combined one at a time, which rounds as StableHLO's reference interpreter does.

use super::combiner::{Combiner, one_shape};
use super::indexing::{positions, scatter_elements};
use super::matching::{are_alike, inspect};
use super::{Step, emit, splat};
use crate::dtype::Scalar;
use crate::error::{OrRaise, Result, ensure};
use crate::ir::{CompareOp, Extremum, Op, OutOfBounds, Padding, Reducer, Slide, Span, Window};
use crate::lax::{self, cast};
use crate::shape::{Dims, concatenated, inserted, other_axes, picked};
use crate::{Array, DType};

/// The most floats that are combined one at a time. That is as fast as a primitive, since it fuses.
const FEW: usize = 32;

/// The operands of a reduction and their initial values, in the dtypes of the results.
fn operands(step: &Step) -> Result<[Vec<Array>; 2]> {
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
fn with_initial(combiner: &Combiner, initial: &[Array], totals: Vec<Array>) -> Result<Vec<Array>> {
    if combiner.reducer().is_some_and(|reducer| is_identity(reducer, &initial[0])) {
        return Ok(totals);
    }
    let spread = |x| lax::broadcast_in_dim(x, totals[0].shape(), &[]);
    combiner.combine(&Vec::from_iter(initial.iter().map(spread)), &totals)
}

/// Whether the order of the steps shows in the result.
fn rounds(combiner: &Combiner, initial: &[Array]) -> bool {
    initial[0].dtype().is_inexact()
        && !matches!(combiner.reducer(), Some(Reducer::Max | Reducer::Min))
}

/// Whether a primitive would round in a way of its own along one axis: it keeps a 16-bit total in
/// `f32`, and takes the initial value last.
fn rounds_otherwise(combiner: &Combiner, initial: &[Array]) -> bool {
    let is_plain = |reducer| is_identity(reducer, &initial[0]) && initial[0].dtype().size() > 2;
    rounds(combiner, initial) && !combiner.reducer().is_some_and(is_plain)
}

fn in_order(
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

fn fold(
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
        None => Ok(lax::reduce(&arrays, &initial, &axes, |x, y| combiner.combine(x, y).or_raise())),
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

/// How an operand is padded, and how the window then slides.
struct Windows {
    padding: Box<[Padding]>,
    slides: Box<[Slide]>,
}

impl Windows {
    fn of(step: &Step, rank: usize) -> Result<Self> {
        let steps = |name| step.op.steps(name, rank);
        let (sizes, strides) = (steps("window_dimensions")?, steps("window_strides")?);
        let (spacing, dilation) = (steps("base_dilations")?, steps("window_dilations")?);
        let padding = (step.op.padding(rank)?.into_iter().zip(spacing))
            .map(|((low, high), spacing)| Padding { low, high, interior: spacing - 1 });
        let slide = |i: usize| Slide { size: sizes[i], stride: strides[i], dilation: dilation[i] };
        (0..rank).try_for_each(|i| slide(i).check())?;
        Ok(Self { padding: padding.collect(), slides: (0..rank).map(slide).collect() })
    }

    fn has_padding(&self) -> bool {
        self.padding.iter().any(|&padding| padding != Padding::default())
    }

    fn padded(&self, x: &Array, value: &Array) -> Result<Array> {
        if self.has_padding() {
            emit(Op::Pad(self.padding.clone()), &[x, value])
        } else {
            Ok(x.clone())
        }
    }

    /// The axis and whether it is reversed, if each window reaches from one element to an end.
    fn running(&self, shape: &[usize]) -> Option<(usize, bool)> {
        let moves =
            |&i: &usize| (self.slides[i], self.padding[i]) != (Slide::UNIT, Padding::default());
        let [axis] = (0..shape.len()).filter(moves).collect::<Dims>()[..] else { return None };
        let (Padding { low, high, interior }, size) = (self.padding[axis], shape[axis]);
        let is_whole = self.slides[axis] == Slide { size, ..Slide::UNIT } && interior == 0;
        (is_whole && low.min(high) == 0 && low.max(high) == size as isize - 1)
            .then_some((axis, high > 0))
    }

    /// The elements of every window of a padded array: the windows' axes, then those within one.
    fn unfolded(&self, x: &Array) -> Result<Array> {
        let counts = self.slides.iter().zip(x.shape()).map(|(slide, &length)| slide.count(length));
        let sizes = self.slides.iter().map(|slide| slide.size);
        let (rank, ty) = (x.ndim(), x.ty().with_shape(&counts.chain(sizes).collect::<Dims>()));
        ty.check_limits()?;
        if rank == 0 || ty.size() == 0 {
            return Ok(if rank == 0 { x.clone() } else { super::zeros(&ty) });
        }
        let dtype = lax::index_dtype(x, []);
        let offsets = |axis, step: usize| {
            lax::mul(
                lax::broadcasted_iota(dtype, &ty.shape, axis),
                splat(Scalar::from_integer(dtype, step as i128), &[]),
            )
        };
        let start = |(i, slide): (usize, &Slide)| {
            lax::add(offsets(i, slide.stride), offsets(rank + i, slide.dilation))
        };
        let starts: Vec<_> = self.slides.iter().enumerate().map(start).collect();
        let (axes, sizes) = ((0..rank).collect(), Dims::from_elem(1, rank));
        let window = Window { axes, sizes, out_of_bounds: OutOfBounds::Clamp, unique: false };
        Ok(lax::reshape(lax::gather_windows(x, &starts, window), &ty.shape))
    }

    /// The number of elements in a window.
    fn size(&self) -> usize {
        self.slides.iter().fold(1, |size, slide| size.saturating_mul(slide.size))
    }

    /// The element at a row-major position of each window of a padded array.
    fn element(&self, x: &Array, mut position: usize) -> Result<Array> {
        let spans = self.slides.iter().zip(x.shape()).rev().map(|(slide, &length)| {
            let (offset, length) = (position % slide.size, slide.count(length));
            position /= slide.size;
            Span { start: offset * slide.dilation * length.min(1), length, stride: slide.stride }
        });
        emit(Op::Slice(Vec::from_iter(spans).into_iter().rev().collect()), &[x])
    }

    fn inner_axes(&self) -> Dims {
        (self.slides.len()..2 * self.slides.len()).collect()
    }
}

pub(super) fn reduce_window(step: &Step) -> Result<Vec<Array>> {
    let [arrays, initial] = operands(step)?;
    let (combiner, x) = (&step.combiners[0], &arrays[0]);
    let windows = Windows::of(step, x.ndim())?;
    let running = windows.running(x.shape());
    let keeps_order = if running.is_some() { rounds_otherwise } else { rounds };
    if windows.size() <= FEW && keeps_order(combiner, &initial) {
        let padded = arrays.iter().zip(&initial).map(|(x, value)| windows.padded(x, value));
        let padded = padded.collect::<Result<Vec<_>>>()?;
        let element = |position| padded.iter().map(|x| windows.element(x, position)).collect();
        return in_order(
            combiner,
            &initial,
            step.result()?.shape(),
            (0..windows.size()).map(element),
        );
    }
    let totals = match (combiner.reducer(), running) {
        (
            Some(reducer @ (Reducer::Sum | Reducer::Product | Reducer::Max | Reducer::Min)),
            Some((axis, reverse)),
        ) if is_identity(reducer, &initial[0]) => {
            vec![emit(Op::Cumulative { reducer, axis, reverse }, &[x])?]
        }
        (Some(reducer @ (Reducer::Sum | Reducer::Max | Reducer::Min)), _) => {
            let padded = windows.padded(x, &initial[0])?;
            vec![emit(Op::ReduceWindow { reducer, slides: windows.slides }, &[&padded])?]
        }
        (None, Some((axis, reverse))) => lax::associative_scan(&arrays, axis, reverse, |x, y| {
            if reverse { combiner.combine(y, x) } else { combiner.combine(x, y) }.or_raise()
        }),
        _ => {
            let unfold = |(x, value)| windows.unfolded(&windows.padded(x, value)?);
            let unfolded = arrays.iter().zip(&initial).map(unfold).collect::<Result<_>>()?;
            return fold(combiner, unfolded, initial, windows.inner_axes());
        }
    };
    with_initial(combiner, &initial, totals)
}

pub(super) fn select_and_scatter(step: &Step) -> Result<Array> {
    let ([x, source, initial], [select, scatter]) = (step.operands()?, step.combiners()?);
    select.check([x, x])?;
    let windows = Windows::of(step, x.ndim())?;
    let extremum = match select.only_operation() {
        Some(Op::Compare(CompareOp::Ge)) => Some(Extremum::Max),
        Some(Op::Compare(CompareOp::Le)) => Some(Extremum::Min),
        _ => None,
    };
    let chosen = match extremum {
        Some(extremum) if !windows.has_padding() && x.dtype() != DType::Bool => {
            emit(Op::ArgReduceWindow { extremum, slides: windows.slides }, &[x])?
        }
        _ => selected(select, x, &windows)?,
    };
    let dtype = step.result()?.dtype;
    let target = lax::broadcast_in_dim(cast(initial, dtype, false), x.shape(), &[]);
    Ok(scatter_elements(scatter, &[target], &chosen, &[cast(source, dtype, false)])?.remove(0))
}

/// The position of the element that `select` keeps in each window, or -1 in one of only padding.
fn selected(select: &Combiner, x: &Array, windows: &Windows) -> Result<Array> {
    let arrays = [x.clone(), positions(x)];
    let padding = arrays.each_ref().map(|x| splat(Scalar::from_integer(x.dtype(), -1), &[]));
    let unfold = |(x, value)| windows.unfolded(&windows.padded(x, value)?);
    let unfolded: Vec<_> = arrays.iter().zip(&padding).map(unfold).collect::<Result<_>>()?;
    let choose = |first: &Vec<Array>, second: &Vec<Array>| {
        let is_kept = select.map(&[first[0].clone(), second[0].clone()]).or_raise().remove(0);
        let stays = lax::bitwise_or(lax::bitwise_and(is_kept, first[1].ge(0)), second[1].lt(0));
        first.iter().zip(second).map(|(first, second)| lax::select(&stays, first, second)).collect()
    };
    Ok(lax::reduce(&unfolded, &padding.into(), &windows.inner_axes(), choose).remove(1))
}
