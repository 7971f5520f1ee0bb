//! The platforms, the plugin that each has been given, and the order of preference among them.

use std::collections::BTreeMap;
use std::path::{self, PathBuf};
use std::sync::{LazyLock, Mutex, PoisonError};

use super::{Device, discovery};
use crate::backend::cpu::Cpu;
use crate::backend::{Backend, xla};
use crate::config;
use crate::error::{Result, error};

const ENGINE: &str = "cpu";
const ANY_GPU: &str = "gpu";
const GPUS: [&str; 2] = ["cuda", "rocm"];
/// The first of these that starts is the default, and the engine if none does.
const ACCELERATORS: [&str; 3] = ["tpu", "cuda", "rocm"];

#[derive(Default)]
struct Platforms {
    /// The plugins that the user asked for, by platform.
    named: BTreeMap<String, PathBuf>,
    running: BTreeMap<String, Running>,
}

struct Running {
    /// `None` for the engine.
    plugin: Option<PathBuf>,
    devices: Vec<Device>,
}

fn with_platforms<T>(action: impl FnOnce(&mut Platforms) -> Result<T>) -> Result<T> {
    static PLATFORMS: LazyLock<Mutex<Result<Platforms>>> =
        LazyLock::new(|| Mutex::new(Platforms::from_environment()));
    let mut platforms = PLATFORMS.lock().unwrap_or_else(PoisonError::into_inner);
    action(platforms.as_mut().map_err(|error| error.clone())?)
}

impl Platforms {
    fn from_environment() -> Result<Self> {
        const VARIABLE: &str = "PJRT_NAMES_AND_LIBRARY_PATHS";
        let mut platforms = Self::default();
        for entry in comma_separated(VARIABLE) {
            let (name, path) = entry.split_once(':').ok_or_else(|| {
                error!(
                    Device,
                    "{VARIABLE} must look like `xla-cpu:/path/to/plugin.so`, got `{entry}`"
                )
            })?;
            platforms
                .name(name.trim(), path.trim().into())
                .map_err(|error| error.context(VARIABLE))?;
        }
        Ok(platforms)
    }

    fn name(&mut self, platform: &str, plugin: PathBuf) -> Result<()> {
        if platform == ENGINE {
            return Err(error!(
                Device,
                "`cpu` is the embedded engine; name XLA's CPU plugin `xla-cpu`"
            ));
        }
        if platform == ANY_GPU {
            return Err(error!(
                Device,
                "`gpu` is either GPU platform; name its plugin `cuda` or `rocm`"
            ));
        }
        // Whoever writes a bare name expects a search, not whatever the working directory holds.
        if plugin.parent().is_none_or(|folder| folder.as_os_str().is_empty()) {
            let name = plugin.display();
            return Err(error!(
                Device,
                "the {platform} plugin needs a path with a folder, got `{name}`"
            ));
        }
        let plugin = path::absolute(plugin).map_err(|cause| error!(Device, "{cause}"))?;
        if self.running.get(platform).is_some_and(|known| known.plugin.as_ref() != Some(&plugin)) {
            return Err(error!(Device, "platform `{platform}` is already running another plugin"));
        }
        self.named.insert(platform.into(), plugin);
        Ok(())
    }

    /// The devices of a platform, or `None` if it has no plugin.
    fn start(&mut self, platform: &str) -> Result<Option<Vec<Device>>> {
        if let Some(running) = self.running.get(platform) {
            return Ok(Some(running.devices.clone()));
        }
        let plugin = self.named.get(platform).cloned().or_else(|| discovery::find(platform));
        let backends: Vec<Box<dyn Backend>> = match &plugin {
            Some(plugin) => xla::open(platform, plugin)?,
            None if platform == ENGINE => vec![Box::new(Cpu::new()?)],
            None => return Ok(None),
        };
        let devices: Vec<_> =
            (0..).zip(backends).map(|(id, backend)| Device::new(platform, id, backend)).collect();
        self.running.insert(platform.into(), Running { plugin, devices: devices.clone() });
        Ok(Some(devices))
    }
}

fn comma_separated(variable: &str) -> Vec<String> {
    let text = std::env::var_os(variable).unwrap_or_default();
    let text = text.to_string_lossy();
    text.split(',').map(str::trim).filter(|entry| !entry.is_empty()).map(Into::into).collect()
}

/// Names the PJRT plugin of a platform. It is loaded when the platform is first used.
///
/// # Errors
///
/// If the platform is `cpu` or `gpu`, is already running another plugin, or the path has no folder.
pub fn register_plugin(platform: &str, library: impl Into<PathBuf>) -> Result<()> {
    with_platforms(|platforms| platforms.name(platform, library.into()))
}

/// The devices of a platform: `cpu`, `xla-cpu`, `cuda`, `rocm`, `tpu`, or `gpu` for either GPU.
///
/// # Errors
///
/// If the platform has no plugin, or its plugin does not start.
pub fn devices_of(platform: &str) -> Result<Vec<Device>> {
    let candidates = if platform == ANY_GPU { &GPUS[..] } else { &[platform] };
    with_platforms(|platforms| {
        let started = candidates.iter().find_map(|name| platforms.start(name).transpose());
        started.unwrap_or_else(|| {
            Err(error!(Device, "platform `{platform}` has no plugin. {}", xla::HOW_TO_INSTALL))
        })
    })
}

/// The devices of the first platform in `JAX_PLATFORMS`, or else of the best one that starts.
pub(super) fn preferred_devices() -> Result<Vec<Device>> {
    if let Some(platform) = comma_separated("JAX_PLATFORMS").first() {
        return devices_of(platform);
    }
    for platform in ACCELERATORS {
        let (started, was_asked_for) = with_platforms(|platforms| {
            Ok((platforms.start(platform), platforms.named.contains_key(platform)))
        })?;
        match started {
            Ok(Some(devices)) => return Ok(devices),
            Ok(None) => {}
            Err(error) if was_asked_for => return Err(error),
            Err(error) => {
                let cause = error.message().trim_end_matches(xla::HOW_TO_INSTALL).trim_end();
                config::warn(format_args!("trying the next platform: {cause}"));
            }
        }
    }
    devices_of(ENGINE)
}
