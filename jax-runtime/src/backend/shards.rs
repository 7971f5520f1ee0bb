//! An array in blocks on the devices of a mesh, and its way to and from the host.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Backend, Buffer, DeviceBuffer, HostBuffer};
use crate::ArrayType;
use crate::error::Result;
use crate::ir::Layout;

pub(crate) struct Shards {
    pub layout: Layout,
    /// One for each position in the mesh, on that device and of the layout's block type.
    pub blocks: Vec<Buffer>,
}

impl Shards {
    /// Cuts up row-major host data, and gives each of the mesh's `devices` its block.
    pub fn upload<'a>(
        layout: Layout,
        devices: impl Iterator<Item = &'a dyn Backend>,
        ty: &ArrayType,
        data: &Arc<HostBuffer>,
    ) -> Result<Buffer> {
        let (block_type, mut blocks) = (layout.block_type(ty)?, Vec::new());
        let mut cut = FxHashMap::default();
        if block_type == *ty {
            cut.insert(layout.block_at(&ty.shape, 0), data.clone());
        }
        for (position, device) in devices.enumerate() {
            let ranges = layout.block_at(&ty.shape, position);
            if !cut.contains_key(&ranges) {
                let mut block = HostBuffer::to_be_filled(block_type.bytes())?;
                for (inside, outside) in runs(ty, &ranges) {
                    block.bytes_mut()[inside].copy_from_slice(&data.bytes()[outside]);
                }
                cut.insert(ranges.clone(), Arc::new(block));
            }
            blocks.push(device.upload(&block_type, cut[&ranges].clone())?);
        }
        Ok(Self { layout, blocks }.into())
    }

    /// `None` for a buffer on one device.
    pub fn of(buffer: &Buffer) -> Option<&Self> {
        let Buffer::Device(buffer) = buffer else { return None };
        (&**buffer as &dyn Any).downcast_ref()
    }
}

impl From<Shards> for Buffer {
    fn from(shards: Shards) -> Self {
        Self::Device(Arc::new(shards))
    }
}

impl DeviceBuffer for Shards {
    fn wait(&self) -> Result<()> {
        self.blocks.iter().try_for_each(Buffer::wait)
    }

    fn download(&self, ty: &ArrayType) -> Result<HostBuffer> {
        self.wait()?;
        let (mesh, block_type) = (self.layout.mesh, self.layout.block_type(ty)?);
        let mut whole = HostBuffer::to_be_filled(ty.bytes())?;
        // The other lines hold copies of the blocks on this one.
        for &position in &mesh.lines_along(&mesh.axes_in(self.layout.varying_axes()))[0] {
            let block = self.blocks[position].to_host(&block_type)?;
            for (inside, outside) in runs(ty, &self.layout.block_at(&ty.shape, position)) {
                whole.bytes_mut()[outside].copy_from_slice(&block.bytes()[inside]);
            }
        }
        Ok(whole)
    }
}

/// The stretches of bytes that a block is made of: where each is in it, and in the whole array.
fn runs(
    ty: &ArrayType,
    block: &[Range<usize>],
) -> impl Iterator<Item = (Range<usize>, Range<usize>)> {
    let shape = ty.shape();
    let last_cut = (0..shape.len()).rfind(|&axis| block[axis].len() < shape[axis]).unwrap_or(0);
    let size = |ranges: &[Range<usize>]| ranges.iter().map(Range::len).product::<usize>();
    let length = size(&block[last_cut..]) * ty.dtype.size();
    let count = if length == 0 { 0 } else { size(&block[..last_cut]) };
    (0..count).map(move |run| {
        let (mut rest, mut start, mut stride) = (run, 0, ty.dtype.size());
        for (axis, range) in block.iter().enumerate().rev() {
            let steps = if axis < last_cut { range.len() } else { 1 };
            start += (range.start + rest % steps) * stride;
            (rest, stride) = (rest / steps, stride * shape[axis]);
        }
        (run * length..(run + 1) * length, start..start + length)
    })
}
