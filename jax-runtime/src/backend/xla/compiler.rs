//! Turns StableHLO text into a loaded executable, by compiling it or from the disk cache.

use super::client::{Client, XlaDevice};
use super::disk_cache::Entry;
use super::in_flight::InFlight;
use super::plugin::{Object, items};
use super::sys::{self, Handle};
use crate::error::{Result, error};
use crate::{ErrorKind, config};

/// A new `PJRT_LoadedExecutable` for devices like `device`. `options` is a `CompileOptionsProto`.
pub(super) fn compile(device: &XlaDevice, text: &str, options: &[u8]) -> Result<Object> {
    let client = device.client;
    let Some(entry) = Entry::of(device, text, options) else {
        return compile_text(client, text, options);
    };
    match entry.read().and_then(|bytes| bytes.map(|bytes| deserialize(client, &bytes)).transpose())
    {
        Ok(Some(executable)) => return Ok(executable),
        Ok(None) => {}
        Err(error) => config::warn(format_args!("compiling {entry} again: {}", error.message())),
    }
    let executable = compile_text(client, text, options)?;
    if let Err(error) = serialize(client, executable).and_then(|bytes| entry.write(&bytes)) {
        config::warn(format_args!("cannot store {entry}: {}", error.message()));
    }
    Ok(executable)
}

fn compile_text(client: &Client, text: &str, options: &[u8]) -> Result<Object> {
    log::trace!("compiling for {}:\n{text}", client.platform);
    let format = "mlir";
    let program = sys::Program {
        code: text.as_ptr(),
        code_size: text.len(),
        format: format.as_ptr(),
        format_size: format.len(),
        ..Default::default()
    };
    let arguments = sys::ClientCompile {
        client: client.handle.0,
        program: &raw const program,
        compile_options: options.as_ptr(),
        compile_options_size: options.len(),
        ..Default::default()
    };
    // SAFETY: the program and the options outlive the call.
    match unsafe { client.plugin.call(arguments) } {
        Ok(compiled) => Ok(Object(compiled.executable)),
        Err(error) if error.kind() == ErrorKind::OutOfMemory => Err(error),
        Err(error) => Err(error!(Compile, "XLA refused the program: {}", error.message())),
    }
}

/// Calls `read` with a `PJRT_Executable` that is live for the call.
pub(super) fn inspect<T>(
    client: &Client,
    loaded: Object,
    read: impl FnOnce(Handle) -> Result<T>,
) -> Result<T> {
    let arguments =
        sys::LoadedExecutableGetExecutable { loaded_executable: loaded.0, ..Default::default() };
    // SAFETY: `loaded` is live. The view of it is new, and is freed once.
    unsafe {
        let executable = client.plugin.call(arguments)?.executable;
        let outcome = read(executable);
        client.plugin.call(sys::ExecutableDestroy { executable, ..Default::default() }).ok();
        outcome
    }
}

/// What the compiler made of a program, as an `HloModuleProtoWithConfig`.
pub(super) fn optimized_module(client: &Client, loaded: Object) -> Result<Vec<u8>> {
    let _work = InFlight::begin()?;
    // SAFETY: the first call gives the size, and the second fills that many bytes.
    inspect(client, loaded, |executable| unsafe {
        let mut program = sys::Program::default();
        let query =
            |program| sys::ExecutableOptimizedProgram { executable, program, ..Default::default() };
        client.plugin.call(query(&raw mut program))?;
        let mut bytes = vec![0; program.code_size];
        program.code = bytes.as_mut_ptr();
        client.plugin.call(query(&raw mut program))?;
        Ok(bytes)
    })
}

fn serialize(client: &Client, loaded: Object) -> Result<Vec<u8>> {
    // SAFETY: the bytes are new, and are freed once.
    inspect(client, loaded, |executable| unsafe {
        let made =
            client.plugin.call(sys::ExecutableSerialize { executable, ..Default::default() })?;
        let bytes = items(made.serialized_bytes, made.serialized_bytes_size).to_vec();
        if let Some(free) = made.serialized_executable_deleter {
            free(made.serialized_executable);
        }
        Ok(bytes)
    })
}

fn deserialize(client: &Client, bytes: &[u8]) -> Result<Object> {
    let arguments = sys::ExecutableDeserializeAndLoad {
        client: client.handle.0,
        serialized_executable: bytes.as_ptr(),
        serialized_executable_size: bytes.len(),
        ..Default::default()
    };
    // SAFETY: the cache has checked that this plugin wrote these bytes, for this processor.
    Ok(Object(unsafe { client.plugin.call(arguments) }?.loaded_executable))
}
