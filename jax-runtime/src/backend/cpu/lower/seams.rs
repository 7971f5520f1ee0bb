//! Fuses through concatenations and pads, by applying their consumers to one patch at a time.
//!
//! Each patch becomes a nest of its own, so a patchwork is stored as soon as its patches would be
//! too many, or would cut another operand into parts that are too small or too thin.

use jax_kernels::ElementType;
use jax_kernels::vector::Reduction;

use super::{Form, Lowering, MAX_TERMS, exactly, names};
use crate::ArrayType;
use crate::backend::cpu::lazy::{Lazy, all_of};
use crate::backend::cpu::patchwork::{Patch, Patchwork, Region, common_regions, lengths};
use crate::error::Result;
use crate::ir::{Equation, Op, Span, Value};
use crate::shape::{other_axes, without};

/// Enough for a periodic stencil in three dimensions.
const MAX_PATCHES: usize = 32;
/// With fewer elements than this for each patch, entering the nests costs more than a copy.
const FEWEST_ELEMENTS: usize = 512;
/// A patch with shorter rows than this leaves most of a vector empty.
const SHORTEST_ROW: usize = 8;
/// At most one element in this many may be in such a patch.
const THIN_SHARE: usize = 8;

/// Whether nests over these regions, which cover `shape`, are about as fast as one over all of it.
fn are_worthwhile(regions: &[Region], shape: &[usize]) -> bool {
    let size: usize = shape.iter().product();
    let last = shape.iter().rposition(|&length| length > 1);
    let is_thin = |region: &&Region| {
        last.is_some_and(|axis| region[axis].length < SHORTEST_ROW.min(shape[axis]))
    };
    let thin =
        regions.iter().filter(is_thin).map(|region| lengths(region).iter().product::<usize>());
    regions.len() <= MAX_PATCHES.min(size / FEWEST_ELEMENTS).max(1)
        && thin.sum::<usize>() <= size / THIN_SHARE
}

impl Lowering<'_> {
    /// Keeps a patchwork for its consumers if that may pay, and otherwise stores it.
    pub(super) fn form_of(&mut self, mut x: Patchwork, consumers: u32) -> Form {
        if x.patches.len() == 1 {
            return Form::Whole(x.patches.remove(0).lazy);
        }
        let is_few = x.patches.len() <= MAX_PATCHES.min(x.size() / FEWEST_ELEMENTS);
        if is_few && (consumers <= 1 || x.lazies().all(Lazy::is_cheap)) {
            Form::Patched(x)
        } else {
            Form::Whole(self.assemble(x))
        }
    }

    /// The result of an equation that makes seams or carries them along, if it is one.
    pub(super) fn with_seams(&mut self, equation: &Equation) -> Result<Option<Patchwork>> {
        let (op, inputs) = (&equation.op, &equation.inputs[..]);
        let makes_seams = matches!(op, Op::Concatenate { .. } | Op::Pad(_));
        let first = inputs.iter().find_map(|&input| self.patched(input));
        let (true, &[output]) = (makes_seams || first.is_some(), &equation.outputs[..]) else {
            return Ok(None);
        };
        let ty = self.graph.ty(output);
        Ok(Some(match (op, first) {
            _ if ty.size() == 0 => return Ok(None),
            (Op::Concatenate { axis }, _) => {
                Patchwork::concatenate(self.patchworks(inputs), *axis, &ty.shape)
            }
            (Op::Pad(padding), _) => {
                let [value] = exactly(self.peek(&inputs[1..]));
                let x = self.patchworks(inputs).swap_remove(0);
                self.pad(x, value, padding, &ty.shape)
            }
            (Op::Broadcast { shape, axes }, _) => self.patchwork(inputs).broadcast(shape, axes),
            (Op::Transpose(permutation), _) => self.patchwork(inputs).transpose(permutation),
            (Op::Slice(spans), _) => self.patchwork(inputs).slice(spans),
            (Op::Reverse(axes), _) => self.patchwork(inputs).reverse(axes),
            (Op::Reshape(shape), Some(x)) if let Some(seams) = x.seams_in(shape) => {
                let x = self.patchwork(inputs);
                x.with_seams_at(shape, &seams, |x, shape| self.reshape(x, shape))
            }
            (Op::Reduce { reducer, axes }, Some(x)) if let Some(cells) = cells(x, axes) => {
                let x = self.patchwork(inputs);
                self.reduce_patches(&x, names::reduction(*reducer), axes, &cells)
            }
            _ if op.is_elementwise() => self.elementwise(op, inputs, ty)?,
            _ => return Ok(None),
        }))
    }

    fn patched(&self, value: Value) -> Option<&Patchwork> {
        match &self.values[value.index()] {
            Some(Form::Patched(x)) => Some(x),
            _ => None,
        }
    }

    fn peek_patchworks(&self, inputs: &[Value]) -> Vec<Patchwork> {
        let patchwork = |input: &Value| match self.values[input.index()].clone() {
            Some(Form::Whole(x)) => x.into(),
            Some(Form::Patched(x)) => x,
            None => unreachable!("it is defined"),
        };
        inputs.iter().map(patchwork).collect()
    }

    /// The operands of one consumer, with their seams.
    fn patchworks(&mut self, inputs: &[Value]) -> Vec<Patchwork> {
        let operands = self.peek_patchworks(inputs);
        self.release(inputs);
        operands
    }

    fn patchwork(&mut self, only: &[Value]) -> Patchwork {
        self.patchworks(only).swap_remove(0)
    }

    fn elementwise(&mut self, op: &Op, inputs: &[Value], ty: &ArrayType) -> Result<Patchwork> {
        let longest = |x: &Patchwork| x.lazies().map(|x| x.nest.terms.len()).fold(0, usize::max);
        let (operands, regions) = loop {
            let operands = self.peek_patchworks(inputs);
            let regions = common_regions(&operands);
            let terms: usize = operands.iter().map(longest).sum();
            // Thin patches must be stored in the end anyway. They do harm only by cutting an array.
            let is_cut = |x: &Patchwork| {
                x.patches.len() < regions.len() && x.lazies().any(|x| x.varying_axes() != 0)
            };
            let cuts_nothing = regions.len() <= MAX_PATCHES && !operands.iter().any(is_cut);
            let pays = cuts_nothing || are_worthwhile(&regions, &ty.shape);
            let patched = inputs.iter().filter_map(|&input| Some((input, self.patched(input)?)));
            match patched.max_by_key(|(_, x)| (x.patches.len(), longest(x))) {
                Some((input, _)) if terms >= MAX_TERMS || !pays => {
                    self.make_whole(input);
                }
                _ => break (operands, regions),
            }
        };
        self.release(inputs);
        let patch = |region: &Region| {
            let parts = operands.iter().map(|x| x.slice(region).patches.remove(0).lazy).collect();
            Ok(Patch::new(region, self.single_result(op, parts, &ty.with_shape(&lengths(region)))?))
        };
        Ok(Patchwork::new(&ty.shape, regions.iter().map(patch).collect::<Result<Vec<_>>>()?))
    }

    /// Reduces each patch within each cell, and combines the results.
    fn reduce_patches(
        &mut self,
        x: &Patchwork,
        reduction: Reduction,
        axes: &[usize],
        cells: &[Region],
    ) -> Patchwork {
        let element = x.element();
        let wide = if element.is_half() { ElementType::F32 } else { element };
        let patch = |cell: &Region| {
            let parts = x.slice(cell).patches.into_iter();
            let parts: Vec<_> =
                parts.map(|part| self.reduce(part.lazy.convert(wide), reduction, axes)).collect();
            let total = parts.into_iter().reduce(|a, b| self.binary(reduction.operation(), [a, b]));
            let kept: Region =
                other_axes(cell.len(), axes).iter().map(|&axis| cell[axis]).collect();
            Patch::new(&kept, total.expect("a cell is not empty").convert(element))
        };
        Patchwork::new(&without(&x.shape, axes), cells.iter().map(patch))
    }
}

/// Regions that span the reduced `axes` and cross no seam on the others, if they are worthwhile.
fn cells(x: &Patchwork, axes: &[usize]) -> Option<Vec<Region>> {
    let mut cells = vec![all_of(&x.shape)];
    for axis in other_axes(x.shape.len(), axes) {
        let mut cuts: Vec<_> = x.patches.iter().map(|patch| patch.start[axis]).collect();
        cuts.push(x.shape[axis]);
        cuts.sort_unstable();
        cuts.dedup();
        let cut = |cell: &Region, ends: &[usize]| {
            let mut part = cell.clone();
            part[axis] = Span::contiguous(ends[0], ends[1] - ends[0]);
            part
        };
        let parts = cuts.windows(2).flat_map(|ends| cells.iter().map(move |cell| cut(cell, ends)));
        cells = Some(parts.collect::<Vec<_>>()).filter(|cells| cells.len() <= MAX_PATCHES)?;
    }
    let regions: Vec<_> = x.patches.iter().map(Patch::region).collect();
    are_worthwhile(&regions, &x.shape).then_some(cells)
}
