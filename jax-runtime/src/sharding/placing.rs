//! Puts arrays on devices and meshes, and tells where they are.

use std::ops::Range;

use super::{Mesh, PartitionSpec, Sharding, maps};
use crate::array::{Placement, Spec, Storage};
use crate::backend::Shards;
use crate::error::{OrRaise, Result, catch, error};
use crate::ir::{Layout, Op};
use crate::jit::bind;
use crate::tree::{self, Tree};
use crate::{Array, Device, trace};

/// The part of an array that one device holds.
#[derive(Clone, Debug)]
pub struct Shard {
    /// The device.
    pub device: Device,
    /// The elements of the whole array, along each axis.
    pub index: Vec<Range<usize>>,
    /// Those elements, committed to the device. They are not a copy.
    pub data: Array,
}

impl Array {
    /// Where the elements are, or `None` for a value in a trace. An array that was put on a mesh of
    /// one device is simply on that device.
    ///
    /// ```
    /// use jax::sharding::Sharding;
    /// assert_eq!(jax::array![1, 2].sharding(), Some(Sharding::Single(jax::default_device()?)));
    /// # Ok::<(), jax::Error>(())
    /// ```
    pub fn sharding(&self) -> Option<Sharding> {
        match self.as_shards() {
            Some(Shards { layout, .. }) => {
                Some(Mesh(layout.mesh).sharding(PartitionSpec::of(layout)))
            }
            None => self.device().map(Sharding::Single),
        }
    }

    /// What each device holds, in the order of the mesh.
    ///
    /// ```
    /// let shards = jax::array![[1, 2, 3]].shards()?;
    /// assert_eq!(shards[0].index, [0..1, 0..3]);
    /// # Ok::<(), jax::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the array is a value in a trace.
    pub fn shards(&self) -> Result<Vec<Shard>> {
        let Some(Shards { layout, blocks }) = self.as_shards() else {
            let device =
                self.device().ok_or_else(|| error!(Trace, "a traced value has no shards"))?;
            let index = self.shape().iter().map(|&length| 0..length).collect();
            return Ok(vec![Shard { device, index, data: self.to_device(device)? }]);
        };
        let spec = Spec { ty: layout.block_type(self.ty())?, ..self.spec };
        let shard = |(position, device): (usize, Device)| {
            let (buffer, placement) = (blocks[position].clone(), Placement::on(device));
            let data = Array { spec: spec.clone(), storage: Storage::Buffer { buffer, placement } };
            Shard { device, index: layout.block_at(self.shape(), position), data }
        };
        Ok(Mesh(layout.mesh).devices().into_iter().enumerate().map(shard).collect())
    }

    /// The same elements, committed to the devices of a mesh.
    pub(super) fn laid_out(&self, layout: Layout) -> Result<Self> {
        layout.block_type(self.ty())?;
        let placement = Placement::on(Device::of_mesh(layout.mesh));
        match self.as_shards().map(|shards| &shards.layout) {
            _ if !placement.device.is_group() => self.placed(placement),
            Some(own) if *own == layout => Ok(self.clone()),
            Some(own)
                if own.mesh.group == layout.mesh.group
                    && self.size() > 0
                    && !trace::is_active() =>
            {
                catch(|| bind(Op::Constrain(layout), &[self]))
            }
            _ => Self::in_blocks(self.spec.clone(), &self.to_host()?, layout),
        }
    }
}

/// Copies every array of a tree to a [`Device`] or a [`Sharding`], and commits the copies to it:
/// what is computed from them runs there.
///
/// ```
/// let cpu = jax::devices_of("cpu")?[0];
/// let x = jax::device_put(&jax::array![1, 2], &cpu)?;
/// assert_eq!((x + 1).device(), Some(cpu));
/// # Ok::<(), jax::Error>(())
/// ```
///
/// # Errors
///
/// If a device has too little memory, an array is a value in a trace, or the partition spec does
/// not cut an array into equal blocks.
pub fn device_put<T: Tree + ?Sized>(
    tree: &T,
    place: &(impl Into<Sharding> + Clone),
) -> Result<T::Owned> {
    let place = place.clone().into();
    let leaves: Result<Vec<_>> = tree::leaves(tree).into_iter().map(|x| put(x, &place)).collect();
    Ok(tree::with_leaves(tree, leaves?))
}

fn put(x: &Array, place: &Sharding) -> Result<Array> {
    if x.is_tracer() && trace::is_active() {
        return Err(error!(
            Trace,
            "a traced value has no device; call `device_put` on the arguments, or use \
             `with_sharding_constraint`"
        ));
    }
    match place {
        Sharding::Single(device) => x.placed(Placement::on(*device)),
        Sharding::Named(mesh, spec) => x.laid_out(spec.layout(*mesh, x.ty())?),
    }
}

/// Returns `tree`, and tells XLA's partitioner how each of its arrays, and their derivatives, are
/// to be laid out at this point of a program. The program then runs on the sharding's devices.
///
/// ```
/// use jax::prelude::*;
/// use jax::sharding::{Mesh, with_sharding_constraint};
///
/// #[jit]
/// fn outer(x: &Array, mesh: Mesh) -> Array {
///     with_sharding_constraint(jnp::outer(x, x), mesh.sharding((.., "model")))
/// }
///
/// let mesh = Mesh::new([("model", 1)])?;
/// assert_eq!(outer(&array![1, 2], mesh).to_string(), "[[1 2]\n [2 4]]");
/// # Ok::<(), jax::Error>(())
/// ```
///
/// # Panics
///
/// If the partition spec does not cut an array into equal blocks, or inside a
/// [`shard_map`](super::shard_map).
#[track_caller]
pub fn with_sharding_constraint<T: Tree>(tree: T, sharding: impl Into<Sharding>) -> T::Owned {
    let (sharding, mut leaves) = (sharding.into(), Vec::new());
    for leaf in tree::leaves(&tree) {
        leaves.push(
            constrain(leaf, &sharding)
                .map_err(|e| e.context("with_sharding_constraint"))
                .or_raise(),
        );
    }
    tree::with_leaves(&tree, leaves)
}

#[track_caller]
fn constrain(x: &Array, sharding: &Sharding) -> Result<Array> {
    maps::ensure_outside()?;
    if !trace::is_active() {
        return put(x, sharding);
    }
    let layout = match sharding {
        Sharding::Single(device) => Layout::replicated(Mesh::of(&[*device], [])?.0, x.ndim()),
        Sharding::Named(mesh, spec) => spec.layout(*mesh, x.ty())?,
    };
    Ok(trace::emit(Op::Constrain(layout), &[x])?.remove(0))
}
