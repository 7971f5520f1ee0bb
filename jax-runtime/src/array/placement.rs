//! Where arrays live, and where a computation on them runs.

use std::sync::Arc;

use super::{Array, Spec, Storage};
use crate::backend::{Buffer, HostBuffer, Shards};
use crate::error::{Result, error};
use crate::ir::Layout;
use crate::tree::{self, Tree};
use crate::{Device, default_device, trace};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Placement {
    pub device: Device,
    /// Whether the user chose the device. Other arrays move to wherever they are needed.
    pub committed: bool,
}

impl Placement {
    /// Committed to `device`.
    pub fn on(device: Device) -> Self {
        Self { device, committed: true }
    }

    /// Computation follows data: it runs on the committed operands' device, or else on the default.
    pub fn of<'a>(operands: impl IntoIterator<Item = &'a Array>) -> Result<Self> {
        let mut chosen = None;
        for operand in operands {
            if let Storage::Buffer { placement: own @ Self { committed: true, .. }, .. } =
                operand.storage
            {
                let (first, second) = (chosen.get_or_insert(own).device, own.device);
                if first != second {
                    return Err(error!(
                        Device,
                        "the operands are committed to different devices, {first} and {second}; \
                         move them to one with `jax::device_put`"
                    ));
                }
            }
        }
        chosen.map_or_else(|| Ok(Self { device: default_device()?, committed: false }), Ok)
    }
}

impl Array {
    /// The data on `device`, copied there if it is elsewhere.
    pub(crate) fn buffer_on(&self, device: Device) -> Result<Buffer> {
        match &self.storage {
            Storage::Buffer { buffer, placement } if placement.device == device => {
                Ok(buffer.clone())
            }
            Storage::Tracer { .. } => Err(trace::escaped(self)),
            _ => device.backend().upload(self.ty(), self.to_host()?),
        }
    }

    /// The data, if it is in this process's memory.
    #[inline]
    pub(crate) fn host_bytes(&self) -> Option<&[u8]> {
        match &self.storage {
            Storage::Scalar { scalar, .. } => Some(scalar.bytes()),
            Storage::Buffer { buffer: Buffer::Host(data), .. } => Some(data.bytes()),
            Storage::Buffer { .. } | Storage::Tracer { .. } => None,
        }
    }

    pub(crate) fn to_host(&self) -> Result<Arc<HostBuffer>> {
        match &self.storage {
            Storage::Scalar { scalar, .. } => HostBuffer::copy_of(scalar.bytes()).map(Arc::new),
            Storage::Buffer { buffer, .. } => buffer.to_host(self.ty()),
            Storage::Tracer { .. } if trace::is_placeholder(self) => Err(trace::escaped(self)),
            Storage::Tracer { .. } => Err(error!(
                Trace,
                "a traced {} has no value to read while its function is being traced; \
                 return it from the function, or print it with `jax::debug::print!`",
                self.ty()
            )),
        }
    }

    /// `None` unless the array is on several devices.
    pub(crate) fn as_shards(&self) -> Option<&Shards> {
        let Storage::Buffer { buffer, .. } = &self.storage else { return None };
        Shards::of(buffer)
    }

    /// The same data with another placement.
    pub(crate) fn placed(&self, placement: Placement) -> Result<Self> {
        let buffer = self.buffer_on(placement.device)?;
        Ok(Self { spec: self.spec.clone(), storage: Storage::Buffer { buffer, placement } })
    }

    /// The same data, committed where `other` is and sharded as it is. `other` has the same shape.
    #[cfg(feature = "io")]
    pub(crate) fn placed_like(self, other: &Self) -> Result<Self> {
        match (&other.storage, other.as_shards()) {
            (_, Some(shards)) => {
                Self::in_blocks(self.spec.clone(), &self.to_host()?, shards.layout.clone())
            }
            (Storage::Buffer { placement, .. }, _) if placement.committed => {
                self.placed(*placement)
            }
            _ => Ok(self),
        }
    }

    /// Host data, in blocks on the several devices of a mesh.
    pub(crate) fn in_blocks(spec: Spec, data: &Arc<HostBuffer>, layout: Layout) -> Result<Self> {
        let placement = Placement::on(Device::of_mesh(layout.mesh));
        let devices = placement.device.members().iter().map(|device| device.backend() as _);
        let buffer = Shards::upload(layout, devices, &spec.ty, data)?;
        Ok(Self { spec, storage: Storage::Buffer { buffer, placement } })
    }

    /// Waits until the array has been computed.
    ///
    /// # Errors
    ///
    /// If the computation failed, or the array is a value in a trace.
    pub fn block_until_ready(&self) -> Result<&Self> {
        match &self.storage {
            Storage::Buffer { buffer, .. } => buffer.wait()?,
            Storage::Scalar { .. } => {}
            Storage::Tracer { .. } => drop(self.to_host()?),
        }
        Ok(self)
    }
}

/// Waits until every array of a tree has been computed, and returns the tree.
///
/// ```
/// let x = jax::array![1, 2];
/// let (doubled, total) = jax::block_until_ready((&x * 2, x.sum(..)))?;
/// jax::block_until_ready(&[doubled, total])?;
/// # Ok::<(), jax::Error>(())
/// ```
///
/// # Errors
///
/// If a computation failed, or an array is a value in a trace.
pub fn block_until_ready<T: Tree>(tree: T) -> Result<T> {
    tree::leaves(&tree).into_iter().try_for_each(|leaf| leaf.block_until_ready().map(drop))?;
    Ok(tree)
}
