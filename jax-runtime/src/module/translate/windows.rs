//! Translates reductions over sliding windows, and their gradient.
//!
//! Pooling and running totals become primitives. Other windows are unfolded and then reduced.

use super::combiner::Combiner;
use super::indexing::{positions, scatter_elements};
use super::reduction::{FEW, fold, in_order, operands, rounds, rounds_otherwise, with_initial};
use super::{Step, emit, splat};
use crate::dtype::Scalar;
use crate::error::{OrRaise, Result, ensure};
use crate::ir::{CompareOp, Extremum, Op, OutOfBounds, Padding, Reducer, Slide, Span, Window};
use crate::lax::{self, cast};
use crate::module::limits::{MAX_AXES, check_room};
use crate::shape::Dims;
use crate::trace::Region;
use crate::{Array, DType};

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
        check_room(&ty.shape, MAX_AXES)?;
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

/// As in XLA, each window takes the initial value once, and its padding counts for nothing.
pub(super) fn reduce_window(step: &Step) -> Result<Vec<Array>> {
    let [mut arrays, mut initial] = operands(step)?;
    let (combiner, shape) = (&step.combiners[0], Dims::from(arrays[0].shape()));
    let windows = Windows::of(step, shape.len())?;
    let running = windows.running(&shape);
    let keeps_order = if running.is_some() { rounds_otherwise } else { rounds };
    let is_ordered = windows.size() <= FEW && keeps_order(combiner, &initial);

    let reducer = combiner.reducer();
    let (mut fillers, with_presence) = (initial.clone(), combiner.with_presence()?);
    if let Some(reducer) = reducer {
        fillers[0] = splat(reducer.identity(arrays[0].dtype()), &[]);
    }
    let totals = match (reducer, running) {
        _ if is_ordered => None,
        (Some(Reducer::And | Reducer::Or | Reducer::Xor), _) => None,
        (Some(reducer), Some((axis, reverse))) => {
            Some(vec![emit(Op::Cumulative { reducer, axis, reverse }, &[&arrays[0]])?])
        }
        (Some(Reducer::Product), None) | (None, None) => None,
        (Some(reducer), None) => {
            let op = Op::ReduceWindow { reducer, slides: windows.slides.clone() };
            Some(vec![emit(op, &[&windows.padded(&arrays[0], &fillers[0])?])?])
        }
        (None, Some((axis, reverse))) => {
            combiner.check_combines(&arrays)?;
            Some(lax::associative_scan(&arrays, axis, reverse, |x, y| {
                if reverse { combiner.combine(y, x) } else { combiner.combine(x, y) }.or_raise()
            }))
        }
    };
    if let Some(totals) = totals {
        return with_initial(combiner, &initial, totals);
    }

    // Any other region has no known identity to pad with.
    let marks_padding = reducer.is_none() && windows.has_padding();
    if marks_padding {
        arrays.push(splat(Scalar::new(true), &shape));
        initial.push(splat(Scalar::new(true), &[]));
        fillers.push(splat(Scalar::new(false), &[]));
    }
    let combiner = if marks_padding { &with_presence } else { combiner };
    let padded = arrays.iter().zip(&fillers).map(|(x, filler)| windows.padded(x, filler));
    let padded = padded.collect::<Result<Vec<_>>>()?;
    let mut results = if is_ordered {
        let element = |position| padded.iter().map(|x| windows.element(x, position)).collect();
        in_order(combiner, &initial, step.result()?.shape(), (0..windows.size()).map(element))?
    } else {
        let unfolded = padded.iter().map(|x| windows.unfolded(x)).collect::<Result<_>>()?;
        fold(combiner, unfolded, initial, windows.inner_axes())?
    };
    results.truncate(step.results.len());
    Ok(results)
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
    ensure!(initial.ndim() == 0, "the initial value must be a scalar");
    let target = lax::broadcast_in_dim(cast(initial, dtype, false), x.shape(), &[]);
    Ok(scatter_elements(scatter, &[target], &chosen, &[cast(source, dtype, false)])?.remove(0))
}

/// The position of the element that `select` keeps in each window, or -1 in one of only padding.
fn selected(select: &Combiner, x: &Array, windows: &Windows) -> Result<Array> {
    let arrays = [x.clone(), positions(x)];
    let padding = arrays.each_ref().map(|x| splat(Scalar::from_integer(x.dtype(), -1), &[]));
    let unfold = |(x, value)| windows.unfolded(&windows.padded(x, value)?);
    let unfolded: Vec<_> = arrays.iter().zip(&padding).map(unfold).collect::<Result<_>>()?;
    let trial = Region::open();
    let verdicts = select.map(&[unfolded[0].clone(), unfolded[0].clone()])?;
    drop(trial);
    ensure!(
        verdicts.iter().map(Array::dtype).eq([DType::Bool]),
        "the selection must give a boolean"
    );
    let choose = |first: &Vec<Array>, second: &Vec<Array>| {
        let is_kept = select.map(&[first[0].clone(), second[0].clone()]).or_raise().remove(0);
        let stays = lax::bitwise_or(lax::bitwise_and(is_kept, first[1].ge(0)), second[1].lt(0));
        first.iter().zip(second).map(|(first, second)| lax::select(&stays, first, second)).collect()
    };
    Ok(lax::reduce(&unfolded, &padding.into(), &windows.inner_axes(), choose).remove(1))
}
