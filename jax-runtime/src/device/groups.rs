//! The devices of a mesh as one [`Device`], so that placing, caching and running need no second path.
//!
//! Users never hold a group of several devices. A group of one is that device itself. Groups and
//! meshes are interned, and live as long as the process.

use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Device, Opened};
use crate::backend::xla;
use crate::error::{Result, error};
use crate::ir::{Graph, Mesh};
use crate::shape::Dims;

#[derive(Default)]
struct Registry {
    groups: Vec<Device>,
    numbers: FxHashMap<Vec<Device>, usize>,
    meshes: FxHashSet<&'static Mesh>,
}

impl Registry {
    fn lock() -> MutexGuard<'static, Self> {
        static REGISTRY: LazyLock<Mutex<Registry>> = LazyLock::new(Mutex::default);
        REGISTRY.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn intern(&mut self, mesh: Mesh) -> &'static Mesh {
        let mesh = self.meshes.get(&mesh).copied().unwrap_or_else(|| Box::leak(Box::new(mesh)));
        self.meshes.insert(mesh);
        mesh
    }

    fn number_of(&mut self, members: &[Device]) -> Result<usize> {
        if let Some(&number) = self.numbers.get(members) {
            return Ok(number);
        }
        let (first, number) = (members[0], self.groups.len());
        for (position, device) in members.iter().enumerate() {
            if device.platform() != first.platform() {
                return Err(error!(
                    Device,
                    "the devices must be of one platform, got {first} and {device}"
                ));
            }
            if members[..position].contains(device) {
                return Err(error!(Device, "{device} must occur only once"));
            }
        }
        let group = if members.len() == 1 {
            first
        } else {
            let sizes = Dims::from_elem(members.len(), 1);
            let flat = self.intern(Mesh { names: vec!["devices".into()], sizes, group: number });
            let backend = xla::join(&Vec::from_iter(members.iter().map(|x| x.backend())), flat)?;
            let (platform, members) = (first.platform().into(), members.into());
            Device(Box::leak(Box::new(Opened { platform, id: first.id(), members, backend })))
        };
        self.groups.push(group);
        self.numbers.insert(members.into(), number);
        Ok(number)
    }
}

/// The mesh of `members`, of which there are as many as `sizes` multiply to, and at least one.
pub(crate) fn mesh_of(
    members: &[Device],
    names: Vec<String>,
    sizes: Dims,
) -> Result<&'static Mesh> {
    let mut registry = Registry::lock();
    let group = registry.number_of(members)?;
    Ok(registry.intern(Mesh { names, sizes, group }))
}

impl Device {
    pub(crate) fn of_mesh(mesh: &Mesh) -> Self {
        Registry::lock().groups[mesh.group]
    }

    /// The group that `graph` has to run on, if it names a mesh.
    pub(crate) fn named_by(graph: &Graph) -> Result<Option<Self>> {
        let mut groups = graph.meshes().into_iter().map(Self::of_mesh);
        let Some(first) = groups.next() else { return Ok(None) };
        match groups.find(|&other| other != first) {
            None => Ok(Some(first)),
            Some(other) => Err(error!(
                Device,
                "the meshes of one program must have the same devices in the same order, got \
                 {first} and {other}"
            )),
        }
    }

    pub(crate) fn is_group(self) -> bool {
        !self.0.members.is_empty()
    }

    /// The devices in the order of their positions.
    pub(crate) fn members(&self) -> &[Self] {
        if self.is_group() { &self.0.members } else { std::slice::from_ref(self) }
    }
}
