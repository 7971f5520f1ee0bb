//! Convolutions, as products of the kernel with a view of the input's windows.
//!
//! Nothing here depends on which axes are long or dense, so both gradients take the same path.

use std::cmp::Reverse;

use jax_kernels::vector::{Binary, Reduction, TermKind};
use jax_kernels::{Contraction, ContractionLayout, Depthwise, ElementType};

use super::Lowering;
use crate::backend::cpu::lazy::{Lazy, all_of};
use crate::backend::cpu::tile::greatest_common_divisor;
use crate::ir::{ConvolutionAxis, Padding, Slide, Span, dilated};
use crate::shape::{Dims, concatenated, inserted, inverse, moving_axis, picked};

/// With more phases than this, the input is dilated in memory instead.
const MAX_PHASES: usize = 4096;
/// Groups with up to this many output features are too thin for matrix products.
const MAX_DEPTHWISE_FEATURES: usize = 2;
/// Up to this many output features would leave most of a vector empty.
const MAX_THIN_FEATURES: usize = 8;
/// An axis of this length can be shared among threads.
const SHARED_LENGTH: usize = 8;

/// The results along one axis that use the same elements of the kernel. The others meet only the
/// zeros between the elements of a dilated input.
#[derive(Clone, Copy)]
struct Phase {
    results: Span,
    taps: Span,
    /// The index in the undilated input, which may be outside it, of the first window.
    start: isize,
    slide: Slide,
}

impl Phase {
    /// The phases that have taps, among `count` results of a kernel of `size`.
    fn all(axis: ConvolutionAxis, size: usize, count: usize) -> Vec<Self> {
        let step = axis.input_dilation();
        let [period, tap_period] =
            [axis.stride, axis.dilation].map(|n| step / greatest_common_divisor(n, step));
        let every = |start, end: usize, stride| Span {
            start,
            length: (end - start).div_ceil(stride),
            stride,
        };
        let phase = |result: usize| {
            let position =
                |tap| (result * axis.stride + tap * axis.dilation) as isize - axis.padding.low;
            let tap = (0..size.min(tap_period)).find(|&tap| position(tap) % step as isize == 0)?;
            let taps = every(tap, size, tap_period);
            let [stride, dilation] =
                [axis.stride, axis.dilation].map(|n| n / greatest_common_divisor(n, step));
            Some(Self {
                results: every(result, count, period),
                taps,
                start: position(tap) / step as isize,
                slide: Slide { size: taps.length, stride, dilation },
            })
        };
        (0..count.min(period)).filter_map(phase).collect()
    }

    /// The length of the input that the windows cover.
    fn reach(&self) -> usize {
        dilated(self.results.length, self.slide.stride) + self.slide.reach() - 1
    }
}

/// Sorts axes from the one along which `x` is most spread out in memory to its densest.
fn in_memory_order(x: &Lazy, axes: impl IntoIterator<Item = usize>) -> Dims {
    let mut axes: Dims = axes.into_iter().collect();
    let spread = |axis: usize| x.nest.reads().map(|load| load.strides[axis].unsigned_abs()).max();
    axes.sort_by_key(|&axis| Reverse(spread(axis)));
    axes
}

impl Lowering<'_> {
    pub(super) fn convolution(
        &mut self,
        [x, kernel]: [Lazy; 2],
        axes: &[ConvolutionAxis],
        shape: &[usize],
    ) -> Lazy {
        let element = x.element();
        let zeros = Lazy::leaf(element, shape, TermKind::Constant(0));
        if x.size() == 0 || kernel.size() == 0 {
            return zeros;
        } else if element.is_half() {
            let operands = [x, kernel].map(|x| x.convert(ElementType::F32));
            return self.convolution(operands, axes, shape).convert(element);
        }
        let periods = axes.iter().zip(&shape[1..]).map(|(axis, &count)| {
            count.min(
                axis.input_dilation() / greatest_common_divisor(axis.stride, axis.input_dilation()),
            )
        });
        let phase_count: usize = periods.product();
        if phase_count > MAX_PHASES {
            let x = self.pad_spatial(x, axes.iter().map(|axis| axis.padding).collect());
            let unpadded = |&axis| ConvolutionAxis { padding: Padding::default(), ..axis };
            return self.convolution(
                [x, kernel],
                &Vec::from_iter(axes.iter().map(unpadded)),
                shape,
            );
        }
        let phases = (0..axes.len()).map(|i| Phase::all(axes[i], kernel.shape()[i], shape[i + 1]));
        let mut phases: Vec<_> = phases.collect();
        let Some(x) = self.pad_for(x, &mut phases) else { return zeros };
        let combinations = phases.iter().fold(vec![Vec::new()], |heads, phases| {
            let extended = |head| phases.iter().map(move |&phase| [head, &[phase][..]].concat());
            heads.iter().map(Vec::as_slice).flat_map(extended).collect()
        });
        let kernel = self.in_memory(kernel);
        if phase_count == 1 {
            return self.convolve_phase(x, kernel, &combinations[0]);
        }
        let buffer = self.temporary(element, shape);
        if combinations.len() < phase_count {
            self.store_part(zeros, buffer, shape, &all_of(shape));
        }
        for phases in combinations {
            let mut place = all_of(shape);
            place[1..].iter_mut().zip(&phases).for_each(|(span, phase)| *span = phase.results);
            let part = self.convolve_phase(x.clone(), kernel.clone(), &phases);
            self.store_part(part, buffer, shape, &place);
        }
        Lazy::stored(element, shape, buffer)
    }

    /// Pads or crops `x` to what the phases of each axis read, and moves their starts to match.
    /// There is nothing to read if an axis has no phase.
    fn pad_for(&mut self, x: Lazy, phases: &mut [Vec<Phase>]) -> Option<Lazy> {
        let padding = phases.iter_mut().zip(&x.shape()[1..]).map(|(phases, &length)| {
            let start = phases.iter().map(|phase| phase.start).min()?;
            let end = phases.iter().map(|phase| phase.start + phase.reach() as isize).max()?;
            phases.iter_mut().for_each(|phase| phase.start -= start);
            Some(Padding { low: -start, high: end - length as isize, interior: 0 })
        });
        let padding = padding.collect::<Option<_>>()?;
        Some(self.pad_spatial(x, padding))
    }

    /// `x` in memory with zeros on its spatial axes. The axes keep their order in memory.
    fn pad_spatial(&mut self, x: Lazy, spatial: Vec<Padding>) -> Lazy {
        let all = [&[Padding::default()], &spatial[..], &[Padding::default(); 2]].concat();
        let order = in_memory_order(&x, 0..all.len());
        let (x, padding) = (x.transpose(&order), Vec::from_iter(order.iter().map(|&i| all[i])));
        let lengths = padding.iter().zip(x.shape()).map(|(padding, &length)| {
            dilated(length, padding.interior + 1).wrapping_add_signed(padding.low + padding.high)
        });
        let shape: Dims = lengths.collect();
        let zero = Lazy::leaf(x.element(), &[], TermKind::Constant(0));
        let padded = self.pad(x.into(), zero, &padding, &shape);
        let padded = self.assemble(padded);
        self.in_memory(padded).transpose(&inverse(&order))
    }

    fn convolve_phase(&mut self, x: Lazy, kernel: Lazy, phases: &[Phase]) -> Lazy {
        let (mut covered, mut taps) = (all_of(x.shape()), all_of(kernel.shape()));
        for (axis, phase) in phases.iter().enumerate() {
            covered[axis + 1] = Span::contiguous(phase.start as usize, phase.reach());
            taps[axis] = phase.taps;
        }
        let slides = phases.iter().enumerate().rev();
        let windows = slides.fold(x.slice(&covered), |x, (i, phase)| x.windows(i + 1, phase.slide));
        let spatial = phases.len();
        let rows = [0].into_iter().chain((0..spatial).map(|i| 2 * i + 1));
        let depth = (0..spatial).map(|i| 2 * i + 2).chain([2 * spatial + 2]);
        let order: Dims = rows.chain(depth).chain([2 * spatial + 1]).collect();
        self.contract(windows.transpose(&order), kernel.slice(&taps), spatial + 1)
    }

    /// `[rows.., depth.., groups]` times `[depth.., groups, columns]`, summed over the depth. There
    /// are `rank` axes of rows and as many of depth.
    fn contract(&mut self, windows: Lazy, kernel: Lazy, rank: usize) -> Lazy {
        let (groups, columns) = (kernel.shape()[rank], kernel.shape()[rank + 1]);
        // Both orders are free, and those of the input make its windows quickest to read.
        let rows = in_memory_order(&windows, 0..rank);
        let depth = in_memory_order(&windows, rank..2 * rank);
        let windows = windows.transpose(&concatenated(&[&rows, &depth, &[2 * rank]]));
        let depth = depth.iter().map(|axis| axis - rank).chain([rank, rank + 1]);
        let kernel = kernel.transpose(&depth.collect::<Dims>());

        let is_depthwise = columns == 1
            && windows.view().is_some_and(|view| view.strides[2 * rank] == 1)
            && Depthwise::suits(kernel.element(), kernel.size() / groups, groups);
        let result = if groups > 1 && columns <= MAX_DEPTHWISE_FEATURES && !is_depthwise {
            self.sum_products(windows, kernel, rank)
        } else {
            self.multiply_windows(windows, kernel, rank, is_depthwise)
        };
        result.transpose(&inverse(&concatenated(&[&rows, &[rank, rank + 1]])))
    }

    /// Contracts by elementwise work, which can run along the groups.
    fn sum_products(&mut self, windows: Lazy, kernel: Lazy, rank: usize) -> Lazy {
        let shape = concatenated(&[windows.shape(), &kernel.shape()[rank + 1..]]);
        let factors = [(windows, 0..=2 * rank), (kernel, rank..=2 * rank + 1)]
            .map(|(x, axes)| x.broadcast(&shape, &axes.collect::<Dims>()));
        let products = self.binary(Binary::Mul, factors);
        // With few rows, as in a kernel's gradient, threads share the depth and add their parts.
        let is_long = |axis: &usize| shape[*axis] >= SHARED_LENGTH;
        let shared =
            (rank..2 * rank - 1).find(is_long).filter(|_| !(0..rank).any(|axis| is_long(&axis)));
        let Some(shared) = shared else {
            return self.reduce(products, Reduction::Sum, &(rank..2 * rank).collect::<Dims>());
        };
        let products = products.transpose(&moving_axis(shape.len(), shared, 0));
        let parts = self.reduce(products, Reduction::Sum, &(rank + 1..2 * rank).collect::<Dims>());
        self.reduce(parts, Reduction::Sum, &[0])
    }

    /// Contracts by a call, whose vectors run along the groups if it `is_depthwise`.
    fn multiply_windows(
        &mut self,
        windows: Lazy,
        kernel: Lazy,
        rank: usize,
        is_depthwise: bool,
    ) -> Lazy {
        let (element, shape) = (windows.element(), windows.nest.extents.clone());
        let (depth, features) = (&shape[rank..2 * rank], picked(kernel.shape(), &[rank, rank + 1]));
        let (lhs, lengths) = (self.view(windows), inserted(&features, 0, depth.iter().product()));
        // Every block of rows reads all of the kernel, so it pays to lay that out for the vectors.
        // They run along its columns, or along the depth if the columns are few.
        let has_dense_depth = lhs.strides[rank..2 * rank].contains(&1);
        let is_thin = features[1] == 1 || (features[1] <= MAX_THIN_FEATURES && has_dense_depth);
        let order = match (is_depthwise, is_thin) {
            (true, _) => [0, 2, 1],
            (false, true) => [1, 2, 0],
            (false, false) => [0, 1, 2],
        };
        let mut matrices = self.reshape(kernel, &lengths).transpose(&order);
        if matrices.view().is_none_or(|view| view.strides[2] != 1) {
            matrices = self.copy(matrices);
        }
        let rhs = self.view(matrices.transpose(&inverse(&order)));
        let layout = ContractionLayout {
            rows: &shape[..rank],
            depth,
            groups: features[0],
            columns: features[1],
            lhs_strides: &lhs.strides,
            rhs_strides: &rhs.strides,
        };
        let inputs = vec![(&lhs).into(), (&rhs).into()];
        let shape = concatenated(&[&shape[..rank], &features]);
        if is_depthwise {
            return self.call_for(Depthwise::new(element, &layout), inputs, element, &shape);
        }
        let task = Contraction::new(element, &layout);
        let shape = inserted(&shape, 0, task.slices());
        let slices = self.call_for(task, inputs, element, &shape);
        self.reduce(slices, Reduction::Sum, &[0])
    }
}
