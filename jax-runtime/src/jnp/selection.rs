//! Resolves a NumPy index against a shape, and turns it into slices, gathers and scatters.
//!
//! Index arrays broadcast to one shape, the *index shape*. A gather gives that shape followed by a
//! window; NumPy's result puts it where the arrays stood if they were adjacent, and otherwise first.

use super::index::{Indexer, step};
use crate::dtype::{Number, Scalar};
use crate::error::{Result, ensure, error, require};
use crate::ir::{Op, OutOfBounds, Reducer, Span, Window};
use crate::jit::bind;
use crate::lax::{self, broadcast_trailing, gather_windows, scatter_windows};
use crate::rules::{self, Conflict};
use crate::shape::{Dims, concatenated, inverse, other_axes, picked};
use crate::{Array, DType};

/// What is selected along one axis of the array.
enum Pick {
    Span {
        span: Span,
        reversed: bool,
    },
    /// Wrapped indices, in the index shape.
    Indices(Array),
}

pub(super) struct Selection {
    picks: Vec<Pick>,
    index_shape: Dims,
    index_dtype: DType,
    /// The lengths of the result's other axes.
    rest: Dims,
    /// How many of those come before the index shape.
    before: usize,
    out_of_bounds: OutOfBounds,
    unique: bool,
}

impl Selection {
    pub fn new(
        x: &Array,
        items: &[Indexer],
        arrays: &[Array],
        out_of_bounds: OutOfBounds,
        unique: bool,
    ) -> Result<Self> {
        let named =
            items.iter().filter(|item| matches!(item, Indexer::Array | Indexer::Range(_))).count();
        let mut before = 0;
        let rest = rules::apply(x.ndim() + items.len(), |solver| {
            before = Indexer::select(solver, x.shape(), items);
        });
        let rest = rest.map_err(|conflict| match conflict {
            Conflict::Other(requirement) => error!(Type, "{requirement}"),
            _ => error!(Type, "{named} indices are too many for {}", x.ty()),
        })?;
        let index_shape = lax::common_shape("the index arrays", arrays)?;
        let unique = unique || index_shape.iter().all(|&length| length == 1);
        let index_dtype = lax::index_dtype(x, arrays);
        let mut selection = Self {
            picks: Vec::new(),
            index_shape,
            index_dtype,
            rest,
            before,
            out_of_bounds,
            unique,
        };

        let mut arrays = arrays.iter();
        let is_whole = items.iter().any(|item| matches!(item, Indexer::Ellipsis));
        for item in items.iter().chain((!is_whole).then_some(&Indexer::Ellipsis)) {
            match *item {
                Indexer::Array => {
                    selection.pick_indices(x, arrays.next().expect("one array for each item"))?
                }
                Indexer::Range(range) => selection.pick_range(x, range),
                Indexer::NewAxis => {}
                Indexer::Ellipsis => {
                    (named..x.ndim()).for_each(|_| selection.pick_range(x, step(.., 1)))
                }
            }
        }
        Ok(selection)
    }

    fn pick_range(&mut self, x: &Array, range: super::Stepped) {
        let span = range.span(x.shape()[self.picks.len()]);
        self.picks.push(Pick::Span { span, reversed: range.step < 0 });
    }

    fn pick_indices(&mut self, x: &Array, index: &Array) -> Result<()> {
        let (axis, length) = (self.picks.len(), x.shape()[self.picks.len()]);
        let has_answer =
            length > 0 || self.index_shape.contains(&0) || self.out_of_bounds == OutOfBounds::Drop;
        ensure!(has_answer, "cannot index axis {axis} of {}, which is empty", x.ty());
        // A literal that lands inside the axis is a slice, which costs nothing once fused.
        if let Some(Number::Integer(literal)) = index.literal().map(Scalar::number)
            && let Ok(start) =
                usize::try_from(if literal < 0 { literal + length as i128 } else { literal })
            && start < length
        {
            self.picks.push(Pick::Span { span: Span::contiguous(start, 1), reversed: false });
        } else {
            let wrapped = lax::wrap_index(index, length, self.index_dtype);
            self.picks.push(Pick::Indices(broadcast_trailing(&wrapped, &self.index_shape)));
        }
        Ok(())
    }

    fn result_shape(&self) -> Dims {
        concatenated(&[&self.rest[..self.before], &self.index_shape, &self.rest[self.before..]])
    }

    /// Turns axes in the order `index shape ++ rest` into those of the result.
    fn placement(&self) -> Dims {
        let rank = self.index_shape.len();
        (rank..rank + self.before)
            .chain(0..rank)
            .chain(rank + self.before..rank + self.rest.len())
            .collect()
    }

    fn axes_where(&self, test: impl Fn(&Pick) -> bool) -> Dims {
        (0..self.picks.len()).filter(|&axis| test(&self.picks[axis])).collect()
    }

    fn lengths(&self) -> Dims {
        self.picks
            .iter()
            .map(|pick| if let Pick::Span { span, .. } = pick { span.length } else { 1 })
            .collect()
    }

    fn window(&self, axes: Dims, sizes: Dims) -> Window {
        Window { axes, sizes, out_of_bounds: self.out_of_bounds, unique: self.unique }
    }

    /// Whether there is nothing to move, or nowhere to move it from or to.
    fn is_vacuous(&self, x: &Array) -> bool {
        x.size() == 0 || self.result_shape().contains(&0)
    }

    /// The selected elements, with `fill` for those that are dropped.
    pub fn read(&self, x: &Array, fill: Option<&Array>) -> Array {
        let fill = fill.map(|fill| lax::adopt(fill, x.dtype(), x.is_weak()));
        if self.is_vacuous(x) {
            let fill = fill.unwrap_or_else(|| lax::splat(&x.spec.with_shape(&[]), 0.0));
            return broadcast_trailing(&fill, &self.result_shape());
        }
        let (mut spans, mut indices, mut inside) = (Vec::new(), Vec::new(), Array::from(true));
        for (pick, &length) in self.picks.iter().zip(x.shape()) {
            match pick {
                Pick::Span { span, .. } => spans.push(*span),
                Pick::Indices(index) => {
                    spans.push(Span::contiguous(0, length));
                    indices.push(index.clone());
                    if fill.is_some() {
                        // As an unsigned number, a negative index is too large.
                        inside &= lax::cast(index, index.dtype().unsigned(), false).lt(length);
                    }
                }
            }
        }
        let is_whole = spans.iter().map(|span| span.length).eq(x.shape().iter().copied());
        let sliced = if is_whole { x.clone() } else { bind(Op::Slice(spans.into()), &[x]) };
        let mut read = lax::rev(
            sliced,
            &self.axes_where(|pick| matches!(pick, Pick::Span { reversed: true, .. })),
        );
        if !indices.is_empty() {
            let axes = self.axes_where(|pick| matches!(pick, Pick::Indices(_)));
            let mut window = self.window(axes, self.lengths());
            if fill.is_some() && !window.unique {
                // The fill covers what is out of range. Clamping could make unique indices repeat.
                window.out_of_bounds = OutOfBounds::Clamp;
            }
            read = gather_windows(&read, &indices, window);
            if let Some(fill) = fill {
                read = lax::select(
                    lax::broadcast_in_dim(
                        inside,
                        read.shape(),
                        &other_axes(self.index_shape.len(), &[]),
                    ),
                    &read,
                    fill,
                );
            }
        }
        lax::transpose(
            lax::reshape(read, &concatenated(&[&self.index_shape, &self.rest])),
            &self.placement(),
        )
    }

    /// `values` in the shape of the elements of `x` that are selected.
    pub fn spread(&self, x: &Array, values: &Array) -> Array {
        let shape = self.result_shape();
        let (extra, own) = values.shape().split_at(values.ndim().saturating_sub(shape.len()));
        let fits = extra.iter().all(|&length| length == 1)
            && crate::shape::broadcast_shapes(own, &shape).as_ref() == Some(&shape);
        require!(
            fits,
            "the values must broadcast to the {} that the index selects, got {}",
            x.ty().with_shape(&shape),
            values.ty()
        );
        broadcast_trailing(&lax::reshape(values, own), &shape)
    }

    /// `x` with `values`, of its dtype and [spread](Self::spread), combined into the selected elements.
    pub fn write(&self, x: &Array, values: &Array, combiner: Option<Reducer>) -> Array {
        if self.is_vacuous(x) {
            return x.clone();
        }
        if x.ndim() == 0 {
            let values = lax::reshape(values, &[]);
            return combiner.map_or(values.clone(), |combiner| {
                bind(Op::Binary(combiner.binary()), &[x, &values])
            });
        }
        let (rank, lengths) = (self.index_shape.len(), self.lengths());
        let shifted = |axes: &[usize]| axes.iter().map(|axis| axis + rank).collect::<Dims>();
        let values = lax::reshape(
            lax::transpose(values, &inverse(&self.placement())),
            &concatenated(&[&self.index_shape, &lengths]),
        );
        let values = lax::rev(
            values,
            &shifted(&self.axes_where(|pick| matches!(pick, Pick::Span { reversed: true, .. }))),
        );

        // A window has no strides, so each strided axis becomes one more axis of the index shape.
        let strided =
            self.axes_where(|pick| matches!(pick, Pick::Span { span, .. } if span.stride > 1));
        let index_shape = concatenated(&[&self.index_shape, &picked(&lengths, &strided)]);
        let sizes: Dims = (0..x.ndim())
            .map(|axis| if strided.contains(&axis) { 1 } else { lengths[axis] })
            .collect();
        let order = concatenated(&[
            &other_axes(rank, &[]),
            &shifted(&strided),
            &shifted(&other_axes(x.ndim(), &strided)),
        ]);
        let values =
            lax::reshape(lax::transpose(values, &order), &concatenated(&[&index_shape, &sizes]));

        let (mut axes, mut indices) = (Dims::new(), Vec::new());
        for (axis, pick) in self.picks.iter().enumerate() {
            indices.push(match (pick, strided.iter().position(|&other| other == axis)) {
                (Pick::Indices(index), _) => {
                    lax::broadcast_in_dim(index, &index_shape, &other_axes(rank, &[]))
                }
                (Pick::Span { span, .. }, Some(position)) => {
                    lax::broadcasted_iota(self.index_dtype, &index_shape, rank + position)
                        * span.stride
                        + span.start
                }
                // A window starts at 0 unless told otherwise, but one axis has to be indexed.
                (Pick::Span { span, .. }, None)
                    if span.start == 0 && (axis + 1 < x.ndim() || !axes.is_empty()) =>
                {
                    continue;
                }
                (Pick::Span { span, .. }, None) => broadcast_trailing(
                    &lax::cast(&span.start.into(), self.index_dtype, false),
                    &index_shape,
                ),
            });
            axes.push(axis);
        }
        scatter_windows(x, &values, &indices, self.window(axes, sizes), combiner)
    }
}
