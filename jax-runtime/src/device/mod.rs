//! Devices, and which one is the default.

mod discovery;
mod groups;
mod platforms;

use std::cell::Cell;
use std::fmt;
use std::sync::OnceLock;

pub(crate) use groups::mesh_of;
pub use platforms::{devices_of, register_plugin};

use crate::backend::Backend;
use crate::error::Result;
use crate::shape::joined;

/// A processor with its own arrays. It prints as `platform:id`.
///
/// ```
/// assert_eq!(jax::devices_of("cpu")?[0].to_string(), "cpu:0");
/// # Ok::<(), jax::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Device(&'static Opened);

struct Opened {
    platform: String,
    id: usize,
    /// Empty, except in a [group](groups) of several devices.
    members: Vec<Device>,
    backend: Box<dyn Backend>,
}

impl Device {
    /// A device lives as long as the process.
    fn new(platform: &str, id: usize, backend: Box<dyn Backend>) -> Self {
        Self(Box::leak(Box::new(Opened {
            platform: platform.into(),
            id,
            members: Vec::new(),
            backend,
        })))
    }

    /// The name of the device's platform, such as `cpu`, `xla-cpu` or `cuda`.
    pub fn platform(&self) -> &'static str {
        &self.0.platform
    }

    /// The device's position among those of its platform.
    pub fn id(&self) -> usize {
        self.0.id
    }

    /// What the hardware calls itself.
    pub fn description(&self) -> String {
        self.0.backend.description()
    }

    pub(crate) fn backend(self) -> &'static dyn Backend {
        &*self.0.backend
    }

    /// A number that no other device has.
    pub(crate) fn fingerprint(self) -> u64 {
        std::ptr::from_ref(self.0).addr() as u64
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Device {}

impl std::hash::Hash for Device {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.fingerprint().hash(state);
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.0.platform, joined(self.members().iter().map(Self::id), ","))
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// The devices of the default platform.
///
/// # Errors
///
/// As for [`default_device`].
pub fn devices() -> Result<Vec<Device>> {
    devices_of(default_backend()?)
}

/// The name of the default platform.
///
/// # Errors
///
/// As for [`default_device`].
pub fn default_backend() -> Result<&'static str> {
    Ok(default_device()?.platform())
}

thread_local! {
    static SCOPED_DEFAULT: Cell<Option<Device>> = const { Cell::new(None) };
}

/// Where new arrays go, and where a computation runs when no operand is committed to a device.
///
/// Outside [`with_default_device`] it is the first device of the first platform in `JAX_PLATFORMS`,
/// or else of the first of `tpu`, `cuda`, `rocm` and `cpu` that is available.
///
/// # Errors
///
/// If a platform that was asked for has no plugin, or its plugin does not load.
pub fn default_device() -> Result<Device> {
    static PROCESS_DEFAULT: OnceLock<Device> = OnceLock::new();
    if let Some(device) = SCOPED_DEFAULT.get().or_else(|| PROCESS_DEFAULT.get().copied()) {
        return Ok(device);
    }
    let device = platforms::preferred_devices()?[0];
    Ok(*PROCESS_DEFAULT.get_or_init(|| device))
}

/// Runs `body` with `device` as the default, on this thread only.
pub fn with_default_device<T>(device: &Device, body: impl FnOnce() -> T) -> T {
    crate::scoped::with(&SCOPED_DEFAULT, Some(*device), body)
}
