//! The XLA back end: a plugin loaded at run time, driven through the PJRT C API and fed StableHLO.
//!
//! A plugin trusts its caller and aborts on what it does not expect, so it gets only programs from
//! the StableHLO writer, buffers of its own, and options of known types.

#![allow(unsafe_code, reason = "these are the bindings to a C API")]

mod buffer;
mod chosen_layouts;
mod client;
mod compiler;
mod deferred;
mod disk_cache;
mod driver;
mod executable;
#[cfg(target_os = "linux")]
mod exit;
mod ffi;
mod group;
mod host_call;
mod in_flight;
mod memory;
mod options;
mod plugin;
mod protobuf;
mod subnormals;
mod sys;
#[cfg(all(test, target_os = "linux"))]
mod tests;

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use self::buffer::XlaBuffer;
use self::client::XlaDevice;
use self::executable::XlaExecutable;
pub(crate) use self::group::join;
use super::{Backend, Buffer, Executable, HostBuffer};
use crate::ArrayType;
use crate::error::{Result, error};
use crate::ir::Graph;

/// Advice for an error about a plugin that is missing or broken.
pub(crate) const HOW_TO_INSTALL: &str = "Install a PJRT plugin with `pip install xla-cpu-pjrt` \
    for the CPU or `pip install \"jax[cuda13]\"` for an NVIDIA GPU, or name its library as in \
    PJRT_NAMES_AND_LIBRARY_PATHS=xla-cpu:/path/to/plugin.so";

/// Loads the plugin at `library` and returns each of its devices that this process can address.
pub(crate) fn open(platform: &str, library: &Path) -> Result<Vec<Box<dyn Backend>>> {
    let options = options::ClientOptions::for_platform(platform)?;
    let devices = client::devices(platform, library, &options).map_err(|cause| {
        let (library, cause) = (library.display(), cause.message());
        error!(Device, "cannot start the {platform} plugin {library}: {cause}\n{HOW_TO_INSTALL}")
    })?;
    Ok(devices.into_iter().map(|device| Box::new(device) as _).collect())
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Backend for XlaDevice {
    fn description(&self) -> String {
        self.kind.into()
    }

    fn compile(&self, graph: &Graph, donatable: &[bool]) -> Result<Box<dyn Executable>> {
        Ok(Box::new(XlaExecutable::compile(*self, graph, donatable)?))
    }

    fn upload(&self, ty: &ArrayType, data: Arc<HostBuffer>) -> Result<Buffer> {
        Ok(Buffer::Device(Arc::new(XlaBuffer::upload(self, ty, data)?)))
    }
}
