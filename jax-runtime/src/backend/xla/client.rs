//! A plugin's client and its devices, which last as long as the process.

use std::path::Path;

use super::driver::Driver;
use super::options::ClientOptions;
use super::plugin::{Object, Plugin, items, text};
use super::sys::{self, Handle};
use super::{host_call, in_flight};
use crate::error::{Result, error};

pub(super) struct Client {
    pub plugin: Plugin,
    pub handle: Object,
    /// The name under which the plugin was opened.
    pub platform: String,
    /// Whether the devices are this process's own processor and memory.
    pub is_cpu: bool,
    pub runs_host_calls: bool,
    /// What host calls reach the devices' memory with, if it is not the host's.
    pub driver: Option<&'static Driver>,
    /// Tells this build of the plugin from any other.
    pub build: String,
}

#[derive(Clone, Copy)]
pub(super) struct XlaDevice {
    pub client: &'static Client,
    pub handle: Object,
    pub kind: &'static str,
    /// The number by which compile options name the device.
    pub id: usize,
}

pub(super) fn devices(
    platform: &str,
    library: &Path,
    options: &ClientOptions,
) -> Result<Vec<XlaDevice>> {
    let _work = in_flight::InFlight::begin()?;
    let client = Client::create(platform, library, options)?;
    let client: &Client = Box::leak(Box::new(client));
    in_flight::wait_at_exit();
    let arguments = sys::ClientAddressableDevices { client: client.handle.0, ..Default::default() };
    // SAFETY: the client is live, and owns the list.
    let handles = unsafe {
        let found = client.plugin.call(arguments)?;
        items(found.addressable_devices, found.num_addressable_devices)
    };
    if handles.is_empty() {
        return Err(error!(Device, "it found no devices"));
    }
    // SAFETY: these are the client's devices.
    let describe = |&handle: &Handle| unsafe { client.device(handle) };
    handles.iter().take(options.device_limit).map(describe).collect()
}

impl Client {
    fn create(platform: &str, library: &Path, options: &ClientOptions) -> Result<Self> {
        let plugin = Plugin::load(library)?;
        let arguments = sys::ClientCreate {
            create_options: options.values.as_ptr(),
            num_options: options.values.len(),
            ..Default::default()
        };
        // SAFETY: the options outlive the call, and the new client owns its name and version.
        let (client, name, version) = unsafe {
            let client = plugin.call(arguments)?.client;
            let name = plugin.call(sys::ClientPlatformName { client, ..Default::default() })?;
            let version =
                plugin.call(sys::ClientPlatformVersion { client, ..Default::default() })?;
            (
                client,
                text(name.platform_name, name.platform_name_size),
                text(version.platform_version, version.platform_version_size),
            )
        };
        let (is_cpu, driver) = (name == "cpu", (name == "cuda").then(Driver::cuda).flatten());
        let runs_host_calls = match driver {
            Some(_) => host_call::register_handler(plugin, "CUDA")?,
            None => is_cpu && host_call::register_handler(plugin, "Host")?,
        };
        // The CPU plugin's version is only the word "cpu".
        let file = library.metadata().map_err(|cause| error!(Device, "{cause}"))?;
        let build = format!("{name} {version} {} {:?}", file.len(), file.modified().ok());
        let (handle, platform) = (Object(client), platform.into());
        Ok(Self { plugin, handle, platform, is_cpu, runs_host_calls, driver, build })
    }

    /// # Safety
    ///
    /// `device` must be one of this client's.
    unsafe fn device(&'static self, device: Handle) -> Result<XlaDevice> {
        // SAFETY: the device owns its description, and that its kind.
        let (kind, id) = unsafe {
            let sys::DeviceGetDescription { device_description, .. } =
                self.plugin.call(sys::DeviceGetDescription { device, ..Default::default() })?;
            let arguments = sys::DeviceDescriptionKind { device_description, ..Default::default() };
            let kind = self.plugin.call(arguments)?;
            let id = sys::DeviceDescriptionId { device_description, ..Default::default() };
            (text(kind.device_kind, kind.device_kind_size), self.plugin.call(id)?.id as usize)
        };
        Ok(XlaDevice { client: self, handle: Object(device), kind: kind.leak(), id })
    }
}
