//! Compiles graphs, and starts the programs.

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{panic, ptr, thread};

use smallvec::{SmallVec, smallvec};

use super::buffer::XlaBuffer;
use super::client::{Client, XlaDevice};
use super::host_call::HostCalls;
use super::in_flight::InFlight;
use super::options::compile_options;
use super::plugin::{Event, Object};
use super::sys::{self, Handle};
use crate::backend::{Buffer, Buffers, Executable, stablehlo};
use crate::error::{Result, error};
use crate::ir::{Graph, HostCall};
use crate::{ArrayType, ErrorKind};

/// XLA's compiler recurses along chains of operations. Only the pages that it touches are used.
const COMPILER_STACK_BYTES: usize = 256 << 20;

pub(super) struct XlaExecutable {
    device: XlaDevice,
    handle: Object,
    donatable: Box<[bool]>,
    outputs: usize,
    host_calls: HostCalls,
    has_run: AtomicBool,
}

struct Target<'a> {
    client: &'a Client,
    host_calls: &'a mut HostCalls,
}

impl stablehlo::Target for Target<'_> {
    fn host_call(&mut self, call: &HostCall, operands: Vec<ArrayType>) -> Result<u64> {
        if !self.client.runs_host_calls {
            let (name, platform) = (call.kernel.name(), &self.client.platform);
            return Err(error!(
                Unsupported,
                "{name} calls back into Rust, which a program can do on cpu and xla-cpu, not on {platform}"
            ));
        }
        Ok(self.host_calls.register(call, operands))
    }

    fn has_rough_functions(&self) -> bool {
        self.client.is_cpu
    }

    fn prefers_integer_extrema(&self) -> bool {
        self.client.is_cpu
    }
}

impl XlaExecutable {
    pub fn compile(device: XlaDevice, graph: &Graph, donatable: &[bool]) -> Result<Self> {
        let _work = InFlight::begin()?;
        let (client, mut host_calls) = (device.client, HostCalls::default());
        let mut target = Target { client, host_calls: &mut host_calls };
        let handle = on_large_stack(|| {
            let text = stablehlo::write(graph, donatable, &mut target)?;
            log::trace!("compiling for {}:\n{text}", client.platform);
            compile_text(client, &text)
        })?;
        let outputs = graph.outputs().len();
        Ok(Self {
            device,
            handle,
            donatable: donatable.into(),
            outputs,
            host_calls,
            has_run: false.into(),
        })
    }

    /// Starts the program, and returns its results and the event of its end.
    fn launch(&self, arguments: &Buffers) -> Result<(Buffers, Event)> {
        let mut inputs = SmallVec::<[Handle; 8]>::new();
        let mut kept = SmallVec::<[i64; 8]>::new();
        for (index, argument) in arguments.iter().enumerate() {
            let (buffer, is_shared) = self.own_buffer(argument)?;
            inputs.push(buffer.handle.0);
            if (is_shared || buffer.is_borrowed) && self.donatable.get(index) == Some(&true) {
                kept.push(index as i64);
            }
        }
        let mut options = sys::ExecuteOptions {
            non_donatable_input_indices: kept.as_ptr(),
            num_non_donatable_input_indices: kept.len(),
            ..Default::default()
        };
        let mut outputs: SmallVec<[Handle; 8]> = smallvec![ptr::null_mut(); self.outputs];
        let (input_list, output_list) = (inputs.as_ptr(), outputs.as_mut_ptr());
        let mut end = ptr::null_mut();
        let plugin = self.device.client.plugin;
        // SAFETY: each list has one entry for the one device, and outlives the call. A buffer that
        // is donated has no other handle. On success the outputs and the event are new objects.
        unsafe {
            plugin.call(sys::LoadedExecutableExecute {
                executable: self.handle.0,
                options: &raw mut options,
                argument_lists: &raw const input_list,
                num_devices: 1,
                num_args: inputs.len(),
                output_lists: &raw const output_list,
                device_complete_events: &raw mut end,
                execute_device: self.device.handle.0,
                ..Default::default()
            })?;
            let own =
                |&output| Buffer::Device(Arc::new(XlaBuffer::new(&self.device, output, false)));
            Ok((outputs.iter().map(own).collect(), Event::new(plugin, end)))
        }
    }

    /// The buffer behind an argument, and whether another handle to it exists.
    fn own_buffer<'a>(&self, argument: &'a Buffer) -> Result<(&'a XlaBuffer, bool)> {
        if let Buffer::Device(shared) = argument
            && let Some(buffer) = (&**shared as &dyn Any).downcast_ref::<XlaBuffer>()
            && buffer.device.0 == self.device.handle.0
        {
            return Ok((buffer, Arc::strong_count(shared) > 1));
        }
        Err(error!(Device, "an argument is not on the program's device"))
    }
}

impl Executable for XlaExecutable {
    fn run(&self, arguments: Buffers) -> Result<Buffers> {
        let work = InFlight::begin()?.first_run(!self.has_run.swap(true, Ordering::Relaxed));
        if self.host_calls.is_empty() {
            let (results, end) = self.launch(&arguments)?;
            end.hold(work)?;
            return Ok(results);
        }
        // Waiting puts the effects before whatever the caller does next, and keeps the kernels alive.
        self.host_calls.supervise(|| {
            let (results, end) = self.launch(&arguments)?;
            end.wait().map(|()| results)
        })
    }
}

impl Drop for XlaExecutable {
    fn drop(&mut self) {
        let arguments =
            sys::LoadedExecutableDestroy { executable: self.handle.0, ..Default::default() };
        // SAFETY: this is the handle's last use. The plugin keeps the code for runs in flight.
        unsafe { self.device.client.plugin.call(arguments) }.ok();
    }
}

fn compile_text(client: &Client, text: &str) -> Result<Object> {
    let (format, options) = ("mlir", compile_options(client.is_cpu));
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

fn on_large_stack<T: Send>(job: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    thread::scope(|scope| {
        let thread = thread::Builder::new().name("xla-compile".into());
        let thread = thread.stack_size(COMPILER_STACK_BYTES).spawn_scoped(scope, job);
        let thread =
            thread.map_err(|cause| error!(OutOfMemory, "cannot start XLA's compiler: {cause}"))?;
        thread.join().unwrap_or_else(|payload| panic::resume_unwind(payload))
    })
}
