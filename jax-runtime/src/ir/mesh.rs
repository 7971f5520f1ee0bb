//! Grids of devices, and how an array is cut up over one.
//!
//! A device is known here only by its position: its row-major index in the grid.

use std::fmt;
use std::ops::Range;

use crate::ArrayType;
use crate::error::{Result, ensure};
use crate::shape::{Dims, joined};

/// A grid with named axes. Meshes are interned, and live as long as the process.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Mesh {
    pub names: Vec<String>,
    pub sizes: Dims,
    /// Equal for meshes of the same devices in the same order.
    pub group: usize,
}

/// Some of the axes of a mesh, one bit for each.
pub(crate) type AxisSet = u64;

pub(crate) fn axis_set(axes: &[usize]) -> AxisSet {
    axes.iter().fold(0, |set, axis| set | 1 << axis)
}

impl Mesh {
    pub fn device_count(&self) -> usize {
        self.sizes.iter().product()
    }

    pub fn all_axes(&self) -> Dims {
        (0..self.sizes.len()).collect()
    }

    pub fn axes_in(&self, set: AxisSet) -> Dims {
        (0..self.sizes.len()).filter(|axis| set >> axis & 1 == 1).collect()
    }

    /// The number of devices along `axes` together.
    pub fn size_of(&self, axes: &[usize]) -> usize {
        axes.iter().map(|&axis| self.sizes[axis]).product()
    }

    /// The difference in position between neighbours along `axis`.
    pub fn stride(&self, axis: usize) -> usize {
        self.sizes[axis + 1..].iter().product()
    }

    /// The row-major index along `axes` of the device at `position`.
    pub fn index_along(&self, axes: &[usize], position: usize) -> usize {
        axes.iter().fold(0, |index, &axis| {
            index * self.sizes[axis] + position / self.stride(axis) % self.sizes[axis]
        })
    }

    /// The sets of positions that differ only along `axes`, each in the order of its indices.
    pub fn lines_along(&self, axes: &[usize]) -> Vec<Vec<usize>> {
        let others = self.axes_in(!axis_set(axes));
        let mut lines = vec![vec![0; self.size_of(axes)]; self.size_of(&others)];
        for position in 0..self.device_count() {
            lines[self.index_along(&others, position)][self.index_along(axes, position)] = position;
        }
        lines
    }

    /// The names of `axes`, for a message.
    pub fn describe(&self, axes: &[usize]) -> String {
        joined(axes.iter().map(|&axis| format!("{:?}", self.names[axis])), ", ")
    }
}

/// Which block of an array each device of a mesh holds.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Layout {
    pub mesh: &'static Mesh,
    /// For each axis of the array, the axes of the mesh that cut it, the coarsest first. None
    /// occurs twice, and along the others the devices hold copies.
    pub cuts: Vec<Dims>,
}

impl Layout {
    pub fn replicated(mesh: &'static Mesh, rank: usize) -> Self {
        Self { mesh, cuts: vec![Dims::new(); rank] }
    }

    /// Whether every device holds the whole array.
    pub fn is_replicated(&self) -> bool {
        self.cuts.iter().all(|cut| self.mesh.size_of(cut) == 1)
    }

    /// The axes of the mesh along which the blocks differ.
    pub fn varying_axes(&self) -> AxisSet {
        self.cuts.iter().fold(0, |set, cut| set | axis_set(cut))
    }

    /// The layout with a new first axis, which `cut` cuts.
    pub fn stacked(&self, cut: &[usize]) -> Self {
        Self { cuts: [&[cut.into()], &self.cuts[..]].concat(), ..*self }
    }

    /// The type of one block of an array.
    pub fn block_type(&self, whole: &ArrayType) -> Result<ArrayType> {
        ensure!(whole.ndim() == self.cuts.len(), "{self} must have an entry for each axis");
        let mut block = whole.clone();
        for (axis, (length, cut)) in block.shape.iter_mut().zip(&self.cuts).enumerate() {
            let (parts, names) = (self.mesh.size_of(cut), || self.mesh.describe(cut));
            ensure!(
                length.is_multiple_of(parts),
                "axis {axis} of {whole} must divide evenly among the {parts} devices along {}",
                names()
            );
            *length /= parts;
        }
        Ok(block)
    }

    /// The type of the array that blocks of one type make up.
    pub fn whole_type(&self, block: &ArrayType) -> Result<ArrayType> {
        ensure!(block.ndim() == self.cuts.len(), "{self} must have an entry for each axis");
        let mut whole = block.clone();
        for (length, cut) in whole.shape.iter_mut().zip(&self.cuts) {
            *length = length.saturating_mul(self.mesh.size_of(cut));
        }
        Ok(whole)
    }

    /// The elements of an array of this `shape` that the device at `position` holds.
    pub fn block_at(&self, shape: &[usize], position: usize) -> Vec<Range<usize>> {
        let range = |(length, cut): (&usize, &Dims)| {
            let length = length / self.mesh.size_of(cut);
            let start = length * self.mesh.index_along(cut, position);
            start..start + length
        };
        shape.iter().zip(&self.cuts).map(range).collect()
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let entry = |cut: &Dims| match cut.len() {
            0 => "..".into(),
            1 => self.mesh.describe(cut),
            _ => format!("[{}]", self.mesh.describe(cut)),
        };
        write!(f, "({})", joined(self.cuts.iter().map(entry), ", "))
    }
}
