//! Devices, the platforms that provide them, and which one is the default.

use std::cell::Cell;
use std::fmt;
use std::path::PathBuf;
use std::sync::{LazyLock, Mutex, OnceLock, PoisonError};

use crate::backend::cpu::Cpu;
use crate::backend::{Backend, xla};
use crate::error::{Result, error};

const ENGINE: &str = "cpu";
const GPUS: [&str; 2] = ["cuda", "rocm"];
/// The first of these that has a plugin is the default; the engine needs none.
const PREFERENCE: [&str; 4] = ["tpu", "cuda", "rocm", ENGINE];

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
    backend: Box<dyn Backend>,
}

impl Device {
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
        write!(f, "{}:{}", self.0.platform, self.0.id)
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

struct Platform {
    name: String,
    /// `None` for the engine.
    plugin: Option<PathBuf>,
    /// Empty until the platform is first used. Devices then live as long as the process.
    devices: Vec<Device>,
}

static PLATFORMS: LazyLock<Mutex<Result<Vec<Platform>>>> =
    LazyLock::new(|| Mutex::new(initial_platforms()));

fn initial_platforms() -> Result<Vec<Platform>> {
    const VARIABLE: &str = "PJRT_NAMES_AND_LIBRARY_PATHS";
    let mut platforms = vec![Platform { name: ENGINE.into(), plugin: None, devices: Vec::new() }];
    for entry in comma_separated(VARIABLE) {
        let (name, path) = entry.split_once(':').ok_or_else(|| {
            error!(Device, "{VARIABLE} must look like `xla-cpu:/path/to/plugin.so`, got `{entry}`")
        })?;
        add_plugin(&mut platforms, name, path.into()).map_err(|error| error.context(VARIABLE))?;
    }
    Ok(platforms)
}

fn comma_separated(variable: &str) -> Vec<String> {
    let text = std::env::var_os(variable).unwrap_or_default();
    text.to_string_lossy()
        .split(',')
        .map(str::trim)
        .filter(|entry| !entry.is_empty())
        .map(Into::into)
        .collect()
}

fn with_platforms<T>(action: impl FnOnce(&mut Vec<Platform>) -> Result<T>) -> Result<T> {
    let mut platforms = PLATFORMS.lock().unwrap_or_else(PoisonError::into_inner);
    action(platforms.as_mut().map_err(|error| error.clone())?)
}

fn add_plugin(platforms: &mut Vec<Platform>, name: &str, plugin: PathBuf) -> Result<()> {
    let plugin = Some(plugin);
    match platforms.iter_mut().find(|platform| platform.name == name) {
        None => platforms.push(Platform { name: name.into(), plugin, devices: Vec::new() }),
        Some(_) if name == ENGINE => {
            return Err(error!(
                Device,
                "`cpu` is the embedded engine; name XLA's CPU plugin `xla-cpu`"
            ));
        }
        Some(known) if known.devices.is_empty() || known.plugin == plugin => known.plugin = plugin,
        Some(_) => {
            return Err(error!(Device, "platform `{name}` is already running another plugin"));
        }
    }
    Ok(())
}

/// Names the PJRT plugin of a platform. It is loaded when the platform is first used.
///
/// # Errors
///
/// If the platform is `cpu`, or is already running another plugin.
pub fn register_plugin(platform: &str, library: impl Into<PathBuf>) -> Result<()> {
    with_platforms(|platforms| add_plugin(platforms, platform, library.into()))
}

/// The devices of a platform: `cpu`, `xla-cpu`, `cuda`, `rocm`, `tpu`, or `gpu` for either GPU.
///
/// # Errors
///
/// If the platform has no plugin, or its plugin does not load.
pub fn devices_of(platform: &str) -> Result<Vec<Device>> {
    with_platforms(|platforms| {
        let wanted = |name: &str| name == platform || (platform == "gpu" && GPUS.contains(&name));
        let found =
            platforms.iter_mut().find(|candidate| wanted(&candidate.name)).ok_or_else(|| {
                error!(Device, "platform `{platform}` has no plugin. {}", xla::HOW_TO_INSTALL)
            })?;
        if found.devices.is_empty() {
            let backends: Vec<Box<dyn Backend>> = match &found.plugin {
                None => vec![Box::new(Cpu::new()?)],
                Some(plugin) => xla::open(&found.name, plugin)?,
            };
            let open = |(id, backend)| {
                Device(Box::leak(Box::new(Opened { platform: found.name.clone(), id, backend })))
            };
            found.devices = backends.into_iter().enumerate().map(open).collect();
        }
        Ok(found.devices.clone())
    })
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
    let platform = match comma_separated("JAX_PLATFORMS").into_iter().next() {
        Some(platform) => platform,
        None => with_platforms(|platforms| {
            let known = |name: &&str| platforms.iter().any(|platform| platform.name == *name);
            Ok(PREFERENCE.into_iter().find(known).unwrap_or(ENGINE).into())
        })?,
    };
    let device = devices_of(&platform)?[0];
    Ok(*PROCESS_DEFAULT.get_or_init(|| device))
}

/// Runs `body` with `device` as the default, on this thread only.
pub fn with_default_device<T>(device: &Device, body: impl FnOnce() -> T) -> T {
    crate::scoped::with(&SCOPED_DEFAULT, Some(*device), body)
}
