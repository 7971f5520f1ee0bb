//! Asks a plugin how much memory a compiled program needs.

use super::client::Client;
use super::compiler::inspect;
use super::in_flight::InFlight;
use super::plugin::Object;
use super::sys;
use crate::backend::MemoryUse;
use crate::error::Result;

/// `loaded` is a `PJRT_LoadedExecutable` of this client.
pub(super) fn of_program(client: &Client, loaded: Object) -> Result<MemoryUse> {
    let _work = InFlight::begin()?;
    // SAFETY: the executable is live.
    let statistics = inspect(client, loaded, |executable| unsafe {
        client
            .plugin
            .call(sys::ExecutableGetCompiledMemoryStats { executable, ..Default::default() })
    })?;
    Ok(MemoryUse {
        arguments: statistics.argument_size_in_bytes as usize,
        results: statistics.output_size_in_bytes as usize,
        reused: statistics.alias_size_in_bytes as usize,
        workspace: statistics.temp_size_in_bytes as usize,
    })
}
