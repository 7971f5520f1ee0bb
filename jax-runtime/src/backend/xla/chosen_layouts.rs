//! Reads from a compiled program how XLA's partitioner has laid out its results.
//!
//! PJRT tells that only in the optimised `HloModuleProto`, as an `OpSharding` for each result: a
//! grid of tiles with the devices of each. That is turned back into cuts along the axes of a mesh.

use std::cmp::Reverse;

use super::protobuf::Message;
use crate::ArrayType;
use crate::ir::{Layout, Mesh};
use crate::shape::{Dims, picked};

/// For each device, the index of its block along each axis of an array.
struct Tiling {
    counts: Dims,
    indices: Vec<Dims>,
}

/// The layout of each result: one of those that `liked` gives for its position, or else one on
/// the first of `meshes` that can express it, if there is one. `None` if the module does not say.
pub(super) fn of_results(
    module_with_config: &[u8],
    results: &[ArrayType],
    liked: impl Fn(usize) -> Vec<Layout>,
    meshes: &[&'static Mesh],
) -> Option<Vec<Option<Layout>>> {
    let module = Message(module_with_config).all(1)?.pop()?;
    let output = module.all(12)?.pop()?;
    let shardings = if output.numbers(1)? == [TUPLE] { output.all(5)? } else { vec![output] };
    if shardings.len() != results.len() {
        return None;
    }
    let layout = |(position, (sharding, ty)): (usize, (Message<'_>, &ArrayType))| {
        let tiling = Tiling::read(sharding, ty.ndim(), meshes[0].device_count())?;
        let derived = meshes.iter().map(|mesh| tiling.on(mesh));
        let mut layouts = liked(position).into_iter().chain(derived);
        layouts.find(|layout| layout.block_type(ty).is_ok() && tiling.is(layout))
    };
    Some(shardings.into_iter().zip(results).enumerate().map(layout).collect())
}

const TUPLE: usize = 2;
const TILED: usize = 3;

impl Tiling {
    fn read(sharding: Message<'_>, rank: usize, devices: usize) -> Option<Self> {
        let mut indices = vec![Dims::from_elem(0, rank); devices];
        match sharding.numbers(1)?[..] {
            // Field 14 is a newer form, whose type is left unset too.
            [] if sharding.all(14)?.is_empty() => {
                return Some(Self { counts: Dims::from_elem(1, rank), indices });
            }
            [TILED] => {}
            _ => return None,
        }
        // Axes past the array's own hold copies.
        let (grid, mut order) = (sharding.numbers(3)?, sharding.numbers(4)?);
        if order.is_empty() {
            order = transposed_iota(&sharding.numbers(9)?, &sharding.numbers(10)?);
        }
        let counts = grid.get(..rank).filter(|_| order.len() == devices)?.into();
        for (tile, &device) in order.iter().enumerate() {
            *indices.get_mut(device)? = unravelled(tile, &grid)[..rank].into();
        }
        Some(Self { counts, indices })
    }

    /// The only layout on `mesh` that could be this tiling.
    fn on(&self, mesh: &'static Mesh) -> Layout {
        let cut = |axis: usize| {
            let step = |along: &usize| self.indices[mesh.stride(*along)][axis];
            let mut cut = mesh.all_axes();
            cut.retain(|along| mesh.sizes[*along] > 1 && step(along) > 0);
            cut.sort_by_key(|along| Reverse(step(along)));
            cut
        };
        Layout { mesh, cuts: (0..self.counts.len()).map(cut).collect() }
    }

    fn is(&self, Layout { mesh, cuts }: &Layout) -> bool {
        let fits = |(position, indices): (usize, &Dims)| {
            cuts.iter().map(|cut| mesh.index_along(cut, position)).eq(indices.iter().copied())
        };
        cuts.iter().map(|cut| mesh.size_of(cut)).eq(self.counts.iter().copied())
            && self.indices.iter().enumerate().all(fits)
    }
}

fn unravelled(mut position: usize, shape: &[usize]) -> Dims {
    let mut index = Dims::from_slice(shape);
    for (entry, length) in index.iter_mut().zip(shape).rev() {
        (*entry, position) = (position % length, position / length);
    }
    index
}

/// The numbers from 0 in an array of this `shape`, transposed, in row-major order.
fn transposed_iota(shape: &[usize], permutation: &[usize]) -> Vec<usize> {
    let transposed = picked(shape, permutation);
    let stride = |axis: usize| shape[axis + 1..].iter().product::<usize>();
    let number = |position| {
        let index = unravelled(position, &transposed);
        index.iter().zip(permutation).map(|(entry, &axis)| entry * stride(axis)).sum()
    };
    (0..shape.iter().product()).map(number).collect()
}
