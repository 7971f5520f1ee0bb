//! Meshes, and the description of where an array is.

use std::fmt;

use super::PartitionSpec;
use crate::error::{Result, ensure, error};
use crate::ir::{self, AxisSet};
use crate::shape::{Dims, joined};
use crate::{Device, device};

/// Devices of one platform, in a grid with named axes.
///
/// ```
/// let mesh = jax::sharding::Mesh::new([("data", 1), ("model", 1)])?;
/// assert_eq!(mesh.axes(), [("data", 1), ("model", 1)]);
/// assert_eq!(mesh.devices(), jax::devices()?[..1]);
/// # Ok::<(), jax::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Mesh(pub(super) &'static ir::Mesh);

impl Mesh {
    /// A mesh of the first devices of the default platform. Each axis has a name and a size.
    ///
    /// # Errors
    ///
    /// If the platform has too few devices, or as for [`Self::of`].
    pub fn new<'a>(axes: impl IntoIterator<Item = (&'a str, usize)>) -> Result<Self> {
        Self::first_of(&crate::devices()?, &Vec::from_iter(axes))
    }

    /// A mesh of exactly these devices, in row-major order.
    ///
    /// # Errors
    ///
    /// Unless the devices are distinct, of one platform and as many as the sizes multiply to, and
    /// the names are distinct and at most 64.
    pub fn of<'a>(
        devices: &[Device],
        axes: impl IntoIterator<Item = (&'a str, usize)>,
    ) -> Result<Self> {
        Self::checked(devices, &Vec::from_iter(axes)).map_err(|error| error.context("mesh"))
    }

    pub(super) fn first_of(devices: &[Device], axes: &[(&str, usize)]) -> Result<Self> {
        Self::of(&devices[..device_count(axes).min(devices.len())], axes.iter().copied())
    }

    fn checked(devices: &[Device], axes: &[(&str, usize)]) -> Result<Self> {
        let (most, count) = (AxisSet::BITS as usize, device_count(axes));
        ensure!(axes.len() <= most, "there may be at most {most} axes, got {}", axes.len());
        for (position, (name, size)) in axes.iter().enumerate() {
            ensure!(*size > 0, "axis {name:?} must have at least one device");
            let is_new = axes[..position].iter().all(|(other, _)| other != name);
            ensure!(is_new, "axis {name:?} must be named only once");
        }
        let advice = match devices.first().map(Device::platform) {
            Some("cpu") if count > 1 => {
                return Err(error!(
                    Device,
                    "the embedded engine is one device, not {count}; for several on a CPU, use XLA \
                     with JAX_PLATFORMS=xla-cpu and JAX_NUM_CPU_DEVICES={count}"
                ));
            }
            Some("xla-cpu") if count > devices.len() => {
                "; JAX_NUM_CPU_DEVICES sets how many there are"
            }
            _ => "",
        };
        if devices.len() != count {
            return Err(error!(
                Device,
                "axes {axes:?} need {count} devices, got {}{advice}",
                devices.len()
            ));
        }
        let (names, sizes): (_, Dims) =
            axes.iter().map(|&(name, size)| (name.to_owned(), size)).unzip();
        device::mesh_of(devices, names, sizes).map(Self)
    }

    /// The name and size of each axis.
    pub fn axes(&self) -> Vec<(&'static str, usize)> {
        self.0.names.iter().map(String::as_str).zip(self.0.sizes.iter().copied()).collect()
    }

    /// The devices, in row-major order.
    pub fn devices(&self) -> Vec<Device> {
        Device::of_mesh(self.0).members().into()
    }

    /// The sharding that cuts an array over this mesh as `spec` says.
    pub fn sharding(&self, spec: impl Into<PartitionSpec>) -> Sharding {
        Sharding::Named(*self, spec.into())
    }

    /// The numbers of the axes with these names.
    pub(super) fn resolve(&self, names: &[String]) -> Result<Dims> {
        let number = |(position, name): (usize, &String)| {
            ensure!(!names[..position].contains(name), "axis {name:?} must be named only once");
            let number = self.0.names.iter().position(|own| own == name);
            number.ok_or_else(|| error!(Type, "{self} has no axis {name:?}"))
        };
        names.iter().enumerate().map(number).collect()
    }
}

fn device_count(axes: &[(&str, usize)]) -> usize {
    axes.iter().fold(1, |count, (_, size)| size.saturating_mul(count))
}

impl fmt::Display for Mesh {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let axes = self.axes().into_iter().map(|(name, size)| format!("{name:?}: {size}"));
        write!(f, "mesh({}) of {}", joined(axes, ", "), Device::of_mesh(self.0))
    }
}

impl fmt::Debug for Mesh {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Where the elements of an array are.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Sharding {
    /// All on one device.
    Single(Device),
    /// In blocks on the devices of a mesh.
    Named(Mesh, PartitionSpec),
}

impl fmt::Display for Sharding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Single(device) => device.fmt(f),
            Self::Named(mesh, spec) => write!(f, "{spec} on {mesh}"),
        }
    }
}

impl From<Device> for Sharding {
    fn from(device: Device) -> Self {
        Self::Single(device)
    }
}

impl From<&Sharding> for Sharding {
    fn from(sharding: &Sharding) -> Self {
        sharding.clone()
    }
}
