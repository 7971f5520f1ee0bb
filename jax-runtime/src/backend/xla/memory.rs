//! Asks a plugin how much memory a compiled program needs.

use super::plugin::{Object, Plugin};
use super::sys;
use crate::backend::MemoryUse;
use crate::error::Result;

/// `loaded` is a `PJRT_LoadedExecutable` of this plugin.
pub(super) fn of_program(plugin: Plugin, loaded: &Object) -> Result<MemoryUse> {
    let unload =
        sys::LoadedExecutableGetExecutable { loaded_executable: loaded.0, ..Default::default() };
    // SAFETY: the first call makes a new object, which the last one frees.
    let statistics = unsafe {
        let executable = plugin.call(unload)?.executable;
        let statistics =
            plugin.call(sys::ExecutableGetCompiledMemoryStats { executable, ..Default::default() });
        plugin.call(sys::ExecutableDestroy { executable, ..Default::default() })?;
        statistics?
    };
    Ok(MemoryUse {
        arguments: statistics.argument_size_in_bytes as usize,
        results: statistics.output_size_in_bytes as usize,
        reused: statistics.alias_size_in_bytes as usize,
        workspace: statistics.temp_size_in_bytes as usize,
    })
}
