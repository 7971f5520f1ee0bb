//! Counting values into bins.

use std::iter;

use super::{
    Side, default_integer, diff, example, flip, linspace, promoted_inexact, searchsorted_with,
    where_, zeros_like,
};
use crate::error::{OrRaise, require};
use crate::jit::{fused, fused_list};
use crate::ops::segment_sum;
use crate::{Array, DType, Operand, lax};

/// How many times each number from 0 to the largest occurs in a vector of integers. A negative one
/// counts as 0. Under a trace, use [`bincount_with`] and give the length.
#[doc = example!(bincount(array![1, 3, 1]) => "[0 2 0 1]")]
#[track_caller]
pub fn bincount(x: impl Operand) -> Array {
    bincount_with(x, Bincount::default())
}

/// The options of [`bincount_with`].
#[derive(Clone, Debug, Default)]
pub struct Bincount {
    /// What each element adds to its bin in place of 1.
    pub weights: Option<Array>,
    /// The number of bins. Larger numbers are left out.
    pub length: Option<usize>,
    /// The least number of bins, if there is no `length`.
    pub minlength: usize,
}

/// As [`bincount`], with options.
#[doc = example!(bincount_with(array![1, 3, 1], jnp::Bincount { length: Some(3), ..Default::default() }) => "[0 2 0]")]
#[track_caller]
pub fn bincount_with(x: impl Operand, options: Bincount) -> Array {
    let (x, Bincount { weights, length, minlength }) = (x.to_array(), options);
    let fits = x.ndim() == 1 && !x.dtype().is_inexact();
    require!(fits, "bincount: needs a vector of integers, got {}", x.ty());
    let length = match length {
        Some(length) => length,
        None if x.size() == 0 => minlength,
        None => minlength.max(bins_needed(&x)),
    };
    let weights = weights_for("bincount", &x, weights);
    fused(length, [x, weights], |length, [x, weights]| {
        let x = if x.dtype() == DType::Bool { x.astype(DType::I32) } else { x.maximum(0) };
        segment_sum(weights.broadcast_to(x.shape()), x, length)
    })
}

#[track_caller]
fn bins_needed(x: &Array) -> usize {
    require!(
        !crate::trace::is_active(),
        "bincount: the number of bins must be known while tracing; give `bincount_with` a length"
    );
    let largest = x.max(..).maximum(false).astype(DType::F64).item::<f64>().or_raise();
    (largest as usize).saturating_add(1)
}

/// The weights that are given, or else an integer 1.
#[track_caller]
fn weights_for(name: &str, x: &Array, weights: Option<Array>) -> Array {
    let Some(weights) = weights else { return Array::from(1).astype(default_integer()) };
    require!(
        weights.shape() == x.shape(),
        "{name}: needs a weight for each element of {}, got {}",
        x.ty(),
        weights.ty()
    );
    if weights.dtype() == DType::Bool { weights.astype(default_integer()) } else { weights }
}

/// The index of the bin that holds each element of `x`: how many of the increasing `edges` are at
/// or below it, or how many of the decreasing ones are above it.
#[doc = example!(digitize(array![0, 1, 5], array![1, 2, 3]) => "[0 1 3]")]
#[track_caller]
pub fn digitize(x: impl Operand, edges: impl Operand) -> Array {
    digitize_with(x, edges, Side::Left)
}

/// As [`digitize`], where a bin includes its edge on the side `closed`.
#[doc = example!(digitize_with(array![0, 1, 5], array![1, 2, 3], jnp::Side::Right) => "[0 0 3]")]
#[track_caller]
pub fn digitize_with(x: impl Operand, edges: impl Operand, closed: Side) -> Array {
    let side = if closed == Side::Left { Side::Right } else { Side::Left };
    fused(side, [x.to_array(), edges.to_array()], |side, [x, edges]| {
        require!(edges.ndim() == 1, "digitize: the edges must be a vector, got {}", edges.ty());
        if edges.size() == 0 {
            return zeros_like(x).astype(DType::I32);
        }
        let increases = edges.get(-1).ge(edges.get(0));
        let below = searchsorted_with(where_(&increases, &edges, flip(&edges, 0)), x, side);
        where_(increases, &below, edges.size() - &below)
    })
}

/// The edges of the bins that [`histogram`] uses.
#[doc = example!(histogram_bin_edges(array![1, 2, 5], 2) => "[1. 3. 5.]")]
#[track_caller]
pub fn histogram_bin_edges(x: impl Operand, bins: impl Operand) -> Array {
    let (x, bins) = (x.to_array(), bins.unsettled());
    let dtype = promoted_inexact(std::slice::from_ref(&x));
    if bins.ndim() == 1 && bins.size() > 0 {
        return bins.astype(dtype);
    }
    let count = bins.host_integer().and_then(|count| u32::try_from(count).ok()).unwrap_or(0);
    require!(
        count > 0,
        "histogram: the bins must be a positive Rust integer or a vector of edges, got {:?}",
        bins.settled()
    );
    fused(count as usize, [x.astype(dtype)], |count, [x]| {
        let x = if x.size() == 0 { lax::iota(x.dtype(), 2) } else { x };
        let (low, high) = (x.min(..), x.max(..));
        let margin = low.eq(&high).astype(x.dtype()) * 0.5;
        linspace(low - &margin, high + margin, count + 1)
    })
}

/// The options of [`histogram_with`], [`histogram2d_with`] and [`histogramdd_with`].
#[derive(Clone, Debug, Default)]
pub struct Histogram {
    /// What each value adds to its bin in place of 1.
    pub weights: Option<Array>,
    /// Whether to scale the result so that it integrates to 1.
    pub density: bool,
}

/// How many elements of `x` fall in each bin, in floating point, and the edges of the bins.
///
/// `bins` is a Rust integer, for that many equal bins from the minimum to the maximum, or a vector
/// of increasing edges. A bin includes its lower edge, and the last one both.
#[doc = example!(histogram(array![1, 2, 5], 2).0 => "[2. 1.]")]
#[track_caller]
pub fn histogram(x: impl Operand, bins: impl Operand) -> (Array, Array) {
    histogram_with(x, bins, Histogram::default())
}

/// As [`histogram`], with options.
#[doc = example!(histogram_with(array![0, 1, 1, 4], 2, jnp::Histogram { weights: None, density: true }).0 => "[0.375 0.125]")]
#[track_caller]
pub fn histogram_with(x: impl Operand, bins: impl Operand, options: Histogram) -> (Array, Array) {
    let (counts, mut edges) = tally("histogram", vec![x.to_array()], &[bins.unsettled()], options);
    let edges = edges.remove(0);
    (if counts.dtype().is_inexact() { counts } else { counts.astype(edges.dtype()) }, edges)
}

/// How many of the points `(x, y)` fall in each cell of a grid, and its edges in `x` and in `y`.
/// Each of `bins` is as for [`histogram`].
#[doc = example!(histogram2d(array![0, 1, 1], array![0, 4, 4], [2, 2]).0 => "[[1 0]\n [0 2]]")]
#[track_caller]
pub fn histogram2d(
    x: impl Operand,
    y: impl Operand,
    bins: [impl Operand; 2],
) -> (Array, Array, Array) {
    histogram2d_with(x, y, bins, Histogram::default())
}

/// As [`histogram2d`], with options.
#[doc = example!(histogram2d_with(array![0, 2], array![0, 4], [1, 1], jnp::Histogram { weights: None, density: true }).0 => "[[0.125]]")]
#[track_caller]
pub fn histogram2d_with(
    x: impl Operand,
    y: impl Operand,
    bins: [impl Operand; 2],
    options: Histogram,
) -> (Array, Array, Array) {
    let (coordinates, bins) = (vec![x.to_array(), y.to_array()], bins.map(|b| b.unsettled()));
    let (counts, mut edges) = tally("histogram2d", coordinates, &bins, options);
    (counts, edges.remove(0), edges.remove(0))
}

/// How many rows of `points` fall in each cell of a grid, and its edges for each column. `bins`
/// has an entry for each column, as for [`histogram`].
#[doc = example!(histogramdd(array![[0, 0], [1, 4], [1, 4]], [2, 1]).0 => "[[1]\n [2]]")]
#[track_caller]
pub fn histogramdd(
    points: impl Operand,
    bins: impl IntoIterator<Item: Operand>,
) -> (Array, Vec<Array>) {
    histogramdd_with(points, bins, Histogram::default())
}

/// As [`histogramdd`], with options.
#[doc = example!(histogramdd_with(array![[0], [4]], [1], jnp::Histogram { weights: None, density: true }).0 => "[0.25]")]
#[track_caller]
pub fn histogramdd_with(
    points: impl Operand,
    bins: impl IntoIterator<Item: Operand>,
    options: Histogram,
) -> (Array, Vec<Array>) {
    let (points, bins) =
        (points.to_array(), Vec::from_iter(bins.into_iter().map(|b| b.unsettled())));
    require!(
        !bins.is_empty() && points.ndim() == 2 && points.shape()[1] == bins.len(),
        "histogramdd: needs a matrix with a column for each of {} bins, got {}",
        bins.len(),
        points.ty()
    );
    let columns = (0..bins.len()).map(|column| points.get((.., column))).collect();
    tally("histogramdd", columns, &bins, options)
}

#[track_caller]
fn tally(
    name: &str,
    coordinates: Vec<Array>,
    bins: &[Array],
    Histogram { weights, density }: Histogram,
) -> (Array, Vec<Array>) {
    let first = &coordinates[0];
    let dtype = promoted_inexact(&Vec::from_iter(coordinates.iter().chain(&weights).cloned()));
    require!(!dtype.is_complex(), "{name}: needs real values and weights");
    let weights = weights_for(name, first, weights.map(|weights| weights.astype(dtype)));
    let (mut operands, mut edges) = (vec![weights], Vec::new());
    for (x, bins) in iter::zip(&coordinates, bins) {
        let fits = x.shape() == first.shape();
        require!(fits, "{name}: needs coordinates of one shape, got {} and {}", first.ty(), x.ty());
        let x = x.astype(dtype);
        let own = histogram_bin_edges(&x, bins);
        operands.extend([x, own.clone()]);
        edges.push(own);
    }
    (fused_list(density, &operands, count_cells), edges)
}

/// The operands are the weights, then the coordinates and the edges for each axis of the grid.
fn count_cells(density: bool, operands: &[Array]) -> Array {
    let (weights, (axes, _)) = (&operands[0], operands[1..].as_chunks::<2>());
    let shape: Vec<_> = axes.iter().map(|[_, edges]| edges.size() - 1).collect();
    crate::ArrayType::new(weights.dtype(), &shape).check_limits().or_raise();
    let cells = shape.iter().product();
    let index = DType::counting_to(cells);
    let (mut cell, mut is_inside) = (Array::from(0), Array::from(true));
    for ([x, edges], &length) in iter::zip(axes, &shape) {
        let bin = searchsorted_with(edges, x, Side::Right).minimum(length) - 1;
        cell = cell * length + bin.astype(index);
        is_inside &= x.ge(edges.get(0)) & x.le(edges.get(-1));
    }
    let weights = weights.broadcast_to(cell.shape());
    let mut counts = segment_sum(weights, where_(is_inside, cell, -1), cells).reshape(&shape);
    if density {
        counts = counts.astype(axes[0][1].dtype());
        counts /= counts.sum(..);
        for (axis, [_, edges]) in axes.iter().enumerate() {
            counts /= lax::broadcast_in_dim(diff(edges, 0), &shape, &[axis]);
        }
    }
    counts
}
